"""A record as a new section of a design document. Every byte that is there stays."""

import re
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.blocks import outline
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import split_lines
from stage_discuss.records import rst
from stage_discuss.records.content import HEADINGS, Content
from stage_discuss.records.decision import anchor_of
from stage_discuss.records.plan import Plan, Request, created, edited
from stage_discuss.store import files, resources
from stage_discuss.store.snapshot import Snapshot


def plan(snapshot: Snapshot, request: Request, path: Path) -> Plan:
    if request.supersedes:
        raise DiscussError(
            f"--supersedes needs a folder of records, and {path.name} is a design document; "
            "give the folder with --to, or say in the decision what it replaces"
        )
    old = files.read_text(path).text if path.exists() else ""
    lines = split_lines(old)
    if path.suffix != ".rst" and (unclosed := outline(lines).unclosed):
        raise Refused(
            f"{path}:{unclosed.start + 1}: this block is never closed and would hide the "
            f"record; close it"
        )
    mark = re.search(r"(?m)^([-*+]) \S", old)
    content = Content(snapshot, request, path.parent, mark[1] if mark else "-")
    transcript = path.parent / "transcripts" / snapshot.path.name
    content.transcript = transcript if request.transcript else None
    text = _section(content, lines)
    if path.suffix == ".rst":
        text = rst.convert(text, rst.adornments(old))
    if not path.exists():
        title = rst.convert("# Design") if path.suffix == ".rst" else "# Design"
        writes = created(path, f"{title}\n\n{text}\n")
    elif content.marker.is_in(path):
        writes = []
    else:
        gap = "\n" if lines and lines[-1].strip() else ""
        writes = edited(
            path, lambda old: apply_edits(old, [Edit(len(lines), len(lines), gap + text)])
        )
    anchor = anchor_of(text.partition("\n")[0].lstrip("# "))
    return Plan(path, text, writes, transcript, anchor=anchor)


def _section(content: Content, lines: list[str]) -> str:
    title = content.title
    if f"## {title}" in lines and str(content.marker) not in "\n".join(lines):
        title = f"{title} ({content.date})"
    parts = [(heading, getattr(content, name)()) for name, heading in HEADINGS.items()]
    text = resources.render(
        content.snapshot.settings,
        "records/design.md",
        title=title,
        decision=content.labelled(content.decision),
        outcome=content.outcome(),
        parts=[(heading, text) for heading, text in parts if text],
    )
    return f"{text}\n\n<!-- {content.marker} -->"
