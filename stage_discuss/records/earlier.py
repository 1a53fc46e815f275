"""The earlier decisions that a discussion should know of."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.diffs import changed_files, is_diff
from stage_discuss.evidence.excerpts import Excerpt
from stage_discuss.evidence.references import references_of
from stage_discuss.evidence.view import View
from stage_discuss.markdown.text import one_line
from stage_discuss.protocol.citations import Citation
from stage_discuss.records.catalogue import Catalogue, earlier_link
from stage_discuss.records.lineage import Lineage
from stage_discuss.records.markup import strip_our_comments
from stage_discuss.records.record import Record
from stage_discuss.records.shown import name_of, show_record
from stage_discuss.records.why import bearing_on, paths_named_in
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

MOST_DECISIONS = 5  # that are given with their words

_MOST_NAMED = 25
_ROOM_FOR_DECISIONS = 24_000  # characters
_LONGEST_RECORD = 30_000  # characters


class EarlierDecision(NamedTuple):
    record: Record  # as the view shows it; without any text if it is withheld
    title: str  # with its status and its path

    def __str__(self) -> str:
        decision = one_line(self.record.decision)
        return f"{self.title}: {decision}" if decision else self.title


def earlier_decisions(
    snapshot: Snapshot,
    view: View,
    citations: Iterable[Citation] = (),
    requested: Iterable[str] = (),
) -> list[EarlierDecision]:
    """Find the decisions on the files that a discussion names or changes, surest first."""
    discussion = snapshot.discussion
    workspace = snapshot.workspace
    sources = Sources(workspace, snapshot.path)
    names = [*requested, *filter(None, (sources.resolve(citation.path) for citation in citations))]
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
            return [_as_shown(view, record, catalogue.lineage) for record in records]
    except DiscussError:  # `discuss why` reports it; a turn must not wait for that
        return []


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
