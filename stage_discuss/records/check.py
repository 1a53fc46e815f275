"""Checking a draft: what its writer must fix, and what only the user may allow."""

import os
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.escaping import escape_controls, shell_word
from stage_discuss.markdown.front_matter import (
    InvalidFrontMatter,
    find_front_matter,
    split_front_matter,
)
from stage_discuss.markdown.text import has_wording, one_line, shorten, wording
from stage_discuss.records.draft import Draft, DraftRefused
from stage_discuss.records.edits import EditedFile, apply_draft_edits
from stage_discuss.records.log import row_key
from stage_discuss.records.markup import (
    MARKER_WORDS,
    SUFFIXES,
    Markup,
    markup_of,
    strip_our_comments,
)
from stage_discuss.records.names import TRANSCRIPTS, read_name
from stage_discuss.records.place import (
    PLACEHOLDER,
    Place,
    named_place,
    taken_numbers,
    why_unfit,
)
from stage_discuss.records.record import Record
from stage_discuss.records.safety import find_active_content
from stage_discuss.records.stage import Harness
from stage_discuss.records.tags import find_tag_faults
from stage_discuss.records.target import Target
from stage_discuss.store.workspace import Workspace


class Confirmation(NamedTuple):
    """Something that a draft does unasked, so that the user must allow it."""

    text: str  # what it does, for the user at a terminal
    advice: str  # the option that allows it, for a script
    fault: str  # what to change, for the draft's writer
    is_invited: bool = False  # the prompt let its writer propose this


def check_path(workspace: Workspace, written: str, place: Place) -> str:
    """Return a draft's `File:` from the root. Refuse one that no option or answer could allow."""
    name = workspace.name(workspace.root / os.path.normpath(written))
    is_outside = os.path.isabs(name) or name.startswith(("../", "~"))
    if is_outside and not (os.path.isabs(place.name) and f"{name}/".startswith(f"{place.name}/")):
        problem = "is outside the repository"
    elif re.search(r'[<>:"|?*]', os.path.splitdrive(name)[1]) or escape_controls(name) != name:
        problem = "has a character that a file's name cannot have on every system"
    elif not name.lower().endswith(SUFFIXES):
        problem = "does not end in .md, .mdx, .rst or .adoc"
    else:
        problem = why_unfit(workspace, name)
    if problem:
        raise DraftRefused(
            f"File: {written} {problem}. Give the record's path from the repository's root, "
            "alone on its line."
        )
    return name


def is_in_place(target: Target, name: str) -> bool:
    """Tell whether a file is the document, or is among the records and no deeper than they are."""
    place = target.place
    if place.kind == "document":
        return name == place.name
    path, folder = PurePosixPath(name), PurePosixPath(place.name)
    depths = [len(PurePosixPath(record.name).parts) for record in target.records]
    is_shallow = len(path.parts) <= max([len(folder.parts) + 1, *depths])
    return path.is_relative_to(folder) and (is_shallow or place.kind == "harness")


def find_faults(target: Target, draft: Draft) -> Iterator[str]:
    """Yield everything that the writer must fix in the record's name and text."""
    record = Record(draft.file, draft.body, target.catalogue.headings)
    if not draft.body and target.place.kind != "document":
        yield "It has only edits. Put the record itself above them, below `File:` and its fields."
    elif target.place.kind == "folder":
        yield from _faults_of_name(target, draft.file)
        if (
            not record.headings
            and target.records
            and all(other.headings for other in target.records[-2:])
        ):
            yield "It lost its headings. Send its source text, in a code block."
    elif target.place.kind == "document" and draft.body:
        yield from _faults_of_entry(target, record)
    if not target.unfinished:  # or else the tags were checked before the edits were written
        yield from find_tag_faults(draft.statements, target.snapshot.discussion)

    if MARKER_WORDS in draft.body:
        yield f"It has the words `{MARKER_WORDS}`, which the tool adds. Remove that line."
    if problem := front_matter_problem(draft.body):
        yield (
            f"Its front matter does not parse: {one_line(problem)}. "
            "Put a value that has a colon, such as a TODO, in quotes."
        )
    if record.markup in ("Markdown", "MDX") and (
        unclosed := read_blocks(record.lines[record.start :]).unclosed
    ):
        yield f"The block that opens on its line {record.start + unclosed.start + 1} never closes."

    neighbours = [target.template, *reversed(target.records), target.catalogue.read(draft.file)]
    precedents = (strip_our_comments(neighbour.text) for neighbour in neighbours if neighbour)
    yield from find_active_content(draft.body, markup_on_site(target, draft.file), precedents)
    yield from _faults_of_paths(draft.applies_to)


