"""Asking the person at the terminal what a stance means, and taking their typed notes."""

from pathlib import Path
from typing import Any

from stage_discuss.checks.transaction import Result
from stage_discuss.cli import console
from stage_discuss.cli.terminal import terminal
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.text import hanging
from stage_discuss.operations.add import Added, PerhapsCutOff, UnreadStances, add
from stage_discuss.operations.note import note
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.parse.verdicts import read_verdict
from stage_discuss.protocol.stances import ANYONES_VERBS, AUTHORS_VERBS
from stage_discuss.protocol.to_decide import closed_by_last_round

_KEYS = {verb[0]: verb for verb in ANYONES_VERBS}
_KEYS_FOR_OWN_POINT = {verb[0]: verb for verb in (*AUTHORS_VERBS, "hold")}


def add_and_ask(path: Path, reply: str, *, asks_for_signer: bool = False, **options: Any) -> Added:
    """Add a reply. Ask the user whether it is whole, or what a stance means, if that is unclear."""
    try:
        return add(path, reply, **options)
    except PerhapsCutOff as refusal:
        console.err("", "The reply has no end line, so it may have been cut off. It ends:")
        console.err(f"  {refusal.last_line}")
        if (
            terminal().key("Is it whole? y yes, n ask for the rest: ", "yn", skips_enter=True)
            != "y"
        ):
            raise
        return add_and_ask(path, reply, **options, is_whole=True)
    except UnreadStances as refusal:
        readings = dict(options.pop("read", None) or {})
        for response in refusal.responses:
            choices = _KEYS_FOR_OWN_POINT if response.point in refusal.own_points else _KEYS
            console.err("", f"P{response.point}: {hanging(response.text)}")
            listed = ", ".join(f"{key} {verb}" for key, verb in choices.items())
            question = f"What does it mean? {listed}, s send it back: "
            key = terminal().key(question, f"{''.join(choices)}s", skips_enter=True)
            if key not in choices:
                raise
            readings[f"P{response.point}"] = choices[key]
        return add(path, reply, read=readings, **options)
    except Refused as refusal:
        if refusal.cause != "signer" or not asks_for_signer:
            raise
        if not (who := terminal().line(f"{refusal}\nWho wrote it? ")):
            raise
        return add_and_ask(path, reply, **options, who=who)


def overrule_last_round(path: Path, discussion: Discussion) -> Added | None:
    """Hold the one point that the newest round closed, or ask which. None when none is named."""
    closed = [closing.trail.point.id for closing in closed_by_last_round(discussion)]
    if len(closed) == 1:
        typed = closed[0]
    else:
        example = closed[0] if closed else "P1"
        question = (
            f"Which points? {example} holds it, {example}=refute reads it so (Enter for none): "
        )
        typed = terminal().line(question) or ""
    named = [each.partition("=") for each in typed.replace(",", " ").split()]
    readings = {name: verb or "hold" for name, _, verb in named}
    return add(path, read=readings, last=True) if readings else None


def add_typed_note(path: Path, typed: str) -> None:
    """Add what the user typed, if anything, as their round. An error is printed, not raised."""
    if not typed.strip():
        return
    try:
        result = _add_ruling_or_message(path, typed.strip())
    except DiscussError as error:
        console.error(error)
    else:
        console.err(f"Added your note as Round {result.state.discussion.rounds[-1].number}.")


def _add_ruling_or_message(path: Path, typed: str) -> Result:
    """Add `P2 agree: why` as a ruling, and anything else as a message."""
    if ids := read_leading_ids(typed):
        verdict = read_verdict(ids.rest)
        stance = verdict.phrase.lower()
        if stance in ANYONES_VERBS:
            return note(path, verdict.reason, **{stance: [ids.label]})
    return note(path, typed)
