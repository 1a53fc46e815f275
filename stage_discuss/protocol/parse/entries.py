"""Finding the points and responses among the blocks of one round."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.blocks import Block
from stage_discuss.markdown.text import has_words, plain, trim
from stage_discuss.protocol.parse.headings import SectionKind, section_kind, split_heading
from stage_discuss.protocol.parse.phrases import Lead, read_lead, read_said, starts_with_verb
from stage_discuss.protocol.parse.segments import Form, Piece, item_text, pieces

NOTHING = re.compile(
    r"\W*+(?:(?:none|nothing)(?: (?:new|further|yet|from me|for now|this round|at this time))*"
    r"|n/a|no (?:new |further |more )?(?:points|questions)(?: [\w ]{1,30})?)?\W*+(?:\. .*)?",
    re.IGNORECASE,
)


class Section(NamedTuple):
    title: str
    kind: SectionKind
    level: int
    start: int
    end: int


@dataclass
class Entry:
    """A point or a response as it was written. A point without an ID has no lead."""

    kind: Literal["point", "response"]
    form: Form
    lead: Lead | None
    start: int
    end: int
    text: str  # what follows the IDs
    more: list[str] = field(default_factory=list, repr=False)


def read_sections(scan: Sequence[str], blocks: Sequence[Block], end: int) -> list[Section]:
    """The sections among `blocks`, each running to the next heading of its level or above."""
    sections: list[Section] = []
    open_: list[int] = []
    for block in blocks:
        if block.kind != "heading":
            continue
        level, title = split_heading(scan[block.start])
        while open_ and sections[open_[-1]].level >= level:
            closed = open_.pop()
            sections[closed] = sections[closed]._replace(end=block.start)
        open_.append(len(sections))
        sections.append(Section(title, section_kind(title), level, block.start, end))
    return sections


class EntryReader:
    """Walks one round's blocks. `taken` holds the IDs raised in earlier rounds."""

    def __init__(self, lines: Sequence[str], sections: Sequence[Section], taken: Container[int]):
        self.lines = lines
        self.headings = {section.start: section for section in sections}
        self.kinds = {section.kind for section in sections}
        self.taken = taken
        self.raised: set[int] = set()
        self.stack: list[Section] = []
        self.entries: list[Entry] = []
        self.current: Entry | None = None
        self.asks = False

    def read(self, blocks: Sequence[Block]) -> list[Entry]:
        for block in blocks:
            if block.kind == "heading":
                self._heading(self.headings[block.start])
            elif block.kind == "rule":
                self.current = None
            elif (place := self._place()) in ("questions", "answers"):
                text = item_text(self.lines[block.start : block.end])
                self.asks |= place == "questions" and not NOTHING.fullmatch(plain(text))
            else:
                for piece in pieces(self.lines, block):
                    self._piece(piece)
        for entry in self.entries:
            _finish(entry)
        return [entry for entry in self.entries if not self._is_mere_title(entry)]

    def _is_mere_title(self, entry: Entry) -> bool:
        """Outside Responses, `### P2: the expiry` is a response only when a verb follows it."""
        is_guess = entry.form == "heading" and "responses" not in self.kinds
        return is_guess and entry.kind == "response" and not starts_with_verb(entry.text)

    def _place(self) -> SectionKind:
        kinds = (section.kind for section in reversed(self.stack))
        return next((kind for kind in kinds if kind not in ("other", "context")), "other")

    def _heading(self, section: Section) -> None:
        title = re.sub(r"^\d{1,3}[.)] ", "", section.title)
        is_entry = read_lead(title) is not None
        while self.stack and self.stack[-1].level >= section.level:
            if is_entry and self.stack[-1].kind in ("responses", "points"):
                break
            self.stack.pop()
        self.current = None
        if not is_entry:
            self.stack.append(section)
        elif self._place() not in ("questions", "answers"):
            self._piece(Piece("heading", section.start, section.start + 1, title))

    def _piece(self, piece: Piece) -> None:
        lead = read_lead(piece.text) if piece.form else None
        kind = self._kind(piece, lead) if lead else None
        current = self.current
        if current and current.form == "heading" and piece.form != "heading":
            # Under `#### P1`, a line that starts with P1 again belongs to it.
            assert current.lead
            if lead and lead.refs[0].first == current.lead.refs[0].first:
                kind = None
        if kind and lead and piece.form:
            self.current = Entry(kind, piece.form, lead, piece.start, piece.end, lead.rest)
            self.entries.append(self.current)
            limits.check(len(self.entries), limits.ENTRIES, "points and responses in one round")
            if kind == "point":
                self.raised.add(lead.refs[0].first)
        elif current and _continues(current, piece, self.lines):
            current.more += self.lines[current.end : piece.end]
            current.end = piece.end
        else:
            self.current = None
            nameless = piece.form == "item" and not NOTHING.fullmatch(plain(piece.text))
            if nameless and self._place() == "points":
                self.current = Entry("point", "item", None, piece.start, piece.end, piece.text)
                self.entries.append(self.current)

    def _kind(self, piece: Piece, lead: Lead) -> Literal["point", "response"] | None:
        place, ref = self._place(), lead.refs[0]
        single = len(lead.refs) == 1 and ref.first == ref.last and not ref.part
        free = ref.first not in self.taken and ref.first not in self.raised
        if place == "responses" and not free and piece.form != "line":
            return "response"
        verb = not (place == "points" and free) and starts_with_verb(lead.rest)
        if place == "points":
            if verb and not free and "responses" not in self.kinds:
                return "response"
            follows = ref.first == 1 or any(ref.first - 1 in s for s in (self.taken, self.raised))
            return "point" if single and (lead.separated or (free and follows)) else None
        if single and free and not verb and lead.separated and "points" not in self.kinds:
            return "point"
        if place == "responses":
            return "response" if verb or piece.form != "line" or self._is_head(lead) else None
        if "responses" in self.kinds:
            return None
        may_follow = not free and (piece.form == "heading" or not has_words(lead.rest))
        return "response" if verb or may_follow else None

    def _is_head(self, lead: Lead) -> bool:
        """Whether a bare line without a verb is a failed response, rather than prose."""
        return lead.separated or len(read_said(lead.rest).phrase.split()) <= 3


