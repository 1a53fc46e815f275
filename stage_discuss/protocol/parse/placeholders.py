"""Template text that a writer has not replaced."""

import re

from stage_discuss.markdown.blocks import CODE_SPAN
from stage_discuss.protocol.parse.segments import BULLET

# The blank round's own phrases anywhere, or any `<…>` that stands for a whole claim or reason.
_OWN = r"<(?:your \w++|\w++, \w++ or hold|file:line[^<>]{0,60}+|reason|claim|stance|question)>"
_PLACEHOLDER = re.compile(
    rf"{_OWN}|(?:(?<=\d: )|(?<=agree: )|(?<=refute: )|(?<=hold: )|(?<=evidence: ))"
    r"<[a-z][a-z ,|]{1,60}+>(?=\s*+(?:—|$))",
    re.IGNORECASE,
)
_SCAFFOLD = re.compile(r"(?:P\d++|evidence|\W)*+")


def has_placeholder(line: str) -> bool:
    return "<" in line and _PLACEHOLDER.search(CODE_SPAN.sub("code", line)) is not None


def is_untouched(line: str) -> bool:
    """Whether a line holds nothing that a writer added to the blank round."""
    mark = BULLET.match(line)
    rest = _PLACEHOLDER.sub("", line[mark.end() if mark else 0 :])
    return _SCAFFOLD.fullmatch(rest) is not None
