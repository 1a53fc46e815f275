"""Taking the user's note between turns, for `relay` and `run`."""

from pathlib import Path

from stage_discuss.cli import console
from stage_discuss.errors import DiscussError
from stage_discuss.operations.note import note
from stage_discuss.operations.result import Result
from stage_discuss.protocol.parse.ids import read_leading_ids
from stage_discuss.protocol.parse.verdicts import read_verdict

NOTE_QUESTION = "Your note (`P2 agree: why` rules on a point; Enter for none): "


def add_typed_note(path: Path, typed: str) -> None:
    if not typed.strip():
        return
    try:
        result = _note(path, typed.strip())
    except DiscussError as error:
        console.error(error)
    else:
        console.err(f"Added your note as Round {result.state.discussion.rounds[-1].number}.")


def _note(path: Path, typed: str) -> Result:
    """`P2 agree: why` is a ruling, and anything else is a message."""
    if ids := read_leading_ids(typed):
        verdict = read_verdict(ids.rest)
        stance = verdict.phrase.lower()
        if stance in ("agree", "refute", "hold"):
            return note(path, verdict.reason, **{stance: [ids.label]})
    return note(path, typed)
