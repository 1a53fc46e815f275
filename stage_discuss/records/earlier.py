"""The earlier decisions that a discussion should know of."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.diffs import changed_files, is_diff
from stage_discuss.evidence.excerpts import Excerpt
from stage_discuss.evidence.references import references_of
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.text import one_line
from stage_discuss.protocol.citations import Citation
from stage_discuss.records.catalogue import Catalogue, earlier_link
from stage_discuss.records.lineage import Lineage
from stage_discuss.records.markup import strip_our_comments
from stage_discuss.records.record import Record
from stage_discuss.records.why import bearing_on, paths_named_in
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

MOST_DECISIONS = 5  # that are given with their words

_MOST_NAMED = 25
_ROOM_FOR_DECISIONS = 24_000  # characters
_LONGEST_RECORD = 30_000  # characters


class EarlierDecision(NamedTuple):
    record: Record
    title: str  # with its status and its path

    def __str__(self) -> str:
        decision = one_line(self.record.decision)
        return f"{self.title}: {decision}" if decision else self.title


def earlier_decisions(
    snapshot: Snapshot, citations: Iterable[Citation] = (), requested: Iterable[str] = ()
) -> list[EarlierDecision]:
    """The decisions on the files that a discussion names, attaches or changes; the surest first."""
    discussion = snapshot.discussion
    workspace = snapshot.workspace
    sources = Sources(workspace, snapshot.path)
    names = [*requested, *filter(None, (sources.resolve(each.path) for each in citations))]
    for reference in references_of(snapshot):
        lines = reference.text_lines
        names += changed_files(lines) if is_diff(lines) else [reference.path]
    context = f"{discussion.header.title}\n{discussion.body(discussion.context)}"
    names += paths_named_in(context, workspace, workspace.name(component_of(snapshot.path)))
    if not names:
        return []
    catalogue = Catalogue(workspace)
    try:
        with files.errors_at("a decision record"):
            records = list(bearing_on(catalogue, sorted(set(names))))[:_MOST_NAMED]
            return [EarlierDecision(each, _title(each, catalogue.lineage)) for each in records]
    except DiscussError:  # `discuss why` reports it; a turn must not wait for that
        return []


def _title(record: Record, lineage: Lineage) -> str:
    facts = ["proposed, not yet decided" if record.status == "proposed" else record.shown_status]
    facts += [f"partly superseded by {each.location}" for each in lineage.superseded_by(record)]
    facts += [f"amended by {each.location}" for each in lineage.amended_by(record)]
    return f"{record.title} ({'; '.join(filter(None, [*facts, record.location]))})"


def carry_whole(
    decisions: Iterable[EarlierDecision], masker: Masker, known: Container[str] = ()
) -> dict[EarlierDecision, str]:
    """The texts of those that a prompt has room for, but not of those that its reader knows."""
    texts: dict[EarlierDecision, str] = {}
    room = _ROOM_FOR_DECISIONS
    for each in decisions:
        text = strip_our_comments(each.record.text)
        if each.record.location not in known and len(texts) < MOST_DECISIONS and len(text) <= room:
            room -= len(text)
            texts[each] = masker.mask(text, each.record.location)
    return texts


def record_before_reopening(snapshot: Snapshot, masker: Masker) -> Excerpt | None:
    """The record that a reopened discussion had, as it reads now."""
    link = earlier_link(snapshot)
    record = Catalogue(snapshot.workspace).linked(snapshot, link) if link else None
    if record is None:
        return None
    text = masker.mask(strip_our_comments(record.text), record.location)
    if len(text) > _LONGEST_RECORD:
        text = f"{text[:_LONGEST_RECORD]}\n\n[Cut at {_LONGEST_RECORD:,} characters.]"
    return Excerpt(record.location, text)
