"""Applying a draft's edits to the text of other files. `edit_rules.py` judges the result."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches

from stage_discuss.evidence.secret_values import MASK
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.blocks import masked
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.marks import strip_citation_marks
from stage_discuss.markdown.text import Edit, apply_edits, one_line, split_lines
from stage_discuss.protocol.ids import ID
from stage_discuss.records.draft import DraftEdit, DraftRefused
from stage_discuss.records.markup import SUFFIXES
from stage_discuss.records.place import why_unfit
from stage_discuss.records.record import Record
from stage_discuss.records.tags import TAGS, Statement, mask_all_but_prose, take_tags
from stage_discuss.records.target import YAML_SUFFIXES, Target

_LINES_AROUND = 2  # of the nearest line, when FIND misses


@dataclass
class EditedFile:
    """A file before and after a draft's edits."""

    before: Record
    text: str
    origins: list[int | None]  # for each line, its number before the edits; None if it is new
    statements: list[Statement] = field(default_factory=list)
    decision_line: int | None = None  # the first that had a `[user]` tag

    @property
    def name(self) -> str:
        return self.before.name

    @property
    def added_lines(self) -> list[str]:
        lines = zip(split_lines(self.text), self.origins, strict=False)
        return [line for line, origin in lines if origin is None]

    @property
    def removed(self) -> list[int]:
        """List the numbers of the lines with text that were removed or changed."""
        kept = set(self.origins)
        lines = enumerate(self.before.written_lines)
        return [number for number, line in lines if number not in kept and line.strip()]


def apply_draft_edits(
    target: Target, edits: Sequence[DraftEdit], masker: Masker
) -> dict[str, EditedFile]:
    """Apply a draft's edits, in their order. Nothing is written."""
    edited = {}
    for name in dict.fromkeys(edit.file for edit in edits):
        before = _read_editable(target, name)
        file = EditedFile(before, before.source, list(range(len(before.written_lines))))
        own_edits = [edit for edit in edits if edit.file == name and edit.find != edit.replacement]
        if not _were_made_before_a_kill(target, file, own_edits, masker):
            for edit in own_edits:
                _apply(edit, file, masker)
        edited[name] = file
    return edited


def _read_editable(target: Target, name: str) -> Record:
    """Read a file that an edit names, or refuse one that no option could allow."""
    is_own_document = name == target.place.name
    is_outside = os.path.isabs(name) or name.startswith(("../", "~"))
    is_yaml = name.lower().endswith(YAML_SUFFIXES)
    if is_outside and not is_own_document and not name.startswith(f"{target.place.name}/"):
        problem = "is outside the repository"
    elif not is_yaml and not name.lower().endswith(SUFFIXES):
        problem = "is neither a document nor a YAML file"
    elif is_yaml and re.search(r"(?:^|/)\.", name):
        problem = "is YAML under a name that starts with a dot"
    elif not is_outside and (reason := target.view.why_withheld(name)):
        problem = f"is not open to you, since {reason}"
    else:
        problem = why_unfit(target.snapshot.workspace, name)
    file = None if problem else target.catalogue.read(name)
    if file is None:
        raise DraftRefused(
            f"It edits {name}, which {problem or 'cannot be read'}. Drop that edit, and put what "
            "is needed on a `Still to do:` line."
        )
    return file


def _were_made_before_a_kill(
    target: Target, file: EditedFile, edits: Sequence[DraftEdit], masker: Masker
) -> bool:
    """Tell whether a killed run has written this file. It then has all its edits, or none."""
    if target.unfinished is None or not edits:
        return False
    if target.unfinished.name == file.name:
        return True

    def without_tags(lines: Sequence[str]) -> list[str]:
        return [re.sub(r"\s", "", TAGS.sub("", line)) for line in lines]

    lines = without_tags(_as_shown(file, masker))
    find, replacement = without_tags(edits[-1].find), without_tags(edits[-1].replacement)
    replaced = _occurrences(replacement, lines)
    # Lines that an edit keeps are still found afterwards, but only inside its replacement.
    is_still_to_find = any(
        all(not start <= found <= start + len(replacement) - len(find) for start in replaced)
        for found in _occurrences(find, lines)
    )
    return not is_still_to_find and bool(replaced or not replacement)


def _as_shown(file: EditedFile, masker: Masker) -> list[str]:
    """Split a file into lines as a prompt shows them, which is what `FIND` was copied from."""
    return masker.mask_quietly("\n".join(split_lines(file.text)), file.name).text.split("\n")


