"""The three kinds of place, behind one interface."""

from typing import Protocol

from stage_discuss.errors import DiscussError
from stage_discuss.records.plan import Guide, Plan, Request
from stage_discuss.records.read.find import Finder
from stage_discuss.records.targets.document import DesignDocument
from stage_discuss.records.targets.folder import Folder
from stage_discuss.records.targets.places import Place, Undecided, find_place
from stage_discuss.records.targets.stage import Harness
from stage_discuss.store.snapshot import Snapshot


class Destination(Protocol):
    def plan(self) -> Plan: ...

    def guide(self) -> Guide: ...


def plan_record(snapshot: Snapshot, request: Request) -> Plan:
    finder = Finder(snapshot.workspace)
    place = find_place(snapshot, request, finder)
    if place.kind != "harness" and (request.work_item or request.principles):
        raise DiscussError(
            "--work-item and --principle are only for the Stage harness, "
            "and this record does not go there"
        )
    if place.kind != "folder" and request.style:
        raise DiscussError(
            f"--style needs a folder of records, and {place.path} is not one; name one with --to"
        )
    return _destination(snapshot, request, place, finder).plan()._replace(why=place.why)


def guide_for_draft(snapshot: Snapshot, request: Request) -> Guide:
    """A draft has one form wherever it goes, so a place that is undecided stops nothing."""
    finder = Finder(snapshot.workspace)
    try:
        place = find_place(snapshot, request, finder)
    except Undecided as undecided:
        if not undecided.places:
            return Guide()
        place = undecided.places[0]
    return _destination(snapshot, request, place, finder).guide()


def _destination(snapshot: Snapshot, request: Request, place: Place, finder: Finder) -> Destination:
    if place.kind == "harness":
        return Harness(snapshot, request, place.path)
    if place.kind == "folder":
        return Folder(snapshot, request, place, finder)
    return DesignDocument(snapshot, request, place.path, finder)
