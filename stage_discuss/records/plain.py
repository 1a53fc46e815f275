"""The plain record, which needs no model, and the transcript. All in them stays text."""

import datetime
import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from stage_discuss.errors import Refused
from stage_discuss.evidence.citations import Sources, is_broken
from stage_discuss.hints import command_line
from stage_discuss.markdown.blocks import (
    fence_marks,
    map_outside_code,
    read_blocks,
    split_code_blocks,
)
from stage_discuss.markdown.escaping import escape_controls, link
from stage_discuss.markdown.lists import MARKER, list_item
from stage_discuss.markdown.marks import address_link, find_notes, inline_footnotes
from stage_discuss.markdown.text import one_line, split_lines
from stage_discuss.protocol import filenames
from stage_discuss.protocol.citations import cited_spans
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Point, Response
from stage_discuss.protocol.questions import questions_to_user
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.records.draft import Draft
from stage_discuss.records.link_back import relative_name
from stage_discuss.records.markup import MARKER_WORDS, markup_of
from stage_discuss.records.names import read_name
from stage_discuss.records.place import is_for_log4brains, suggest_file
from stage_discuss.records.record import Record
from stage_discuss.records.safety import INVISIBLE, find_active_content
from stage_discuss.records.target import Target
from stage_discuss.store import resources
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

TEMPLATE = "records/record.md"

_HOME = re.compile(r"(?<![\w.:/-])(?:/home/|/Users/|[A-Z]:[\\/]Users[\\/])[\w.-]++(?=[\\/])")
_HARMLESS_TARGET = r"(?:https?://|mailto:|[\w./%#~-]*+[)\s])"


class NeedsDraft(Refused):
    """Only a model can write a record for this place."""

    def __init__(self, snapshot: Snapshot, problem: str) -> None:
        command = command_line(snapshot, "promote", "--prompt")
        super().__init__(
            f"{problem}, so the plain record does not fit. Have a chat write it with "
            f"`{command}`, or name another place with --to."
        )
        self.problem = problem


def write_plain_record(target: Target, status: str) -> Draft:
    """Write the user's decision and every point, in Nygard's form."""
    snapshot, request = target.snapshot, target.request
    discussion = snapshot.discussion
    slug = filenames.slug(request.title or filenames.topic_of(snapshot.path.name))
    file = suggest_file(snapshot, target.catalogue, target.place, target.records, slug)
    if target.unfinished:
        file = target.unfinished.name
    if problem := _why_it_does_not_fit(target, file, status):
        raise NeedsDraft(snapshot, problem)

    def block(text: str) -> str:
        return _as_text(_flatten(text), snapshot, file)

    def links(records: Sequence[Record]) -> list[str]:
        paths = (
            "" if record.name == file else relative_name(record.name, file) for record in records
        )
        return [
            link(record.title, f"{path}#{record.anchor}" if record.within else path)
            for record, path in zip(records, paths, strict=True)
        ]

    succession = succession_of(discussion)
    points: dict[str, list[str]] = {"agreed": [], "set_aside": [], "left_open": []}
    for trail in discussion.trails.values():
        group = "left_open" if trail.is_open else "agreed"
        if trail.is_dropped or succession.is_outdated(trail):
            group = "set_aside"
        points[group].append(block(_point(snapshot, trail)))
    for question in questions_to_user(discussion):
        if not question.answer:
            points["left_open"].append(block(list_item(f"{question.who} asked: {question.text}")))

    name = read_name(file) if target.place.kind == "folder" else None
    title = _as_text(one_line(request.title or discussion.header.title), snapshot, file)
    context = inline_footnotes(discussion.body(discussion.context), find_notes(discussion.head))
    body = resources.render(
        snapshot.settings,
        TEMPLATE,
        number=name.number if name else None,
        title=_unused_title(target, title or slug),
        date=datetime.date.today(),
        status=status.capitalize(),
        supersedes=links(target.to_supersede(status)),
        amends=links(target.amended),
        context=block(_mark_missing(snapshot, context)),
        decision=block(request.decision),
        **points,
    )
    return Draft(file, body)


def _why_it_does_not_fit(target: Target, file: str, status: str) -> str:
    place = target.place
    if place.kind == "harness":
        return "the Stage harness has a form of its own"
    if not file:
        example = target.records[-1].name if target.records else place.name
        return f"files such as {example} look like records, but their names follow no known form"
    if markup_of(file) not in ("Markdown", "MDX"):
        return f"{place.name} is written in {markup_of(file)}"
    if target.records and target.records[0].is_row:
        return f"{place.name} keeps its decisions in a table"
    if status != "accepted" and is_for_log4brains(target.snapshot, place):
        return f"log4brains would show a {status} record in Nygard's form as accepted"
    if place.kind == "folder" and target.catalogue.exists(
        f"{place.name}/0000-record-architecture-decisions.md"
    ):
        return f"{place.name} is checked by pyadr, which has a form of its own"
    return ""


def _unused_title(target: Target, title: str) -> str:
    """Add the date to a title that the document already has, so that its anchor is unique."""
    taken = {record.within.title for record in target.records if record.within}
    unused = title
    count = 0
    while unused in taken:
        count += 1
        unused = f"{title} ({datetime.date.today()}{f', {count}' if count > 1 else ''})"
    return unused


