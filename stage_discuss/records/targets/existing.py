"""What a folder of records already holds: its records, template, form, naming and numbers."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import normalize_newlines
from stage_discuss.records.conventions.form import Example, Form, learn
from stage_discuss.records.plan import Marker, Request
from stage_discuss.records.read.document import WRITABLE_SUFFIXES, Document, as_markdown
from stage_discuss.records.read.fields import ISO_DATE
from stage_discuss.records.read.find import TRANSCRIPTS, Finder, names_decisions, records_among
from stage_discuss.records.read.markup import without_our_comments
from stage_discuss.records.read.naming import (
    INDEX_STEMS,
    SUFFIXES,
    Naming,
    RecordFile,
    is_template,
    numbers_in_series,
    read_name,
    usual_naming,
)
from stage_discuss.records.read.stored import earlier_link
from stage_discuss.records.styles import Style, all_styles, style_named
from stage_discuss.records.targets.places import Place
from stage_discuss.store import files, git, resources
from stage_discuss.store.repository import paths_on_branches
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace

_MOST_EXAMPLES = 200  # the newest ones
_TOP_OF_A_RECORD = 1500  # characters
_DEFAULT_STYLE = "madr4"


class ExistingRecords:
    """The contents of a folder, and the convention that they set for a new record."""

    def __init__(self, snapshot: Snapshot, request: Request, place: Place, finder: Finder) -> None:
        self.snapshot = snapshot
        self.place = place
        self.path = place.path
        self.finder = finder
        self.files = sorted(_files_below(self.path))
        found = records_among(self.files)
        if found and not found[0].has_key and not finder.are_decisions(self.path, found):
            found = []
        # The record that a killed run of this very promotion left, if any.
        self.unfinished = Marker.of(snapshot, request).find(record.path for record in found)
        self.records = [record for record in found if record.path != self.unfinished]

        forced = request.style or snapshot.settings.table("promote").get("style")
        self.forced_style = style_named(forced) if forced else None

    @cached_property
    def own_records(self) -> list[RecordFile]:
        """The records outside subfolders, or else all of them.

        A subfolder may be an archive, or have a form of its own.
        """
        return [record for record in self.records if record.folder == self.path] or self.records

    @cached_property
    def template(self) -> Path | None:
        for folder in (self.path / "templates", self.path):
            for path in self.files:
                if path.parent == folder and is_template(path) and path.suffix in SUFFIXES:
                    return path
        return None

    @cached_property
    def learned_form(self) -> Form:
        """The form of the newest records and the template."""
        examples = []
        for record in self.own_records[-_MOST_EXAMPLES:]:
            if document := self._read(record.path):
                # With -1 for its number, a title that merely starts with one does not count.
                number = -1 if record.number is None else record.number
                examples.append(Example(document, number, record.stem))
        return learn(examples, self._read(self.template) if self.template else None)

    def _read(self, path: Path) -> Document | None:
        try:
            return Document.read_within_limits(path, self.finder.purposes)
        except DiscussError:
            return None

    @cached_property
    def style(self) -> Style | None:
        """The named convention that the folder follows, if any."""
        if chosen := self.forced_style or self.place.style:
            return chosen
        for style in all_styles().values():
            if style.recognises(self.path, self.own_records, self.learned_form):
                return style
        return None

    @property
    def _style_or_default(self) -> Style:
        return self.style or style_named(_DEFAULT_STYLE)

    @cached_property
    def skeleton(self) -> str:
        """The style's empty record, or the user's own `records/NAME.md`."""
        style = self._style_or_default
        own = resources.find(self.snapshot.settings, f"records/{style.name}.md")
        return files.read_text(own).text if own else style.skeleton

    @cached_property
    def form(self) -> Form:
        """The form that a new record gets: the learned one, or else a style's."""
        own = learn([], Document(as_markdown(self.skeleton, ".md")))
        if self.forced_style:
            return own
        form = self.learned_form
        if not form.has_text_slots:
            states_facts = form.model.value("status") or form.model.keys
            title = form.title if form.title.has_key else own.title
            if not states_facts:
                return own._replace(title=title, examples=form.examples)
            form = form._replace(slots=form.slots or own.slots)
        return self._style_or_default.adjusted(form, own)

    @cached_property
    def naming(self) -> Naming:
        """The naming that a new record gets: the learned one, or else a style's."""
        learned = usual_naming(self.own_records)
        if learned is None and self.template and (named := read_name(self.template)):
            learned = named.naming._replace(separator="-") if named.has_key else None
        wanted = self.style.naming if self.style else Naming()
        if learned is None:
            return wanted
        if self.forced_style:
            fits = (learned.prefix, learned.suffix, learned.date_format)
            return learned if fits == ("", wanted.suffix, wanted.date_format) else wanted
        if learned.suffix not in WRITABLE_SUFFIXES:
            return learned._replace(suffix=".md")
        return learned

    @cached_property
    def pages(self) -> list[Path]:
        """The records, the oldest first; where no name is understood, what may be records."""
        if self.records and self.records[-1].has_key:
            named_so = [each for each in self.own_records if names_decisions(each.stem)]
            is_mixed = 1 < len(named_so) < len(self.own_records) / 2
            return [each.path for each in (named_so if is_mixed else self.own_records)]
        paths = [each.path for each in self.own_records] or [
            path for path in self.files if self._may_be_a_record(path)
        ]
        return sorted(paths, key=lambda path: (self._date_in(path), path))

    def _may_be_a_record(self, path: Path) -> bool:
        is_index = path.parent == self.path and path.stem.lower() in INDEX_STEMS
        is_text = path.suffix.lower() in SUFFIXES or path in self.finder.strays.get(self.path, ())
        is_ours = path == self.unfinished or path.parent.name == TRANSCRIPTS
        return is_text and not is_index and not is_template(path) and not is_ours

    def _date_in(self, path: Path) -> str:
        found = ISO_DATE.search(self.text(path)[:_TOP_OF_A_RECORD])
        return found[0] if found else ""

    def text(self, path: Path) -> str:
        """Read a file without our comments; empty if it is not text, or is behind a symlink."""
        if not files.is_inside(path, self.path):
            return ""
        try:
            return without_our_comments(normalize_newlines(files.read_text(path).text))
        except DiscussError:
            return ""

    def next_number(self) -> int | None:
        return max(self.taken_numbers(self.naming), default=0) + 1 if self.naming.width else None

    def taken_numbers(self, naming: Naming) -> set[int]:
        """Return the numbers in use here, on other branches and in other worktrees."""
        # The discussion's own earlier record frees its number when it is deleted.
        own = Path(
            os.path.normpath(self.snapshot.path.parent / unquote(earlier_link(self.snapshot)))
        )
        on_branches = [path for path in self._files_on_branches if path != own]
        return numbers_in_series(naming, [*self.files, *on_branches])

    @cached_property
    def _files_on_branches(self) -> list[Path]:
        """The folder's files on every branch, and in other worktrees, as if they were here."""
        nearest = next(folder for folder in (self.path, *self.path.parents) if folder.is_dir())
        workspace = Workspace(nearest)
        if not workspace.is_git:
            return []
        names = paths_on_branches(workspace.root, workspace.name(self.path))
        for worktree in map(Path, git.other_worktrees(workspace.root)):
            there = _files_below(worktree / workspace.name(self.path))
            names.update(path.relative_to(worktree).as_posix() for path in there)
        return [workspace.root / name for name in names]


def _files_below(folder: Path) -> Iterator[Path]:
    """Without git's files and the discussions, since the folder may be the root."""
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name not in (".git", FOLDER)]
        yield from filter(Path.is_file, (Path(parent, name) for name in names))
