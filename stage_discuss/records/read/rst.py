"""Reading the headings of reStructuredText."""

from collections.abc import Iterator, Sequence

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import split_lines

# A heading's adornment: its character, twice when there is a line above as well.
Adornment = str

_RULE = lazy_pattern(r"([=\-~^\"#*+'`:.])\1{2,}\s*")
USUAL_ADORNMENTS = ("=", "-", "~", "^", '"', "+", "'")


def headings(lines: Sequence[str]) -> Iterator[tuple[int, Adornment]]:
    """The line of each heading's text, and its adornment."""
    for number in range(len(lines) - 1):
        text = lines[number]
        under = _RULE.fullmatch(lines[number + 1])
        if under and text.strip() and not _RULE.fullmatch(text):
            is_boxed = number and lines[number - 1].rstrip() == under[0].rstrip()
            character = under[1]
            yield number, character + character if is_boxed else character


def adornments(text: str) -> list[Adornment]:
    """The adornment of each level: those that a text uses, then others."""
    used = [adornment for _, adornment in headings(split_lines(text))]
    return list(dict.fromkeys([*used, *USUAL_ADORNMENTS]))


def as_markdown(text: str) -> str:
    """The same lines, with headings marked as Markdown has them, so that one reader serves."""
    lines = split_lines(text)
    levels = adornments(text)
    for number, adornment in list(headings(lines)):
        lines[number] = f"{'#' * (levels.index(adornment) + 1)} {lines[number].strip()}"
        lines[number + 1] = ""
        if len(adornment) == 2:
            lines[number - 1] = ""
    return "\n".join(lines)
