"""The earlier decisions that a discussion should know of."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.diffs import changed_files, is_diff
from stage_discuss.evidence.excerpts import Excerpt
from stage_discuss.evidence.references import references_of
from stage_discuss.evidence.shown_change import ShownChange
from stage_discuss.evidence.view import View
from stage_discuss.markdown.text import one_line, shorten
from stage_discuss.protocol.citations import Citation
from stage_discuss.records.catalogue import Catalogue, earlier_link
from stage_discuss.records.lineage import Lineage
from stage_discuss.records.markup import SUFFIXES, strip_our_comments
from stage_discuss.records.record import Record, names_any
from stage_discuss.records.shown import name_of, show_record
from stage_discuss.records.why import bearing_on, paths_named_in
from stage_discuss.store import files, revisions
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

MOST_DECISIONS = 5  # that are given with their words

_MOST_NAMED = 25
_ROOM_FOR_DECISIONS = 24_000  # characters
_ROOM_FOR_TITLES = 4_000  # characters
# `ADR 1`, `records 2 and 3`, `ADR-0004`, or a padded number alone.
_NUMBERS_OF_RECORDS = (
    r"(?i)\b(?:adr|rfc|record|decision)s?[-_ #]{0,2}\d{1,9}(?:(?:, | and | or )\d{1,9})*\b"
    r"|(?<![\w.:-])0\d{2,8}(?![\w:-]|\.\d)"
)
_LONGEST_RECORD = 30_000  # characters


class EarlierDecision(NamedTuple):
    record: Record  # as the view shows it; without any text if it is withheld
    title: str  # with its status and its path

    def __str__(self) -> str:
        decision = one_line(self.record.decision)
        return f"{self.title}: {decision}" if decision else self.title


class Decisions:
    """Finds the recorded decisions for a prompt. In a review, it reads them at the base commit."""

    def __init__(self, snapshot: Snapshot, view: View, change: ShownChange | None = None) -> None:
        self.snapshot = snapshot
        self.change = change
        workspace = snapshot.workspace
        self.catalogue = Catalogue(workspace)
        self.view = view
        self._changed_pages: list[str] = []
        if change and view.base:
            self._changed_pages = [name for name in change.files if name.lower().endswith(SUFFIXES)]
            blobs = revisions.read_blobs(workspace.root, view.base, self._changed_pages)
            texts = {name: blob.decode("utf-8-sig", "replace") for name, blob in blobs.items()}
            self.catalogue = Catalogue(workspace, texts, without={*self._changed_pages} - {*texts})
            self.view = view.with_texts(texts)

    @cached_property
    def _records(self) -> list[Record]:
        try:
            with files.errors_at("a decision record"):
                return list(self.catalogue.lineage.records)
        except DiscussError:  # `discuss why` reports it; a turn must not wait for that
            return []

    @cached_property
    def _in_force(self) -> list[Record]:
        return [record for record in self._records if self.catalogue.lineage.is_in_force(record)]

    @property
    def taken_from_base(self) -> list[str]:
        """Name the files of records that the change touches."""
        return sorted({record.name for record in self._records}.intersection(self._changed_pages))

    def bearing(
        self,
        citations: Iterable[Citation] = (),
        requested: Iterable[str] = (),
        is_blind: bool = False,
    ) -> list[EarlierDecision]:
        """Find those that the user names, those on the files, and those on a changed word."""
        if not self._records:
            return []
        discussion = self.snapshot.discussion
        context = f"{discussion.header.title}\n{discussion.body(discussion.context)}"
        notes = [
            round_.text for round_ in discussion.rounds if round_.signer.is_user and not is_blind
        ]
        names = self._files_under_discussion(context, citations, requested)
        found = [
            *self._named_in("\n".join([context, *notes])),
            *bearing_on(self.catalogue, sorted(set(names))),
            *self._on_changed_words(),
        ]
        records = list(dict.fromkeys(found))[:_MOST_NAMED]
        return [_as_shown(self.view, record, self.catalogue.lineage) for record in records]

    def _files_under_discussion(
        self, context: str, citations: Iterable[Citation], requested: Iterable[str]
    ) -> list[str]:
        snapshot, workspace = self.snapshot, self.snapshot.workspace
        sources = Sources(workspace, snapshot.path)
        names = [*requested, *filter(None, (sources.resolve(cited.path) for cited in citations))]
        names += self.change.files if self.change else []
        for reference in references_of(snapshot):
            lines = reference.text_lines
            names += changed_files(lines) if is_diff(lines) else [reference.path]
        return names + paths_named_in(
            context, workspace, workspace.name(component_of(snapshot.path))
        )

    def _named_in(self, text: str) -> Iterator[Record]:
        """Yield the records that a text names by number or file, each with any successor."""
        numbers = {
            int(number)
            for listed in re.findall(_NUMBERS_OF_RECORDS, text)
            for number in re.findall(r"\d+", listed)
        }
        for record in reversed(self._records):
            is_by_file = record.stem in text and names_any(text, [record])
            if is_by_file or (numbers and record.number in numbers):
                yield record
                yield from self.catalogue.lineage.speaking_for(record)

    def _on_changed_words(self) -> list[Record]:
        """Find the records with a code span that is a word in a changed line, the rarest first."""
        if self.change is None:
            return []
        changed = "\n".join(
            line[1:] for line in self.change.lines if re.match(r"[+-](?![+-]{2} )", line)
        )
        words = {*re.findall(r"\w+", changed), *re.findall(r"[\w-]+(?:\.\w+)*", changed)}
        words.update(re.findall(r"\b(?=(\w+\.\w+))", changed))
        records_by_word = defaultdict(list)
        for record in reversed(self._in_force):
            for word in words.intersection(re.findall(r"`([\w.-]{3,}+)(?:\(\))?`", record.text)):
                records_by_word[word].append(record)

        def commonness(word: str) -> tuple[bool, int, str]:
            is_plain_word = word.isalpha() and word[1:].islower()  # such as `None` or `class`
            return is_plain_word, len(records_by_word[word]), word

        ordered = sorted(records_by_word, key=commonness)
        return [record for word in ordered for record in records_by_word[word]]

    def titles(self, leave_out: Iterable[EarlierDecision]) -> tuple[list[str], int]:
        """List the other decisions in force, the newest first, and count those without room."""
        known = {decision.record.location for decision in leave_out}
        others = [record for record in reversed(self._in_force) if record.location not in known]
        lines: list[str] = []
        room = _ROOM_FOR_TITLES
        for record in others:
            shown = show_record(self.view, record, is_sent=False)
            status = "proposed; " if record.status == "proposed" else ""
            line = (
                f"{shorten(shown.title, 150)} ({status}{shown.location})" if shown else record.name
            )
            room -= len(line) + 3
            if room < 0:
                break
            lines.append(line)
        return lines, len(others) - len(lines)


def _as_shown(view: View, record: Record, lineage: Lineage) -> EarlierDecision:
    shown = show_record(view, record)
    if shown is None:
        title = f"{record.name} (not shown, since {view.why_not_shown(record.name)})"
        return EarlierDecision(Record(record.name, "", {}), title)
    facts = ["proposed, not yet decided" if shown.status == "proposed" else shown.shown_status]
    facts += [f"partly superseded by {name_of(view, new)}" for new in lineage.superseded_by(record)]
    facts += [f"amended by {name_of(view, new)}" for new in lineage.amended_by(record)]
    return EarlierDecision(
        shown, f"{shown.title} ({'; '.join(filter(None, [*facts, shown.location]))})"
    )


def carry_whole(
    decisions: Iterable[EarlierDecision], known: Container[str] = ()
) -> dict[EarlierDecision, str]:
    """Choose the decisions that a prompt has room for whole, skipping those its reader knows."""
    texts: dict[EarlierDecision, str] = {}
    room = _ROOM_FOR_DECISIONS
    for decision in decisions:
        text = strip_our_comments(decision.record.text)
        if (
            decision.record.location not in known
            and len(texts) < MOST_DECISIONS
            and 0 < len(text) <= room
        ):
            room -= len(text)
            texts[decision] = text
    return texts


def record_before_reopening(snapshot: Snapshot, view: View) -> Excerpt | None:
    """Show the record that a reopened discussion had, as it reads now."""
    link = earlier_link(snapshot)
    record = Catalogue(snapshot.workspace).linked(snapshot, link) if link else None
    if record is None:
        return None
    shown = show_record(view, record)
    if shown is None:
        return Excerpt(record.name, f"[Not shown, since {view.why_not_shown(record.name)}.]")
    text = strip_our_comments(shown.text)
    if len(text) > _LONGEST_RECORD:
        text = f"{text[:_LONGEST_RECORD]}\n\n[Cut at {_LONGEST_RECORD:,} characters.]"
    return Excerpt(record.location, text)
