"""How each stance looks in a terminal and on the page."""

from typing import NamedTuple

from stage_discuss.protocol.vocabulary import Stance


class Look(NamedTuple):
    letter: str  # in the narrow table of `status`
    sign: str  # on the page
    colour: str  # in a terminal
    meaning: str


LOOKS: dict[Stance, Look] = {
    "agree": Look("+", "✓", "green", "Accepts it as written."),
    "refute": Look("-", "✕", "red", "Says that it is wrong."),
    "hold": Look("?", "?", "yellow", "Is undecided."),
    "mixed": Look("~", "±", "yellow", "Agrees in part, or on a condition."),
    "maintain": Look("m", "!", "", "Its author stands by it."),
    "withdraw": Look("w", "↩", "magenta", "Its author gives it up."),
}
