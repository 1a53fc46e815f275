"""Finding a reply's Requests section, wherever it stands, and telling whether it stands alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.evidence.request_lines import IsPath, is_clearly_a_request, is_search_line
from stage_discuss.markdown.blocks import fence_marks, split_heading
from stage_discuss.markdown.lists import read_marker, strip_marker
from stage_discuss.markdown.text import has_words, join_lines
from stage_discuss.protocol.citations import REQUESTS, request_line_numbers
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.entries import read_user_questions, says_nothing
from stage_discuss.protocol.model import Section
from stage_discuss.protocol.parse import parse_body
from stage_discuss.protocol.questions import unanswered_messages
from stage_discuss.protocol.stances import read_verdict
from stage_discuss.replies.lines import is_label, is_requests_heading, unfenced
from stage_discuss.replies.normalise import restate
from stage_discuss.replies.split import ParsedReply, Paste

_MOST_LINES = 200


class RequestsAlone(NamedTuple):
    """A reply that only asks to see code."""

    lines: list[str]
    other_words: str
    has_heading: bool = True


def move_requests_into_round(paste: Paste, parsed: ParsedReply) -> tuple[Paste, ParsedReply]:
    """Move a Requests section that stands above a round, or below its end line, into it."""
    parts = list(paste.parts)
    body = parsed.body
    for index, part in enumerate(parts):
        if not isinstance(part, str):
            continue
        lines = part.split("\n")
        start = next((at for at, line in unfenced(lines) if is_requests_heading(line)), None)
        if start is not None:
            end = start + 1 + _length_of_list(lines[start + 1 :])
            body += f"\n\n### {REQUESTS}\n{join_lines(lines[start + 1 : end])}"
            parts[index] = join_lines([*lines[:start], *lines[end:]])
    moved = parsed._replace(body=body)
    return paste._replace(parts=[moved if part is parsed else part for part in parts]), moved


def _length_of_list(lines: Sequence[str]) -> int:
    """Count the lines up to the end of the last list item, or else those of the first paragraph."""
    length = 0
    for number, line in enumerate(lines):
        if is_label(line) or split_heading(line)[0] in (1, 2, 3):
            break
        goes_on = line.strip() and (number == length or not length)
        if read_marker(line) or fence_marks(line) or is_search_line(line) or goes_on:
            length = number + 1
    return length


def find_requests_without_heading(paste: Paste, is_tracked: IsPath) -> RequestsAlone | None:
    """Read a paste without a round as requests, if it has a `search:` or lists a path."""
    if paste.rounds:
        return None
    text = "\n".join(part for part in paste.parts if isinstance(part, str))
    lines = re.sub(r"(?im)^\W*+requests?\W*?(?:: |$)", "", text).split("\n")
    is_labelled = lines != text.split("\n")
    asking = [line for line in lines[:_MOST_LINES] if _asks(line, is_tracked)]
    if not asking and not (is_labelled and any(map(is_tracked, text.split()[:_MOST_LINES]))):
        return None
    prose = [line for line in lines if not read_marker(line) and line not in asking]
    return RequestsAlone(lines, join_lines(prose), has_heading=False)


def _asks(line: str, is_tracked: IsPath) -> bool:
    spans = re.findall(r"`([^`]*[./][^`]*)`", line) if read_marker(line) else []
    return is_clearly_a_request(line, is_tracked) or any(map(is_tracked, spans))


def find_requests_alone(
    discussion: Discussion, parsed: ParsedReply, paste: Paste, owes_stances: bool
) -> RequestsAlone | None:
    """Read a reply's requests, if it would be no round without them."""
    if REQUESTS not in parsed.body:
        return None
    body = restate(parsed.body, discussion.points, "").text
    content = parse_body(body, discussion.points)
    lines = body.split("\n")
    asking = request_line_numbers(content.sections)
    section = [lines[number] for number in sorted(asking)]
    if all(says_nothing(strip_marker(line)) and "/" not in line for line in section):
        return None

    # "P1: I must see the code first" has no verb, so it is a reason and no response.
    if any(entry.kind == "point" or read_verdict(entry.text).verb for entry in content.entries):
        return None
    if _fills_a_section_of_a_round(parsed, lines, content.sections):
        return None

    outside = [line for at, line in enumerate(lines) if at not in asking and not is_label(line)]
    said = join_lines([*outside, *section[_length_of_list(section) :]])
    # Someone who owes no stance may write a round that only asks the user, or answers them.
    answers_user = parsed.heading and has_words(said) and unanswered_messages(discussion)
    if not owes_stances and (answers_user or read_user_questions(body)):
        return None
    around = [part for part in paste.parts if isinstance(part, str)]
    return RequestsAlone(section, "\n\n".join(filter(str.strip, [*around, said])))


def _fills_a_section_of_a_round(
    parsed: ParsedReply, lines: Sequence[str], sections: Sequence[Section]
) -> bool:
    """Tell whether the chat wrote under a heading such as Answers or Questions."""
    written = parsed.body.split("\n")  # before `restate` adds any heading of its own
    if not any(is_label(line) and not is_requests_heading(line) for line in written):
        return False
    asking = request_line_numbers(sections)
    for section in sections:
        own_lines = (lines[at] for at in range(section.start + 1, section.end) if at not in asking)
        if section.kind != "other" and not says_nothing(join_lines(own_lines)):
            return True
    return False
