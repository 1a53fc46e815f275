"""Append-only: compare a discussion with what was recorded, and put recorded rounds back."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from stage_discuss.markdown.text import digest, line_end, trim
from stage_discuss.protocol.edits import Edit, apply
from stage_discuss.protocol.model import Discussion, Round
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.protocol.parse.headings import read_heading, split_heading
from stage_discuss.protocol.participants import Who


class Recorded(NamedTuple):
    number: int
    text: str
    digest: str
    sealed: bool

    @property
    def signer(self) -> Who | None:
        heading = read_heading(split_heading(self.text.partition("\n")[0])[1])
        return heading.who if heading else None


class Baseline(NamedTuple):
    """What a discussion is held to: its history, or its last commit."""

    rounds: Mapping[int, Recorded]  # by position; a damaged history may lack some
    head: str = ""  # everything above the rounds
    context: str | None = None  # None until it is sealed
    ended_after: int | None = None  # the number of rounds when it was settled or closed
    committed: bool = False


class Breach(NamedTuple):
    kind: Literal["changed", "gone", "moved", "context"]
    position: int
    recorded: Recorded
    now: Round | None = None


def fingerprint(text: str) -> str:
    """A digest to which line ends and trailing white space make no difference."""
    return digest("\n".join(map(str.rstrip, text.split("\n"))))


def recorded(discussion: Discussion, round_: Round, sealed: bool) -> Recorded:
    text = discussion.source(round_)
    return Recorded(round_.number, text, fingerprint(text), sealed)


def committed(old: Discussion, now: Discussion) -> Baseline:
    """The baseline that a commit gives. A waiver written since then adopts the edited round."""
    waivers = [waiver for waiver in now.header.waivers if waiver.rule == "append-only"]
    for waiver in old.header.waivers:
        if waiver in waivers:
            waivers.remove(waiver)
    adopted = {waiver.round for waiver in waivers}
    rounds = {r.position: recorded(old, r, True) for r in old.rounds}
    baseline = Baseline(
        rounds,
        trim(old.lines[: old.head_end]),
        old.body(old.context) if rounds and 1 not in adopted else None,
        None if old.is_open else len(rounds),
        committed=True,
    )
    waived = [b for b in breaches(now, baseline) if b.recorded.number in adopted]
    if any(breach.kind in ("gone", "moved") for breach in waived):
        # Positions mean nothing after that; what was only edited is still held to the commit.
        shifted = [b.position for b in breaches(now, baseline) if b.kind != "changed"]
        rounds = {position: rounds[position] for position in rounds if position < min(shifted)}
    return baseline._replace(rounds={p: r for p, r in rounds.items() if r.number not in adopted})


def _matches(discussion: Discussion, baseline: Baseline) -> dict[int, Round]:
    """For each recorded position, the round that it has become."""
    texts = {round_.position: discussion.source(round_) for round_ in discussion.rounds}
    found: dict[int, Round] = {}
    free = {round_.position: round_ for round_ in discussion.rounds}
    for position, record in baseline.rounds.items():
        if position in free and texts[position] == record.text:
            found[position] = free.pop(position)
    for trait in ("text", "heading", "body") if len(found) < len(baseline.rounds) else ():
        candidates: dict[object, list[Round]] = {}
        for round_ in free.values():
            key = _trait(trait, texts[round_.position], round_.number, round_.heading.who)
            candidates.setdefault(key, []).append(round_)
        for position, record in baseline.rounds.items():
            if position not in found and candidates:
                key = _trait(trait, record.text, record.number, record.signer)
                if same := candidates.get(key):
                    found[position] = free.pop(same.pop(0).position)
    return found


def _trait(trait: str, text: str, number: int, signer: Who | None) -> object:
    if trait == "heading":
        return number, signer
    return fingerprint(text if trait == "text" else text.partition("\n")[2])


def breaches(discussion: Discussion, baseline: Baseline) -> list[Breach]:
    found = _matches(discussion, baseline)
    result = []
    for position, record in sorted(baseline.rounds.items()):
        now = found.get(position)
        if now is None:
            result.append(Breach("gone", position, record))
        elif not _may_differ(discussion, record, now) and not _is_same(discussion, record, now):
            result.append(Breach("changed", position, record, now))
    if len(found) == len(baseline.rounds):
        moved = [position for position in sorted(found) if found[position].position != position]
        result += [Breach("moved", p, baseline.rounds[p], found[p]) for p in moved[:1]]
    context = discussion.body(discussion.context)
    if baseline.context is not None and fingerprint(context) != fingerprint(baseline.context):
        result.append(Breach("context", 1, Recorded(1, baseline.context, "", True)))
    return result


def _is_same(discussion: Discussion, record: Recorded, now: Round) -> bool:
    text = discussion.source(now)
    return text == record.text or fingerprint(text) == record.digest


def _may_differ(discussion: Discussion, record: Recorded, now: Round) -> bool:
    """The last round is its writer's draft until it is sealed."""
    is_last = now.position == len(discussion.rounds)
    return not record.sealed and is_last and now.heading.who == record.signer


