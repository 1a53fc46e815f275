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
from stage_discuss.evidence.review import current_change, is_review
from stage_discuss.evidence.shown_change import show_change, view_for
from stage_discuss.markdown.text import first_few
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.prompts.reviewing import diff_answered_by, findings_to_recheck
from stage_discuss.protocol.anonymous import pseudonyms_for
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import unanswered_messages
from stage_discuss.protocol.to_decide import own_points_closed_since
from stage_discuss.protocol.turns import owed_points
from stage_discuss.records.earlier import (
    MOST_DECISIONS,
    Decisions,
    EarlierDecision,
    record_before_reopening,
)
from stage_discuss.records.shown import open_view
from stage_discuss.store import resources
from stage_discuss.store.history import SentPrompt
from stage_discuss.store.resources import Role, load_role
from stage_discuss.store.settings import PROJECT_FOLDER, SETTINGS_FILE
from stage_discuss.store.snapshot import Snapshot

_MOST_FACTS = 20  # those about the newest points


def short_prompt(snapshot: Snapshot, sent: SentPrompt, skill: str, role: str | None) -> Prompt:
    """Build the prompt for an agent that has the repository, and so can read the file itself."""
    bundle = ""
    if references_of(snapshot):
        bundle_id = snapshot.discussion.header.get("references")
        bundle = snapshot.workspace.name(bundle_folder(snapshot.path.parent, bundle_id))
    background = Background(snapshot, sent)
    decisions = background.decisions()[:MOST_DECISIONS]
    masked = background.view.masker.mask_discussion(snapshot, shown=())
    text = background.view.masker.render(
        "prompts/short.md",
        **task_values(snapshot, sent, role),
        **background.values(masked, decisions),
        records=[],
        is_partial=False,
        decisions=list(map(str, decisions)),
        skill=skill,
        path=snapshot.name,
        bundle=bundle,
        base=background.view.base,
        earlier_record=record_before_reopening(snapshot, open_view(snapshot.workspace)),  # its name
        has_blank=snapshot.discussion.blank is not None,
    )
    return Prompt(sent.who, text, warnings=background.view.warnings)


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
    if not sent.blind:
        owed = sorted({*owed, *findings_to_recheck(snapshot, sent.who, sent.diff)})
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
        "is_lone_reviewer": is_review(snapshot) and discussion.present in ([], [sent.who]),
        "sections": mode.sections,
        "mode": mode,
        "role": _role_for(snapshot, sent.who, role),
    }


def _role_for(snapshot: Snapshot, who: Participant, chosen: str | None) -> Role | None:
    name = chosen or snapshot.dealt_role(who)
    return load_role(snapshot.settings, name) if name else None


class Background:
    """What the tool knows beyond the discussion: the view, the change, and earlier decisions."""

    def __init__(self, snapshot: Snapshot, sent: SentPrompt) -> None:
        self.snapshot = snapshot
        self.sent = sent
        self._change = current_change(snapshot)
        self.view = view_for(snapshot, open_view(snapshot.workspace))
        self.change = show_change(self.view, self._change) if self._change else None
        self._decisions = Decisions(snapshot, self.view, self.change)

    @property
    def is_revised(self) -> bool:
        """Tell whether the change differs from the one that the reader last had."""
        who = self.sent.who
        if self.snapshot.discussion.last_round_of(who):
            return diff_answered_by(self.snapshot, who) != self.sent.diff
        earlier = self.snapshot.history.last_prompt_to(who)
        return earlier is not None and earlier.diff != self.sent.diff

    def decisions(self, requested: Sequence[str] = ()) -> list[EarlierDecision]:
        citations = [] if self.sent.blind else all_citations(self.snapshot.discussion)
        return self._decisions.bearing(citations, requested, self.sent.blind)

    def values(self, masked: Snapshot, decisions: Sequence[EarlierDecision]) -> dict[str, object]:
        """Gather the templates' variables. A blind prompt reveals no round."""
        by_point = {} if self.sent.blind else evidence_facts(masked, self.view)
        is_first = self.snapshot.discussion.last_round_of(self.sent.who) is None
        titles, titles_left_out = self._decisions.titles(decisions) if is_first else ([], 0)
        has_diff = any(is_diff(reference.text_lines) for reference in references_of(masked))
        return {
            "facts": [fact for of_point in by_point.values() for fact in of_point][-_MOST_FACTS:],
            "is_review": bool(self.change) or has_diff or masked.mode.name == "code-review",
            "wants_findings": is_review(self.snapshot),
            "is_revised": bool(self.change) and self.is_revised,
            "not_shown": self.change.not_shown if self.change else {},
            "from_base": self.taken_from_base(),
            "titles": titles,
            "titles_left_out": titles_left_out,
        }

    def taken_from_base(self) -> list[str]:
        """List the changed records and settings for which the review uses the base's version."""
        if self.change is None:
            return []
        own = (SETTINGS_FILE, f"{PROJECT_FOLDER}/")
        rules = [
            name
            for name in self.change.files
            if name.startswith(own) or name.endswith(".gitattributes")
        ]
        return [*self._decisions.taken_from_base, *rules]

    def remarks_on_change(self) -> list[str]:
        """Tell the user what the change is compared with, and what its reviewer does not get."""
        if self._change is None or self.change is None:
            return []
        commit, name = self._change.base
        base = name if commit.startswith(name) else f"{commit[:12]}, where the branch left {name}"
        remarks = [f"The change is compared with {base}."]
        remarks += [
            f"The reviewer does not get {file}: {why}."
            for file, why in self.change.not_shown.items()
        ]
        if from_base := self.taken_from_base():
            remarks.append(f"The review goes by the base's version of {first_few(from_base, 10)}.")
        return remarks
