"""From a raw paste to the rounds in it and the text around them, seen through any outer fence."""

import re
import textwrap
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.blocks import FENCE, closes_fence, is_heading, split_heading
from stage_discuss.markdown.marks import Notes, inline_footnotes, strip_citation_marks, unescape
from stage_discuss.markdown.text import join_lines, strip_emphasis
from stage_discuss.prompts.prompt import OPENINGS
from stage_discuss.protocol.citations import REQUESTS
from stage_discuss.protocol.discussion import text_between
from stage_discuss.protocol.entries import has_placeholder, is_untouched
from stage_discuss.protocol.headings import section_name
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.replies import marks
from stage_discuss.replies.lines import (
    GLYPHS,
    ends_inside_code,
    find_end_lines,
    is_end_line,
    is_entry,
    is_label,
    is_requests_heading,
    is_structure,
    round_heading,
    strip_chat_markup,
    unfenced,
)
from stage_discuss.replies.removals import Removals

_WRAPPER_LANGUAGES = ("", "markdown", "md", "text", "txt", "plaintext")
_MOST_NESTED_WRAPPERS = 3

Known = Container[tuple[int | None, Participant]]  # the number and signer of each round in the file


@dataclass
class Chunk:
    """The lines under one round heading; or, without a heading, those outside any round."""

    heading: RoundHeading | None
    fenced: bool = False
    lines: list[str] = field(default_factory=list)
    has_content: bool = False  # it has an entry, or the label of a section
    unclosed: bool = False  # the fence around it never ends
    ends_with_fence: bool = False  # nothing of it stands below the fence around it
    has_end_line: bool = False


class Splitter:
    """Splits a paste into chunks at its round headings, looking inside wrappers.

    A wrapper is a fence, or a `:::writing` block, that holds a round instead of code.
    """

    def __init__(self, known: Known, removals: Removals) -> None:
        self.known = known
        self.removals = removals

    def split(self, lines: Sequence[str], depth: int = 0) -> list[Chunk]:
        """Split a paste into chunks, and take off the fences that only wrap them."""
        chunks = [Chunk(None, fenced=depth > 0)]
        number = 0
        while number < len(lines):
            number = self._take(lines, number, chunks, depth)
        return chunks

    def _take(self, lines: Sequence[str], start: int, chunks: list[Chunk], depth: int) -> int:
        """Put what starts at one line into the chunks. Returns the line after it."""
        chunk = chunks[-1]
        line = lines[start]
        may_unwrap = depth < _MOST_NESTED_WRAPPERS
        if fence := FENCE.match(line):
            if may_unwrap and _is_wrapper(fence, lines, start + 1, chunk, self.known):
                return self._unwrap(lines, start, _wrapper_end(lines, start), chunks, depth)
            end = _fence_end(lines, start) + 1
            chunk.lines += lines[start:end]
            return end
        if may_unwrap and line.lstrip().startswith(":::writing"):
            closers = (at for at in range(start + 1, len(lines)) if lines[at].strip() == ":::")
            return self._unwrap(lines, start, next(closers, None), chunks, depth)
        if heading := _next_round(line, chunk):
            heading, end = _join_wrapped_heading(heading, lines, start)
            self.removals.add_structure(" ".join(lines[start:end]))
            chunks.append(Chunk(heading, fenced=depth > 0))
            return end
        chunk.lines.append(line)
        chunk.has_content = chunk.has_content or is_structure(line)
        return start + 1

    def _unwrap(
        self, lines: Sequence[str], start: int, end: int | None, chunks: list[Chunk], depth: int
    ) -> int:
        """Add the chunks inside a wrapper, and return the line after it.

        `end` is the closing line; None when the wrapper never closes.
        """
        self.removals.add_structure(lines[start])
        inner = self.split(lines[start + 1 : end], depth + 1)
        outer = chunks[-1]
        if outer.heading and not outer.has_content and inner[0].has_content:
            inner[0].heading = outer.heading  # the heading stood above the fence
            inner[0].lines[:0] = outer.lines
            chunks.pop()
        inner[-1].unclosed |= end is None
        for chunk in inner:
            chunk.ends_with_fence = not chunk.unclosed
        chunks += [*inner, Chunk(None, outer.fenced)]
        return len(lines) if end is None else end + 1


