"""Judging a draft's edits by their effect: some pass, some need the user's word, some never do."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise

from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import content_end, one_line, plural
from stage_discuss.records.check import Confirmation, front_matter_problem, markup_on_site
from stage_discuss.records.draft import DraftRefused
from stage_discuss.records.edits import EditedFile
from stage_discuss.records.markup import MARKER_WORDS, SUFFIXES, our_comments
from stage_discuss.records.record import Record, names_any
from stage_discuss.records.revised import headings_around
from stage_discuss.records.safety import find_active_content
from stage_discuss.records.stage import Harness
from stage_discuss.records.target import Target, locations


def judge_edits(target: Target, file: EditedFile, related: Sequence[Record]) -> list[Confirmation]:
    """Refuse a file's edits, or list what the user must allow.

    `related` are the records that this promotion supersedes or amends.
    """
    if file.text == file.before.source:
        return []
    faults = [*_faults_in_other_records(target, file, related), *_faults_in_text(target, file)]
    if faults:
        raise DraftRefused(*(f"The edit of {file.name} {fault}" for fault in faults))
    if file.name in locations(target.revised):
        return []

    own = [record for record in related if record.name == file.name]
    unasked = [
        number
        for number in file.removed
        if not any(_holds(record, number) for record in own)
        if not names_any(file.before.written_lines[number], related)
    ]
    if unasked:
        effect = f"changes or removes {plural(len(unasked), 'line')} of {file.name}"
        fix = "Keep every line that is there, or name the change under `Still to do:` instead."
    elif own or _takes_additions(target, file.before):
        return []
    else:
        effect = f"adds to {file.name}, which names no record"
        fix = "Drop that edit, and name the step under `Still to do:`."
    path = shell_word(os.path.relpath(target.snapshot.workspace.root / file.name))
    return [
        Confirmation(
            f"The draft {effect}.",
            f"To allow that, give --revise {path}.",
            f"It {effect}, and the user has not allowed that. {fix}",
            is_invited=True,
        )
    ]


def _holds(record: Record, line: int) -> bool:
    return not record.within or record.start <= line < record.end


def _takes_additions(target: Target, file: Record) -> bool:
    place = target.place
    if file.name == place.name or (
        place.kind == "folder" and file.name.startswith(f"{place.name}/")
    ):
        return True
    is_in_top_folder = place.name == "." and "/" not in file.name
    return is_in_top_folder or names_any(file.source, target.records)


def _faults_in_other_records(
    target: Target, file: EditedFile, related: Sequence[Record]
) -> Iterator[str]:
    if target.place.kind == "harness" and file.name.startswith(f"{target.place.name}/"):
        is_related = any(record.name == file.name for record in related)
        if not is_related or not Harness(target).may_change(file.name):
            yield "changes a file of the Stage harness, which the tool updates. Drop it."
            return
    candidates = {
        record.location: record for record in [*target.catalogue.records, *target.records]
    }
    for location, record in candidates.items():
        is_protected = not (record.is_row or record.revisions or location in locations(related))
        if record.name == file.name and is_protected and _changes(file, record):
            yield f"changes {location}, a record that yours neither supersedes nor amends. Drop it."


def _changes(file: EditedFile, record: Record) -> bool:
    """Tell whether edits reach into a record. Lines that are added below its end do not."""
    if not record.within:
        return True
    own_lines = range(record.start, content_end(record.written_lines, record.end))
    while own_lines and record.written_lines[own_lines[-1]].strip() in ("", "---"):
        own_lines = own_lines[:-1]
    positions = [at for at, origin in enumerate(file.origins) if origin in own_lines]
    is_split = any(below - above > 1 for above, below in pairwise(positions))
    return is_split or len(positions) < len(own_lines)


def _faults_in_text(target: Target, file: EditedFile) -> Iterator[str]:
    before, after = file.before.source, file.text
    is_document = file.name.lower().endswith(SUFFIXES)
    if not is_document:
        yield from _faults_in_yaml(before, after, target.records)
    # The whole file shows what the new lines mean there, unless it is too slow to parse.
    checked = after if renders_quickly(before) else "\n".join(file.added_lines)
    for fault in find_active_content(checked, markup_on_site(target, file.name), [before]):
        yield f"is not plain text. {fault}"
    is_marker_changed = after.count(MARKER_WORDS) != before.count(MARKER_WORDS)
    if is_marker_changed or our_comments(after) != our_comments(before):
        yield f"changes the comments that end in `{MARKER_WORDS}`. They are the tool's; keep them."
    elif title := _section_cut_from_its_comments(file):
        yield (
            f"puts a heading between the section `{title}` and its closing comments. Add the new "
            f"section below the line with `{MARKER_WORDS}`."
        )
    if (
        is_document
        and not front_matter_problem(before)
        and (problem := front_matter_problem(after))
    ):
        yield f"breaks its front matter: {one_line(problem)}"


def _section_cut_from_its_comments(file: EditedFile) -> str:
    """Name a section whose closing comments a new section would take over; empty if none."""
    if MARKER_WORDS not in file.text:
        return ""
    headings = Record(file.name, file.text, {}).headings
    for line, origin in enumerate(file.origins):
        if origin is None or MARKER_WORDS not in file.before.written_lines[origin]:
            continue
        for own in headings_around(file.before, origin)[-1:]:
            if own.start not in file.origins:  # the edit renames it
                continue
            between = range(file.origins.index(own.start) + 1, line)
            if any(new.start in between and new.level <= own.level for new in headings):
                return own.title
    return ""


def _faults_in_yaml(before: str, after: str, records: Sequence[Record]) -> Iterator[str]:
    """Allow YAML to change only under the top-level keys that list records already."""
    import yaml

    def settings(text: str) -> list[tuple[str, str]]:
        """List each top-level key with its text. A file that is one list has one, without a key."""
        found = []
        for root in yaml.compose_all(text, yaml.SafeLoader):  # unlike loading, it accepts any tag
            pairs = root.value if isinstance(root, yaml.MappingNode) else [(root, root)]
            for key, value in pairs:
                written = text[key.start_mark.index : value.end_mark.index].strip()
                found.append(("" if key is root else str(key.value), written))
        return found

    def tags(text: str) -> list[str]:
        return [tag for event in yaml.parse(text) if (tag := getattr(event, "tag", None))]

    try:
        old, new = settings(before), settings(after)
        has_new_tag = tags(before) != tags(after)
    except (yaml.YAMLError, RecursionError) as error:
        yield f"leaves YAML that does not parse: {one_line(str(error))}"
        return
    listing = {key for key, written in old if names_any(written, records)}
    others_before, others_after = (
        [key if key in listing else written for key, written in side] for side in (old, new)
    )
    if has_new_tag or others_before != others_after:
        yield "changes more than its list of records. Only add the entry."
