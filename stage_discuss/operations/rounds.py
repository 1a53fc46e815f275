"""Rounds and header lines that the tool writes itself: a blank round, the user's note, `Left`."""

import datetime
from collections.abc import Sequence
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import has_words, one_line
from stage_discuss.operations.handoff import with_mode
from stage_discuss.operations.preconditions import Done, listed, require_open, require_sound
from stage_discuss.prompts import build as prompts
from stage_discuss.protocol import edits
from stage_discuss.protocol.model import RoundHeading, id_list
from stage_discuss.protocol.parse.ids import read_leading_ids
from stage_discuss.protocol.participants import Participant, choose_model
from stage_discuss.store import find, transaction
from stage_discuss.store.state import State


def blank_round(file: find.FileArgument, who: str) -> Done:
    """Append a blank round with the owed points, to fill in by hand."""

    def act(state: State) -> Done:
        require_open(state)
        require_sound(state)
        discussion = state.discussion
        signer = choose_model(who, discussion.participants)
        blank = edits.append_round(discussion, prompts.blank_round(state, signer))
        new = state.edited(*edits.admit(discussion, [signer]), blank)
        return Done(transaction.save(state, new, seal=True))

    return transaction.change(find.find(file), act)


def note(
    file: find.FileArgument = None,
    message: str = "",
    *,
    agree: Sequence[str] = (),
    refute: Sequence[str] = (),
    hold: Sequence[str] = (),
    points: Sequence[str] = (),
) -> Done:
    """Append the user's round: steering, rulings on points, or new points."""
    if not (message.strip() or agree or refute or hold or points):
        raise DiscussError("say something: give -m TEXT, a ruling such as --agree P3, or --point")

    def act(state: State) -> Done:
        require_open(state)
        require_sound(state, gaps_ok=True)
        discussion = state.discussion
        rulings = _rulings(state, {"agree": agree, "refute": refute, "hold": hold})
        heading = RoundHeading(discussion.next_round, state.user, datetime.date.today())
        text = edits.quote_if_structure(message)
        parts = [str(heading), *_ruling_parts(text, rulings)]
        if points:
            raised = enumerate(points, discussion.next_id)
            parts.append(
                "\n".join(["### New points", *(f"- P{n}: {one_line(p)}" for n, p in raised)])
            )
        new = state.edited(edits.append_round(discussion, "\n\n".join(parts)))
        saved = new.discussion.rounds[-1]
        if errors := [error for error in new.errors if error.round == saved.position]:
            raise Refused(f"the note was not added:{listed(errors)}")
        was_quoted = text.startswith(">") and not message.lstrip().startswith(">")
        remark = "The message is quoted, so it rules on nothing: --agree, --refute and --point do."
        return Done(
            transaction.save(state, new, seal=True), [remark] * (was_quoted and not rulings)
        )

    return transaction.change(find.find(file), act)


def _rulings(state: State, given: dict[str, Sequence[str]]) -> dict[str, list[int]]:
    rulings: dict[str, list[int]] = {}
    ruled: set[int] = set()
    for stance, names in given.items():
        for name in names:
            lead = read_leading_ids(f"P{name}" if name[:1].isdigit() else name)
            if not lead or lead.rest:
                raise DiscussError(f"--{stance} {name}: give IDs, such as P3, P1-P4 or P1,P3")
            for ref in lead.ranges:
                if ref.first not in state.trails or ref.last not in state.trails:
                    raise Refused(
                        f"--{stance} {name}: no such point; `{state.command('status')}` lists them"
                    )
                numbers = [n for n in state.trails if ref.first <= n <= ref.last]
                if twice := ruled.intersection(numbers).difference(rulings.get(stance, ())):
                    raise DiscussError(f"{id_list(sorted(twice))} has two rulings; give one")
                rulings.setdefault(stance, []).extend(n for n in numbers if n not in ruled)
                ruled.update(numbers)
    return rulings


def _ruling_parts(text: str, rulings: dict[str, list[int]]) -> list[str]:
    """With rulings the message is their reason; without, it stands by itself."""
    if not rulings:
        return [text] if text else []
    reason = text if has_words(text) else f"the user's ruling. {text}".strip()
    gap = "\n" if reason.startswith((">", "```", "~~~")) else " "
    items = (list_item(f"{id_list(ids)} {stance}:{gap}{reason}") for stance, ids in rulings.items())
    return ["\n".join(["### Responses", *items])]


def enlist(path: Path, people: Sequence[Participant], mode: str | None = None) -> State:
    """List those who are about to take part, and set the mode."""

    def act(state: State) -> State:
        require_open(state)
        require_sound(state)
        new = with_mode(state, mode)
        return transaction.save(state, new.edited(*edits.admit(new.discussion, people)))

    return transaction.change(path, act)


def leave(path: Path, who: Participant) -> State:
    """End the waiting for someone."""

    def act(state: State) -> State:
        if who in state.discussion.left:
            return state
        return transaction.save(
            state, state.edited(edits.add_field(state.discussion, "left", str(who)))
        )

    return transaction.change(path, act)
