"""How a reply ends: with the end line that the prompt asks for, or inside an open fence."""

import re
from collections.abc import Sequence

from stage_discuss.markdown.text import one_line
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.replies.clean.lines import strip_chat_markup, unfenced

# `END OF ROUND 2`, in any case and emphasis, and with any number or none.
_END_LINE = re.compile(rf"(?i)(?:[^\w>]|_)*+{END_LINE}(?:[\W_]++(?:\d++|[ivx]++|n))?[\W_]*+")


def is_end_line(line: str) -> bool:
    if "round" not in line[:60].lower():
        return False
    return _END_LINE.fullmatch(one_line(strip_chat_markup(line))) is not None


def find_end_lines(lines: Sequence[str]) -> list[int]:
    """The numbers of the end lines outside code."""
    found = []
    for number, line in unfenced(lines):
        follows_text = number > 0 and lines[number - 1].strip()
        is_wrapped_sentence = follows_text and re.fullmatch(r"\s++end of [Rr]ound.*[.,;:)]", line)
        if is_end_line(line) and not is_wrapped_sentence:
            found.append(number)
    return found


def ends_inside_code(lines: Sequence[str]) -> bool:
    """Whether a fence among some lines never closes."""
    return all(number < len(lines) for number, _ in unfenced([*lines, ""]))
