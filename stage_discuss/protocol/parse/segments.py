"""Cutting a block into the stretches that may each begin a point or a response."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from stage_discuss.markdown.blocks import Block, is_ruler, table_cells
from stage_discuss.markdown.text import dedent, fold, plain, trim
from stage_discuss.protocol.parse.phrases import Lead, read_lead, read_said, starts_with_verb

Form = Literal["item", "line", "row", "heading"]

BULLET = re.compile(
    r"\s*+(?:[-*+•◦▪‣·●○■–—]|\(?(?:\d{1,9}|[a-z])[.)])(?:\s{1,4}+|$)(?:\[[ xX]\] )?"
)

_STANCE_COLUMNS = ("stance", "position", "verdict", "response", "answer")
_TEXT_COLUMNS = ("reason", "reasons", "reasoning", "rationale", "why", "claim", "point", "text", "")


class Piece(NamedTuple):
    """A stretch of lines that may begin an entry. Code and quotes have no form."""

    form: Form | None
    start: int
    end: int
    text: str


def item_text(lines: Sequence[str]) -> str:
    """A list item without its bullet and indent."""
    mark = BULLET.match(lines[0].lstrip("\u200b\ufeff"))
    width = mark.end() if mark else 0
    return trim([lines[0][width:].strip(), *(dedent(line, width) for line in lines[1:])])


def pieces(lines: Sequence[str], block: Block) -> Iterator[Piece]:
    lines = lines[block.start : block.end]
    if block.kind == "item":
        yield Piece("item", block.start, block.end, item_text(lines))
    elif block.kind == "paragraph":
        yield from _split_paragraph(lines, block.start)
    else:
        yield Piece(None, block.start, block.end, "")


def _split_paragraph(lines: Sequence[str], offset: int) -> Iterator[Piece]:
    """Split a paragraph where a bare line, a bullet, a quote or a table row begins."""
    starts: list[tuple[Form | None, int]] = []
    columns: list[str] = []
    last: Lead | None = None
    for number, line in enumerate(lines):
        previous = starts[-1][0] if starts else "line"
        form: Form | None
        if line.lstrip().startswith(">") or (previous is None and not columns):
            form = None
            if previous is None:
                continue
        elif "|" in line and (columns or line.lstrip()[0] == "|" or is_ruler(lines, number + 1)):
            columns = columns or (table_cells(line) if is_ruler(lines, number + 1) else [""])
            form = "row"
        elif (mark := BULLET.match(line)) and (not number or _is_bullet(line, mark)):
            form = "item"
        elif not number or previous == "row" or _begins(line, lines[number - 1], last):
            form = "line"
            last = read_lead(line.strip())
        else:
            continue
        starts.append((form, number))
    ends = [number for _, number in starts[1:]] + [len(lines)]
    for (form, start), end in zip(starts, ends, strict=True):
        if form == "row":
            text = _row_text(table_cells(lines[start]), columns)
        else:
            text = item_text(lines[start:end]) if form else ""
        yield Piece(form, offset + start, offset + end, text)


def _is_bullet(line: str, mark: re.Match[str]) -> bool:
    """A dash or a number at the start of a wrapped line is a bullet only before an ID."""
    return line.lstrip()[0] in "•◦▪‣●○■" or read_lead(line[mark.end() :]) is not None


def _begins(line: str, above: str, last: Lead | None) -> bool:
    """Whether a line begins an entry, or merely wraps before an ID."""
    lead = read_lead(line.strip())
    if not lead:
        return False
    after_sentence = above.rstrip('*_`)"” ').endswith((".", "!", "?", ":", "。"))
    if starts_with_verb(lead.rest):
        if after_sentence:
            return True
        said = read_said(lead.rest)
        headed = len(said.phrase.split()) <= 2 or re.search(r"[:：]\s", lead.rest[:200] + " ")
        return bool(last and headed)
    in_order = last is not None and lead.refs[0].first == last.refs[-1].last + 1
    stands_out = not lead.rest or re.match(r"\W*+P\d++\W{0,3}[:：]", line) is not None
    return (in_order and (lead.separated or not lead.rest)) or (after_sentence and stands_out)


def _row_text(cells: list[str], columns: Sequence[str]) -> str:
    """A table row as a sentence: the ID, the stance cell, then every other cell."""
    if not cells:
        return ""
    names = [fold(plain(name)) for name in columns[: len(cells)]]
    names += [""] * (len(cells) - len(names))
    if cells[0].isdigit() and len(cells) > 1:  # a row number
        cells, names = cells[1:], names[1:]
    order = sorted(
        range(1, len(cells)),
        key=lambda n: not (names[n] in _STANCE_COLUMNS and starts_with_verb(cells[n])),
    )
    parts = [
        cells[n] if at == 0 or names[n] in _TEXT_COLUMNS else f"{names[n]}: {cells[n]}"
        for at, n in enumerate(order)
        if cells[n]
    ]
    lead = read_lead(cells[0])
    if lead and lead.rest and parts and starts_with_verb(parts[0]):  # the ID's cell has a title
        cells, parts = [lead.label], [*parts, lead.rest]
    head = [cells[0]]
    if parts and starts_with_verb(parts[0]):
        head.append(parts.pop(0).rstrip(":"))
    return f"{' '.join(head)}: {' — '.join(parts)}".replace("\\|", "|").rstrip(": ")
