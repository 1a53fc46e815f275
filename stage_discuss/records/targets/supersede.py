"""The earlier records that a new one supersedes or amends: finding them, and linking back."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.text import content_end
from stage_discuss.protocol.header import first_link
from stage_discuss.records.compose.prose import inline
from stage_discuss.records.conventions import rst
from stage_discuss.records.conventions.header import Identity, Links, reference_line
from stage_discuss.records.plan import Changes, Request, relative
from stage_discuss.records.read.catalogue import Catalogue
from stage_discuss.records.read.document import Document, as_markdown
from stage_discuss.records.read.fields import Field, Key
from stage_discuss.records.read.markup import ASCIIDOC, MARKER_WORDS, RST, markup_of
from stage_discuss.records.read.naming import SUFFIXES, RecordFile
from stage_discuss.records.read.stored import StoredRecord, linked_record
from stage_discuss.records.read.vocabulary import find_status, status_word
from stage_discuss.store.snapshot import Snapshot


class Successor(NamedTuple):
    stored: StoredRecord
    title: str
    identity: Identity
    key_like: Key | None = None  # how the folder's front matter names a successor, if it does


class UnclearChoice(DiscussError):
    """A name fits no record, or several."""

    def __init__(self, wanted: str, names: Sequence[str], fits_several: bool) -> None:
        problem = "fits several records" if fits_several else "is no record here"
        choices = ", ".join(names[-20:]) or "none"
        super().__init__(f"{wanted} {problem}; give one of these by name: {choices}")


class Earlier(NamedTuple):
    superseded: Sequence[StoredRecord] = ()
    amended: Sequence[StoredRecord] = ()

    def links(self, page: Path) -> Links:
        return Links(_links_to(self.superseded, page), _links_to(self.amended, page))

    def link_back(self, changes: Changes, successor: Successor) -> None:
        for old in self.superseded:
            changes.edit(old.path, partial(_superseded, old=old, successor=successor))
        for old in self.amended:
            changes.edit(old.path, partial(_amended, old=old, successor=successor))


def find_earlier(
    snapshot: Snapshot, request: Request, pick: Callable[[str], StoredRecord], new_path: Path
) -> Earlier:
    """Those that the options name. Reopening supersedes the discussion's own record."""

    def named(option: str, names: Sequence[str]) -> list[StoredRecord]:
        try:
            return [find_named(snapshot, name, pick) for name in names]
        except UnclearChoice as error:
            raise DiscussError(f"{option} {error}") from None

    superseded = named("--supersedes", request.supersedes)
    amended = named("--amends", request.amends)
    if both := set(superseded) & set(amended):
        name = both.pop().name(snapshot.workspace)
        raise DiscussError(f"{name} is named by both --supersedes and --amends; leave one out")
    superseded += [old for old in _own_record(snapshot, request, new_path) if old not in amended]
    return Earlier(list(dict.fromkeys(superseded)), list(dict.fromkeys(amended)))


def find_named(
    snapshot: Snapshot, wanted: str, pick: Callable[[str], StoredRecord]
) -> StoredRecord:
    """The record at a path as `why` prints it, wherever that is; or else one of the place's own."""
    workspace = snapshot.workspace
    if (workspace.root / wanted.partition("#")[0]).suffix.lower() in SUFFIXES:
        for decision in Catalogue(workspace).decisions:
            if decision.location == wanted.removeprefix("./"):
                return StoredRecord(workspace.root / decision.name, wanted.partition("#")[2])
    return pick(wanted)


def pick(wanted: str, records: Sequence[RecordFile]) -> RecordFile:
    """The record with a number (`4`, `ADR-0004`), a file name or a path."""
    parts = Path(wanted).parts
    name = Path(wanted).name
    found = [
        each for each in records if name == each.stem or each.path.parts[-len(parts) :] == parts
    ]
    if not found and (digits := re.fullmatch(r"[A-Za-z_ -]*(\d{1,9})", wanted)):
        found = [each for each in records if each.number == int(digits[1])]
    if not found and name.isdigit():
        found = [each for each in records if each.stem.startswith(f"{name}-")]
    elif not found:
        found = [each for each in records if name in each.stem]
    if len(found) != 1:
        names = [each.stem + each.path.suffix for each in found or records]
        raise UnclearChoice(wanted, names, fits_several=bool(found))
    return found[0]


def _own_record(snapshot: Snapshot, request: Request, new_path: Path) -> list[StoredRecord]:
    """The record from before the discussion was reopened, unless something else has ended it."""
    fields = snapshot.discussion.header.all("earlier record")
    if request.status != "accepted" or not fields:
        return []
    stored = linked_record(snapshot, first_link(fields[-1].value))
    record = stored.read() if stored else None
    if stored is None or record is None or stored == StoredRecord(new_path):
        return []
    is_whole_document = not stored.anchor and not record.looks_like_a_record
    if is_whole_document and MARKER_WORDS not in record.text:
        return []
    is_ours_unfinished = new_path.stem in "\n".join(record.lines[record.start : record.end])
    if record.status == "superseded" and not is_ours_unfinished:
        return []
    return [stored]


