"""What is left for the user to decide, wrapped for a terminal."""

import re
import shutil
from collections.abc import Iterator

import click
from rich.cells import cell_len, chop_cells

from stage_discuss.hints import command_line
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.lists import join_prose
from stage_discuss.markdown.paragraphs import paragraphs
from stage_discuss.markdown.text import one_line, shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Response
from stage_discuss.protocol.participants import name_list
from stage_discuss.protocol.questions import Question
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.to_decide import PointToDecide, ToDecide, closed_by_last_round
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views.wording import byline, latest_words, meaning, own_words, standing

_NARROWEST = 40


def terminal_width() -> int:
    return max(shutil.get_terminal_size().columns, _NARROWEST)


def wrap(text: str, width: int) -> list[str]:
    """Wrap text to a width, counting a wide character as two columns, unlike `textwrap`."""
    return [part for line in text.expandtabs().split("\n") for part in _wrap_line(line, width)]


def _wrap_line(text: str, width: int) -> list[str]:
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        if cell_len(lines[-1] + word) <= width:
            lines[-1] += word
            continue
        if not lines[-1]:
            lines.pop()
        lines += chop_cells(word.lstrip(" "), width)
    return lines


class Screen:
    """Collects the lines of one screen, to be printed at once."""

    def __init__(self, has_colour: bool) -> None:
        self.has_colour = has_colour
        self.width = terminal_width()
        self.lines: list[str] = []

    def styled(self, text: str, style: str | None) -> str:
        """Escape a text's control characters, and style it `bold`, `dim` or in a colour."""
        text = escape_controls(text)
        if not self.has_colour or style is None:
            return text
        if style in ("bold", "dim"):
            return click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
        return click.style(text, fg=style)

    def line(self, text: str = "", style: str | None = None) -> None:
        """Add a line. It is never wrapped, so that a path or a command can be copied."""
        self.lines.append(self.styled(text, style))

    def paragraph(self, text: str, style: str | None = None, indent: int = 0) -> None:
        """Add a text, wrapped to the terminal's width."""
        for line in wrap(escape_controls(one_line(text)), self.width - indent):
            self.line(" " * indent + line, style)

    def text(self) -> str:
        return "\n".join(line.rstrip() for line in self.lines).rstrip() + "\n"


HEADING = "For you to decide:"
FOR_AN_AGENT = "the user can overrule it: {command}"  # a `how_to_overrule` for `closing_lines`

_WIDEST = 100  # columns
_LONGEST_POINT = 300  # characters
_LONGEST_RESPONSE = 160  # characters


class DecisionPrinter:
    """Lays out the questions and points that are left to decide. It returns the text."""

    def __init__(self, discussion: Discussion) -> None:
        self.discussion = discussion
        self.width = min(terminal_width(), _WIDEST)

    def whole_list(self, to_decide: ToDecide) -> str:
        parts = [*map(self.question, to_decide.questions), *map(self.point, to_decide.points)]
        return "\n\n".join(parts)

    def question(self, question: Question) -> str:
        number = self.discussion.number_of(question.round)
        title = self.wrapped(f"Question for you (Round {number}, {question.who}):", indent=0)
        return "\n".join([title, *self.in_full(question.text)])

    def point(self, item: PointToDecide) -> str:
        """Write a point with its standing, each side's last words, and what it replaces."""
        trail = item.trail
        lines = [f"{trail.point.id}: {standing(trail)}"]
        is_alone = len(self.discussion.present) == 1
        if item.is_candidate or is_alone:
            lines += self.in_full(trail.point.text)
        else:
            lines.append(
                self.wrapped(shorten(join_prose(trail.point.text), _LONGEST_POINT), hanging=0)
            )
        lines += map(self.wrapped, self._sides(item))
        if any(line.endswith("…") for line in lines):
            lines.append(f"  `discuss show {trail.point.id}` has the rest.")
        for old in item.replaced:
            claim = shorten(join_prose(old.point.claim), _LONGEST_RESPONSE)
            lines.append(self.wrapped(f"Replaces {old.point.id} ({old.standing_word}): {claim}"))
        return "\n".join(lines)

    def _sides(self, item: PointToDecide) -> Iterator[str]:
        trail = item.trail
        for response in latest_words(trail, "for") + latest_words(trail, "against"):
            words = shorten(join_prose(own_words(trail, response)), _LONGEST_RESPONSE)
            yield f"{_side_label(trail, response)} ({byline(self.discussion, response)}): {words}"
        if item.not_answered_by:
            yield f"Not answered yet by {name_list(item.not_answered_by)}."

    def in_full(self, text: str) -> Iterator[str]:
        """Wrap a text without shortening it. Each list item and paragraph starts a new line."""
        for paragraph in paragraphs(text):
            if paragraph.is_verbatim:  # never wrapped, so that a command can be copied
                yield escape_controls(" " * (paragraph.indent + 2) + paragraph.text).rstrip()
            elif paragraph.text:
                yield self.wrapped(paragraph.text, paragraph.indent + 2, len(paragraph.marker))

    def wrapped(self, text: str, indent: int = 2, hanging: int = 2) -> str:
        """Escape, wrap and indent a text. Lines after the first are indented `hanging` more."""
        indent = min(indent, self.width // 2)
        lines = wrap(escape_controls(text), self.width - indent - hanging)
        separator = "\n" + " " * (indent + hanging)
        return " " * indent + separator.join(lines)


def _side_label(trail: Trail, response: Response) -> str:
    word = meaning(trail, response)
    if word in ("agree", "maintain"):
        return "For"
    if response.who == trail.point.author:
        return "Its author"
    return "Against" if word == "refute" else "In doubt"


def closing_lines(
    snapshot: Snapshot, how_to_overrule: str = "overrule it: {command}"
) -> Iterator[str]:
    """Say what the newest round closed, and how to overrule it."""
    discussion = snapshot.discussion
    closings = closed_by_last_round(discussion) if discussion.is_open else []
    if not closings:
        return
    printer = DecisionPrinter(discussion)
    for trail, agreements in closings:
        claim = shorten(join_prose(trail.point.claim), _LONGEST_RESPONSE)
        yield printer.wrapped(f"{trail.point.id} says: {claim}", indent=0)
        for response in agreements:
            source = byline(discussion, response)
            yield f"{trail.point.id} is {trail.standing_word} on these words ({source}):"
            yield from printer.in_full(response.text)

    reading = f"--read {closings[-1].trail.point.id}=hold"
    command = command_line(snapshot, "add", "--last", reading)
    yield f"If that is not plain agreement, {how_to_overrule.format(command=command)}"
