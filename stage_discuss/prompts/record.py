"""The prompts that ask for a draft of the record, and for its repair."""

import datetime
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.evidence.excerpts import Excerpt
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.lists import run_on
from stage_discuss.markdown.text import shorten
from stage_discuss.prompts.anonymous import anonymised, anonymous_discussion, masks_for
from stage_discuss.prompts.build import Prompt, all_citations, render_prompt
from stage_discuss.prompts.earlier import earlier_decisions, record_before_reopening
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import settlement_candidate
from stage_discuss.records.compose.check import MOST_WORDS, must_be_tagged, was_objected_to
from stage_discuss.records.compose.sources import with_footnotes_inline
from stage_discuss.records.plan import SLUG, Guide, Request, Sample
from stage_discuss.records.read.document import Document, as_markdown
from stage_discuss.records.read.markup import markup_of
from stage_discuss.records.targets.places import Place
from stage_discuss.records.targets.supersede import Earlier
from stage_discuss.store import resources
from stage_discuss.store.acting import current_user
from stage_discuss.store.resources import TEMPLATES
from stage_discuss.store.snapshot import Snapshot

LONGEST_SAMPLE = 12_000  # characters
_MOST_HEADINGS = 40  # that are listed from the rest of a longer one

_DRAFTER = Participant("the record", "")
_OUTLINE_PROMPT = "prompts/record.md"
_STANDING_IN_WORDS = {
    "upheld": "upheld by the user",
    "rejected": "rejected by the user",
    "conceded": "withdrawn: its author gave it up",
    "disputed": "disputed",
    "held": "held: someone is in doubt",
    "waiting": "waiting: not everyone has answered",
    "agreed": "agreed",
}


class DraftingInputs(NamedTuple):
    """What a drafting prompt is made from, beside the discussion."""

    request: Request
    place: Place
    guide: Guide
    earlier: Earlier


def record_prompt(snapshot: Snapshot, inputs: DraftingInputs, anonymous: bool) -> Prompt:
    """Build the prompt that asks for a draft: a whole record, or an outline for us to lay out."""
    masker = Masker(snapshot.settings)
    snapshot = masker.mask_discussion(snapshot)
    discussion = snapshot.discussion
    earlier_record = record_before_reopening(snapshot, masker)
    if anonymous:
        masks = masks_for(discussion)
        discussion = anonymous_discussion(discussion, masks)
        if earlier_record:
            earlier_record = earlier_record._replace(text=anonymised(earlier_record.text, masks))
    if asks_for_outline(snapshot, inputs.place):
        template, samples = _OUTLINE_PROMPT, [_capped(each) for each in inputs.guide.samples[-1:]]
        values = _outline_values(inputs.guide, samples)
    else:
        template, samples = "prompts/whole-record.md", list(map(_capped, inputs.guide.samples))
        values = _whole_values(snapshot, inputs, samples)
        samples = [*samples, *filter(None, [inputs.guide.template])]
    candidate = settlement_candidate(discussion)
    text = render_prompt(
        snapshot,
        masker,
        template,
        **values,
        discussion=with_footnotes_inline(discussion),
        earlier_record=earlier_record,
        standings=list(_standing_lines(discussion)),
        decision=inputs.request.decision,
        candidate=candidate.point.id if candidate else "",
        must_be_tagged=list(must_be_tagged(discussion)),
        most_words=MOST_WORDS,
    )
    included = [*filter(None, [earlier_record]), *(Excerpt(*sample) for sample in samples)]
    names = list(dict.fromkeys(each.title for each in included))
    return Prompt(_DRAFTER, text, names, masker.warnings, inline=True)


def record_repair_prompt(snapshot: Snapshot, faults: Sequence[str], is_whole: bool) -> str:
    template = "prompts/record-repair.md"
    masker = Masker(snapshot.settings)
    return render_prompt(snapshot, masker, template, faults=faults, is_whole=is_whole)


def asks_for_outline(snapshot: Snapshot, place: Place) -> bool:
    """Whether the prompt asks for an outline, and not for the whole record.

    It does where the tool must lay the record out, or the user has their own prompt for that.
    """
    is_elsewhere = not place.path.is_relative_to(snapshot.workspace.root)
    return place.kind == "harness" or is_elsewhere or has_own_prompt(snapshot)


def has_own_prompt(snapshot: Snapshot) -> bool:
    """Whether the project or the user overrides the prompt that asks for an outline."""
    return resources.find(snapshot.settings, _OUTLINE_PROMPT) != TEMPLATES / _OUTLINE_PROMPT


def _outline_values(guide: Guide, samples: Sequence[Sample]) -> dict[str, object]:
    name, text = samples[-1] if samples else ("", "")
    return {"sample": text, "sample_name": name, "headings": guide.unknown_headings}


def _whole_values(
    snapshot: Snapshot, inputs: DraftingInputs, samples: Sequence[Sample]
) -> dict[str, object]:
    """The variables for the template of the prompt that asks for a whole record."""
    request, place, guide, earlier = inputs
    workspace = snapshot.workspace
    discussion = snapshot.discussion
    example = guide.file or "".join(guide.names[-1:])
    objected = [number for number, trail in discussion.trails.items() if was_objected_to(trail)]
    return {
        "place": workspace.name(place.path),
        "is_entry": place.kind == "document",
        "file": guide.file,
        "slug": SLUG if SLUG in guide.file else "",
        "markup": markup_of(Path(example).suffix).name,
        "next_number": guide.next_number,
        "names": guide.names,
        "samples": samples,
        "template": _capped(guide.template) if guide.template else None,
        "own_form": guide.own_form,
        "today": datetime.date.today(),
        "status": request.status,
        "user": current_user(workspace).name,
        "title": request.title,
        "supersedes": [record.name(workspace) for record in earlier.superseded],
        "amends": [record.name(workspace) for record in earlier.amended],
        "applies_to": request.applies_to,
        "decisions": earlier_decisions(snapshot, all_citations(discussion)),
        "objected": objected,
    }


def _capped(sample: Sample) -> Sample:
    """Cut a long sample, and keep the headings of the rest, which show its form."""
    if len(sample.text) <= LONGEST_SAMPLE:
        return sample
    kept = sample.text[:LONGEST_SAMPLE].rpartition("\n")[0] or sample.text[:LONGEST_SAMPLE]
    headings = Document(as_markdown(sample.text, Path(sample.name).suffix)).headings
    later = [each.title for each in headings if each.line > kept.count("\n")]
    note = f"[Cut at {LONGEST_SAMPLE:,} characters."
    if later:
        note += f" Its further headings: {'; '.join(later[:_MOST_HEADINGS])}"
    return sample._replace(text=f"{kept}\n\n{note}]")


def _standing_lines(discussion: Discussion) -> Iterator[str]:
    succession = succession_of(discussion)
    for number, trail in discussion.trails.items():
        standing = _STANDING_IN_WORDS[trail.standing]
        if succession.is_outdated(trail):
            standing += f"; replaced by P{succession.current_version[number]}"
        yield f"P{number} ({standing}): {shorten(run_on(trail.point.claim), 80)}"
