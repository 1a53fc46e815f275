"""Reading a draft: its title, its sections, and the tags of each statement."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stage_discuss.markdown.blocks import outline
from stage_discuss.markdown.code import map_outside_code
from stage_discuss.markdown.footnotes import find_notes, with_notes_inline
from stage_discuss.markdown.lists import without_marker
from stage_discuss.markdown.paragraphs import unwrapped
from stage_discuss.markdown.text import DASHES, has_wording, join_lines, one_line, strip_emphasis
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.parse.questions import says_nothing
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.records.read.document import Document, Heading
from stage_discuss.records.read.titles import read_title
from stage_discuss.records.read.vocabulary import PARTS, Roles, unconfirmed_note

HEADINGS = ("Context", "Decision", "Reasons", "Alternatives", "Consequences", "Open")

_ID = r"P\d{1,9}(?:[a-z]|\([a-z]\))?"
_ONE_TAG = rf"(?:(?P<not>not) )?P(?P<first>\d{{1,9}})[a-z]?(?: ?[{DASHES}] ?P?(?P<last>\d{{1,9}}))?"
_ANY_TAG = rf"(?:not\s)?{_ID}(?: ?[{DASHES}] ?P?\d{{1,9}})?|user"
_BRACKETS = re.compile(
    rf"\s*+(?P<bold>\*{{0,2}})\\?[\[【［]\s*+"
    rf"(?P<tags>(?:{_ANY_TAG})(?:\s*+(?:[,;，、]\s*+(?:and\s)?|and\s)(?:{_ANY_TAG}))*)"
    r"\s*+\\?[\]】］](?P=bold)(?!\()",
    re.IGNORECASE,
)
_LONGEST_RANGE = 100


class Tag(NamedTuple):
    point: int | None  # None for the user's own words
    is_objection: bool = False  # `not P2`: it rests on the objection to P2

    def __str__(self) -> str:
        if self.point is None:
            return "user"
        return f"not P{self.point}" if self.is_objection else f"P{self.point}"


class Statement(NamedTuple):
    """A paragraph, a list item or a block of code."""

    heading: str
    role: str  # empty under a heading that is none of the form's
    text: str  # without its tags
    tags: tuple[Tag, ...]
    kind: str  # as in `outline`

    @property
    def points(self) -> list[int]:
        return list(dict.fromkeys(tag.point for tag in self.tags if tag.point is not None))


class Draft(NamedTuple):
    title: str
    statements: list[Statement]

    def under(self, role: str) -> list[Statement]:
        return [statement for statement in self.statements if statement.role == role]

    @property
    def decision(self) -> str:
        return joined(self.under("decision"))

    def below_decision(self, decision: str) -> str:
        """What stays when `decision` replaces the opening statement: the steps and lists."""
        statements = self.under("decision")
        if statements and statements[0].kind == "paragraph":
            statements = statements[1:]
        return joined([each for each in statements if not has_wording(decision, _bare(each))])

    @property
    def others(self) -> dict[str, str]:
        """The text under each further heading."""
        groups: dict[str, list[Statement]] = {}
        for statement in self.under(""):
            groups.setdefault(statement.heading, []).append(statement)
        return {heading: joined(statements) for heading, statements in groups.items()}


def _bare(statement: Statement) -> str:
    return without_marker(statement.text)


def joined(statements: list[Statement]) -> str:
    text = ""
    for above, statement in zip([None, *statements], statements, strict=False):
        if above:
            text += "\n" if above.kind == statement.kind == "item" else "\n\n"
        text += statement.text
    return text


def read_draft(text: str, roles: Roles | None = None) -> Draft:
    document = Document(with_notes_inline(text, find_notes(text)), roles)
    title = without_tags(
        read_title(document.title).words if _is_numbered(document) else document.title
    )
    level = min((heading.level for heading in document.sections), default=2)
    sections = [heading for heading in document.sections if heading.level == level]
    standard = {section_name(heading.title) for heading in sections} & set(map(str.lower, HEADINGS))
    taken = {document.roles.of(name) for name in standard}

    start = document.title_heading.line + 1 if document.title_heading else document.start
    end = sections[0].line if sections else document.end
    statements = list(_statements("Context", "context", document.lines[start:end]))
    for heading in sections:
        role = _role(document, heading, taken)
        lines = document.lines[heading.line + 1 : heading.end]
        statements += _statements(strip_emphasis(heading.title), role, lines)
    return Draft(one_line(title.replace("**", "")).rstrip("."), statements)


def _is_numbered(document: Document) -> bool:
    """A model may copy the sample's `12.` or `ADR-012:`. The folder gives the real number."""
    return re.match(r"(?:[A-Z]{2,5}[- ]?)?\d+(?:[.:] | [-–—] )", document.title) is not None


