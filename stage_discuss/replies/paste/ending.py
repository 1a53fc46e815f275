"""Where a round ends and the chat goes on, and whether the round was cut off."""

import re
from typing import NamedTuple

from stage_discuss.markdown.blocks import outline
from stage_discuss.markdown.lists import ANY_MARKER
from stage_discuss.replies.paste.lines import is_entry, is_label, unfenced

# Only what is surely addressed to the person at the keyboard: a doubtful line is kept.
_CLOSER = re.compile(
    r"[*_(]{0,3}(?:(?:would|do) you (?:like|want) (?:me|a|an|the next|any) |want me to |shall i "
    r"|(?:just |please )?let me know|anything else"
    r"|(?:i )?hope (?:this|that) helps|feel free to |(?:i'm |i am )?happy to "
    r"|if you(?:'d| would)? (?:like|want),? (?:i can|me to)|is there anything else"
    r"|(?:you can |please )?(?:now |just )?(?:paste|append|copy) (?:this|that|it|the "
    r"(?:above|round))"
    r"|(?:that's|that is|that concludes) (?:my |the )?round)",
    re.IGNORECASE,
)
_CHROME = re.compile(
    r"\s*+(?:[✻✽✶✳✢] \w+ for \d.{0,30}|─++ Worked for .{1,300}|(?:Retry|Regenerate|Share)"
    r"|(?:ChatGPT|Claude|Gemini|Copilot|Grok|DeepSeek|AI)\b.{0,30}\b(?:can|may) (?:make mistakes"
    r"|display inaccurate).{0,120}|AI-generated, for reference only.{0,40})\s*+"
)
_DANGLING = re.compile(
    r"(?:[,(\[]|\s[—–]|\s(?:the|(?:is|of|in|to|for|with) an?|and|or|but|because|of|which|"
    r"whose|than|if|unless|whether))$"
)


def is_closer(line: str) -> bool:
    return _CLOSER.match(line.replace("’", "'")) is not None


def is_footer(line: str) -> bool:
    return _CHROME.fullmatch(line) is not None


def without_chat(lines: list[str]) -> tuple[list[str], list[str]]:
    """Split a round's lines from the chat's words after them."""
    outside = list(unfenced(lines))
    last = max((n for n, line in outside if is_entry(line) or is_label(line)), default=-1)
    end = _handoff_start(lines, last)
    is_first = last >= 0 and is_label(lines[last])  # what opens a section is the round's
    for number, line in outside:
        if not last < number < end or not line.strip():
            continue
        above = lines[number - 1].rstrip()
        starts_anew = not above or above[-1] in ".?!`" or not ANY_MARKER.match(lines[last])
        is_chat = is_closer(line) and starts_anew and not (is_first and "?" in line)
        if _CHROME.fullmatch(line) or is_chat:
            end = number
            break
        is_first = False
    while end and re.fullmatch(r"\s*+(?:-{3,}+|\*{3,}+|_{3,}+|─{3,}+)?\s*+", lines[end - 1]):
        end -= 1
    return lines[:end], lines[end:]


def _handoff_start(lines: list[str], last_entry: int) -> int:
    """Where a prompt for the next participant begins, with the words that lead into it."""
    if not any("Sign as" in line for line in lines):
        return len(lines)
    blocks = [block for block in outline(lines).blocks if block.start > last_entry]
    for at, block in enumerate(blocks):
        text = "\n".join(lines[block.start : block.end])
        if block.kind != "item" and "Sign as" in text and re.search(r"Round \d|SKILL\.md", text):
            start = block.start
            for above in reversed(blocks[max(at - 2, 0) : at]):
                lead_in = " ".join(lines[above.start : above.end])
                if above.kind == "item" or not re.search(r"(?i)hand.?off|prompt|next", lead_in):
                    break
                start = above.start
            return start
    return len(lines)


class CutOff(NamedTuple):
    reason: str
    is_certain: bool = True  # when it is not, `--force` accepts the reply


def cut_off(lines: list[str], lost_marks: bool) -> CutOff | None:
    """Why a round looks cut off, if it does."""
    if not lines:
        return None
    shape = outline(lines)
    if len(lines) - 1 in shape.code_lines:
        is_open = len(list(unfenced([*lines, ""]))) == len(list(unfenced(lines)))
        return CutOff("it ends inside a code block") if is_open else None
    last = lines[-1].rstrip()[-500:]
    block = " ".join(lines[shape.blocks[-1].start :]) if shape.blocks else ""
    stub = re.fullmatch(r"\s*(?:#{1,6}|[-*+]|(?:[-*+] )?\**P\d*\**:?)", last)
    unpaired = re.search(r"(?:^|\s)`[^`]*+$", last) and block.count("`") % 2
    dangling = _DANGLING.search(last) or (last.endswith(":") and not is_label(last))
    if stub or unpaired or (dangling and not lost_marks):
        return CutOff(f"it ends at `{last[-30:].strip().replace('`', '')}`", is_certain=False)
    return None


def lacks_ending(body: str) -> bool:
    """A weak sign of a cut: the last line stops on a word, without a full stop."""
    last = body.rpartition("\n")[2]
    is_whole = is_label(last) or re.search(r"(?i)evidence:|presumed$", last)
    return len(last.split()) > 4 and last[-1].isalpha() and not is_whole
