"""What records say of each other, and which of them that leaves in force."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import unquote

from stage_discuss.markdown.text import one_line, words
from stage_discuss.records.markup import read_comments
from stage_discuss.records.record import ISO_DATE, Record
from stage_discuss.records.vocabulary import find_status_word, is_partial, status_of

Kind = Literal["supersedes", "superseded by", "amends", "amended by"]

_MAY_RELATE = r"(?i)super[sc]ede|replace[sd]|amend"

_VERBS: dict[Kind, str] = {
    "superseded by": r"(?:super[sc]eded|replaced)(?: in part|,? part\w+)?[ _-]?by",
    "supersedes": r"super[sc]edes|replaces",
    "amended by": r"amended[ _-]?by",
    "amends": r"amends",
}
_ANY_VERB = rf"(?i)(?<![^\W_])(?:{'|'.join(f'({verbs})' for verbs in _VERBS.values())})(?![^\W_])"
_TARGET = (
    r"\]\(<?([^()\s>]++)|<([^<>\s]++)>|(?:xref|link):([^\s\[]++)|:doc:`([^`<>]++)`"
    r"|(?<![\w/.-])([\w./-]*[^\W\d][\w./-]*\.(?:md|mdx|rst|adoc)(?:#[\w-]++)?|\d++[-_][^\W\d][\w-]*+)"
)
_ONE_NUMBER = r"(?:(?:[A-Za-z]{1,8}[-_]){1,4}|[A-Z]{1,8} ?#?|#)?\d{1,10}+(?![\w/]|\.\d)"
_LEADING_NUMBERS = rf"[^\w§]*+{_ONE_NUMBER}(?:(?:\W|and\b){{1,8}}?{_ONE_NUMBER})*"
_MARKED_NUMBER = r"(?<![\w.-])(?:(?:ADR|[A-Z]{1,4}-)[- #]{0,2}|0(?=\d\d))(\d{1,10})\b"


class Relation(NamedTuple):
    """One statement on other records, and how it names them."""

    kind: Kind
    targets: list[str]  # links and file names
    numbers: list[int]
    is_whole: bool  # false when it may mean only a part of a record


def relations_of(record: Record) -> Iterator[Relation]:
    """Yield what a record says of others, in its front matter, status, comments and text."""
    for key in record.keys.values():
        yield from _relations_in(one_line(key.text), anywhere=key is record.key("status"))
    for status in record.statuses:
        word = find_status_word(status.value)
        if word and status_of(status.value) == "superseded":  # in any language, a link follows
            yield _relation("superseded by", status.value[word.end() :], status.value)

    for kind in ("supersedes", "amends"):
        for names in read_comments(record.text, kind):
            yield Relation(kind, names.split(", "), [], is_whole=True)
    if record.revisions:  # its prose is the document's own, and says nothing of records
        for name in read_comments(record.text, "superseded by"):
            yield Relation("superseded by", [name], [], is_whole=True)
        return

    heading = record.heading("status")
    status_lines = {field.line for field in record.statuses}
    status_lines.update(record.lines_under(heading) if heading else ())
    for number in range(record.start, record.end):
        if number not in record.block_map.code_lines and re.search(
            _MAY_RELATE, record.lines[number]
        ):
            yield from _relations_in(
                _join_continuation(record, number), anywhere=number in status_lines
            )


def _join_continuation(record: Record, number: int) -> str:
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
    verbs = list(re.finditer(_ANY_VERB, text))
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
    targets = [unquote(next(filter(None, groups))) for groups in re.findall(_TARGET, rest)]
    plain = ISO_DATE.sub("", rest)
    leading = re.match(_LEADING_NUMBERS, re.sub(r"^\W*+by\b", "", plain))
    numbers = re.findall(r"\d+", leading[0]) if leading else re.findall(_MARKED_NUMBER, plain)
    # In `Supersedes the cache of ADR-3`, words stand between the verb and the record.
    is_direct = kind == "superseded by" or bool(leading) or _opens_with_a_name(rest)
    is_whole = is_direct and not is_partial(clause)
    return Relation(kind, targets, list(map(int, numbers)), is_whole)


def _opens_with_a_name(text: str) -> bool:
    text = text.lstrip(" :*_|\"'-")
    is_a_link = re.match(r"\[|`|<<|doc:|xref:|link:", text)
    return bool(is_a_link or re.match(_TARGET, text))


_Links = dict[Record, list[Record]]


class Lineage:
    """The links between records, and which records they leave in force.

    A record is out if its status ends it, or if another one supersedes the whole of it.
    """

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self._whole_successors: _Links = defaultdict(list)
        self._partial_successors: _Links = defaultdict(list)
        self._predecessors: _Links = defaultdict(list)
        self._amendments: _Links = defaultdict(list)
        self._linked: set[Record] = set()
        self._relations: dict[Record, list[Relation]] = {}  # of those that were read so far
        for record in records:
            if re.search(_MAY_RELATE, record.text):
                self._link_relations_of(record)

    def is_in_force(self, record: Record) -> bool:
        is_ended_by_status = record.status in ("superseded", "rejected")
        return not is_ended_by_status and not self._whole_successors[record]

    def superseded_by(self, record: Record) -> list[Record]:
        """Return the records that supersede only a part of one, and so leave it in force."""
        return list(dict.fromkeys(self._partial_successors[record]))

    def successors(self, record: Record) -> list[Record]:
        """Return the records that supersede the whole of one."""
        self._link_relations_of(record)
        return list(dict.fromkeys(self._whole_successors[record]))

    def predecessors(self, record: Record) -> list[Record]:
        """Return the records that one has superseded."""
        return self._predecessors[record]

    def amended_by(self, record: Record) -> list[Record]:
        return list(dict.fromkeys(self._amendments[record]))

    def speaking_for(self, record: Record) -> list[Record]:
        """Return the record or its last successors, and their amendments, if they are in force."""
        reached = [record]
        for current in reached:  # the list grows as successors are found
            self._link_relations_of(current)
            links = self._amendments if self.is_in_force(current) else self._whole_successors
            reached += [other for other in dict.fromkeys(links[current]) if other not in reached]
        return list(filter(self.is_in_force, reached))

    def _link_relations_of(self, record: Record) -> None:
        if record in self._linked:
            return
        self._linked.add(record)
        for relation in self._relations_of(record):
            for other in self._records_named(record, relation):
                if relation.kind in ("supersedes", "amends"):
                    self._link(other, record, relation)
                else:
                    self._link(record, other, relation)

    def _relations_of(self, record: Record) -> list[Relation]:
        if record not in self._relations:
            may_relate = re.search(_MAY_RELATE, record.text) or record.status == "superseded"
            self._relations[record] = list(relations_of(record)) if may_relate else []
        return self._relations[record]

    def _link(self, old: Record, new: Record, relation: Relation) -> None:
        """Note that `new` amends or supersedes `old`. In doubt, it supersedes only a part."""
        if new.status == "rejected":
            return
        if relation.kind in ("amends", "amended by"):
            self._amendments[old].append(new)
            return
        is_one_sided = relation.kind == "supersedes"  # only the newer record says so
        if new.status == "proposed" and (is_one_sided or old.status == "accepted"):
            return
        stated = {status_of(status.value) for status in new.statuses}
        was_accepted = not stated or not stated.isdisjoint({"accepted", "superseded"})
        is_called_partial = any(
            stated_link.kind == "superseded by"
            and not stated_link.is_whole
            and new in self._records_named(old, stated_link)
            for stated_link in self._relations_of(old)
        )
        is_sure = was_accepted or not is_one_sided
        is_whole = relation.is_whole and is_sure and not is_called_partial
        successors = self._whole_successors if is_whole else self._partial_successors
        successors[old].append(new)
        if is_whole and old not in self._predecessors[new]:
            self._predecessors[new].append(old)

    def _records_named(self, source: Record, relation: Relation) -> list[Record]:
        """Return the records that a relation names by link or file name, or else by number."""
        found = [
            record for target in relation.targets for record in self._records_at(source, target)
        ]
        if not found:
            found = [
                record
                for number in relation.numbers
                for record in self._records_numbered(source, number)
            ]
        return [record for record in found if record is not source]

    def _records_at(self, source: Record, target: str) -> Iterator[Record]:
        """Find the records that a link in `source` leads to, by its path or its last name."""
        path, _, anchor = target.partition("#")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source.name), path))
        for name in (beside if path else source.name, path.lstrip("/")):
            if found := self._by_location.get(f"{name}#{anchor}") or self._by_location.get(name):
                yield found
                return
        # A site's link, or a bare name, has neither the folder nor the suffix.
        parts = [
            part for part in path.split("/") if not part.lower().startswith(("index.", "readme."))
        ]
        last = next(filter(None, reversed(parts)), "")
        alike = self._by_stem.get(last) or self._by_stem.get(posixpath.splitext(last)[0], [])
        yield from _pick_nearest(source, alike)

    def _records_numbered(self, source: Record, number: int) -> list[Record]:
        alike = self._by_number.get(number, [])
        if source.anchor:
            return [record for record in alike if record.name == source.name][:1]
        return _pick_nearest(
            source, [record for record in alike if _is_same_series(source, record)]
        )

    @cached_property
    def _by_location(self) -> dict[str, Record]:
        return {record.location: record for record in self.records}

    @cached_property
    def _by_stem(self) -> dict[str, list[Record]]:
        by_stem = defaultdict(list)
        for record in self.records:
            if not record.anchor:
                by_stem[record.stem].append(record)
        return by_stem

    @cached_property
    def _by_number(self) -> dict[int | None, list[Record]]:
        by_number = defaultdict(list)
        for record in self.records:
            by_number[record.number].append(record)
        return by_number


def _pick_nearest(source: Record, candidates: Sequence[Record]) -> list[Record]:
    """Return the candidate in the same folder, or the only one. Of two that fit, take neither."""
    beside = [record for record in candidates if record.folder == source.folder] or list(candidates)
    return beside if len(beside) == 1 else []


def _is_same_series(one: Record, other: Record) -> bool:
    """Tell whether two files are in one folder, or one is in a subfolder such as an archive."""
    is_at_or_below = one.folder in (other.folder, posixpath.dirname(other.folder))
    is_above = other.folder == posixpath.dirname(one.folder)
    return (is_at_or_below or is_above) and not other.anchor
