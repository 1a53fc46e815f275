"""A record as the next file in a folder of records, in that folder's own convention."""

import datetime
import itertools
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.text import normalize_newlines
from stage_discuss.records.compose.content import Content, Names, prose_for
from stage_discuss.records.compose.whole import WholeDraft
from stage_discuss.records.conventions import rst
from stage_discuss.records.conventions.form import Example, Form, learn
from stage_discuss.records.conventions.header import Header, Identity, precedent
from stage_discuss.records.conventions.layout import Layout
from stage_discuss.records.plan import (
    NAME_COUNT,
    SAMPLE_COUNT,
    SLUG,
    Changes,
    Guide,
    Marker,
    Plan,
    Request,
    Sample,
)
from stage_discuss.records.read.document import WRITABLE_SUFFIXES, Document
from stage_discuss.records.read.fields import ISO_DATE
from stage_discuss.records.read.find import TRANSCRIPTS, Finder, names_decisions, records_among
from stage_discuss.records.read.markup import adornments, without_our_comments
from stage_discuss.records.read.naming import (
    INDEX_STEMS,
    SUFFIXES,
    Naming,
    RecordFile,
    is_template,
    numbers_in_series,
    read_name,
    read_title,
    usual_naming,
)
from stage_discuss.records.read.stored import StoredRecord, earlier_link
from stage_discuss.records.styles import Style, all_styles, style_named
from stage_discuss.records.targets import supersede
from stage_discuss.records.targets.closing import Closing
from stage_discuss.records.targets.index.pages import Indexes
from stage_discuss.records.targets.index.rows import Listing
from stage_discuss.records.targets.link_back import Successor
from stage_discuss.records.targets.places import Place
from stage_discuss.store import files, git, resources
from stage_discuss.store.acting import current_user
from stage_discuss.store.commands import command_line
from stage_discuss.store.repository import paths_on_branches
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace

_MOST_EXAMPLES = 200  # the newest ones
_SHORTEST_SAMPLE = 30  # characters; a shorter file is a stub
_TOP_OF_A_RECORD = 1500  # characters
_DEFAULT_STYLE = "madr4"