def restored(discussion: Discussion, baseline: Baseline) -> str:
    """The text with the recorded rounds put back, and newer ones after them."""
    discussion = _uncovered(discussion, baseline)
    faults = breaches(discussion, baseline)
    head_is_lost = not discussion.header.get("status") and bool(baseline.head)
    if not head_is_lost and all(breach.kind in ("changed", "context") for breach in faults):
        edits = [_put_back(discussion, breach) for breach in faults]
        return apply(discussion.text, edits)
    context = [_put_back(discussion, breach) for breach in faults if breach.kind == "context"]
    head = apply("\n".join([*discussion.lines[: discussion.head_end], ""]), context)
    changed = {breach.position for breach in faults if breach.kind == "changed"}
    parts = [baseline.head if head_is_lost else head.rstrip()]
    parts += _in_order(discussion, baseline, changed)
    if discussion.blank:
        parts.append(discussion.source(discussion.blank))
    return ("\n\n".join(parts) + "\n").replace("\n", line_end(discussion.text))


def _uncovered(discussion: Discussion, baseline: Baseline) -> Discussion:
    """Blank the line that hides rounds inside a recorded one, which is about to be replaced."""
    for _ in range(5):
        hidden = discussion.hidden
        if not hidden or discussion.round_at(hidden.line) > max(baseline.rounds, default=0):
            break
        inside = discussion.round_at(hidden.line)
        if not any(b.now and b.now.position == inside for b in breaches(discussion, baseline)):
            break
        discussion = parse(apply(discussion.text, [Edit(hidden.line, hidden.line + 1, "x")]))
    return discussion


def _in_order(discussion: Discussion, baseline: Baseline, changed: set[int]) -> Sequence[str]:
    found = _matches(discussion, baseline)
    claimed = {round_.position for round_ in found.values()}
    newer = [round_ for round_ in discussion.rounds if round_.position not in claimed]
    texts = []
    for position in range(1, max(baseline.rounds, default=0) + 1):
        if position in found and position not in changed:
            texts.append(discussion.source(found[position]))
        elif position in baseline.rounds:
            texts.append(baseline.rounds[position].text)
        elif lost := next((r for r in newer if r.number == position), None):
            newer.remove(lost)  # the history's line for it is damaged
            texts.append(discussion.source(lost))
    last = baseline.rounds[max(baseline.rounds)].number if baseline.rounds else 0
    for number, round_ in enumerate(newer, last + 1):
        text = discussion.source(round_)
        texts.append(re.sub(r"(?i)\A([^\n]*?round\W*)\d+", rf"\g<1>{number}", text))
    return texts


def _put_back(discussion: Discussion, breach: Breach) -> Edit:
    part = breach.now or discussion.context
    text = breach.recorded.text
    if breach.kind == "context":
        text = f"## Context\n\n{text}" if text else ""
    if part is None:
        return Edit(discussion.head_end, discussion.head_end, text + "\n")
    return Edit(part.start, part.start + discussion.source(part).count("\n") + 1, text or None)
