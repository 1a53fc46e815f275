"""How a reply ends: what a chat puts after its answer, and signs that it was cut off.

Removal is the exception: a doubtful line is kept.
"""

import re
from typing import NamedTuple

from stage_discuss.markdown.blocks import Block, read_blocks
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import content_end
from stage_discuss.protocol.citations import has_evidence
from stage_discuss.protocol.ids import ID, mentioned_points
from stage_discuss.replies.clean.lines import is_label, is_structure, unfenced
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.vocabulary import OFFERS

_OFFER = lazy_pattern(rf"[*_(¿]{{0,3}}(?:{'|'.join(OFFERS)})", re.IGNORECASE)
_LONGEST_OFFER = 400  # characters

_FOOTER = lazy_pattern(
    r"\s*+(?:[✻✽✶✳✢] \w+ for \d.{0,30}|─++ Worked for .{1,300}"
    r"|Retry|Regenerate|Share|Copy|Good response|Bad response|Continue generating"
    r"|Use code with caution\.|(?:本回答|内容)由 ?AI ?生成.{0,30}"
    r"|(?:ChatGPT|Claude|Gemini|Copilot|Grok|DeepSeek|AI)\b.{0,30}\b(?:can|may) (?:make mistakes"
    r"|display inaccurate).{0,120}|AI-generated, for reference only.{0,40})\s*+"
)
_TERMINAL_PROMPT = lazy_pattern(r"\s*+(?:$|[>❯›╭│╰─?])")
_RULE_OR_BLANK = lazy_pattern(r"\s*+(?:-{3,}+|\*{3,}+|_{3,}+|─{3,}+)?\s*+")

# Last lines that suggest a cut: half a sentence, or a marker or an ID with nothing after it.
_DANGLING = lazy_pattern(
    r"(?:[,(\[]|\s[—–]|\s(?:the|(?:is|of|in|to|for|with) an?|and|or|but|because|of|which|"
    r"whose|than|if|unless|whether))$"
)
_STUB = lazy_pattern(rf"\s*(?:#{{1,6}}|[-*+]|(?:[-*+] )?\**(?:{ID}|P)\**:?)")


class CutOff(NamedTuple):
    """Why a reply seems to have been cut off."""

    reason: str
    is_certain: bool = True  # when it is not, `--force` accepts the reply


def without_footer(lines: list[str], removals: Removals) -> list[str]:
    """Take off a chat's closing buttons and disclaimers, or a terminal's status line."""
    start = _footer_start(lines)
    removals.add("\n".join(lines[start:]), "the chat's footer")
    return lines[:start]


def _footer_start(lines: list[str]) -> int:
    """Where a footer starts. Only more of it, or a terminal's input box, may follow one."""
    outside = {number for number, _ in unfenced(lines)}
    start = len(lines)
    for number in reversed(range(len(lines))):
        if number in outside and _FOOTER.fullmatch(lines[number]):
            start = number
        elif not _TERMINAL_PROMPT.match(lines[number]):
            break
    return start


def without_offer(lines: list[str], removals: Removals) -> list[str]:
    """Take off a closing offer such as `Want me to …?`, and any horizontal rule at the end."""
    lines = _without_closing_rule(lines)
    start = _offer_start(lines)
    removals.add("\n".join(lines[start:]), "a closing offer")
    return _without_closing_rule(lines[:start])


def _without_closing_rule(lines: list[str]) -> list[str]:
    end = len(lines)
    while end and _RULE_OR_BLANK.fullmatch(lines[end - 1]):
        end -= 1
    return lines[:end]


def _offer_start(lines: list[str]) -> int:
    """Where a closing offer starts; past the end when there is none.

    It is the last paragraph, if that names no point, is in no list and is not all of its section.
    """
    blocks = [block for block in read_blocks(lines).blocks if block.kind != "rule"]
    if len(blocks) < 2 or blocks[-1].kind != "paragraph":
        return len(lines)
    above, last = blocks[-2:]
    text = " ".join(lines[last.start : last.end]).strip()
    line_above = lines[content_end(lines, above.end) - 1]
    if above.kind == "heading" or is_label(line_above) or line_above.rstrip().endswith(":"):
        return len(lines)
    if len(text) > _LONGEST_OFFER or mentioned_points(text) or has_evidence(text):
        return len(lines)
    if any(map(is_label, lines[last.start : last.end])) or "[user]" in text:
        return len(lines)
    return last.start if starts_like_an_offer(text) else len(lines)


def starts_like_an_offer(text: str) -> bool:
    return _OFFER.match(text.replace("’", "'")) is not None


def without_next_prompt(lines: list[str], removals: Removals) -> list[str]:
    """Take out our own prompt for the next participant, with the line that leads into it."""
    if not any("Sign as" in line for line in lines):
        return lines
    last_entry = max((number for number, line in unfenced(lines) if is_structure(line)), default=-1)
    blocks = [block for block in read_blocks(lines).blocks if block.start > last_entry]
    for index, block in enumerate(blocks):
        text = "\n".join(lines[block.start : block.end])
        if block.kind == "item" or "Sign as" not in text:
            continue
        if not re.search(r"respond as Round \d|SKILL\.md", text):
            continue
        start = block.start
        for above in reversed(blocks[max(index - 2, 0) : index]):
            if not _leads_into_a_prompt(lines, above):
                break
            start = above.start
        removals.add("\n".join(lines[start : block.end]), "the prompt for the next participant")
        return lines[:start] + lines[block.end :]
    return lines


def _leads_into_a_prompt(lines: list[str], block: Block) -> bool:
    text = " ".join(lines[block.start : block.end]).strip()
    is_lead_in = block.kind == "heading" or text.rstrip("*_").endswith(":")
    return is_lead_in and len(text) < 120 and bool(re.search(r"(?i)hand.?off|prompt|next", text))


def postscript_start(lines: list[str]) -> int:
    """Where the words after a round's fence first name a point or give code, with their lead-in."""
    shape = read_blocks(lines)
    lead_in = None
    for block in shape.blocks:
        text = "\n".join(lines[block.start : block.end])
        if block.start in shape.code_lines or _is_about_a_point(text):
            return block.start if lead_in is None else lead_in
        lead_in = block.start if text.rstrip("*_ \n").endswith((":", "：")) else None
    return len(lines)


def _is_about_a_point(text: str) -> bool:
    return bool(mentioned_points(text)) and not starts_like_an_offer(text)


def find_cut_off(lines: list[str], lost_marks: bool = False) -> CutOff | None:
    """Find a sign that some lines stop short.

    `lost_marks` says that a citation mark was taken off the end, which may leave it dangling.
    """
    if not lines:
        return None
    shape = read_blocks(lines)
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
    """Whether the last line stops on a word, without a full stop: a weak sign of a cut."""
    last = body.rpartition("\n")[2]
    is_whole = is_label(last) or re.search(r"(?i)evidence:|presumed$", last)
    return len(last.split()) > 4 and last[-1].isalpha() and not is_whole
