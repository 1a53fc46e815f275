"""Showing how a round differs from its recorded text."""

_MOST_SHOWN_LINES = 30
_MOST_COMPARED_LINES = 500  # difflib takes quadratic time
_LONGEST_LINE = 400


def first_different_line(old: str, new: str) -> int | None:
    """None when one text only has more lines than the other."""
    for number, (before, after) in enumerate(zip(_lines(old), _lines(new), strict=False)):
        if before != after:
            return number
    return None


def describe_difference(old: str, new: str) -> str:
    """The removed and the added lines, each behind `-` or `+`."""
    from difflib import unified_diff

    before = _lines(old)
    after = _lines(new)
    start = first_different_line(old, new)
    if start is None:
        start = min(len(before), len(after))
    window = slice(start, start + _MOST_COMPARED_LINES)
    diff = list(unified_diff(before[window], after[window], n=0, lineterm=""))

    changes = [line for line in diff[2:] if not line.startswith("@@")]  # two lines name the files
    shown = [_shortened(line) for line in changes[:_MOST_SHOWN_LINES]]
    if len(changes) > _MOST_SHOWN_LINES:
        shown.append("… and more")
    return "\n".join(shown)


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return [line.rstrip() for line in text.split("\n")]


def _shortened(line: str) -> str:
    if len(line) < _LONGEST_LINE:
        return line
    return f"{line[:_LONGEST_LINE]}…"