def _role(document: Document, heading: Heading, taken: set[str]) -> str:
    """`Trade-offs` beside `Consequences` is a section of its own."""
    role = document.roles.of(heading.title)
    is_standard = section_name(heading.title).capitalize() in HEADINGS
    if role in PARTS and (is_standard or role not in taken):
        return role
    return ""


def _statements(heading: str, role: str, lines: list[str]) -> Iterator[Statement]:
    if says_nothing(" ".join(lines)) and len(join_lines(lines)) < 20 and role != "decision":
        return
    for block in outline(lines).blocks:
        if block.kind == "rule":
            continue
        text = join_lines(lines[block.start : block.end])
        yield Statement(heading, role, without_tags(text), tuple(_tags_in(text)), block.kind)


def without_tags(text: str) -> str:
    return map_outside_code(text, lambda prose: _BRACKETS.sub("", prose)).strip("\n")


def _tags_in(text: str) -> Iterator[Tag]:
    written: list[str] = []

    def collect(prose: str) -> str:
        written.extend(found["tags"] for found in _BRACKETS.finditer(prose))
        return prose

    map_outside_code(text, collect)
    for found in re.finditer(rf"(?i){_ONE_TAG}|user", one_line(" ".join(written))):
        if found["first"] is None:
            yield Tag(None)
            continue
        first = int(found["first"])
        last = int(found["last"] or first)
        numbers = range(first, last + 1) if 0 <= last - first < _LONGEST_RANGE else (first, last)
        yield from (Tag(number, found["not"] is not None) for number in numbers)


def parts_of_draft(draft: Draft, discussion: Discussion, language: str) -> dict[str, str]:
    parts = {}
    for role in PARTS:
        statements = [_with_sources(statement, discussion) for statement in draft.under(role)]
        if role == "reasons":
            statements = _with_unconfirmed_marked(statements, discussion, language)
        parts[role] = unwrapped(joined(statements))
    return parts


def _with_sources(statement: Statement, discussion: Discussion) -> Statement:
    """A footnote that was copied from a point gets its address from that point's round."""
    text = statement.text
    for number in statement.points:
        round_ = discussion.rounds[discussion.points[number].round - 1]
        text = with_notes_inline(text, find_notes(round_.text))
    return statement._replace(text=text)


def _with_unconfirmed_marked(
    statements: list[Statement], discussion: Discussion, language: str
) -> list[Statement]:
    def is_unconfirmed(statement: Statement) -> bool:
        return any(discussion.trails[number].is_open for number in statement.points)

    note = unconfirmed_note(language)
    if len(statements) > 1 and all(map(is_unconfirmed, statements)):
        return [*statements, statements[-1]._replace(text=note, kind="paragraph")]
    marked = []
    for statement in statements:
        if is_unconfirmed(statement):
            ends_in_a_block = statement.text.endswith(("```", "~~~", "|"))
            gap = "\n\n" if ends_in_a_block else " "
            statement = statement._replace(text=f"{statement.text}{gap}({note})")
        marked.append(statement)
    return marked
