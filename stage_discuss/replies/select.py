"""From a raw paste to the rounds in it, in the model's own words."""

import dataclasses
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.footnotes import Notes, with_notes_inline
from stage_discuss.markdown.lines import is_heading, split_heading
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import join_lines, strip_emphasis
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.parse.placeholders import has_placeholder, is_untouched
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.replies.clean import layout, marks, reasoning
from stage_discuss.replies.clean.lines import (
    GLYPHS,
    is_entry,
    is_label,
    is_structure,
    round_heading,
    strip_chat_markup,
    unfenced,
)
from stage_discuss.replies.clean.wrappers import Chunk, Known, Splitter
from stage_discuss.replies.ending import (
    CutOff,
    find_cut_off,
    postscript_start,
    without_footer,
    without_next_prompt,
    without_offer,
)
from stage_discuss.replies.removals import Removals

_SPEAKER = lazy_pattern(r"\W{0,7}[\w .-]{1,30} (?:said|responded)(?::.*)?")
_TURN_OF_A_CHAT = lazy_pattern(
    r"(?im)^\W{0,7}(?:[\w .-]{1,30} said|you|user|human|assistant)\W{0,3}:"
)
_FEWEST_WORDS_OF_AN_ANSWER = 40


class ParsedReply(NamedTuple):
    """One round in a paste."""

    heading: RoundHeading | None
    body: str
    fenced: bool
    cut_off: CutOff | None
    removals: Removals


class Paste(NamedTuple):
    """The rounds in a paste, and what stood around them."""

    rounds: list[ParsedReply]
    removals: Removals  # those outside any round
    has_unmarked_reasoning: bool  # nothing shows where it ends
    titles: Sequence[str] = ()  # those that stand above its rounds, as a discussion's would
    has_loose_entries: bool = False  # points or responses stand outside every round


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
    lines = reasoning.without_reasoning(lines, removals)
    is_escaped = marks.is_escaped(lines)
    if is_escaped and any(line.lstrip().startswith("\\`\\`") for line in lines):
        # The fences are escaped too, so no code shows until the whole paste is undone.
        lines = marks.unescaped("\n".join(lines)).split("\n")
        is_escaped = False
    lines, notes = marks.take_footnotes(lines, removals)

    chunks = Splitter(known, removals).split(lines)
    limits.check(len(chunks), 3 * limits.ROUNDS, "rounds and fences")
    _rejoin_sections_after_fence(chunks)
    _keep_postscript(chunks, known, removals)
    has_thought = any(reasoning.THOUGHT.fullmatch(line) for line in lines)
    chosen = [chunk for chunk in chunks if chunk.heading]
    if chosen or _have_their_own_lines(read_by_the_user, lines):
        chosen = chosen or _rounds_without_heading(chunks, has_thought, sections)
        titles = list(_titles(chunks))
    else:  # the answer is in the prose, so all of the paste is the round
        titles = list(_titles(chunks))
        chosen = [Chunk(None, lines=[line for chunk in chunks for line in chunk.lines])]
        chunks = []
    loose_lines = (line for chunk in chunks if not chunk.heading for line in chunk.lines)
    has_loose_entries = any(map(is_entry, loose_lines))
    for chunk in chunks:
        if not chunk.heading:
            removals.add("\n".join(chunk.lines), "the words around the round")

    rounds = []
    for chunk in chosen:
        if is_escaped:
            chunk.lines = marks.unescaped("\n".join(chunk.lines)).split("\n")
        parsed = _clean_round(chunk, notes, sections, is_file)
        if _is_blank(parsed):
            removals.add("\n".join([*chunk.lines, *chunk.postscript]), "a blank round")
        else:
            rounds.append(parsed)
    return Paste(rounds, removals, has_thought, titles, has_loose_entries)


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


def _rejoin_sections_after_fence(chunks: list[Chunk]) -> None:
    """Give a round the sections that go on after its fence has closed."""
    for inside, after in pairwise(chunks):
        if not _is_round(inside) or after.heading or after.fenced:
            continue
        first = next((line for line in after.lines if line.strip()), "")
        if is_structure(first) or any(is_label(line) for _, line in unfenced(after.lines)):
            inside.lines += after.lines
            after.lines = []


def _keep_postscript(chunks: list[Chunk], known: Known, removals: Removals) -> None:
    """Keep what follows the last round's fence, from the first code or mention of a point on."""
    rounds = [at for at, chunk in enumerate(chunks) if _is_round(chunk)]
    if not rounds or not chunks[rounds[-1]].fenced or rounds[-1] + 1 == len(chunks):
        return
    inside, after = chunks[rounds[-1] : rounds[-1] + 2]
    is_echo = inside.heading is not None and inside.heading[:2] in known
    if after.heading or is_echo:
        return
    lines = without_footer(without_next_prompt(after.lines, removals), removals)
    start = postscript_start(lines)
    after.lines = lines[:start]
    if start < len(lines):
        inside.postscript = without_offer(lines[start:], removals)


def _is_round(chunk: Chunk) -> bool:
    return chunk.has_content and (chunk.heading is not None or chunk.fenced)


def _have_their_own_lines(points: Collection[int], lines: Sequence[str]) -> bool:
    """Whether each of some points is named on a line that starts an entry."""
    if not points:
        return True
    return mentioned_points("\n".join(filter(is_entry, lines))).issuperset(points)


def _rounds_without_heading(
    chunks: list[Chunk], has_thought: bool, sections: Collection[str]
) -> list[Chunk]:
    """Split off rounds that start at a section or an entry. Each chunk keeps what is above."""
    found = []
    names = set(map(section_name, sections))
    for chunk in chunks:
        lines = chunk.lines
        starts = [
            number
            for number, line in unfenced(lines)
            if is_structure(line) or (names and section_name(line) in names)
        ]
        if has_thought:
            starts = _starts_after_thought(lines, starts)
        if not starts:
            continue
        start = _with_what_belongs_above(lines, starts[0], has_thought)
        chunk.lines = lines[:start]
        body = lines[start:]
        if body[0][:1] in GLYPHS and "".join(body[1:2])[:1] != body[0][0]:
            body[0] = f" {body[0][1:]}"  # a terminal's mark, in the place of its margin
        found.append(dataclasses.replace(chunk, lines=body, has_content=True))
    return found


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
    """Undo a chat's damage to one round, and see whether it was cut off."""
    removals = Removals()
    lines = without_next_prompt(layout.dedented(chunk.lines), removals)
    if not chunk.fenced:
        lines = without_footer(lines, removals)
    text = marks.with_plain_spaces(join_lines(layout.restore_markdown(lines, sections, removals)))
    body = join_lines(marks.without_citation_marks(text, removals).split("\n"))
    lost_closing_marks = body[-20:] != text[-20:]
    for key in notes:
        removals.add_structure(" ".join(re.findall(rf"\[{re.escape(key)}\]", body)))
    lines = with_notes_inline(body, notes).split("\n")
    if not chunk.fenced:
        lines = without_offer(lines, removals)
    lines = layout.rejoined_paths(lines, is_file)

    if chunk.unclosed:
        cut_off: CutOff | None = CutOff("the fence around it never closes")
    else:
        cut_off = find_cut_off(lines, lost_closing_marks)
    if chunk.postscript:
        postscript = marks.without_citation_marks("\n".join(chunk.postscript), removals)
        lines += ["", "### Postscript", postscript]
    return ParsedReply(chunk.heading, "\n".join(lines), chunk.fenced, cut_off, removals)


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
