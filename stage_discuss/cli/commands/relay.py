from pathlib import Path
from typing import Any

import click

from stage_discuss.cli import clipboard, console, shared
from stage_discuss.cli.keyboard import HOW_TO_PASTE, Keyboard, keyboard
from stage_discuss.cli.steering import steer
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.add import add
from stage_discuss.operations.handoff import handoff
from stage_discuss.operations.preconditions import require_intact, require_open
from stage_discuss.protocol.participants import choose_model
from stage_discuss.store import find, transaction
from stage_discuss.store.state import State
from stage_discuss.views import wording

_KEYS = ("", "n", "p", "c", "q", "note", "pick", "copy", "quit")


@click.command()
@shared.file_argument()
@click.option("--to", metavar="WHO", help="Who goes first, if not whoever's turn it is.")
@shared.prompt_options
def command(file: str | None, to: str | None, **options: Any) -> None:
    """Carry the discussion by clipboard: paste into the chat, copy the answer, press Enter.

    At any turn, n writes a note, p picks another participant, c copies the prompt again and q
    stops. Without a clipboard it prints the prompt, and takes the reply as a terminal paste.
    """
    path = find.find(file)
    if not console.has_terminal():
        raise DiscussError(
            "relay needs a terminal; in a script, use `discuss handoff` and `discuss add`"
        )
    with keyboard() as keys:
        _Relay(path, keys, options, to).loop()
    shared.report(transaction.inspect(path))


class _Relay:
    def __init__(self, path: Path, keys: Keyboard, options: dict[str, Any], to: str | None) -> None:
        self.path, self.keys, self.options, self.to = path, keys, options, to
        self.stalled: set[int] = set()  # those that the user has been shown
        self.has_clipboard = False

    def loop(self) -> None:
        going = True
        while going:
            state = transaction.inspect(self.path)
            require_open(state)
            require_intact(state)
            going = (
                self._users_turn(state)
                if not self.to and self._needs_user(state)
                else self._turn(state)
            )

    def _needs_user(self, state: State) -> bool:
        is_new = any(t.is_stalled and t.point.number not in self.stalled for t in state.open_trails)
        return is_new or state.turn is None or state.turn.who is None

    def _users_turn(self, state: State) -> bool:
        stalled = [trail for trail in state.open_trails if trail.is_stalled]
        self.stalled = {trail.point.number for trail in stalled}
        if state.turn and state.turn.who is None:
            return self._pick(state)
        if state.turn:
            console.tell("\nThese are stalled: they have gone round twice without movement.\n")
        else:
            console.tell(f"\n{wording.turn(state)}\n")
        if shown := stalled if state.turn else state.open_trails:
            console.tell(wording.both_sides(state, shown), "")
        key = self._ask(f"Enter {'goes on' if state.turn else 'stops'}; n note, p pick, q quit: ")
        return self._other_key(key, state) if key else state.turn is not None

    def _turn(self, state: State) -> bool:
        to, self.to = [self.to] if self.to else [], None
        who = (
            choose_model(to[0], state.discussion.participants)
            if to
            else state.turn and state.turn.who
        )
        has_spoken = any(round_.signer == who for round_ in state.discussion.rounds)
        options: dict[str, Any] = self.options | {"blind": self.options["blind"] and not has_spoken}
        try:
            made = handoff(self.path, to=to, inline=True, **options)
            text = made.prompts[0].text
            console.tell(
                f"\nRound {made.state.discussion.next_round}: give this to {who}.", *made.remarks
            )
            shared.describe(made.state, made.prompts[0])
        except Refused as refusal:
            if not refusal.prompt:
                raise
            text = refusal.prompt
            console.tell(str(refusal), "Give this to its writer.")
        self.has_clipboard = shared.copy(text)
        return self._await_reply(state, text)

    def _await_reply(self, state: State, prompt: str) -> bool:
        while True:
            how = "Copy the answer, then press Enter" if self.has_clipboard else HOW_TO_PASTE
            typed = self._ask(f"{how}\n(n note, p pick, c copy again, q quit): ")
            if typed == "c":
                shared.copy(prompt)
            elif 0 < len(typed) < 3:
                return self._other_key(typed, state)
            elif typed or self.has_clipboard:
                try:
                    if self._add(typed or clipboard.read() or ""):
                        return True
                except DiscussError as error:
                    prompt = self._refused(error) or prompt

    def _add(self, reply: str) -> bool:
        try:
            added = add(self.path, reply)
        except Refused as refusal:
            who = (
                self.keys.line(f"{refusal}\nWho wrote it? ") if refusal.cause == "signer" else None
            )
            if not who:
                raise
            added = add(self.path, reply, who=who)
        shared.report_added(added)
        console.tell(*(f"  {line}" for line in wording.movements(added.before, added.state)))
        return added.outcome == "added"

    def _refused(self, error: DiscussError) -> str:
        console.tell(*(line for line in f"Not added: {error}".split("\n") if "--force" not in line))
        if not isinstance(error, Refused) or not error.prompt:
            return ""
        console.tell("Give the repair prompt to the same chat.")
        shared.copy(error.prompt)
        return error.prompt

    def _ask(self, question: str) -> str:
        typed = self.keys.read(question, _KEYS)
        key = "q" if typed is None else typed.strip().lower()
        return key[:1] if key in _KEYS else typed or ""

    def _other_key(self, key: str, state: State) -> bool:
        if key == "n":
            steer(self.keys, self.path)
        elif key == "p":
            self._pick(state)
        elif key != "q":
            console.tell("That is none of the keys.")
        return key != "q"

    def _pick(self, state: State) -> bool:
        people = state.discussion.participants
        console.tell(*(f"  {number}. {who}" for number, who in enumerate(people, 1)))
        while typed := (
            self.keys.line('Who goes next? A number, or "Name (host)": ') or ""
        ).strip():
            numbered = {str(number): str(who) for number, who in enumerate(people, 1)}
            try:
                self.to = str(choose_model(numbered.get(typed, typed), people))
                return True
            except DiscussError as error:
                console.tell(str(error))
        return False
