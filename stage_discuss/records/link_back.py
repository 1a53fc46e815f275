"""Marking an earlier record as superseded or amended, where the draft has not done so."""

import posixpath
import re
from urllib.parse import quote

from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.text import Edit, apply_edits, content_end
from stage_discuss.records import vocabulary
from stage_discuss.records.record import Record

_ENDS_ITS_CLAUSE = re.compile(r"[*_`\"']*+\s*+(?:$|#|[.。](?:[*_]|\s|$)|[^\w\s]*+$)")
_EMOJI = "[\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f300-\U0001faff]+ ?"


def link_back(old: Record, new: Record, verb: str, is_sphinx: bool) -> tuple[str, bool]:
    """Add `Superseded by` or `Amended by` and a link to an earlier record, and return its file.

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