def _apply(edit: DraftEdit, file: EditedFile, masker: Masker) -> None:
    """Apply one edit. Lines that stay keep their bytes."""
    shown = _as_shown(file, masker)
    start = _locate(edit, shown)
    replacement, statements = _take_tags_in_place(edit, file, shown, start)

    changes = []
    origins: list[int | None] = []
    matcher = SequenceMatcher(None, _comparable(edit.find), _comparable(replacement), False)
    for action, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if action == "equal":
            origins += file.origins[start + old_start : start + old_end]
            continue
        added = "\n".join(replacement[new_start:new_end])
        if MASK in masker.mask_quietly(added, file.name).text:
            raise DraftRefused(
                f"The edit of {file.name} writes a line that holds a secret, or {MASK} in its "
                "place. Leave such a line as it is, and name the change under `Still to do:`."
            )
        changes.append(
            Edit(start + old_start, start + old_end, None if action == "delete" else added)
        )
        origins += [None] * (new_end - new_start)

    file.text = apply_edits(file.text, changes)
    file.origins[start : start + len(edit.find)] = origins
    file.statements += statements
    if file.decision_line is None:
        user_lines = (said.user_line for said in statements if said.user_line is not None)
        file.decision_line = next((start + line for line in user_lines), None)
    elif start + len(edit.find) <= file.decision_line:
        file.decision_line += len(replacement) - len(edit.find)


def _locate(edit: DraftEdit, shown: Sequence[str]) -> int:
    """Find the one place of an edit's `FIND` lines. A refusal shows what the file has instead."""
    lines, find = _comparable(shown), _comparable(edit.find)
    starts = _occurrences(find, lines)
    if len(starts) == 1:
        return starts[0]
    fault = f"In the edit of {edit.file}, the lines under FIND"
    if not find:
        raise DraftRefused(f"{fault} are missing. Give at least one line that is there.")
    if starts:
        numbers = ", ".join(str(start + 1) for start in starts[:10])
        raise DraftRefused(
            f"{fault} occur {len(starts)} times, at lines {numbers}. Add a neighbouring line."
        )
    missing = next((line for line in find if line not in lines), find[0])
    holding = [line for line in lines if one_line(missing) in line]
    nearest = holding or get_close_matches(missing[:500], lines, n=1, cutoff=0.4)
    fault += f" are not there: {missing!r}. Copy whole lines, with their indentation."
    if nearest:
        first = max(lines.index(nearest[0]) - find.index(missing) - _LINES_AROUND, 0)
        excerpt = "\n".join(shown[first : first + len(find) + 2 * _LINES_AROUND])
        fault += f" The nearest are:\n\n{as_code_block(excerpt)}\n"
    raise DraftRefused(fault)


def _take_tags_in_place(
    edit: DraftEdit, file: EditedFile, shown: Sequence[str], start: int
) -> tuple[list[str], list[Statement]]:
    """Take the tags out of a replacement. Only the text around it shows what is code."""
    if not edit.replacement:
        return [], []
    lines = [
        line if line in edit.find else strip_citation_marks(line)[0] for line in edit.replacement
    ]
    text = "\n".join(lines)
    if file.name.lower().endswith(YAML_SUFFIXES):
        if any(re.search(rf"[^:\s-] \[(?:user|[^\]]*{ID}[^\]]*)\]$", line) for line in lines):
            raise DraftRefused(f"The edit of {file.name} has a tag. YAML takes none, so remove it.")
        return lines, []

    above = "".join(f"{line}\n" for line in shown[:start])
    whole = "\n".join([above + text, *shown[start + len(edit.find) :]])
    prose = mask_all_but_prose(whole, file.before.markup)[len(above) : len(above) + len(text)]
    for line in edit.find:  # the document's own brackets, with the word before them
        for own in TAGS.finditer(line):
            with_word = re.search(r"\S*\s*$", line[: own.start()])
            assert with_word
            prose = prose.replace(with_word[0] + own[0], masked(with_word[0] + own[0]))
    text, statements = take_tags(text, prose, file.before.markup)
    return text.split("\n"), statements


def _comparable(lines: Sequence[str]) -> list[str]:
    return [line.replace("\xa0", " ").replace("\u202f", " ").rstrip() for line in lines]


def _occurrences(part: list[str], lines: list[str]) -> list[int]:
    starts = (at for at, line in enumerate(lines) if part and line == part[0])
    return [start for start in starts if lines[start : start + len(part)] == part]
