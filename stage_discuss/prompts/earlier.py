"""The earlier decisions that a discussion should know of."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.excerpts import Excerpt
from stage_discuss.evidence.references import references_of
from stage_discuss.evidence.secrets import Masker
from stage_discuss.protocol.citations import Citation
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.sources import Sources
from stage_discuss.store.workspace import component_of

if TYPE_CHECKING:  # most turns read no record
    from stage_discuss.records.read.decision import Decision
    from stage_discuss.records.read.lineage import Lineage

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
    may_name_a_path = "." in context or "/" in context
    if not names and not may_name_a_path:
        return []

    from stage_discuss.records.read.catalogue import Catalogue

    catalogue = Catalogue(workspace)
    names += catalogue.named_in([context], workspace.name(component_of(snapshot.path)))
    if not names:
        return []
    try:
        with files.errors_at("a decision record"):
            matches = catalogue.bearing_on(list(set(names)))[:_MOST_DECISIONS]
            decisions = [match.decision for match in matches]
            return [_describe(decision, catalogue.lineage) for decision in decisions]
    except DiscussError:  # `discuss why` reports it; a turn must not wait for that
        return []


def _describe(decision: "Decision", lineage: "Lineage") -> str:
    facts = ["proposed, not yet decided" if decision.status == "proposed" else decision.status]
    facts += [f"partly superseded by {each.location}" for each in lineage.superseded_by(decision)]
    facts += [f"amended by {each.location}" for each in lineage.amended_by(decision)]
    facts.append(decision.location)
    words = decision.sentence or decision.opening
    return f"{decision.title} ({'; '.join(facts)}): {words}".rstrip(": ")


def record_before_reopening(snapshot: Snapshot, masker: Masker) -> Excerpt | None:
    """The record that a reopened discussion had, as it reads now."""
    if not snapshot.discussion.header.all("earlier record"):
        return None
    from stage_discuss.records.read.markup import without_our_comments
    from stage_discuss.records.read.stored import earlier_record

    stored = earlier_record(snapshot)
    text = without_our_comments(stored.text()) if stored else ""
    if stored is None or not text:
        return None
    text = masker.mask(text, stored.name(snapshot.workspace))
    if len(text) > _LONGEST_RECORD:
        text = f"{text[:_LONGEST_RECORD]}\n\n[Cut at {_LONGEST_RECORD:,} characters.]"
    return Excerpt(stored.name(snapshot.workspace), text)
