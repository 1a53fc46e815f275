"""Finding a draft of the record in a paste: a whole one between its markers, or an outline."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.lines import FENCE, closes_fence, fence_marks, split_heading
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import dedent, has_words, join_lines, split_lines, strip_emphasis
from stage_discuss.prompts.repair import OPENINGS
from stage_discuss.records.compose.outline import HEADINGS, without_tags
from stage_discuss.records.compose.whole import BEGIN, END, WholeDraft, split_fields
from stage_discuss.records.read.vocabulary import PARTS, meaning_of
from stage_discuss.replies.clean import layout, marks, reasoning
from stage_discuss.replies.clean.lines import GLYPHS
from stage_discuss.replies.ending import ends_inside_code
from stage_discuss.replies.removals import Removals

# A terminal, a chat or the model may put marks around a marker.
_DECORATION = r"[^\w\n]{0,12}+"
_BEGIN = lazy_pattern(rf"{_DECORATION}BEGIN\sRECORD{_DECORATION}")
_END = lazy_pattern(rf"{_DECORATION}END\sRECORD{_DECORATION}")
_IS_THE_PROMPT = "that is the prompt, not a draft; paste it into the chat, then copy the answer"


class CleanedDraft(NamedTuple):
    """An outline as plain Markdown, with remarks on what was taken off it."""

    text: str
    remarks: list[str]


def is_whole(paste: str) -> bool:
    """Whether a paste has a marker of a whole draft."""
    return any(_BEGIN.fullmatch(line) or _END.fullmatch(line) for line in _plain_lines(paste))


def find_whole_draft(paste: str) -> tuple[WholeDraft, list[str]]:
    """The last draft in a paste, and remarks on the citation marks that came off it."""
    plain = _plain_lines(paste)
    begins = [number for number, line in enumerate(plain) if _BEGIN.fullmatch(line)]
    if paste.lstrip().startswith(OPENINGS) and len(begins) < 2:
        raise Refused(_IS_THE_PROMPT, cause="prompt")
    if not begins:
        raise Refused(f"the draft's start is missing: it has no line {BEGIN}", cause="cut-off")
    begin = begins[-1]
    ends = [number for number in range(begin, len(plain)) if _END.fullmatch(plain[number])]
    if not ends:
        raise Refused(f"the draft was cut off: it has no line {END}", cause="cut-off")
    try:
        reasoning.without_reasoning(plain[:begin], Removals())
    except reasoning.Unfinished:
        raise Refused("the only draft is inside the model's reasoning", cause="cut-off") from None

    between = split_lines(paste)[begin + 1 : ends[-1]]
    # A terminal indents all that it shows.
    margin = min((len(line) - len(line.lstrip(" ")) for line in between if line.strip()), default=0)
    fields, lines = split_fields(_without_outer_fence([line[margin:] for line in between]))
    if not has_words("".join(lines)):
        raise Refused(f"there is no record between {BEGIN} and {END}", cause="no-draft")
    removals = Removals()
    text = marks.without_citation_marks("\n".join(_without_outer_fence(lines)), removals)
    return WholeDraft(fields, text.split("\n")), list(removals.remarks())


def _plain_lines(paste: str) -> list[str]:
    return [marks.without_colours(line).rstrip() for line in split_lines(paste.lstrip("\ufeff"))]


def _without_outer_fence(lines: Sequence[str]) -> Sequence[str]:
    """Take off a fence around all the lines, which a model may put inside the markers too."""
    inner = join_lines(lines).split("\n")
    opening = fence_marks(inner[0])
    if opening and len(inner) > 1 and closes_fence(opening, inner[-1]):
        return inner[1:-1]
    return lines


def find_outline(paste: str) -> CleanedDraft:
    """Find the outline in a paste and clean it. Refuse one that is missing or cut off."""
    if not has_words(paste):
        raise Refused("the draft is empty; copy the model's answer and try again", cause="empty")
    if paste.lstrip().startswith(OPENINGS):
        raise Refused(_IS_THE_PROMPT, cause="prompt")
    removals = Removals()
    try:
        lines = reasoning.without_reasoning(marks.uncoloured(paste), removals)
    except reasoning.Unfinished:
        raise Refused("the answer was cut off inside its reasoning", cause="cut-off") from None
    text = marks.with_plain_spaces("\n".join(lines))
    if re.search(r"(?m)^\\#", text):
        text = marks.unescaped(text)
    lines = text.split("\n")

    start, end = _outline_span(lines)
    for outside in (lines[:start], lines[end:]):
        words = "\n".join(line for line in outside if not _opens_wrapper(line))
        removals.add(words, "the words around the draft")
    text = marks.without_citation_marks(_as_markdown(lines[start:end], removals), removals)
    draft = text.split("\n")
    if ends_inside_code(draft):
        raise Refused("the draft was cut off: it ends inside a code block", cause="cut-off")
    return CleanedDraft(join_lines(draft), list(removals.remarks()))


def _outline_span(lines: list[str]) -> tuple[int, int]:
    """The outline's lines: from its title to the end of the fence around it, or of the paste."""
    first = next((number for number, line in enumerate(lines) if _is_section(line)), None)
    if first is None:
        raise Refused(
            f"no draft was found: it has no line {BEGIN}, and none of an outline's headings",
            cause="no-draft",
        )
    opener = next((at for at in range(first, -1, -1) if _opens_wrapper(lines[at])), -1)
    above = [at for at in range(opener + 1, first) if has_words(lines[at])]
    titles = [at for at in above if split_heading(lines[at].lstrip(GLYPHS))[0]]
    has_lost_its_marks = not lines[first].lstrip().startswith("#")
    if titles:
        start = titles[-1]
    elif above and has_lost_its_marks and not lines[above[-1]].rstrip().endswith((":", "!")):
        start = above[-1]
    else:
        start = first
    if opener < 0:
        return start, len(lines)
    return start, _wrapper_end(lines, opener)


