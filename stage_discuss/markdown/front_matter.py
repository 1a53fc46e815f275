"""YAML front matter. The YAML libraries are slow to import, so they are loaded only to read it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from stage_discuss.markdown.text import one_line

_MOST_LINES = 200
_MOST_CHARACTERS = 20_000


class InvalidFrontMatter(Exception):
    """The block is not valid YAML."""


class Setting(NamedTuple):
    """One top-level key with its value as written, and its lines in the file."""

    key: str
    value: str
    start: int
    end: int


class FrontMatter(NamedTuple):
    lines: Sequence[str]  # those between the two `---`

    @property
    def end(self) -> int:
        """The line of the file that follows the closing `---`."""
        return len(self.lines) + 2

    @property
    def looks_like_mapping(self) -> bool:
        """False for prose that merely stands between two horizontal rules."""
        if not self.lines or not re.match(r"[\w\"'#]", self.lines[0]):
            return False
        return any(re.match(r"[\w\"'][^:]*:", line) for line in self.lines)

    def load(self) -> Any:
        """The values with YAML's own types. `frontmatter.loads` would drop all but a mapping."""
        from frontmatter.default_handlers import YAMLHandler
        from yaml import YAMLError

        try:
            return YAMLHandler().load("\n".join(self.lines)) or {}
        except (YAMLError, ValueError, RecursionError) as error:
            raise InvalidFrontMatter(str(error)) from None

    def settings(self) -> list[Setting]:
        """The values as text, so that `no` and `1.10` stay so. Invalid YAML has none."""
        import yaml

        try:
            tree = yaml.compose("\n".join(self.lines)[:_MOST_CHARACTERS], yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            return []
        if not isinstance(tree, yaml.MappingNode):
            return []

        settings = []
        for key, node in tree.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            items = node.value if isinstance(node, yaml.SequenceNode) else [node]
            values = [item.value for item in items if isinstance(item, yaml.ScalarNode)]
            start = key.start_mark.line + 1  # the opening `---` is line 0
            end = node.end_mark.line + 1
            if node.end_mark.column:
                end += 1
            settings.append(Setting(key.value, one_line(", ".join(values)), start, end))
        return settings


def find_front_matter(lines: Sequence[str]) -> FrontMatter | None:
    """The block between a `---` on the first line and the next `---` or `...`."""
    if not lines or lines[0].rstrip() != "---":
        return None
    for number, line in enumerate(lines[1:_MOST_LINES], 1):
        if line.rstrip() in ("---", "..."):
            return FrontMatter(lines[1:number])
    return None


def front_matter_end(lines: Sequence[str]) -> int:
    """The first line after the front matter; 0 when there is none."""
    front_matter = find_front_matter(lines)
    if front_matter and front_matter.looks_like_mapping:
        return front_matter.end
    return 0
