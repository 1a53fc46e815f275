"""Finding the questions that a round puts to the user."""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.markdown.blocks import Block, read_blocks
from stage_discuss.markdown.text import has_words, join_lines, strip_emphasis
from stage_discuss.protocol.ids import text_from
from stage_discuss.protocol.model import Section
from stage_discuss.protocol.parse.placeholders import is_untouched
from stage_discuss.protocol.parse.sections import read_sections, respell_headings, section_name
from stage_discuss.protocol.parse.segments import Segment, split_block
from stage_discuss.protocol.vocabulary import NOTHING, TO_THE_USER, USER_QUESTIONS_TITLE

_NOTHING = re.compile(rf"\W*+(?:{NOTHING})?\W*+(?:\. .*)?", re.IGNORECASE)
_MARKS = "[*_]{0,3}+"
_LABEL = (
    rf"(?i){_MARKS}(?:Q\d{{1,3}}{_MARKS}[:.)]?{_MARKS} {_MARKS})?"
    rf"(?:{TO_THE_USER}){_MARKS}(?P<aside> \([^()\n]{{1,60}}\))?{_MARKS} ?[:：]"
)


def read_user_questions(round_text: str) -> list[str]:
    """The questions that a round puts to the user, each without its label."""
    if "user" not in round_text.lower():
        return []
    lines = round_text.split("\n")
    respelled = respell_headings(lines)
    blocks = read_blocks(respelled).blocks
    section_at = {each.start: each for each in read_sections(respelled, blocks, len(lines))}

    questions: list[str] = []
    for around, group in _by_section(blocks, section_at):
        segments = [segment for block in group for segment in split_block(lines, block)]
        if any(section.kind == "answers" for section in around):
            continue  # there, `User:` says whom an answer is for
        if any(re.match(USER_QUESTIONS_TITLE, section_name(each.title)) for each in around):
            questions += _every_item(segments, lines)
        else:
            questions += _labelled_items(segments)
    texts = [_without_label(question) for question in questions]
    return [text for text in texts if not says_nothing(text) and not is_untouched(text)]


def says_nothing(text: str) -> bool:
    """Whether a text is `None.`, or another way of saying that a list is empty."""
    return _NOTHING.fullmatch(strip_emphasis(text)) is not None


def has_user_label(text: str) -> bool:
    """Whether an item starts with `For the user:` or `User:`."""
    return "user" in text[:30].lower() and re.match(_LABEL, text) is not None


def _by_section(
    blocks: Sequence[Block], section_at: dict[int, Section]
) -> Iterator[tuple[list[Section], list[Block]]]:
    """The blocks between one heading and the next, with the sections that they are in."""
    around: list[Section] = []
    group: list[Block] = []
    for block in blocks:
        if block.kind == "heading":
            yield around, group
            around = [section for section in around if section.end > block.start]
            around.append(section_at[block.start])
            group = []
        elif block.kind != "rule":
            group.append(block)
    yield around, group


def _every_item(segments: Sequence[Segment], lines: Sequence[str]) -> list[str]:
    """The questions in a section that is all for the user.

    Beside a list, prose that asks nothing is not a question. Code stays with its question.
    """
    has_list = any(segment.form == "item" for segment in segments)
    questions: list[str] = []
    for segment in segments:
        text = segment.text
        is_attachment = segment.form in (None, "row")  # code, HTML, a quote or a table
        if is_attachment:
            text = join_lines(lines[segment.start : segment.end])
        if is_attachment and questions:
            questions[-1] += f"\n{text}"
        elif segment.form == "item" or not has_list or re.search("[?？]", text):
            questions.append(text)
    return questions


def _labelled_items(segments: Sequence[Segment]) -> Iterator[str]:
    for segment in segments:
        if has_user_label(segment.text):
            yield segment.text
        elif segment.form == "line":
            yield from _from_labelled_line(segment.text)


def _from_labelled_line(paragraph: str) -> Iterator[str]:
    """A paragraph from its first line that has the user's label, if any has.

    Text that was selected in a browser has no bullets, so an item may start on any line.
    """
    lines = paragraph.split("\n")
    for number, line in enumerate(lines):
        if has_user_label(line) and line.lstrip("*_")[0].isupper():
            yield "\n".join(lines[number:])
            return


def _without_label(question: str) -> str:
    label = re.match(_LABEL, question)
    if label is None:
        return question
    rest = text_from(question, label.end())
    if label["aside"] and has_words(rest):
        rest = f"{label['aside']} {rest}"
    return rest.strip()