def _next_round(line: str, chunk: Chunk) -> RoundHeading | None:
    """Read a line as the heading of a new round.

    An unsigned heading that looks back, such as `## Round 1: a recap`, is only a section.
    """
    inside = chunk.heading if chunk.has_content else None
    heading = round_heading(line, inside=inside is not None)
    if heading and inside and not (heading.who.is_complete or heading.date_text):
        return heading if (heading.number or 0) > (inside.number or 0) else None
    return heading


def _join_wrapped_heading(
    heading: RoundHeading, lines: Sequence[str], at: int
) -> tuple[RoundHeading, int]:
    """Complete a heading that a hard wrap broke in two. Also return the line after it."""
    if not heading.is_complete and at + 1 < len(lines) and not is_structure(lines[at + 1]):
        for gap in (" ", ""):
            whole = round_heading(lines[at].rstrip() + gap + lines[at + 1].strip())
            if whole and whole.is_complete:
                return whole, at + 2
    return heading, at + 1


def _is_wrapper(
    fence: re.Match[str], lines: Sequence[str], at: int, chunk: Chunk, known: Known
) -> bool:
    """Tell whether a fence, whose content starts at line `at`, holds a round instead of code."""
    if fence[3].strip().partition(" ")[0].lower() not in _WRAPPER_LANGUAGES:
        return False
    inside = []
    for line in lines[at : at + 12]:
        if closes_fence(fence[2], line):
            break
        if line.strip():
            inside.append(line)
    heading = next(filter(None, map(round_heading, inside)), None)
    if chunk.heading and chunk.has_content:
        is_new = heading is not None and heading.who.is_complete and heading[:2] not in known
        return chunk.heading[:2] in known and is_new and not fence[1]  # it follows an echo
    if chunk.heading:
        return bool(inside) and not any(map(str.strip, chunk.lines)) and is_label(inside[0])
    is_file = (
        bool(inside)
        and strip_chat_markup(inside[0]).startswith("# ")
        and "status" in "".join(inside).lower()
    )
    return bool(heading or is_file or (not chunk.has_content and any(map(is_structure, inside))))


def _wrapper_end(lines: Sequence[str], start: int) -> int | None:
    """Find the line that closes a wrapper, which is often no longer than the fences inside it."""
    wrapper = FENCE.match(lines[start])
    assert wrapper
    number = _next_fence(lines, start)
    while number is not None:
        fence = FENCE.match(lines[number])
        assert fence
        may_close = closes_fence(wrapper[2], lines[number]) and len(fence[1]) <= len(wrapper[1])
        is_longer = len(fence[2]) > len(wrapper[2])
        has_own_end = is_longer and _fence_end(lines, number) < len(lines)
        if may_close and not has_own_end and not _opens_code(lines, number):
            return number
        number = _next_fence(lines, _fence_end(lines, number))
    return None


def _opens_code(lines: Sequence[str], at: int) -> bool:
    """Tell whether a bare fence in a wrapper opens code. In doubt it does, so nothing is lost."""
    if any(map(is_end_line, lines[max(at - 2, 0) : at])):
        return False
    second = _next_fence(lines, at)
    if second is None:
        return lines[at - 1].rstrip().endswith(":") and any(map(str.strip, lines[at + 1 :]))
    if lines[second].strip().strip("`~"):
        return False  # it has a language, so it opens a block of the chat's
    between = lines[at + 1 : second]
    beyond = lines[second + 1 : _next_fence(lines, second)]
    if any(round_heading(line, inside=True) for line in beyond[:3]):
        return False
    filled = [line for line in between if line.strip()]
    is_chat = not between or not between[0].strip()
    leads_in = not filled or filled[-1].rstrip().endswith(":")
    is_inside_round = any(is_structure(line) or is_end_line(line) for line in beyond)
    return is_inside_round or not (is_chat and leads_in)


def _fence_end(lines: Sequence[str], start: int) -> int:
    """Find the line that closes a fence; past the end when none does."""
    opener = FENCE.match(lines[start])
    assert opener
    return next(
        (at for at in range(start + 1, len(lines)) if closes_fence(opener[2], lines[at])),
        len(lines),
    )


def _next_fence(lines: Sequence[str], after: int) -> int | None:
    return next((at for at in range(after + 1, len(lines)) if FENCE.match(lines[at])), None)


