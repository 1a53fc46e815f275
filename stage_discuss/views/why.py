"""The result of `why`, as plain text."""

from collections.abc import Iterator, Sequence
from typing import Any

from stage_discuss.markdown.text import has_wording

_MOST_PATHS = 5


def why_text(data: dict[str, Any]) -> str:
    return "\n\n".join("\n".join(_lines(record)) for record in data["records"])


def where_it_looked(places: Sequence[str]) -> str:
    if places:
        return f"It read the records in {_some(places)}."
    return (
        "It looked for folders of records such as docs/adr, for logs such as DECISIONS.md, and in "
        "DESIGN.md. If yours are elsewhere, name the place as promote.to in discuss.toml."
    )


def _lines(record: dict[str, Any]) -> Iterator[str]:
    yield f"{record['title']} ({', '.join(filter(None, [record['status'], record['date']]))})"
    if not has_wording(record["title"], record["decision"]) and record["decision"]:
        yield f"  {record['decision']}"
    labels = {
        "superseded_by": "Partly superseded by",
        "amended_by": "Amended by",
        "matches": "About",
        "stale": "Gone",
    }
    yield from (f"  {label}: {_some(record[key])}" for key, label in labels.items() if record[key])
    yield f"  Read: {record['path']}"


def _some(paths: Sequence[str]) -> str:
    if len(paths) > _MOST_PATHS:
        return f"{', '.join(paths[:_MOST_PATHS])} and {len(paths) - _MOST_PATHS} more"
    return ", ".join(paths)
