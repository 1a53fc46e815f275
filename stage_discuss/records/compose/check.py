"""Checking a draft: its tags against the standings, and its text against what its writer had.

Tags cannot prove a sentence true.
"""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.markdown.lists import without_marker
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import id_list
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.to_decide import open_points
from stage_discuss.records.compose.outline import Block, Outline
from stage_discuss.records.compose.tags import Statement
from stage_discuss.records.compose.whole import WholeDraft

MOST_WORDS = 600

_ADDRESS = lazy_pattern(r"https?://[^\s<>()\]`]++(?<![.,;:])|https?://[^\s<>()\]`]+(?=[.,;:])")
_PATH = lazy_pattern(r"(?<![\w/.:-])(?:[\w.-]++/)*+[\w-]{2,}+(?:\.[a-z][a-z0-9]{0,4})++(?![\w(])")
_ABSOLUTE_PATH = lazy_pattern(
    r"(?<![\w.:/~<*}\])-])(?<!\]\()(?:/|[A-Z]:[\\/])[\w.-]++(?:[\\/][\w.-]*\w)+"
)
_FIGURE = lazy_pattern(r"(?<![\w.,])\d++(?:[.,]\d++)*+")
_NUMBER_WORDS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
)  # fmt: skip


def outline_faults(draft: Outline, discussion: Discussion, decision: str) -> list[str]:
    """List what the writer of an outline must fix. Each is worded for a repair prompt."""
    faults = []
    if not decision.strip():
        faults.append("Decision is empty. Under `## Decision`, say what will be done.")
    for block in draft.blocks:
        place = f"Under {block.heading}, {_quoted(block.statement)}"
        faults += [f"{place} {fault}" for fault in _block_faults(block, discussion)]
    for number, why in _untagged(draft.statements, discussion).items():
        faults.append(
            f"P{number} {why}, and is tagged nowhere. State the doubt or the dissent under "
            f"Open, and end it with [P{number}]."
        )
    return faults


def _block_faults(block: Block, discussion: Discussion) -> Iterator[str]:
    """Say what is wrong with the tags of one paragraph or item of an outline."""
    leads_in = block.text.rstrip("*_ ").endswith((":", "："))
    is_claim = block.kind == "item" or (block.kind == "paragraph" and not leads_in)
    if block.purpose == "reasons" and is_claim and not block.tags:
        yield "has no tag. End it with the points that it rests on, such as [P1], or remove it."
    yield from _impossible_tags(block.statement, discussion)
    for trail in _rests_on(block.statement, discussion):
        name = trail.point.id
        if trail.is_dropped and block.purpose not in ("alternatives", "open"):
            yield (
                f"rests on {name}, which was {trail.standing_word}. If it rests on the objection "
                f"to {name}, write [not {name}]; otherwise move it under Alternatives, "
                "or remove it."
            )
        elif trail.standing == "disputed" and block.purpose == "reasons":
            yield f"rests on {name}, which is disputed. Move it under Open, with the objection."


def whole_draft_faults(draft: WholeDraft, discussion: Discussion) -> list[str]:
    """List what the writer of a whole draft must fix in its tags."""
    if discussion.points and not draft.statements:
        return [
            "It has no tag. End each statement that rests on a point with that point's tag, such "
            "as [P1], outside code and links."
        ]
    faults = []
    for statement in draft.statements:
        found = list(_impossible_tags(statement, discussion))
        for trail in _rests_on(statement, discussion):
            name = trail.point.id
            if trail.is_dropped or trail.standing == "disputed":
                found.append(
                    f"rests on {name}, whose standing is {trail.standing_word}. "
                    f"If it reports {name} as dropped or objected to, write [about {name}]. "
                    f"If it rests on the objection, write [not {name}]. Otherwise remove it."
                )
        faults += [f"{_quoted(statement)} {fault}" for fault in found]
    for number, why in _untagged(draft.statements, discussion).items():
        faults.append(
            f"P{number} {why}, and is tagged nowhere. State the doubt or the dissent, and end "
            f"that statement with [about P{number}]."
        )
    return faults


def _quoted(statement: Statement) -> str:
    return f'"{shorten(without_marker(statement.text), 50)}"'


def _untagged(statements: Sequence[Statement], discussion: Discussion) -> dict[int, str]:
    tagged = {number for statement in statements for number in statement.points}
    required = must_be_tagged(discussion)
    return {number: why for number, why in required.items() if number not in tagged}


