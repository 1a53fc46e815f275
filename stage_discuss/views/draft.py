"""What needs a look below the preview of a record."""

import difflib
from collections.abc import Iterator

from stage_discuss.markdown.lists import run_on, without_marker
from stage_discuss.markdown.text import shorten, split_lines
from stage_discuss.records.compose.check import unconfirmed
from stage_discuss.records.plan import Plan, Write
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views.to_decide import DecisionPrinter


def what_to_check(snapshot: Snapshot, plan: Plan) -> str:
    """The text below a record's preview.

    It has the user's decision, the unconfirmed statements, the remarks and the other files'
    changes.
    """
    printer = DecisionPrinter(snapshot.discussion)
    parts = []
    if plan.decision and plan.tagged:
        parts.append(printer.wrapped(f"Your decision: {run_on(plan.decision)}", indent=0))
    doubtful = []
    for statement, trails in unconfirmed(plan.statements, snapshot.discussion):
        standings = ", ".join(f"{trail.point.id} {trail.standing}" for trail in trails)
        text = run_on(without_marker(statement.text))
        doubtful.append(f"  {shorten(f'{standings}: {text}', printer.width - 2)}")
    if doubtful:
        parts.append("\n".join(["These rest on points that not everyone confirmed:", *doubtful]))
    parts.append("\n".join(plan.remarks))
    parts += ["\n".join(_change(snapshot, plan, write)) for write in plan.writes]
    return "\n\n".join(filter(None, parts))


def _change(snapshot: Snapshot, plan: Plan, write: Write) -> Iterator[str]:
    """The lines that change in a file, apart from the record itself."""
    name = snapshot.workspace.name(write.path)
    if write.before is None:
        if write.path != plan.record:
            yield f"It also writes {name}."
        return
    before = split_lines(files.decode(write.before, name).text)
    after = split_lines(files.decode(write.after, name).text)
    shown = set(split_lines(plan.text)) if write.path == plan.record else set()
    changed = [
        f"  {line[0]} {line[1:]}"
        for line in list(difflib.unified_diff(before, after, n=0))[2:]
        if line[0] != "@" and line[1:].strip(" -*_") and line[1:] not in shown
    ]
    if changed:
        yield f"It also changes {name}:"
        yield from changed
