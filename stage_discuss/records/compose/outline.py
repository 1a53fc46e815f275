"""An outline: a draft with fixed English headings, which the tool lays out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.code import map_outside_code, masked_code
from stage_discuss.markdown.footnotes import find_notes, with_notes_inline
from stage_discuss.markdown.lists import without_marker
from stage_discuss.markdown.paragraphs import unwrapped
from stage_discuss.markdown.text import has_wording, join_lines, one_line, strip_emphasis
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.parse.questions import says_nothing
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.records.compose.tags import BRACKETS, Statement, Tag, read_tags
from stage_discuss.records.read.document import Document, Heading
from stage_discuss.records.read.naming import read_title
from stage_discuss.records.read.vocabulary import PARTS, Purposes, unconfirmed_note

HEADINGS = ("Context", "Decision", "Reasons", "Alternatives", "Consequences", "Open")


class Block(NamedTuple):
    """A paragraph, a list item or a block of code."""

    heading: str
    purpose: str  # empty under a heading that is none of the form's
    text: str  # without its tags
    tags: tuple[Tag, ...]
    kind: str  # as `read_blocks` gives it

    @property
    def statement(self) -> Statement:
        return Statement(self.text, self.tags)


class Outline(NamedTuple):
    """An outline's title, and the blocks under its headings."""

    title: str
    blocks: list[Block]

    def under(self, purpose: str) -> list[Block]:
        return [block for block in self.blocks if block.purpose == purpose]

    @property
    def decision(self) -> str:
        return joined(self.under("decision"))

    def below_decision(self, decision: str) -> str:
        """Return the steps and lists that stay when `decision` replaces the opening statement."""
        blocks = self.under("decision")
        if blocks and blocks[0].kind == "paragraph":
            blocks = blocks[1:]
        kept = [each for each in blocks if not has_wording(decision, without_marker(each.text))]
        return joined(kept)

    @property
    def statements(self) -> list[Statement]:
        return [block.statement for block in self.blocks]

    def with_tags_shown(self) -> "Outline":
        """Put the tags back into the text, for the preview."""
        return self._replace(blocks=list(map(_with_tags_shown, self.blocks)))

    @property
    def others(self) -> dict[str, str]:
        """The text under each further heading."""
        groups: dict[str, list[Block]] = {}
        for block in self.under(""):
            groups.setdefault(block.heading, []).append(block)
        return {heading: joined(blocks) for heading, blocks in groups.items()}


def read_outline(text: str, purposes: Purposes | None = None) -> Outline:
    """Parse an outline. Text above its first section counts as context."""
    document = Document(with_notes_inline(text, find_notes(text)), purposes)
    title = without_tags(
        read_title(document.title).words if _is_numbered(document) else document.title
    )
    level = min((heading.level for heading in document.sections), default=2)
    sections = [heading for heading in document.sections if heading.level == level]
    standard = {section_name(heading.title) for heading in sections} & set(map(str.lower, HEADINGS))
    taken = {document.purposes.of(name) for name in standard}

    start = document.title_heading.line + 1 if document.title_heading else document.start
    end = sections[0].line if sections else document.end
    blocks = list(_blocks("Context", "context", document.lines[start:end]))
    for heading in sections:
        purpose = _purpose(document, heading, taken)
        lines = document.lines[heading.line + 1 : heading.end]
        blocks += _blocks(strip_emphasis(heading.title), purpose, lines)
    return Outline(one_line(title.replace("**", "")).rstrip("."), blocks)


def _is_numbered(document: Document) -> bool:
    """Whether the title has a number, such as `12.` or `ADR-012:`.

    A model may copy the sample's. The folder gives the real one.
    """
    return re.match(r"(?:[A-Z]{2,5}[- ]?)?\d+(?:[.:] | [-–—] )", document.title) is not None


def _purpose(document: Document, heading: Heading, taken: set[str]) -> str:
    """Return a section's purpose. `Trade-offs` beside `Consequences` has none: it stands alone."""
    purpose = document.purposes.of(heading.title)
    is_standard = section_name(heading.title).capitalize() in HEADINGS
    if purpose in PARTS and (is_standard or purpose not in taken):
        return purpose
    return ""


def _blocks(heading: str, purpose: str, lines: list[str]) -> Iterator[Block]:
    if says_nothing(" ".join(lines)) and len(join_lines(lines)) < 20 and purpose != "decision":
        return
    for block in read_blocks(lines).blocks:
        if block.kind == "rule":
            continue
        text = join_lines(lines[block.start : block.end])
        yield Block(heading, purpose, without_tags(text), tuple(_tags_in(text)), block.kind)


def without_tags(text: str) -> str:
    return map_outside_code(text, _without_brackets).strip("\n")


def _without_brackets(prose: str) -> str:
    *pieces, last = BRACKETS.sub("\0", prose).split("\0")
    return "".join(piece.rstrip() for piece in pieces) + last


def _tags_in(text: str) -> Iterator[Tag]:
    for brackets in BRACKETS.finditer(masked_code(text)):
        yield from read_tags(brackets, word_lasts=False)


def parts_of_outline(draft: Outline, discussion: Discussion, language: str) -> dict[str, str]:
    """Return the Markdown for each purpose, with a note on reasons that rest on open points."""
    parts = {}
    for purpose in PARTS:
        blocks = [_with_footnotes_resolved(block, discussion) for block in draft.under(purpose)]
        if purpose == "reasons":
            blocks = _with_unconfirmed_marked(blocks, discussion, language)
        parts[purpose] = unwrapped(joined(blocks))
    return parts


def _with_footnotes_resolved(block: Block, discussion: Discussion) -> Block:
    """Give a footnote that was copied from a point its address from that point's round."""
    text = block.text
    for number in block.statement.points:
        round_ = discussion.rounds[discussion.points[number].round - 1]
        text = with_notes_inline(text, find_notes(round_.text))
    return block._replace(text=text)


def _with_unconfirmed_marked(
    blocks: list[Block], discussion: Discussion, language: str
) -> list[Block]:
    """Add a note to each block that rests on an open point; just one, if all of several do."""

    def is_unconfirmed(block: Block) -> bool:
        return any(discussion.trails[number].is_open for number in block.statement.points)

    note = unconfirmed_note(language)
    if len(blocks) > 1 and all(map(is_unconfirmed, blocks)):
        return [*blocks, blocks[-1]._replace(text=note, kind="paragraph")]
    marked = []
    for block in blocks:
        if is_unconfirmed(block):
            ends_in_a_block = block.text.endswith(("```", "~~~", "|"))
            gap = "\n\n" if ends_in_a_block else " "
            block = block._replace(text=f"{block.text}{gap}({note})")
        marked.append(block)
    return marked


def _with_tags_shown(block: Block) -> Block:
    if not block.tags or block.purpose == "decision":  # the layout compares that with the user's
        return block
    return block._replace(text=f"{block.text} [{', '.join(map(str, block.tags))}]")


def joined(blocks: list[Block]) -> str:
    """Join blocks into Markdown, with a blank line between any two but list items."""
    text = ""
    for above, block in zip([None, *blocks], blocks, strict=False):
        if above:
            text += "\n" if above.kind == block.kind == "item" else "\n\n"
        text += block.text
    return text
