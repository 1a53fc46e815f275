"""The tags in a draft, such as `[P4, not P2]`: taking them out, and checking them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.markdown.blocks import masked, masked_code
from stage_discuss.markdown.front_matter import split_front_matter
from stage_discuss.markdown.lists import MARKER, strip_marker
from stage_discuss.markdown.text import (
    DASHES,
    has_words,
    shorten,
)
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import ID_WITH_PART, mentioned_points
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.to_decide import open_points
from stage_discuss.records.markup import Markup, mask_code

_ONE_TAG = rf"(?:(?:not|about)\s++)?{ID_WITH_PART}(?:\ ?[{DASHES}]\ ?P?\d{{1,9}})?|user"
TAGS = re.compile(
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


class Tag(NamedTuple):
    point: int
    word: str  # none: it rests on the point; `not`: on the objection; `about`: it only reports it


class Statement(NamedTuple):
    """Some text of a draft, and the points in the tag that ends it. `[user]` names none."""

    text: str
    tags: tuple[Tag, ...]
    user_line: int | None = None  # if a tag is `[user]`: its line, in the text without tags


def mask_all_but_prose(text: str, markup: Markup) -> str:
    """Overwrite front matter, code and links, where brackets are no tags. Nothing moves."""
    front_matter, body = split_front_matter(mask_code(text, markup))
    if markup == "Markdown":
        body = masked_code(body)  # indented code too
    prose = masked(front_matter) + re.sub(_LINK, lambda link: masked(link[0]), body)
    for label in re.findall(r"(?m)^ *(\[[^\[\]]++\]): *+\S++ *+$", prose):  # a link's label
        prose = prose.replace(label, masked(label))
    return prose


def take_tags(text: str, prose: str, markup: Markup) -> tuple[str, list[Statement]]:
    """Take the tags out of a text, and also return each statement that a tag ended.

    `prose` is the same text after `mask_all_but_prose`.
    """
    pieces: list[str] = []
    statements: list[Statement] = []
    start = 0
    for found in TAGS.finditer(prose):
        above = text[start : found.start()]
        said = re.split(rf"\n\s*\n|\n[ \t]*+(?={MARKER})", above.rstrip())[-1].lstrip(".,;。 \n")
        tags = tuple(_read_tags(found["tags"]))
        user_line = None
        if "user" in found["tags"].lower():
            user_line = sum(piece.count("\n") for piece in [*pieces, above.rstrip()])
        if statements and not has_words(said):  # as in `[P1] [P2]`
            said, earlier, earlier_line = statements.pop()
            tags = earlier + tags
            user_line = earlier_line if user_line is None else user_line
        statements.append(Statement(said, tags, user_line))

        opens_its_line = not above.rpartition("\n")[2].strip() and (start == 0 or "\n" in above)
        start = found.end()
        rest = text[start : start + 200].partition("\n")[0]
        if markup == "reStructuredText" and re.match(r" ++\|| {2,}+\S", rest):
            pieces.append(above + " " * len(found[0]))  # a table's columns must stay in line
        elif opens_its_line and has_words(TAGS.sub("", rest)):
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
