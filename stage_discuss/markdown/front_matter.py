"""Finding and reading a file's front matter.

The YAML libraries are slow to import, so they are loaded only when a value is read.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from stage_discuss.markdown.text import content_end, one_line

_KEY = r"(?!- )[\"']?[\w-][\w -]*+[\"']?:"
_MOST_LINES = 200
_MOST_CHARACTERS = 20_000


class InvalidFrontMatter(Exception):
    """The block is not valid YAML."""


class Key(NamedTuple):
    """One top-level key, and its lines in the file. Each key is parsed separately."""

    name: str
    start: int
    end: int
    text: str  # its lines as written

    @property
    def written(self) -> str:
        """Return the text after the key's colon, without a comment."""
        return re.sub(r"\s+#.*", "", self.text.partition(":")[2]).strip()

    @property
    def value(self) -> Any:
        """Parse the value as YAML. Where that fails, return the text after the colon."""
        try:
            (value,) = _load(self.text).values()
        except (InvalidFrontMatter, AttributeError, ValueError):
            return self.text.partition("\n")[0].partition(":")[2].strip()
        return value

    @property
    def value_as_text(self) -> str:
        """Return the value as one line of text, in which `no` and `1.10` stay as they are."""
        try:
            (value,) = _load(self.text, keeps_text=True).values()
        except (InvalidFrontMatter, AttributeError, ValueError):
            return ""
        items = value if isinstance(value, list) else [value]
        return one_line(", ".join(item for item in items if isinstance(item, str)))


class FrontMatter(NamedTuple):
    """The block at the top of a file, which need not be valid YAML."""

    lines: Sequence[str]  # those between the two `---`

    @property
    def end(self) -> int:
        """Return the line of the file that follows the closing `---`."""
        return len(self.lines) + 2

    @property
    def looks_like_mapping(self) -> bool:
        """Tell whether the block holds keys, and is not prose between two horizontal rules."""
        if not self.lines or not re.match(r"[\w\"'#]", self.lines[0]):
            return False
        return any(re.match(r"[\w\"'][^:]*:", line) for line in self.lines)

    @property
    def is_valid_mapping(self) -> bool:
        try:
            text = "\n".join(self.lines)[:_MOST_CHARACTERS]
            return isinstance(_load(text, keeps_text=True), dict)
        except InvalidFrontMatter:
            return False

    def load(self) -> Any:
        """All the values, with YAML's own types. Raises InvalidFrontMatter."""
        return _load("\n".join(self.lines))

    def entries(self) -> list[Key]:
        """Read the keys one by one, since people's front matter is often not valid as a whole."""
        lines = ["---", *self.lines]  # numbered as in the file
        starts = [at for at, line in enumerate(lines) if re.match(_KEY, line)]
        keys = []
        for start, following in zip(starts, [*starts[1:], len(lines)], strict=False):
            comments = (at for at in range(start + 1, following) if lines[at].startswith("#"))
            end = content_end(lines, next(comments, following))
            name = lines[start].partition(":")[0].strip("\"' ")
            keys.append(Key(name, start, end, "\n".join(lines[start:end])))
        return keys


def find_front_matter(lines: Sequence[str]) -> FrontMatter | None:
    """Find the block between a `---` on the first line and the next `---` or `...`."""
    if not lines or lines[0].rstrip() != "---":
        return None
    for number, line in enumerate(lines[1:_MOST_LINES], 1):
        if line.rstrip() in ("---", "..."):
            return FrontMatter(lines[1:number])
    return None


def front_matter_end(lines: Sequence[str]) -> int:
    """Find the first line after the front matter; 0 when there is none."""
    front_matter = find_front_matter(lines)
    if front_matter and front_matter.looks_like_mapping:
        return front_matter.end
    return 0


def read_keys(lines: Sequence[str]) -> dict[str, Key]:
    """Read the keys of a file's front matter, by name; none when it has none."""
    front_matter = find_front_matter(lines)
    if front_matter is None or not front_matter.looks_like_mapping:
        return {}
    return {key.name: key for key in front_matter.entries()}


def split_front_matter(text: str) -> tuple[str, str]:
    """Split a text into its YAML or TOML front matter, with the last line end, and the rest."""
    lines = text.split("\n")
    end = front_matter_end(lines)
    if lines[0] == "+++" and "+++" in lines[1:]:
        end = lines.index("+++", 1) + 1
    length = sum(len(line) + 1 for line in lines[:end])
    return text[:length], text[length:]


def _load(text: str, *, keeps_text: bool = False) -> Any:
    """Read YAML. With `keeps_text`, no value is turned into a number, a date or a boolean.

    `frontmatter.loads` would drop all but a mapping, so its handler is called directly.
    """
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    options = {"Loader": yaml.BaseLoader} if keeps_text else {}
    try:
        return YAMLHandler().load(text, **options) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InvalidFrontMatter(str(error)) from None
