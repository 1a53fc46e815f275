"""Writing a round's structure in the standard shape, around the model's own words."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence

from stage_discuss.markdown.blocks import is_ruler, outline, outside_code
from stage_discuss.markdown.text import bullet, content_end, plain, trim
from stage_discuss.protocol.edits import Edit, apply
from stage_discuss.protocol.parse.discussion import read_body
from stage_discuss.protocol.parse.entries import Entry, Section
from stage_discuss.protocol.parse.headings import section_name
from stage_discuss.protocol.parse.phrases import read_lead, read_said

_NAMES = ("responses", "points", "new points", "questions for the other side")
_STANDARD = re.compile(r"- P\d++(?::|(?:[\d, P–]|and)*? [a-z])")


def standardised(body: str, taken: Container[int]) -> str:
    """The same round in the standard shape; as it came, if that would be read differently."""
    lines = body.split("\n")
    sections, entries = read_body(lines, taken)
    edits = [*_headings(lines, sections, entries), *_items(lines, entries)]
    for attempt in ([*_missing_headings(sections, entries, taken), *edits], edits):
        text = _spaced(apply(body, attempt))
        if text == body or _meaning(read_body(text.split("\n"), taken)[1]) == _meaning(entries):
            return text
    return body


def _meaning(entries: Sequence[Entry]) -> list[object]:
    return [
        (entry.kind, entry.lead and entry.lead.refs, read_said(entry.text).verb)
        for entry in entries
    ]


def entry_text(entry: Entry) -> str:
    """An entry as one standard list item."""
    if entry.lead is None:
        return bullet(entry.text)
    if entry.kind == "point":
        return bullet(f"{entry.lead.label}: {entry.text}")
    said = read_said(entry.text)
    return bullet(f"{entry.lead.label}{'' if said.verb else ':'} {said.text}".rstrip())


def _headings(
    lines: Sequence[str], sections: Sequence[Section], entries: Sequence[Entry]
) -> Iterator[Edit]:
    within = {line for entry in entries for line in range(entry.start, entry.end)}
    for section in sections:
        is_main = section.kind not in ("other", "context") or section.level < 3
        if is_main and section.start not in within and not read_lead(section.title):
            name = section_name(section.title)
            title = name.capitalize() if name in _NAMES else plain(section.title).rstrip(":：")
            underlined = re.fullmatch(
                r"\s*(-{3,}|={3,})\s*", "".join(lines[section.start + 1 : section.start + 2])
            )
            yield Edit(section.start, section.start + 1 + bool(underlined), f"### {title}")


def _items(lines: Sequence[str], entries: Sequence[Entry]) -> Iterator[Edit]:
    for entry in entries:
        start, end = entry.start, content_end(lines, entry.end)
        if entry.form == "item" and _STANDARD.match(lines[start]):
            continue
        if entry.form == "row" and start > 1 and is_ruler(lines, start - 1):
            start -= 2  # the table's header
        # Without a blank line, the prose that follows would become part of the item.
        following = "".join(lines[end : end + 1])
        is_prose = (
            entry.form == "row" and following.strip() and not read_lead(following.lstrip("| "))
        )
        yield Edit(start, end, entry_text(entry) + ("\n" if is_prose else ""))


def _missing_headings(
    sections: Sequence[Section], entries: Sequence[Entry], taken: Container[int]
) -> Iterator[Edit]:
    kinds = {section.kind for section in sections}
    titles = {"response": "Responses", "point": "New points" if taken else "Points"}
    for kind, title in titles.items():
        first = next((entry for entry in entries if entry.kind == kind), None)
        if first and f"{kind}s" not in kinds and first.form != "row":
            yield Edit(first.start, first.start, f"### {title}")


def _spaced(text: str) -> str:
    """Put a blank line above each heading."""
    lines = text.split("\n")
    starts = [block.start for block in outline(lines).blocks if block.kind == "heading"]
    tight = [start for start in starts if start and lines[start - 1].strip()]
    return trim(apply(text, [Edit(start, start, "") for start in tight]).split("\n"))


def renumbered(body: str, new_ids: Mapping[int, int]) -> str:
    """Move IDs, and every mention of them outside code."""

    def number(found: re.Match[str]) -> str:
        return str(new_ids.get(int(found[0]), found[0]))

    def mention(found: re.Match[str]) -> str:
        return re.sub(r"\d+", number, found[0])

    form = r"(?<![A-Za-z0-9_.])P\d{1,9}+(?:–\d{1,9}+)?(?=[a-z]?(?![A-Za-z0-9_]|\.[a-z]))"
    urls = r"(\bhttps?://\S++)"

    def change(run: str) -> str:
        parts = re.split(urls, run)
        return "".join(p if n % 2 else re.sub(form, mention, p) for n, p in enumerate(parts))

    return outside_code(body, change)
