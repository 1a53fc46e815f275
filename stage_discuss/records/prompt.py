"""The prompt that asks a model for the record. It shows the place as a newcomer would see it."""

import datetime
import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.evidence.citations import all_citations
from stage_discuss.evidence.view import View
from stage_discuss.markdown.lists import join_prose
from stage_discuss.markdown.text import shorten
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.protocol.anonymous import anonymised, anonymous_discussion, pseudonyms_for
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import settlement_candidate
from stage_discuss.records import plain, stage
from stage_discuss.records.draft import must_be_tagged, was_objected_to
from stage_discuss.records.earlier import carry_whole, earlier_decisions, record_before_reopening
from stage_discuss.records.edits import RecordList
from stage_discuss.records.markup import markup_of, strip_our_comments
from stage_discuss.records.names import read_name
from stage_discuss.records.place import suggest_file
from stage_discuss.records.record import Record
from stage_discuss.records.shown import show_record
from stage_discuss.records.target import Target
from stage_discuss.store import resources
from stage_discuss.store.acting import current_user

_SLUG = "a-few-words"  # stands for the words in a new file's name
_SAMPLE_COUNT = 2
_LONGEST_SAMPLE = 12_000  # characters; the same for the list of titles
_LINES_OF_A_HEAD = 25
_STANDING_IN_WORDS = {
    "upheld": "upheld by the user",
    "rejected": "rejected by the user",
    "conceded": "withdrawn: its author gave it up",
    "disputed": "disputed",
    "held": "held: someone is in doubt",
    "waiting": "waiting: not everyone has answered",
    "agreed": "agreed",
}


class Sample(NamedTuple):
    """A file, or a part of one, as the prompt shows it."""

    name: str
    text: str


def drafting_prompt(target: Target, view: View, anonymous: bool) -> Prompt:
    """Build the prompt. Users may override its template, so the variables keep their names."""
    snapshot, request, place = target.snapshot, target.request, target.place
    status = request.status or "accepted"
    discussion = snapshot.discussion
    earlier_record = record_before_reopening(snapshot, view)
    if anonymous:
        pseudonyms = pseudonyms_for(discussion)
        discussion = anonymous_discussion(discussion, pseudonyms)
        if earlier_record:
            earlier_record = earlier_record._replace(
                text=anonymised(earlier_record.text, pseudonyms)
            )
    included = {earlier_record.title: len(earlier_record.text)} if earlier_record else {}

    def show(record: Record, *, whole: bool = False) -> Sample:
        shown = show_record(view, record)
        if shown is None:
            return Sample(record.name, f"[Not shown, since {view.why_not_shown(record.name)}.]")
        text = strip_our_comments(shown.text)
        text = text if whole else _cut(text, shown)
        included[record.location] = len(text)
        return Sample(record.location, text)

    harness = stage.Harness(target) if place.kind == "harness" else None
    file = suggest_file(snapshot, target.catalogue, place, target.records, _SLUG)
    if harness:
        file = harness.path(status)
    readme, template = target.guides
    samples = [show(record) for record in target.records[-_SAMPLE_COUNT:] if not record.is_row]
    document = target.catalogue.read(place.name) if place.kind == "document" else None
    if document and not samples and document.source.strip():
        samples = [show(document)]
    own_form = ""
    if not target.records and not template:
        own_form = stage.FORM if harness else _empty_plain_record(target)

    superseded = target.to_supersede(status)
    example = None
    if superseded:
        example = next(
            (record for record in reversed(target.records) if record.status == "superseded"), None
        )
    lists = [_excerpt(view, index) for index in target.lists if index.can_be_edited]
    included |= {index.name: len(index.text) for index in lists}
    to_change = [show(record) for record in [*superseded, *target.amended]]
    decisions = earlier_decisions(snapshot, view, all_citations(discussion))
    records = [show(decision.record, whole=True) for decision in carry_whole(decisions, included)]
    candidate = settlement_candidate(discussion)
    text = view.masker.render(
        "prompts/whole-record.md",
        discussion="\n\n".join(plain.inline_each_rounds_footnotes(discussion)),
        earlier_record=earlier_record,
        standings=list(_standings(discussion)),
        candidate=candidate.point.id if candidate else "",
        must_be_tagged=list(must_be_tagged(discussion)),
        objected=[number for number, trail in discussion.trails.items() if was_objected_to(trail)],
        decision=view.masker.mask(request.decision, "your decision"),
        today=datetime.date.today(),
        status=status,
        user=current_user(snapshot.workspace).name,
        title=request.title,
        applies_to=request.applies_to,
        supersedes=[record.location for record in superseded],
        amends=[record.location for record in target.amended],
        decisions=[decision.title for decision in decisions],
        records=records,
        place=posixpath.dirname(file) if harness else place.name,
        is_entry=place.kind == "document",
        is_row=bool(target.records) and target.records[0].is_row,
        file=file,
        slug=next((slug for slug in (_SLUG, _SLUG.replace("-", "_")) if slug in file), ""),
        markup=markup_of(file or "".join(record.name for record in target.records[-1:])),
        next_number=next_number(target, file),
        names=_titles(view, target.records),
        readme=readme and show(readme),
        template=template and show(template),
        samples=samples,
        own_form=own_form,
        principles=harness.shown_principles if harness else [],
        is_harness=harness is not None,
        to_change=to_change,
        superseded_before=example and _head(show(example)),
        to_revise=[show(record, whole=True) for record in target.revised],
        lists=lists,
        other_lists=[index.name for index in target.lists if not index.can_be_edited],
    )
    warnings = [*target.warnings, *view.warnings]
    return Prompt(Participant("the record", ""), text, included, warnings, inline=True)


