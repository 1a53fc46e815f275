"""What the page's first card shows of the rounds, beside the points and the user's questions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stage_discuss.markdown.lists import MARKER, strip_marker
from stage_discuss.markdown.text import has_words
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.entries import read_user_questions, says_nothing
from stage_discuss.protocol.model import Round, Section
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import prose_of, unknown_sections, user_message


class Part(NamedTuple):
    """One section of a round. The round's text outside these sections has an empty title."""

    round: Round
    title: str
    text: str
    is_expanded: bool = False


def other_parts(discussion: Discussion) -> Iterator[Part]:
    """Yield the rounds' parts, the newest first. Only the last round's questions are expanded.

    Each model's last round is there whole. Earlier rounds give their questions and their unknown
    sections until the user next writes, since an unknown heading may be "Questions" in Korean.
    """
    seen: set[Participant] = set()
    has_user_written = False
    for round_ in reversed(discussion.rounds):
        if round_.signer.is_user:
            has_user_written = has_user_written or bool(user_message(round_))
            continue
        is_last_of_all = not seen
        is_last_of_signer = round_.signer not in seen
        seen.add(round_.signer)
        if has_user_written and not is_last_of_signer:
            continue
        sections = _sections_without_entries(round_)
        for section in sections if is_last_of_signer else _may_ask_the_user(round_):
            if text := _without_user_questions(section.title, discussion.body(section)):
                is_expanded = is_last_of_all and section.kind == "questions"
                yield Part(round_, section.title, text, is_expanded)
        if is_last_of_signer:
            rest = prose_of(round_, ("responses", "points"), leave_out=sections)
            if has_words(rest):
                yield Part(round_, "", rest)


def _sections_without_entries(round_: Round) -> list[Section]:
    """List the outermost sections that hold no point and no response."""
    found: list[Section] = []
    for section in round_.sections:
        is_inside_another = found and section.start < found[-1].end
        if not is_inside_another and not round_.has_entry_in(section):
            found.append(section)
    return found


def _may_ask_the_user(round_: Round) -> list[Section]:
    questions = [
        section
        for section in round_.sections
        if section.kind == "questions" and "other side" not in section.title.lower()
    ]
    return [*questions, *unknown_sections(round_)]


def _without_user_questions(title: str, body: str) -> str:
    """Leave out the items that the card shows as questions, and a mere `None`."""
    if says_nothing(strip_marker(body.strip())):
        return ""
    if read_user_questions(f"### {title}\n{body}"):
        items = re.split(rf"\n(?={MARKER})", body)
        body = "\n".join(item for item in items if not read_user_questions(f"### {title}\n{item}"))
    return body if has_words(body) else ""
