"""Taking a reply's footnotes, and telling when escapes or colours have hit its structure."""

import re

from stage_discuss.markdown.code import map_outside_code
from stage_discuss.markdown.footnotes import Notes, find_notes
from stage_discuss.markdown.lines import FENCE, is_heading
from stage_discuss.markdown.marks import strip_colours
from stage_discuss.markdown.text import split_lines
from stage_discuss.protocol.ids import ID
from stage_discuss.replies.clean.lines import is_structure, round_heading
from stage_discuss.replies.ending import is_end_line
from stage_discuss.replies.removals import Removals

_ESCAPED_STRUCTURE = re.compile(r"^\s*+(?:\\#|\\[-*+] |\d++\\\. |(?:[-*] )?\\\*\\\*)")


def take_footnotes(lines: list[str], removals: Removals) -> tuple[list[str], Notes]:
    """Split off the addresses at the very end, since every reply numbers its own from 1."""
    end = len(lines)
    while end and _may_follow_the_text(lines[end - 1]):
        end -= 1
    if not any(find_notes(line.strip()) for line in lines[end:]):
        return lines, {}
    text = "\n".join(lines[:end])
    notes: Notes = {}
    unused = []
    for line in lines[end:]:
        if is_end_line(line):
            unused.append(line)
        for key, note in find_notes(line.strip()).items():
            if f"[{key}]" in text:
                notes[key] = note
                removals.add_structure(f"{line} {key}")
            else:
                unused.append(line)
    return [*lines[:end], "", *unused], notes


def _may_follow_the_text(line: str) -> bool:
    """Whether a line is blank, the end line, or a footnote that gives an address."""
    if not line.strip() or is_end_line(line):
        return True
    return any(re.match("<?https?://", note) for note in find_notes(line.strip()).values())


def is_escaped(lines: list[str]) -> bool:
    """Whether a rich-text editor's escapes have hit the structure itself."""
    return any(
        _ESCAPED_STRUCTURE.match(line) and re.search(rf"{ID}|Round|Responses|oints", line[:40])
        for line in lines
    )


def with_plain_spaces(text: str) -> str:
    """Replace `&#x20;`. Nobody types it, so it goes even where other escapes may be the model's."""
    if "&#x20;" not in text:
        return text
    return map_outside_code(text, lambda prose: prose.replace("&#x20;", " "))


def uncoloured(text: str) -> list[str]:
    """Split into lines, without the colour codes of a terminal that painted the structure."""
    lines = split_lines(text.removeprefix("\ufeff"))
    if "\x1b" not in text:
        return lines
    for number, line in enumerate(lines):
        bare = strip_colours(line)
        is_painted = re.match(rf"[\s#*-]*+(?:{ID}\W*+)?\x1b\[", line)
        is_markdown = is_heading(bare) or FENCE.match(bare)
        if is_painted and (is_markdown or is_structure(bare) or round_heading(bare)):
            lines[number] = bare
    return lines
