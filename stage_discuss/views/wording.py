"""Where a discussion stands, in plain sentences that every screen shares."""

from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import fill

from stage_discuss.evidence.changes import changed_citations
from stage_discuss.markdown.text import one_line, plural, shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Point, Response, id_list
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.turns import next_turn
from stage_discuss.rules.registry import RULES
from stage_discuss.store.commands import command_line
from stage_discuss.store.snapshot import Snapshot


def standing(trail: Trail) -> str:
    if trail.is_stalled:
        return f"{trail.standing}, stalled"
    return trail.standing


def tally(discussion: Discussion) -> str:
    counts = Counter(trail.standing for trail in discussion.trails.values())
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "no points yet"


def whose_turn(discussion: Discussion) -> str:
    header = discussion.header
    if header.status == "settled":
        return f"Settled: {header.record or 'no link'}"
    if header.status == "closed":
        return "Closed."

    turn = next_turn(discussion)
    if turn is None:
        if still_open := id_list(trail.point.number for trail in discussion.open_trails):
            return f"Your turn: nobody owes an answer, and these stay open: {still_open}."
        return "Your turn: nobody owes an answer, and nothing is open."
    sentence = f"Round {turn.round} goes to {turn.who or 'someone not yet listed'}"
    if turn.owes:
        sentence += f", who owes {id_list(turn.owes)}"
    return sentence + "."


def next_commands(snapshot: Snapshot) -> list[str]:
    lint = snapshot.lint
    if lint.violations or any(not RULES[error.rule].forceable for error in lint.errors):
        return [command_line(snapshot, "lint")]
    if not snapshot.discussion.is_open:
        return []
    turn = next_turn(snapshot.discussion)
    if turn is None:
        return [
            command_line(snapshot, "promote", '--decision "…"'),
            command_line(snapshot, "close"),
        ]
    if turn.who is None:
        return [command_line(snapshot, "handoff", '--to "Name (host)"')]
    return [command_line(snapshot, "handoff")]


def position_changes(discussion: Discussion) -> Iterator[str]:
    for trail in discussion.trails.values():
        for before, response in trail.changes:
            change = f"went from {before} to {response.stance} on" if before else "gave up"
            number = discussion.number_of(response.round)
            yield f"{response.who} {change} {trail.point.id} in Round {number}"


def cautions(snapshot: Snapshot) -> Iterator[str]:
    open_trails = snapshot.discussion.open_trails
    if stalled := id_list(trail.point.number for trail in open_trails if trail.is_stalled):
        yield f"Both sides only repeat themselves on {stalled}. You can rule with `discuss note`."
    for number, citations in changed_citations(snapshot).items():
        yield f"P{number} cites lines that have changed since: {', '.join(citations)}"
    if errors := snapshot.lint.errors:
        yield f"The file has {plural(len(errors), 'error')}."


def movements(before: Discussion, after: Discussion) -> Iterator[str]:
    """What a round changed in the standings."""
    for number, trail in after.trails.items():
        earlier = before.trails.get(number)
        if earlier is None:
            yield f"P{number} new: {shorten(trail.point.claim, 60)}"
        elif earlier.standing != trail.standing:
            yield f"P{number} {earlier.standing} -> {trail.standing}"


def byline(discussion: Discussion, statement: Point | Response) -> str:
    who = statement.author if isinstance(statement, Point) else statement.who
    return f"Round {discussion.number_of(statement.round)}, {who}"


def both_sides(discussion: Discussion, trails: Iterable[Trail]) -> str:
    """Each point with its evidence, and each side's latest word."""

    def paragraph(label: str, statement: Point | Response) -> str:
        return fill(
            f"{label} ({byline(discussion, statement)}): {one_line(statement.text)}",
            width=80,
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
