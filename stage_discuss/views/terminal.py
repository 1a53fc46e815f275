"""What `status`, `show` and `why` print."""

import re
from collections.abc import Container, Iterator, Sequence
from textwrap import indent
from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.hints import command_line
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.lists import join_prose
from stage_discuss.markdown.text import (
    cut_at_word,
    first_few,
    has_wording,
    one_line,
    plural,
    shorten,
    strip_bold,
)
from stage_discuss.prompts.schedule import schedule
from stage_discuss.protocol.anonymous import letter
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import left_to_decide
from stage_discuss.protocol.turns import Turn
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views import wording
from stage_discuss.views.listing import matching_points
from stage_discuss.views.stances import LOOKS
from stage_discuss.views.to_decide import HEADING, DecisionPrinter, Screen
from stage_discuss.views.wording import byline, meaning, standing

_STYLES: dict[str, str] = {
    **{str(name): look.colour for name, look in LOOKS.items() if look.colour},
    "agreed": "green", "upheld": "green", "disputed": "red", "held": "yellow",
    "conceded": "magenta", "rejected": "magenta", "owes": "bold",
}  # fmt: skip
_SIGNS: dict[str, str] = {
    "raised": "o",
    **{str(name): look.letter for name, look in LOOKS.items()},
    "owes": "!",
    "": ".",
}
_LEGEND = ", ".join(f"{sign} {word}" for word, sign in _SIGNS.items() if word)
_STANDING_WIDTH = 10
_MOST_DECISIONS_IN_FULL = 5
_LEAST_CLAIM_WIDTH = 22


class _Column(NamedTuple):
    title: str
    who: Participant | None  # None stands for the user

    def is_for(self, who: Participant) -> bool:
        return who.is_user if self.who is None else who == self.who


class _Cell(NamedTuple):
    word: str
    has_changed: bool

    def label(self, as_sign: bool) -> str:
        label = _SIGNS[self.word] if as_sign else self.word or "·"
        return f"{label}*" if self.has_changed else label


def print_discussion(
    screen: Screen, snapshot: Snapshot, only: Container[int] | None = None
) -> None:
    """Put one discussion on the screen, point by point. `only` limits the points that are shown."""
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
        screen.lines += _grid_lines(screen, discussion, trails, schedule(snapshot).turn)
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
    """Put a few lines on the screen for each discussion, with the points that match `search`."""
    for snapshot in snapshots:
        discussion = snapshot.discussion
        lines = [discussion.header.title, _summary(discussion)]
        if search:
            for number in matching_points(discussion, search):
                trail = discussion.trails[number]
                text = shorten(join_prose(trail.point.text), 130)
                lines.append(f"P{number} ({trail.standing_word}): {text}")
        if to_decide := wording.to_decide_in_brief(discussion):
            lines.append(f"{HEADING} {to_decide}.")
        screen.line(one_line(snapshot.name), "bold")
        for line in [*lines, wording.where_it_stands(snapshot)]:
            screen.paragraph(line, indent=2)
        screen.line()


def _summary(discussion: Discussion) -> str:
    status = discussion.header.status or "no status"
    return f"{status} · {plural(len(discussion.rounds), 'round')} · {wording.tally(discussion)}"


def _grid_lines(
    screen: Screen, discussion: Discussion, trails: Sequence[Trail], turn: Turn | None
) -> Iterator[str]:
    """Draw the table of points and stances. On a narrow screen, signs stand for the words."""
    width = screen.width
    columns = _columns(discussion)
    owed = {(turn.who, number) for number in turn.owes} if turn and turn.who else set()
    rows = [
        [_cell(trail, column, (column.who, trail.point.number) in owed) for column in columns]
        for trail in trails
    ]

    id_width = max(len(trail.point.id) for trail in trails) + 2
    widths = []
    for index, column in enumerate(columns):
        labels = [row[index].label(as_sign=False) for row in rows]
        widths.append(max(map(len, [column.title, *labels])) + 1)
    use_signs = id_width + _STANDING_WIDTH + sum(widths) + _LEAST_CLAIM_WIDTH > width
    if use_signs:
        widths = [max(len(column.title), 2) + 1 for column in columns]
    claim_width = max(width - id_width - _STANDING_WIDTH - sum(widths) - 1, 10)

    current_version = succession_of(discussion).current_version
    titles = "".join(column.title.ljust(size) for column, size in zip(columns, widths, strict=True))
    yield screen.styled(f"{'':{id_width}}{'Standing':{_STANDING_WIDTH}}{titles} Point", "bold")
    for trail, row in zip(trails, rows, strict=True):
        line = trail.point.id.ljust(id_width)
        line += screen.styled(
            trail.standing_word.ljust(_STANDING_WIDTH), _STYLES.get(trail.standing)
        )
        for cell, size in zip(row, widths, strict=True):
            line += screen.styled(cell.label(use_signs).ljust(size), _STYLES.get(cell.word))
        claim = join_prose(trail.point.claim)
        if successor := current_version.get(trail.point.number):
            claim = f"(now P{successor}) {claim}"
        yield f"{line} {_fitted(claim, claim_width)}"
    if use_signs:
        yield _LEGEND


