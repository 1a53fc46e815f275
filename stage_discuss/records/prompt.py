"""The prompt that asks a model for the record. It shows the place as a newcomer would see it."""

import datetime
import posixpath
from collections.abc import Iterator

from stage_discuss.evidence.citations import all_citations
from stage_discuss.markdown.blocks import is_heading
from stage_discuss.markdown.lists import join_prose
from stage_discuss.markdown.text import first_few, shorten
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.protocol.anonymous import anonymised, anonymous_discussion, pseudonyms_for
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import settlement_candidate
from stage_discuss.records import plain, stage
from stage_discuss.records.earlier import Decisions, carry_whole, record_before_reopening
from stage_discuss.records.markup import markup_of
from stage_discuss.records.place import suggest_file
from stage_discuss.records.place_facts import PlaceFacts
from stage_discuss.records.tags import must_be_tagged, was_objected_to
from stage_discuss.records.target import Target
from stage_discuss.store import resources
from stage_discuss.store.acting import current_user

_STANDING_IN_WORDS = {
    "upheld": "upheld by the user",
    "rejected": "rejected by the user",
    "conceded": "withdrawn: its author gave it up",
    "disputed": "disputed",
    "held": "held: someone is in doubt",
    "waiting": "waiting: not everyone has answered",
    "agreed": "agreed",
}


def drafting_prompt(target: Target, anonymous: bool) -> Prompt:
    """Build the prompt: the discussion, the user's decision, and facts about the place."""
    facts = PlaceFacts(target)
    values = _about_the_discussion(target, facts, anonymous) | _about_the_decision(target)
    if target.place.kind == "document":
        values |= _about_a_document(target, facts)
    else:
        values |= _about_a_folder(target, facts)
    values |= _about_other_files(target, facts)
    text = target.view.masker.render("prompts/whole-record.md", **values)
    warnings = [*target.warnings, *facts.warnings, *target.view.warnings]
    return Prompt(Participant("the record", ""), text, facts.sizes, warnings, inline=True)


def _about_the_discussion(target: Target, facts: PlaceFacts, anonymous: bool) -> dict[str, object]:
    discussion = target.snapshot.discussion
    earlier_record = record_before_reopening(target.snapshot, target.view)
    if anonymous:
        pseudonyms = pseudonyms_for(discussion)
        discussion = anonymous_discussion(discussion, pseudonyms)
        if earlier_record:
            earlier_record = earlier_record._replace(
                text=anonymised(earlier_record.text, pseudonyms)
            )
    if earlier_record:
        facts.sizes[earlier_record.title] = len(earlier_record.text)
    candidate = settlement_candidate(discussion)
    trails = discussion.trails
    dropped = [
        at for at, trail in trails.items() if trail.is_dropped or trail.standing == "disputed"
    ]
    return {
        "discussion": "\n\n".join(plain.inline_each_rounds_footnotes(discussion)),
        "earlier_record": earlier_record,
        "standings": list(_standings(discussion)),
        "kinds": {trail.standing for trail in trails.values()},
        "candidate": candidate.point.id if candidate else "",
        "holding": [number for number in trails if number not in dropped],
        "objected": [number for number, trail in trails.items() if was_objected_to(trail)],
        "dropped": dropped,
        "must_be_tagged": list(must_be_tagged(discussion)),
    }


def _about_the_decision(target: Target) -> dict[str, object]:
    request = target.request
    status = request.status or "accepted"
    return {
        "decision": target.view.masker.mask(request.decision, "your decision"),
        "today": datetime.date.today(),
        "status": status,
        "is_status_chosen": bool(request.status),
        "user": current_user(target.snapshot.workspace).name,
        "title": request.title,
        "applies_to": request.applies_to,
        "supersedes": [record.location for record in target.to_supersede(status)],
        "amends": [record.location for record in target.amended],
    }


def _about_a_document(target: Target, facts: PlaceFacts) -> dict[str, object]:
    name = target.place.name
    document = target.catalogue.read(name)
    if document is None:
        facts.warnings.append(f"{name} does not exist yet, so the chat is asked to start it")
    is_empty = document is None or not any(
        line.strip() and not is_heading(line) for line in document.lines
    )
    return {
        "is_document": True,
        "place": name,
        "file": name,
        "markup": markup_of(name),
        "document": None if is_empty else facts.show_document(document),
        "is_row": any(record.is_row for record in target.records),
        "own_form": _empty_plain_record(target) if is_empty else "",
    }


def _about_a_folder(target: Target, facts: PlaceFacts) -> dict[str, object]:
    harness = stage.Harness(target) if target.place.kind == "harness" else None
    file = harness.path(target.request.status or "accepted") if harness else ""
    own_form = ""
    if not target.records and not target.template:
        own_form = stage.FORM if harness else _empty_plain_record(target)
        place = target.place
        file = file or suggest_file(target.snapshot, target.catalogue, place, [], "a-few-words")
    newest = target.records[-1] if target.records else target.template
    return {
        "is_document": False,
        "place": posixpath.dirname(file) if harness else target.place.name,
        "file": file,
        "markup": markup_of(newest.name if newest else file),
        "names": facts.names(),
        "folders": [] if harness else facts.folders(),
        "highest": "" if harness else facts.highest_number(),
        "readme": facts.show(target.readme),
        "template": facts.show(target.template),
        "other_templates": [name for name in target.templates[1:6] if target.view.is_listed(name)],
        "samples": facts.show_all(facts.newest_records()),
        "own_form": own_form,
        "is_harness": harness is not None,
        "principles": harness.shown_principles if harness else [],
    }


def _about_other_files(target: Target, facts: PlaceFacts) -> dict[str, object]:
    superseded = target.to_supersede(target.request.status or "accepted")
    related = [*superseded, *target.amended]
    citations = all_citations(target.snapshot.discussion)
    decisions = Decisions(target.snapshot, target.view).bearing(citations)
    values = {
        "to_change": facts.show_all(related),
        "to_mark": [record.location for record in related if not record.revisions],
        "superseded_before": facts.head_of_a_superseded_record() if superseded else None,
        "revised": [record.name for record in target.revised],
        "to_revise": list(filter(None, map(facts.show_document, target.revised))),
        "decisions": [decision.title for decision in decisions],
    }
    unseen = [decision for decision in decisions if not facts.has(decision.record)]
    records = []
    for decision, text in carry_whole(unseen, facts.sizes).items():
        facts.sizes[decision.record.location] = len(text)
        records.append((decision.record.location, text))
    mentions, more_mentions = facts.mentions()
    return values | {
        "records": records,
        "mentions": mentions,
        "more_mentions": first_few(more_mentions, 20),
        "top_rules": facts.rules_at_the_top(),
    }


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


def _standings(discussion: Discussion) -> Iterator[str]:
    succession = succession_of(discussion)
    for number, trail in discussion.trails.items():
        standing = _STANDING_IN_WORDS[trail.standing]
        if succession.is_outdated(trail):
            standing += f"; replaced by P{succession.current_version[number]}"
        yield f"P{number} ({standing}): {shorten(join_prose(trail.point.claim), 80)}"
