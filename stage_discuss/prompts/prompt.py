"""A prompt as it goes out, and how to know one that comes back by mistake."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from stage_discuss.protocol.participants import Participant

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