def _columns(discussion: Discussion) -> list[_Column]:
    columns = [_Column(letter(index), who) for index, who in enumerate(discussion.participants)]
    users_rounds = [round_ for round_ in discussion.rounds if round_.signer.is_user]
    if any(round_.responses or round_.points for round_ in users_rounds):
        columns.append(_Column("you", None))
    return columns


def _cell(trail: Trail, column: _Column, owes: bool) -> _Cell:
    """Find someone's latest word on a point."""
    own = [response for response in trail.responses if column.is_for(response.who)]
    is_author = column.is_for(trail.point.author)
    if is_author and trail.withdrawal:
        word = "withdraw"
    elif own:
        word = own[-1].stance or ""
    elif is_author:
        word = "raised"
    elif owes:
        word = "owes"
    else:
        word = ""
    has_changed = any(column.is_for(change.response.who) for change in trail.changes)
    return _Cell(word, has_changed)


def _fitted(text: str, width: int) -> str:
    """Cut a text to a width, counting a wide character as two columns."""
    text = escape_controls(one_line(strip_bold(text)))
    if cell_len(text) <= width:
        return text
    return cut_at_word(text, len(set_cell_size(text, width - 1).rstrip()))


def show(snapshot: Snapshot, what: str) -> str:
    """Write the text of a point such as `P3`, or of a round such as `R2` or `Round 2`."""
    found = re.fullmatch(r"(?i)(p|r|round)\s*(\d{1,9})\s*", what)
    if not found:
        raise DiscussError(f"{what!r} is not a point or a round; give one such as P3 or R2")
    if found[1].lower() == "p":
        return _point_text(snapshot, int(found[2]))
    return _round_text(snapshot, int(found[2]))


def _round_text(snapshot: Snapshot, number: int) -> str:
    rounds = snapshot.discussion.rounds
    for round_ in rounds:
        if round_.number == number:
            return round_.text
    raise DiscussError(
        f"{snapshot.name} has no Round {number}; it has {plural(len(rounds), 'round')}"
    )


def _point_text(snapshot: Snapshot, number: int) -> str:
    """Write one point and every response to it, in full."""
    discussion = snapshot.discussion
    trail = discussion.trails.get(number)
    if trail is None:
        status = command_line(snapshot, "status")
        raise DiscussError(f"{snapshot.name} has no P{number}; `{status}` lists its points")

    point = trail.point
    title = f"{point.id}: {standing(trail)}"
    if successor := succession_of(discussion).replaced_by.get(number):
        title += f", replaced by P{successor}"
    parts = [
        title,
        f"{byline(discussion, point)} — raised it\n{indent(point.text, '    ')}",
    ]
    for response in trail.responses:
        title = f"{byline(discussion, response)} — {response.stance}"
        if response is trail.withdrawal and response.stance != "withdraw":
            title += ", withdrawing it"
        elif meaning(trail, response) == "maintain" and response.stance != "maintain":
            title += ", maintaining it"
        parts.append(f"{title}\n{indent(response.text, '    ')}")
    parts += evidence_facts(snapshot).get(number, [])
    return "\n\n".join(parts)


_MOST_PATHS = 5


def why_text(data: dict[str, Any]) -> str:
    """Write the best-matching decisions in full, and only the titles of the rest."""
    records = data["records"]
    parts = ["\n".join(_record_lines(record)) for record in records[:_MOST_DECISIONS_IN_FULL]]
    if rest := records[_MOST_DECISIONS_IN_FULL:]:
        lines = [f"{plural(len(rest), 'more decision')} (--json has them whole):"]
        for record in rest:
            lines.append(f"  {record['title']} ({record['path']})")
            if not record["in_force"]:
                lines.append(
                    f"    Superseded by: {', '.join(record['superseded_by']) or 'unknown'}"
                )
            if record["stale"]:
                lines.append(f"    Gone: {first_few(record['stale'], _MOST_PATHS)}")
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def _record_lines(record: dict[str, Any]) -> Iterator[str]:
    """Format one record for the terminal."""
    status = record["status"] if record["in_force"] else "superseded"
    status_and_date = ", ".join(filter(None, [status, record["date"]]))
    yield f"{record['title']} ({status_and_date})" if status_and_date else record["title"]
    if record["decision"] and not has_wording(record["title"], record["decision"]):
        yield indent(record["decision"], "  ")
    yield from (f"  {todo}" for todo in record["todo"] if todo not in record["decision"])
    labels = {
        "supersedes": "Replaces",
        "superseded_by": "Partly superseded by" if record["in_force"] else "Superseded by",
        "amended_by": "Amended by",
        "matches": "About",
        "stale": "Gone",
    }
    yield from (
        f"  {label}: {first_few(record[key], _MOST_PATHS)}"
        for key, label in labels.items()
        if record[key]
    )
    yield f"  Read: {record['path']}"


def where_it_looked(places: Sequence[str]) -> str:
    """Say where records were read; if there were none, where they were looked for."""
    if places:
        return f"It read the records in {first_few(places, _MOST_PATHS)}."
    return (
        "It looked for folders of records such as docs/adr, for logs such as DECISIONS.md, and in "
        "DESIGN.md. If yours are elsewhere, name the place as promote.to in discuss.toml."
    )
