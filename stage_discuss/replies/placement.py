"""Fitting a reply into a discussion: its number, what it saw, and the round that it repairs."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from stage_discuss.checks.engine import RULES, lint_discussion, lint_of
from stage_discuss.checks.findings import Finding
from stage_discuss.checks.rule import RuleContext, Surroundings
from stage_discuss.errors import Refused
from stage_discuss.evidence.citations import Sources, broken_citations
from stage_discuss.evidence.review import current_change, is_review
from stage_discuss.markdown.escaping import as_quote
from stage_discuss.prompts.repair import repair_prompt
from stage_discuss.prompts.reviewing import findings_to_recheck
from stage_discuss.protocol import edits
from stage_discuss.protocol.anonymous import anonymised, pseudonyms_for
from stage_discuss.protocol.citations import citations_in
from stage_discuss.protocol.edits import add_postscript, renumbered, split_postscript
from stage_discuss.protocol.headings import split_seen_line
from stage_discuss.protocol.model import Round, RoundHeading, id_list
from stage_discuss.protocol.parse import parse_body
from stage_discuss.replies import amend
from stage_discuss.replies.amend import write_readings
from stage_discuss.replies.lines import is_label
from stage_discuss.replies.normalise import renumber_restarted_ids, restate
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.reply import Reply, believable_date
from stage_discuss.replies.review_round import (
    find_review_errors,
    findings_as_points,
    no_findings_as_prose,
)
from stage_discuss.sealing.baseline import Baseline
from stage_discuss.sealing.preconditions import require_valid_last_round
from stage_discuss.store.history import RefusedReply
from stage_discuss.store.snapshot import Snapshot


class Candidate(NamedTuple):
    """The discussion as it would be with one way of taking the reply."""

    body: str  # with the IDs that the model used
    snapshot: Snapshot
    findings: list[Finding]
    remarks: list[str]
    removals: Removals

    def errors(self, *, force: bool = False) -> list[Finding]:
        errors = [finding for finding in self.findings if finding.is_error]
        if force:
            return [error for error in errors if not RULES[error.rule].forceable]
        return errors


class Placement:
    """Where a reply goes in a discussion, and the candidates for the round that it becomes."""

    def __init__(self, snapshot: Snapshot, reply: Reply) -> None:
        self.snapshot = snapshot
        self.reply = reply
        self.repaired_round = self._find_repaired_round()
        self.rounds_above = snapshot.discussion.rounds
        if self.repaired_round:
            self.rounds_above = self.rounds_above[:-1]
        else:
            require_valid_last_round(snapshot, gaps_ok=True)

        stated_seen, self.body = split_seen_line(reply.parsed.body)
        self.seen = min(self._seen(stated_seen), len(self.rounds_above))
        self.seen_points = {
            point.number: point
            for round_ in self.rounds_above[: self.seen]
            for point in round_.points
        }
        self.refused = self._find_refused_reply()
        self.is_review = is_review(snapshot)
        self.diff = self._diff_seen()
        self.cleaned, self.restarted_ids, self.removals = self._clean()
        self.faulty = self._faulty_version()
        self.is_resent = self.faulty == self.cleaned  # the user adds the refused reply again
        number = self.rounds_above[-1].number + 1 if self.rounds_above else 1
        self.heading = RoundHeading(number, reply.who, believable_date(snapshot, reply))

    def _find_repaired_round(self) -> Round | None:
        """Find the unsealed round with errors that this reply replaces, if any."""
        unsealed = self.snapshot.unsealed
        if unsealed is None or not lint_of(self.snapshot).unsealed_errors:
            return None
        if unsealed.signer.is_complete and unsealed.signer != self.reply.who:
            return None
        if self.reply.heading.number == unsealed.position + 1:
            return None  # it is meant to follow the unsealed round
        return unsealed

    def _seen(self, stated: int | None) -> int:
        """Count the rounds that the writer could see.

        `stated` is from the reply's `Seen through`.
        """
        if self.repaired_round:
            return self.repaired_round.seen
        if self.reply.sent:
            return self.reply.sent.seen
        if stated is not None:
            return stated
        return len(self.rounds_above)

    def _diff_seen(self) -> str | None:
        """Return the digest of the change that the writer last got, or else the current one."""
        sent = self.reply.sent or self.snapshot.history.last_prompt_to(self.reply.who)
        if sent:
            return sent.diff
        change = current_change(self.snapshot)
        return change.digest if change else None

    def _clean(self) -> tuple[str, dict[int, int], Removals]:
        """Put the reply into the file's grammar. Also return what was renumbered or removed."""
        removals = Removals(self.reply.removals)
        body = self.body
        if self.is_review:
            body = findings_as_points(no_findings_as_prose(body, removals), removals)
        body, restating = restate(body, self.seen_points, self.reply.who.name)
        removals = Removals(removals, restating)
        body, restarted_ids = renumber_restarted_ids(body, self.seen_points)
        removals.add_structure(id_list(restarted_ids))
        if self.body != self.reply.parsed.body:
            removals.add_structure(self.reply.parsed.body.partition("\n")[0])  # `Seen through`
        return add_postscript(body, as_quote(self.reply.around)), restarted_ids, removals

    def candidates(self) -> Iterator[Candidate]:
        """Try the reply alone, and merged into the round that it repairs; the likelier first."""
        body, faulty, removals = self.cleaned, self.faulty, self.removals
        is_cut = self.refused is not None and self.refused.is_cut
        if not faulty or self.is_resent:
            yield self._candidate(body, removals)
        elif not self.has_headings:
            yield self._merged_candidate(faulty, body, removals)
            if not is_cut:
                yield self._candidate(body, removals)
        elif is_cut and not amend.starts_over(faulty, body, self.seen_points):
            yield self._merged_candidate(faulty, body, removals)
        else:
            whole = self._candidate(body, removals)
            whole.remarks.append("It replaces the refused version, which the history keeps.")
            yield whole
            # A whole new reply replaces the refused one. Headings around missing lines do not.
            if not amend.repeats_an_entry(faulty, body, self.seen_points):
                yield self._merged_candidate(faulty, body, removals)

    @property
    def has_headings(self) -> bool:
        """Tell whether the reply has a round's or a section's heading, not only bare entries."""
        return self.reply.parsed.heading is not None or any(map(is_label, self.body.split("\n")))

    def was_asked_for_end_line(self, replies_to_repair_prompt: bool) -> bool:
        if replies_to_repair_prompt and self.refused:
            return bool(self.refused.asks_end_line)
        pending = self.snapshot.history.pending(self.snapshot.discussion)
        sent = self.reply.sent or pending.get(self.reply.who)
        return sent is not None and bool(sent.asks_end_line)

    def remarks(self) -> Iterator[str]:
        """Tell the user what was replaced or corrected."""
        given = self.reply.heading
        if self.repaired_round:
            number = self.repaired_round.number
            yield f"It replaces the unsealed Round {number}, which is kept in the history."
        if given.number not in (None, self.heading.number):
            yield f"Its heading said Round {given.number}; it is now Round {self.heading.number}."
        if self.restarted_ids:
            yield (
                f"Its new points started from P1 again. {_renumbering(self.restarted_ids)} "
                "Where its text names an earlier point's ID, that was left as it is."
            )
        if given.date_text and given.date != self.heading.date:
            yield f"It was dated {given.date_text}; it now has today's date."

    def apply_readings(self, candidate: Candidate, readings: Mapping[int, str]) -> Candidate:
        """Write the stances that the user read into a candidate."""
        body = write_readings(candidate.body, self.seen_points, readings)
        read = self._candidate(body, candidate.removals)
        return read._replace(remarks=candidate.remarks)

    def repair_prompt(self, faults: Sequence[Finding | str], last_line: str = "") -> str:
        """Ask the reply's writer to fix `faults`, with pseudonyms if their prompt had them."""
        sent = self.reply.sent
        heading = self.heading._replace(date=datetime.date.today())
        if sent and not self.repaired_round:
            heading = heading._replace(number=sent.round)
        text = repair_prompt(self.snapshot, heading, faults, last_line=last_line)
        if sent and sent.anonymous:
            return anonymised(text, pseudonyms_for(self.snapshot.discussion, self.reply.who))
        return text

    def _find_refused_reply(self) -> RefusedReply | None:
        """Find this signer's reply that awaits a repair, if any."""
        since = 0
        if own_round := self.snapshot.discussion.last_round_of(self.reply.who):
            since = own_round.position
        if self.reply.sent:
            since = max(since, self.reply.sent.after)
        for refused in reversed(self.snapshot.history.refused_replies):
            if refused.who == self.reply.who and refused.after >= since:
                return refused
        return None

    def _faulty_version(self) -> str:
        """Return the body that this signer was asked to fix; empty when there is none."""
        if self.refused:
            return self.refused.body
        _, unsealed_body = split_seen_line(self.snapshot.discussion.body(self.repaired_round))
        if not unsealed_body:
            return ""
        return restate(unsealed_body, self.seen_points, self.reply.who.name).text

    def _merged_candidate(self, faulty: str, patch: str, removals: Removals) -> Candidate:
        removals = Removals(removals)
        faulty, first_quote = split_postscript(faulty)
        patch, second_quote = split_postscript(patch)
        if self.refused and self.refused.is_cut:
            faulty, rest = amend.finish_sentence(faulty, self.reply.above, patch, self.seen_points)
            if rest:
                second_quote = as_quote(self.reply.around.replace(rest, "", 1).strip("\n"))
            faulty = amend.drop_cut_point(faulty, patch, self.seen_points)
        body = amend.merge_repair(faulty, patch, self.seen_points, removals)
        body = add_postscript(add_postscript(body, first_quote), second_quote)
        removals.add_structure("Postscript")
        candidate = self._candidate(body, removals)
        if patch:
            candidate.remarks.append("Its lines were merged into the round that they fix.")
        return candidate

    def _candidate(self, body: str, removals: Removals) -> Candidate:
        """Try out a text as the next round, renumbering its points if needed. Nothing is saved."""
        remarks = []
        final_body = body
        if new_ids := self._new_ids(body):
            final_body = renumbered(body, parse_body(body, self.seen_points).entries, new_ids)
            remarks.append(_renumbering(new_ids))

        discussion = self.snapshot.discussion
        text = "\n\n".join([str(self.heading), *self._seen_line(), final_body])
        after = self.snapshot.with_edits(
            *edits.admit(discussion, [self.reply.who]),
            edits.append_round(discussion, text, replacing=self.repaired_round),
        )
        if len(after.discussion.rounds) != len(self.rounds_above) + 1:
            raise Refused(
                "the reply does not contain exactly one round",
                cause="ambiguous",
                prompt=self.repair_prompt(
                    ["Your reply must contain exactly one round, filled in."]
                ),
            )
        findings = findings_in_last_round(after)
        if self.is_review:
            to_recheck = findings_to_recheck(self.snapshot, self.reply.who, self.diff)
            errors = list(find_review_errors(after, to_recheck if self.seen else []))
            if any(error.rule == "empty-round" for error in errors):  # ours says what to write
                findings = [finding for finding in findings if finding.rule != "empty-round"]
            findings += errors
        return Candidate(body, after, findings, remarks, removals)

    def _seen_line(self) -> Iterator[str]:
        """Yield the round's `Seen through` line, if it needs one."""
        sent = self.reply.sent
        was_side_by_side = sent is not None and (sent.shared or sent.blind)
        if self.seen == len(self.rounds_above) and not was_side_by_side:
            return
        if self.seen:
            yield f"- Seen through: Round {self.rounds_above[self.seen - 1].number}"
        else:
            yield "- Seen through: none"

    def _new_ids(self, body: str) -> dict[int, int]:
        """Give the reply's points new IDs, if rounds that it could not see have taken theirs."""
        if self.seen == len(self.rounds_above):
            return {}
        entries = parse_body(body, self.seen_points).entries
        raised = [entry.ids.first for entry in entries if entry.kind == "point" and entry.ids]
        own = [number for number in dict.fromkeys(raised) if number not in self.seen_points]
        taken = [point.number for round_ in self.rounds_above for point in round_.points]
        first_free = max(taken, default=0) + 1
        if not own or min(own) >= first_free:
            return {}
        return {old: new for new, old in enumerate(own, first_free)}


def _renumbering(new_ids: Mapping[int, int]) -> str:
    moves = ", ".join(f"P{old} to P{new}" for old, new in new_ids.items())
    return f"Renumbered {moves}."


def findings_in_last_round(snapshot: Snapshot) -> list[Finding]:
    """List what the rules find in the last round, taken as unsealed."""
    discussion = snapshot.discussion
    last = discussion.rounds[-1]
    levels = snapshot.settings.levels
    context = RuleContext(
        snapshot.name,
        discussion,
        Baseline({}),
        required_sections=snapshot.required_sections,
        is_new_reply=True,
    )
    all_findings = lint_discussion(context, levels).findings
    findings = [finding for finding in all_findings if finding.round == last.position]

    sources = Sources(snapshot.workspace, snapshot.path)
    broken = list(broken_citations(sources, citations_in(discussion, last)))
    surroundings = Surroundings(snapshot.path.name, broken_citations=broken)
    return findings + RULES["broken-evidence"].findings(surroundings, snapshot.name, levels)
