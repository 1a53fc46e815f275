"""Putting a round into the protocol's own words and shape, around what the model wrote.

A stored discussion is read strictly, so that its meaning never changes. Everything that reads
a model generously happens here, once, before the round is written.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from textwrap import indent
from typing import NamedTuple

from stage_discuss.markdown.blocks import (
    Block,
    is_delimiter_row,
    read_blocks,
    split_heading,
    table_cells,
)
from stage_discuss.markdown.lists import item_text, list_item, read_marker, strip_marker
from stage_discuss.markdown.text import (
    Edit,
    apply_edits,
    comparable,
    content_end,
    has_words,
    join_lines,
    strip_emphasis,
    title_text,
    words,
)
from stage_discuss.protocol.citations import has_evidence
from stage_discuss.protocol.edits import renumbered
from stage_discuss.protocol.headings import section_name
from stage_discuss.protocol.ids import ID, normalise_first_id, read_leading_ids, read_line_ids
from stage_discuss.protocol.model import Entry, EntryKind, Point, summary
from stage_discuss.protocol.parse import Body, parse_body
from stage_discuss.protocol.stances import read_verdict
from stage_discuss.protocol.succession import Label, read_label
from stage_discuss.protocol.vocabulary import FOR_NOW, NONE_PHRASES, SectionKind
from stage_discuss.replies.lines import is_entry
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.words import (
    EVIDENCE_LABELS,
    OWN_COLUMNS,
    english_section,
    is_verdict,
    restated,
    space_id_from_verb,
    standard_verb,
    verb_first,
)

_NONE = rf"(?:{NONE_PHRASES}|no (?:new|further|additional) (?:points?|claims?))(?: (?:{FOR_NOW}))*"
_CLAUSE_END = r"[*_)]*+(?: ?[(（][^()（）]*+[)）])?(?:$|[.;:](?=[*_]*+(?:\s|$))|[。；]| ?[—–]| - )"
_SAYS_NONE = rf"(?i)[^\w`]*+_*+{_NONE}{_CLAUSE_END}"
_EVIDENCE = rf"(?i)(?:{EVIDENCE_LABELS})[*_]*+ ?[:：]"

_EVIDENCE_FIRST = re.compile(rf"(?i)[\W_]*+(?:{EVIDENCE_LABELS})[*_]*+ ?[:：]")


class Structure:
    """A round's parsed lines, with a public method that gives the edits for each habit.

    `writer` is the name of the round's author.
    """

    def __init__(
        self, text: str, earlier_ids: Collection[int], writer: str, removals: Removals
    ) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.earlier_ids = earlier_ids
        self.writer = writer
        self.removals = removals
        self.shape = read_blocks(self.lines)
        self.body: Body = parse_body(text, earlier_ids)

    def _prose(self) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(self.lines):
            if number not in self.shape.code_lines:
                yield number, line

    @cached_property
    def _section_kinds(self) -> dict[int, str]:
        """Map each line to the kind of its section. Where sections nest, the inner one counts."""
        return {
            line: section.kind
            for section in self.body.sections
            if section.kind != "other"
            for line in range(section.start + 1, section.end)
        }

    def _section_at(self, line: int) -> str:
        return self._section_kinds.get(line, "other")

    def english_headings(self) -> Iterator[Edit]:
        """Translate the titles of sections, and put a space in the likes of `P1同意`."""
        for number, line in self._prose():
            title = english_section(split_heading(line)[1])
            if title and not line.startswith(" ") and not read_marker(line):
                self.removals.add_structure(line)
                yield Edit(number, number + 1, f"### {title}")
            elif (spaced := space_id_from_verb(line)) != line:
                yield Edit(number, number + 1, spaced)

    def ids_first(self) -> Iterator[Edit]:
        """Put the ID first in `Agree with P1: why`, and above a quoted point and its verdict."""
        answered = {entry.ids.first for entry in self.body.entries if entry.ids}
        inside_entries = {
            at for entry in self.body.entries for at in range(entry.start + 1, entry.end)
        }
        for number, line in self._prose():
            if line.startswith(" ") or self._section_at(number) not in ("responses", "other"):
                continue
            if line.startswith(">"):
                ids = read_leading_ids(line.lstrip("> "))
                if ids and ids.first not in answered and self._answers_quotations:
                    answered.add(ids.first)
                    yield Edit(number, number, f"#### {ids.label}")
                continue
            level, title = split_heading(line)
            swapped = verb_first(title if level else strip_marker(line))
            ids = read_leading_ids(swapped.text) if swapped else None
            is_wrapped_line = number in inside_entries and not read_marker(line)
            if swapped and ids and ids.first not in answered and not is_wrapped_line:
                self.removals.add_structure(swapped.dropped)
                marker = f"{'#' * level} " if level else "- "
                yield Edit(number, number + 1, marker + swapped.text)

    @cached_property
    def _answers_quotations(self) -> bool:
        """Tell whether the round quotes a point and puts its verdict below, at least once."""
        quoted = (at for at, line in self._prose() if re.match(rf"> ?[*_]*+{ID}", line))
        return any(map(self._verdict_follows_quote, quoted))

    def _verdict_follows_quote(self, start: int) -> bool:
        below = (line for line in self.lines[start : start + 30] if line.strip() and line[0] != ">")
        line = next(below, "")
        return not read_line_ids(line) and is_verdict(strip_marker(line))

    def verbs_from_headings(self) -> Iterator[Edit]:
        """Give responses that are grouped under `### Agreed` that verb, unless they have one."""
        item_starts = {block.start for block in self.shape.blocks if block.kind == "item"}
        for section in self.body.sections:
            verb = standard_verb(section.title)
            items = [
                (line, ids)
                for line in range(section.start + 1, section.end)
                if verb and line in item_starts
                if (ids := read_line_ids(self.lines[line])) and ids.first in self.earlier_ids
            ]
            if not items:
                continue
            self.removals.add_structure(section.title)
            yield Edit(section.start, section.start + 1, "### Responses")
            for line, ids in items:
                if not is_verdict(ids.rest):
                    yield Edit(line, line + 1, f"- {ids.label} {verb}: {ids.rest}")

    def points_from_headings(self) -> Iterator[Edit]:
        """Make a point of `### Settlement candidate (P7)`, where P7 is the next free ID."""
        raised = [
            entry.ids.first for entry in self.body.entries if entry.kind == "point" and entry.ids
        ]
        next_id = f"P{max([*self.earlier_ids, *raised], default=0) + 1}"
        for section in self.body.sections:
            title = title_text(section.title)
            if title.endswith(f" ({next_id})") and section.kind == "other":
                label = title.removesuffix(f" ({next_id})")
                text = join_lines(self.lines[section.start + 1 : section.end])
                item = list_item(f"{next_id}: {label}: {text}")
                end = content_end(self.lines, section.end)
                yield Edit(section.start, end, f"### New points\n{item}")
                return

    def own_column_first(self) -> Iterator[Edit]:
        """Move the writer's own stance to beside the ID, in a table of responses."""
        for number, line in self._prose():
            if not is_delimiter_row(self.lines, number + 1) or self._section_at(number) == "points":
                continue
            end = number + 2
            while end < len(self.lines) and "|" in self.lines[end]:
                end += 1
            header = table_cells(line)
            rows = [table_cells(row) for row in self.lines[number + 2 : end]]
            if not rows or any(len(row) != len(header) for row in rows):
                continue
            id_column = next(
                (at for at, cell in enumerate(rows[0][:2]) if read_leading_ids(cell)), None
            )
            if id_column is not None and (table := self._reorder_columns(header, rows, id_column)):
                yield Edit(number, end, table)

    def _reorder_columns(self, header: list[str], rows: list[list[str]], id_column: int) -> str:
        """Rewrite a table with the writer's stance beside the ID; empty if nothing moves."""
        columns = range(id_column + 1, len(header))
        with_verbs = [at for at in columns if any(standard_verb(row[at]) for row in rows)]
        own = [at for at in columns if self._is_own_column(header[at])]
        candidates = [at for at in own if at in with_verbs] or with_verbs
        if not candidates or candidates == [id_column + 1]:
            return ""
        table = [header, ["---"] * len(header), *rows]
        for row in table:
            if len(candidates) == 1:
                row.insert(id_column + 1, row.pop(candidates[0]))
            else:  # never guess whose stance is whose
                row.insert(id_column + 1, "---" if row is table[1] else "unclear")
        return "\n".join(f"| {' | '.join(row)} |" for row in table)

    def _is_own_column(self, name: str) -> bool:
        name = comparable(strip_emphasis(name))
        is_named = re.match(rf"{re.escape(comparable(self.writer))}\b", name)
        return bool(is_named or re.search(rf"\b(?:{OWN_COLUMNS})\b", name))

    def responses_heading(self) -> Iterator[Edit]:
        """Add `### Responses`, without which a response with an unusual verb passes for prose."""
        if any(section.kind == "responses" for section in self.body.sections):
            return
        for number, line in self._prose():
            ids = read_line_ids(line.lstrip("#| "))
            if not ids or ids.first not in self.earlier_ids or line.startswith(" "):
                continue
            if self._section_at(number) != "other" or not is_entry(line):
                continue
            if is_delimiter_row(self.lines, number - 1):
                number -= 2
            with_heading = "\n".join([*self.lines[:number], "### Responses", *self.lines[number:]])
            if len(parse_body(with_heading, self.earlier_ids).entries) > len(self.body.entries):
                yield Edit(number, number, "### Responses")
            return

    def recap_heading(self) -> Iterator[Edit]:
        """Give a list of where things stand its own section, where it counts for nothing."""
        entries = self.body.entries
        numbers = [entry.ids.first if entry.ids else 0 for entry in entries]
        entry_starts = [entry.start for entry in entries]
        section_starts = [*sorted(section.start for section in self.body.sections), len(self.lines)]
        first_on: dict[int, Entry] = {}  # by the number of a point
        last_misfit = 0
        for index, (above, entry) in enumerate(pairwise(entries), 1):
            if above.ids:
                first_on.setdefault(above.ids.first, above)
            if index <= last_misfit:  # a recap that began here would hold it too
                continue
            end = content_end(self.lines, above.end)
            between = [at for at in range(end, entry.start) if self.lines[at].strip()]
            next_heading = section_starts[bisect_left(section_starts, end)]
            if not between or next_heading < entry.start:
                continue
            section_end = section_starts[bisect_right(section_starts, entry.start)]
            run = range(index, bisect_left(entry_starts, section_end))
            if len(run) < 2 or first_on.keys().isdisjoint(numbers[run.start : run.stop]):
                continue
            misfit = next((at for at in run if not self._fits_recap(entries[at], first_on)), None)
            if misfit is None:
                yield self._heading_from(between)
                return
            last_misfit = misfit

    def _fits_recap(self, entry: Entry, first_on: Mapping[int, Entry]) -> bool:
        """Tell whether an entry only repeats where a point stands, given those above it."""
        number = entry.ids.first if entry.ids else 0
        verb = _verb_of(entry)
        if number in first_on:
            return not verb or _verb_of(first_on[number]) in (verb, None)
        is_late_response = verb and len(entry.text.split()) > 3
        return number in self.earlier_ids and not is_late_response

    def _heading_from(self, lines_between: Sequence[int]) -> Edit:
        """Make a recap's heading of a label among some lines, or else add `### Recap`."""
        for number in lines_between:
            line = self.lines[number].strip()
            if re.fullmatch(r"\*\*[^*]{1,60}\*\*:?|[\w ]{1,40}:", line):
                return Edit(number, number + 1, f"### {strip_emphasis(line).rstrip(':')}")
        with_words = (number for number in lines_between if has_words(self.lines[number]))
        start = next(with_words, lines_between[-1] + 1)
        return Edit(start, start, "### Recap")

    def no_point(self) -> Iterator[Edit]:
        """Turn `P7: None.`, which raises nothing, into prose."""
        for entry in self.body.entries:
            if entry.kind != "point" or has_evidence(entry.text):
                continue
            if re.match(_SAYS_NONE, entry.text):
                self.removals.add_structure(entry.ids.label if entry.ids else "")
                yield Edit(entry.start, content_end(self.lines, entry.end), f"\n{entry.text}\n")

    def evidence_lines(self) -> Iterator[Edit]:
        """Indent a line of evidence, and any code above it, so that it belongs to its point."""
        point_ends = [
            entry.end for entry in self.body.entries if entry.kind == "point" and entry.ids
        ]
        entry_lines = {
            at for entry in self.body.entries if entry.ids for at in range(entry.start, entry.end)
        }
        start = None  # of the blocks below a point
        for above, block in pairwise(self.shape.blocks):
            if above.end in point_ends and above.kind == "item":
                start = block.start
            if start is None or block.kind == "code":
                continue
            text = item_text(self.lines[block.start : block.end])
            if _EVIDENCE_FIRST.match(text) and block.start not in entry_lines:
                end = content_end(self.lines, block.end)
                yield Edit(start, end, indent("\n".join(self.lines[start:end]), "  "))
            start = None

    def missing_ids(self) -> Iterator[Edit]:
        """Give the next ID to a new point that has none, if it has evidence or a label."""
        raised = [
            entry.ids.first for entry in self.body.entries if entry.kind == "point" and entry.ids
        ]
        number = max([*self.earlier_ids, *raised], default=0)
        for start, end, text in sorted(self._unnumbered()):
            if _is_clearly_a_point(text) and not _EVIDENCE_FIRST.match(text):
                number += 1
                self.removals.add_structure(_marker_of(self.lines[start]))
                yield Edit(start, content_end(self.lines, end), list_item(f"P{number}: {text}"))

    def _unnumbered(self) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and text of each passage that may be a point without an ID."""
        entries = self.body.entries
        yield from ((entry.start, entry.end, entry.text) for entry in entries if entry.ids is None)
        taken = {line for entry in entries for line in range(entry.start, entry.end)}
        has_points = any(entry.kind == "point" for entry in entries)
        for block in self.shape.blocks:
            if block.kind not in ("paragraph", "item") or self._is_table_or_quote(block):
                continue
            if block.kind == "paragraph" and has_points:
                continue  # beside points that have the form, a paragraph is prose
            if not taken.isdisjoint(range(block.start, block.end)):
                continue
            text = item_text(self.lines[block.start : block.end])
            if self._section_at(block.start) == "points":
                if re.search(_EVIDENCE, text) or _has_label(text):
                    yield block.start, block.end, text
            elif block.kind == "item" and _has_label(text) and self._may_hold_points(block.start):
                yield block.start, block.end, text

    def _may_hold_points(self, line: int) -> bool:
        """Tell whether a point may stand here: among the responses, if points have no section."""
        sections = self.body.sections
        if any(section.kind == "points" for section in sections):
            return False
        return all(
            section.kind == "responses"
            for section in sections
            if section.start < line < section.end
        )

    def _is_table_or_quote(self, block: Block) -> bool:
        return self.lines[block.start].lstrip().startswith(("|", ">"))


def _verb_of(entry: Entry) -> str | None:
    return read_verdict(restated(entry.text)).verb


def _has_label(text: str) -> bool:
    return read_label(text) != Label()


def _is_clearly_a_point(text: str) -> bool:
    if has_evidence(text) or _has_label(text):
        return True
    return re.search(_EVIDENCE, text) is not None and not re.match(_SAYS_NONE, text)


def _marker_of(line: str) -> str:
    marker = read_marker(line)
    return marker.symbol if marker else ""


SECTION_FOR: dict[EntryKind, SectionKind] = {"response": "responses", "point": "points"}

_STANDARD_TITLES = ("responses", "points", "new points", "questions for the other side")
# Numbers of items and rows, IDs that were repeated, emoji codes, and labels before a verb.
_SCAFFOLDING = (
    rf"(?i)^[\s#|*(]*+(?:\d++|[a-z])(?=[.)]| \|)|\[x\]|\b{ID}|:\w++:"
    r"|\b(?:my )?(?:stance|position|verdict|response)(?=[*_]*+[:：])"
)
_UNDERLINE = r"\s*(-{3,}|={3,})\s*"


def standardise(text: str, body: Body, earlier_ids: Container[int], removals: Removals) -> str:
    """Put a round into the standard shape, unless it would then be read differently."""
    lines = text.split("\n")
    written = body.entries
    body = body._replace(entries=list(map(_standardise_verb, written)))
    edits = [*_heading_edits(lines, body), *_entry_edits(lines, written, body.entries)]
    for edit in edits:
        removals.add_structure(_scaffolding(lines[edit.start : edit.end]))
    new_headings = list(_missing_headings(body, is_opening=not earlier_ids))
    for attempt in (new_headings + edits, edits):
        result = _space_headings(apply_edits(text, attempt))
        if result == text or _meaning(parse_body(result, earlier_ids)) == _meaning(body):
            return result
    return text


def _standardise_verb(entry: Entry) -> Entry:
    if entry.kind != "response":
        return entry
    return entry._replace(text=restated(entry.text))


def _scaffolding(lines: Sequence[str]) -> str:
    """Collect the words of some lines that the standard shape may do without."""
    parts = []
    for number, line in enumerate(lines):
        if is_delimiter_row(lines, number + 1):
            parts.append(line)
        else:
            parts += re.findall(_SCAFFOLDING, line)
    return " ".join(parts)


def _meaning(body: Body) -> list[object]:
    """List what a new shape must not change: each entry's kind, IDs and verb."""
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
    """Tell whether an entry is already written as `- P3: claim`, or `- P1, P2 agree`."""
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


