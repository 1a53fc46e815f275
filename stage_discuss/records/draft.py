"""A draft of the record: finding it in a paste, and reading its fields and edits.

BEGIN RECORD
File: docs/adr/0003-retry-from-the-queue.md
Applies to: src/payments/
Still to do: run `make adr-index`

# 3. Retry from the queue

The provider drops a repeat with the same key. [P4, not P2]

BEGIN EDIT
File: docs/adr/README.md
FIND
- [2. One attempt](0002-one-attempt.md)
REPLACE WITH
- [2. One attempt](0002-one-attempt.md)
- [3. Retry from the queue](0003-retry-from-the-queue.md)
END EDIT
END RECORD
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.markdown.blocks import fence_marks, read_blocks
from stage_discuss.markdown.lists import read_marker, strip_marker
from stage_discuss.markdown.marks import strip_citation_marks, strip_colours, unescape
from stage_discuss.markdown.text import (
    has_words,
    join_lines,
    one_line,
    split_lines,
)
from stage_discuss.prompts.prompt import OPENINGS
from stage_discuss.protocol.entries import says_nothing
from stage_discuss.records.markup import markup_of
from stage_discuss.records.mentions import split_list
from stage_discuss.records.tags import Statement, mask_all_but_prose, take_tags

_FIELD = re.compile(
    r"(?i)[-*\s]*+(?P<label>file|applies[ -]to|supersedes|amends|still to do)"
    r"\**+ ?[:：](?:\*\*(?=\s))?(?P<value>.*)"
)


class DraftRefused(Refused):
    """A refusal of a draft, with the faults that its writer must fix."""

    def __init__(self, *faults: str, cause: str = "draft", advice: str = "") -> None:
        message = "the draft was refused, and nothing was written:"
        super().__init__(message, cause=cause, details=faults, advice=advice)


class DraftEdit(NamedTuple):
    """Whole lines of another file, and what takes their place."""

    file: str
    find: list[str]
    replacement: list[str]  # with its tags, since only the file shows what is code


class Draft(NamedTuple):
    """A record as it is to be committed, and what its writer says about it."""

    file: str
    body: str  # without tags; empty if the draft only edits a document
    statements: Sequence[Statement] = ()
    applies_to: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    amends: Sequence[str] = ()
    edits: Sequence[DraftEdit] = ()
    still_to_do: Sequence[str] = ()

    @property
    def content(self) -> str:
        """Return what identifies the draft: the record's text, or else what its edits write."""
        return self.body or "\n".join(line for edit in self.edits for line in edit.replacement)


def is_draft(text: str) -> bool:
    return bool(_marker_lines(split_lines(text), "BEGIN RECORD"))


def parse_draft(paste: str) -> Draft:
    """Read the last draft in a paste. A chat's damage is mended where that is exact."""
    lines = _lines_between_markers(paste)
    first_edit = [*_marker_lines(lines, "BEGIN EDIT"), len(lines)][0]
    fields, record = _split_fields(_strip_outer_fence(lines[:first_edit]))
    edits = list(_parse_edits(lines[first_edit:]))
    tagged = join_lines(_strip_outer_fence(record))
    if not has_words(tagged) and not edits:
        raise DraftRefused(
            "There is no record between BEGIN RECORD and END RECORD.", cause="no-draft"
        )
    if not fields.get("file"):
        raise DraftRefused(
            "It names no file. Put `File:` and its path on the line below BEGIN RECORD."
        )
    file = _bare_path(fields["file"])
    tagged = strip_citation_marks(tagged)[0]
    body, statements = take_tags(
        tagged, mask_all_but_prose(tagged, markup_of(file)), markup_of(file)
    )
    return Draft(
        file,
        join_lines([body]) if has_words(body) else "",
        statements,
        applies_to=_paths(fields.get("applies to", "")),
        supersedes=_paths(fields.get("supersedes", "")),
        amends=_paths(fields.get("amends", "")),
        edits=edits,
        still_to_do=[step for step in fields.get("still to do", "").split("\n") if _is_given(step)],
    )


