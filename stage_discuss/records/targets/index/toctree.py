"""Adding a record to a Sphinx toctree, in reStructuredText or in MyST."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from typing import NamedTuple

from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import content_end, split_lines

_MYST_OPENER = lazy_pattern(r"(`{3,}|:{3,}|~{3,}) *\{toctree\}.*")


class _Toctree(NamedTuple):
    end: int
    indent: str
    entries: dict[int, str]  # by line; options and blank lines are none


def with_toctree_entry(text: str, new: str, known: Sequence[str]) -> str:
    """A Sphinx index with one more document. `new` and `known` are relative to the index."""
    lines = split_lines(text)
    stem = _stem(new)
    toctrees = list(_toctrees(lines))
    if is_in_a_toctree(text, new):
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
            end, indent, _ = toctrees[-1]
            return apply_edits(text, [Edit(end, end, f"\n{indent}{stem}")])
    if not listed:
        return text
    like = lines[listed[-1]]
    entry = _indent(like) + (new if like.rstrip().endswith((".rst", ".md")) else stem)
    return apply_edits(text, [Edit(listed[-1] + 1, listed[-1] + 1, entry)])


def is_in_a_toctree(text: str, name: str) -> bool:
    entries = (entry for tree in _toctrees(split_lines(text)) for entry in tree.entries.values())
    return any(_covers(entry, _stem(name)) for entry in entries)


def _toctrees(lines: Sequence[str]) -> Iterator[_Toctree]:
    for start, line in enumerate(lines):
        below = range(start + 1, len(lines))
        if line.strip() == ".. toctree::":
            end = next((at for at in below if re.match(r"\S", lines[at])), len(lines))
            indent = _indent(lines[content_end(lines, end) - 1]) or "   "
        elif opener := _MYST_OPENER.fullmatch(line.strip()):
            end = next((at for at in below if lines[at].strip() == opener[1]), len(lines))
            indent = _indent(line)
        else:
            continue
        entries = {}
        for number in range(start + 1, end):
            entry = re.sub(r".*<|>$", "", lines[number].strip())
            is_option = re.match(r":|---|[\w-]+:(?: |$)", entry)
            if entry and not is_option:
                entries[number] = entry
        yield _Toctree(content_end(lines, end), indent, entries)


def _stem(name: str) -> str:
    return re.sub(r"\.(?:rst|md)$", "", name)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _covers(entry: str, stem: str) -> bool:
    return fnmatch(stem, _stem(entry)) and stem.count("/") == entry.count("/")
