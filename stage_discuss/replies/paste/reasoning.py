"""Taking off a model's reasoning. Positions that it tried out in there do not count."""

import re

from stage_discuss.replies.paste.lines import is_structure, round_heading, unfenced

_TAGS = "think|thinking|thought|reasoning"
_OPENER = re.compile(rf"\s*+(?:<(?:{_TAGS})>|Thinking(?:\.\.\.|…)\s*+$)")
_CLOSE = rf"(?:</(?:{_TAGS})>|(?:\.\.\.|…)done thinking\.?)"
_CLOSER = re.compile(rf"^\s*+{_CLOSE}|(?<!`){_CLOSE}(?=\s*+(?:$|#))")
_ANY_CLOSER = re.compile(rf"(?<!`){_CLOSE}")
THOUGHT = re.compile(r"\W{0,4}(?:Thought|Reasoned) for (?:\d[\w ]{0,20}|a [\w ]{1,20})\W{0,4}")


class Unfinished(Exception):
    """The reply ends inside its reasoning."""


def without_reasoning(lines: list[str]) -> list[str]:
    for _ in range(20):
        rest = _after_block(lines)
        if rest is None:
            break
        lines = rest
    return lines


def _after_block(lines: list[str]) -> list[str] | None:
    for number, line in enumerate(lines):
        if _OPENER.match(line):
            return _after_opened(lines, number)
        if round_heading(line) or is_structure(line):
            break
    return _after_lone_closer(lines)


def _after_opened(lines: list[str], start: int) -> list[str] | None:
    for form in (_CLOSER, _ANY_CLOSER):
        for number, line in enumerate(lines[start:], start):
            if closer := form.search(line):
                return [line[closer.end() :], *lines[number + 1 :]]
    if "<" in lines[start]:
        raise Unfinished
    return None  # `Thinking...` alone is only a sign of progress


def _after_lone_closer(lines: list[str]) -> list[str] | None:
    """Often only the closing tag arrives. One that a round merely talks about stays."""
    closers = [(n, found) for n, line in enumerate(lines) if (found := _CLOSER.search(line))]
    if not closers:
        return None
    outside = {number for number, _ in unfenced(lines)}
    for number, closer in closers[:20]:
        rest = [lines[number][closer.end() :], *lines[number + 1 :]]
        if any(map(round_heading, lines[:number])):
            # A draft may stand in the reasoning, but then the real round follows.
            if any(map(round_heading, rest)):
                return rest
        elif number in outside or not any(map(is_structure, lines[:number])):
            return rest
    return None
