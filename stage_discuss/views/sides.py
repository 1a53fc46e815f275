"""What a response means for its point, in the words that every screen uses."""

import re
from typing import Literal

from stage_discuss.protocol.model import Response
from stage_discuss.protocol.standings import Trail

Side = Literal["for", "against", "ruling"]

_RULINGS = {"agree": "uphold", "refute": "reject"}


def meaning(trail: Trail, response: Response) -> str:
    """The stance, unless its verb would mislead: an author's `refute` maintains their point."""
    stance = response.stance or ""
    if response.who.is_user:
        return _RULINGS.get(stance, stance)
    if response is trail.withdrawal:
        return "withdraw"
    if response.who != trail.point.author:
        return stance
    if stance == "refute" and not trail.was_challenged:
        return "hold"
    if stance in ("refute", "maintain"):
        return "maintain"
    return stance


def side_of(trail: Trail, response: Response) -> Side:
    """Whether a response is a ruling, for the point, or against it. An author is always for it."""
    if response.who.is_user:
        return "ruling"
    if response.who == trail.point.author or response.stance == "agree":
        return "for"
    return "against"


def latest_words(trail: Trail, side: Side) -> list[Response]:
    """The last response of each participant on one side."""
    return [response for response in trail.latest.values() if side_of(trail, response) == side]


def own_words(trail: Trail, response: Response) -> str:
    """The response as written, but without a verb that would mislead."""
    is_plain_verb = " " not in response.phrase
    if is_plain_verb and response.reason and meaning(trail, response) != response.stance:
        return response.reason
    return response.text


def words_after_verb(trail: Trail, response: Response) -> str:
    """The response without its verb, for a place that shows the verb by itself."""
    words = own_words(trail, response)
    if words != response.text or not response.reason:
        return words
    verb = re.match(rf"(?i){meaning(trail, response)}(?:d|ed|n)?\b[:,]?[ \t]*+\n?", words)
    if verb:
        return words[verb.end() :]
    return words if " " in response.phrase else response.reason
