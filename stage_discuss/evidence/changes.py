"""Cited lines that have changed since their round was recorded."""

from collections.abc import Mapping

from stage_discuss.protocol.append_only import fingerprint
from stage_discuss.protocol.citations import find_citations
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.sources import Sources


def changed_citations(snapshot: Snapshot) -> dict[int, list[str]]:
    """For each point, the citations whose lines are no longer what they were when cited."""
    discussion = snapshot.discussion
    recorded = {
        round_.position: snapshot.history.cited.get(fingerprint(round_.text), {})
        for round_ in discussion.rounds
    }
    sources = Sources(snapshot.workspace, snapshot.path)
    changed = {}
    for number, trail in discussion.trails.items():
        labels = []
        for statement in trail.statements:
            labels += _changed_in(statement.text, recorded[statement.round], sources)
        if labels:
            changed[number] = list(dict.fromkeys(labels))
    return changed


def _changed_in(text: str, recorded: Mapping[str, str], sources: Sources) -> list[str]:
    if not recorded:
        return []
    citations = [citation for citation in find_citations(text) if str(citation) in recorded]
    now = sources.digests(citations)
    return [label for label in map(str, citations) if now.get(label) != recorded[label]]
