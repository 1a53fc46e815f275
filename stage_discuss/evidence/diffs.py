"""Reading a diff file by file, masking each line as its own file is masked, and numbering it."""

import codecs
import operator
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.evidence.secret_values import MASK
from stage_discuss.evidence.secrets import Masker

_HUNK = r"(?P<ats>@@@*) (?:-\d+(?:,\d+)? )+\+(?P<start>\d{1,9})(?:,\d+)? (?P=ats)"
_GIT_HEADER = ("diff --git ", "diff --cc ", "diff --combined ")
_COMMIT = r"(?:commit|From) [0-9a-f]{7,64}\b"
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LINES_AROUND = 10


class FileDiff(NamedTuple):
    """One file's part of a diff; or, without names, other text such as a commit's message."""

    names: list[str]  # the old one and the new one, if they differ
    lines: list[str]


def without_margin(lines: Sequence[str]) -> list[str]:
    """Take off what `git log --graph`, or a quote, puts before each line of a diff."""
    if any(line.startswith(_GIT_HEADER) for line in lines):
        return list(lines)
    margin = ""
    bare = []
    for line in lines:
        if found := re.match(r"(.{1,80}?)diff --git \S", line):
            margin = found[1]
        bare.append(line[len(margin) :] if line.startswith(margin.rstrip()) else line)
    return bare


def old_side(part: FileDiff) -> str:
    """Return the lines of the old file that a diff shows."""
    return "\n".join(line[1:] for line in part.lines if re.match(r"[ -](?!-- )", line))


def is_diff(lines: Sequence[str]) -> bool:
    """Tell whether a text is a diff, perhaps below a commit's message."""
    if any(line.startswith(_GIT_HEADER) for line in lines[:200]):
        return True
    return any(_opens_plain_diff(lines, at) for at in range(5))


def has_diff(lines: Sequence[str]) -> bool:
    return any(part.names for part in split_by_file(lines))


def changed_files(lines: Sequence[str]) -> list[str]:
    """List the old and the new name of each file in a diff."""
    return list(dict.fromkeys(name for part in split_by_file(lines) for name in part.names))


def split_by_file(lines: Sequence[str]) -> list[FileDiff]:
    """Split what git, or `diff -u`, wrote. No line is lost."""
    parts: list[list[str]] = [[]]
    awaits_names = False  # a line `diff …` has opened this part, and `---` has yet to come
    for at, line in enumerate(lines):
        is_gits = bool(parts[-1]) and parts[-1][0].startswith(_GIT_HEADER)
        if line.startswith(("diff -", "Index: ")) or re.match(_COMMIT, line):
            parts.append([])
            awaits_names = not re.match(_COMMIT, line)
        elif not is_gits and _opens_plain_diff(lines, at):
            if not awaits_names:
                parts.append([])
            awaits_names = False
        parts[-1].append(line)
    return [FileDiff(_names_in(part), part) for part in parts if part]


def _opens_plain_diff(lines: Sequence[str], at: int) -> bool:
    return [line[:4] for line in lines[at : at + 3]] == ["--- ", "+++ ", "@@ -"]


def _names_in(lines: Sequence[str]) -> list[str]:
    """Read a file's names from its header, without prefixes such as `a/`, `i/` or `w/`."""
    renamed = []
    marked = []
    for line in lines:
        if line.startswith(("@@", "< ", "> ")):
            break
        if found := re.fullmatch(r"(?:rename|copy) (?:from|to) (.+)", line):
            renamed.append(_unquote(found[1]))
        elif line.startswith(("--- ", "+++ ")):
            marked.append(_unquote(line[4:].partition("\t")[0]))
    if renamed:
        return renamed
    if lines[0].startswith("diff --git ") and (name := _name_in_header(lines[0])):
        return [name]
    if lines[0].startswith(_GIT_HEADER[1:]):
        return [_unquote(lines[0].split(" ", 2)[2])]
    if not marked and lines[0].startswith("diff -"):  # `diff -r OLD NEW`, without `-u`
        marked = lines[0].split()[-2:]
    if len(marked) != 2:
        return []
    old, new = marked
    if old != new and old.partition("/")[2] == new.partition("/")[2] != "":
        return [new.partition("/")[2]]
    return [name for name in dict.fromkeys(marked) if name != "/dev/null"]


def _name_in_header(header: str) -> str:
    """Find the name that `diff --git OLD NEW` gives twice. It may hold spaces."""
    names = header.removeprefix("diff --git ")
    if quoted := re.fullmatch(f"({_QUOTED}) ({_QUOTED})", names):
        pairs = [(_unquote(quoted[1]), _unquote(quoted[2]))]
    else:
        spaces = [found.start() for found in re.finditer(" ", names[:4000])]
        pairs = [(names[:at], names[at + 1 :]) for at in spaces]
    for old, new in pairs:
        if old == new:
            return new
        if old.partition("/")[2] == new.partition("/")[2] != "":
            return new.partition("/")[2]
    return ""


