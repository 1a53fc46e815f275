"""Finding the pages that list a folder's records, whatever they are called."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import split_lines
from stage_discuss.records.plan import Changes, relative
from stage_discuss.records.read.find import Finder
from stage_discuss.records.read.naming import INDEX_STEMS, RecordFile, is_template
from stage_discuss.records.targets.index.markdown import MarkdownIndex
from stage_discuss.records.targets.index.rows import Listing
from stage_discuss.records.targets.index.toctree import with_toctree_entry
from stage_discuss.store import files

_NO_INDEX = ("changelog", "changes", "history", "news", "releases")  # a release mentions records
_SHARE_LISTED = 0.7  # of the records, for a page that is not the folder's own index


class Indexes:
    def __init__(self, finder: Finder, folder: Path, listings: Sequence[Listing]) -> None:
        self.finder = finder
        self.folder = folder
        self.listings = listings

    def update(self, changes: Changes, new: Listing, superseded: Sequence[RecordFile]) -> None:
        for path, text in self._pages():
            if path.suffix == ".rst":
                changes.edit(path, partial(self._with_toctree_entry, path, new))
            elif path.suffix == ".yml":
                changes.edit(path, partial(self._with_nav_entry, new))
            elif self._is_index(path, text):
                changes.edit(path, partial(self._with_row, path, new, superseded))

    def _is_own(self, path: Path) -> bool:
        is_named_so = path.stem.lower() in (*INDEX_STEMS, self.folder.name)
        return path.parent == self.folder and is_named_so

    def _pages(self) -> Iterator[tuple[Path, str]]:
        """The folder's own index, and every page that names one of its records."""
        root = self.finder.workspace.root
        records = {listing.record.path for listing in self.listings}
        stems = [listing.record.stem for listing in self.listings]
        nearby = [*self.folder.glob("*.*"), *self.folder.parent.glob("index.rst")]
        for path in sorted({*self.finder.pages, *nearby, root / "mkdocs.yml"} - records):
            if path.suffix not in (".md", ".mdx", ".rst", ".yml") or is_template(path):
                continue
            if path.stem.lower() in _NO_INDEX or not files.is_inside(path, root):
                continue
            try:
                text = files.read_text(path).text
            except DiscussError:
                continue
            if self._is_own(path) or any(stem in text for stem in stems[-3:]):
                yield path, text

    def _is_index(self, path: Path, text: str) -> bool:
        if self._is_own(path):
            return True
        with files.errors_at(path):
            count = len(MarkdownIndex(path, text, self.listings).listed)
        is_next_to_the_folder = path.parent == self.folder.parent and path.stem.lower() in (
            *INDEX_STEMS,
            self.folder.name,
        )
        fewest = 1 if is_next_to_the_folder else 2
        return count >= max(fewest, _SHARE_LISTED * len(self.listings))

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
        """MkDocs lists its pages in `nav`, as `- path` or `- Title: path`."""
        lines = split_lines(text)
        if new.record.stem in text or not self.listings:
            return text
        newest = self.listings[-1].record
        entry = rf"(\s*- )(.+: )?([\"']?\S*){re.escape(newest.stem)}(\S*)"
        for number, line in enumerate(lines):
            if found := re.fullmatch(entry, line.rstrip()):
                label = f"{json.dumps(new.title, ensure_ascii=False)}: " if found[2] else ""
                row = f"{found[1]}{label}{found[3]}{new.record.stem}{found[4]}"
                return apply_edits(text, [Edit(number + 1, number + 1, row)])
        return text
