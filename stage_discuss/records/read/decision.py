"""One recorded decision, as `why` shows it."""

import html
import re
from functools import cached_property
from pathlib import Path, PurePosixPath

from stage_discuss.markdown.code import map_outside_code
from stage_discuss.markdown.front_matter import split_front_matter
from stage_discuss.markdown.lists import run_on
from stage_discuss.markdown.text import join_lines, shorten, strip_emphasis
from stage_discuss.protocol.claims import summary
from stage_discuss.records.read.document import Document, anchor_of
from stage_discuss.records.read.markup import MARKER_WORDS, without_our_comments
from stage_discuss.records.read.mentions import Mention, mentions_of_record
from stage_discuss.records.read.naming import read_name
from stage_discuss.records.read.relations import MAY_RELATE, Relation, relations_of

_LONGEST_DECISION = 240
_LONGEST_STATUS = 80
_LONGEST_OPENING = 600


class Decision:
    """One record. It is parsed only when more than its bare text is needed."""

    def __init__(self, name: str, document: Document, number: int | None = None) -> None:
        self.name = name  # its file, from the root
        self.document = document
        self.number = number

    @property
    def anchor(self) -> str:
        within = self.document.within
        return anchor_of(within.title) if within else ""

    @property
    def location(self) -> str:
        """Its file from the root, with its anchor if it is a section."""
        return f"{self.name}#{self.anchor}" if self.anchor else self.name

    @cached_property
    def stem(self) -> str:
        """The record's name: that of its folder if it has one to itself, else its file's."""
        path = Path(self.name)
        if record := read_name(path):
            return record.stem
        return path.parent.name if path.stem.lower() in ("readme", "index") else path.stem

    @cached_property
    def folder(self) -> str:
        """The folder of records that it is in."""
        path = PurePosixPath(self.name)
        return str(path.parent if self.stem == path.stem else path.parent.parent)

    @cached_property
    def text(self) -> str:
        document = self.document
        if document.within is None:
            return document.text
        return join_lines(document.lines[document.start : document.end])

    @property
    def title(self) -> str:
        """Its title, or else one made from its name."""
        if title := strip_emphasis(as_typed(self.document.title)):
            return title
        from_name = re.sub(r"(?<=[^\W\d])[-_]+|[-_]+(?=[^\W\d])", " ", self.stem)
        return from_name[:1].upper() + from_name[1:]

    @cached_property
    def status(self) -> str:
        """Its status: one of our words if that is clear, else as written; by default accepted."""
        document = self.document
        if document.status:
            return document.status
        if document.statuses:
            written = " / ".join(dict.fromkeys(document.statuses))
            return shorten(strip_emphasis(_without_link_targets(written)), _LONGEST_STATUS)
        released_label = re.search(r"(?m)^\*\*(Proposed|Rejected):\*\*", self.text)
        if released_label and MARKER_WORDS in self.text:
            return released_label[1].lower()
        return "accepted"

    @property
    def date(self) -> str:
        """The date that it states, or else the one in our source line, or in its path."""
        in_source_line = re.search(
            r"(?i)(?:decided|proposed) by .*?\son\s(\d{4}-\d\d-\d\d)", self.text, re.DOTALL
        )
        in_name = re.search(r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)(?!\d)", self.name)
        if stated := self.document.date or (in_source_line[1] if in_source_line else ""):
            return stated
        return "-".join(in_name.groups()) if in_name else ""

    @property
    def sentence(self) -> str:
        """The first sentence of its decision, as it was typed."""
        document = self.document
        text = document.decision
        if not text and document.within:
            text = document.text_under(document.within)
        text = re.sub(r"(?s)<!--.*?-->", "", without_our_comments(text)).strip()
        first, _, rest = text.partition("\n\n")
        chosen = re.fullmatch(r'(?s)Chosen option: "(.*)"\.?', first)
        is_footer = rest.startswith(("Applies to:", "Source:"))
        if chosen and rest and not is_footer:  # MADR's line, which only names the choice
            text = rest
        elif chosen:
            text = chosen[1]
        return shorten(run_on(summary(as_typed(_without_link_targets(text)))), _LONGEST_DECISION)

    @property
    def opening(self) -> str:
        """The start of its text as one line, for when no part is known to be the decision."""
        body = split_front_matter(without_our_comments(self.text))[1]
        return shorten(body, _LONGEST_OPENING)

    @cached_property
    def mentions(self) -> list[Mention]:
        """The paths that it declares or names."""
        return list(mentions_of_record(self.document, self.text))

    @cached_property
    def relations(self) -> list[Relation]:
        """What it says about superseding or amending."""
        may_name_a_successor = MAY_RELATE.search(self.text) or self.status == "superseded"
        return list(relations_of(self.document)) if may_name_a_successor else []


def as_typed(text: str) -> str:
    """Take off the escapes that keep a text mere text in Markdown."""
    if "\\" not in text and "&#" not in text:
        return text
    escape = re.compile(r"\\([!-/:-@\[-`{-~])|&#\d{1,7};")
    return map_outside_code(
        text, lambda prose: escape.sub(lambda found: found[1] or html.unescape(found[0]), prose)
    )


def _without_link_targets(text: str) -> str:
    return re.sub(r"\]\([^()\s]*\)", "]", text)
