"""Adding a reply, and asking the person at the terminal about a stance that cannot be read."""

from pathlib import Path
from typing import Any

from stage_discuss.cli import console
from stage_discuss.cli.keyboard import Keyboard
from stage_discuss.markdown.text import shorten
from stage_discuss.operations.add import Added, UnreadStances, add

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
            key = keys.key(f"What does it mean? {listed}, s send it back: ", f"{''.join(choices)}s")
            if key not in choices:
                raise
            readings[f"P{response.point}"] = choices[key]
    return add(path, reply, read=readings, **options)
