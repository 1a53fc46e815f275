"""Undoing what a chat, a terminal or a browser did to a reply: its marks, reasoning and layout."""

import re
from collections.abc import Callable, Collection

from stage_discuss.markdown.blocks import FENCE, is_heading, map_outside_code
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.lists import ANY_MARKER
from stage_discuss.markdown.marks import Notes, find_notes, strip_colours
from stage_discuss.markdown.text import dedent, join_lines, split_lines, strip_emphasis
from stage_discuss.protocol.ids import ID, read_leading_ids
from stage_discuss.replies.lines import (
    is_end_line,
    is_entry,
    is_label,
    is_structure,
    round_heading,
    unfenced,
)
from stage_discuss.replies.removals import Removals

_ESCAPED_STRUCTURE = re.compile(r"^\s*+(?:\\#|\\[-*+] |\d++\\\. |(?:[-*] )?\\\*\\\*)")


def take_footnotes(lines: list[str], removals: Removals) -> tuple[list[str], Notes]:
    """Split off the addresses at the very end, since every reply numbers its own from 1."""
    end = len(lines)
    while end and _may_follow_the_text(lines[end - 1]):
        end -= 1
    if not any(find_notes(line.strip()) for line in lines[end:]):
        return lines, {}
    text = "\n".join(lines[:end])
    notes: Notes = {}
    unused = []
    for line in lines[end:]:
        if is_end_line(line):
            unused.append(line)
        for key, note in find_notes(line.strip()).items():
            if f"[{key}]" in text:
                notes[key] = note
                removals.add_structure(f"{line} {key}")
            else:
                unused.append(line)
    return [*lines[:end], "", *unused], notes


def _may_follow_the_text(line: str) -> bool:
    """Tell whether a line is blank, the end line, or a footnote that gives an address."""
    if not line.strip() or is_end_line(line):
        return True
    return any(re.match("<?https?://", note) for note in find_notes(line.strip()).values())


def is_escaped(lines: list[str]) -> bool:
    """Tell whether a rich-text editor's escapes have hit the structure itself."""
    return any(
        _ESCAPED_STRUCTURE.match(line) and re.search(rf"{ID}|Round|Responses|oints", line[:40])
        for line in lines
    )


def unescape_spaces(text: str) -> str:
    """Replace `&#x20;`. Nobody types it, so it goes even where other escapes may be the model's."""
    if "&#x20;" not in text:
        return text
    return map_outside_code(text, lambda prose: prose.replace("&#x20;", " "))


def split_without_colours(text: str) -> list[str]:
    """Split into lines, without the colour codes of a terminal that painted the structure."""
    lines = split_lines(text.removeprefix("\ufeff"))
    if "\x1b" not in text:
        return lines
    for number, line in enumerate(lines):
        bare = strip_colours(line)
        is_painted = re.match(rf"[\s#*-]*+(?:{ID}\W*+)?\x1b\[", line)
        is_markdown = is_heading(bare) or FENCE.match(bare)
        if is_painted and (is_markdown or is_structure(bare) or round_heading(bare)):
            lines[number] = bare
    return lines


# A chat's line such as `Thought for 5s`, which does not show where the reasoning ends.
THOUGHT = re.compile(r"\W{0,4}(?:Thought|Reasoned) for (?:\d[\w ]{0,20}|a [\w ]{1,20})\W{0,4}")

_TAG = r"(?:\w{1,20}:)?(?:think|thinking|thought|reasoning)"
_OPENER = re.compile(rf"\s*+(?:(?P<tag><{_TAG}>|\[THINK\])|Thinking(?:\.\.\.|…)\s*+$)")
_CLOSE = rf"(?:</{_TAG}>|\[/THINK\]|(?:\.\.\.|…)done thinking\.?)"
_CLOSER = re.compile(rf"^\s*+{_CLOSE}|(?<!`){_CLOSE}(?=\s*+(?:$|#))")
_ANY_CLOSER = re.compile(rf"(?<!`){_CLOSE}")
_MOST_BLOCKS = 20

_Position = tuple[int, int]  # a line and a column


class Unfinished(Exception):
    """The reply ends inside its reasoning."""


def strip_reasoning(lines: list[str], removals: Removals) -> list[str]:
    """Take off the reasoning above a reply. Raises `Unfinished` if its tag never closes."""
    for _ in range(_MOST_BLOCKS):
        end = _end_of_reasoning(lines)
        if end is None:
            break
        number, column = end
        removals.add("\n".join([*lines[:number], lines[number][:column]]), "the model's reasoning")
        lines = [lines[number][column:], *lines[number + 1 :]]
    return lines


def _end_of_reasoning(lines: list[str]) -> _Position | None:
    for number, line in enumerate(lines):
        if opener := _OPENER.match(line):
            end = _next_closer(lines, number)
            if end is None and opener["tag"]:  # `Thinking...` alone is only a sign of progress
                raise Unfinished
            return end
        if round_heading(line) or is_structure(line):
            break
    return _lone_closer(lines)


def _next_closer(lines: list[str], start: int) -> _Position | None:
    for pattern in (_CLOSER, _ANY_CLOSER):
        for number in range(start, len(lines)):
            if closer := pattern.search(lines[number]):
                return number, closer.end()
    return None


def _lone_closer(lines: list[str]) -> _Position | None:
    """Find a closing tag that came alone, as is common, but not one that a round talks about."""
    searched = ((number, _CLOSER.search(line)) for number, line in enumerate(lines))
    closers = [(number, found.end()) for number, found in searched if found]
    if not closers:
        return None
    outside = {number for number, _ in unfenced(lines)}
    for number, column in closers[:_MOST_BLOCKS]:
        above = lines[:number]
        below = [lines[number][column:], *lines[number + 1 :]]
        if any(map(round_heading, above)):
            # The model may try out a round in its reasoning, but then the real one follows.
            if any(map(round_heading, below)):
                return number, column
        elif number in outside or not any(map(is_structure, above)):
            return number, column
    return None


_BUTTONS = ("Copy code", "Copy", "Edit", "CopyEdit", "Copy Edit")
_LANGUAGE = re.compile(r"[a-z][a-z0-9+#-]{0,14}")
_HEADINGS = ("Context", "Evidence", "Reproduction")


def remove_margin(lines: list[str]) -> list[str]:
    """Take off the margin that a terminal gives to everything below the first line."""
    first = next((line for line in lines if is_structure(line)), "")
    margin = len(first) - len(first.lstrip(" "))
    return [dedent(line, margin) if line[:1] == " " else line for line in lines]


def restore_markdown(lines: list[str], headings: Collection[str], removals: Removals) -> list[str]:
    """Make Markdown again of bullets, tables, code blocks and the given bare headings."""
    lines = _restore_fences(lines, removals)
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
            result.append(_restore_bullet(line))
        number += taken
    return result


def _restore_bullet(line: str) -> str:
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


def _restore_fences(lines: list[str], removals: Removals) -> list[str]:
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
    """Tell whether code that has lost its fence ends above this line."""
    line = lines[number]
    next_block = number in buttons or (number + 1 in buttons and _LANGUAGE.fullmatch(line))
    is_heading = strip_emphasis(line) in _HEADINGS or is_label(line)
    return bool(next_block or FENCE.match(line) or is_heading or is_entry(line))


def rejoin_paths(lines: list[str], is_file: Callable[[str], bool]) -> list[str]:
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
