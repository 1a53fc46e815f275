"""What the user should know about a record before they commit it."""

import re
from collections.abc import Iterator

from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.hints import command_line
from stage_discuss.markdown.text import split_lines
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import id_list
from stage_discuss.records import plain
from stage_discuss.records.mentions import FileIndex
from stage_discuss.records.plan import Changes, Texts
from stage_discuss.records.target import Target, locations
from stage_discuss.records.why import bearing_on
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace

_MOST_FACTS = 4
_ABSOLUTE_PATH = r"(?<![\w.:/-])(?:/home/|/Users/|[A-Z]:[\\/])[\w./\\-]++"


def remarks_on_draft(snapshot: Snapshot, written: str, texts: Texts) -> Iterator[str]:
    """List the TODOs, absolute paths and point IDs in what a model wrote, which trip a reader."""
    new_lines = set(written.split("\n"))
    for name, text in texts.items():
        for number, line in enumerate(split_lines(text), 1):
            if line in new_lines and (todo := re.search(r"\bTODO\b[^|<\"]*", line)):
                yield f"To fill in, at {name}:{number}: {todo[0].strip()}"
    if paths := dict.fromkeys(re.findall(_ABSOLUTE_PATH, written)):
        yield f"Warning: it has a path that may fit only one machine: {', '.join(paths)}."
    if points := sorted(mentioned_points(written) & set(snapshot.discussion.points)):
        yield f"Warning: its text names {id_list(points)}, which its reader cannot look up."


def remarks_on_evidence(snapshot: Snapshot) -> Iterator[str]:
    by_point = evidence_facts(snapshot, only_citations=True)
    facts = [fact for of_point in by_point.values() for fact in of_point]
    yield from facts[:_MOST_FACTS]
    if facts[_MOST_FACTS:]:
        yield f"`{command_line(snapshot, 'status')}` has more on the evidence."


def remarks_on_other_records(target: Target, changes: Changes) -> Iterator[str]:
    """Name the other decisions on the same files."""
    tree = FileIndex(target.snapshot.workspace.source_files)
    paths = [name for pattern in changes.applies_to for name in tree.matching(pattern) or [pattern]]
    handled = locations([changes.record, *changes.relations.superseded, *changes.relations.amended])
    others = [
        f"  {record.location}: {record.title}"
        for record in bearing_on(target.catalogue, paths)
        if record.location not in handled and record.status != "proposed"
    ]
    if others:
        yield "These stay in force on the same files (--amends and --supersedes change that):"
        yield from others


def remarks_on_templates(workspace: Workspace) -> Iterator[str]:
    """Name the user's templates for records that are never read, such as `records/STYLE.md`."""
    for folder in workspace.settings.folders:
        for path in [*folder.glob("prompts/record.md"), *folder.glob("records/*.md")]:
            if path != folder / plain.TEMPLATE:
                yield (
                    f"{workspace.name(path)} is not used. Override {plain.TEMPLATE} for the plain "
                    "record, or prompts/whole-record.md for the prompt"
                )
