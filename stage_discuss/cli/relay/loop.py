"""The loop of `relay`: work out what comes next, ask for it, and show what moved."""

import contextlib
import sys
from pathlib import Path
from typing import Literal

from stage_discuss.checks.preconditions import require_intact, require_open
from stage_discuss.cli import console
from stage_discuss.cli.asking import (
    HOW_TO_OVERRULE,
    NOTE_QUESTION,
    add_typed_note,
    overrule_last_round,
)
from stage_discuss.cli.keyboard import Keyboard
from stage_discuss.cli.relay.clipboard import RelayClipboard
from stage_discuss.cli.relay.session import Outdated, Quit, RelaySession
from stage_discuss.cli.relay.turn import ModelsTurn
from stage_discuss.cli.reporting import prompt_label, report_added, report_prompt
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.handoff import Handoff, PromptOptions, write_prompts
from stage_discuss.operations.rounds import seal_last_round
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round, id_list
from stage_discuss.protocol.participants import Participant, choose_model
from stage_discuss.protocol.questions import Question
from stage_discuss.protocol.to_decide import left_to_decide, open_points
from stage_discuss.sessions.relay import choose_prompt
from stage_discuss.sessions.schedule import gets_short_prompt, schedule
from stage_discuss.sessions.wait import then_wait
from stage_discuss.store import transaction
from stage_discuss.store.notices import take_notices
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views import wording
from stage_discuss.views.to_decide import HEADING, DecisionPrinter, closing_lines

_BELL = "\a"


class _Decide(Exception):
    """The user wants to go on to `promote`."""


class _Record(Exception):
    """The user wants to go on to `promote`, with a draft that a model writes."""


