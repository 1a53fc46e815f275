"""A record as the next file in a folder of records, in that folder's own convention."""

import datetime
import itertools
import os
from functools import cached_property
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.records.compose.content import Content, Names, prose_for
from stage_discuss.records.conventions import rst
from stage_discuss.records.conventions.form import Example, Form, learn
from stage_discuss.records.conventions.header import Header, Identity, precedent
from stage_discuss.records.conventions.layout import Layout
from stage_discuss.records.plan import Changes, Guide, Marker, Plan, Request
from stage_discuss.records.read.document import WRITABLE_SUFFIXES, Document
from stage_discuss.records.read.find import TRANSCRIPTS, Finder, records_among
from stage_discuss.records.read.naming import (
    Naming,
    RecordFile,
    is_template,
    next_number,
    read_name,
    usual_naming,
)
from stage_discuss.records.read.rst import adornments
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.read.titles import read_title
from stage_discuss.records.styles import Style, all_styles, style_named
from stage_discuss.records.targets import supersede
from stage_discuss.records.targets.index.pages import Indexes
from stage_discuss.records.targets.index.rows import Listing
from stage_discuss.records.targets.places import Place
from stage_discuss.store import files, resources
from stage_discuss.store.repository import paths_on_branches
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace

_MOST_EXAMPLES = 200  # the newest ones
_DEFAULT_STYLE = "madr4"


class Folder:
    def __init__(self, snapshot: Snapshot, request: Request, place: Place, finder: Finder) -> None:
        self.snapshot = snapshot
        self.request = request
        self.place = place
        self.path = place.path
        self.finder = finder
        self.files = sorted(path for path in self.path.rglob("*") if path.is_file())
        found = records_among(self.files)
        if found and not found[0].has_key and not finder.are_decisions(self.path, found):
            found = []
        self.unfinished = Marker.of(snapshot, request).find(record.path for record in found)
        self.records = [record for record in found if record.path != self.unfinished]

        forced = request.style or snapshot.settings.table("promote").get("style")
        self.forced_style = style_named(forced) if forced else None

    @cached_property
    def own_records(self) -> list[RecordFile]:
        """Without those of subfolders, which may be an archive or have a form of their own."""
        return [record for record in self.records if record.folder == self.path] or self.records

    @cached_property
    def template(self) -> Path | None:
        for folder in (self.path / "templates", self.path):
            for path in self.files:
                if path.parent == folder and is_template(path) and path.suffix in WRITABLE_SUFFIXES:
                    return path
        return None

    @cached_property
    def learned_form(self) -> Form:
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
                return Document.read(path, self.finder.roles).parsed()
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

    def guide(self) -> Guide:
        if not self.own_records:
            return Guide(unknown_headings=self.form.unknown_headings)
        latest = self.own_records[-1].path
        is_readable = self.finder.read(latest) is not None
        sample = files.read_text(latest).text if is_readable else ""
        return Guide(latest, sample, self.form.unknown_headings)

    def plan(self) -> Plan:
        new = self._new_record()
        form = self.form
        prose = prose_for(self.snapshot, new.path.parent, form.bullet, form.width)
        content = Content(self.snapshot, self.request, prose, new.path.suffix)
        transcript = self.path / TRANSCRIPTS / f"{new.stem}.md"
        if self.request.transcript:
            content.transcript = transcript

        olds = self._superseded(new.path)
        replaced = [record for record in self.records if StoredRecord(record.path) in olds]
        header = Header(form, content, _identity(new), list(map(_identity, replaced)))
        required_roles = self.style.required_roles if self.style else ()
        text = Layout(header, supersede.links_to(olds, new.path), required_roles).record()
        like = self.own_records[-1].path if self.own_records else self.template
        if new.path.suffix == ".rst":
            levels = adornments(files.read_text(like).text if like else "")
            text = rst.with_doc_roles(rst.convert(text, levels), self.path) + "\n"

        changes = Changes()
        changes.create(new.path, text, like)
        title = form.title.filled(content.title, new.number, content.date)
        key_like = precedent(form.documents, "superseded-by")
        successor = supersede.Successor(StoredRecord(new.path), title, _identity(new), key_like)
        for old in olds:
            supersede.mark_superseded(changes, old, successor)
        listing = Listing(new, content.title, content.status, str(content.date), content.decider)
        remarks = Indexes(self.finder, self.path, self._listings()).update(
            changes, listing, replaced
        )
        return Plan(new.path, text, changes.writes, transcript, remarks=[*header.remarks, *remarks])

    def _listings(self) -> list[Listing]:
        titles = {
            example.stem: read_title(example.document.title, example.number).words
            for example in self.learned_form.examples
        }
        return [Listing(record, titles.get(record.stem, "")) for record in self.records]

    def _superseded(self, new_path: Path) -> list[StoredRecord]:
        chosen = [supersede.pick(name, self.records) for name in self.request.supersedes]
        olds = [StoredRecord(record.path) for record in chosen]
        olds += supersede.earlier_record(self.snapshot, self.request, new_path)
        return list(dict.fromkeys(olds))

    def _new_record(self) -> RecordFile:
        if self.unfinished and (record := read_name(self.unfinished)):
            return record
        names = Names(self.snapshot, self.request)
        slug = names.slug
        has_ascii_names = bool(self.records) and all(each.stem.isascii() for each in self.records)
        if has_ascii_names and not slug.isascii() and names.topic.isascii():
            slug = names.topic
        if self.style:
            slug = self.style.slug(names.title, slug)

        number = next_number(self.naming, [*self.files, *self._files_on_branches()])
        slugs = itertools.chain([slug], (f"{slug}-{count}" for count in itertools.count(2)))
        paths = (
            self.path / self.naming.name(number, each, datetime.date.today()) for each in slugs
        )
        path = next(path for path in paths if not os.path.lexists(path))
        return RecordFile(path, self.naming, number)

    def _files_on_branches(self) -> list[Path]:
        nearest = next(folder for folder in (self.path, *self.path.parents) if folder.is_dir())
        workspace = Workspace(nearest)
        if not workspace.is_git:
            return []
        names = paths_on_branches(workspace.root, workspace.name(self.path))
        return [workspace.root / name for name in names]


def skeleton_form(snapshot: Snapshot, style: Style) -> Form:
    """The form of a style's empty record, or of the user's own `records/NAME.md`."""
    own = resources.find(snapshot.settings, f"records/{style.name}.md")
    return learn([], Document.read(own) if own else Document(style.skeleton))


def _identity(record: RecordFile) -> Identity:
    return Identity(record.number, record.stem, record.path.name)