def link_to(stored: StoredRecord, title: str, page: Path) -> str:
    """A Markdown link from another file, or from the same one."""
    target = "" if stored.path == page else relative(stored.path, page.parent)
    return link(title, f"{target}#{stored.anchor}" if stored.anchor else target)


def _links_to(olds: Sequence[StoredRecord], page: Path) -> list[str]:
    links = []
    for old in olds:
        record = old.read()
        links.append(link_to(old, record.title if record and record.title else old.path.stem, page))
    return links


def _pointer(old: StoredRecord, successor: Successor) -> str:
    """A link to the new record, in the markup of the old one."""
    markup = markup_of(old.path.suffix)
    if markup is ASCIIDOC:
        new = successor.stored
        label = inline(successor.title).replace("]", "\\]")
        if new.path == old.path:
            return f"<<{successor.title}>>"
        return f"xref:{quote(relative(new.path, old.path.parent))}[{label}]"
    pointer = link_to(successor.stored, successor.title, old.path)
    if markup is RST:
        return rst.with_doc_roles(rst.convert(pointer), old.path.parent)
    return pointer


def _amended(text: str, old: StoredRecord, successor: Successor) -> str:
    record = old.within(Document(as_markdown(text, old.path.suffix)))
    pointer = _pointer(old, successor)
    if record is None or pointer in "\n".join(record.lines[record.start : record.end]):
        return text
    line = _end_of_status(record, list(record.values("status")), is_rst=old.path.suffix == ".rst")
    return apply_edits(
        text, [Edit(line, line, f"\nAmended by {pointer}{_gap_before(record, line)}")]
    )


def _superseded(text: str, old: StoredRecord, successor: Successor) -> str:
    record = old.within(Document(as_markdown(text, old.path.suffix)))
    if record is None:
        return text
    pointer = _pointer(old, successor)
    key = record.key("superseded-by")
    if pointer in "\n".join(record.lines[record.start : record.end]):
        return text
    if key and key.text == _key_line(successor, key):
        return text
    if record.status == "superseded":
        raise Refused(f"{old.path} is superseded already; supersede the record that replaced it")

    edits = list(_front_matter_edits(record, successor))
    has_link = successor.key_like is not None and bool(record.keys)
    if field := record.field("superseded-by"):
        edits.append(_with_value(record, field, _added_to(field.value, pointer)))
        has_link = True
    fields = list(record.values("status"))
    for field in fields:
        value, is_linked = _new_status(field.value, "" if has_link else pointer)
        edits.append(_with_value(record, field, value))
        has_link = has_link or is_linked
    if not has_link:
        line = _end_of_status(record, fields, is_rst=old.path.suffix == ".rst")
        edits.append(Edit(line, line, f"\nSuperseded by {pointer}{_gap_before(record, line)}"))
    return apply_edits(text, edits)


def _key_line(successor: Successor, own: Key) -> str:
    return reference_line(own.name, [successor.identity], successor.key_like or own)


def _front_matter_edits(record: Document, successor: Successor) -> Iterator[Edit]:
    status = record.key("status")
    if status:
        name, colon, value = record.lines[status.start].partition(":")
        yield Edit(status.start, status.start + 1, name + colon + _new_status(value, "")[0])
    if own := record.key("superseded-by"):
        yield Edit(own.start, own.end, _key_line(successor, own))
    elif record.keys and successor.key_like:
        line = status.end if status else record.start - 1
        yield Edit(line, line, _key_line(successor, successor.key_like))


def _new_status(value: str, pointer: str) -> tuple[str, bool]:
    """The value with another status word, and whether the link fitted in beside that."""
    found = find_status(value)
    if found is None:
        return value, False
    word = status_word("superseded", [found.word])
    rest = value[found.end :]
    ends_there = re.match(r"[*_`]*+(?:$|\.(?:[*_]|\s|$))", rest) and "`" not in value
    if not pointer or not ends_there:
        return value[: found.start] + word + rest, False
    linked = f"{word} by {pointer}" if word.lower() == "superseded" else f"{word} ({pointer})"
    return value[: found.start] + linked + rest, True


def _added_to(value: str, pointer: str) -> str:
    is_placeholder = re.fullmatch(r"(?i)\W*(?:n/a|none)?\W*", value)
    return pointer if is_placeholder else f"{value}, {pointer}"


def _with_value(record: Document, field: Field, value: str) -> Edit:
    line = record.lines[field.line]
    return Edit(field.line, field.line + 1, line[: field.start] + value + line[field.end :])


def _end_of_status(record: Document, fields: Sequence[Field], is_rst: bool) -> int:
    """The line after the block that holds the status; or else after the title."""
    if not fields:
        if record.title_heading is None:
            return record.start
        return record.title_heading.line + (2 if is_rst else 1)
    line = fields[-1].line + 1
    headings = {heading.line for heading in record.headings}
    while line < record.end and record.lines[line].strip() and line not in headings:
        line += 1
    return content_end(record.lines, line)


def _gap_before(record: Document, line: int) -> str:
    return "\n" if line < len(record.lines) and record.lines[line].strip() else ""
