"""The `Seen through` line, which says which rounds a round's writer could see."""

from typing import NamedTuple

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import comparable, has_words, strip_emphasis

_SEEN = lazy_pattern(
    r"\W*seen through ?: ?(?:(?P<none>none)\b|(?:round |r)?(?P<number>\d{1,9})\b)?"
)


class SeenLine(NamedTuple):
    round: int | None  # 0 for `none`; None when it names no round


def read_seen_line(line: str) -> SeenLine | None:
    line = line[:100]
    if "seen" not in line.lower() or line.lstrip().startswith(">"):
        return None
    found = _SEEN.match(comparable(strip_emphasis(line)))
    if not found:
        return None
    if found["none"]:
        return SeenLine(0)
    if found["number"]:
        return SeenLine(int(found["number"]))
    return SeenLine(None)


def split_seen_line(body: str) -> tuple[int | None, str]:
    """The round that a `Seen through` line at the top of a body names, and the rest."""
    lines = body.split("\n")
    first = next((number for number, line in enumerate(lines) if has_words(line)), 0)
    seen = read_seen_line(lines[first])
    if seen is None or seen.round is None:
        return None, body
    return seen.round, "\n".join(lines[first + 1 :]).lstrip("\n")
