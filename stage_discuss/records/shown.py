"""Decision records as the view shows them: masked, or not at all."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.view import View
from stage_discuss.records.catalogue import Catalogue
from stage_discuss.records.log import read_entries
from stage_discuss.records.record import Record
from stage_discuss.records.revised import revised_sections
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace


def open_view(workspace: Workspace, also_records: Iterable[str] = ()) -> View:
    """Open the view in which records count as tracked, since `promote` commits nothing."""

    def find_records() -> Iterator[str]:
        yield from also_records
        try:
            with files.errors_at("a decision record"):
                yield from (record.name for record in Catalogue(workspace).records)
        except DiscussError:  # `discuss why` reports it; a turn must not wait for that
            return

    return View(workspace, find_records)


def show_record(view: View, record: Record, *, is_sent: bool = True) -> Record | None:
    """Read a record again, through the view. None if its file is withheld.

    If its text `is_sent`, and not just its title, the user hears of the secrets in it.
    """
    name = record.name
    if os.path.isabs(name):  # the user named a place in another repository, which has its own rules
        workspace = Workspace.of(Path(name))
        name = workspace.name(Path(name))
        view = View(workspace, lambda: [name], view.masker)
    if view.why_not_shown(name):
        return None
    passage = view.read(name)
    if is_sent:
        view.note_sent(passage, range(record.start + 1, record.end + 1) if record.within else None)
    document = Record(record.name, "\n".join([*passage.lines, ""]), record.own_headings)
    if record.revisions:
        return next(
            (same for same in revised_sections(document) if same.start == record.start), None
        )
    if record.within:
        same = (heading for heading in document.headings if heading.start == record.within.start)
        return next(map(document.section, same), None)
    if record.is_row:
        title = view.masker.mask_quietly(record.title, name).text
        rows = read_entries(document, is_log=True)
        return next((row for row in rows if row.title in (record.title, title)), None)
    return document


def name_of(view: View, record: Record) -> str:
    """Name a record by its location; a withheld one by its file, since an anchor holds a title."""
    return record.name if view.why_withheld(record.name) else record.location
