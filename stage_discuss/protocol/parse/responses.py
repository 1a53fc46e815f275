"""From a round's entries to one response for each point that it answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.lists import without_bullet
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.model import Entry, IdRange, LeadingIds, Point, Response
from stage_discuss.protocol.parse.verdicts import (
    Verdict,
    is_read_by_the_user,
    read_verdict,
    starts_with_verb,
)
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.stances import AUTHORS_VERBS, Stance
from stage_discuss.protocol.vocabulary import Verb

_PART_LETTER = re.compile(r"[*_]*+\(?([a-z])\)[*_:]*+\s*+")


class Writer(NamedTuple):
    """Who wrote a round, where it stands, and how many rounds it could see."""

    who: Participant
    position: int
    seen: int


class _PartResponse(NamedTuple):
    part: str  # "a" for `P4a`; empty for the whole point
    response: Response


class ResponseReader:
    """Reads the responses of one round after another, against the points raised so far."""

    def __init__(self, points: Mapping[int, Point]) -> None:
        self.points = points
        self.stance_count = 0

    def read(self, entries: Sequence[Entry], writer: Writer) -> list[Response]:
        by_point: dict[int, list[_PartResponse]] = {}
        for entry in entries:
            if entry.kind != "response" or not entry.ids:
                continue
            verdict = _verdict_of(entry, entry.ids)
            for id_range in entry.ids.ranges:
                for number in self._numbers(id_range):
                    response = self._response(number, verdict, writer, entry.start)
                    by_point.setdefault(number, []).append(_PartResponse(id_range.part, response))
        return [_combined(parts) for parts in by_point.values()]

    def _numbers(self, id_range: IdRange) -> list[int]:
        """The points in a range. When an end does not exist, only the ends are reported."""
        low, high = sorted((id_range.first, id_range.last))
        if low not in self.points or high not in self.points:
            self._count_stances(2)
            return sorted({low, high})
        self._count_stances(high - low + 1)
        return [number for number in range(low, high + 1) if number in self.points]

    def _count_stances(self, stances: int) -> None:
        self.stance_count += stances
        limits.check(self.stance_count, limits.STANCES, "stances")

    def _response(self, number: int, verdict: Verdict, writer: Writer, line: int) -> Response:
        """Turn a verdict on one point into a response, whose stance depends on its writer."""
        point = self.points.get(number)
        is_author = point is not None and point.author == writer.who
        stance = _stance(verdict.verb, is_author)
        # A withdrawal or a ruling stays one, however it goes on.
        is_from_another_model = not is_author and not writer.who.is_user
        is_qualified = verdict.is_qualified and stance == "agree" and is_from_another_model
        if is_qualified:
            stance = "mixed"
        gives_up = stance == "withdraw" or verdict.verb == "agree-with-refutation"
        response = Response(
            point=number,
            round=writer.position,
            who=writer.who,
            stance=stance,
            phrase=verdict.phrase,
            reason=verdict.reason,
            text=verdict.text,
            line=line,
            gives_up=is_author and gives_up,
            is_qualified=is_qualified,
        )
        if point is None or not _could_see(writer, point):
            return response._replace(stance=None, fault="unknown-point", is_qualified=False)
        if stance is None:
            return response._replace(fault="no-verb")
        if stance in AUTHORS_VERBS and not is_author:
            return response._replace(stance=None, fault="not-author")
        if not verdict.reason:
            return response._replace(fault="no-reason")
        return response


def _could_see(writer: Writer, point: Point) -> bool:
    return point.round <= writer.seen or point.round == writer.position


def _stance(verb: Verb | None, is_author: bool) -> Stance | None:
    """The stance that a verb takes, which may depend on whose point it is."""
    if verb == "concede":
        return "withdraw" if is_author else "agree"
    if verb == "agree-with-refutation":
        return "agree" if is_author else "mixed"
    return verb


def _verdict_of(entry: Entry, ids: LeadingIds) -> Verdict:
    """The entry's verdict, together with any stances that its nested lines give to parts."""
    verdict = read_verdict(entry.text)
    names_several_points = len(ids.ranges) > 1 or ids.first != ids.ranges[0].last
    if names_several_points or (verdict.verb and "\n" not in entry.text):
        return verdict
    if is_read_by_the_user(verdict.phrase):
        return verdict

    parts = list(_verdicts_on_parts(entry.text, ids.first))
    verbs = {part.verb for part in parts}
    if any(part.is_qualified for part in parts):
        verdict = verdict._replace(is_qualified=True)
    if not verbs or verbs == {verdict.verb}:
        return verdict
    if verdict.verb:
        return verdict._replace(verb="mixed")
    if len(verbs) > 1:
        return verdict._replace(verb="mixed", reason=entry.text)
    return verdict._replace(verb=verbs.pop(), reason=entry.text)


def _verdicts_on_parts(text: str, number: int) -> Iterator[Verdict]:
    """The verdicts of lines such as `P4a agree` and `(b) refute`."""
    for line in map(without_bullet, text.split("\n")):
        ids = read_leading_ids(line)
        if ids and ids.first == number and ids.ranges[0].part:
            rest = ids.rest
        elif letter := _PART_LETTER.match(line):
            rest = line[letter.end() :]
        else:
            continue
        if starts_with_verb(rest):
            yield read_verdict(rest)


def _combined(parts: Sequence[_PartResponse]) -> Response:
    """One response from all that a round says about one point."""
    responses = [response for _, response in parts]
    if len(responses) == 1:
        return responses[0]
    for response in responses:
        if response.stance is None:
            return response

    stance_on: dict[str, Stance | None] = {}
    texts = []
    for part, response in parts:
        stance = response.leniently().stance
        if stance_on.setdefault(part, stance) != stance:
            return response._replace(stance=None, fault="contradiction", is_qualified=False)
        texts.append(f"({part}) {response.text}" if part else response.text)

    reasons = [response.reason for response in responses if response.reason]
    combined = responses[0]._replace(
        reason="\n".join(dict.fromkeys(reasons)),
        text="\n".join(dict.fromkeys(texts)),
        gives_up=all(response.gives_up for response in responses),
        fault=None if reasons else "no-reason",
    )
    if len(set(stance_on.values())) > 1:
        return combined._replace(stance="mixed", is_qualified=False)
    if any(response.is_qualified for response in responses):
        return combined._replace(stance="mixed", is_qualified=True)
    return combined
