"""From a round's entries to one response for each point that it answers."""

import re
from collections.abc import Iterator, Mapping, Sequence

from stage_discuss import limits
from stage_discuss.protocol.model import Point, Response, Stance
from stage_discuss.protocol.parse.entries import Entry
from stage_discuss.protocol.parse.phrases import Said, read_lead, read_said, starts_with_verb
from stage_discuss.protocol.parse.segments import BULLET
from stage_discuss.protocol.participants import Who

_LETTER = re.compile(r"[*_]*+\(?([a-z])\)[*_:]*+\s*+")


class ResponseReader:
    """Reads the responses of one round after another, against the points raised so far."""

    def __init__(self, points: Mapping[int, Point]) -> None:
        self.points = points
        self.count = 0

    def read(self, entries: Sequence[Entry], position: int, seen: int, who: Who) -> list[Response]:
        by_point: dict[int, list[tuple[str, Response]]] = {}
        for entry in entries:
            for number, part, said in self._statements(entry):
                point = self.points.get(number)
                known = point is not None and (point.round <= seen or point.round == position)
                own = point is not None and point.author == who
                response = _response(said, own)._replace(
                    point=number, round=position, who=who, line=entry.start
                )
                if not known:
                    response = response._replace(stance=None, fault="unknown")
                by_point.setdefault(number, []).append((part, response))
        return [_merged(statements) for statements in by_point.values()]

    def _statements(self, entry: Entry) -> Iterator[tuple[int, str, Said]]:
        if entry.kind != "response" or not entry.lead:
            return
        said = read_said(entry.text)
        for ref in entry.lead.refs:
            low, high = sorted((ref.first, ref.last))
            ends_exist = low in self.points and high in self.points
            self.count += high - low + 1 if ends_exist else 2
            limits.check(self.count, limits.STANCES, "stances")
            between = (n for n in range(low, high + 1) if n in self.points)
            for number in between if ends_exist else dict.fromkeys((low, high)):
                yield number, ref.part, said if len(entry.lead.refs) > 1 else _whole(entry, said)


def _whole(entry: Entry, said: Said) -> Said:
    """Take in the stances that nested lines give to the point's parts."""
    assert entry.lead
    if entry.lead.refs[0].first != entry.lead.refs[0].last or (
        said.verb and "\n" not in entry.text
    ):
        return said
    parts = []
    for line in entry.text.split("\n"):
        mark = BULLET.match(line)
        line = line[mark.end() if mark and line.lstrip()[0] in "-*+" else 0 :]
        lead, letter = read_lead(line), _LETTER.match(line)
        if lead and lead.refs[0].part and lead.refs[0].first == entry.lead.refs[0].first:
            parts.append(lead.rest)
        elif letter:
            parts.append(line[letter.end() :])
    stances = [read_said(part) for part in parts if starts_with_verb(part)]
    verbs = {part.verb for part in stances} | ({said.verb} - {None})
    if not stances or verbs == {said.verb}:
        return said
    verb = verbs.pop() if len(verbs) == 1 else "mixed"
    return said._replace(verb=verb, reason=said.reason if said.verb else entry.text)


def _response(said: Said, own: bool) -> Response:
    stance: Stance | None
    if said.verb == "concede":
        stance = "withdraw" if own else "agree"
    elif said.verb == "side":
        stance = "agree" if own else "mixed"
    else:
        stance = said.verb
    gives_up = own and (stance == "withdraw" or said.verb == "side")
    response = Response(0, 0, _NOBODY, stance, said.phrase, said.reason, said.text, 0, gives_up)
    if stance is None:
        return response._replace(fault="no-verb")
    if stance in ("withdraw", "maintain") and not own:
        return response._replace(stance=None, fault="not-author")
    return response if said.reason else response._replace(fault="no-reason")


def _merged(statements: list[tuple[str, Response]]) -> Response:
    """One response from several on the same point."""
    responses = [response for _, response in statements]
    if len(responses) == 1:
        return responses[0]
    if unread := [response for response in responses if response.stance is None]:
        return unread[0]
    first_on: dict[str, Response] = {}
    for part, response in statements:
        if first_on.setdefault(part, response).stance != response.stance:
            return response._replace(stance=None, fault="contradiction")
    same = len({response.stance for response in responses}) == 1
    texts = (f"({part}) {r.text}" if part else r.text for part, r in statements)
    reason = "\n".join(dict.fromkeys(r.reason for r in responses if r.reason))
    return responses[0]._replace(
        stance=responses[0].stance if same else "mixed",
        reason=reason,
        text="\n".join(dict.fromkeys(texts)),
        gives_up=all(response.gives_up for response in responses),
        fault="" if reason else "no-reason",
    )


_NOBODY = Who("", "")