_SPEAKER = r"\W{0,7}[\w .-]{1,30} (?:said|responded)(?::.*)?"
_TURN_OF_A_CHAT = r"(?im)^\W{0,7}(?:[\w .-]{1,30} said|you|user|human|assistant)\W{0,3}:"
_FEWEST_WORDS_OF_AN_ANSWER = 40


# How a round ends: with the end line or a closed fence, with neither, or with a fence still open.
Ending = Literal["marked", "unmarked", "open-fence", "open-code"]


class ParsedReply(NamedTuple):
    """One round in a paste."""

    heading: RoundHeading | None
    body: str
    fenced: bool
    ending: Ending
    removals: Removals


class Paste(NamedTuple):
    """The rounds in a paste, and what stood around them."""

    parts: list[ParsedReply | str]  # in their order
    removals: Removals  # those outside any round
    has_unmarked_reasoning: bool  # nothing shows where it ends
    titles: Sequence[str]  # those that stand above its rounds, as a discussion's would
    has_loose_entries: bool  # points or responses stand outside every round, above any end line
    has_end_line: bool

    @property
    def rounds(self) -> list[ParsedReply]:
        return [part for part in self.parts if isinstance(part, ParsedReply)]


def read_paste(
    raw: str,
    known: Known = (),
    sections: Collection[str] = (),
    is_file: Callable[[str], bool] = lambda path: False,
    read_by_the_user: Collection[int] = (),
    is_all_one_round: bool = False,
) -> Paste:
    """Find the rounds in a paste.

    `known` are the rounds in the file, and `sections` those that its mode requires.
    `read_by_the_user` are points that it answers, though perhaps only in its prose.

    Raises `marks.Unfinished` for a paste that ends inside its reasoning.
    """
    limits.check(max(raw.count("\n"), raw.count("\r")), limits.LINES, "lines")
    removals = Removals()
    lines = _after_the_question(marks.split_without_colours(_strip_echo_quotes(raw)), removals)
    lines = marks.strip_reasoning(_drop_echoed_prompt(lines, removals), removals)
    is_escaped = marks.is_escaped(lines)
    if is_escaped and any(line.lstrip().startswith("\\`\\`") for line in lines):
        # The fences are escaped too, so no code shows until the whole paste is undone.
        lines = unescape("\n".join(lines)).split("\n")
        is_escaped = False
    lines, notes = marks.take_footnotes(lines, removals)

    chunks = Splitter(known, removals).split(lines)
    limits.check(len(chunks), 3 * limits.ROUNDS, "rounds and fences")
    _rejoin_sections_after_fence(chunks)
    has_thought = any(marks.THOUGHT.fullmatch(line) for line in lines)
    titles = list(_titles(chunks))
    has_headings = any(chunk.heading for chunk in chunks)
    is_in_prose = is_all_one_round or not _have_their_own_lines(read_by_the_user, lines)
    is_prose = is_in_prose and not has_headings
    if is_prose:  # the user reads the answer in the prose, so all of the paste is the round
        chunks = [Chunk(None, lines=[line for chunk in chunks for line in chunk.lines])]

    parts: list[ParsedReply | str] = []
    has_loose_entries = False
    has_end_line = False
    for chunk in chunks:
        if is_escaped:
            chunk.lines = unescape("\n".join(chunk.lines)).split("\n")
        below = _split_at_end_line(chunk, removals)
        is_first_round = not any(isinstance(part, ParsedReply) for part in parts)
        above = []
        if not chunk.heading and not is_prose:
            start = None
            if not has_headings and is_first_round:
                start = _start_without_heading(chunk.lines, has_thought, sections)
            above = chunk.lines[:start]
            chunk.lines = _strip_message_glyph(chunk.lines[len(above) :])
            has_loose_entries |= not has_end_line and any(map(is_entry, above))
        has_end_line |= chunk.has_end_line

        parts.append(_clean_outside("\n".join(above), notes, removals))
        parsed = _clean_round(chunk, notes, sections, is_file)
        if _is_blank(parsed):
            removals.add("\n".join(chunk.lines), "a blank round")
        else:
            parts.append(parsed)
        parts.append(_clean_outside("\n".join(below), notes, removals))
    return Paste(parts, removals, has_thought, titles, has_loose_entries, has_end_line)


