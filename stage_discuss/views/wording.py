"""Where a discussion stands, in plain lines: a point's trail, both sides, what comes next."""

from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import fill, indent

from stage_discuss.errors import DiscussError
from stage_discuss.evidence import excerpts as evidence
from stage_discuss.markdown.text import one_line, plural, shorten
from stage_discuss.protocol.model import Point, Response, id_list
from stage_discuss.protocol.standings import Trail
from stage_discuss.store.state import State


def standing(trail: Trail) -> str:
    return f"{trail.standing}, stalled" if trail.is_stalled else trail.standing


def tally(state: State) -> str:
    counts = Counter(trail.standing for trail in state.trails.values())
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "no points yet"


def turn(state: State) -> str:
    now, header = state.turn, state.discussion.header
    if not state.discussion.is_open:
        return f"Settled: {header.record or 'no link'}" if header.status == "settled" else "Closed."
    if now is None:
        still = id_list(trail.point.number for trail in state.open_trails)
        return (
            f"Your turn: nobody owes an answer, and "
            f"{f'these stay open: {still}' if still else 'nothing is open'}."
        )
    owes = f", who owes {id_list(now.owes)}" if now.owes else ""
    return f"Round {now.round} goes to {now.who or 'someone not yet listed'}{owes}."


def next_commands(state: State) -> list[str]:
    now = state.turn
    if state.subject.breaches or any(error.rule != "unanswered-point" for error in state.errors):
        return [state.command("lint")]
    if not state.discussion.is_open:
        return []
    if now is None:
        return [state.command("promote", '--decision "…"'), state.command("close")]
    return [state.command("handoff", "" if now.who else '--to "Name (host)"')]


def changes_of_mind(state: State) -> Iterator[str]:
    for trail in state.trails.values():
        for before, now in trail.changes:
            what = f"went from {before} to {now.stance} on" if before else "gave up"
            yield (
                f"{now.who} {what} {trail.point.id} in Round "
                f"{state.discussion.number_of(now.round)}"
            )


def cautions(state: State) -> Iterator[str]:
    if stalled := [trail.point.number for trail in state.open_trails if trail.is_stalled]:
        yield (
            f"Stalled, as both sides only repeat: {id_list(stalled)}. Rule on it "
            f"with `discuss note`."
        )
    for number, citations in evidence.changed(state).items():
        yield f"P{number} cites lines that have changed since: {', '.join(citations)}"
    if state.errors:
        yield f"The file has {plural(len(state.errors), 'error')}."


def movements(before: State, after: State) -> Iterator[str]:
    """What a round changed in the standings."""
    for number, now in after.trails.items():
        was = before.trails.get(number)
        if was is None:
            yield f"P{number} new: {shorten(now.point.claim, 60)}"
        elif was.standing != now.standing:
            yield f"P{number} {was.standing} -> {now.standing}"


def _by(state: State, said: Point | Response) -> str:
    who = said.author if isinstance(said, Point) else said.who
    return f"Round {state.discussion.number_of(said.round)}, {who}"


def shown(state: State, what: str) -> str:
    """`P3`, one point's whole trail; or `R2`, one round."""
    kind, digits = what[:1].upper(), what[1:].removeprefix("ound").strip()
    if kind not in ("P", "R") or not digits.isdecimal() or len(digits) > 9:
        raise DiscussError(f"{what!r} is no point or round; give one such as P3 or R2")
    discussion = state.discussion
    if kind == "R":
        if round_ := next((r for r in discussion.rounds if r.number == int(digits)), None):
            return discussion.source(round_)
        raise DiscussError(
            f"{state.name} has no Round {digits}; it has {plural(len(discussion.rounds), 'round')}"
        )
    trail = state.trails.get(int(digits))
    if trail is None:
        raise DiscussError(
            f"{state.name} has no P{digits}; `{state.command('status')}` lists its points"
        )
    parts = [f"{trail.point.id}: {standing(trail)}"]
    for said in trail.statements:
        what = (
            "raised it"
            if isinstance(said, Point)
            else f"{said.stance}{', giving it up' * (said is trail.concession)}"
        )
        parts.append(f"{_by(state, said)} — {what}\n{indent(said.text, '    ')}")
    if stale := evidence.changed(state).get(trail.point.number):
        parts.append(f"Changed since cited: {', '.join(stale)}")
    return "\n\n".join(parts)


def both_sides(state: State, trails: Iterable[Trail]) -> str:
    """What the user must decide: each point with its evidence, and each side's latest word."""

    def paragraph(label: str, said: Point | Response) -> str:
        text = f"{label} ({_by(state, said)}): {one_line(said.text)}"
        return fill(
            text,
            80,
            initial_indent="  ",
            subsequent_indent="    ",
            break_long_words=False,
            break_on_hyphens=False,
        )

    parts = []
    for trail in trails:
        lines = [f"{trail.point.id}: {standing(trail)}", paragraph("Claim", trail.point)]
        lines += [paragraph("For", response) for response in trail.supporters]
        lines += [paragraph("Against", response) for response in trail.challengers]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)
