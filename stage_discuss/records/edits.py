"""Changes to files other than the record: a draft's edits, and the link in an earlier record."""

import posixpath
import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple
from urllib.parse import quote

from stage_discuss.evidence.secrets import Masker
from stage_discuss.evidence.view import View
from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.text import Edit, apply_edits, content_end, one_line, split_lines
from stage_discuss.records import vocabulary
from stage_discuss.records.catalogue import Catalogue
from stage_discuss.records.draft import DraftEdit, DraftRefused
from stage_discuss.records.markup import SUFFIXES
from stage_discuss.records.names import TRANSCRIPTS, is_for_agents
from stage_discuss.records.record import Record
from stage_discuss.store import git
from stage_discuss.store.workspace import FOLDER

MOST_LISTS = 4  # that are shown, and so may be edited

_LAST_RECORDS = 5
_LINES_AT_EACH_END = 5
_LINES_BEFORE, _LINES_AFTER = 3, 5  # around each mention
_YAML = (".yml", ".yaml")
_ENDS_ITS_CLAUSE = re.compile(r"[*_`\"']*+\s*+(?:$|#|[.。](?:[*_]|\s|$)|[^\w\s]*+$)")
_EMOJI = "[\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f300-\U0001faff]+ ?"


class RecordList(NamedTuple):
    """A tracked file that mentions several of the last records, so that it may list them."""

    name: str
    shown: set[int]  # the lines that a prompt shows, from 0
    can_be_edited: bool


def find_lists(catalogue: Catalogue, records: Sequence[Record], view: View) -> list[RecordList]:
    """Find the files that name two of the last five records, the fullest first."""
    stems = [record.stem for record in records[-_LAST_RECORDS:] if not record.is_row]
    if not stems:
        return []
    spellings = sorted({*stems, *(quote(stem, safe="#") for stem in stems)})
    pattern = re.compile(rf"(?:(?<![\w-])|(?=#))(?:{'|'.join(map(re.escape, spellings))})(?![\w-])")
    workspace = catalogue.workspace
    names = git.files_containing(workspace.root, spellings) if workspace.is_git else catalogue.pages
    own = {record.name for record in records if not record.within}
    counts = {}
    for name in names:
        is_ours = name in own or not {FOLDER, TRANSCRIPTS}.isdisjoint(name.split("/"))
        file = None if is_ours or view.why_withheld(name) else catalogue.read(name)
        if file and (count := len(set(pattern.findall(file.source)))) >= min(2, len(stems)):
            counts[file] = count

    lists: list[RecordList] = []
    for file in sorted(counts, key=lambda file: (-counts[file], file.name)):
        shown = _lines_to_show(file.written_lines, pattern)
        is_navigation = file.name.endswith(_YAML) and not file.name.startswith(".")
        is_document = file.name.lower().endswith(SUFFIXES) and not is_for_agents(file.name)
        has_room = sum(found.can_be_edited for found in lists) < MOST_LISTS
        lists.append(RecordList(file.name, shown, has_room and (is_document or is_navigation)))
    return lists


def _lines_to_show(lines: Sequence[str], mention: re.Pattern[str]) -> set[int]:
    """Choose a list's first and last lines, and those around each mention of a record."""
    shown = {*range(_LINES_AT_EACH_END), *range(len(lines) - _LINES_AT_EACH_END, len(lines))}
    for number, line in enumerate(lines):
        if mention.search(line):
            shown.update(range(number - _LINES_BEFORE, number + _LINES_AFTER + 1))
    return shown


def apply_draft_edit(
    edit: DraftEdit, text: str, shown: Collection[int], masker: Masker, is_second_run: bool
) -> str:
    """Apply one edit to a file's text. Lines that stay keep their bytes; added ones are masked.

    `FIND` is compared with the file as a prompt shows it. If it occurs twice, the lines that were
    `shown` count. On a second run, after a kill, the edit may have been made already.
    """
    masked = masker.mask("\n".join(split_lines(text)), edit.file, shown=())
    lines = [_comparable(line) for line in masked.split("\n")]
    find = [_comparable(line) for line in edit.find]
    replacement = [_comparable(line) for line in edit.replacement]
    starts = _occurrences(find, lines)
    only_deletes = starts and len(replacement) < len(find)
    if is_second_run and not only_deletes and (not replacement or _occurrences(replacement, lines)):
        return text
    if len(starts) > 1:
        starts = [start for start in starts if start in shown] or starts
    if len(starts) != 1 or not any(find):
        problem = (
            f"occur {len(starts)} times. Add a neighbouring line"
            if starts
            else "are not there. Copy whole lines, with their indentation"
        )
        first = next(filter(None, find), "")
        raise DraftRefused(f"In the edit of {edit.file}, the lines under FIND {problem}: {first!r}")

    changes = []
    matcher = SequenceMatcher(None, find, replacement, autojunk=False)
    for action, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if action != "equal":
            added = masker.mask("\n".join(edit.replacement[new_start:new_end]), "the draft's edits")
            changes.append(
                Edit(
                    starts[0] + old_start,
                    starts[0] + old_end,
                    None if action == "delete" else added,
                )
            )
    return apply_edits(text, changes)