def _space_headings(text: str) -> str:
    """Put a blank line above each heading."""
    lines = text.split("\n")
    edits = []
    for block in read_blocks(lines).blocks:
        if block.kind == "heading" and block.start and lines[block.start - 1].strip():
            edits.append(Edit(block.start, block.start, ""))
    return join_lines(apply_edits(text, edits).split("\n"))


_STEPS = (
    Structure.english_headings,
    Structure.ids_first,
    Structure.verbs_from_headings,
    Structure.points_from_headings,
    Structure.own_column_first,
    Structure.responses_heading,
    Structure.recap_heading,
    Structure.no_point,
    Structure.evidence_lines,
    Structure.missing_ids,
)


class Restated(NamedTuple):
    text: str
    removals: Removals


def restate(text: str, earlier_ids: Collection[int], writer: str) -> Restated:
    """Put a round's body into the standard words and shape, noting what that takes out."""
    removals = Removals()
    structure = Structure(text, earlier_ids, writer, removals)
    for step in _STEPS:
        if edits := list(step(structure)):  # a round that follows the form is parsed once
            text = join_lines(apply_edits(text, edits).split("\n"))
            structure = Structure(text, earlier_ids, writer, removals)
    return Restated(standardise(text, structure.body, earlier_ids, removals), removals)


def renumber_restarted_ids(text: str, earlier: Mapping[int, Point]) -> tuple[str, dict[int, int]]:
    """Give the next free IDs to new points that are numbered from P1 again.

    A mention of an ID that earlier rounds have may mean either point, so it stays.
    """
    entries = parse_body(text, earlier).entries
    raised = [(entry, entry.ids.first) for entry in entries if entry.kind == "point" and entry.ids]
    numbers = [number for _, number in raised]
    if 1 not in earlier or numbers[:1] != [1] or len(set(numbers)) < len(numbers):
        return text, {}
    for entry, number in raised:
        if number in earlier and words(summary(entry.text)) == words(earlier[number].claim):
            return text, {}  # it repeats the point, and raises none

    new_ids = {old: new for new, old in enumerate(numbers, max(earlier) + 1)}
    unambiguous = {old: new for old, new in new_ids.items() if old not in earlier}
    lines = renumbered(text, entries, unambiguous).split("\n")
    for entry, number in raised:
        if number in earlier:
            lines[entry.start] = normalise_first_id(lines[entry.start], new_ids[number])
    return "\n".join(lines), new_ids
