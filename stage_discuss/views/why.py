"""The result of `why`, as plain text."""

from collections.abc import Iterator
from typing import Any

_MOST_PATHS = 5


def why_text(data: dict[str, Any]) -> str:
    return "\n\n".join("\n".join(_lines(record)) for record in data["records"])


def _lines(record: dict[str, Any]) -> Iterator[str]:
    yield f"{record['title']} ({', '.join(filter(None, [record['status'], record['date']]))})"
    if record["decision"]:
        yield f"  {record['decision']}"
    for label, paths in (("About", record["matches"]), ("Gone", record["stale"])):
        if len(paths) > _MOST_PATHS:
            yield f"  {label}: {', '.join(paths[:_MOST_PATHS])} and {len(paths) - _MOST_PATHS} more"
        elif paths:
            yield f"  {label}: {', '.join(paths)}"
    yield f"  Read: {record['path']}"
