"""From a raw paste to the rounds in it and the text around them, in the model's own words."""

import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from stage_discuss import limits
from stage_discuss.checks.preconditions import OPENINGS
from stage_discuss.markdown.footnotes import Notes, with_notes_inline
from stage_discuss.markdown.lines import is_heading, split_heading
from stage_discuss.markdown.marks import strip_citation_marks, unescape
from stage_discuss.markdown.text import join_lines, strip_emphasis
from stage_discuss.protocol.citations import REQUESTS
from stage_discuss.protocol.discussion import text_between
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.parse.placeholders import has_placeholder, is_untouched
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.replies.clean import layout, marks, reasoning
from stage_discuss.replies.clean.lines import (
    GLYPHS,
    is_entry,
    is_label,
    is_requests_heading,
    is_structure,
    round_heading,
    strip_chat_markup,
    unfenced,
)
from stage_discuss.replies.clean.wrappers import Chunk, Known, Splitter
from stage_discuss.replies.ending import ends_inside_code, find_end_lines, is_end_line
from stage_discuss.replies.removals import Removals

_SPEAKER = re.compile(r"\W{0,7}[\w .-]{1,30} (?:said|responded)(?::.*)?")
_TURN_OF_A_CHAT = re.compile(
    r"(?im)^\W{0,7}(?:[\w .-]{1,30} said|you|user|human|assistant)\W{0,3}:"
)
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
) -> Paste:
    """Find the rounds in a paste.

    `known` are the rounds in the file, and `sections` those that its mode requires.
    `read_by_the_user` are points that it answers, though perhaps only in its prose.

    Raises `reasoning.Unfinished` for a paste that ends inside its reasoning.
    """
    limits.check(max(raw.count("\n"), raw.count("\r")), limits.LINES, "lines")
    removals = Removals()
    lines = _after_the_question(marks.uncoloured(_without_echo_quotes(raw)), removals)
    lines = reasoning.without_reasoning(_without_prompt(lines, removals), removals)
    is_escaped = marks.is_escaped(lines)
    if is_escaped and any(line.lstrip().startswith("\\`\\`") for line in lines):
        # The fences are escaped too, so no code shows until the whole paste is undone.
        lines = unescape("\n".join(lines)).split("\n")
        is_escaped = False
    lines, notes = marks.take_footnotes(lines, removals)

    chunks = Splitter(known, removals).split(lines)
    limits.check(len(chunks), 3 * limits.ROUNDS, "rounds and fences")
    _rejoin_sections_after_fence(chunks)
    has_thought = any(reasoning.THOUGHT.fullmatch(line) for line in lines)
    titles = list(_titles(chunks))
    has_headings = any(chunk.heading for chunk in chunks)
    is_prose = not has_headings and not _have_their_own_lines(read_by_the_user, lines)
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
            chunk.lines = _without_glyph(chunk.lines[len(above) :])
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
    """Whether a paste that has no round has speakers, or is as long as a chat's answer."""
    return _TURN_OF_A_CHAT.search(raw) is not None or len(raw.split()) >= _FEWEST_WORDS_OF_AN_ANSWER


def _without_echo_quotes(raw: str) -> str:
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
        if _SPEAKER.fullmatch(lines[number]):
            removals.add("\n".join(lines[:number]), "the chat's earlier messages")
            return lines[number:]
    return lines


def _without_prompt(lines: list[str], removals: Removals) -> list[str]:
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
    """Whether each of some points is named on a line that starts an entry."""
    if not points:
        return True
    return mentioned_points("\n".join(filter(is_entry, lines))).issuperset(points)


def _start_without_heading(
    lines: list[str], has_thought: bool, sections: Collection[str]
) -> int | None:
    """Where a round starts that opens with a section or an entry; None when there is none."""
    names = set(map(section_name, sections))
    starts = [
        number
        for number, line in unfenced(lines)
        if is_structure(line) or (names and section_name(line) in names)
    ]
    if has_thought:
        starts = _starts_after_thought(lines, starts)
    return _with_what_belongs_above(lines, starts[0], has_thought) if starts else None


