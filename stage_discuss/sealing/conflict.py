"""Reading the markers that git leaves in a file when two branches each added rounds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_OURS = r"<{7}(?: |$)"
_ANCESTOR = r"\|{7}(?: |$)"
_DIVIDER = "======="
_THEIRS = r">{7}(?: (.*)|$)"
# Git labels the incoming side like this when it is the user's own work: a stash, or a rebase.
_REPLAYED = r"Stashed changes|[0-9a-f]{7,}\b(?:\.\.\.| \()"


class Conflict(NamedTuple):
    """The whole file as each side of a merge has it."""

    line: int  # of the first marker
    ours: str
    theirs: str
    ours_is_upstream: bool  # in a rebase or after a stash, `theirs` is the user's own work


def find_conflict(lines: Sequence[str], code_lines: set[int]) -> Conflict | None:
    """Split a file at its conflict markers; None when it has no complete conflict.

    Markers that only stand in code are a quotation.
    """
    starts = [
        number for number, line in enumerate(lines) if line[:1] == "<" and re.match(_OURS, line)
    ]
    if code_lines.issuperset(starts):
        return None
    sides: dict[str, list[str]] = {"ours": [], "ancestor": [], "theirs": []}
    side = ""
    labels = []
    for line in lines:
        if not side and re.match(_OURS, line):
            side = "ours"
        elif side == "ours" and re.match(_ANCESTOR, line):
            side = "ancestor"
        elif side in ("ours", "ancestor") and line == _DIVIDER:
            side = "theirs"
        elif side == "theirs" and (end := re.match(_THEIRS, line)):
            side = ""
            labels.append(end[1] or "")
        elif side:
            sides[side].append(line)
        else:
            sides["ours"].append(line)
            sides["theirs"].append(line)
    if not labels or side:
        return None
    ours, theirs = ("\n".join(sides[name]) + "\n" for name in ("ours", "theirs"))
    return Conflict(starts[0], ours, theirs, re.match(_REPLAYED, labels[0]) is not None)
