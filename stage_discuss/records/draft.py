"""A draft of the record: finding it in a paste, and checking its tags against the discussion.

BEGIN RECORD
File: docs/adr/0003-retry-from-the-queue.md
Applies to: src/payments/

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

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.markdown.blocks import fence_marks, masked, masked_code, read_blocks
from stage_discuss.markdown.front_matter import split_front_matter
from stage_discuss.markdown.lists import MARKER, strip_marker
from stage_discuss.markdown.marks import strip_citation_marks, strip_colours, unescape
from stage_discuss.markdown.text import (
    DASHES,
    has_words,
    join_lines,
    one_line,
    shorten,
    split_lines,
)
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.entries import says_nothing
from stage_discuss.protocol.ids import ID_WITH_PART, mentioned_points
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.to_decide import open_points
from stage_discuss.records.markup import Markup, markup_of, mask_code
from stage_discuss.records.mentions import split_list

_PROMPT_OPENINGS = (
    "Write the decision record for a design",
    "Your draft of the record needs a fix.",
)
_FIELD = re.compile(
    r"(?i)[-*\s]*+(?P<label>file|applies[ -]to|supersedes|amends)"
    r"\**+ ?[:：](?:\*\*(?=\s))?(?P<value>.*)"
)
_ONE_TAG = rf"(?:(?:not|about)\s++)?{ID_WITH_PART}(?:\ ?[{DASHES}]\ ?P?\d{{1,9}})?|user"
_TAGS = re.compile(
    rf"""(?P<bold>\*{{0,2}}) \\? (?<![A-Za-z0-9_](?=\[user\])) [\[【［] \s*+   # not `names[user]`
    (?P<tags> (?:{_ONE_TAG}) (?: \s*+ (?:[,;，、]\s*+(?:and\s)?|and\s) (?:{_ONE_TAG}) )* )
    \s*+ \\? [\]】］] (?P=bold) (?!\(|_\s|:\ *+\S++\ *+$)                     # nor a link
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_LINK = (
    r"\[(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,600}+\]\([^()\n]{0,2000}+\)"  # `[words](address)`
    r"|(?<![\w:])\w++:[^\s\[]*+\[[^\[\]]*+\]"  # `xref:address[words]`
)


class DraftRefused(Refused):
    """A refusal of a draft, with the faults that its writer must fix."""

    def __init__(self, *faults: str, cause: str = "draft", advice: str = "") -> None:
        message = "the draft was refused, and nothing was written:"
        super().__init__(message, cause=cause, details=faults, advice=advice)


class Tag(NamedTuple):
    point: int
    word: str  # none: it rests on the point; `not`: on the objection; `about`: it only reports it


class Statement(NamedTuple):
    """Some text of a draft, and the points in the tag that ends it. `[user]` names none."""

    text: str
    tags: tuple[Tag, ...]


class DraftEdit(NamedTuple):
    """Whole lines of another file, and what takes their place."""

    file: str
    find: list[str]
    replacement: list[str]


class Draft(NamedTuple):
    """A record as it is to be committed, and what its writer says about it."""

    file: str
    body: str  # without tags
    statements: Sequence[Statement] = ()
    applies_to: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    amends: Sequence[str] = ()
    edits: Sequence[DraftEdit] = ()


def is_draft(text: str) -> bool:
    return bool(_marker_lines(split_lines(text), "BEGIN RECORD"))


def parse_draft(paste: str) -> Draft:
    """Read the last draft in a paste. A chat's damage is mended where that is exact."""
    lines = _lines_between_markers(paste)
    first_edit = [*_marker_lines(lines, "BEGIN EDIT"), len(lines)][0]
    fields, record = _split_fields(_strip_outer_fence(lines[:first_edit]))
    tagged = join_lines(_strip_outer_fence(record))
    if not has_words(tagged):
        raise DraftRefused(
            "There is no record between BEGIN RECORD and END RECORD.", cause="no-draft"
        )
    if not fields.get("file"):
        raise DraftRefused(
            "It names no file. Put `File:` and its path on the line below BEGIN RECORD."
        )
    file = _bare_path(fields["file"])
    body, statements = _take_tags(strip_citation_marks(tagged)[0], markup_of(file))

    edits = []
    for edit in _parse_edits(lines[first_edit:]):
        replacement = []
        for line in edit.replacement:
            if line not in edit.find:
                line, more = _take_tags(strip_citation_marks(line)[0], markup_of(edit.file))
                statements += more
            replacement.append(line)
        edits.append(edit._replace(replacement=replacement))
    return Draft(
        file,
        join_lines([body]),
        statements,
        applies_to=_paths(fields.get("applies to", "")),
        supersedes=_paths(fields.get("supersedes", "")),
        amends=_paths(fields.get("amends", "")),
        edits=edits,
    )


def _lines_between_markers(paste: str) -> list[str]:
    if not has_words(paste):
        raise Refused("the draft is empty; copy the model's answer and try again", cause="empty")
    text = strip_colours(paste.lstrip("\ufeff"))
    lines = split_lines(text)
    begins = _marker_lines(lines, "BEGIN RECORD")
    if text.lstrip().startswith(_PROMPT_OPENINGS) and len(begins) < 2:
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
            fields[label] = f"{fields.get(label, '')}, {found['value'].strip()}".removeprefix(", ")
        elif line.strip() and fields.get(label, "").endswith(","):  # a list that was wrapped
            fields[label] += line
        elif line.strip():
            return fields, lines[number:]
    return fields, []


def _paths(value: str) -> list[str]:
    if says_nothing(value) or not value.strip("-–— "):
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
            _bare_path(fields["file"]), [*block[find + 1 : replace]], [*block[replace + 1 : end]]
        )


