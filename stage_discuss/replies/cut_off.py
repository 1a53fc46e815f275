"""Whether a reply was cut off."""

import re
from typing import NamedTuple

from stage_discuss.markdown.blocks import outline
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.replies.clean.lines import is_label, unfenced

_DANGLING = lazy_pattern(
    r"(?:[,(\[]|\s[—–]|\s(?:the|(?:is|of|in|to|for|with) an?|and|or|but|because|of|which|"
    r"whose|than|if|unless|whether))$"
)
_STUB = lazy_pattern(r"\s*(?:#{1,6}|[-*+]|(?:[-*+] )?\**P\d*\**:?)")


class CutOff(NamedTuple):
    reason: str
    is_certain: bool = True  # when it is not, `--force` accepts the reply


def find_cut_off(lines: list[str], lost_marks: bool = False) -> CutOff | None:
    """`lost_marks` says that a citation mark was taken off the end, which may leave it dangling."""
    if not lines:
        return None
    shape = outline(lines)
    if len(lines) - 1 in shape.code_lines:
        is_still_open = all(number < len(lines) for number, _ in unfenced([*lines, ""]))
        return CutOff("it ends inside a code block") if is_still_open else None

    last = lines[-1].rstrip()[-500:]
    block = " ".join(lines[shape.blocks[-1].start :]) if shape.blocks else ""
    has_open_code_span = re.search(r"(?:^|\s)`[^`]*+$", last) and block.count("`") % 2
    is_dangling = _DANGLING.search(last) or (last.endswith(":") and not is_label(last))
    if _STUB.fullmatch(last) or has_open_code_span or (is_dangling and not lost_marks):
        return CutOff(f"it ends at `{last[-30:].strip().replace('`', '')}`", is_certain=False)
    return None


def lacks_ending(body: str) -> bool:
    """A weak sign of a cut: the last line stops on a word, without a full stop."""
    last = body.rpartition("\n")[2]
    is_whole = is_label(last) or re.search(r"(?i)evidence:|presumed$", last)
    return len(last.split()) > 4 and last[-1].isalpha() and not is_whole
