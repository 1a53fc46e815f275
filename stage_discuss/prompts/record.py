"""The prompts that ask for a draft of the record, and for its repair."""

from collections.abc import Iterator, Sequence

from stage_discuss.evidence.excerpts import Excerpt
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.lists import run_on
from stage_discuss.markdown.text import shorten
from stage_discuss.prompts.anonymous import anonymised, masks_for
from stage_discuss.prompts.build import Prompt, secret_warnings
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import settlement_candidate
from stage_discuss.records.compose.check import MOST_WORDS, must_be_tagged
from stage_discuss.records.compose.transcript import with_footnotes_inline
from stage_discuss.records.plan import Guide
from stage_discuss.store import resources
from stage_discuss.store.snapshot import Snapshot

_DRAFTER = Participant("the record", "")
_LONGEST_SAMPLE = 5000  # characters
_MEANINGS = {
    "upheld": "upheld by the user",
    "rejected": "rejected by the user",
    "conceded": "conceded: its author gave it up",
    "disputed": "disputed",
    "held": "held: someone is in doubt",
    "waiting": "waiting: not everyone has answered",
    "agreed": "agreed",
}


def record_prompt(snapshot: Snapshot, decision: str, guide: Guide, anonymous: bool) -> Prompt:
    discussion = snapshot.discussion
    shown = with_footnotes_inline(discussion)
    if anonymous:
        shown = anonymised(shown, masks_for(discussion))
    sample = guide.sample
    if len(sample) > _LONGEST_SAMPLE:
        sample = sample[:_LONGEST_SAMPLE].rpartition("\n")[0] + "\n…"
    sample_name = snapshot.workspace.name(guide.sample_path) if guide.sample_path else ""
    candidate = settlement_candidate(discussion)
    text = resources.render(
        snapshot.settings,
        "prompts/record.md",
        discussion=shown,
        standings=list(_standings(discussion)),
        decision=decision,
        candidate=candidate.point.id if candidate else "",
        sample=sample,
        sample_name=sample_name,
        headings=guide.unknown_headings,
        must_be_tagged=list(must_be_tagged(discussion)),
        most_words=MOST_WORDS,
    )
    warnings = secret_warnings([Excerpt("the discussion", shown), Excerpt(sample_name, sample)])
    includes = [sample_name] if sample else []
    return Prompt(_DRAFTER, escape_controls(text), includes, warnings, inline=True)


def record_repair_prompt(snapshot: Snapshot, faults: Sequence[str]) -> str:
    return escape_controls(
        resources.render(snapshot.settings, "prompts/record-repair.md", faults=faults)
    )


def _standings(discussion: Discussion) -> Iterator[str]:
    succession = succession_of(discussion)
    for number, trail in discussion.trails.items():
        standing = _MEANINGS[trail.standing]
        if succession.is_outdated(trail):
            standing += f"; replaced by P{succession.current_version[number]}"
        yield f"P{number} ({standing}): {shorten(run_on(trail.point.claim), 80)}"
