"""Adding a record to the index that lists the others, in that index's own form."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from stage_discuss.markdown.blocks import outline
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.escaping import escape_inline
from stage_discuss.markdown.tables import is_delimiter_row, table_cells
from stage_discuss.markdown.text import (
    comparable,
    content_end,
    has_words,
    split_lines,
    strip_emphasis,
)
from stage_discuss.records.form import role_of
from stage_discuss.records.record import cased

_LINK = re.compile(r"\[((?:[^\[\]\\]|\\.|\[[^\[\]]*+\]){0,600}+)\]\(([^()\s]*/|)([^()\s/]++)\)")
_STATUS = re.compile(r"(?i)\b(?:accepted|proposed|rejected|deprecated|superseded|draft|approved)\b")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Row(NamedTuple):
    """What an index may say of a record."""

    name: str
    number: int | None
    title: str = ""
    status: str = ""
    date: str = ""
    user: str = ""


def with_row(text: str, new: Row, known: Mapping[str, int | None]) -> str:
    """A Markdown index with the new record in it. `known` has the other records' numbers."""
    lines = split_lines(text)
    if quote(new.name) in text or new.name in text:
        return text
    rows = _rows(lines, known)
    edit = _under_status(lines, rows, new, known) or (
        _beside(lines, rows, new, known) if rows else _first(lines, new)
    )
    return apply_edits(text, [edit]) if edit else text


def _rows(lines: Sequence[str], known: Mapping[str, int | None]) -> dict[int, str]:
    """The list items and table rows that link to a record."""
    code, rows = outline(lines).code_lines, {}
    for number, line in enumerate(lines):
        if number not in code and re.match(r"\s*(?:[-*+] |\d+[.)] |\|)|[^|]*\|.*\|", line[:2000]):
            names = [unquote(link[3]) for link in _LINK.finditer(line[:2000])]
            if name := next((name for name in names if name in known), None):
                rows[number] = name
    return rows


def _beside(
    lines: Sequence[str], rows: Mapping[int, str], new: Row, known: Mapping[str, int | None]
) -> Edit:
    """A row like the newest one: after the last, or before the first when the newest lead."""
    order = [(known[name] or 0, name) for name in rows.values()]
    is_descending = len(order) > 1 and order == sorted(order, reverse=True)
    at = min(rows) if is_descending else max(rows)
    row = _like(lines, at, Row(rows[at], known[rows[at]]), new)
    end = at + 1
    while end < len(lines) and re.match(r" {2,}[^\s|]", lines[end]) and lines[at][0] != " ":
        end += 1
    return Edit(at, at, row) if is_descending else Edit(end, end, row)


def _under_status(
    lines: Sequence[str], rows: Mapping[int, str], new: Row, known: Mapping[str, int | None]
) -> Edit | None:
    """Some indexes have a heading for each status."""
    headings = [number for number, line in enumerate(lines) if line.startswith("#")]
    start = next((n for n in headings if re.match(rf"#+ {new.status}\b", lines[n].lower())), None)
    if start is None:
        return None
    end = content_end(lines, next((n for n in headings if n > start), len(lines)))
    if inside := {number: name for number, name in rows.items() if start < number < end}:
        return _beside(lines, inside, new, known)
    at = max(rows, default=None)
    row = f"* [{_number(new)} - {escape_inline(new.title)}]({quote(new.name)})"
    row = row if at is None else _like(lines, at, Row(rows[at], known[rows[at]]), new)
    is_empty = re.fullmatch(r"\W*none\W*", lines[end - 1].lower())
    return Edit(end - 1, end, row) if is_empty else Edit(end, end, f"\n{row}")


def _first(lines: Sequence[str], new: Row) -> Edit | None:
    """The first row of an index that is still empty."""
    for number, line in enumerate(lines):
        if line.startswith("<!-- adrlog") and "stop" not in line:
            row = f"- [ADR-{_number(new)}]({quote(new.name)}) - {escape_inline(new.title)}"
            return Edit(number + 1, number + 1, f"\n{row}")
        names = (
            [comparable(strip_emphasis(cell)) for cell in table_cells(line)]
            if is_delimiter_row(lines, number + 1)
            else []
        )
        title = next((name for name in ("title", "decision") if name in names), None)
        if title and "status" in names:
            end = number + 2
            while end < len(lines) and "|" in lines[end]:
                end += 1
            cells = [
                _by_header(name, "", new) or (_number(new) if not at else "")
                for at, name in enumerate(names)
            ]
            cells[names.index(title)] = f"[{escape_inline(new.title)}]({quote(new.name)})"
            return Edit(end, end, f"| {' | '.join(cells)} |")
    return None


def _number(row: Row) -> str:
    digits = re.search(r"\d+", row.name)
    return digits[0] if digits else ""


