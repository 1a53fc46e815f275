"""Undoing what selecting text in a terminal or a browser does to its layout."""

import re
from collections.abc import Callable, Collection

from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.lines import FENCE
from stage_discuss.markdown.lists import ANY_MARKER
from stage_discuss.markdown.text import dedent, join_lines, strip_emphasis
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.replies.clean.lines import is_entry, is_label, is_structure, unfenced
from stage_discuss.replies.removals import Removals

_BUTTONS = ("Copy code", "Copy", "Edit", "CopyEdit", "Copy Edit")
_LANGUAGE = re.compile(r"[a-z][a-z0-9+#-]{0,14}")
_HEADINGS = ("Context", "Evidence", "Reproduction")


def dedented(lines: list[str]) -> list[str]:
    """Take off the margin that a terminal gives to everything below the first line."""
    first = next((line for line in lines if is_structure(line)), "")
    margin = len(first) - len(first.lstrip(" "))
    return [dedent(line, margin) if line[:1] == " " else line for line in lines]


def restore_markdown(lines: list[str], headings: Collection[str], removals: Removals) -> list[str]:
    """Make Markdown again of bullets, tables, code blocks and the given bare headings."""
    lines = _with_fences_restored(lines, removals)
    outside = {number for number, _ in unfenced(lines)}
    result: list[str] = []
    number = 0
    while number < len(lines):
        line = lines[number]
        taken = 1
        if number not in outside:
            result.append(line)
        elif line.lstrip()[:1] in ("┌", "╭", "┏"):
            rows, taken = _box_rows(lines, number)
            result += _markdown_table(rows) if rows else lines[number : number + taken]
        elif _is_tab_row(line):
            while number + taken < len(lines) and _is_tab_row(lines[number + taken]):
                taken += 1
            block = lines[number : number + taken]
            is_table = any(map(is_entry, block))
            result += _markdown_table([row.split("\t") for row in block]) if is_table else block
        elif line[:1] != " " and strip_emphasis(line) in (*_HEADINGS, *headings):
            result.append(f"### {strip_emphasis(line)}")
        else:
            result.append(_with_markdown_bullet(line))
        number += taken
    return result


def _with_markdown_bullet(line: str) -> str:
    found = re.match(r"(\t*+| *+)([•◦▪‣]|(?<=\t)\d{1,3}\.)[\t ]", line)
    if not found:
        return line
    indent, symbol = found.groups()
    depth = len(indent) - 1 if "\t" in indent else len(indent) // 2
    marker = symbol if symbol.endswith(".") else "-"
    return f"{'  ' * depth}{marker} {line[found.end() :]}"


def _is_tab_row(line: str) -> bool:
    first, tab, _ = line.partition("\t")
    return bool(tab and first.strip() and not ANY_MARKER.fullmatch(f"{first} "))


def _box_rows(lines: list[str], start: int) -> tuple[list[list[str]], int]:
    """Read a box-drawn table: its rows, with wrapped cells joined, and how many lines it takes.

    A mere drawing has no rows.
    """
    rows: list[list[str]] = []
    is_new = True
    end = start + 1
    while end < len(lines) and (edge := lines[end].lstrip()[:1]) and edge in "│┃├┡┠┣╞└╰┗":
        cells = [cell.strip() for cell in re.split("[│┃]", lines[end].strip())[1:-1]]
        end += 1
        if not cells:
            is_new = True
        elif is_new or read_leading_ids(cells[0]) or len(cells) != len(rows[-1]):
            rows.append(cells)
            is_new = False
        else:
            rows[-1] = [f"{old} {new}".strip() for old, new in zip(rows[-1], cells, strict=True)]
    if not any(read_leading_ids(row[0]) for row in rows):
        return [], end - start
    return rows, end - start


def _markdown_table(rows: list[list[str]]) -> list[str]:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    ruler = [] if read_leading_ids(rows[0][0].strip()) else ["|" + "---|" * len(rows[0])]
    return ["", lines[0], *ruler, *lines[1:], ""]


def _with_fences_restored(lines: list[str], removals: Removals) -> list[str]:
    """Drop `Copy code` buttons. The code under one has lost its fence, and gets another."""
    buttons = {number for number, line in unfenced(lines) if line.strip() in _BUTTONS}
    result: list[str] = []
    number = 0
    while number < len(lines):
        is_lone_word = lines[number].strip() == "Edit" and number - 1 not in buttons
        if number not in buttons or is_lone_word:
            result.append(lines[number])
            number += 1
            continue
        while number in buttons:
            removals.add(lines[number], "a page's buttons")
            number += 1
        end = number
        while end < len(lines) and not _ends_code(lines, end, buttons):
            end += 1
        code = join_lines(lines[number:end])
        if code and not (result and FENCE.match(result[-1])):
            has_language = bool(result) and _LANGUAGE.fullmatch(result[-1].strip())
            result += as_code_block(code, result.pop().strip() if has_language else "").split("\n")
            number = end
    return result


def _ends_code(lines: list[str], number: int, buttons: set[int]) -> bool:
    """Whether code that has lost its fence ends above this line."""
    line = lines[number]
    next_block = number in buttons or (number + 1 in buttons and _LANGUAGE.fullmatch(line))
    is_heading = strip_emphasis(line) in _HEADINGS or is_label(line)
    return bool(next_block or FENCE.match(line) or is_heading or is_entry(line))


def rejoined_paths(lines: list[str], is_file: Callable[[str], bool]) -> list[str]:
    """Join a path that a hard wrap broke, where the two halves surely belong together."""
    outside = {number for number, _ in unfenced(lines)}
    result: list[str] = []
    for number, line in enumerate(lines):
        head = re.search(r"(?<![\w./:-])[\w./:-]++$", result[-1][-200:]) if result else None
        tail = re.match(r"[\w./:-]*+", line.lstrip()[:200])
        assert tail
        both_prose = number in outside and number - 1 in outside and not is_entry(line)
        if head and both_prose and tail[0].strip("-") and _is_one_path(head[0], tail[0], is_file):
            result[-1] += line.lstrip()
        else:
            result.append(line)
    return result


def _is_one_path(head: str, tail: str, is_file: Callable[[str], bool]) -> bool:
    cited = re.fullmatch(r"([\w./-]+\.\w+):\d[\d.:-]*+", head + tail)
    if not cited or re.search(r":\d+\.?$", head):
        return False
    return head.endswith(("/", ":")) or tail[0] in "/:" or is_file(cited[1])