def _unquote(name: str) -> str:
    """Undo git's quoting of a name with unusual characters."""
    if not re.fullmatch(_QUOTED, name):
        return name
    escaped = re.sub(rb"\\(?![0-3][0-7]{2}|[abfnrtv\\\"])", b"", os.fsencode(name[1:-1]))
    return os.fsdecode(codecs.decode(escaped, "unicode_escape").encode("latin-1"))


def withhold(part: FileDiff, reason: str, label: str = "Withheld") -> FileDiff:
    """Put a note in the place of a file's changes."""
    old, new = part.names[0], part.names[-1]
    header = part.lines[0]
    if not header.startswith(_GIT_HEADER):
        header = f"diff --git a/{old} b/{new}"
    renames = [f"rename from {old}", f"rename to {new}"] if old != new else []
    return part._replace(lines=[header, *renames, f"[{label}: {reason}.]"])


def mask_by_side(
    part: FileDiff, masker: Masker, *, is_fragment: bool
) -> tuple[FileDiff, list[int]]:
    """Mask the old and the new text of a file, and take each line of the diff from those.

    Also returns the lines of the diff that had a secret, from 0.
    """
    marks, texts = _split_marks(part.lines)
    has_hunks = any(marks)
    masked = list(texts)
    names = part.names or [""]
    for name, other_sides_mark in ((names[0], "+"), (names[-1], "-")):
        header, side = [], []
        for at, mark in enumerate(marks):
            if has_hunks and not mark and texts[at]:
                header.append(at)  # also "No newline at end of file"; it must not part two lines
            elif other_sides_mark not in mark:
                side.append(at)
        for group in (header, side):
            text = "\n".join(texts[at] for at in group)
            result = masker.mask_quietly(text, name, is_fragment=is_fragment).text.split("\n")
            for at, line in zip(group, result, strict=False):
                if (
                    line != texts[at]
                ):  # if the two sides mask a line differently, none of it is safe
                    masked[at] = line if masked[at] in (texts[at], line) else MASK
    secret_lines = [at for at, text in enumerate(texts) if masked[at] != text]
    return part._replace(lines=list(map(operator.add, marks, masked))), secret_lines


def _split_marks(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split each line into its `+`, `-` or space, and its text. A header's lines have no mark."""
    marks, texts = [], []
    width = 0  # a merge's diff has one mark for each parent
    for line in lines:
        if hunk := re.match(_HUNK, line):
            line = hunk[0]  # git adds an earlier line of the file, which it cuts anywhere
            width = len(hunk["ats"]) - 1
        mark = "" if line[:width].strip("+- ") else line[:width]
        marks.append(mark)
        texts.append(line[len(mark) :])
    return marks, texts


def cut_into_hunks(part: FileDiff) -> tuple[FileDiff, dict[int, int]]:
    """Cut a diff that holds its whole file down to the changes and the lines around them.

    Also returns, for each line that stays, its number in the new file or else in the old one.
    """
    lines = part.lines
    start = next((at + 1 for at, line in enumerate(lines) if line.startswith("@@")), None)
    if start is None:
        return part, {}
    kept: set[int] = set()
    for at in range(start, len(lines)):
        if lines[at].startswith(("+", "-")):
            kept.update(range(at - _LINES_AROUND, at + _LINES_AROUND + 1))

    hunks: list[tuple[int, int, list[str]]] = []  # the first old and new line, and the lines
    numbers = {}
    old = new = 1
    for at in range(start, len(lines)):
        line = lines[at]
        if at in kept:
            if at == start or at - 1 not in kept:
                hunks.append((old, new, []))
            hunks[-1][2].append(line)
            numbers[at] = old if line.startswith("-") else new
        old += not line.startswith(("+", "\\"))
        new += not line.startswith(("-", "\\"))

    cut = lines[: start - 1]
    for old, new, body in hunks:
        cut += [f"@@ -{_range(old, body, '+')} +{_range(new, body, '-')} @@", *body]
    return part._replace(lines=cut), numbers


def _range(first: int, hunk: Sequence[str], other_mark: str) -> str:
    count = sum(not line.startswith((other_mark, "\\")) for line in hunk)
    return f"{first if count else first - 1},{count}"


def number_diff(lines: Sequence[str]) -> Iterator[str]:
    """Give each line that the new file has its number there, so that it can be cited."""
    for part in split_by_file(lines):
        number = None
        width = 1
        for line in part.lines:
            if hunk := re.match(_HUNK, line):
                number = int(hunk["start"])
                width = len(hunk["ats"]) - 1
                yield line
            elif number is None:
                yield line
            elif "-" in line[:width] or line.startswith("\\"):
                yield f"{' ' * len(str(number))}  {line}"
            else:
                yield f"{number}: {line}".rstrip()
                number += 1