def _faults_of_paths(applies_to: Iterable[str]) -> Iterator[str]:
    for pattern in applies_to:
        is_active = find_active_content(pattern, "Markdown", ()) or MARKER_WORDS in pattern
        if is_active or re.match(r"[/~]|[A-Za-z]:", pattern) or ".." in pattern.split("/"):
            yield f"Applies to: {pattern!r} is not a path from the repository's root. Give one."


def _faults_of_name(target: Target, file: str) -> Iterator[str]:
    if target.unfinished:
        return
    snapshot, catalogue = target.snapshot, target.catalogue
    name = read_name(file)
    if catalogue.exists(file):
        fault = f"{file} exists, and is never written over. Name a new file under File:."
    elif name is None or posixpath.basename(posixpath.dirname(file)) == TRANSCRIPTS:
        fault = f"{file} is not the name of a record. Name it as the other records are named."
    else:
        taken = taken_numbers(snapshot, catalogue, target.place, name)
        are_years = all(1990 < number < 2100 for number in taken)
        if name.number not in taken or name.number == PLACEHOLDER or are_years:
            return
        fault = (
            f"The number of {file} is taken, {target.where_used(taken[name.number])}. "
            f"The highest in use is {max(taken)}. Change it in the record too."
        )
    yield fault


def _faults_of_entry(target: Target, entry: Record) -> Iterator[str]:
    document = target.catalogue.read(entry.name)
    if document is None or target.unfinished:
        return
    if target.records and target.records[0].is_row:
        key = row_key(entry.source)
        if "\n" in entry.source or "|" not in entry.source:
            yield f"An entry of {entry.name} is one row of its table. Send that row alone."
        elif any(row.title == key and row.number is not None for row in target.records):
            yield f"{entry.name} already has the row {key}. Use the next number."
        return
    if entry.start or not entry.headings or entry.headings[0].start > 1:
        yield f"Send one entry for {entry.name}, which starts with its heading, and nothing else."
        return
    own = entry.section(entry.headings[0])
    anchors = {document.section(heading).anchor for heading in document.headings}
    if own.anchor in anchors:
        yield (
            f'{entry.name} already has the heading "{own.title}". '
            "Send the new entry alone, under a title of its own."
        )
    elif own.number is not None and own.number in {record.number for record in target.records}:
        highest = max(record.number or 0 for record in target.records)
        yield f"The number {own.number} is taken. The highest in use is {highest}."


def markup_on_site(target: Target, name: str) -> Markup:
    """Name the markup that a page will be read as. Docusaurus reads Markdown as MDX."""
    root = target.snapshot.workspace.root
    above = (folder for folder in (root / name).parents if folder.is_relative_to(root))
    is_docusaurus = any(any(folder.glob("docusaurus.config.*")) for folder in above)
    return "MDX" if markup_of(name) == "Markdown" and is_docusaurus else markup_of(name)


def front_matter_problem(text: str) -> str:
    """Say why a page's YAML or TOML front matter does not parse; empty if it does, or has none."""
    lines = text.split("\n")
    if lines[0].rstrip() == "+++":
        try:
            tomllib.loads(split_front_matter(text)[0].strip("+\r\n") or text)
        except tomllib.TOMLDecodeError as error:
            return str(error)
    if lines[0].rstrip() != "---":
        return ""
    front_matter = find_front_matter(lines)
    if front_matter is None:
        return "it has no closing `---`"
    try:
        return "" if isinstance(front_matter.load(), dict) else "it is no list of keys and values"
    except InvalidFrontMatter as error:
        return str(error)


