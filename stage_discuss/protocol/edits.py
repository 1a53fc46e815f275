"""Changing a discussion's text. Every byte outside an edit stays as it is."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stage_discuss.markdown.text import line_end, one_line, quoted, trim, unix, visible
from stage_discuss.protocol.model import Discussion
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.protocol.parse.header import Field, read_leavers
from stage_discuss.protocol.participants import Who


class Edit(NamedTuple):
    """Put `text`, in whole lines, in place of the lines from `start` up to `end`."""

    start: int
    end: int
    text: str | None


def apply(text: str, edits: Iterable[Edit]) -> str:
    newline = line_end(text)
    lines = re.findall(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++", text)
    parts: list[str] = []
    at = 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += lines[at : edit.start]
        if edit.text is not None:
            new = (edit.text + "\n").replace("\n", newline)
            last = parts[-1][-1] if parts else "\n"
            if last not in "\r\n" or last + new[0] == "\r\n":  # CR then LF would be one line end
                parts.append(newline)
            parts.append(new)
        at = max(at, edit.end)
    return "".join(parts + lines[at:])


def append(discussion: Discussion, round_text: str, *, over: int | None = None) -> Edit:
    """Add a round at the end, over a blank round or whatever starts at the line `over`."""
    lines = discussion.lines
    if over is None:
        over = discussion.blank.start if discussion.blank else len(lines)
    gap = "\n" if over and lines[over - 1].strip() else ""
    return Edit(over, len(lines), gap + round_text)


def add_field(discussion: Discussion, key: str, value: str) -> Edit:
    header = discussion.header
    first = not any(not field.in_front_matter for field in header.fields)
    line = f"- {key.capitalize()}: {visible(one_line(value))}".rstrip()
    return Edit(header.end, header.end, f"\n{line}" if first else line)


def set_field(discussion: Discussion, key: str, value: str) -> Edit:
    """Change a header line where it stands, or add it."""
    field = next(iter(discussion.header.all(key)), None)
    if field is None:
        return add_field(discussion, key, value)
    line = discussion.lines[field.start]
    label = re.match(r".*?[:：](?:[*_`]{1,3}(?=\s|$))?", line)
    value = visible(one_line(value))
    if field.in_front_matter and not value.isalpha():
        value = "'{}'".format(value.replace("'", "''"))
    return Edit(field.start, field.end, f"{label[0] if label else line} {value}".rstrip())


def drop_fields(fields: Iterable[Field]) -> list[Edit]:
    return [Edit(field.start, field.end, None) for field in fields]


def listing(discussion: Discussion, people: Sequence[Who]) -> list[Edit]:
    """Add those who are new to the header's participants."""
    new = [who for who in people if who not in discussion.listed and not who.is_user]
    names = {who.key[0]: who for who in new}
    listed = [w if w.host else names.get(w.key[0], w) for w in discussion.header.participants]
    everyone = ", ".join(map(str, dict.fromkeys(listed + new)))
    return [set_field(discussion, "participants", everyone)] if new else []


def welcome(discussion: Discussion, people: Sequence[Who]) -> list[Edit]:
    """List those who are new, and take off the `Left` line of those who return."""
    header, edits = discussion.header, listing(discussion, people)
    returning = {who for who in people if who in discussion.left}
    returning |= {Who(who.name, "") for who in returning}
    returning |= {alias for alias, who in header.aliases.items() if who in returning}
    for field in header.all("left"):
        gone = read_leavers(field.value)
        if returning.intersection(gone):
            still = ", ".join(str(who) for who in gone if who not in returning)
            line = f"{'left' if field.in_front_matter else '- Left'}: {still}"
            edits.append(Edit(field.start, field.end, line if still else None))
    return edits


def as_text(text: str) -> str:
    """A user's words, quoted when they would otherwise be read as structure."""
    text = trim(unix(text).split("\n"))
    inner = parse(f"# t\n\n## Context\n\n{text}\n\n## Round 1 — a (b) — 2000-01-01\n\n{text}\n")
    is_structure = (
        inner.hidden
        or len(inner.rounds) != 1
        or any(section.level <= 2 or section.kind != "other" for section in inner.sections[1:])
        or inner.rounds[0].entries
        or inner.rounds[0].placeholders
        or inner.rounds[0].seen_line
    )
    return quoted(text) if is_structure else text


def link(label: str, target: str) -> str:
    """A Markdown link in which both parts stay text."""
    target = re.sub(
        r"[\s()<>%\\|\"]", lambda c: "".join(f"%{b:02X}" for b in c[0].encode()), target
    )
    return f"[{escaped(label)}]({target})"


def escaped(text: str) -> str:
    """One line in which nothing is a link, a tag or a table cell's end."""
    return re.sub(r"([\\\[\]<|])", r"\\\1", visible(one_line(text)))