def _continues(entry: Entry, piece: Piece, lines: Sequence[str]) -> bool:
    """Whether a piece that is no entry itself belongs to the entry above it."""
    if entry.form == "row":
        return False
    if entry.form == "item":
        steps = piece.form == "item" and lines[piece.start].lstrip()[:1].isdigit()
        bulleted = not lines[entry.start].lstrip()[:1].isdigit()
        return steps and bulleted and entry.text.rstrip("* ").endswith(":")
    if entry.form == "heading" or entry.kind == "point" or piece.form != "line":
        return True
    # A bare response takes the next paragraph only while it lacks its reason.
    return len(entry.more) < 20 and not read_said("\n".join([entry.text, *entry.more])).reason


def _finish(entry: Entry) -> None:
    """Join an entry's lines. A title may stand between a response's IDs and its verb."""
    body = trim(entry.more)
    if entry.kind == "response" and body and not starts_with_verb(entry.text):
        lines = body.split("\n")
        first = next((n for n, line in enumerate(lines) if line.strip()[:1] not in ">"), 0)
        said = item_text(lines[first : first + 1])
        again = read_lead(said)
        said = again.rest if again and not again.refs[0].part else said
        if starts_with_verb(said) and (entry.form == "heading" or not entry.text):
            aside = trim([entry.text, *lines[:first]])
            entry.text = trim([said, *lines[first + 1 :], "", aside])
            return
    if entry.form == "heading" and body:
        reason_follows = entry.kind == "response" and not read_said(entry.text).reason
        if (reason_follows or not entry.text) and re.match(r"[\w\"“]|\*\*|`(?!``)", body):
            head = entry.text.rstrip(":. ")
            entry.text = f"{head}: {body}" if head else body
        else:
            entry.text = trim([entry.text, "", body])
    else:
        entry.text = trim([entry.text, *entry.more])
