"""Template text that a writer has not replaced."""

import re

from stage_discuss.markdown.code import CODE_SPAN
from stage_discuss.markdown.lists import without_marker
from stage_discuss.protocol.ids import ID

# The blank round's own phrases, wherever they stand.
_OUR_PHRASES = (
    r"<(?:your \w++|your claim, just one[^<>]{0,120}+"
    r"|\w++, \w++ or hold|file:line[^<>]{0,60}+|reason|claim|stance|question)>"
)
# Any other `<…>` that stands for a whole claim, reason or piece of evidence.
_WHOLE_VALUE = (
    r"(?:(?<=\d: )|(?<=agree: )|(?<=refute: )|(?<=hold: )|(?<=evidence: ))"
    r"<[a-z][a-z ,|]{1,60}+>(?=\s*+(?:—|$))"
)
_PLACEHOLDER = re.compile(f"{_OUR_PHRASES}|{_WHOLE_VALUE}", re.IGNORECASE)
_SCAFFOLDING = re.compile(rf"(?:{ID}|evidence|\W)*+")


def has_placeholder(line: str) -> bool:
    """Whether a line has template text, such as `<your reason>`, outside its code spans."""
    if "<" not in line:
        return False
    return _PLACEHOLDER.search(CODE_SPAN.sub("code", line.replace("\\<", "<"))) is not None


def is_untouched(line: str) -> bool:
    """Whether a line holds nothing that a writer added to the blank round."""
    rest = _PLACEHOLDER.sub("", without_marker(line))
    return _SCAFFOLDING.fullmatch(rest) is not None
