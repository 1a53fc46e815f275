"""From a raw paste to the rounds in it, in the model's own words."""

import re
from collections.abc import Callable, Collection
from itertools import pairwise
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.text import has_words, join_lines, shorten
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.parse.placeholders import has_placeholder, is_untouched
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.replies.paste import ending, layout, marks, reasoning, wrappers
from stage_discuss.replies.paste.lines import GLYPHS, is_label, is_structure, unfenced

_SPEAKER = re.compile(r"\W{0,7}[\w .-]{1,30} (?:said|responded)(?::.*)?")


class ParsedReply(NamedTuple):
    """One round in a paste."""

    heading: RoundHeading | None
    body: str
    fenced: bool
    cut_off: ending.CutOff | None
    removed: list[str]


class Paste(NamedTuple):
    rounds: list[ParsedReply]
    removed: list[str]
    thought: bool  # reasoning may stand in it, with nothing to mark its end
    unfinished: bool = False  # it ends inside its reasoning


def clean(
    raw: str,
    known: wrappers.Known = (),
    sections: Collection[str] = (),
    is_file: Callable[[str], bool] = lambda path: False,
) -> Paste:
    """`known` are the rounds in the file, and `sections` those that its mode requires."""
    limits.check(max(raw.count("\n"), raw.count("\r")), limits.LINES, "lines")
    lines, removed = _after_the_question(marks.uncoloured(raw)), []
    try:
        answer = reasoning.without_reasoning(lines)
    except reasoning.Unfinished:
        return Paste([], [], False, unfinished=True)
    removed += ["the model's reasoning"] * (answer != lines)
    is_escaped = marks.is_escaped(answer)
    removed += ["an editor's escapes"] * is_escaped
    if is_escaped and any(line.lstrip().startswith("\\`\\`") for line in answer):
        # The fences are escaped too, so no code shows until the whole paste is undone.
        answer, is_escaped = marks.unescaped("\n".join(answer), True).split("\n"), False
    lines, addresses = marks.take_definitions(answer)
    chunks = wrappers.split(lines, known)
    limits.check(len(chunks), 3 * limits.ROUNDS, "rounds and fences")
    _rejoin_spill(chunks)
    thought = any(reasoning.THOUGHT.fullmatch(line) for line in lines)
    chosen = [chunk for chunk in chunks if chunk.heading] or _headless(chunks, thought, sections)
    outside = [line for chunk in chunks if not chunk.heading for line in chunk.lines]
    if has_words(around := " ".join(outside)):
        removed.append(f"the words around the round ({shorten(around, 40)!r})")
    for chunk in chosen if is_escaped else ():
        chunk.lines = marks.unescaped("\n".join(chunk.lines), True).split("\n")
    rounds = [_written(chunk, addresses, sections, is_file) for chunk in chosen]
    return Paste([written for written in rounds if not _is_blank(written)], removed, thought)


def _after_the_question(lines: list[str]) -> list[str]:
    """A whole page that was selected holds the prompt too, under `You said:`."""
    asked = [n for n, line in enumerate(lines) if re.fullmatch(r"\W{0,7}You said:?", line)]
    if not asked or any(map(is_structure, lines[: asked[0]])):
        return lines
    after = range(asked[-1] + 1, len(lines))
    return lines[next((n for n in after if _SPEAKER.fullmatch(lines[n])), 0) :]


def _rejoin_spill(chunks: list[wrappers.Chunk]) -> None:
    """A round whose sections go on after its fence has closed keeps them."""
    for inside, after in pairwise(chunks):
        first = next((line for line in after.lines if line.strip()), "")
        spills = is_structure(first) or any(is_label(line) for _, line in unfenced(after.lines))
        if (
            inside.heading
            and inside.has_content
            and not after.heading
            and not after.fenced
            and spills
        ):
            inside.lines += after.lines
            after.lines = []


def _headless(
    chunks: list[wrappers.Chunk], thought: bool, sections: Collection[str]
) -> list[wrappers.Chunk]:
    """Without a heading, the round starts at its first section or entry."""
    found, names = [], set(map(section_name, sections))
    for chunk in chunks:
        lines = chunk.lines
        starts = [
            number
            for number, line in unfenced(lines)
            if is_structure(line) or (names and section_name(line) in names)
        ]
        for start in (_after_thought(lines, starts) if thought else starts)[:1]:
            while start and re.search(r"[|\t│┌├]", lines[start - 1]):
                start -= 1  # a table's header
            chunk.lines, lines = lines[:start], lines[start:]
            if lines[0][:1] in GLYPHS and "".join(lines[1:2])[:1] != lines[0][0]:
                lines[0] = f" {lines[0][1:]}"  # a terminal's mark, in the place of its margin
            found.append(wrappers.Chunk(None, chunk.fenced, lines, True, chunk.unclosed))
    return found


def _after_thought(lines: list[str], starts: list[int]) -> list[int]:
    """Where the answer can start, when what was tried out may stand above it unmarked."""
    labels = [number for number in starts if is_label(lines[number])]
    marker = max((n for n, x in enumerate(lines) if reasoning.THOUGHT.fullmatch(x)), default=-1)
    first = next((n for n in range(marker + 1, len(lines)) if lines[n].strip()), None)
    responses = [number for number in labels if "responses" in lines[number].lower()]
    return responses[-1:] or labels or [number for number in starts if number == first]


def _written(
    chunk: wrappers.Chunk,
    addresses: dict[str, str],
    sections: Collection[str],
    is_file: Callable[[str], bool],
) -> ParsedReply:
    removed = ["the fence around it"] * chunk.fenced
    lines, chat = layout.dedented(chunk.lines), list[str]()
    if not chunk.fenced or any("Sign as" in line for line in lines):
        lines, chat = ending.without_chat(lines)
    text = join_lines(layout.relaid(lines, sections))
    removed += ["a page's or terminal's layout"] * (text != join_lines(chunk.lines[: len(lines)]))
    text = marks.unescaped(text, False)
    body = join_lines(marks.without_citation_marks(text).split("\n"))
    removed += ["citation marks"] * (body != text)
    if has_words(after := " ".join(chat)):
        removed.append(f"the words after the round ({shorten(after, 40)!r})")
    lines = layout.rejoined_paths(marks.with_addresses(body, addresses).split("\n"), is_file)
    lost_marks = body[-20:] != text[-20:]
    cut = (
        ending.CutOff("the fence around it never closes")
        if chunk.unclosed
        else ending.cut_off(lines, lost_marks)
    )
    return ParsedReply(chunk.heading, "\n".join(lines), chunk.fenced, cut, removed)


def _is_blank(written: ParsedReply) -> bool:
    """A heading alone, or the blank round from the prompt."""
    lines = [line for line in written.body.split("\n") if not (is_label(line) or line[:1] == "#")]
    filled = [line for line in lines if not is_untouched(line)]
    if any(map(has_placeholder, lines)):
        return not any(map(is_structure, filled)) and (written.fenced or not filled)
    return not written.body.strip()
