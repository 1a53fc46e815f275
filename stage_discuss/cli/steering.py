"""Asking for the user's note between turns, for `relay` and `run`."""

from pathlib import Path

from stage_discuss.cli import console
from stage_discuss.cli.keyboard import Keyboard
from stage_discuss.errors import DiscussError
from stage_discuss.operations.rounds import note
from stage_discuss.protocol.parse.ids import read_leading_ids
from stage_discuss.protocol.parse.verdicts import read_verdict

QUESTION = "Your note (`P2 agree: why` rules on a point; Enter for none): "


def steer(keys: Keyboard, path: Path, typed: str | None = None) -> None:
    typed = (keys.line(QUESTION) or "" if typed is None else typed).strip()
    if not typed:
        return
    lead = read_leading_ids(typed)
    said = read_verdict(lead.rest) if lead else None
    try:
        if lead and said and said.phrase.lower() in ("agree", "refute", "hold"):
            ruling = {said.phrase.lower(): [lead.label]}
            done = note(path, said.reason, **ruling)
        else:
            done = note(path, typed)
        console.tell(f"Added your note as Round {done.state.discussion.rounds[-1].number}.")
    except DiscussError as error:
        console.tell(f"Not added: {error}")
