"""Collecting the points and responses of one round, each with all of its lines."""

import re
from collections.abc import Collection, Container, Sequence
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.blocks import Block
from stage_discuss.markdown.lists import is_numbered, item_text
from stage_discuss.markdown.text import has_words, join_lines
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.model import Entry, EntryForm, EntryKind, LeadingIds, Section
from stage_discuss.protocol.parse.questions import has_user_label, says_nothing
from stage_discuss.protocol.parse.segments import Segment, split_block
from stage_discuss.protocol.parse.verdicts import read_verdict, starts_with_verb
from stage_discuss.protocol.vocabulary import SectionKind

_MOST_LINES_BEFORE_A_REASON = 20


class RoundContent(NamedTuple):
    entries: list[Entry]
    has_questions: bool


def read_content(
    lines: Sequence[str],
    blocks: Sequence[Block],
    sections: Sequence[Section],
    earlier_ids: Container[int],
) -> RoundContent:
    """Read one round's blocks. `earlier_ids` are those that earlier rounds raised."""
    return _EntryReader(lines, sections, earlier_ids).read(blocks)


class _OpenEntry:
    """An entry that the segments below it may still add lines to."""

    def __init__(self, kind: EntryKind, form: EntryForm, ids: LeadingIds | None, first: Segment):
        self.kind = kind
        self.form = form
        self.ids = ids
        self.start = first.start
        self.end = first.end
        self.text = ids.rest if ids else first.text
        self.more_lines: list[str] = []

    def is_continued_by(self, segment: Segment, lines: Sequence[str]) -> bool:
        if self.form == "row":
            return False
        if self.form == "item":
            return self._introduces_steps(lines) and _is_step(segment, lines)
        if self.form == "heading" or self.kind == "point" or segment.form != "line":
            return True
        # A bare response takes the next paragraph only while it lacks its reason.
        if len(self.more_lines) >= _MOST_LINES_BEFORE_A_REASON:
            return False
        return not read_verdict("\n".join([self.text, *self.more_lines])).reason

    def _introduces_steps(self, lines: Sequence[str]) -> bool:
        """Whether it is a bullet that ends in a colon.

        Such a bullet takes the numbered items below it, even when they are not indented.
        """
        return self.text.rstrip("* ").endswith(":") and not is_numbered(lines[self.start])

    def finish(self) -> Entry:
        return Entry(self.kind, self.form, self.ids, self.start, self.end, self._whole_text())

    def _whole_text(self) -> str:
        body = join_lines(self.more_lines)
        if body and self.kind == "response" and (text := self._with_verb_moved_up(body)):
            return text
        if body and self.form == "heading":
            return self._heading_with_body(body)
        return join_lines([self.text, *self.more_lines])

    def _with_verb_moved_up(self, body: str) -> str:
        """The text with its verb first, when that stands below the IDs; otherwise empty.

        A title or a quote between the IDs and the verb moves to the end.
        """
        if self.text and (self.form != "heading" or starts_with_verb(self.text)):
            return ""
        lines = body.split("\n")
        unquoted = (number for number, line in enumerate(lines) if not _is_blank_or_quote(line))
        first = next(unquoted, 0)
        verdict = item_text([lines[first]])
        repeated_ids = read_leading_ids(verdict)
        if repeated_ids and not repeated_ids.ranges[0].part:
            verdict = repeated_ids.rest
        if not starts_with_verb(verdict):
            return ""
        title = join_lines([self.text, *lines[:first]])
        return join_lines([verdict, *lines[first + 1 :], "", title])

    def _heading_with_body(self, body: str) -> str:
        lacks_reason = self.kind == "response" and not read_verdict(self.text).reason
        is_prose = re.match(r"[\w\"“]|\*\*|`(?!``)", body) is not None
        body_completes_it = is_prose and (lacks_reason or not self.text)
        if not body_completes_it:
            return join_lines([self.text, "", body])
        if phrase := self.text.rstrip(":. "):
            return f"{phrase}: {body}"
        return body


def _is_step(segment: Segment, lines: Sequence[str]) -> bool:
    return segment.form == "item" and is_numbered(lines[segment.start])


