"""The questions that models put to the user, and the user's answers."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import NamedTuple

from stage_discuss.markdown.text import has_words, join_lines
from stage_discuss.protocol.citations import REQUESTS
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.edits import POSTSCRIPT
from stage_discuss.protocol.entries import read_user_questions
from stage_discuss.protocol.headings import section_name
from stage_discuss.protocol.ids import ID
from stage_discuss.protocol.model import Round, Section
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.vocabulary import BARE_RULING, SectionKind

NO_FINDINGS = (
    rf"(?im)^(?P<lead>[-*_ ]*+(?:{ID}\W++)?)"
    r"(?P<words>no (?:new |further )?findings)(?=[*_]*+(?:[.;:!]|$| [—–-]))"
)
_STANDARD_SECTIONS: Container[SectionKind] = (
    "responses",
    "points",
    "questions",
    "answers",
    "context",
)


class Question(NamedTuple):
    round: int  # a position
    who: Participant
    text: str
    answer: str  # the user's next message; empty while there is none


@lru_cache(maxsize=2)
def questions_to_user(discussion: Discussion) -> list[Question]:
    """List every question that a model has put to the user, answered or not, the oldest first."""
    questions: list[Question] = []
    next_message = ""
    for round_ in reversed(discussion.rounds):
        if round_.signer.is_user:
            next_message = user_message(round_) or next_message
            continue
        for text in reversed(read_user_questions(round_.text)):
            questions.append(Question(round_.position, round_.signer, text, next_message))
    return questions[::-1]


def unanswered_messages(discussion: Discussion, seen: int | None = None) -> list[Round]:
    """List the user's messages that no model has spoken after. A ruling is no message.

    `seen` limits it to the first so many rounds.
    """
    rounds = discussion.rounds[:seen]
    seen_by_a_model = max(
        (round_.seen for round_ in rounds if not round_.signer.is_user), default=0
    )
    unseen = [round_ for round_ in rounds[seen_by_a_model:] if round_.signer.is_user]
    return [round_ for round_ in unseen if has_words(prose_of(round_))]


def says_no_findings(text: str) -> bool:
    """Tell whether a line of a text opens with `No findings`, as a reviewer's may."""
    return re.search(NO_FINDINGS, text) is not None


def user_message(round_: Round) -> str:
    """Return what the user said in a round, apart from bare rulings and new points."""
    reasons = [response.reason for response in round_.responses if response.reason != BARE_RULING]
    parts = [part for part in dict.fromkeys([prose_of(round_), *reasons]) if has_words(part)]
    return "\n\n".join(parts)


def prose_of(
    round_: Round,
    without_headings_of: Container[SectionKind] = _STANDARD_SECTIONS,
    leave_out: Iterable[Section] = (),
) -> str:
    """Return the text of a round without its points, its responses and their headings."""
    skipped = {round_.start, round_.seen_line}
    skipped.update(
        section.start for section in round_.sections if section.kind in without_headings_of
    )
    for entry in round_.entries:
        skipped.update(range(entry.start, entry.end))
    for section in leave_out:
        skipped.update(range(section.start, section.end))
    lines = enumerate(round_.text.split("\n"), round_.start)
    return join_lines(line for number, line in lines if number not in skipped)


def unknown_sections(round_: Round, required: Iterable[str] = ()) -> list[Section]:
    """List the sections that the tool does not read. One in another language may ask something."""
    known = set(map(section_name, [*required, REQUESTS, POSTSCRIPT]))
    unknown: list[Section] = []
    for section in round_.sections:
        is_inside_another = unknown and section.start < unknown[-1].end
        if (
            section.kind == "other"
            and section_name(section.title) not in known
            and not is_inside_another
            and not round_.has_entry_in(section)
        ):
            unknown.append(section)
    return unknown
