"""The `status` screens. Every word of a model's goes in as plain text, never as markup."""

from collections.abc import Container, Sequence

from stage_discuss.markdown.text import one_line, plural, shorten
from stage_discuss.operations.listing import matching_points
from stage_discuss.prompts.anonymous import letter
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import left_to_decide
from stage_discuss.sessions.schedule import schedule
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views import wording
from stage_discuss.views.grid import grid_lines
from stage_discuss.views.screen import Screen
from stage_discuss.views.to_decide import HEADING, DecisionPrinter


def print_discussion(
    screen: Screen, snapshot: Snapshot, only: Container[int] | None = None
) -> None:
    """One discussion, point by point. `only` limits the points that are shown."""
    discussion = snapshot.discussion
    screen.paragraph(discussion.header.title or snapshot.path.name, "bold")
    screen.line(one_line(snapshot.name), "dim")
    screen.paragraph(_summary(discussion))
    screen.line()
    for index, who in enumerate(discussion.participants):
        line = f"{letter(index)}: {who}"
        if who in discussion.left:
            line += " (left)"
        screen.paragraph(line)

    trails = [
        trail for number, trail in discussion.trails.items() if only is None or number in only
    ]
    if trails:
        screen.line()
        screen.lines += grid_lines(screen, discussion, trails, schedule(snapshot).turn)
    if changes := list(wording.position_changes(discussion)):
        screen.line("\n* Changed position:")
        for change in changes:
            screen.paragraph(change, indent=2)
    to_decide = left_to_decide(discussion)
    if only is None and not to_decide.is_empty:
        screen.line()
        screen.line(HEADING, "bold")
        screen.line()
        screen.line(DecisionPrinter(discussion).whole_list(to_decide))

    screen.line()
    for line in [*wording.cautions(snapshot), *wording.turn_lines(snapshot)]:
        screen.paragraph(line)
    for index, command in enumerate(wording.next_commands(snapshot)):
        label = "Next: " if index == 0 else "  or: "
        screen.line(label + command, "bold")


def print_list(screen: Screen, snapshots: Sequence[Snapshot], search: str = "") -> None:
    """A few lines for each discussion, with the points that match `search`."""
    for snapshot in snapshots:
        discussion = snapshot.discussion
        lines = [discussion.header.title, _summary(discussion)]
        if search:
            for number in matching_points(discussion, search):
                trail = discussion.trails[number]
                lines.append(f"P{number} ({trail.standing_word}): {shorten(trail.point.text, 130)}")
        if to_decide := wording.to_decide_in_brief(discussion):
            lines.append(f"{HEADING} {to_decide}.")
        screen.line(one_line(snapshot.name), "bold")
        for line in [*lines, wording.where_it_stands(snapshot)]:
            screen.paragraph(line, indent=2)
        screen.line()


def _summary(discussion: Discussion) -> str:
    status = discussion.header.status or "no status"
    return f"{status} · {plural(len(discussion.rounds), 'round')} · {wording.tally(discussion)}"