def _is_blank_or_quote(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith(">")


class _EntryReader:
    """Walks through one round's blocks, and keeps track of the section and the open entry."""

    def __init__(
        self, lines: Sequence[str], sections: Sequence[Section], earlier_ids: Container[int]
    ) -> None:
        self.lines = lines
        self.section_at = {section.start: section for section in sections}
        self.classifier = _EntryClassifier({section.kind for section in sections}, earlier_ids)
        self.enclosing: list[Section] = []  # the sections around this place, the innermost last
        self.entries: list[_OpenEntry] = []
        self.current: _OpenEntry | None = None
        self.has_questions = False

    def read(self, blocks: Sequence[Block]) -> RoundContent:
        for block in blocks:
            self._read_block(block)
        entries = [entry.finish() for entry in self.entries]
        entries = [entry for entry in entries if not self._is_only_a_title(entry)]
        return RoundContent(entries, self.has_questions)

    def _is_only_a_title(self, entry: Entry) -> bool:
        """Whether a heading such as `### P2: the expiry` is no response after all.

        In a round without Responses, it is one only when a verb follows it.
        """
        if entry.form != "heading" or entry.kind != "response":
            return False
        return not self.classifier.has_responses_section and not starts_with_verb(entry.text)

    def _section_kind(self) -> SectionKind:
        """The kind of the innermost section around this place that says what its items are."""
        for section in reversed(self.enclosing):
            if section.kind not in ("other", "context"):
                return section.kind
        return "other"

    def _read_block(self, block: Block) -> None:
        section = self._section_kind()
        if block.kind == "heading":
            self._read_heading(self.section_at[block.start])
        elif block.kind == "rule":
            self.current = None
        elif section == "questions":
            if not says_nothing(item_text(self.lines[block.start : block.end])):
                self.has_questions = True
        elif section != "answers":
            for segment in split_block(self.lines, block):
                self._read_segment(segment, section)

    def _read_heading(self, section: Section) -> None:
        """Enter the section that a heading opens, or read the heading as an entry if it has IDs."""
        title = re.sub(r"^\d{1,3}[.)] ", "", section.title)
        is_entry = read_leading_ids(title) is not None
        while self.enclosing and self.enclosing[-1].level >= section.level:
            # `### P1` stays inside `### Responses`, although their levels are equal.
            if is_entry and self.enclosing[-1].kind in ("responses", "points"):
                break
            self.enclosing.pop()

        self.current = None
        around = self._section_kind()
        if not is_entry:
            self.enclosing.append(section)
        elif around not in ("questions", "answers"):
            self._read_segment(Segment("heading", section.start, section.start + 1, title), around)

    def _read_segment(self, segment: Segment, section: SectionKind) -> None:
        """Let a segment begin an entry, continue the current one, or end it."""
        if entry := self._entry_with_ids(segment, section):
            self._begin(entry)
        elif self.current and self.current.is_continued_by(segment, self.lines):
            self.current.more_lines += self.lines[self.current.end : segment.end]
            self.current.end = segment.end
        elif has_user_label(segment.text):
            self.has_questions = True
            self.current = None
        elif section == "points" and segment.form == "item" and not says_nothing(segment.text):
            self._begin(_OpenEntry("point", "item", None, segment))
        else:
            self.current = None

    def _entry_with_ids(self, segment: Segment, section: SectionKind) -> _OpenEntry | None:
        if segment.form is None:
            return None
        ids = read_leading_ids(segment.text)
        if ids is None or self._repeats_its_heading(segment, ids):
            return None
        kind = self.classifier.classify(segment.form, ids, section)
        if kind is None:
            return None
        return _OpenEntry(kind, segment.form, ids, segment)

    def _repeats_its_heading(self, segment: Segment, ids: LeadingIds) -> bool:
        """Whether a line under `#### P1` starts with P1 again, and so belongs to that entry."""
        above = self.current
        if above is None or above.form != "heading" or segment.form == "heading":
            return False
        return above.ids is not None and above.ids.first == ids.first

    def _begin(self, entry: _OpenEntry) -> None:
        self.current = entry
        self.entries.append(entry)
        if entry.ids is None:
            return
        limits.check(len(self.entries), limits.ENTRIES, "points and responses in one round")
        if entry.kind == "point":
            self.classifier.raised_ids.add(entry.ids.first)


class _EntryClassifier:
    """Says whether each segment of one round is a point, a response or neither, top to bottom."""

    def __init__(self, sections: Collection[SectionKind], earlier_ids: Container[int]) -> None:
        self.has_responses_section = "responses" in sections
        self.has_points_section = "points" in sections
        self.earlier_ids = earlier_ids
        self.raised_ids: set[int] = set()  # the caller adds each point that it accepts

    def classify(self, form: EntryForm, ids: LeadingIds, section: SectionKind) -> EntryKind | None:
        if section == "responses":
            return self._under_responses(form, ids)
        if section == "points":
            return self._under_points(ids)
        return self._elsewhere(form, ids)

    def _under_responses(self, form: EntryForm, ids: LeadingIds) -> EntryKind | None:
        if self._is_point_without_section(ids):
            return "point"
        if form != "line" or starts_with_verb(ids.rest):
            return "response"
        # A bare line without a verb is a failed response, unless it reads like prose.
        if ids.has_separator or len(read_verdict(ids.rest).phrase.split()) <= 3:
            return "response"
        return None

    def _under_points(self, ids: LeadingIds) -> EntryKind | None:
        exists = self._exists(ids.first)
        if exists and not self.has_responses_section and starts_with_verb(ids.rest):
            return "response"
        if not ids.is_one_point:
            return None
        if ids.has_separator:
            return "point"
        is_next_id = ids.first == 1 or self._exists(ids.first - 1)
        if is_next_id and not exists:
            return "point"
        return None

    def _elsewhere(self, form: EntryForm, ids: LeadingIds) -> EntryKind | None:
        if self._is_point_without_section(ids):
            return "point"
        if self.has_responses_section:
            return None
        if starts_with_verb(ids.rest):
            return "response"
        verb_may_follow_below = form == "heading" or not has_words(ids.rest)
        if verb_may_follow_below and self._exists(ids.first):
            return "response"
        return None

    def _is_point_without_section(self, ids: LeadingIds) -> bool:
        """Whether a free ID without a verb raises a point, as the round has no section for them."""
        if self.has_points_section or self._exists(ids.first):
            return False
        return ids.is_one_point and ids.has_separator and not starts_with_verb(ids.rest)

    def _exists(self, number: int) -> bool:
        return number in self.earlier_ids or number in self.raised_ids
