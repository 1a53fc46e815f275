"""The three kinds of place, behind one interface."""

from typing import Protocol

from stage_discuss.errors import DiscussError
from stage_discuss.records.plan import Guide, Plan, Request
from stage_discuss.records.read.find import Finder
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.targets.document import DesignDocument
from stage_discuss.records.targets.folder import Folder
from stage_discuss.records.targets.places import NotUnderstood, Place, find_place
from stage_discuss.records.targets.stage import Harness
from stage_discuss.store.commands import command_line
from stage_discuss.store.snapshot import Snapshot


class Destination(Protocol):
    """A place that takes records: a folder, a document or the Stage harness."""

    def plan(self) -> Plan:
        """Lay out an outline or an extract."""

    def guide(self) -> Guide:
        """Describe the place for the writer of a draft."""

    def pick(self, wanted: str) -> StoredRecord:
        """Find the record here with a number, a name or a title."""


def plan_layout(snapshot: Snapshot, request: Request) -> Plan:
    """Plan the record from an outline, or as an extract."""
    finder = Finder(snapshot.workspace)
    place = find_place(snapshot, request, finder)
    require_fitting_options(request, place)
    if place.problem:
        raise NotUnderstood(place, command_line(snapshot, "promote", "--prompt"))
    return destination(snapshot, request, place, finder).plan()._replace(why=place.why)


def require_fitting_options(request: Request, place: Place) -> None:
    """Refuse the options that are for another kind of place."""
    if place.kind != "harness" and (request.work_item or request.principles):
        raise DiscussError(
            "--work-item and --principle are only for the Stage harness, "
            "and this record does not go there"
        )
    if place.kind != "folder" and request.style:
        raise DiscussError(
            f"--style needs a folder of records, and {place.path} is not one; name one with --to"
        )


def destination(snapshot: Snapshot, request: Request, place: Place, finder: Finder) -> Destination:
    """Return the object that plans a record for a place of this kind."""
    if place.kind == "harness":
        return Harness(snapshot, request, place.path)
    if place.kind == "folder":
        return Folder(snapshot, request, place, finder)
    return DesignDocument(snapshot, request, place.path, finder)
