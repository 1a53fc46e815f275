"""Finding and updating the pages that list records: Markdown indexes, toctrees, MkDocs's `nav`."""

import json
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import content_end, one_line, split_lines
from stage_discuss.records.plan import Changes, relative
from stage_discuss.records.read.find import Finder
from stage_discuss.records.read.naming import INDEX_STEMS, SUFFIXES, RecordFile, is_template
from stage_discuss.records.targets.index.markdown import MarkdownIndex
from stage_discuss.records.targets.index.rows import Listing
from stage_discuss.store import files
from stage_discuss.store.repository import files_with

# A release mentions records, but is no index of them.
_NEVER_INDEX_STEMS = ("changelog", "changes", "history", "news", "releases")
_SHARE_LISTED = 0.7  # of the records, for a page that is not the folder's own index
_MYST_OPENER = lazy_pattern(r"(`{3,}|:{3,}|~{3,}) *\{toctree\}.*")


class _Toctree(NamedTuple):
    """One `toctree` directive of Sphinx, in reStructuredText or MyST."""

    end: int
    indent: str
    entries: dict[int, str]  # by line, without options and blank lines


class Indexes:
    """The pages that list one folder's records, whatever they are called."""

    def __init__(self, finder: Finder, folder: Path, listings: Sequence[Listing]) -> None:
        self.finder = finder
        self.folder = folder
        self.listings = listings

    def update(self, changes: Changes, new: Listing, superseded: Sequence[RecordFile]) -> list[str]:
        """Add a row to each page that lists the records. Returns a remark for each one skipped."""
        remarks = []
        for path in self._pages():
            try:
                problem = self._update_page(changes, path, new, superseded)
            except DiscussError as error:
                problem = f"it cannot be read ({error})" if self._is_own(path) else ""
            if problem:
                name = self.finder.workspace.name(path)
                remarks.append(f"{name} gets no row for the record, since {problem}.")
        return remarks

    def _pages(self) -> Iterator[Path]:
        """Yield the files that might list the records."""
        root = self.finder.workspace.root
        records = {listing.record.path for listing in self.listings}
        nearby = [*self.folder.glob("*.*"), *self.folder.parent.glob("index.rst")]
        paths = {*self.finder.pages, *nearby, root / "mkdocs.yml"}
        if self.listings:  # a sidebar or a table of contents may be any kind of file
            paths |= {root / name for name in files_with(root, self.listings[-1].record.stem)}
        for path in sorted(paths - records):
            is_no_index = is_template(path) or path.stem.lower() in _NEVER_INDEX_STEMS
            if not is_no_index and path.is_file() and files.is_inside(path, root):
                yield path

    def _update_page(
        self, changes: Changes, path: Path, new: Listing, superseded: Sequence[RecordFile]
    ) -> str:
        """Edit one page. Return why it gets no row though it names most records; mostly empty."""
        is_own = self._is_own(path) and path.suffix in SUFFIXES
        text = files.read_text(path).text
        named_count = sum(_is_linked(each.record, path, text) for each in self.listings)
        if not is_own and not named_count:
            return ""
        with files.errors_at(path):
            edited = self._edited(path, text, new, superseded)
        if path.suffix == ".yml" and not _is_yaml(edited):
            return "it would no longer be valid YAML"
        changes.edit(path, lambda current: self._edited(path, current, new, superseded))

        target = relative(new.record.path, path.parent)
        has_row = _is_linked(new.record, path, edited) or _is_in_a_toctree(edited, target)
        if has_row or named_count < self._fewest_listed(path):
            return ""
        return "no list of the records was found in it. If it has one, add the row yourself"

    def _edited(self, path: Path, text: str, new: Listing, superseded: Sequence[RecordFile]) -> str:
        if path.name == "mkdocs.yml":
            return self._with_nav_entry(new, text)
        if path.suffix in (".md", ".mdx") and self._is_index(path, text):
            text = self._with_row(path, new, superseded, text)
        if path.suffix in (".md", ".rst"):
            text = self._with_toctree_entry(path, new, text)
        return text

    def _is_index(self, path: Path, text: str) -> bool:
        if self._is_own(path):
            return True
        return len(MarkdownIndex(path, text, self.listings).listed) >= self._fewest_listed(path)

    def _is_own(self, path: Path) -> bool:
        return path.parent == self.folder and self._is_named_as_an_index(path)

    def _is_named_as_an_index(self, path: Path) -> bool:
        return path.stem.lower() in (*INDEX_STEMS, self.folder.name)

    def _fewest_listed(self, path: Path) -> float:
        """Return how many of the records a page must list to count as their index."""
        is_near = path.parent in (self.folder, self.folder.parent)
        fewest = 1 if is_near and self._is_named_as_an_index(path) else 2
        return max(fewest, _SHARE_LISTED * len(self.listings))

    def _with_row(
        self, path: Path, new: Listing, superseded: Sequence[RecordFile], text: str
    ) -> str:
        text = MarkdownIndex(path, text, self.listings).with_row(new)
        for old in superseded:
            text = MarkdownIndex(path, text, self.listings).with_superseded(old)
        return text

    def _with_toctree_entry(self, path: Path, new: Listing, text: str) -> str:
        known = [relative(listing.record.path, path.parent) for listing in self.listings]
        return with_toctree_entry(text, relative(new.record.path, path.parent), known)

    def _with_nav_entry(self, new: Listing, text: str) -> str:
        """Add the record to the `nav` of MkDocs, which has `- path` or `- Title: path`."""
        lines = split_lines(text)
        if new.record.has_stem_in(text) or not self.listings:
            return text
        newest = self.listings[-1].record
        entry = rf"(\s*- )(.+: )?([\"']?\S*){re.escape(newest.stem)}(\S*)"
        for number, line in enumerate(lines):
            if found := re.fullmatch(entry, line.rstrip()):
                title = escape_controls(one_line(new.title))
                label = f"{json.dumps(title, ensure_ascii=False)}: " if found[2] else ""
                row = f"{found[1]}{label}{found[3]}{new.record.stem}{found[4]}"
                return apply_edits(text, [Edit(number + 1, number + 1, row)])
        return text


def _is_linked(record: RecordFile, page: Path, text: str) -> bool:
    """Whether a page names a record's file. A name that is only a number needs its path."""
    name = record.stem
    if name.isdigit():
        name = relative(record.path.with_suffix(""), page.parent)
    return name in text or quote(name) in text


def _is_yaml(text: str) -> bool:
    import yaml

    try:
        yaml.compose(text, yaml.BaseLoader)  # it builds nothing, so MkDocs's own tags pass
    except (yaml.YAMLError, RecursionError):
        return False
    return True


def with_toctree_entry(text: str, new: str, known: Sequence[str]) -> str:
    """Add a document to a Sphinx index. `new` and `known` are relative to the index."""
    lines = split_lines(text)
    stem = _stem(new)
    toctrees = list(_toctrees(lines))
    if _is_in_a_toctree(text, new):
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


def _is_in_a_toctree(text: str, name: str) -> bool:
    entries = (entry for tree in _toctrees(split_lines(text)) for entry in tree.entries.values())
    return any(_covers(entry, _stem(name)) for entry in entries)


def _toctrees(lines: Sequence[str]) -> Iterator[_Toctree]:
    """Find each of Sphinx's `toctree` directives, in reStructuredText or MyST, with its entries."""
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
    """Whether a toctree's entry, which may be a glob, includes a document."""
    return fnmatch(stem, _stem(entry)) and stem.count("/") == entry.count("/")
