"""The table of `status`: points down, participants across.

It is laid out by hand, a line at a time, since a Rich table takes seconds for thousands of rows.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import shorten, with_ellipsis
from stage_discuss.prompts.anonymous import letter
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.turns import Turn
from stage_discuss.views.screen import Screen

_STYLES = {
    "agree": "green", "agreed": "green", "upheld": "green",
    "refute": "red", "disputed": "red",
    "hold": "yellow", "mixed": "yellow", "held": "yellow",
    "conceded": "magenta", "withdraw": "magenta", "rejected": "magenta",
    "owes": "bold",
}  # fmt: skip
_SIGNS = {
    "raised": "o", "agree": "+", "refute": "-", "hold": "?", "mixed": "~",
    "withdraw": "w", "maintain": "m", "owes": "!", "": ".",
}  # fmt: skip
_LEGEND = "o raised, + agree, - refute, ? hold, ~ mixed, m maintain, w withdraw, ! owes"
_STANDING_WIDTH = 10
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


def grid_lines(
    screen: Screen, discussion: Discussion, trails: Sequence[Trail], turn: Turn | None
) -> Iterator[str]:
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
    titles = "".join(each.title.ljust(size) for each, size in zip(columns, widths, strict=True))
    yield screen.styled(f"{'':{id_width}}{'Standing':{_STANDING_WIDTH}}{titles} Point", "bold")
    for trail, row in zip(trails, rows, strict=True):
        line = trail.point.id.ljust(id_width)
        line += screen.styled(
            trail.standing_word.ljust(_STANDING_WIDTH), _STYLES.get(trail.standing)
        )
        for cell, size in zip(row, widths, strict=True):
            line += screen.styled(cell.label(use_signs).ljust(size), _STYLES.get(cell.word))
        claim = trail.point.claim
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
    """Someone's latest word on a point."""
    own = [response for response in trail.responses if column.is_for(response.who)]
    is_author = column.is_for(trail.point.author)
    if is_author and trail.concession:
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
    """Wide characters take two columns each."""
    text = escape_controls(shorten(text, width * 2))
    if cell_len(text) <= width:
        return text
    return with_ellipsis(text, len(set_cell_size(text, width - 1).rstrip()))