def _without_glyph(lines: list[str]) -> list[str]:
    """Put a terminal's margin back in the place of the mark that opens its message."""
    if lines and lines[0][:1] in GLYPHS and "".join(lines[1:2])[:1] != lines[0][:1]:
        return [f" {lines[0][1:]}", *lines[1:]]
    return lines


def _with_what_belongs_above(lines: list[str], start: int, has_thought: bool) -> int:
    """Move a round's start up to a table's header, or a section such as `### Context`."""
    while start and re.search(r"[|\t│┌├]", lines[start - 1]):
        start -= 1
    if has_thought:
        return start
    return next(
        (number for number, line in unfenced(lines[:start]) if line.startswith("### ")), start
    )


def _starts_after_thought(lines: list[str], starts: list[int]) -> list[int]:
    """Where the answer can start, when what was tried out may stand above it unmarked."""
    labels = [number for number in starts if is_label(lines[number])]
    responses = [number for number in labels if "responses" in lines[number].lower()]
    if labels:
        return responses[-1:] or labels
    markers = [number for number, line in enumerate(lines) if reasoning.THOUGHT.fullmatch(line)]
    below = range(max(markers, default=-1) + 1, len(lines))
    first = next((number for number in below if lines[number].strip()), None)
    return [number for number in starts if number == first]


def _clean_round(
    chunk: Chunk, notes: Notes, sections: Collection[str], is_file: Callable[[str], bool]
) -> ParsedReply:
    """Undo a chat's damage to one round, and see how it ends."""
    removals = Removals()
    lines = layout.dedented(chunk.lines)
    for number, line in list(unfenced(lines)):
        if is_requests_heading(line):
            lines[number] = f"### {REQUESTS}"
    lines = layout.restore_markdown(lines, sections, removals)
    lines = layout.rejoined_paths(_without_marks(join_lines(lines), notes, removals), is_file)
    ending: Ending = "unmarked"
    if ends_inside_code(lines):
        ending = "open-code"
    elif chunk.has_end_line or chunk.ends_with_fence:
        ending = "marked"
    elif chunk.unclosed:
        ending = "open-fence"
    body = text_between(lines, 0, len(lines))
    return ParsedReply(chunk.heading, body, chunk.fenced, ending, removals)


def _clean_outside(text: str, notes: Notes, removals: Removals) -> str:
    """Text from around a round, without citation marks and the rules that only set it off."""
    lines = _without_marks(textwrap.dedent(text), notes, removals)
    return re.sub(
        r"\A(?:\s*+[-*_─]{3,}+$)++|^[-*_─]{3,}+\s*+\Z", "", "\n".join(lines), flags=re.M
    ).strip("\n")


def _without_marks(text: str, notes: Notes, removals: Removals) -> list[str]:
    """A text's lines without citation marks, and with each footnote where its mark stood."""
    text, citation_marks = strip_citation_marks(marks.with_plain_spaces(text))
    for mark in citation_marks:
        removals.add(mark, "citation marks")
    for key in notes:
        removals.add_structure(" ".join(re.findall(rf"\[{re.escape(key)}\]", text)))
    return join_lines([with_notes_inline(text, notes)]).split("\n")


def _is_blank(parsed: ParsedReply) -> bool:
    """Whether a round is a heading alone, or the blank round from the prompt."""
    lines = [line for line in parsed.body.split("\n") if not is_label(line) and line[:1] != "#"]
    if not any(map(has_placeholder, lines)):
        return not parsed.body.strip()
    filled = [line for line in lines if not is_untouched(line)]
    return not any(map(is_structure, filled)) and (parsed.fenced or not filled)


def _titles(chunks: Sequence[Chunk]) -> Iterator[str]:
    """The lines above the first round that are headings, or have a header's status below."""
    for chunk in chunks:
        if chunk.heading:
            return
        lines = [strip_chat_markup(line) for line in chunk.lines if line.strip()]
        for line, below in pairwise([*lines, ""]):
            level, title = split_heading(line)
            if level or re.match(r"(?i)\W*+status\W", below):
                yield strip_emphasis(title)
