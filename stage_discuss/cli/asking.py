"""Asking the person at the terminal: what a stance means, a note, and what they decide."""

from pathlib import Path

import click

from stage_discuss.actions.note import note
from stage_discuss.cli import console
from stage_discuss.cli.terminal import terminal
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import hanging, normalize_newlines, shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.stances import read_verdict
from stage_discuss.protocol.to_decide import closed_by_last_round, proposed_decision
from stage_discuss.protocol.vocabulary import ANYONES_VERBS, AUTHORS_VERBS
from stage_discuss.replies.add import AddOptions, take_reply
from stage_discuss.replies.outcomes import Added, NeedsRepair, Outcome
from stage_discuss.replies.readings import reread_last_round
from stage_discuss.sealing.transaction import Result

_KEYS = {verb[0]: verb for verb in ANYONES_VERBS}
_KEYS_FOR_OWN_POINT = {verb[0]: verb for verb in (*AUTHORS_VERBS, "hold")}


def take_and_ask(
    path: Path, reply: str, options: AddOptions, *, asks_for_signer: bool = False
) -> Outcome:
    """Take a reply, and let the user clear up a doubt rather than send it back."""
    try:
        outcome = take_reply(path, reply, options)
    except Refused as refusal:
        if refusal.cause != "signer" or not asks_for_signer:
            raise
        if not (who := terminal().line(f"{refusal}\nWho wrote it? ")):
            raise
        return take_and_ask(path, reply, options._replace(who=who))

    if not isinstance(outcome, NeedsRepair):
        return outcome
    if outcome.last_line is not None and _is_whole(outcome.last_line):
        return take_and_ask(path, reply, options._replace(is_whole=True))
    if readings := _ask_for_readings(outcome):
        return take_reply(path, reply, options._replace(read={**options.read, **readings}))
    return outcome


def _is_whole(last_line: str) -> bool:
    console.err("", "The reply has no end line, so it may have been cut off. It ends:")
    console.err(f"  {last_line}")
    return terminal().key("Is it whole? y yes, n ask for the rest: ", "yn") == "y"


def _ask_for_readings(repair: NeedsRepair) -> dict[str, str]:
    """Ask what each stance without a verb means. Empty if the user sends the reply back."""
    readings: dict[str, str] = {}
    for response in repair.unread:
        choices = _KEYS_FOR_OWN_POINT if response.point in repair.own_points else _KEYS
        console.err("", f"P{response.point}: {hanging(response.text)}")
        listed = ", ".join(f"{key} {verb}" for key, verb in choices.items())
        question = f"What does it mean? {listed}, s send it back: "
        key = terminal().key(question, f"{''.join(choices)}s")
        if key not in choices:
            return {}
        readings[f"P{response.point}"] = choices[key]
    return readings


def overrule_last_round(path: Path, discussion: Discussion) -> Added | None:
    """Hold the one point that the newest round closed, or ask which. None when none is named."""
    closed = [closing.trail.point.id for closing in closed_by_last_round(discussion)]
    if len(closed) == 1:
        typed = closed[0]
    else:
        example = closed[0] if closed else "P1"
        question = (
            f"Which points should stay open? Type IDs such as {example}, and the last round's "
            f"answer counts as `hold`. For another verb, type {example}=refute. Enter for none: "
        )
        typed = terminal().line(question) or ""
    named = [word.partition("=") for word in typed.replace(",", " ").split()]
    readings = {name: verb or "hold" for name, _, verb in named}
    return reread_last_round(path, readings) if readings else None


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


_CUT_LINE = "<!-- Write your decision above this line. Nothing from here on is kept. -->"


def edit_decision(discussion: Discussion) -> str:
    """Have the user write the decision in an editor, starting from any settlement candidate."""
    lines = [proposed_decision(discussion), "", _CUT_LINE, "", f"# {discussion.header.title}", ""]
    for trail in discussion.trails.values():
        lines.append(
            f"- {trail.point.id} ({trail.standing_word}): {shorten(trail.point.text, 200)}"
        )
    offered = escape_controls("\n".join(lines) + "\n")

    edited = _edit(offered, instead="--decision TEXT")
    above, _, below = normalize_newlines(edited).partition(_CUT_LINE)
    if above.strip():
        return above.strip()
    message = "there is no decision above the line in the editor, so nothing was written"
    misplaced = tuple(line for line in below.split("\n") if line.strip() and line not in offered)
    if misplaced:
        message += ". Below the line you wrote:"
    raise Refused(message, details=misplaced)


def edit_draft(draft: str) -> str:
    offered = escape_controls(normalize_newlines(draft))
    return _edit(offered, instead="the edited draft with --from FILE")


def _edit(text: str, instead: str) -> str:
    """Open a text in the user's editor. `instead` is what to suggest if that fails."""
    try:
        return click.edit(text, extension=".md", require_save=False) or ""
    except click.ClickException as error:
        raise Refused(
            f"{error.message}, so nothing was written. "
            f"Name another editor in VISUAL or EDITOR, or give {instead}."
        ) from None
