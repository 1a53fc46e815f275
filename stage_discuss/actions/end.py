"""Ending a discussion without a conclusion, and taking an ending back."""

import datetime
from collections.abc import Iterator
from pathlib import Path

from stage_discuss.errors import Refused
from stage_discuss.markdown.escaping import escape_inline
from stage_discuss.markdown.text import Edit, content_end, shorten
from stage_discuss.protocol import edits
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.sealing import transaction
from stage_discuss.sealing.accidents import is_reopened_by_accident
from stage_discuss.sealing.preconditions import require_intact, require_open
from stage_discuss.sealing.recording import head_of
from stage_discuss.sealing.transaction import Result
from stage_discuss.store import resources
from stage_discuss.store.acting import require_user
from stage_discuss.store.find import FileArgument, all_discussions, find_discussion, only_one
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace

SUMMARY_TITLE = "Closed without a conclusion"


def close(file: FileArgument = None, reason: str = "") -> Result:
    """Set `Status: closed`, with a summary of the points that are still open."""

    def act(snapshot: Snapshot) -> Result:
        require_user(snapshot.path, "close a discussion")
        require_open(snapshot)
        require_intact(snapshot)
        discussion = snapshot.discussion
        first_section = discussion.sections[0].start if discussion.sections else discussion.head_end
        line = content_end(discussion.lines, first_section)
        closed = snapshot.with_edits(
            edits.set_field(discussion, "status", "closed"),
            Edit(line, line, "\n" + _summary(snapshot, reason)),
        )
        return Result(transaction.save(snapshot, closed, seal=True))

    return transaction.change(find_discussion(file), act)


def _summary(snapshot: Snapshot, reason: str) -> str:
    """Write the closing summary: the date, the reason and the points that stay open."""
    discussion = snapshot.discussion
    points = []
    for trail in discussion.open_trails:
        point = trail.point
        claim = escape_inline(shorten(point.claim, 160))
        points.append((point.id, discussion.number_of(point.round), trail.standing_word, claim))
    return resources.render(
        snapshot.settings,
        "closing.md",
        today=datetime.date.today(),
        reason=escape_inline(reason),
        points=points,
    )


def reopen(file: FileArgument = None) -> Result:
    """Reopen a closed or settled discussion. A promoted record stays where it is."""

    def act(snapshot: Snapshot) -> Result:
        require_user(snapshot.path, "reopen a discussion")
        discussion = snapshot.discussion
        header = discussion.header
        if is_reopened_by_accident(snapshot):
            saved = transaction.save(snapshot, snapshot, head_of(snapshot).event)
            return Result(saved, [f"{snapshot.name} stays open."])
        if discussion.is_open:
            raise Refused(f"{snapshot.name} is already open")
        changes = [
            edits.set_field(discussion, "status", "open"),
            *edits.drop_fields(header.all("promoted to")),
        ]
        remark = f"Reopened {snapshot.name}."
        record = header.get("promoted to")
        if not record and header.status == "settled":
            record = header.record
        if record:
            changes.append(edits.add_field(discussion, "earlier record", record))
            remark += " Its record is unchanged."

        reopened = snapshot.with_edits(*changes, *_summary_removals(discussion))
        old_head = discussion.head if snapshot.history.log else ""
        head = head_of(reopened)
        return Result(transaction.save(snapshot, reopened, head.event, replaces=old_head), [remark])

    return transaction.change(find_discussion(file) if file else _only_ended(), act)


def _only_ended() -> Path:
    workspace = Workspace()
    ended = [found.path for found in all_discussions(workspace) if not found.is_open]
    return only_one(workspace, ended, "has ended")


def _summary_removals(discussion: Discussion) -> Iterator[Edit]:
    """Yield the edits that remove the summary which `close` wrote."""
    for section in discussion.sections:
        if section.title != SUMMARY_TITLE:
            continue
        start = section.start
        end = start + discussion.source(section).count("\n") + 1
        if not discussion.lines[start - 1].strip():
            start -= 1
        yield Edit(start, end, None)