def _lines_between_markers(paste: str) -> list[str]:
    if not has_words(paste):
        raise Refused("the draft is empty; copy the model's answer and try again", cause="empty")
    text = strip_colours(paste.lstrip("\ufeff"))
    lines = split_lines(text)
    begins = _marker_lines(lines, "BEGIN RECORD")
    if text.lstrip().startswith(OPENINGS) and len(begins) < 2:
        message = "that is the prompt, not a draft; paste it into the chat, then copy the answer"
        raise Refused(message, cause="prompt")
    if not begins:
        raise DraftRefused("No draft was found: it has no line BEGIN RECORD.", cause="no-draft")
    reasoning = re.findall(
        r"(?i)[<\[](/?)(?:\w+:)?think(?:ing)?[>\]]", "\n".join(lines[: begins[-1]])
    )
    if reasoning[-1:] == [""]:
        raise DraftRefused("Its only draft is inside unfinished reasoning.", cause="cut-off")
    below = lines[begins[-1] + 1 :]
    ends = _marker_lines(below, "END RECORD")
    if not ends:
        raise DraftRefused("It was cut off: it has no line END RECORD.", cause="cut-off")
    if _marker_lines(below[ends[0] :], "BEGIN EDIT"):
        raise DraftRefused("An edit stands below END RECORD. Put every edit above that line.")

    between = below[: ends[0]]
    margin = min((len(line) - len(line.lstrip(" ")) for line in between if line.strip()), default=0)
    text = "\n".join(line[margin:] for line in between)  # a terminal indents all that it shows
    if re.search(r"(?m)^\\#", text) and not re.search(r"(?m)^#", text):  # a rich-text editor's work
        text = unescape(text)
    return text.split("\n")


def _marker_lines(lines: Sequence[str], marker: str) -> list[int]:
    """Find the lines that are a marker such as `FIND`, with any marks that a chat put around it."""
    pattern = re.compile(rf"\W{{0,12}}+{marker}\W{{0,12}}+")
    return [number for number, line in enumerate(lines) if pattern.fullmatch(one_line(line[:80]))]


def _strip_outer_fence(lines: Sequence[str]) -> list[str]:
    """Take off a fence that opens some lines. It may close only below the next marker."""
    inner = join_lines(lines).split("\n")
    if not fence_marks(inner[0]):
        return inner
    inner = inner[1:]
    is_own_end = inner and fence_marks(inner[-1]) and not read_blocks(inner[:-1]).unclosed
    return inner[:-1] if is_own_end else inner


def _split_fields(lines: Sequence[str]) -> tuple[dict[str, str], Sequence[str]]:
    """Split what follows `BEGIN RECORD` into its fields, by their labels, and the record."""
    fields: dict[str, str] = {}
    label = ""
    for number, line in enumerate(lines):
        if found := _FIELD.fullmatch(line.strip()):
            label = found["label"].lower().replace("-", " ")
            gap = "\n" if label == "still to do" else ", "
            fields[label] = f"{fields.get(label, '')}{gap}{found['value'].strip()}".removeprefix(
                gap
            )
        elif (
            label == "still to do" and lines[number - 1].strip() and re.match(r"\s+\S|[-*] ", line)
        ):
            fields[label] += f"\n{strip_marker(line)}" if read_marker(line) else f" {line.strip()}"
        elif line.strip() and fields.get(label, "").endswith(","):  # a list that was wrapped
            fields[label] += line
        elif line.strip():
            return fields, lines[number:]
    return fields, []


def _is_given(value: str) -> bool:
    return bool(value.strip("-–— ")) and (not says_nothing(value) or value.strip() in (".", "./"))


def _paths(value: str) -> list[str]:
    if not _is_given(value):
        return []
    return [_bare_path(name) for name in split_list(value)]


def _bare_path(name: str) -> str:
    """Take off the code marks, the quotes or the link that a model may put around a path."""
    if link := re.fullmatch(r"\[.*\]\((.+)\)", name.strip()):
        name = link[1]
    return name.strip(" \xa0`\"'“”‘’«»").replace("\\", "/").replace("\u2011", "-")


def _parse_edits(lines: Sequence[str]) -> Iterator[DraftEdit]:
    starts = _marker_lines(lines, "BEGIN EDIT")
    for count, (start, stop) in enumerate(zip(starts, [*starts[1:], None], strict=False), 1):
        block = lines[start + 1 : stop]
        markers = [_marker_lines(block, marker) for marker in ("FIND", "REPLACE WITH", "END EDIT")]
        positions = [found[0] for found in markers if len(found) == 1]
        is_in_order = len(positions) == len(markers) and positions == sorted(positions)
        fields, rest = _split_fields(block[: positions[0]] if is_in_order else [])
        if not fields.get("file") or rest:
            raise DraftRefused(
                f"Edit {count} is not in the form. It needs these lines, once each and in this "
                "order: BEGIN EDIT, File:, FIND, REPLACE WITH, END EDIT."
            )
        find, replace, end = positions
        if any(has_words(line) and not fence_marks(line) for line in block[end + 1 :]):
            raise DraftRefused(
                f"Text stands below edit {count}. Put all of the record above the edits."
            )
        yield DraftEdit(
            posixpath.normpath(_bare_path(fields["file"])),
            _without_empty_edges(block[find + 1 : replace]),
            _without_empty_edges(block[replace + 1 : end]),
        )


def _without_empty_edges(lines: Sequence[str]) -> list[str]:
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return list(lines[filled[0] : filled[-1] + 1]) if filled else []
