"""The edits that the tool makes to a discussion: header lines, and a round at the end.

A user's own words are quoted first, when they would be read as more than words.
"""

import re
from collections.abc import Iterable, Sequence

from stage_discuss.markdown.edits import Edit
from stage_discuss.markdown.escaping import as_quote, escape_controls
from stage_discuss.markdown.text import join_lines, normalize_newlines, one_line
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.header import Field, read_leavers
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.protocol.participants import Participant, name_list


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


def list_participants(discussion: Discussion, people: Sequence[Participant]) -> list[Edit]:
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
    """List those who are new, and take those who return off the `Left` lines."""
    header = discussion.header
    returning = {who for who in people if who in discussion.left}
    returning |= {Participant(who.name, "") for who in returning}
    returning |= {alias for alias, who in header.aliases.items() if who in returning}

    edits = list_participants(discussion, people)
    for field in header.all("left"):
        leavers = read_leavers(field.value)
        if returning.intersection(leavers):
            edits.append(_with_leavers(field, [who for who in leavers if who not in returning]))
    return edits


def _with_leavers(field: Field, leavers: Sequence[Participant]) -> Edit:
    """Rewrite a `Left` line to name `leavers`, or delete it when there are none."""
    if not leavers:
        return Edit(field.start, field.end, None)
    label = "left" if field.in_front_matter else "- Left"
    return Edit(field.start, field.end, f"{label}: {name_list(leavers)}")


def quote_if_structure(text: str) -> str:
    """A user's words, as a quote when they would otherwise be read as points or rounds."""
    text = join_lines(normalize_newlines(text).split("\n"))
    if _would_be_structure(text):
        return as_quote(text)
    return text


def _would_be_structure(text: str) -> bool:
    """Whether a text would be read as more than prose, in the Context or in a round."""
    trial = parse(f"# t\n\n## Context\n\n{text}\n\n## Round 1 — a (b) — 2000-01-01\n\n{text}\n")
    if trial.hidden or len(trial.rounds) != 1:
        return True
    if any(section.level <= 2 or section.kind != "other" for section in trial.sections[1:]):
        return True
    round_ = trial.rounds[0]
    return bool(round_.entries or round_.placeholders or round_.seen_line)
