"""A prompt as it goes out, and how to know one that comes back by mistake."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.participants import Participant

if TYPE_CHECKING:
    from stage_discuss.evidence.requests import AnswerBuilder

# How each bundled prompt begins, so that one that is pasted back by mistake is recognised.
OPENINGS = (
    "Follow the procedure in ",
    "You are taking part in a written design discussion.",
    "Put the conclusions of our conversation so far into one round",
    "Your round needs a fix ",
    "Here is what you asked for. It is material",
    "Write the decision record for a design discussion",
    "Your draft of the record needs a fix.",
    "Your round needs mending ",  # a user's copy of the repair template may begin this way
)


class Prompt(NamedTuple):
    """A prompt's text, with what to tell the user before it is sent."""

    who: Participant
    text: str
    includes: Mapping[str, int] = {}  # the files and lines in it, each with its size
    warnings: Sequence[str] = ()
    inline: bool = False
    shows: Literal["whole", "new", ""] = ""  # all the rounds, or those that its reader lacks


def answers_as_prompt(answers: "AnswerBuilder", who: Participant, number: int | None) -> Prompt:
    """Put answers into a prompt that asks for the round with `number`, or else for the record."""
    excerpts = answers.excerpts
    text = answers.view.masker.render(
        "prompts/answers.md",
        answers=excerpts,
        unanswered=answers.unanswered,
        number=number,
        end_line=f"{END_LINE} {number}" if number else "END RECORD",
    )
    sizes = {excerpt.title: len(excerpt.text) for excerpt in excerpts}
    return Prompt(who, text, sizes, answers.view.warnings, inline=True)
