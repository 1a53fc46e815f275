"""The `status` screens. Every word of a model's goes in as plain text, never as markup."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import one_line, plural, shorten
from stage_discuss.operations.listing import matching
from stage_discuss.prompts.anonymous import letter
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.standings import Trail
from stage_discuss.store.state import State
from stage_discuss.views import wording

_STYLES = {
    "agree": "green", "agreed": "green", "upheld": "green",
    "refute": "red", "disputed": "red",
    "hold": "yellow", "mixed": "yellow", "held": "yellow",
    "conceded": "magenta", "withdraw": "magenta", "rejected": "magenta",
    "owes": "bold",
}  # fmt: skip
_SIGNS = {
    "raised": "o", "agree": "+", "refute": "-", "hold": "?", "mixed": "~",
    "withdraw": "w", "conceded": "w", "maintain": "m", "owes": "!", "": ".",
}  # fmt: skip
_LEAST_CLAIM = 22  # columns


def _text(text: str, style: str = "") -> Text:
    return Text(escape_controls(one_line(text)), style)


def _lines(console: Console, lines: Iterable[str], indent: int = 0) -> None:
    for line in lines:
        console.print(Padding.indent(_text(line), indent) if indent else _text(line))


def _fitted(text: str, width: int) -> str:
    text = escape_controls(shorten(text, width * 2))
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"


def one(console: Console, state: State, only: Sequence[int] | None = None) -> None:
    """Points down, participants across."""
    discussion = state.discussion
    console.print(_text(discussion.header.title or state.path.name, "bold"))
    console.print(_text(state.name, "dim"), soft_wrap=True)
    rounds = plural(len(discussion.rounds), "round")
    _lines(
        console, [f"{discussion.header.status or 'no status'} · {rounds} · {wording.tally(state)}"]
    )
    console.print()
    people: dict[str, Participant | None] = {
        letter(n): who for n, who in enumerate(discussion.participants)
    }
    _lines(
        console,
        (f"{key}: {who}{' (left)' * (who in discussion.left)}" for key, who in people.items()),
    )
    if any(r.signer.is_user and (r.responses or r.points) for r in discussion.rounds):
        people["you"] = None
    trails = [trail for n, trail in state.trails.items() if only is None or n in only]
    if trails:
        console.print()
        _grid(console, state, trails, people)
    if changes := list(wording.changes_of_mind(state)):
        console.print("\n* Changed position:")
        _lines(console, changes, 2)
    console.print()
    _lines(console, [*wording.cautions(state), wording.turn(state)])
    for number, command in enumerate(wording.next_commands(state)):
        console.print(
            Text(("  or: " if number else "Next: ") + escape_controls(command), "bold"),
            soft_wrap=True,
        )


def _grid(
    console: Console, state: State, trails: list[Trail], people: dict[str, Participant | None]
) -> None:
    """Laid out by hand, a line at a time: a Rich table takes seconds for thousands of rows."""
    turn = state.turn
    owed = set(turn.owes) if turn else set()
    rows = [
        [
            _cell(trail, who, bool(turn and who and who == turn.who and trail.point.number in owed))
            for who in people.values()
        ]
        for trail in trails
    ]
    left = max(len(trail.point.id) for trail in trails) + 2
    widths = [
        max(len(key), *(len(row[n][0] + row[n][1]) for row in rows)) + 1
        for n, key in enumerate(people)
    ]
    in_signs = left + 10 + sum(widths) + _LEAST_CLAIM > console.width
    widths = [max(len(key), 2) + 1 for key in people] if in_signs else widths
    room = max(console.width - left - 11 - sum(widths), 10)
    keys = "".join(key.ljust(width) for key, width in zip(people, widths, strict=True))
    console.print(Text(f"{'':{left}}{'Standing':10}{keys} Point", "bold"), soft_wrap=True)
    for trail, row in zip(trails, rows, strict=True):
        line = Text(trail.point.id.ljust(left)).append(
            f"{trail.standing:10}", _STYLES.get(trail.standing)
        )
        for (word, mark), width in zip(row, widths, strict=True):
            line.append(
                ((_SIGNS[word] if in_signs else word or "·") + mark).ljust(width), _STYLES.get(word)
            )
        console.print(line.append(f" {_fitted(trail.point.claim, room)}"), soft_wrap=True)
    if in_signs:
        _lines(
            console, ["o raised, + agree, - refute, ? hold, ~ mixed, m maintain, w gave up, ! owes"]
        )


def _cell(trail: Trail, who: Participant | None, owes: bool) -> tuple[str, str]:
    """Someone's latest word on a point, and `*` if it is a change. None stands for the user."""

    def is_them(other: Participant) -> bool:
        return other.is_user if who is None else other == who

    said = next((response for response in reversed(trail.responses) if is_them(response.who)), None)
    mark = "*" * any(is_them(response.who) for _, response in trail.changes)
    if is_them(trail.point.author) and (trail.concession or not said):
        return "conceded" if trail.concession else "raised", mark
    return (said.stance or "") if said else "owes" if owes else "", mark


def many(console: Console, states: Sequence[State], search: str = "") -> None:
    for state in states:
        discussion = state.discussion
        console.print(_text(state.name, "bold"), soft_wrap=True)
        rounds = plural(len(discussion.rounds), "round")
        lines = [
            discussion.header.title,
            f"{discussion.header.status} · {rounds} · {wording.tally(state)}",
        ]
        for number in matching(state, search) if search else ():
            trail = state.trails[number]
            lines.append(f"P{number} ({trail.standing}): {shorten(trail.point.text, 130)}")
        _lines(console, [*lines, wording.turn(state)], 2)
        console.print()