def is_conversation(raw: str) -> bool:
    """Tell whether a paste that has no round has speakers, or is as long as a chat's answer."""
    return (
        re.search(_TURN_OF_A_CHAT, raw) is not None
        or len(raw.split()) >= _FEWEST_WORDS_OF_AN_ANSWER
    )


def _strip_echo_quotes(raw: str) -> str:
    """Take off the quotes that the `echo` of cmd.exe prints around its line."""
    quoted = re.fullmatch(r'"([^"\r\n]++)"\s*+', raw)
    return quoted[1] if quoted else raw


def _after_the_question(lines: list[str], removals: Removals) -> list[str]:
    """Drop the prompt, which stands under `You said:` when a whole page was selected."""
    asked = [
        number for number, line in enumerate(lines) if re.fullmatch(r"\W{0,7}You said:?", line)
    ]
    if not asked:
        return lines
    above = lines[: asked[0]]
    if any(is_structure(line) or is_heading(line) or round_heading(line) for line in above):
        return lines
    for number in range(asked[-1] + 1, len(lines)):
        if re.fullmatch(_SPEAKER, lines[number]):
            removals.add("\n".join(lines[:number]), "the chat's earlier messages")
            return lines[number:]
    return lines


def _drop_echoed_prompt(lines: list[str], removals: Removals) -> list[str]:
    """Drop an echo of the inline prompt: from its opening to the fence below its form."""
    start = next((at for at, line in enumerate(lines) if line.startswith(OPENINGS)), None)
    if start is None:
        return lines
    for end in range(start, len(lines)):
        if is_end_line(lines[end]) and any(map(has_placeholder, lines[start:end])):
            end += 2 if "".join(lines[end + 1 : end + 2]).startswith("```") else 1
            removals.add("\n".join(lines[start:end]), "an echo of the prompt")
            return lines[:start] + lines[end:]
    return lines


def _rejoin_sections_after_fence(chunks: list[Chunk]) -> None:
    """Give a round the sections that go on after its fence has closed too early."""
    for inside, after in pairwise(chunks):
        is_round = inside.has_content and (inside.heading or inside.fenced)
        if not is_round or after.heading or after.fenced or find_end_lines(inside.lines):
            continue
        end_lines = find_end_lines(after.lines)
        goes_on = is_structure if end_lines else is_label
        above_the_end = after.lines[: end_lines[-1]] if end_lines else after.lines
        if any(goes_on(line) for _, line in unfenced(above_the_end)):
            inside.lines += after.lines
            inside.ends_with_fence = False
            after.lines = []


def _split_at_end_line(chunk: Chunk, removals: Removals) -> list[str]:
    """End a chunk at its last end line, and return the lines below that."""
    end_lines = find_end_lines(chunk.lines)
    if not end_lines:
        return []
    removals.add_structure(" ".join(chunk.lines[number] for number in end_lines))
    below = chunk.lines[end_lines[-1] + 1 :]
    chunk.lines = [
        line for at, line in enumerate(chunk.lines[: end_lines[-1]]) if at not in end_lines
    ]
    chunk.has_end_line = True
    return below


def _have_their_own_lines(points: Collection[int], lines: Sequence[str]) -> bool:
    """Tell whether each of some points is named on a line that starts an entry."""
    if not points:
        return True
    return mentioned_points("\n".join(filter(is_entry, lines))).issuperset(points)


def _start_without_heading(
    lines: list[str], has_thought: bool, sections: Collection[str]
) -> int | None:
    """Find the first section or entry of a round that has no heading; None if there is none."""
    names = set(map(section_name, sections))
    starts = [
        number
        for number, line in unfenced(lines)
        if is_structure(line) or (names and section_name(line) in names)
    ]
    if has_thought:
        starts = _starts_after_thought(lines, starts)
    return _extend_round_upwards(lines, starts[0], has_thought) if starts else None


def _strip_message_glyph(lines: list[str]) -> list[str]:
    """Put a terminal's margin back in the place of the mark that opens its message."""
    if lines and lines[0][:1] in GLYPHS and "".join(lines[1:2])[:1] != lines[0][:1]:
        return [f" {lines[0][1:]}", *lines[1:]]
    return lines


def _extend_round_upwards(lines: list[str], start: int, has_thought: bool) -> int:
    """Move a round's start up to a table's header, or a section such as `### Context`."""
    while start and re.search(r"[|\t│┌├]", lines[start - 1]):
        start -= 1
    if has_thought:
        return start
    return next(
        (number for number, line in unfenced(lines[:start]) if line.startswith("### ")), start
    )


