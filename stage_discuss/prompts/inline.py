"""The inline prompt, for a chat that has nothing but what is pasted into it."""

from collections.abc import Sequence

from stage_discuss.evidence.citations import Locator, trail_citations
from stage_discuss.evidence.excerpts import (
    MOST_CHARACTERS,
    Excerpt,
    Excerpts,
    live_excerpts,
    whole_references,
)
from stage_discuss.evidence.references import references_of
from stage_discuss.evidence.request_lines import PathRequest, Request, WholeDiscussion
from stage_discuss.evidence.requests import AnswerBuilder, Paths, answer_requests
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.text import join_lines
from stage_discuss.prompts.build import Background, task_values
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.protocol.anonymous import anonymised, anonymous_discussion, pseudonyms_for
from stage_discuss.protocol.citations import Citation, citations_in, request_lines
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.model import Round
from stage_discuss.records.earlier import carry_whole, record_before_reopening
from stage_discuss.store import resources
from stage_discuss.store.history import SentPrompt
from stage_discuss.store.snapshot import Snapshot


def inline_prompt(
    snapshot: Snapshot,
    sent: SentPrompt,
    new_only: bool,
    role: str | None,
    *,
    recap: bool = False,
    is_confined: bool = False,
) -> Prompt:
    """Build a self-contained prompt. With `recap`, ask a chat under way to sum up as a round.

    With `new_only`, it leaves out the rounds that the participant already knows.
    """
    material = _Material(snapshot, sent, new_only)
    discussion = material.discussion_text()
    earlier_record = material.earlier_record()
    diff = material.diff()
    attached = material.attached_files(discussion)
    answers, cited = material.requested_and_cited(with_top_folder=is_confined)
    answered = answers.excerpts
    decisions = material.background.decisions(answers.named)
    records = carry_whole(decisions, material.sent_before())

    values = task_values(snapshot, sent, role) | material.background.values(
        material.masked, decisions
    )
    blank = resources.render(snapshot.settings, "round.md", **values, may_ask=True)
    text = material.view.masker.render(
        "prompts/recap.md" if recap else "prompts/inline.md",
        **values,
        is_blind=sent.blind,
        is_partial=material.own_round is not None,
        has_tools=bool(sent.agent) and not is_confined,
        discussion=as_code_block(discussion, "markdown"),
        earlier_record=earlier_record,
        diff=diff,
        references=attached,
        records=[Excerpt(decision.title, text) for decision, text in records.items()],
        decisions=[decision.title for decision in decisions if decision not in records],
        answers=answered,
        unanswered=answers.unanswered,
        excerpts=cited.included,
        omitted=cited.too_long,
        left_out=list(dict.fromkeys(cited.left_out)),
        blank=as_code_block(f"{blank}\n\n{END_LINE} {sent.round}", "markdown"),
    )

    included = [*filter(None, [earlier_record, diff]), *attached, *answered, *cited.included]
    sizes = {decision.record.location: len(whole) for decision, whole in records.items()}
    sizes |= {excerpt.title: len(excerpt.text) for excerpt in included}
    prompt = Prompt(sent.who, text, sizes, material.warnings(cited), inline=True)
    if sent.blind:
        return prompt
    return prompt._replace(shows="new" if material.own_round else "whole")


