"""Adding a record to a Sphinx index."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from typing import NamedTuple

from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import content_end, split_lines


class _Toctree(NamedTuple):
    end: int
    entries: dict[int, str]  # by line; options and blank lines are none


def with_toctree_entry(text: str, new: str, known: Sequence[str]) -> str:
    """A Sphinx index with one more document. `new` and `known` are relative to the index."""
    lines = split_lines(text)
    stem = _stem(new)
    toctrees = list(_toctrees(lines))
    if any(_covers(entry, stem) for tree in toctrees for entry in tree.entries.values()):
        return text

    stems = set(map(_stem, known))
    listed = [
        number
        for tree in toctrees
        for number, entry in tree.entries.items()
        if _stem(entry) in stems
    ]
    is_beside_the_index = "/" not in new
    if not listed and toctrees and is_beside_the_index:
        listed = list(toctrees[-1].entries)
        if not listed:
            end = toctrees[-1].end
            return apply_edits(
                text, [Edit(end, end, f"\n{_indent(lines[end - 1]) or '   '}{stem}")]
            )
    if not listed:
        return text
    like = lines[listed[-1]]
    entry = _indent(like) + (new if like.rstrip().endswith(".rst") else stem)
    return apply_edits(text, [Edit(listed[-1] + 1, listed[-1] + 1, entry)])


def _toctrees(lines: Sequence[str]) -> Iterator[_Toctree]:
    for start, line in enumerate(lines):
        if line.strip() != ".. toctree::":
            continue
        end = start + 1
        while end < len(lines) and not re.match(r"\S", lines[end]):
            end += 1
        entries = {}
        for number in range(start + 1, end):
            entry = lines[number].strip()
            if entry and not entry.startswith(":"):
                entries[number] = re.sub(r".*<|>$", "", entry)
        yield _Toctree(content_end(lines, end), entries)


def _stem(name: str) -> str:
    return re.sub(r"\.(?:rst|md)$", "", name)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _covers(entry: str, stem: str) -> bool:
    return fnmatch(stem, _stem(entry)) and stem.count("/") == entry.count("/")