def must_be_tagged(discussion: Discussion) -> dict[int, str]:
    """Return the points that a record may not pass over in silence, each with the reason."""
    points = {trail.point.number: "is still open" for trail in open_points(discussion)}
    for number, trail in discussion.trails.items():
        is_refuted = any(each.stance == "refute" for each in trail.challengers)
        if trail.standing == "upheld" and is_refuted:
            points[number] = "was upheld over a refutation"
        elif trail.standing == "rejected" and trail.is_backed:
            points[number] = "was rejected while a participant still backed it"
    return dict(sorted(points.items()))


def _impossible_tags(statement: Statement, discussion: Discussion) -> Iterator[str]:
    """Yield a fault for each tag that names no point, or an objection that nobody made."""
    for tag in dict.fromkeys(statement.tags):
        if tag.point is None:
            continue
        trail = discussion.trails.get(tag.point)
        if trail is None:
            yield f"is tagged {tag}, but there is no such point. Tag the point that it rests on."
        elif tag.word == "not" and not was_objected_to(trail):
            yield (
                f"is tagged `{tag}`, but nobody challenged {trail.point.id}. "
                "A `not` covers the IDs after it too. Put this ID before it, or drop the `not`."
            )


def was_objected_to(trail: Trail) -> bool:
    """Whether a point was ever challenged, or the user did anything but agree with it."""
    by_user = any(each.who.is_user and each.stance != "agree" for each in trail.responses)
    return trail.was_challenged or by_user


def _rests_on(statement: Statement, discussion: Discussion) -> list[Trail]:
    """Return the points that a statement is tagged with, without `not` or `about`."""
    numbers = dict.fromkeys(tag.point for tag in statement.tags if not tag.word)
    return [discussion.trails[number] for number in numbers if number in discussion.trails]


def unconfirmed(
    statements: Sequence[Statement], discussion: Discussion
) -> Iterator[tuple[Statement, list[Trail]]]:
    """Yield the statements that rest on held or waiting points, each with those points."""
    for statement in statements:
        trails = _rests_on(statement, discussion)
        if doubtful := [trail for trail in trails if trail.standing in ("held", "waiting")]:
            yield statement, doubtful


def find_warnings(
    text: str, discussion: Discussion, known_text: str, most_words: int = MOST_WORDS
) -> Iterator[str]:
    """Yield what the user should look at in a draft's text. Its writer was shown `known_text`."""
    addresses = _ADDRESS.findall(text)
    text_without_addresses = _ADDRESS.sub("", text)
    invented = [address for address in addresses if address not in known_text]
    invented += [
        path for path in _PATH.findall(text_without_addresses) if _is_new_path(path, known_text)
    ]
    known_figures = _figures(known_text) | _spelled_figures(known_text)
    # Many languages write a comma for the decimal point.
    decimals = {figure.replace(".", ",") for figure in known_figures if "." in figure}
    unexplained = _FIGURE.sub(
        lambda found: "" if found[0] in decimals else found[0], text_without_addresses
    )
    invented += sorted(_figures(unexplained) - known_figures)
    if invented:
        listed = ", ".join(dict.fromkeys(invented))
        yield f"these are not in the discussion, your decision or the other records: {listed}"
    if absolute := dict.fromkeys(_ABSOLUTE_PATH.findall(text_without_addresses)):
        yield f"it has an absolute path, which may fit only one machine: {', '.join(absolute)}"
    if mentioned := sorted(mentioned_points(text) & set(discussion.points)):
        yield f"its text names {id_list(mentioned)}, which a reader of the record cannot look up"
    word_count = len(text.split())
    if word_count > most_words:
        yield f"it has {word_count:,} words, and more than {most_words:,} are seldom read here"


def _is_new_path(path: str, known_text: str) -> bool:
    """Whether a path is not in the known text, which may name its folder and its file apart."""
    folder, _, name = path.rpartition("/")
    return name not in known_text or folder not in known_text


def _figures(text: str) -> set[str]:
    """Return the numbers in a text, without list numbers, thousands commas or leading zeros."""
    text = re.sub(r"(?m)^\s*\d+[.)] ", "", text)
    figures = (re.sub(r",(?=\d{3}\b)", "", found) for found in _FIGURE.findall(text))
    return {re.sub(r"^0+(?=\d)", "", part) for figure in figures for part in figure.split(",")}


def _spelled_figures(text: str) -> set[str]:
    words = set(re.findall("[a-z]+", text.lower()))
    return {str(number) for number, word in enumerate(_NUMBER_WORDS) if word in words}