def _comparable(line: str) -> str:
    return line.replace("\xa0", " ").replace("\u202f", " ").rstrip()


def _occurrences(part: list[str], lines: list[str]) -> list[int]:
    starts = (at for at, line in enumerate(lines) if part and line == part[0])
    return [start for start in starts if lines[start : start + len(part)] == part]


def require_same_yaml_settings(name: str, before: str, after: str, stems: Collection[str]) -> None:
    """Refuse edited YAML that no longer parses, or that changed outside its list of records."""
    import yaml

    def settings(text: str) -> list[str]:
        """List each top-level key with its value, but for those that mention a record."""
        root = yaml.compose(text, yaml.SafeLoader)  # unlike loading, it accepts any tag
        pairs = root.value if isinstance(root, yaml.MappingNode) else []
        texts = [text[key.start_mark.index : value.end_mark.index].strip() for key, value in pairs]
        return [setting for setting in texts if not any(stem in setting for stem in stems)]

    try:
        is_same = settings(before) == settings(after)
    except yaml.YAMLError as error:
        raise DraftRefused(
            f"After its edit, {name} does not parse: {one_line(str(error))}"
        ) from None
    if not is_same or after.count("!") > before.count("!"):
        raise DraftRefused(
            f"The edit of {name} changes more than its list of records. Only add the entry."
        )


def link_back(old: Record, new: Record, verb: str, is_sphinx: bool) -> tuple[str, bool]:
    """An earlier record's file with `Superseded by` or `Amended by` and a link to the new record.

    Also returns whether the status is as it should be. It changes only if it is one known word.
    """
    pointer = _link_to(new, old, is_sphinx)
    if pointer in old.text:
        return old.source, True
    word = _lone_status_word(old) if verb == "Superseded" else None
    edits = []
    if word:
        line_number = old.statuses[0].line
        before, _, after = old.written_lines[line_number].rpartition(word)
        new_word = verb.upper() if word.isupper() else verb.lower() if word.islower() else verb
        # Neither front matter, code nor an attribute of AsciiDoc can hold a link.
        if line_number >= old.start and "`" not in before and not before.startswith(":"):
            new_word += f" by {pointer}"
            pointer = ""
        line = re.sub(_EMOJI, "", before) + new_word + after  # an emoji stood for the old status
        edits.append(Edit(line_number, line_number + 1, line))
    if pointer:
        edits.append(_new_paragraph(old, f"{verb} by {pointer}"))
    return apply_edits(old.source, edits), bool(word) or verb == "Amended"


def _lone_status_word(record: Record) -> str | None:
    """Find a record's status word, if replacing it is safe.

    In `Accepted by the board` it is not.
    """
    if len(record.statuses) != 1 or not record.status:
        return None
    value = record.statuses[0].value
    found = vocabulary.find_status_word(value)
    if found is None or re.search(r"\d", value[: found.start()]):
        return None
    is_alone = record.written_lines[record.statuses[0].line].count(found[0]) == 1
    return found[0] if is_alone and _ENDS_ITS_CLAUSE.match(value, found.end()) else None


def _link_to(target: Record, page: Record, is_sphinx: bool) -> str:
    """Write a link from one record to another, in the markup of the first."""
    path = "" if target.name == page.name else relative_name(target.name, page.name)
    if page.markup == "AsciiDoc":
        label = target.title.replace("]", "\\]")
        return f"xref:{quote(path)}[{label}]" if path else f"<<{target.title}>>"
    if page.markup != "reStructuredText":
        return link(target.title, f"{path}#{target.anchor}" if target.within else path)
    if not path:
        return f"`{target.title}`_"
    if is_sphinx:
        return f":doc:`{posixpath.splitext(path)[0]}`"
    return f"`{re.sub('[`<>]', '', target.title)} <{quote(path)}>`_"


def relative_name(target: str, page: str) -> str:
    """Work out the path by which a link in one file reaches another. Both start at the root."""
    return posixpath.relpath(
        posixpath.join("/", target), posixpath.dirname(posixpath.join("/", page))
    )


def _new_paragraph(record: Record, text: str) -> Edit:
    """Insert a paragraph after the block that holds the status; or else after the title's."""
    lines = record.written_lines
    anchors = [status.line for status in record.statuses if status.line >= record.start][-1:]
    if not anchors and record.title_heading:
        anchors = [record.title_heading.start]
    line = record.start
    if anchors:
        headings = {heading.start for heading in record.headings}
        ends = (
            at
            for at in range(anchors[0] + 1, record.end)
            if not lines[at].strip() or at in headings
        )
        line = content_end(lines, next(ends, record.end))
    above = "\n" if line else ""
    below = "\n" if line < len(lines) and lines[line].strip() else ""
    return Edit(line, line, f"{above}{text}{below}")
