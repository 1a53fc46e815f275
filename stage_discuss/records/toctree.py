"""Adding a record to a Sphinx index."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch

from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import content_end, split_lines


def with_toctree_entry(text: str, new: str, known: Sequence[str]) -> str:
    """A Sphinx index with one more document. `new` and `known` are relative to the index."""
    lines, stem = split_lines(text), new.rpartition(".")[0]
    stems = {name.rpartition(".")[0] for name in known} | set(known)
    trees = []
    for start in (number for number, line in enumerate(lines) if line.strip() == ".. toctree::"):
        below = range(start + 1, len(lines))
        end = content_end(lines, next((n for n in below if re.match(r"\S", lines[n])), len(lines)))
        entries = {n: re.sub(r".*<|>$", "", lines[n].strip()) for n in range(start + 1, end)}
        if any(
            entry in (stem, new) or ("*" in entry and _globs(entry, stem))
            for entry in entries.values()
        ):
            return text
        trees.append((start, end, [n for n, entry in entries.items() if entry in stems]))
    listing = [tree for tree in trees if tree[2]] or (trees if "/" not in new else [])
    if not listing:
        return text
    start, end, listed = listing[-1]
    like = lines[listed[-1] if listed else end - 1] if end > start + 1 else "   "
    entry = like[: len(like) - len(like.lstrip())] + (
        new if like.rstrip().endswith(".rst") else stem
    )
    needs_gap = not listed and (end == start + 1 or like.lstrip().startswith(":"))
    at = listed[-1] + 1 if listed else end
    return apply_edits(text, [Edit(at, at, "\n" * needs_gap + entry)])


def _globs(pattern: str, stem: str) -> bool:
    return fnmatch(stem, pattern.removesuffix(".rst")) and stem.count("/") == pattern.count("/")