def _is_section(line: str) -> bool:
    """Whether a line is one of an outline's headings. Selected in a browser, it has no `#`."""
    level, title = split_heading(marks.without_citation_marks(line[:200], Removals()))
    if not level:
        return strip_emphasis(title).rstrip(":") in HEADINGS
    meaning = meaning_of(title)
    return meaning.purpose in PARTS and meaning.is_exact


def _opens_wrapper(line: str) -> bool:
    return FENCE.match(line) is not None or line.startswith(":::writing")


def _wrapper_end(lines: list[str], opener: int) -> int:
    """The last line that could close a wrapper, since fences inside it are often just as long."""
    fence = FENCE.match(lines[opener])
    for number in range(len(lines) - 1, opener, -1):
        if closes_fence(fence[2], lines[number]) if fence else lines[number].strip() == ":::":
            return number
    raise Refused("the draft was cut off: the fence around it never closes", cause="cut-off")


def _as_markdown(lines: list[str], removals: Removals) -> str:
    """Give an outline back its Markdown, with `#` for the title and `##` for the sections."""
    section = next(line for line in lines if _is_section(line))
    margin = len(section) - len(section.lstrip(" "))
    lines = [lines[0].lstrip(GLYPHS + " "), *(dedent(line, margin) for line in lines[1:])]
    lines = layout.restore_markdown(lines, (), removals)
    code_lines = read_blocks(lines).code_lines
    has_lost_its_marks = not section.lstrip().startswith("#")
    result: list[str] = []
    for number, line in enumerate(lines):
        level, title = split_heading(line)
        if number in code_lines:
            result.append(line)
        elif _is_section(line) and (has_lost_its_marks or number == 0 or level < 3):
            result += ["", f"## {strip_emphasis(title).rstrip(':')}", ""]
        elif number == 0:
            result.append(f"# {title}")
        elif has_lost_its_marks and without_tags(line) != line:
            result += [line, ""]  # a tag ends a statement, whose bullet may be gone
        else:
            result.append(line)
    return join_lines(result)
