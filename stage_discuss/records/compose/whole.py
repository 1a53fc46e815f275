"""A whole draft: the record as it is to be committed, with tags, and a few lines about it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from stage_discuss.markdown.lists import MARKER
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import has_words, join_lines
from stage_discuss.protocol.parse.questions import says_nothing
from stage_discuss.records.compose.tags import BRACKETS, Statement, read_tags
from stage_discuss.records.read.document import Document, as_markdown
from stage_discuss.records.read.markup import RST, markup_of
from stage_discuss.records.read.mentions import split_list

BEGIN = "BEGIN RECORD"
END = "END RECORD"

_FIELD = lazy_pattern(
    r"(?i)[-*\s]*+(?P<label>file|applies[ -]to|supersedes|amends)\**+ ?[:：](?:\*\*(?=\s))?"
    r"(?P<value>.*)"
)
_BLOCK_START = lazy_pattern(rf"\n\s*\n|\n[ \t]*+(?={MARKER})")


class WholeDraft:
    """A whole draft, from the fields and the lines that `split_fields` gives."""

    def __init__(self, fields: dict[str, str], lines: Sequence[str]) -> None:
        self.file = _bare_path(fields.get("file", "")).replace("\\", "/")
        self.applies_to = _names(fields.get("applies to", ""))
        self.supersedes = _names(fields.get("supersedes", ""))
        self.amends = _names(fields.get("amends", ""))
        self.tagged = join_lines(lines)
        self.suffix = PurePosixPath(self.file).suffix.lower()
        self.markup = markup_of(self.suffix)

    @cached_property
    def _brackets(self) -> list[re.Match[str]]:
        return list(BRACKETS.finditer(self.markup.prose(self.tagged)))

    @cached_property
    def statements(self) -> list[Statement]:
        """Each tagged statement, from the tag before it or from the start of its paragraph."""
        statements: list[Statement] = []
        start = 0
        for brackets in self._brackets:
            text = _BLOCK_START.split(self.tagged[start : brackets.start()].rstrip())[-1]
            tags = tuple(read_tags(brackets, word_lasts=True))
            if statements and not has_words(text):  # as in `[P1] [P2]`
                text, earlier = statements.pop()
                tags = (*earlier, *tags)
            statements.append(Statement(text.lstrip(".,;。 \n"), tags))
            start = brackets.end()
        return statements

    @cached_property
    def text(self) -> str:
        """The record without its tags."""
        return join_lines("".join(self._pieces_between_tags()).split("\n"))

    def _pieces_between_tags(self) -> Iterator[str]:
        """Yield the text around the tags, without the space that each tag would leave."""
        text = self.tagged
        start = 0
        for brackets in self._brackets:
            above = text[start : brackets.start()]
            rest_of_line = text[brackets.end() : brackets.end() + 200].partition("\n")[0]
            opens_its_line = not above.rpartition("\n")[2].strip() and (not start or "\n" in above)
            start = brackets.end()
            is_in_rst_table = self.markup is RST and re.match(r" ++\|| {2,}+\S", rest_of_line)
            if is_in_rst_table:
                yield above + " " * len(brackets[0])  # a table's columns must stay in line
            elif opens_its_line and has_words(BRACKETS.sub("", rest_of_line)):
                yield above
                start += len(rest_of_line) - len(rest_of_line.lstrip())
            elif opens_its_line:
                yield above.rstrip()
            else:
                yield above.rstrip(" \t\u00a0\u202f")
        yield text[start:]

    @cached_property
    def document(self) -> Document:
        """The record without its tags, parsed."""
        return Document(as_markdown(self.text, self.suffix))


def split_fields(lines: Sequence[str]) -> tuple[dict[str, str], Sequence[str]]:
    """Split what follows `BEGIN RECORD` into its fields, by their labels, and the record."""
    fields: dict[str, str] = {}
    label = ""
    for number, line in enumerate(lines):
        found = _FIELD.fullmatch(line.strip())
        if found:
            label = found["label"].lower().replace("-", " ")
            fields[label] = f"{fields.get(label, '')}, {found['value'].strip()}".removeprefix(", ")
        elif line.strip() and fields.get(label, "").endswith(","):  # a list that was wrapped
            fields[label] += line
        elif line.strip() or fields:
            return fields, lines[number:]
    return fields, []


def _names(value: str) -> list[str]:
    if says_nothing(value) or not value.strip("-–— "):
        return []
    return [_bare_path(name) for name in split_list(value)]


def _bare_path(name: str) -> str:
    """Take off the code marks, the quotes or the link that a model may put around a path."""
    name = name.strip()
    if link := re.fullmatch(r"\[.*\]\((.+)\)", name):
        name = link[1]
    return name.strip("`\"'")
