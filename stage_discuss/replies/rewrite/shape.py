"""Writing a round's structure in the standard shape, around the model's own words."""

import re
from collections.abc import Container, Iterator, Sequence

from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.lines import is_delimiter_row
from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import content_end, join_lines, title_text
from stage_discuss.protocol.ids import ID, read_leading_ids, read_line_ids
from stage_discuss.protocol.model import Entry, EntryKind
from stage_discuss.protocol.parse.discussion import Body, parse_body
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.protocol.parse.verdicts import read_verdict
from stage_discuss.protocol.vocabulary import SectionKind
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.rewrite.verdicts import restated

SECTION_FOR: dict[EntryKind, SectionKind] = {"response": "responses", "point": "points"}

_STANDARD_TITLES = ("responses", "points", "new points", "questions for the other side")
# Numbers of items and rows, IDs that were repeated, emoji codes, and labels before a verb.
_SCAFFOLDING = (
    rf"(?i)^[\s#|*(]*+(?:\d++|[a-z])(?=[.)]| \|)|\[x\]|\b{ID}|:\w++:"
    r"|\b(?:my )?(?:stance|position|verdict|response)(?=[*_]*+[:：])"
)
_UNDERLINE = r"\s*(-{3,}|={3,})\s*"


def standardised(text: str, body: Body, earlier_ids: Container[int], removals: Removals) -> str:
    """The same round in the standard shape; or as it came, if that would be read differently."""
    lines = text.split("\n")
    written = body.entries
    body = body._replace(entries=list(map(_with_standard_verb, written)))
    edits = [*_heading_edits(lines, body), *_entry_edits(lines, written, body.entries)]
    for edit in edits:
        removals.add_structure(_scaffolding(lines[edit.start : edit.end]))
    new_headings = list(_missing_headings(body, is_opening=not earlier_ids))
    for attempt in (new_headings + edits, edits):
        result = _with_spaced_headings(apply_edits(text, attempt))
        if result == text or _meaning(parse_body(result, earlier_ids)) == _meaning(body):
            return result
    return text


def _with_standard_verb(entry: Entry) -> Entry:
    if entry.kind != "response":
        return entry
    return entry._replace(text=restated(entry.text))


def _scaffolding(lines: Sequence[str]) -> str:
    """The words of some lines that the standard shape may do without."""
    parts = []
    for number, line in enumerate(lines):
        if is_delimiter_row(lines, number + 1):
            parts.append(line)
        else:
            parts += re.findall(_SCAFFOLDING, line)
    return " ".join(parts)


def _meaning(body: Body) -> list[object]:
    """What a new shape must not change: each entry's kind, IDs and verb."""
    return [
        (entry.kind, entry.ids and entry.ids.ranges, read_verdict(entry.text).verb)
        for entry in body.entries
    ]


def _heading_edits(lines: Sequence[str], body: Body) -> Iterator[Edit]:
    """Rewrite the headings of a round's sections as plain `###` ones."""
    entry_lines = {line for entry in body.entries for line in range(entry.start, entry.end)}
    for section in body.sections:
        is_minor = section.kind in ("other", "context") and section.level >= 3
        if is_minor or section.start in entry_lines or read_leading_ids(section.title):
            continue
        name = section_name(section.title)
        if name in _STANDARD_TITLES:
            title = name.capitalize()
        else:
            title = title_text(section.title).rstrip(":：")
        end = section.start + 1
        if end < len(lines) and re.fullmatch(_UNDERLINE, lines[end]):
            end += 1
        yield Edit(section.start, end, f"### {title}")


def _entry_edits(
    lines: Sequence[str], written: Sequence[Entry], entries: Sequence[Entry]
) -> Iterator[Edit]:
    """Rewrite each point and response as a standard list item, unless it is one already."""
    for as_written, entry in zip(written, entries, strict=True):
        if entry == as_written and _is_standard_item(entry, lines[entry.start]):
            continue
        start = entry.start
        end = content_end(lines, entry.end)
        item = _as_item(entry)
        if entry.form == "row":
            if start > 1 and is_delimiter_row(lines, start - 1):
                start -= 2  # the table's header goes too
            if end < len(lines) and _is_prose(lines[end]):
                item += "\n"  # or the prose would become a part of the item
        yield Edit(start, end, item)


def _is_standard_item(entry: Entry, first_line: str) -> bool:
    """Whether an entry is already written as `- P3: claim`, or `- P1, P2 agree`."""
    ids = read_line_ids(first_line)
    if entry.form != "item" or ids is None:
        return False
    start = f"- {ids.label}"
    if not first_line.startswith(start):
        return False
    rest = first_line.removeprefix(start)
    if rest.startswith(":"):
        return ids.is_one_point
    return re.match(" [a-z]", rest) is not None


def _is_prose(line: str) -> bool:
    return bool(line.strip()) and not read_leading_ids(line.lstrip("| "))


def _as_item(entry: Entry) -> str:
    if entry.ids is None:
        return list_item(entry.text)
    if entry.kind == "point":
        return list_item(f"{entry.ids.label}: {entry.text}")
    verdict = read_verdict(entry.text)
    separator = " " if verdict.verb else ": "
    return list_item(f"{entry.ids.label}{separator}{verdict.text}".rstrip())


def _missing_headings(body: Body, is_opening: bool) -> Iterator[Edit]:
    titles = {"response": "Responses", "point": "Points" if is_opening else "New points"}
    present = {section.kind for section in body.sections}
    for kind, section_kind in SECTION_FOR.items():
        first = next((entry for entry in body.entries if entry.kind == kind), None)
        if first and first.form != "row" and section_kind not in present:
            yield Edit(first.start, first.start, f"### {titles[kind]}")


def _with_spaced_headings(text: str) -> str:
    """Put a blank line above each heading."""
    lines = text.split("\n")
    edits = []
    for block in read_blocks(lines).blocks:
        if block.kind == "heading" and block.start and lines[block.start - 1].strip():
            edits.append(Edit(block.start, block.start, ""))
    return join_lines(apply_edits(text, edits).split("\n"))