def compare_with_options(
    target: Target, record: Record, draft: Draft, status: str
) -> Iterator[Confirmation]:
    """Find where a draft has another status, title or decision than the user asked for."""
    request = target.request
    if record.status not in ("", status):
        yield Confirmation(
            f"The draft's status is {record.status}, not {status}.",
            f"If you mean that, give --status {record.status}.",
            f"Its status is {record.status}, and the user wants {status}. Change it.",
        )
    title = record.title if record.title_heading or record.keys else record.text.partition("\n")[0]
    if request.title and draft.body and not has_wording(title, request.title):
        yield Confirmation(
            f"The draft's title is “{shorten(title, 100)}”, not “{request.title}”.",
            "To take the draft as it is, leave out --title.",
            f"The user wants the title “{request.title}”. Change it.",
        )
    asked = target.snapshot.history.last_drafting_prompt
    was_in_prompt = wording(asked.get("decision", "")) == wording(request.decision)
    if request.decision and not was_in_prompt and not has_wording(draft.content, request.decision):
        yield Confirmation(
            "The draft lacks the words of your --decision, and its prompt did not carry them.",
            "To take the draft as it is, leave out --decision.",
            f"It lacks the user's decision, which goes in word for word: {request.decision}",
        )


class CheckedDraft(NamedTuple):
    target: Target  # at another place than before, if the draft names one
    draft: Draft  # with its file named from the root
    edited: dict[str, EditedFile]
    confirmations: list[Confirmation]


def check_draft(target: Target, draft: Draft, wanted_status: str, masker: Masker) -> CheckedDraft:
    """Refuse a draft that its writer must fix, and list what only the user can allow."""
    draft = draft._replace(file=check_path(target.snapshot.workspace, draft.file, target.place))
    record = Record(draft.file, draft.body, target.catalogue.headings)
    confirmations = []
    if not is_in_place(target, draft.file):
        target, confirmation = _follow_to_other_place(target, record)
        confirmations.append(confirmation)

    edited = apply_draft_edits(target, draft.edits, masker)
    in_edits = [statement for file in edited.values() for statement in file.statements]
    draft = draft._replace(statements=[*draft.statements, *in_edits])
    faults = list(find_faults(target, draft))
    lacks_status = draft.body and not record.statuses
    if target.place.kind == "harness":
        faults += Harness(target).check_text(draft)
        body = "\n".join(record.lines[record.start :])  # the tool writes the front matter there
        record = Record(draft.file, body, target.catalogue.headings)
    elif record.status == "superseded" or (lacks_status and wanted_status == "rejected"):
        faults.append(f"It must state its status, which is {wanted_status}, and not superseded.")
    if faults:
        raise DraftRefused(*faults)
    confirmations += compare_with_options(target, record, draft, wanted_status)
    return CheckedDraft(target, draft, edited, confirmations)


def _follow_to_other_place(target: Target, record: Record) -> tuple[Target, Confirmation]:
    """Aim at the place that a draft names instead of the usual one, if the user will allow it."""
    catalogue = target.catalogue
    name, usual = record.name, target.place.name
    fault = f"File: {name} is outside the place of records. The record belongs in {usual}."
    if any(other.location == name and not other.is_row for other in catalogue.records):
        raise DraftRefused(f"{name} exists, and is never written over. {fault}")

    opens_as_a_section = bool(record.headings) and record.headings[0].level > 1
    is_entry = catalogue.exists(name) or opens_as_a_section
    path = target.snapshot.workspace.root / (name if is_entry else posixpath.dirname(name))
    confirmation = Confirmation(
        f"The draft goes to {name}, and not to {usual}.",
        f"To write it there, give --to {shell_word(os.path.relpath(path))}.",
        fault,
    )
    place = named_place(catalogue, path, "the draft names it")
    return Target(target.snapshot, target.request, catalogue, place, target.marker), confirmation
