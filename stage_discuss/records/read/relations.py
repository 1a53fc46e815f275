"""What a record says of others: which it supersedes or amends, and which do that to it."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import one_line, words
from stage_discuss.records.read.document import Document, without_links
from stage_discuss.records.read.fields import ISO_DATE
from stage_discuss.records.read.markup import comment_value
from stage_discuss.records.read.vocabulary import is_partial, opening_status

Kind = Literal["supersedes", "superseded by", "amends", "amended by"]

MAY_RELATE = lazy_pattern(r"(?i)super[sc]ede|replace[sd]|amend")

_VERBS: dict[Kind, str] = {
    "superseded by": r"(?:super[sc]eded|replaced)(?: in part|,? part\w+)?[ _-]?by",
    "supersedes": r"super[sc]edes|replaces",
    "amended by": r"amended[ _-]?by",
    "amends": r"amends",
}
_ANY_VERB = lazy_pattern(
    rf"(?i)(?<![^\W_])(?:{'|'.join(f'({verbs})' for verbs in _VERBS.values())})(?![^\W_])"
)
_TARGET = lazy_pattern(
    r"\]\(<?([^()\s>]++)|<([^<>\s]++)>|(?:xref|link):([^\s\[]++)|:doc:`([^`<>]++)`"
    r"|(?<![\w/.-])([\w./-]*[^\W\d][\w./-]*\.(?:md|mdx|rst|adoc)(?:#[\w-]++)?|\d++[-_][^\W\d][\w-]*+)"
)
_ONE_NUMBER = r"(?:(?:[A-Za-z]{1,8}[-_]){1,4}|[A-Z]{1,8} ?#?|#)?\d{1,10}+(?![\w/]|\.\d)"
_LEADING_NUMBERS = lazy_pattern(rf"[^\w§]*+{_ONE_NUMBER}(?:(?:\W|and\b){{1,8}}?{_ONE_NUMBER})*")
_MARKED_NUMBER = lazy_pattern(r"(?<![\w.-])(?:(?:ADR|[A-Z]{1,4}-)[- #]{0,2}|0(?=\d\d))(\d{1,10})\b")


class Relation(NamedTuple):
    """One statement on other records, and how it names them."""

    kind: Kind
    targets: list[str]  # links and file names
    numbers: list[int]
    is_whole: bool  # false when it may mean only a part of a record


def relations_of(record: Document) -> Iterator[Relation]:
    """Yield what a record says of others, in its front matter, status, comments and text."""
    for key in record.keys.values():
        yield from _relations_in(one_line(key.text), anywhere=key is record.key("status"))
    for value in record.statuses:
        found = opening_status(value)
        if found and found.status == "superseded":  # in any language, a link here is the successor
            yield _relation("superseded by", value[found.end :], value)
    own_text = "\n".join(record.lines[record.start : record.end])
    for kind in ("supersedes", "amends"):
        if names := comment_value(own_text, kind):
            yield Relation(kind, names.split(", "), [], is_whole=True)

    heading = record.heading("status")
    status_lines = {field.line for field in record.status_fields}
    status_lines.update(record.lines_under(heading) if heading else ())
    for number in range(record.start, record.end):
        if number not in record.block_map.code_lines and MAY_RELATE.search(record.lines[number]):
            yield from _relations_in(
                _with_continuation(record, number), anywhere=number in status_lines
            )


def _with_continuation(record: Document, number: int) -> str:
    """Return a line, joined with the next one if that only goes on with it."""
    line = record.lines[number]
    below = record.lines[number + 1] if number + 1 < record.end else ""
    is_unfinished = line.count("`") % 2 or re.search(r"(?i)(?:by|des|ends|,|and):?\s*$", line)
    starts_a_field = re.match(r"[\W_]*+\w[\w ]{0,30}[*_]*+:(?!\S)", below)
    return f"{line} {below}" if is_unfinished and not starts_a_field else line


def _relations_in(text: str, anywhere: bool) -> Iterator[Relation]:
    """Yield the relations in a line, if a relation opens it; the rest is prose.

    `anywhere` is for a status, where a relation counts wherever it stands.
    """
    text = text[:2000]
    verbs = list(_ANY_VERB.finditer(text))
    if not verbs:
        return
    lead_in = words(text[: verbs[0].start()])
    opens_its_line = not lead_in or (len(lead_in) == 1 and is_partial(lead_in[0]))
    if not anywhere and not opens_its_line:
        return
    for verb, following in zip(verbs, [*verbs[1:], None], strict=True):
        assert verb.lastindex, "each verb is a group"
        rest = text[verb.end() : following.start() if following else None]
        clause = re.split(r"[.;] ", text[: verb.end()])[-1] + rest
        yield _relation(list(_VERBS)[verb.lastindex - 1], rest, clause)


def _relation(kind: Kind, rest: str, clause: str) -> Relation:
    """Read the records that a statement names. `rest` follows the verb; `clause` is all of it."""
    targets = [unquote(next(filter(None, groups))) for groups in _TARGET.findall(rest)]
    plain = ISO_DATE.sub("", rest)
    leading = _LEADING_NUMBERS.match(re.sub(r"^\W*+by\b", "", plain))
    numbers = re.findall(r"\d+", leading[0]) if leading else _MARKED_NUMBER.findall(plain)
    # In `Supersedes the cache of ADR-3`, words stand between the verb and the record.
    is_direct = kind == "superseded by" or bool(leading) or _opens_with_a_name(rest)
    is_whole = is_direct and not is_partial(without_links(clause))
    return Relation(kind, targets, list(map(int, numbers)), is_whole)


def _opens_with_a_name(text: str) -> bool:
    text = text.lstrip(" :*_|\"'-")
    is_a_link = re.match(r"\[|`|<<|doc:|xref:|link:", text)
    return bool(is_a_link or _TARGET.match(text))