def next_number(target: Target, file: str) -> str:
    """Return the number in a new file's name, or the one after a document's entries, if any."""
    if target.place.kind == "document":
        numbers = [record.number for record in target.records if record.number is not None]
        return str(max(numbers) + 1) if numbers else ""
    name = read_name(file)
    return name.key if name and name.number is not None else ""


def _empty_plain_record(target: Target) -> str:
    return resources.render(
        target.snapshot.settings,
        plain.TEMPLATE,
        number="NUMBER" if target.place.kind == "folder" else None,
        title="TITLE",
        date="DATE",
        status="STATUS",
        supersedes=[],
        amends=[],
        context="THE PROBLEM",
        decision="THE DECISION",
        agreed=["THE REASONS, AND WHAT FOLLOWS"],
        set_aside=["WHAT WAS TURNED DOWN, AND WHY"],
        left_open=["WHAT IS STILL IN DOUBT"],
    )


def _titles(view: View, records: Sequence[Record]) -> list[str]:
    """List each record's name and title, the newest last. The oldest go when there is no room."""
    lines: list[str] = []
    room = _LONGEST_SAMPLE
    for record in reversed(records):
        shown = show_record(view, record, is_sent=False)
        line = f"{shown.location}: {shorten(shown.title, 200)}" if shown else record.name
        room -= len(line)
        if room < 0:
            lines.append(f"({len(records) - len(lines)} older ones are left out.)")
            break
        lines.append(line)
    return lines[::-1]


def _cut(text: str, record: Record) -> str:
    """Cut a long sample, and keep the headings of the rest, which show its form."""
    if len(text) <= _LONGEST_SAMPLE:
        return text
    kept = text[:_LONGEST_SAMPLE].rpartition("\n")[0] or text[:_LONGEST_SAMPLE]
    last_line = kept.count("\n") + (record.start if record.within else 0)
    later = [heading.title for heading in record.headings if heading.start > last_line]
    headings = f" Its further headings: {'; '.join(later[:40])}" if later else ""
    return f"{kept}\n\n[Cut at {_LONGEST_SAMPLE:,} characters.{headings}]"


def _head(sample: Sample) -> Sample:
    return sample._replace(text="\n".join(sample.text.split("\n")[:_LINES_OF_A_HEAD]))


def _excerpt(view: View, found: RecordList) -> Sample:
    """Show the lines of a list that are shown, with a mark in each gap."""
    passage = view.read(found.name)
    view.note_sent(passage, {number + 1 for number in found.shown})
    lines = []
    for number, line in enumerate(passage.lines):
        if number in found.shown:
            lines.append(line)
        elif number - 1 in found.shown:
            lines.append("[… lines left out …]")
    return Sample(found.name, "\n".join(lines))


def _standings(discussion: Discussion) -> Iterator[str]:
    succession = succession_of(discussion)
    for number, trail in discussion.trails.items():
        standing = _STANDING_IN_WORDS[trail.standing]
        if succession.is_outdated(trail):
            standing += f"; replaced by P{succession.current_version[number]}"
        yield f"P{number} ({standing}): {shorten(join_prose(trail.point.claim), 80)}"