def _point(snapshot: Snapshot, trail: Trail) -> str:
    """Write a point as a list item, with everyone's last word on it below."""
    discussion = snapshot.discussion
    standing = trail.standing_word
    if successor := succession_of(discussion).replaced_by.get(trail.point.number):
        standing += f"; replaced by P{successor}"
    items = []
    last_words: list[Point | Response] = [trail.point, *trail.latest.values()]
    for said in last_words:
        round_ = discussion.rounds[said.round - 1]
        text = _mark_missing(snapshot, inline_footnotes(said.text, find_notes(round_.text)))
        label = f"{round_.signer} —"
        if said is trail.point:
            label = f"**{trail.point.id}** ({standing}), from {round_.signer}:"
        opens_a_block = re.match(rf"{MARKER}|```|~~~|[|>]", text)
        items.append(f"{label}\n\n{text}" if opens_a_block else f"{label} {text}")
    point, *responses = map(_close_fence, items)
    return list_item("\n".join([point, *map(list_item, responses)]))


def _mark_missing(snapshot: Snapshot, text: str) -> str:
    """Say `(not found)` after each citation that points at nothing."""
    sources = Sources(snapshot.workspace, snapshot.path)
    parts = []
    for part, is_code in split_code_blocks(text):
        for span in [] if is_code else reversed(list(cited_spans(part))):
            if any(is_broken(sources, citation) for citation in span.citations):
                end = span.end
                if part.count("`", part.rfind("\n", 0, end) + 1, end) % 2:
                    end = part.find("`", end) + 1 or end
                part = f"{part[:end]} (not found){part[end:]}"
        parts.append(part)
    return "\n".join(parts)


def _flatten(text: str) -> str:
    """Make headings bold and escape rules, so that a text adds no section to the record."""
    heading = re.compile(rf"(?m)^((?: *+(?:>|{MARKER}))*+ *+)#{{1,6}} +(.+)")
    underline = re.compile(r"(?m)^( *+)(?=(?:=++|-++|\*{3,}+|_{3,}+) *$)")
    return "\n".join(
        part if is_code else underline.sub(r"\1\\", heading.sub(r"\1**\2**", part))
        for part, is_code in split_code_blocks(text)
    )


def _close_fence(text: str) -> str:
    lines = text.split("\n")
    unclosed = read_blocks(lines).unclosed
    marks = fence_marks(lines[unclosed.start]) if unclosed else ""
    return f"{text}\n{marks}" if marks else text


def _as_text(text: str, snapshot: Snapshot, file: str) -> str:
    """Make someone's Markdown fit for a file: nothing acts or hides, and links work from there."""
    root = snapshot.workspace.root
    text = "\n".join(split_lines(text))
    text = INVISIBLE.sub(lambda found: ascii(found[0]).strip("'"), escape_controls(text))
    text = text.replace(MARKER_WORDS, MARKER_WORDS.capitalize())

    def move_link(found: re.Match[str]) -> str:
        """Turn `cache.py:4`, from any likely folder, into `../cache.py#L4`."""
        written = unquote(found["path"].removeprefix("file://"))
        bases = (snapshot.path.parent, component_of(snapshot.path), root, Path.cwd())
        paths = [Path(os.path.normpath(base / written)) for base in bases]
        inside = [path for path in paths if path.is_relative_to(root)]
        path = next(filter(os.path.exists, inside), None)
        if path is None and written.startswith("../") and paths[0] in inside:
            path = paths[0]  # such as the record itself, which is not written yet
        if path is None:
            return found[0]
        lines = "-".join(f"L{number}" for number in (found["first"], found["last"]) if number)
        moved = quote(relative_name(path.as_posix(), (root / file).as_posix()))
        return f"]({moved}#{lines}" if lines else f"]({moved}"

    pattern = r"\]\((?P<path>[^()\s#]{1,500}?)(?::(?P<first>\d+)(?:-(?P<last>\d+))?)?(?=[)#\s])"
    text = map_outside_code(text, lambda prose: re.sub(pattern, move_link, prose))
    text = re.sub(
        rf"(?<![\w.:/-])(?:file://)?{re.escape(str(root))}(?:[\\/]|\b(?![-.]\w))", "./", text
    )
    text = _HOME.sub("~", text)

    escaped = _close_fence(map_outside_code(text, _escape))
    if find_active_content(escaped, "Markdown", ()) or find_active_content(escaped, "MDX", ()):
        return _close_fence(_escape(text))  # some renderer would run what looks like code
    return escaped


def _escape(text: str) -> str:
    """Escape HTML, MDX and template tags; and make images, definitions and odd links mere text."""
    text = re.sub(r"(?<![\\(])<(https?://[^\s<>]{1,500}+)>", lambda url: address_link(url[1]), text)
    text = re.sub(r"\\?<(?!\s)|(?<=-8)<", "&lt;", text)
    text = re.sub(r"(?<!\\)((?:\\\\)*+)\\?\{", r"\1&#123;", text)
    text = re.sub(rf"\]\((?!{_HARMLESS_TARGET})", r"]\\(", text)
    text = re.sub(r"(?m)^([ >*+\d.)-]*+\[[^\[\]\n]++\]):", r"\1\\:", text)
    text = re.sub(r"(?m)^(?:i(?=mport\b)|e(?=xport\b))", lambda found: f"&#{ord(found[0])};", text)
    return text.replace("![", "!\\[")


def inline_each_rounds_footnotes(discussion: Discussion) -> list[str]:
    """Inline the footnotes of the head and of each round, which all number theirs from 1."""
    parts = [discussion.head, *(round_.text for round_ in discussion.rounds)]
    return [inline_footnotes(part, find_notes(part)) for part in parts]


def write_transcript(snapshot: Snapshot, file: str) -> str:
    """Write the whole discussion, fit to keep beside its record."""
    parts = inline_each_rounds_footnotes(snapshot.discussion)
    return "\n\n".join(_as_text(part, snapshot, file).strip("\n") for part in parts) + "\n"
