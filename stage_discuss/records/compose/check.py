"""Checking a draft's tags against the standings. Tags cannot prove a sentence true."""

import re
from collections.abc import Iterator

from stage_discuss.markdown.lists import without_marker
from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import id_list
from stage_discuss.protocol.parse.ids import mentioned_points
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.to_decide import open_points
from stage_discuss.records.compose.outline import Draft, Statement, Tag

MOST_WORDS = 600

_ADDRESS = re.compile(r"https?://[^\s<>()\]`]++(?<![.,;:])|https?://[^\s<>()\]`]+(?=[.,;:])")
_PATH = re.compile(r"(?<![\w/.:-])(?:[\w.-]++/)*+[\w-]{2,}+(?:\.[a-z][a-z0-9]{0,4})++(?![\w(])")
_FIGURE = re.compile(r"(?<![\w.,])\d++(?:[.,]\d++)*+")
_NUMBER_WORDS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
)  # fmt: skip


def must_be_tagged(discussion: Discussion) -> dict[int, str]:
    """The points that a record may not pass over in silence, each with the reason."""
    points = {trail.point.number: "is still open" for trail in open_points(discussion)}
    for number, trail in discussion.trails.items():
        is_refuted = any(each.stance == "refute" for each in trail.challengers)
        if trail.standing == "upheld" and is_refuted:
            points[number] = "was upheld over a refutation"
        elif trail.standing == "rejected" and trail.is_backed:
            points[number] = "was rejected while a participant still backed it"
    return dict(sorted(points.items()))


def find_faults(draft: Draft, discussion: Discussion, decision: str) -> list[str]:
    """What the draft's writer must fix. Each is worded for a repair prompt."""
    faults = []
    if not decision.strip():
        faults.append("Decision is empty. Under `## Decision`, say what will be done.")
    for statement in draft.statements:
        place = f'Under {statement.heading}, "{shorten(without_marker(statement.text), 50)}"'
        faults += [f"{place} {fault}" for fault in _statement_faults(statement, discussion)]
    tagged = {number for statement in draft.statements for number in statement.points}
    for number, why in must_be_tagged(discussion).items():
        if number not in tagged:
            faults.append(
                f"P{number} {why}, and is tagged nowhere. State the doubt or the dissent under "
                f"Open, and end it with [P{number}]."
            )
    return faults


def _statement_faults(statement: Statement, discussion: Discussion) -> Iterator[str]:
    leads_in = statement.text.rstrip("*_ ").endswith((":", "："))
    is_claim = statement.kind == "item" or (statement.kind == "paragraph" and not leads_in)
    if statement.role == "reasons" and is_claim and not statement.tags:
        yield "has no tag. End it with the points that it rests on, such as [P1], or remove it."
    for tag in dict.fromkeys(statement.tags):
        if tag.point is None:
            continue
        trail = discussion.trails.get(tag.point)
        if trail is None:
            yield f"is tagged {tag}, but there is no such point. Tag the point that it rests on."
        elif fault := _tag_fault(tag, trail, statement.role):
            yield fault


def _tag_fault(tag: Tag, trail: Trail, role: str) -> str:
    name = trail.point.id
    if tag.is_objection:
        user_objected = any(each.who.is_user and each.stance != "agree" for each in trail.responses)
        if trail.was_challenged or user_objected:
            return ""
        return f"is tagged `{tag}`, but nobody challenged {name}. Drop the `not`, or the statement."
    if trail.is_dropped and role not in ("alternatives", "open"):
        return (
            f"rests on {name}, which was {trail.standing}. If it rests on the objection to "
            f"{name}, write [not {name}]; otherwise move it under Alternatives, or remove it."
        )
    if trail.standing == "disputed" and role == "reasons":
        return f"rests on {name}, which is disputed. Move it under Open, with the objection."
    return ""


def find_warnings(draft: Draft, discussion: Discussion, known_text: str) -> Iterator[str]:
    """What the user should look at. `known_text` is the discussion and the user's decision."""
    text = "\n".join([draft.title, *(without_marker(each.text) for each in draft.statements)])
    addresses = _ADDRESS.findall(text)
    text_without_addresses = _ADDRESS.sub("", text)
    invented = [address for address in addresses if address not in known_text]
    invented += [
        path for path in _PATH.findall(text_without_addresses) if _is_new(path, known_text)
    ]
    known_figures = _figures(known_text) | _spelled_figures(known_text)
    invented += sorted(_figures(text_without_addresses) - known_figures)
    if invented:
        listed = ", ".join(dict.fromkeys(invented))
        yield f"these are in neither the discussion nor your decision: {listed}"
    if mentioned := sorted(mentioned_points(text) & set(discussion.points)):
        yield f"its text names {id_list(mentioned)}, which a reader of the record cannot look up"
    word_count = len(text.split())
    if word_count > MOST_WORDS:
        yield f"it has {word_count:,} words, and a record of more than {MOST_WORDS} is seldom read"


def _is_new(path: str, known_text: str) -> bool:
    """A path may join a folder and a file that the discussion names apart."""
    folder, _, name = path.rpartition("/")
    return name not in known_text or folder not in known_text


def _figures(text: str) -> set[str]:
    text = re.sub(r"(?m)^\s*\d+[.)] ", "", text)
    figures = (re.sub(r",(?=\d{3}\b)", "", found) for found in _FIGURE.findall(text))
    return {part for figure in figures for part in figure.split(",")}


def _spelled_figures(text: str) -> set[str]:
    words = set(re.findall("[a-z]+", text.lower()))
    return {str(number) for number, word in enumerate(_NUMBER_WORDS) if word in words}
