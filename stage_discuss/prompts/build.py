"""What every prompt says about the round that it asks for; the short prompt, and the blank round.

Users may override the templates, so a change to their variables needs a line in the changelog.
"""

import datetime
import re
from collections.abc import Sequence

from stage_discuss.evidence.citations import all_citations
from stage_discuss.evidence.diffs import is_diff
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.evidence.references import bundle_folder, references_of
from stage_discuss.evidence.view import View
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.protocol.anonymous import pseudonyms_for
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import unanswered_messages
from stage_discuss.protocol.to_decide import own_points_closed_since
from stage_discuss.protocol.turns import owed_points
from stage_discuss.records.earlier import (
    MOST_DECISIONS,
    EarlierDecision,
    earlier_decisions,
    record_before_reopening,
)
from stage_discuss.records.shown import open_view
from stage_discuss.store import resources
from stage_discuss.store.history import SentPrompt
from stage_discuss.store.resources import Role, load_role
from stage_discuss.store.snapshot import Snapshot

_MOST_FACTS = 20  # those about the newest points


def short_prompt(snapshot: Snapshot, sent: SentPrompt, skill: str, role: str | None) -> Prompt:
    """Build the prompt for an agent that has the repository, and so can read the file itself."""
    bundle = ""
    if references_of(snapshot):
        bundle_id = snapshot.discussion.header.get("references")
        bundle = snapshot.workspace.name(bundle_folder(snapshot.path.parent, bundle_id))
    view = open_view(snapshot.workspace)
    text = view.masker.render(
        "prompts/short.md",
        **task_values(snapshot, sent, role),
        **background(view.masker.mask_discussion(snapshot, shown=()), sent, view),
        records=[],
        is_partial=False,
        decisions=list(map(str, decisions_for(snapshot, sent, view)[:MOST_DECISIONS])),
        skill=skill,
        path=snapshot.name,
        bundle=bundle,
        earlier_record=record_before_reopening(snapshot, open_view(snapshot.workspace)),  # its name
        has_blank=snapshot.discussion.blank is not None,
    )
    return Prompt(sent.who, text, warnings=view.warnings)


def blank_round(snapshot: Snapshot, who: Participant, date: datetime.date | None = None) -> str:
    """Write the next round as a form, which someone fills in inside the file."""
    values = task_values(snapshot, SentPrompt.for_next_round(snapshot.discussion, who), role=None)
    if date:
        values["heading"] = RoundHeading(snapshot.discussion.next_round, who, date)
    text = resources.render(snapshot.settings, "round.md", **values, may_ask=False)
    text = re.sub(r"(?m)^(#+ .*\n)(?=.)", r"\1\n", text)  # as every formatter wants it
    # In a file, a linter would take a placeholder for HTML, and a formatter would escape it.
    return re.sub(r"(?<![\\`])<(?=[a-z][^<>]*[ ,:][^<>]*>)", r"\\<", text)


def task_values(snapshot: Snapshot, sent: SentPrompt, role: str | None) -> dict[str, object]:
    """Gather what the templates say about the round that is asked for."""
    discussion = snapshot.discussion
    signer = sent.who
    if sent.anonymous:
        signer = pseudonyms_for(discussion, sent.who)[sent.who]
    owed = owed_points(discussion, sent.who, sent.seen)
    own = [number for number in owed if discussion.points[number].author == sent.who]
    messages = unanswered_messages(discussion, sent.seen)
    today = datetime.date.today()
    mode = snapshot.mode
    return {
        "who": signer,
        "number": sent.round,
        "today": today,
        "heading": RoundHeading(sent.round, signer, today),
        "owed": owed,
        "own": dict.fromkeys(own),  # in order, and quick to look up
        "own_closed": [] if sent.blind else own_points_closed_since(discussion, sent.who),
        "message_rounds": [round_.number for round_ in messages],
        "next_id": sent.next_id,
        "is_opening": sent.blind or not discussion.points,
        "is_later": not sent.blind and discussion.last_round_of(sent.who) is not None,
        "sections": mode.sections,
        "mode": mode,
        "role": _role_for(snapshot, sent.who, role),
    }


def _role_for(snapshot: Snapshot, who: Participant, chosen: str | None) -> Role | None:
    name = chosen or snapshot.dealt_role(who)
    return load_role(snapshot.settings, name) if name else None


def background(snapshot: Snapshot, sent: SentPrompt, view: View) -> dict[str, object]:
    """Gather what the tool knows beyond the discussion. A blind prompt reveals no round."""
    facts = (
        []
        if sent.blind
        else [fact for of_point in evidence_facts(snapshot, view).values() for fact in of_point]
    )
    has_diff = any(is_diff(reference.text_lines) for reference in references_of(snapshot))
    return {
        "facts": facts[-_MOST_FACTS:],
        "is_review": has_diff or snapshot.mode.name == "code-review",
    }


def decisions_for(
    snapshot: Snapshot, sent: SentPrompt, view: View, requested: Sequence[str] = ()
) -> list[EarlierDecision]:
    citations = [] if sent.blind else all_citations(snapshot.discussion)
    return earlier_decisions(snapshot, view, citations, requested)
