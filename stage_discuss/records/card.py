"""The front matter of a file in the Stage harness, read and edited as lines."""

import re
from pathlib import Path

from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.front_matter import front_matter_end
from stage_discuss.markdown.text import split_lines


class Card:
    """A work card or a record. The harness does not keep their front matter valid YAML."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.lines = path, split_lines(text)
        self.end = front_matter_end(self.lines) - 1

    def span(self, key: str) -> range:
        start = next((n for n in range(self.end) if self.lines[n].startswith(f"{key}:")), None)
        if start is None:
            return range(0)
        return range(
            start,
            next(
                n for n in range(start + 1, self.end + 1) if not re.match(r"\s|- ", self.lines[n])
            ),
        )

    def values(self, key: str) -> list[str]:
        text = "\n".join(self.lines[number] for number in self.span(key)).partition(":")[2]
        parts = (
            part.strip().removeprefix("- ").strip("[]\"' ") for part in re.split(r"[,\n]", text)
        )
        return [part for part in parts if part]

    def value(self, key: str) -> str:
        return ", ".join(self.values(key))

    def adding(self, key: str, value: str) -> list[Edit]:
        """One more value under a key, in the way that the others are written."""
        span, values = self.span(key), self.values(key)
        if value in values:
            return []
        if len(span) > 1:
            return [
                Edit(span.stop, span.stop, f"{self.lines[span[-1]].partition('-')[0]}- {value}")
            ]
        listed = ", ".join([*values, value])
        if not span:
            return [Edit(self.end, self.end, f"{key}: {listed}")]
        return [
            Edit(
                span.start,
                span.stop,
                f"{key}: [{listed}]" if "[" in self.lines[span.start] else f"{key}: {listed}",
            )
        ]


def with_value(text: str, key: str, value: str) -> str:
    return apply_edits(text, Card(Path(), text).adding(key, value))
