"""The one table of stances: what each does to a point, who may take it, and how it is shown.

The words that are read as each are part of the frozen grammar, in `vocabulary.py`.
"""

from typing import Literal, NamedTuple

Stance = Literal["agree", "refute", "hold", "mixed", "withdraw", "maintain"]
Effect = Literal["supports", "opposes", "doubts", "gives up"]


class Traits(NamedTuple):
    """One row of the table of stances."""

    effect: Effect
    letter: str  # in the narrow table of `status`
    sign: str  # on the page
    colour: str  # in a terminal
    meaning: str
    is_authors_only: bool = False
    is_a_verb: bool = True  # it can be written, and chosen by its first letter


STANCES: dict[Stance, Traits] = {
    "agree": Traits("supports", "+", "✓", "green", "Accepts it as written."),
    "refute": Traits("opposes", "-", "✕", "red", "Says that it is wrong."),
    "hold": Traits("doubts", "?", "?", "yellow", "Is undecided."),
    "mixed": Traits(
        "doubts", "~", "±", "yellow", "Agrees in part, or on a condition.", is_a_verb=False
    ),
    "maintain": Traits("supports", "m", "!", "", "Its author stands by it.", is_authors_only=True),
    "withdraw": Traits(
        "gives up", "w", "↩", "magenta", "Its author gives it up.", is_authors_only=True
    ),
}


def with_effect(*effects: Effect) -> tuple[Stance, ...]:
    """The stances that have any of these effects."""
    return tuple(name for name, traits in STANCES.items() if traits.effect in effects)


DOUBTS = with_effect("doubts")
CHALLENGES = with_effect("opposes", "doubts")
AUTHORS_VERBS = tuple(name for name, traits in STANCES.items() if traits.is_authors_only)
ANYONES_VERBS = tuple(
    name for name, traits in STANCES.items() if traits.is_a_verb and not traits.is_authors_only
)