def _take_tags(text: str, markup: Markup) -> tuple[str, list[Statement]]:
    """Take the tags out of a text. Also return each statement that a tag ended."""
    front_matter, body = split_front_matter(mask_code(text, markup))
    if markup == "Markdown":
        body = masked_code(body)  # indented code too
    prose = masked(front_matter) + re.sub(_LINK, lambda link: masked(link[0]), body)
    for label in re.findall(r"(?m)^ *(\[[^\[\]]++\]): *+\S++ *+$", prose):  # a link's label
        prose = prose.replace(label, masked(label))
    pieces = []
    statements: list[Statement] = []
    start = 0
    for found in _TAGS.finditer(prose):
        above = text[start : found.start()]
        said = re.split(rf"\n\s*\n|\n[ \t]*+(?={MARKER})", above.rstrip())[-1].lstrip(".,;。 \n")
        tags = tuple(_read_tags(found["tags"]))
        if statements and not has_words(said):  # as in `[P1] [P2]`
            said, earlier = statements.pop()
            tags = earlier + tags
        statements.append(Statement(said, tags))

        opens_its_line = not above.rpartition("\n")[2].strip() and (start == 0 or "\n" in above)
        start = found.end()
        rest = text[start : start + 200].partition("\n")[0]
        if markup == "reStructuredText" and re.match(r" ++\|| {2,}+\S", rest):
            pieces.append(above + " " * len(found[0]))  # a table's columns must stay in line
        elif opens_its_line and has_words(_TAGS.sub("", rest)):
            pieces.append(above)
            start += len(rest) - len(rest.lstrip())
        else:
            pieces.append(above.rstrip())
    return "".join([*pieces, text[start:]]), statements


def _read_tags(text: str) -> Iterator[Tag]:
    """Read `P1, not P2, P3`, in which a word covers the IDs up to the next word."""
    word = ""
    for piece in re.split(r"(?i)\b(not|about|user)\b", text):
        if piece.lower() in ("not", "about", "user"):
            word = piece.lower().replace("user", "")
        else:
            ids = re.sub(rf" ?([{DASHES}]) ?", r"\1", piece).replace("p", "P")
            yield from (Tag(number, word) for number in sorted(mentioned_points(ids)))


def find_tag_faults(statements: Sequence[Statement], discussion: Discussion) -> Iterator[str]:
    """List what a draft's writer must fix in its tags, worded for a repair prompt."""
    if discussion.points and not statements:
        yield (
            "It has no tag. End each statement that rests on a point with that point's tag, such "
            "as [P1], outside code and links."
        )
        return
    for statement in statements:
        quoted = f'"{shorten(strip_marker(statement.text), 50)}"'
        for number, word in dict.fromkeys(statement.tags):
            trail = discussion.trails.get(number)
            if trail is None:
                yield f"{quoted} is tagged P{number}, but there is no such point. Correct the tag."
            elif word == "not" and not was_objected_to(trail):
                yield (
                    f"{quoted} is tagged `not P{number}`, but nobody challenged P{number}. A `not` "
                    "covers the IDs after it too. Put this ID before it, or drop the `not`."
                )
            elif not word and (trail.is_dropped or trail.standing == "disputed"):
                yield (
                    f"{quoted} rests on P{number}, whose standing is {trail.standing_word}. If it "
                    f"reports P{number} as dropped or objected to, write [about P{number}]. If it "
                    f"rests on the objection, write [not P{number}]. Otherwise remove it."
                )
    tagged = {tag.point for statement in statements for tag in statement.tags}
    for number, why in must_be_tagged(discussion).items():
        if number not in tagged:
            yield (
                f"P{number} {why}, and is tagged nowhere. State the doubt or the dissent, and end "
                f"that statement with [about P{number}]."
            )


def must_be_tagged(discussion: Discussion) -> dict[int, str]:
    """Map each point that a record may not pass over in silence to the reason."""
    points = {trail.point.number: "is still open" for trail in open_points(discussion)}
    for number, trail in discussion.trails.items():
        is_refuted = any(response.stance == "refute" for response in trail.challengers)
        if trail.standing == "upheld" and is_refuted:
            points[number] = "was upheld over a refutation"
        elif trail.standing == "rejected" and trail.is_backed:
            points[number] = "was rejected while a participant still backed it"
    return dict(sorted(points.items()))


def was_objected_to(trail: Trail) -> bool:
    """Tell whether a point was ever challenged, or the user did anything but agree with it."""
    by_user = any(
        response.who.is_user and response.stance != "agree" for response in trail.responses
    )
    return trail.was_challenged or by_user
