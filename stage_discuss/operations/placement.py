"""Fitting a reply into a discussion: its number, what it saw, and the round that it mends."""

import datetime
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.operations import preconditions
from stage_discuss.prompts import build as prompts
from stage_discuss.prompts.anonymous import anonymised
from stage_discuss.protocol import edits
from stage_discuss.protocol.append_only import Baseline
from stage_discuss.protocol.model import Round, RoundHeading
from stage_discuss.protocol.parse.discussion import parse_body
from stage_discuss.protocol.parse.seen import split_seen_line
from stage_discuss.replies import repair
from stage_discuss.replies.reply import Reply, believable_date
from stage_discuss.replies.standard import renumbered, standardised
from stage_discuss.rules.check import check
from stage_discuss.rules.place import Surroundings, check_place
from stage_discuss.rules.registry import Finding
from stage_discuss.store.state import State


class Attempt(NamedTuple):
    body: str  # with the IDs that the model used
    state: State
    findings: list[Finding]
    remarks: list[str]

    def errors(self, force: bool = False) -> list[Finding]:
        errors = [finding for finding in self.findings if finding.is_error]
        return [error for error in errors if not (force and error.rule == "unanswered-point")]


class Placing:
    def __init__(self, state: State, reply: Reply) -> None:
        self.state, self.reply = state, reply
        self.draft = self._mended_draft()
        if not self.draft:
            preconditions.require_sound(state, gaps_ok=True)
        discussion = state.discussion
        self.rounds = discussion.rounds[:-1] if self.draft else discussion.rounds
        stated, self.body = split_seen_line(reply.written.body)
        ticket, count = reply.ticket, len(self.rounds)
        seen = self.draft.seen if self.draft else ticket.seen if ticket else stated
        self.seen = count if seen is None else min(seen, count)
        self.says_seen = self.seen < count or bool(ticket and (ticket.shared or ticket.blind))
        self.visible = {p.number for round_ in self.rounds[: self.seen] for p in round_.points}
        number = self.rounds[-1].number + 1 if self.rounds else 1
        self.heading = RoundHeading(number, reply.who, believable_date(state, reply))
        self.remarks = list(self._remarks())

    def _mended_draft(self) -> Round | None:
        draft = self.state.draft
        if not draft or not self.state.draft_errors:
            return None
        is_theirs = draft.signer == self.reply.who or not draft.signer.is_complete
        return draft if is_theirs and self.reply.heading.number != draft.position + 1 else None

    def _remarks(self) -> Iterator[str]:
        given = self.reply.heading
        if self.draft:
            yield f"It mends the draft of Round {self.draft.number}, which is kept in the history."
        if given.number not in (None, self.heading.number):
            yield f"It was headed Round {given.number}; it is Round {self.heading.number}."
        if self.reply.written.heading and given.date != self.heading.date:
            was = f"dated {given.date_text}" if given.date_text else "not dated"
            yield f"It was {was}; it is dated today."

    def _earlier(self) -> str:
        """The faulty version that a repair prompt asked this signer to mend."""
        own = self.state.discussion.last_round_of(self.reply.who)
        since = max(own.position if own else 0, self.reply.ticket.after if self.reply.ticket else 0)
        for event in reversed(self.state.history.refused):
            if event["who"] == str(self.reply.who) and event["after"] >= since:
                return str(event["body"])
        body = split_seen_line(self.state.discussion.body(self.draft))[1]
        return standardised(body, self.visible) if body else ""

    def attempts(self) -> Iterator[Attempt]:
        """The reply alone, and the reply put into the round that it mends: the likelier first."""
        body, earlier = standardised(self.body, self.visible), self._earlier()
        if not earlier:
            yield self._attempt(body)
            return
        has_heading = self.reply.written.heading is not None
        is_whole = repair.is_whole_round(earlier, body, self.visible, has_heading)
        for merge in (False, True) if is_whole else (True, False):
            attempt = self._attempt(repair.merged(earlier, body, self.visible) if merge else body)
            attempt.remarks.extend(["Its lines were put into the round that they mend."] * merge)
            yield attempt

    def _attempt(self, body: str) -> Attempt:
        moves = self._moves(body)
        remarks = [f"Renumbered {', '.join(f'P{a} to P{b}' for a, b in moves.items())}."] * bool(
            moves
        )
        seen = f"Round {self.rounds[self.seen - 1].number}" if self.seen else "none"
        top = [str(self.heading), *[f"- Seen through: {seen}"] * self.says_seen]
        text = "\n\n".join([*top, renumbered(body, moves) if moves else body])
        discussion = self.state.discussion
        state = self.state.edited(
            *edits.admit(discussion, [self.reply.who]),
            edits.append_round(discussion, text, replacing=self.draft),
        )
        if len(state.discussion.rounds) != len(self.rounds) + 1:
            prompt = self.repair_prompt(["Your reply must hold exactly one round, filled in."])
            raise Refused(
                "the reply does not hold exactly one round", cause="ambiguous", prompt=prompt
            )
        return Attempt(body, state, _findings(state), remarks)

    def _moves(self, body: str) -> dict[int, int]:
        """New IDs for the reply's points, when rounds that it could not see have taken them."""
        taken = [point.number for round_ in self.rounds for point in round_.points]
        entries = parse_body(body, self.visible)[1] if self.seen < len(self.rounds) else []
        raised = [e.ids.first for e in entries if e.kind == "point" and e.ids]
        own = [number for number in dict.fromkeys(raised) if number not in self.visible]
        free = max(taken, default=0) + 1
        return {old: new for new, old in enumerate(own, free)} if own and min(own) < free else {}

    def repair_prompt(self, faults: Sequence[Finding | str]) -> str:
        ticket = self.reply.ticket
        number = ticket.round if ticket and not self.draft else self.heading.number
        text = prompts.repair(
            self.state, RoundHeading(number, self.reply.who, datetime.date.today()), faults
        )
        masked = prompts.all_masks(self.state.discussion, self.reply.who)
        return anonymised(text, masked) if ticket and ticket.anonymous else text


def _findings(state: State) -> list[Finding]:
    """What the rules find in the last round, taken as a draft."""
    last, levels = state.discussion.rounds[-1], state.settings.levels
    subject = state.subject._replace(baseline=Baseline({}), breaches=())
    found = [finding for finding in check(subject, levels) if finding.round == last.position]
    broken = list(state.sources.broken(state.citations(last)))
    place = check_place(Surroundings(state.path.name, broken_citations=broken), state.name, levels)
    return found + [finding for finding in place if finding.rule == "broken-evidence"]
