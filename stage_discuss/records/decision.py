"""Reading the decision back out of a record."""

import re
from collections.abc import Sequence

from stage_discuss.markdown.text import join_lines
from stage_discuss.records import rst
from stage_discuss.records.form import Sample, role_of
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.sources import Sources
from stage_discuss.store.workspace import linked_path

_RECORD_SUFFIXES = (".md", ".markdown", ".rst")

_Heading = tuple[int, int, str]  # its line, level and title


def anchor_of(title: str) -> str:
    """The fragment by which a link reaches a heading."""
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def recorded_decision(snapshot: Snapshot) -> str:
    """The decision in the record that a discussion links to; empty when it is not found.

    The link may be a model's text, so it reaches only what a citation could.
    """
    workspace = snapshot.workspace
    link = snapshot.discussion.header.record
    path = linked_path(workspace, snapshot.path, link)
    if path is None or path.suffix.lower() not in _RECORD_SUFFIXES:
        return ""
    name = workspace.name(path)
    if name not in workspace.source_files:
        return ""
    text = "\n".join(Sources(workspace, snapshot.path).lines(name) or [])
    record = Sample(rst.as_markdown(text) if path.suffix == ".rst" else text)

    _, _, anchor = link.partition("#")
    if anchor:
        return _in_section(record, anchor)
    return _under_decision_heading(record, record.sections)


def _in_section(document: Sample, anchor: str) -> str:
    """A section of a design document starts with its decision, or has a heading for it."""
    matches = [heading for heading in document.headings if anchor_of(heading[2]) == anchor]
    if not matches:
        return ""
    start, level, _ = matches[-1]
    inside = []
    for heading in document.headings:
        line, inner_level, _ = heading
        if line > start and inner_level <= level:
            break
        if line > start:
            inside.append(heading)
    return _under_decision_heading(document, inside) or _text_under(document, start)


def _under_decision_heading(record: Sample, headings: Sequence[_Heading]) -> str:
    for line, _, title in headings:
        if role_of(title) == "decision":
            return _text_under(record, line)
    return ""


def _text_under(record: Sample, heading_line: int) -> str:
    later = (line for line, _, _ in record.headings if line > heading_line)
    return join_lines(record.lines[heading_line + 1 : next(later, len(record.lines))])
