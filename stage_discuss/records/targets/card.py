"""The front matter of a file in the Stage harness, read and edited as lines."""

import re
from pathlib import Path

from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.front_matter import front_matter_end
from stage_discuss.markdown.text import split_lines
from stage_discuss.records.read.fields import read_keys


class Card:
    """A work card or a record. The harness does not keep their front matter valid YAML."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.lines = split_lines(text)
        self.keys = read_keys(self.lines)

    def values(self, name: str) -> list[str]:
        """A list, whether it has brackets, commas or lines of its own."""
        if name not in self.keys:
            return []
        parts = re.split(r"[,\n]", self.keys[name].text.partition(":")[2])
        values = (part.strip().removeprefix("- ").strip("[]\"' ") for part in parts)
        return [value for value in values if value]

    def value(self, name: str) -> str:
        return ", ".join(self.values(name))

    def adding(self, name: str, value: str) -> Edit:
        """One more value under a key, in the way that the others are written."""
        key = self.keys.get(name)
        if key is None:
            closing_line = front_matter_end(self.lines) - 1
            return Edit(closing_line, closing_line, f"{name}: {value}")
        if key.end - key.start > 1:
            indent = self.lines[key.end - 1].partition("-")[0]
            return Edit(key.end, key.end, f"{indent}- {value}")
        listed = ", ".join([*self.values(name), value])
        if "[" in key.text:
            listed = f"[{listed}]"
        return Edit(key.start, key.end, f"{name}: {listed}")


def with_value(text: str, key: str, value: str) -> str:
    card = Card(Path(), text)
    if value in card.values(key):
        return text
    return apply_edits(text, [card.adding(key, value)])
