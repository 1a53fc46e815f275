"""Taking off a model's reasoning. Positions that it tried out in there do not count."""

import re

from stage_discuss.replies.clean.lines import is_structure, round_heading, unfenced
from stage_discuss.replies.removals import Removals

# A chat's line such as `Thought for 5s`, which does not show where the reasoning ends.
THOUGHT = re.compile(r"\W{0,4}(?:Thought|Reasoned) for (?:\d[\w ]{0,20}|a [\w ]{1,20})\W{0,4}")

_TAG = r"(?:\w{1,20}:)?(?:think|thinking|thought|reasoning)"
_OPENER = re.compile(rf"\s*+(?:(?P<tag><{_TAG}>|\[THINK\])|Thinking(?:\.\.\.|…)\s*+$)")
_CLOSE = rf"(?:</{_TAG}>|\[/THINK\]|(?:\.\.\.|…)done thinking\.?)"
_CLOSER = re.compile(rf"^\s*+{_CLOSE}|(?<!`){_CLOSE}(?=\s*+(?:$|#))")
_ANY_CLOSER = re.compile(rf"(?<!`){_CLOSE}")
_MOST_BLOCKS = 20

_Position = tuple[int, int]  # a line and a column


class Unfinished(Exception):
    """The reply ends inside its reasoning."""


def without_reasoning(lines: list[str], removals: Removals) -> list[str]:
    """Take off the reasoning above a reply. Raises `Unfinished` if its tag never closes."""
    for _ in range(_MOST_BLOCKS):
        end = _end_of_reasoning(lines)
        if end is None:
            break
        number, column = end
        removals.add("\n".join([*lines[:number], lines[number][:column]]), "the model's reasoning")
        lines = [lines[number][column:], *lines[number + 1 :]]
    return lines


def _end_of_reasoning(lines: list[str]) -> _Position | None:
    for number, line in enumerate(lines):
        if opener := _OPENER.match(line):
            end = _next_closer(lines, number)
            if end is None and opener["tag"]:  # `Thinking...` alone is only a sign of progress
                raise Unfinished
            return end
        if round_heading(line) or is_structure(line):
            break
    return _lone_closer(lines)


def _next_closer(lines: list[str], start: int) -> _Position | None:
    for pattern in (_CLOSER, _ANY_CLOSER):
        for number in range(start, len(lines)):
            if closer := pattern.search(lines[number]):
                return number, closer.end()
    return None


def _lone_closer(lines: list[str]) -> _Position | None:
    """Find a closing tag that came alone, as is common, but not one that a round talks about."""
    searched = ((number, _CLOSER.search(line)) for number, line in enumerate(lines))
    closers = [(number, found.end()) for number, found in searched if found]
    if not closers:
        return None
    outside = {number for number, _ in unfenced(lines)}
    for number, column in closers[:_MOST_BLOCKS]:
        above = lines[:number]
        below = [lines[number][column:], *lines[number + 1 :]]
        if any(map(round_heading, above)):
            # The model may try out a round in its reasoning, but then the real one follows.
            if any(map(round_heading, below)):
                return number, column
        elif number in outside or not any(map(is_structure, above)):
            return number, column
    return None