def _like(lines: Sequence[str], at: int, old: Row, new: Row) -> str:
    line = lines[at]
    if re.match(r"\s*(?:[-*+] |\d+[.)] )", line):
        return _item_like(line, old, new)
    ruler = next((n for n in range(at, 0, -1) if is_delimiter_row(lines, n)), 0)
    names = (
        [comparable(strip_emphasis(cell)) for cell in table_cells(lines[ruler - 1])]
        if ruler
        else []
    )
    cells = [
        _linked(cell, old, new) or _by_header(name, cell, new) or _by_look(cell, old, new)
        for cell, name in zip(table_cells(line), [*names, *[""] * 50], strict=False)
    ]
    return f"| {' | '.join(cells)} |" if line.lstrip().startswith("|") else " | ".join(cells)


def _item_like(line: str, old: Row, new: Row) -> str:
    link = next(link for link in _LINK.finditer(line) if unquote(link[3]) == old.name)
    mark, before = re.split(r"(?<=[-*+.)] )", line[: link.start()], maxsplit=1)
    mark = re.sub(r"\d+", lambda n: str(int(n[0]) + 1), mark)
    made, after = _linked(link[0], old, new), line[link.end() :]
    facts = re.search(
        r"(?i)(?:\W+(?:accepted|proposed|rejected|\d{4}-\d\d-\d\d))+\W*$", after[-200:]
    )
    tail = (
        _DATE.sub(new.date, _STATUS.sub(lambda s: cased(new.status, s[0]), facts[0]))
        if facts
        else ""
    )
    gap = re.match(r"\W*", after)
    assert gap
    if escape_inline(new.title) not in made and has_words(
        after[: -len(facts[0])] if facts else after
    ):
        tail = f"{gap[0]}{escape_inline(new.title)}{tail}"
    before = _relabelled(before, old, new) if has_words(before) else before
    return mark + before + made + (tail or ("" if has_words(after) else after))


def _linked(cell: str, old: Row, new: Row) -> str:
    link = next((link for link in _LINK.finditer(cell) if unquote(link[3]) == old.name), None)
    if not link:
        return ""
    after = re.match(r"\W*", cell[link.end() :])
    rest = (
        f"{after[0]}{escape_inline(new.title)}" if after and has_words(cell[link.end() :]) else ""
    )
    return f"[{_relabelled(link[1], old, new)}]({link[2]}{quote(new.name)}){rest}"


def _relabelled(label: str, old: Row, new: Row) -> str:
    """A label for the new record: its file name, its ID, its title, or its ID and title."""
    for was, now in (
        (old.name, new.name),
        (old.name.rpartition(".")[0], new.name.rpartition(".")[0]),
    ):
        if label.endswith(was):
            return label.removesuffix(was) + escape_inline(now)
    if comparable(label) in ("link", "view", "open", "read"):
        return label
    key = re.match(r"(\W*+[A-Za-z]{0,8}[- #]{0,2})(\d{4}-\d\d-\d\d|\d+)\b([^\w`\"\\]*)", label)
    if key and old.number is None and len(key[2]) >= 8:
        value = new.date if "-" in key[2] else new.date.replace("-", "")
    elif key and key[2].isdigit() and int(key[2]) == old.number:
        value = f"{new.number:0{len(key[2]) if key[2][0] == '0' else 1}}"
    else:
        return escape_inline(new.title)
    return f"{key[1]}{value}{key[3]}" + (
        escape_inline(new.title) if has_words(label[key.end() :]) else ""
    )


def _by_header(name: str, sample: str, new: Row) -> str:
    word = re.search(r"[A-Za-z]+", sample)
    values = {
        "status": cased(new.status, word[0] if word else "Accepted"),
        "date": new.date,
        "user": escape_inline(new.user),
    }
    is_title = name in ("title", "name", "summary", "제목", "タイトル")
    return escape_inline(new.title) if is_title else values.get(role_of(name), "")


def _by_look(cell: str, old: Row, new: Row) -> str:
    if status := _STATUS.fullmatch(strip_emphasis(cell)):
        return cased(new.status, status[0])
    if _DATE.fullmatch(cell):
        return new.date
    label = _relabelled(cell, old, new)
    return (
        label
        if label != escape_inline(new.title) or comparable(cell) == comparable(old.title) != ""
        else ""
    )


def with_status(text: str, name: str, status: str) -> str:
    """The index with another status in one record's row, where the row has a cell for it."""
    lines = split_lines(text)
    cell = rf"(?<=\|)(\s*+)({_STATUS.pattern.removeprefix('(?i)')})(?=\s*+\|)"
    edits = [
        Edit(
            n,
            n + 1,
            re.sub(
                cell, lambda s: s[1] + cased(status, s[2]), lines[n], count=1, flags=re.IGNORECASE
            ),
        )
        for n in _rows(lines, {name: None})
    ]
    return apply_edits(text, edits[:1])
