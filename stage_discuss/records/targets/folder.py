"""A record as the next file in a folder of records, in that folder's own convention."""

import datetime
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from stage_discuss.errors import Refused
from stage_discuss.records.compose.content import Content, Names, prose_for
from stage_discuss.records.compose.whole import WholeDraft
from stage_discuss.records.conventions import rst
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
from stage_discuss.records.read.find import TRANSCRIPTS, Finder
from stage_discuss.records.read.markup import adornments
from stage_discuss.records.read.naming import (
    INDEX_STEMS,
    Naming,
    RecordFile,
    is_template,
    read_name,
    read_title,
)
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.targets import supersede
from stage_discuss.records.targets.closing import Closing
from stage_discuss.records.targets.existing import ExistingRecords
from stage_discuss.records.targets.index.pages import Indexes
from stage_discuss.records.targets.index.rows import Listing
from stage_discuss.records.targets.link_back import Successor
from stage_discuss.records.targets.places import Place
from stage_discuss.store import files
from stage_discuss.store.acting import current_user
from stage_discuss.store.commands import command_line
from stage_discuss.store.snapshot import Snapshot

_SHORTEST_SAMPLE = 30  # characters; a shorter file is a stub


class Folder:
    """A folder of records as the destination of a new one. It need not exist yet."""

    def __init__(self, snapshot: Snapshot, request: Request, place: Place, finder: Finder) -> None:
        self.snapshot = snapshot
        self.request = request
        self.path = place.path
        self.finder = finder
        self.existing = ExistingRecords(snapshot, request, place, finder)

    def plan(self) -> Plan:
        """Plan an outline or an extract as the next file."""
        new = self._new_record()
        form = self.existing.form
        prose = prose_for(self.snapshot, new.path.parent, form.bullet, form.width)
        content = Content(self.snapshot, self.request, prose, new.path.suffix)
        if self.request.transcript:
            content.transcript = self._transcript_of(new)

        earlier = supersede.find_earlier(self.snapshot, self.request, self.pick, new.path)
        replaced = self._record_files_of(earlier.superseded)
        header = Header(form, content, _identity(new), list(map(_identity, replaced)))
        required_purposes = self.existing.style.required_purposes if self.existing.style else ()
        text = Layout(header, earlier.links(new.path), required_purposes).record()
        if new.path.suffix == ".rst":
            levels = adornments(files.read_text(self._neighbour).text if self._neighbour else "")
            text = rst.with_sphinx_links(rst.convert(text, levels), self.path) + "\n"

        title = form.title.filled(content.title, new.number, content.date)
        listing = Listing(new, content.title, content.status, str(content.date), content.decider)
        plan = self._with_record(listing, text, title, earlier)
        return plan._replace(remarks=[*self._doubts_about_form(), *header.remarks, *plan.remarks])

    def _doubts_about_form(self) -> Iterator[str]:
        existing = self.existing
        if (
            existing.pages
            and not existing.learned_form.has_text_slots
            and not existing.forced_style
        ):
            command = command_line(self.snapshot, "promote", "--prompt")
            yield (
                "The form of the other records is not understood, so this one has ours. "
                f"`{command}` has a chat write it in theirs, and --to names another place."
            )

    def _new_record(self) -> RecordFile:
        """Choose the new record's file: that of an unfinished promotion, or the next free name."""
        existing = self.existing
        if existing.unfinished and (record := read_name(existing.unfinished)):
            return record
        names = Names(self.snapshot, self.request)
        slug = names.slug
        records = existing.records
        has_ascii_names = bool(records) and all(each.stem.isascii() for each in records)
        if has_ascii_names and not slug.isascii() and names.topic.isascii():
            slug = names.topic
        if existing.style:
            slug = existing.style.slug(names.title, slug)

        number = existing.next_number()
        slugs = itertools.chain([slug], (f"{slug}-{count}" for count in itertools.count(2)))
        paths = (
            self.path / existing.naming.name(number, each, datetime.date.today()) for each in slugs
        )
        path = next(path for path in paths if not os.path.lexists(path))
        return RecordFile(path, existing.naming, number)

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
        key_like = precedent(self.existing.form.documents, "superseded-by")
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
            for example in self.existing.learned_form.examples
        }
        return [Listing(record, titles.get(record.stem, "")) for record in self.existing.records]

    @property
    def _neighbour(self) -> Path | None:
        """The file whose line ends and adornments a new one gets."""
        records = self.existing.own_records
        return records[-1].path if records else self.existing.template

    def _transcript_of(self, record: RecordFile) -> Path:
        return self.path / TRANSCRIPTS / f"{record.stem}.md"

    def _record_files_of(self, stored: Sequence[StoredRecord]) -> list[RecordFile]:
        return [record for record in self.existing.records if StoredRecord(record.path) in stored]

    def guide(self) -> Guide:
        """What the drafting prompt shows of this folder: newest records, template and next name."""
        existing = self.existing
        name = self.snapshot.workspace.name
        newest_first = (
            Sample(name(path), existing.text(path)) for path in reversed(existing.pages)
        )
        real = (sample for sample in newest_first if len(sample.text) > _SHORTEST_SAMPLE)
        samples = list(itertools.islice(real, SAMPLE_COUNT))[::-1]
        template = None
        if existing.template:
            template = Sample(name(existing.template), existing.text(existing.template))
        own_form = ""
        if existing.forced_style or not (samples or template):
            samples, template, own_form = [], None, self._own_form()

        naming = existing.naming
        if existing.pages and not existing.forced_style:
            naming = naming._replace(suffix=existing.pages[-1].suffix)
        is_naming_known = bool(existing.records) or not existing.pages
        number = existing.next_number() if is_naming_known else None
        file = ""
        if is_naming_known and not self._is_in_subfolders:
            file = name(self.path / naming.name(number, SLUG, datetime.date.today()))
        return Guide(
            samples=samples,
            template=template,
            own_form=own_form,
            names=[name(path) for path in existing.pages[-NAME_COUNT:]],
            next_number=f"{number:0{naming.width}}" if number else "",
            file=file,
            unknown_headings=existing.form.unknown_headings,
        )

    @property
    def _is_in_subfolders(self) -> bool:
        records = self.existing.records
        return bool(records) and all(each.folder != self.path for each in records)

    def _own_form(self) -> str:
        """Return the empty record, in the folder's markup."""
        skeleton = self.existing.skeleton
        return rst.convert(skeleton) if self.existing.naming.suffix == ".rst" else skeleton

    def pick(self, wanted: str) -> StoredRecord:
        existing = self.existing
        records = existing.records or [RecordFile(path, Naming()) for path in existing.pages]
        return StoredRecord(supersede.pick(wanted, records).path)

    def texts(self) -> Iterator[str]:
        """Yield the template and every record, the newest first."""
        existing = self.existing
        paths = [
            existing.template,
            *reversed(existing.pages),
            *(each.path for each in existing.records),
        ]
        return map(existing.text, dict.fromkeys(filter(None, paths)))

    def holds(self, path: Path) -> bool:
        """Whether a new file is among the records: in the folder, and no deeper than they are."""
        paths = [*self.existing.pages, *(record.path for record in self.existing.records)]
        deepest = max((len(each.parts) for each in paths), default=len(self.path.parts) + 1)
        return path.is_relative_to(self.path) and len(path.parts) <= deepest

    def faults_of_file(self, path: Path, draft: WholeDraft) -> Iterator[str]:
        """Yield the reasons why a draft's record cannot have that path."""
        if Marker.of(self.snapshot, self.request).is_in(path):
            return
        if unfinished := self.existing.unfinished:
            raise Refused(
                f"{unfinished} has this record, from a promotion that did not finish. "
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
        elif (new := read_name(path)) and new.number in self.existing.taken_numbers(new.naming):
            yield f"The number of {name} is taken.{advice} Change it in the record too."


def _identity(record: RecordFile) -> Identity:
    return Identity(record.number, record.stem, record.path.name)
