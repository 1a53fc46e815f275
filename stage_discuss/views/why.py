"""The result of `why`, as plain text."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from stage_discuss.markdown.text import has_wording

_MOST_PATHS = 5


def why_text(data: dict[str, Any]) -> str:
    return "\n\n".join("\n".join(_record_lines(record)) for record in data["records"])


def _record_lines(record: dict[str, Any]) -> Iterator[str]:
    """Format one record for the terminal."""
    status_and_date = ", ".join(filter(None, [record["status"], record["date"]]))
    yield f"{record['title']} ({status_and_date})" if status_and_date else record["title"]
    if record["decision"] and not has_wording(record["title"], record["decision"]):
        yield textwrap.indent(record["decision"], "  ")
    labels = {
        "superseded_by": "Partly superseded by",
        "amended_by": "Amended by",
        "matches": "About",
        "stale": "Gone",
    }
    yield from (
        f"  {label}: {_first_few(record[key])}" for key, label in labels.items() if record[key]
    )
    yield f"  Read: {record['path']}"


def where_it_looked(places: Sequence[str]) -> str:
    """Say where records were read; if there were none, where they were looked for."""
    if places:
        return f"It read the records in {_first_few(places)}."
    return (
        "It looked for folders of records such as docs/adr, for logs such as DECISIONS.md, and in "
        "DESIGN.md. If yours are elsewhere, name the place as promote.to in discuss.toml."
    )


def _first_few(paths: Sequence[str]) -> str:
    if len(paths) > _MOST_PATHS:
        return f"{', '.join(paths[:_MOST_PATHS])} and {len(paths) - _MOST_PATHS} more"
    return ", ".join(paths)