def _starts_after_thought(lines: list[str], starts: list[int]) -> list[int]:
    """Keep the starts that can be the answer's, when unmarked reasoning stands above it."""
    labels = [number for number in starts if is_label(lines[number])]
    responses = [number for number in labels if "responses" in lines[number].lower()]
    if labels:
        return responses[-1:] or labels
    markers = [number for number, line in enumerate(lines) if marks.THOUGHT.fullmatch(line)]
    below = range(max(markers, default=-1) + 1, len(lines))
    first = next((number for number in below if lines[number].strip()), None)
    return [number for number in starts if number == first]


def _clean_round(
    chunk: Chunk, notes: Notes, sections: Collection[str], is_file: Callable[[str], bool]
) -> ParsedReply:
    """Undo a chat's damage to one round, and see how it ends."""
    removals = Removals()
    lines = marks.remove_margin(chunk.lines)
    lines = _standardise_requests_heading(lines)
    lines = marks.restore_markdown(lines, sections, removals)
    lines = marks.rejoin_paths(_strip_marks(join_lines(lines), notes, removals), is_file)
    ending: Ending = "unmarked"
    if ends_inside_code(lines):
        ending = "open-code"
    elif chunk.has_end_line or chunk.ends_with_fence:
        ending = "marked"
    elif chunk.unclosed:
        ending = "open-fence"
    body = text_between(lines, 0, len(lines))
    return ParsedReply(chunk.heading, body, chunk.fenced, ending, removals)


def _standardise_requests_heading(lines: list[str]) -> list[str]:
    """Give the Requests heading its standard title, and keep its subheadings below it."""
    lines = list(lines)
    # Below `## New points`, a deeper heading would make each request a point.
    levels = [split_heading(line)[0] for _, line in unfenced(lines) if is_label(line)]
    marks = "##" if 1 in levels or 2 in levels else "###"
    requests_level = None  # set inside the section
    for number, line in list(unfenced(lines)):
        level, title = split_heading(line)
        if is_requests_heading(line):
            requests_level = level
            lines[number] = f"{marks} {REQUESTS}"
        elif level and requests_level and level > requests_level and not is_label(line):
            lines[number] = f"#### {title}"
        elif level:
            requests_level = None
    return lines


def _clean_outside(text: str, notes: Notes, removals: Removals) -> str:
    """Remove the citation marks and the dividing rules from the text around a round."""
    if not text:
        return ""
    lines = _strip_marks(textwrap.dedent(text), notes, removals)
    return re.sub(
        r"\A(?:\s*+[-*_─]{3,}+$)++|^[-*_─]{3,}+\s*+\Z", "", "\n".join(lines), flags=re.M
    ).strip("\n")


def _strip_marks(text: str, notes: Notes, removals: Removals) -> list[str]:
    """Split a text into lines without citation marks, with each footnote where its mark stood."""
    text, citation_marks = strip_citation_marks(marks.unescape_spaces(text))
    for mark in citation_marks:
        removals.add(mark, "citation marks")
    for key in notes:
        removals.add_structure(" ".join(re.findall(rf"\[{re.escape(key)}\]", text)))
    return join_lines([inline_footnotes(text, notes)]).split("\n")


def _is_blank(parsed: ParsedReply) -> bool:
    """Tell whether a round is a heading alone, or the blank round from the prompt."""
    lines = [line for line in parsed.body.split("\n") if not is_label(line) and line[:1] != "#"]
    if not any(map(has_placeholder, lines)):
        return not parsed.body.strip()
    filled = [line for line in lines if not is_untouched(line) and line != "- None"]
    return not any(map(is_structure, filled)) and (parsed.fenced or not filled)


def _titles(chunks: Sequence[Chunk]) -> Iterator[str]:
    """Yield the lines above the first round that are headings, or have a header's status below."""
    for chunk in chunks:
        if chunk.heading:
            return
        lines = [strip_chat_markup(line) for line in chunk.lines if line.strip()]
        for line, below in pairwise([*lines, ""]):
            level, title = split_heading(line)
            if level or re.match(r"(?i)\W*+status\W", below):
                yield strip_emphasis(title)
