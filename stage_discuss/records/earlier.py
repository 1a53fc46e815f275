"""The earlier decisions that a discussion should know of."""

from collections.abc import Iterable

from stage_discuss.errors import DiscussError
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
from stage_discuss.store.sources import Sources
from stage_discuss.store.workspace import component_of

_MOST_DECISIONS = 5
_LONGEST_RECORD = 30_000  # characters


def earlier_decisions(snapshot: Snapshot, citations: Iterable[Citation] = ()) -> list[str]:
    """A line for each decision that bears on the context, the attachments or the cited files."""
    discussion = snapshot.discussion
    workspace = snapshot.workspace
    sources = Sources(workspace, snapshot.path)
    names = [name for citation in citations if (name := sources.resolve(citation.path))]
    names += [reference.path for reference in references_of(snapshot)]
    context = f"{discussion.header.title}\n{discussion.body(discussion.context)}"
    names += paths_named_in(context, workspace, workspace.name(component_of(snapshot.path)))
    if not names:
        return []
    catalogue = Catalogue(workspace)
    try:
        with files.errors_at("a decision record"):
            records = list(bearing_on(catalogue, sorted(set(names))))[:_MOST_DECISIONS]
            return [_describe(record, catalogue.lineage) for record in records]
    except DiscussError:  # `discuss why` reports it; a turn must not wait for that
        return []


def _describe(record: Record, lineage: Lineage) -> str:
    facts = ["proposed, not yet decided" if record.status == "proposed" else record.shown_status]
    facts += [f"partly superseded by {each.location}" for each in lineage.superseded_by(record)]
    facts += [f"amended by {each.location}" for each in lineage.amended_by(record)]
    facts.append(record.location)
    line = f"{record.title} ({'; '.join(filter(None, facts))})"
    return f"{line}: {one_line(record.decision)}" if record.decision else line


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
