"""Editing an earlier record: it gets a link to the new one, and perhaps another status word."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from stage_discuss.errors import Refused
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.front_matter import Key
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import content_end, has_words
from stage_discuss.records.compose.prose import inline
from stage_discuss.records.conventions import rst
from stage_discuss.records.conventions.header import Identity, reference_line
from stage_discuss.records.plan import relative
from stage_discuss.records.read.document import Document, as_markdown
from stage_discuss.records.read.fields import Field
from stage_discuss.records.read.markup import ASCIIDOC, RST, markup_of
from stage_discuss.records.read.relations import relations_of
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.read.vocabulary import count_statuses, opening_status, status_word

_ENDS_ITS_CLAUSE = lazy_pattern(r"[*_`\"']*+\s*+(?:$|#|[.。](?:[*_]|\s|$)|[^\w\s]*+$)")
_EMOJI = "[\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f300-\U0001faff]+ ?"


class Successor(NamedTuple):
    """The new record, as an earlier one names it."""

    stored: StoredRecord
    title: str
    identity: Identity
    key_like: Key | None = None  # how the folder's front matter names a successor, if it does


def with_successor(text: str, old: StoredRecord, successor: Successor) -> str:
    """Mark the old record as superseded in its file's text: a link, and if safe, the status."""
    record = old.within(Document(as_markdown(text, old.path.suffix)))
    if record is None:
        return text
    pointer = _pointer(old, successor)
    key = record.key("superseded-by")
    own_lines = record.lines[record.start : record.end]
    if any(pointer in line and "Amended by" not in line for line in own_lines):
        return text
    if key and key.text == _key_line(successor, key):
        return text
    if is_superseded(record):
        raise Refused(f"{old.path} is superseded already; supersede the record that replaced it")

    edits = list(_successor_key(record, successor))
    field = record.field("superseded-by")
    if field and not edits:
        edits.append(_with_value(record, field, _added_to(field.value, pointer)))
    has_link = bool(edits)
    if can_change_status(record):
        edit, has_link = _status_edit(record, pointer, has_link)
        edits.append(edit)
    if not has_link:
        edits.append(_new_paragraph(record, old, f"Superseded by {pointer}"))
    return apply_edits(text, edits)


def with_amendment(text: str, old: StoredRecord, successor: Successor) -> str:
    """Add `Amended by` and a link to the old record in its file's text, unless it has the link."""
    record = old.within(Document(as_markdown(text, old.path.suffix)))
    pointer = _pointer(old, successor)
    if record is None or pointer in "\n".join(record.lines[record.start : record.end]):
        return text
    return apply_edits(text, [_new_paragraph(record, old, f"Amended by {pointer}")])


def is_superseded(record: Document) -> bool:
    """Whether the record itself says that another has replaced the whole of it."""
    relations = (
        each for each in relations_of(record) if each.kind == "superseded by" and each.is_whole
    )
    return any(each.targets or each.numbers for each in relations)


def can_change_status(record: Document) -> bool:
    """Whether it has exactly one status, and the word is all that its clause says.

    In `Accepted by the board` or `Accepted 2020-01-01`, another word would make the rest false.
    """
    if len(record.statuses) != 1 or not record.status:
        return False
    (value,) = record.statuses
    found = opening_status(value)
    if found is None or re.search(r"\d", value[: found.start]) or count_statuses(value) > 1:
        return False
    heading = record.heading("status")
    below = record.text_under(heading).split("\n")[1:] if heading else []
    has_a_history = any(map(opening_status, below))
    return not has_a_history and _ENDS_ITS_CLAUSE.match(value[found.end :]) is not None


def link_to(stored: StoredRecord, title: str, page: Path) -> str:
    """Make a Markdown link to a record from `page`, which may be the record's own file."""
    target = "" if stored.path == page else relative(stored.path, page.parent)
    return link(title, f"{target}#{stored.anchor}" if stored.anchor else target)


def _pointer(old: StoredRecord, successor: Successor) -> str:
    """Make a link to the new record, in the markup of the old one."""
    markup = markup_of(old.path.suffix)
    if markup is ASCIIDOC:
        new = successor.stored
        label = inline(successor.title).replace("]", "\\]")
        if new.path == old.path:
            return f"<<{successor.title}>>"
        return f"xref:{quote(relative(new.path, old.path.parent))}[{label}]"
    pointer = link_to(successor.stored, successor.title, old.path)
    if markup is RST:
        return rst.with_sphinx_links(rst.convert(pointer), old.path.parent)
    return pointer


def _status_edit(record: Document, pointer: str, has_link: bool) -> tuple[Edit, bool]:
    """Change the status word. Also returns whether the record then has the link."""
    key = record.key("status")
    if key and has_words(str(key.value or "")):
        name, colon, value = key.text.partition(":")
        return Edit(key.start, key.end, name + colon + _with_new_word(value, "")), has_link
    field = next(each for each in record.status_fields if opening_status(each.value))
    # Neither code nor an attribute of AsciiDoc can hold a link.
    takes_a_link = "`" not in field.value and not record.lines[field.line].startswith(":")
    value = _with_new_word(field.value, pointer if takes_a_link and not has_link else "")
    return _with_value(record, field, value), has_link or takes_a_link


def _with_new_word(value: str, pointer: str) -> str:
    found = opening_status(value)
    assert found, "only a status that is understood is changed"
    word = status_word("superseded", [found.word])
    if pointer:
        word = f"{word} by {pointer}" if word.lower() == "superseded" else f"{word} ({pointer})"
    before = re.sub(_EMOJI, "", value[: found.start])  # it stood for the old status
    return before + word + value[found.end :]


def _key_line(successor: Successor, own: Key) -> str:
    return reference_line(own.name, [successor.identity], successor.key_like or own)


def _successor_key(record: Document, successor: Successor) -> Iterator[Edit]:
    """Name the successor in front matter, if this record or another has a key for that."""
    if own := record.key("superseded-by"):
        yield Edit(own.start, own.end, _key_line(successor, own))
    elif record.keys and successor.key_like:
        status = record.key("status")
        line = status.end if status else record.start - 1
        yield Edit(line, line, _key_line(successor, successor.key_like))


def _added_to(value: str, pointer: str) -> str:
    is_placeholder = re.fullmatch(r"(?i)\W*(?:n/a|none)?\W*", value)
    return pointer if is_placeholder else f"{value}, {pointer}"


def _with_value(record: Document, field: Field, value: str) -> Edit:
    line = record.lines[field.line]
    return Edit(field.line, field.line + 1, line[: field.start] + value + line[field.end :])


def _new_paragraph(record: Document, old: StoredRecord, text: str) -> Edit:
    """Insert a paragraph after the block that holds the status; or else after the title."""
    markup = markup_of(old.path.suffix)
    title = record.title_heading
    if record.status_fields:
        line = _end_of_block(record, record.status_fields[-1].line)
    elif title and markup is ASCIIDOC:  # the author and the attributes belong to the title
        line = _end_of_block(record, title.line)
    elif title:
        is_underlined = markup is RST or not old.text().count(f"# {title.title}")
        line = title.line + (2 if is_underlined else 1)
    else:
        line = record.start
    above = "\n" if line else ""
    below = "\n" if line < len(record.lines) and record.lines[line].strip() else ""
    return Edit(line, line, f"{above}{text}{below}")


def _end_of_block(record: Document, start: int) -> int:
    line = start + 1
    headings = {heading.line for heading in record.headings}
    while line < record.end and record.lines[line].strip() and line not in headings:
        line += 1
    return content_end(record.lines, line)