class Folder:
    """A folder of records as the destination of a new one. It need not exist yet."""

    def __init__(self, snapshot: Snapshot, request: Request, place: Place, finder: Finder) -> None:
        self.snapshot = snapshot
        self.request = request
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

    def plan(self) -> Plan:
        """Plan an outline or an extract as the next file."""
        new = self._new_record()
        form = self.form
        prose = prose_for(self.snapshot, new.path.parent, form.bullet, form.width)
        content = Content(self.snapshot, self.request, prose, new.path.suffix)
        if self.request.transcript:
            content.transcript = self._transcript_of(new)

        earlier = supersede.find_earlier(self.snapshot, self.request, self.pick, new.path)
        replaced = self._record_files_of(earlier.superseded)
        header = Header(form, content, _identity(new), list(map(_identity, replaced)))
        required_purposes = self.style.required_purposes if self.style else ()
        text = Layout(header, earlier.links(new.path), required_purposes).record()
        if new.path.suffix == ".rst":
            levels = adornments(files.read_text(self._neighbour).text if self._neighbour else "")
            text = rst.with_sphinx_links(rst.convert(text, levels), self.path) + "\n"

        title = form.title.filled(content.title, new.number, content.date)
        listing = Listing(new, content.title, content.status, str(content.date), content.decider)
        plan = self._with_record(listing, text, title, earlier)
        return plan._replace(remarks=[*self._doubts_about_form(), *header.remarks, *plan.remarks])

    def _doubts_about_form(self) -> Iterator[str]:
        if self.pages and not self.learned_form.has_text_slots and not self.forced_style:
            command = command_line(self.snapshot, "promote", "--prompt")
            yield (
                "The form of the other records is not understood, so this one has ours. "
                f"`{command}` has a chat write it in theirs, and --to names another place."
            )

    def _new_record(self) -> RecordFile:
        """Choose the new record's file: that of an unfinished promotion, or the next free name."""
        if self.unfinished and (record := read_name(self.unfinished)):
            return record
        names = Names(self.snapshot, self.request)
        slug = names.slug
        has_ascii_names = bool(self.records) and all(each.stem.isascii() for each in self.records)
        if has_ascii_names and not slug.isascii() and names.topic.isascii():
            slug = names.topic
        if self.style:
            slug = self.style.slug(names.title, slug)

        number = self._next_number()
        slugs = itertools.chain([slug], (f"{slug}-{count}" for count in itertools.count(2)))
        paths = (
            self.path / self.naming.name(number, each, datetime.date.today()) for each in slugs
        )
        path = next(path for path in paths if not os.path.lexists(path))
        return RecordFile(path, self.naming, number)

    def plan_whole(self, path: Path, draft: WholeDraft, closing: Closing) -> Plan:
        """Plan a whole draft as the new file at `path`."""
        new = read_name(path) or RecordFile(path, Naming(inner_stem=path.stem))
        transcript = self._transcript_of(new)
        comments = "\n".join(closing.comments(transcript))
        title = draft.document.title or new.stem
        listing = Listing(
            new,
            read_title(title, new.number).words,
            self.request.status,
            str(datetime.date.today()),
            current_user(self.snapshot.workspace).name,
        )
        plan = self._with_record(listing, f"{draft.text}\n\n{comments}\n", title, closing.earlier)
        return plan._replace(tagged=f"{draft.tagged}\n\n{comments}\n")

    def _with_record(self, new: Listing, text: str, title: str, earlier: supersede.Earlier) -> Plan:
        """Plan the new file, the links back to it, and its rows in the indexes."""
        path = new.record.path
        changes = Changes()
        changes.create(path, text, self._neighbour)
        key_like = precedent(self.form.documents, "superseded-by")
        successor = Successor(StoredRecord(path), title, _identity(new.record), key_like)
        remarks = earlier.link_back(changes, successor)
        indexes = Indexes(self.finder, self.path, self._listings())
        remarks += indexes.update(changes, new, self._record_files_of(earlier.superseded))
        return Plan(
            path,
            text,
            changes.writes,
            self._transcript_of(new.record),
            remarks=remarks,
            earlier=earlier.records,
        )

    def _listings(self) -> list[Listing]:
        titles = {
            example.stem: read_title(example.document.title, example.number).words
            for example in self.learned_form.examples
        }
        return [Listing(record, titles.get(record.stem, "")) for record in self.records]

    @property
    def _neighbour(self) -> Path | None:
        """The file whose line ends and adornments a new one gets."""
        return self.own_records[-1].path if self.own_records else self.template

    def _transcript_of(self, record: RecordFile) -> Path:
        return self.path / TRANSCRIPTS / f"{record.stem}.md"

    def _record_files_of(self, stored: Sequence[StoredRecord]) -> list[RecordFile]:
        return [record for record in self.records if StoredRecord(record.path) in stored]

    def guide(self) -> Guide:
        """What the drafting prompt shows of this folder: newest records, template and next name."""
        name = self.snapshot.workspace.name
        newest_first = (Sample(name(path), self._text(path)) for path in reversed(self.pages))
        real = (sample for sample in newest_first if len(sample.text) > _SHORTEST_SAMPLE)
        samples = list(itertools.islice(real, SAMPLE_COUNT))[::-1]
        template = Sample(name(self.template), self._text(self.template)) if self.template else None
        own_form = ""
        if self.forced_style or not (samples or template):
            samples, template, own_form = [], None, self._own_form()

        naming = self.naming
        if self.pages and not self.forced_style:
            naming = naming._replace(suffix=self.pages[-1].suffix)
        is_naming_known = bool(self.records) or not self.pages
        number = self._next_number() if is_naming_known else None
        file = ""
        if is_naming_known and not self._is_in_subfolders:
            file = name(self.path / naming.name(number, SLUG, datetime.date.today()))
        return Guide(
            samples=samples,
            template=template,
            own_form=own_form,
            names=[name(path) for path in self.pages[-NAME_COUNT:]],
            next_number=f"{number:0{naming.width}}" if number else "",
            file=file,
            unknown_headings=self.form.unknown_headings,
        )

    @property
    def _is_in_subfolders(self) -> bool:
        return bool(self.records) and all(each.folder != self.path for each in self.records)

    def _own_form(self) -> str:
        """Return the style's empty record, or the user's own version of it."""
        style = self.style or style_named(_DEFAULT_STYLE)
        own = resources.find(self.snapshot.settings, f"records/{style.name}.md")
        skeleton = files.read_text(own).text if own else style.skeleton
        return rst.convert(skeleton) if self.naming.suffix == ".rst" else skeleton

    def pick(self, wanted: str) -> StoredRecord:
        records = self.records or [RecordFile(path, Naming()) for path in self.pages]
        return StoredRecord(supersede.pick(wanted, records).path)

    def texts(self) -> Iterator[str]:
        """Yield the template and every record, the newest first."""
        paths = [self.template, *reversed(self.pages), *(each.path for each in self.records)]
        return map(self._text, dict.fromkeys(filter(None, paths)))

    def holds(self, path: Path) -> bool:
        """Whether a new file is among the records: in the folder, and no deeper than they are."""
        paths = [*self.pages, *(record.path for record in self.records)]
        deepest = max((len(each.parts) for each in paths), default=len(self.path.parts) + 1)
        return path.is_relative_to(self.path) and len(path.parts) <= deepest

    def faults_of_file(self, path: Path, draft: WholeDraft) -> Iterator[str]:
        """Yield the reasons why a draft's record cannot have that path."""
        if Marker.of(self.snapshot, self.request).is_in(path):
            return
        if self.unfinished:
            raise Refused(
                f"{self.unfinished} has this record, from a promotion that did not finish. "
                "Name that file under File: to finish it, or remove it."
            )
        name = self.snapshot.workspace.name(path)
        next_free = self.guide().next_number
        advice = f" The next free number is {next_free}." if next_free else ""
        is_index = path.parent == self.path and path.stem.lower() in INDEX_STEMS
        if os.path.lexists(path):
            yield f"{name} exists, and is never written over. Name a new file under File:.{advice}"
        elif is_index or is_template(path) or path.parent.name == TRANSCRIPTS:
            yield f"{name} is not the name of a record. Name it as the other records are named."
        elif (new := read_name(path)) and new.number in self._taken_numbers(new.naming):
            yield f"The number of {name} is taken.{advice} Change it in the record too."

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
            with files.errors_at(path):
                return Document.read(path, self.finder.purposes).within_limits()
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

    @cached_property
    def form(self) -> Form:
        """The form that a new record gets: the learned one, or else a style's."""
        style = self.style or style_named(_DEFAULT_STYLE)
        own = skeleton_form(self.snapshot, style)
        if self.forced_style:
            return own
        form = self.learned_form
        if not form.has_text_slots:
            states_facts = form.model.value("status") or form.model.keys
            title = form.title if form.title.has_key else own.title
            if not states_facts:
                return own._replace(title=title, examples=form.examples)
            form = form._replace(slots=form.slots or own.slots)
        return style.adjusted(form, own)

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
        found = ISO_DATE.search(self._text(path)[:_TOP_OF_A_RECORD])
        return found[0] if found else ""

    def _text(self, path: Path) -> str:
        """Read a file without our comments; empty if it is not text, or is behind a symlink."""
        if not files.is_inside(path, self.path):
            return ""
        try:
            return without_our_comments(normalize_newlines(files.read_text(path).text))
        except DiscussError:
            return ""

    def _next_number(self) -> int | None:
        return max(self._taken_numbers(self.naming), default=0) + 1 if self.naming.width else None

    def _taken_numbers(self, naming: Naming) -> set[int]:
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


def skeleton_form(snapshot: Snapshot, style: Style) -> Form:
    """Return the form of a style's empty record, or of the user's own `records/NAME.md`."""
    own = resources.find(snapshot.settings, f"records/{style.name}.md")
    return learn([], Document.read(own) if own else Document(style.skeleton))


def _identity(record: RecordFile) -> Identity:
    return Identity(record.number, record.stem, record.path.name)
