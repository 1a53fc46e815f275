"""Masking secrets in whatever leaves a discussion: prompts, MCP, the page and the record.

This is a second defence, after the view has withheld files. A secret is known by its shape, or by
the name that it is assigned to, so one that stands in plain prose is not found. The discussion
itself keeps its words.
"""

import dataclasses
from collections.abc import Container, Iterable
from typing import NamedTuple

from stage_discuss.evidence.secret_names import find_by_name
from stage_discuss.evidence.secret_shapes import find_by_shape, find_private_keys
from stage_discuss.evidence.secret_values import MASK
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import plural
from stage_discuss.protocol.parse import parse
from stage_discuss.store import resources
from stage_discuss.store.settings import Settings
from stage_discuss.store.snapshot import Snapshot

_MOST_LINES_NAMED = 20  # of one file


class Masked(NamedTuple):
    text: str  # every line keeps its number
    secret_lines: list[int]  # from 0


def mask_secrets(text: str, file_name: str = "", *, is_fragment: bool = False) -> Masked:
    """Replace each secret with `MASK`. A fragment is a text that may start inside a private key."""
    lower = text.encode("ascii", "replace").lower().decode()  # `str.lower` may change the length
    spans = [
        *find_private_keys(text, is_fragment),
        *find_by_shape(text, lower),
        *find_by_name(text, lower, file_name),
    ]
    parts = []
    secret_lines = []
    line = 0
    copied_to = 0
    for start, end in sorted(spans):
        if MASK in text[max(start - len(MASK) + 1, 0) : start + len(MASK)]:
            continue  # it starts inside a mask from an earlier pass
        if start >= copied_to:
            line += text.count("\n", copied_to, start)
            secret_lines.append(line)
            parts += [text[copied_to:start], MASK]
        copied_to = max(copied_to, end)
    return Masked("".join([*parts, text[copied_to:]]), secret_lines)


class Masker:
    """Masks all that one command sends out, and remembers where the secrets were."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.is_on = settings.mask_secrets
        self._lines_by_place: dict[str, set[int]] = {}

    def mask_quietly(self, text: str, file_name: str, *, is_fragment: bool = False) -> Masked:
        """Mask a text of which only a part may go out. Call `report` for that part."""
        if not self.is_on:
            return Masked(text, [])
        return mask_secrets(text, file_name, is_fragment=is_fragment)

    def report(self, place: str, line_numbers: Iterable[int]) -> None:
        """Remember to tell the user that these lines went out masked."""
        for number in line_numbers:
            self._lines_by_place.setdefault(place, set()).add(number)

    def mask(self, text: str, place: str, shown: Container[int] | None = None) -> str:
        """Mask a text, and report the secrets on the lines that are `shown`; by default, all."""
        masked = self.mask_quietly(text, place)
        numbers = (line + 1 for line in masked.secret_lines)
        self.report(place, (number for number in numbers if shown is None or number in shown))
        return masked.text

    def mask_discussion(self, snapshot: Snapshot, shown: Container[int] | None = None) -> Snapshot:
        """Make a snapshot to show, never to save. No part that is cut from it holds a secret."""
        text = "\n".join(snapshot.discussion.lines)
        masked = self.mask(text, snapshot.name, shown)
        if masked == text:
            return snapshot
        return dataclasses.replace(snapshot, discussion=parse(masked), unmasked=snapshot.discussion)

    def mask_again(self, text: str, place: str) -> str:
        """Mask a text that was put together from masked parts, in case one was missed.

        A line may come from any kind of file, so use the rules for code, which mask the least.
        """
        masked = self.mask_quietly(text, "any.c")
        self.report(place, (line + 1 for line in masked.secret_lines))
        return masked.text

    def render(self, template: str, /, **values: object) -> str:
        """Fill in a prompt's template. Every prompt passes here; mask its parts beforehand."""
        text = resources.render(self.settings, template, **values)
        return escape_controls(self.mask_again(text, "the prompt"))

    @property
    def warnings(self) -> list[str]:
        """Name each file and line that was masked, in one sentence; or in none."""
        places = []
        for place, numbers in self._lines_by_place.items():
            listed = ",".join(map(str, sorted(numbers)[:_MOST_LINES_NAMED]))
            if len(numbers) > _MOST_LINES_NAMED:
                listed += f" and {plural(len(numbers) - _MOST_LINES_NAMED, 'more line')}"
            places.append(f"{place}:{listed}")
        if not places:
            return []
        return [f"what looks like a secret was replaced with {MASK}, from {', '.join(places)}"]