class _Material:
    """What one prompt shows of the discussion and of the repository."""

    def __init__(self, snapshot: Snapshot, sent: SentPrompt, new_only: bool) -> None:
        discussion = snapshot.discussion
        self.snapshot = snapshot
        self.sent = sent
        self.new_only = new_only and not sent.blind
        # The reader's last round, if the prompt shows only what came after it.
        self.own_round = discussion.last_round_of(sent.who) if self.new_only else None
        self.rounds = () if sent.blind else _rounds_new_to(discussion, self.own_round)
        self.background = Background(snapshot, sent)
        self.view = self.background.view

        shown = {line + 1 for round_ in self.rounds for line in range(round_.start, round_.end)}
        if self.own_round is None:
            shown.update(range(1, discussion.head_end + 1))
        self.masked = self.view.masker.mask_discussion(snapshot, shown)

    def discussion_text(self) -> str:
        """Return the question alone, the new rounds, or the whole discussion."""
        visible = self.masked.discussion
        if self.sent.anonymous:
            pseudonyms = pseudonyms_for(self.snapshot.discussion, self.sent.who)
            visible = anonymous_discussion(visible, pseudonyms)
        if self.sent.blind:
            context = visible.source(visible.context) if visible.context else ""
            return join_lines([f"# {visible.header.title}", "", context])
        if self.own_round:
            texts = [visible.rounds[round_.position - 1].text for round_ in self.rounds]
            return "\n\n".join(texts) or "Nothing was added."
        return join_lines(visible.lines[: visible.blank.start if visible.blank else None])

    def earlier_record(self) -> Excerpt | None:
        record = None if self.sent.blind else record_before_reopening(self.snapshot, self.view)
        if record and self.sent.anonymous:
            pseudonyms = pseudonyms_for(self.snapshot.discussion, self.sent.who)
            return record._replace(text=anonymised(record.text, pseudonyms))
        return record

    def diff(self) -> Excerpt | None:
        """Show the change under review, unless this chat has it already."""
        change = self.background.change
        is_known = self.own_round and not self.background.is_revised
        return change.excerpt if change and not is_known else None

    def attached_files(self, discussion_text: str) -> list[Excerpt]:
        """Show every attached file, or only those that the new rounds attached."""
        references = references_of(self.snapshot)
        if self.own_round:
            references = [file for file in references if f"`{file}`" in discussion_text]
        return whole_references(references, self.view)

    def requested_and_cited(self, with_top_folder: bool) -> tuple[AnswerBuilder, Excerpts]:
        """Answer the open requests, and give the cited lines the room that is left."""
        locator = Locator(self.snapshot)
        paths = Paths(locator.sources, self.view)
        requests = self._open_requests(paths)
        if with_top_folder and self.view.names:  # this spares an agent its first request
            requests.insert(0, PathRequest("./"))
        citations = _citations_to_show(
            self.snapshot.discussion, self.rounds, with_context=self.own_round is None
        )
        reserved = MOST_CHARACTERS // 3 if citations else 0
        answers = answer_requests(list(dict.fromkeys(requests)), paths, MOST_CHARACTERS - reserved)
        references = references_of(self.snapshot)
        room = reserved + answers.room
        return answers, live_excerpts(
            locator, citations, references, self.view, room, answers.shown
        )

    def _open_requests(self, paths: Paths) -> list[Request]:
        """List the requests whose writers have not written since, with the reader's own first."""
        discussion = self.snapshot.discussion
        reader = self.sent.who
        sections = []
        if self.own_round is None:  # or else the chat has these answers already
            sections = self.snapshot.history.asked_since_last_round(discussion, reader)[::-1]
        rounds = [*filter(None, [self.own_round]), *self.rounds]
        for round_ in sorted(rounds, key=lambda round_: round_.signer != reader):
            if round_ is discussion.last_round_of(round_.signer):
                masked = self.masked.discussion
                sections.append(request_lines(masked, masked.rounds[round_.position - 1]))
        requests = [request for lines in sections for request in paths.read(lines)]
        return [request for request in requests if not isinstance(request, WholeDiscussion)]

    def sent_before(self) -> set[str]:
        """Name what this chat was sent before its last round, if it is taken to remember that."""
        last_wrote_at = self.own_round.position if self.own_round else 0
        return {
            name
            for earlier in self.snapshot.history.sent_prompts
            if earlier.who == self.sent.who and earlier.after < last_wrote_at
            for name in earlier.includes or ()
        }

    def warnings(self, cited: Excerpts) -> list[str]:
        discussion = self.snapshot.discussion
        warnings = self.view.warnings
        if change := self.background.change:
            warnings += [
                f"the reviewer does not get {name}: {why}" for name, why in change.not_shown.items()
            ]
        if cited.too_long:
            warnings.append(f"cited, but too long to include: {', '.join(cited.too_long)}")
        has_question = discussion.context or references_of(self.snapshot) or self.sent.diff
        if self.sent.blind and discussion.rounds and not has_question:
            warnings.append(
                "the discussion has no Context section, so this prompt has only its title"
            )
        if self.new_only and self.own_round is None:
            warnings.append(f"{self.sent.who} has no round yet, so this is the whole discussion")
        return warnings


def _rounds_new_to(discussion: Discussion, own_round: Round | None) -> Sequence[Round]:
    """List the rounds that the writer of `own_round` has not seen; without one, all of them."""
    if own_round is None:
        return discussion.rounds
    # When unseen rounds came before it, their own round is shown too, as its IDs may have moved.
    saw_all_above = own_round.seen == own_round.position - 1
    return discussion.rounds[own_round.position if saw_all_above else own_round.seen :]


def _citations_to_show(
    discussion: Discussion, rounds: Sequence[Round], with_context: bool
) -> list[Citation]:
    """List what the shown rounds cite. Open points go first, in case there is no room for all."""
    citations = []
    if rounds:
        for trail in discussion.open_trails:
            citations += trail_citations(trail, after_round=rounds[0].position - 1)
    if with_context and discussion.context:
        citations += citations_in(discussion, discussion.context)
    for round_ in rounds:
        citations += citations_in(discussion, round_)
    return citations
