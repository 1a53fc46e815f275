"""The earlier decisions that a discussion should know of."""

from collections.abc import Iterable

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.references import references_of
from stage_discuss.protocol.citations import Citation
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.sources import Sources
from stage_discuss.store.workspace import component_of

_MOST = 5


def earlier_decisions(snapshot: Snapshot, citations: Iterable[Citation] = ()) -> list[str]:
    """A line for each that bears on the context, the attachments or the cited files."""
    discussion = snapshot.discussion
    workspace = snapshot.workspace
    sources = Sources(workspace, snapshot.path)
    names = [name for citation in citations if (name := sources.resolve(citation.path))]
    names += [reference.path for reference in references_of(snapshot)]
    context = f"{discussion.header.title}\n{discussion.body(discussion.context)}"
    if not names and "." not in context and "/" not in context:
        return []

    from stage_discuss.records.read.catalogue import Catalogue

    catalogue = Catalogue(workspace)
    names += catalogue.named_in([context], workspace.name(component_of(snapshot.path)))
    if not names:
        return []
    try:
        with files.errors_at("a decision record"):
            decisions = [match.decision for match in catalogue.bearing_on(list(set(names)))[:_MOST]]
            return [
                f"{each.title} ({each.status}; {each.location}): {each.sentence}".rstrip(": ")
                for each in decisions
            ]
    except DiscussError:  # `discuss why` reports it; a turn must not wait for that
        return []
