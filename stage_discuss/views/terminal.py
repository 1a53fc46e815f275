"""The `status` screens. Every word of a model's goes in as plain text, never as markup."""

from collections.abc import Container, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import one_line, plural, shorten
from stage_discuss.operations.listing import matching_points
from stage_discuss.prompts.anonymous import letter
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import left_to_decide
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views import wording
from stage_discuss.views.grid import grid_lines
from stage_discuss.views.to_decide import HEADING, DecisionPrinter


def print_discussion(
    console: Console, snapshot: Snapshot, only: Container[int] | None = None
) -> None:
    """One discussion, point by point. `only` limits the points that are shown."""
    discussion = snapshot.discussion
    console.print(_plain(discussion.header.title or snapshot.path.name, "bold"))
    console.print(_plain(snapshot.name, "dim"), soft_wrap=True)
    console.print(_plain(_summary(discussion)))
    console.print()
    for index, who in enumerate(discussion.participants):
        line = f"{letter(index)}: {who}"
        if who in discussion.left:
            line += " (left)"
        console.print(_plain(line))

    trails = [
        trail for number, trail in discussion.trails.items() if only is None or number in only
    ]
    if trails:
        console.print()
        for row in grid_lines(discussion, trails, console.width):
            console.print(row, soft_wrap=True)
    if changes := list(wording.position_changes(discussion)):
        console.print("\n* Changed position:")
        _print_indented(console, changes)
    to_decide = left_to_decide(discussion)
    if only is None and not to_decide.is_empty:
        console.print(Text(f"\n{HEADING}\n", "bold"))
        console.out(DecisionPrinter(discussion).whole_list(to_decide), highlight=False)

    console.print()
    for line in [*wording.cautions(snapshot), *wording.turn_lines(snapshot)]:
        console.print(_plain(line))
    for index, command in enumerate(wording.next_commands(snapshot)):
        label = "Next: " if index == 0 else "  or: "
        console.print(Text(label + escape_controls(command), "bold"), soft_wrap=True)


def print_list(console: Console, snapshots: Sequence[Snapshot], search: str = "") -> None:
    """A few lines for each discussion, with the points that match `search`."""
    for snapshot in snapshots:
        discussion = snapshot.discussion
        lines = [discussion.header.title, _summary(discussion)]
        if search:
            for number in matching_points(discussion, search):
                trail = discussion.trails[number]
                lines.append(f"P{number} ({trail.standing}): {shorten(trail.point.text, 130)}")
        if to_decide := wording.to_decide_in_brief(discussion):
            lines.append(f"{HEADING} {to_decide}.")
        console.print(_plain(snapshot.name, "bold"), soft_wrap=True)
        _print_indented(console, [*lines, wording.whose_turn(discussion)])
        console.print()


def _summary(discussion: Discussion) -> str:
    status = discussion.header.status or "no status"
    return f"{status} · {plural(len(discussion.rounds), 'round')} · {wording.tally(discussion)}"


def _plain(text: str, style: str = "") -> Text:
    return Text(escape_controls(one_line(text)), style)


def _print_indented(console: Console, lines: Sequence[str]) -> None:
    for line in lines:
        console.print(Padding.indent(_plain(line), 2))
