"""Asking the person at the terminal what a stance means."""

from pathlib import Path
from typing import Any

from stage_discuss.cli import console
from stage_discuss.cli.keyboard import Keyboard
from stage_discuss.markdown.text import shorten
from stage_discuss.operations.add import Added, UnreadStances, add
from stage_discuss.protocol.closings import closed_by_last_round
from stage_discuss.protocol.discussion import Discussion

HOW_TO_OVERRULE = "o overrules it."

_KEYS = {"a": "agree", "r": "refute", "h": "hold"}
_KEYS_FOR_OWN_POINT = {"m": "maintain", "w": "withdraw", "h": "hold"}


def add_and_ask(path: Path, reply: str, keys: Keyboard, **options: Any) -> Added:
    try:
        return add(path, reply, **options)
    except UnreadStances as refusal:
        readings = dict(options.pop("read", None) or {})
        for response in refusal.responses:
            choices = _KEYS_FOR_OWN_POINT if response.point in refusal.own_points else _KEYS
            console.err("", f"P{response.point}: {shorten(response.text, 600)}")
            listed = ", ".join(f"{key} {verb}" for key, verb in choices.items())
            question = f"What does it mean? {listed}, s send it back: "
            key = keys.key(question, f"{''.join(choices)}s", skips_enter=True)
            if key not in choices:
                raise
            readings[f"P{response.point}"] = choices[key]
    return add(path, reply, read=readings, **options)


def overrule_last_round(path: Path, discussion: Discussion, keys: Keyboard) -> Added | None:
    """Hold the one point that the newest round closed, or ask which. None when none is named."""
    closed = [closing.trail.point.id for closing in closed_by_last_round(discussion)]
    if len(closed) == 1:
        typed = closed[0]
    else:
        example = closed[0] if closed else "P1"
        question = (
            f"Which points? {example} holds it, {example}=refute reads it so (Enter for none): "
        )
        typed = keys.line(question) or ""
    named = [each.partition("=") for each in typed.replace(",", " ").split()]
    readings = {name: verb or "hold" for name, _, verb in named}
    return add(path, read=readings, last=True) if readings else None