class Relay:
    """Carries a discussion from turn to turn. `first` names who is to go first."""

    def __init__(
        self,
        path: Path,
        keys: Keyboard,
        relay_clipboard: RelayClipboard,
        options: PromptOptions,
        first: str | None,
    ) -> None:
        snapshot = transaction.read_and_record(path)
        require_open(snapshot)
        require_intact(snapshot)
        console.err(*take_notices())  # now, and not only when it ends
        self.path = path
        self.keys = keys
        self.relay_clipboard = relay_clipboard
        self.options = options._replace(from_relay=True)
        self.switched: set[Participant] = set()  # the user pressed `s` for them in this run
        self.session = RelaySession(path, keys, lambda: relay_clipboard.watches)
        self.reported = snapshot.discussion  # what moved is told against this
        self.accepted_text = _unsealed_text_to_accept(snapshot)  # of a round that may be sealed
        self.picked = None  # who goes next, whoever's turn it is
        if first:
            self.picked = choose_model(first, snapshot.discussion.participants)
        self.shown_as_stalled: set[int] = set()
        self.shown_questions: set[Question] = set()

    def run(self) -> Literal["quit", "promote", "record"]:
        """Take steps until the user stops. Returns what they want next."""
        try:
            while True:
                with contextlib.suppress(Outdated):
                    self._step()
        except Quit:
            return "quit"
        except _Decide:
            return "promote"
        except _Record:
            return "record"

    def _step(self) -> None:
        """Read the file, and do the one thing that comes next."""
        snapshot = self._intact_snapshot()
        discussion = snapshot.discussion
        if not discussion.is_open:
            console.err(wording.where_it_stands(snapshot))
            raise Quit
        if unsealed := snapshot.lint.unsealed:
            self._handle_unsealed(snapshot, unsealed)
            return

        self._report_arrivals(snapshot)
        turn, writers, _ = schedule(snapshot)
        questions = left_to_decide(discussion).questions
        if not self.shown_questions.issuperset(questions):
            self._offer_to_answer(discussion, questions)
        elif self.picked:
            self._models_turn(snapshot, self.picked)
        elif turn is None:
            self._users_turn(snapshot)
        elif not writers:
            if not self._pick(discussion):
                raise Quit
        elif _stalled_points(discussion) - self.shown_as_stalled:
            self._show_stalled(discussion)
        else:
            self._models_turn(snapshot, writers[0])

    def _intact_snapshot(self) -> Snapshot:
        """Read the discussion. If it is broken, wait for it to change and raise `Outdated`.

        Another writer may have the file in pieces for a moment, which ends nothing.
        """
        try:
            latest = self.session.refresh()
            if isinstance(latest, DiscussError):
                raise latest
            require_intact(latest)
        except DiscussError as error:
            console.error(error)
            if self.session.ask("It goes on when the file is whole again (q quit): ") == "q":
                raise Quit from None
            raise Outdated from None
        return latest

    def _handle_unsealed(self, snapshot: Snapshot, unsealed: Round) -> None:
        """Wait for the unsealed round; once it is accepted, seal it or ask for its repair."""
        if unsealed.text != self.accepted_text:
            self._await_unsealed(snapshot, unsealed)
            return
        try:
            transaction.change(self.path, self._seal)
        except Refused as refusal:
            if not refusal.prompt:
                raise
            console.error(refusal)
            turn = ModelsTurn(self.session, self.relay_clipboard, unsealed.signer, unsealed.number)
            turn.offer(refusal.prompt, "The repair prompt for its writer")
            self._finish_turn(turn, snapshot)

    def _seal(self, snapshot: Snapshot) -> None:
        self.session.require_current(snapshot)
        seal_last_round(snapshot)

    def _await_unsealed(self, snapshot: Snapshot, unsealed: Round) -> None:
        def require_unsealed() -> None:
            latest = self.session.watcher.latest()
            if isinstance(latest, Snapshot) and latest.lint.unsealed is None:
                raise Outdated

        console.err(f"Round {unsealed.number} is in the file, but its writer has not handed it on.")
        question = "It goes on by itself when they do. Enter takes it as it is (q quit): "
        if key := self.session.ask(question, require_unsealed):
            self._handle_key(key, snapshot.discussion)
        else:
            self._accept_unsealed()

    def _accept_unsealed(self) -> None:
        latest = self.session.watcher.latest()
        if isinstance(latest, Snapshot) and latest.lint.unsealed:
            self.accepted_text = latest.lint.unsealed.text

    def _report_arrivals(self, snapshot: Snapshot) -> None:
        """Tell of the rounds that came through the file, and of what they moved."""
        discussion = snapshot.discussion
        arrived = discussion.rounds[len(self.reported.rounds) :]
        from_models = [round_ for round_ in arrived if not round_.signer.is_user]
        for round_ in from_models:
            console.err(f"Round {round_.number} by {round_.signer} has arrived.")
        if arrived:
            console.err(*(f"  {line}" for line in wording.movements(self.reported, discussion)))
        if from_models:
            console.err(*closing_lines(snapshot, HOW_TO_OVERRULE))
            self.picked = None
        self.reported = discussion

    def _call_the_user(self) -> None:
        """Ring the bell when watching, since the user is then in another window."""
        if self.relay_clipboard.watches:
            console.write(sys.stderr, _BELL)

    def _offer_to_answer(self, discussion: Discussion, questions: list[Question]) -> None:
        """Show the models' new questions, and add what the user types as a note."""
        self._call_the_user()
        printer = DecisionPrinter(discussion)
        for question in questions:
            console.err("", printer.question(question))
        console.err(wording.ANSWER_IS_QUOTED)
        typed = self.session.ask_line("Your answer (Enter to skip): ")
        self.shown_questions.update(questions)
        if typed.strip().lower() == "q":
            raise Quit
        if typed.strip().lower() == "o":
            self.shown_questions.difference_update(questions)
            self._overrule(discussion)
            return
        add_typed_note(self.path, typed)

    def _users_turn(self, snapshot: Snapshot) -> None:
        discussion = snapshot.discussion
        self._call_the_user()
        console.err(f"\n{wording.where_it_stands(snapshot)}\n")
        self._show_list(discussion)
        key = self.session.ask(
            "Enter stops; r draft the record, d decide without a draft, n note, p pick, q quit: "
        )
        self._handle_key(key or "q", discussion)

    def _show_stalled(self, discussion: Discussion) -> None:
        self._call_the_user()
        ids = id_list(sorted(_stalled_points(discussion)))
        console.err(f"\nStalled, having gone round twice without movement: {ids}.\n")
        self._show_list(discussion)
        if key := self.session.ask(
            "Enter continues; r draft the record, d decide, n note, p pick, q quit: "
        ):
            self._handle_key(key, discussion)

    def _show_list(self, discussion: Discussion) -> None:
        self.shown_as_stalled = _stalled_points(discussion)
        to_decide = left_to_decide(discussion)
        if not to_decide.is_empty:
            console.err(HEADING, "", DecisionPrinter(discussion).whole_list(to_decide), "")

    def _models_turn(self, snapshot: Snapshot, who: Participant) -> None:
        """Write one model's prompt, put it on the clipboard, and stay until its turn is over."""
        turn = ModelsTurn(self.session, self.relay_clipboard, who, snapshot.discussion.next_round)
        options = self._options_for(snapshot, who, turn.was_in_wait)

        def hand_off(now: Snapshot) -> Handoff:
            self.session.require_current(now)
            return write_prompts(now, [who], options)

        saved, (prompt,), remarks = transaction.change(self.path, hand_off)
        self.session.shown = saved
        console.err("", wording.turn_sentence(saved.discussion, who), *remarks)
        turn.is_short = not prompt.inline
        turn.offer(prompt.text, prompt_label(prompt))
        report_prompt(saved, prompt)
        self._finish_turn(turn, saved)

    def _options_for(self, snapshot: Snapshot, who: Participant, is_in_wait: bool) -> PromptOptions:
        options = self.options
        if snapshot.discussion.last_round_of(who):
            options = options._replace(blind=False)
        if is_in_wait:  # they read the file, which hides nothing
            options = options._replace(blind=False, anonymous=False)
        flag_decides = options.new_only and who not in self.switched
        if is_in_wait or (gets_short_prompt(snapshot, who) and not flag_decides):
            return options._replace(new_only=False, afterwards=then_wait(snapshot, who))
        return options._replace(inline=True)

    def _finish_turn(self, turn: ModelsTurn, snapshot: Snapshot) -> None:
        """Wait for a turn's reply, or act on the key that the user pressed instead."""
        outcome = turn.take_reply()
        if not isinstance(outcome, str):
            self.reported = outcome.state.discussion
            self.picked = None
        elif outcome == "":
            self._accept_unsealed()
        elif outcome == "s" and turn.who.is_complete:
            self.switched.add(turn.who)
            if not choose_prompt(self.path, turn.who, short=not turn.is_short):
                console.err("This discussion has no history in which to keep that choice.")
        else:
            self._handle_key(outcome, snapshot.discussion)

    def _handle_key(self, key: str, discussion: Discussion) -> None:
        """Do what a key asks for. Quitting and promoting leave the turn by an exception."""
        if key == "q":
            raise Quit
        if key == "d":
            raise _Decide
        if key == "r":
            raise _Record
        if key == "n":
            add_typed_note(self.path, self.keys.line(NOTE_QUESTION) or "")
        elif key == "p":
            self._pick(discussion)
        elif key == "o":
            self._overrule(discussion)
        elif key == "c":
            self.relay_clipboard.release()
            console.err("There is no prompt to copy yet.")
        else:
            console.err("That is not one of the keys.")

    def _overrule(self, discussion: Discussion) -> None:
        try:
            added = overrule_last_round(self.path, discussion, self.keys)
        except DiscussError as error:
            console.error(error)
            return
        if added:
            report_added(added._replace(remarks=()), HOW_TO_OVERRULE)  # a new prompt follows
            self.reported = added.state.discussion

    def _pick(self, discussion: Discussion) -> bool:
        """Ask who goes next. False when the user names nobody."""
        people = discussion.participants
        by_number = {str(number): str(who) for number, who in enumerate(people, 1)}
        console.err(*(f"  {number}. {who}" for number, who in by_number.items()))
        while True:
            typed = self.session.ask_line('Who goes next? A number, or "Name (host)": ').strip()
            if not typed:
                return False
            try:
                self.picked = choose_model(by_number.get(typed, typed), people)
            except DiscussError as error:
                console.err(str(error))
            else:
                return True


def _unsealed_text_to_accept(snapshot: Snapshot) -> str:
    """The text of an unsealed round that is there at the start, unless its writer hands it on."""
    unsealed = snapshot.lint.unsealed
    if unsealed is None:
        return ""
    prompts = snapshot.history.sent_prompts
    if any(sent.from_wait and sent.after == unsealed.position - 1 for sent in prompts):
        return ""
    return unsealed.text


def _stalled_points(discussion: Discussion) -> set[int]:
    return {trail.point.number for trail in open_points(discussion) if trail.is_stalled}
