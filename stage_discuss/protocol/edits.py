"""The edits that the tool makes to a discussion: header lines, and a round at the end.

A user's text is put in a block quote if it would otherwise parse as a round, a section or a point.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from stage_discuss.markdown.escaping import as_quote, escape_controls
from stage_discuss.markdown.text import Edit, join_lines, normalize_newlines, one_line
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.header import Field, read_leavers
from stage_discuss.protocol.ids import normalise_first_id, read_line_ids, renumber_mentions
from stage_discuss.protocol.model import Entry, Round
from stage_discuss.protocol.parse import parse
from stage_discuss.protocol.participants import Participant, name_list
from stage_discuss.protocol.succession import replaced_ids

END_LINE = "END OF ROUND"  # with its number, it ends a pasted reply, and is never stored
POSTSCRIPT = "### Postscript"


def append_round(discussion: Discussion, text: str, *, replacing: Round | None = None) -> Edit:
    """Add a round at the end. It takes the place of `replacing`, or of a blank round."""
    lines = discussion.lines
    replaced = replacing or discussion.blank
    start = replaced.start if replaced else len(lines)
    if start and lines[start - 1].strip():
        text = f"\n{text}"
    return Edit(start, len(lines), text)


def add_field(discussion: Discussion, key: str, value: str) -> Edit:
    """Add a `- Key: value` line at the end of the header."""
    header = discussion.header
    line = f"- {key.capitalize()}: {escape_controls(one_line(value))}".rstrip()
    starts_the_list = all(field.in_front_matter for field in header.fields)
    if starts_the_list:
        line = f"\n{line}"
    return Edit(header.end, header.end, line)


def set_field(discussion: Discussion, key: str, value: str) -> Edit:
    """Change a header line where it stands, or add it."""
    fields = discussion.header.all(key)
    if not fields:
        return add_field(discussion, key, value)
    field = fields[0]

    label = discussion.lines[field.start]
    if up_to_colon := re.match(r".*?[:：](?:[*_`]{1,3}(?=\s|$))?", label):
        label = up_to_colon[0]
    value = escape_controls(one_line(value))
    if field.in_front_matter and not value.isalpha():
        value = "'{}'".format(value.replace("'", "''"))
    return Edit(field.start, field.end, f"{label} {value}".rstrip())


def drop_fields(fields: Iterable[Field]) -> list[Edit]:
    return [Edit(field.start, field.end, None) for field in fields]


def add_participants(discussion: Discussion, people: Sequence[Participant]) -> list[Edit]:
    """Add to the header's participants those who are not there yet."""
    new = [who for who in people if who not in discussion.listed and not who.is_user]
    if not new:
        return []
    new_by_name = {who.name_key: who for who in new}
    everyone = []
    for who in discussion.header.participants:
        if not who.host:  # a newcomer of that name completes the entry
            who = new_by_name.get(who.name_key, who)
        everyone.append(who)
    return [set_field(discussion, "participants", name_list(dict.fromkeys(everyone + new)))]


def admit(discussion: Discussion, people: Sequence[Participant]) -> list[Edit]:
    """Add newcomers to `Participants`, and take those who return off the `Left` lines."""
    header = discussion.header
    returning = {who for who in people if who in discussion.left}
    returning |= {Participant(who.name, "") for who in returning}
    returning |= {alias for alias, who in header.aliases.items() if who in returning}

    edits = add_participants(discussion, people)
    for field in header.all("left"):
        leavers = read_leavers(field.value)
        if returning.intersection(leavers):
            edits.append(_rewrite_leavers(field, [who for who in leavers if who not in returning]))
    return edits


def _rewrite_leavers(field: Field, leavers: Sequence[Participant]) -> Edit:
    """Rewrite a `Left` line to name `leavers`, or delete it when there are none."""
    if not leavers:
        return Edit(field.start, field.end, None)
    label = "left" if field.in_front_matter else "- Left"
    return Edit(field.start, field.end, f"{label}: {name_list(leavers)}")


def renumbered(text: str, entries: Iterable[Entry], new_ids: Mapping[int, int]) -> str:
    """Move points to new IDs in a round. The lines of `entries` are relative to `text`.

    The IDs that the grammar reads are replaced. Prose keeps its words, with the new ID beside them.
    """
    lines = text.split("\n")
    parts = []
    copied_to = 0
    for entry in entries:
        read_count = len(entry.ids.ranges) if entry.ids else 0
        if entry.kind == "point" and (replaced := replaced_ids(entry.text)):
            read_count += len(replaced.ranges)
        own = [normalise_first_id(lines[entry.start]), *lines[entry.start + 1 : entry.end]]
        below = read_line_ids(next(filter(str.strip, own[1:]), ""))
        if entry.form == "heading" and below and entry.ids and below.first == entry.ids.first:
            read_count += 1  # the line under a heading repeats its ID
        if copied_to < entry.start:
            parts.append(renumber_mentions("\n".join(lines[copied_to : entry.start]), new_ids))
        parts.append(renumber_mentions("\n".join(own), new_ids, read_count))
        copied_to = entry.end
    if copied_to < len(lines):
        parts.append(renumber_mentions("\n".join(lines[copied_to:]), new_ids))
    return "\n".join(parts)


def add_postscript(body: str, quote: str) -> str:
    """End a round's body with a quote under `Postscript`, where the grammar reads nothing."""
    body, earlier = split_postscript(body)
    quotes = [text for text in dict.fromkeys([earlier, quote]) if text]
    if not quotes:
        return body
    return join_lines([body, "", POSTSCRIPT, "\n>\n".join(quotes)])


def split_postscript(body: str) -> tuple[str, str]:
    """Split a round's body into the text above its postscript, and the postscript."""
    above, heading, below = f"\n{body}\n".rpartition(f"\n{POSTSCRIPT}\n")
    quote = join_lines([below])
    if heading and quote and all(line[:1] in ">" for line in quote.split("\n")):
        return join_lines([above]), quote
    return body, ""


def quote_if_structure(text: str) -> str:
    """Quote a user's words when they would otherwise be read as points or rounds."""
    text = join_lines(normalize_newlines(text).split("\n"))
    if _would_be_structure(text):
        return as_quote(text)
    return text


def _would_be_structure(text: str) -> bool:
    """Tell whether a text would be read as more than prose, in the Context or in a round."""
    trial = parse(f"# t\n\n## Context\n\n{text}\n\n## Round 1 — a (b) — 2000-01-01\n\n{text}\n")
    if trial.hidden or len(trial.rounds) != 1:
        return True
    if any(section.level <= 2 or section.kind != "other" for section in trial.sections[1:]):
        return True
    round_ = trial.rounds[0]
    return bool(round_.entries or round_.placeholders or round_.seen_line)
