"""The steps that restate one round, in their order."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import content_end, join_lines
from stage_discuss.protocol.model import Entry
from stage_discuss.protocol.parse.discussion import parse_body
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.rewrite.shape import standardised
from stage_discuss.replies.rewrite.structure import Structure
from stage_discuss.replies.rewrite.verdicts import as_read_by_the_user

_STEPS = (
    Structure.english_headings,
    Structure.ids_first,
    Structure.verbs_from_headings,
    Structure.points_from_headings,
    Structure.own_column_first,
    Structure.responses_heading,
    Structure.recap_heading,
    Structure.no_point,
    Structure.missing_ids,
)
_LONGEST_RANGE = 100


class Restated(NamedTuple):
    text: str
    removals: Removals


def restate(text: str, earlier_ids: Collection[int], writer: str) -> Restated:
    removals = Removals()
    structure = Structure(text, earlier_ids, writer, removals)
    for step in _STEPS:
        if edits := list(step(structure)):  # a round that follows the form is parsed once
            text = join_lines(apply_edits(text, edits).split("\n"))
            structure = Structure(text, earlier_ids, writer, removals)
    return Restated(standardised(text, structure.body, earlier_ids, removals), removals)


def with_readings(text: str, earlier_ids: Collection[int], readings: Mapping[int, str]) -> str:
    """Give each of some points the verb that the user read in its response."""
    lines = text.split("\n")
    edits = []
    for entry in parse_body(text, earlier_ids).entries:
        numbers = list(_numbers(entry))
        if entry.kind != "response" or readings.keys().isdisjoint(numbers):
            continue
        items = []
        for number in numbers:
            if number in readings:
                items.append(f"P{number} {as_read_by_the_user(entry.text, readings[number])}")
            else:
                items.append(f"P{number}: {entry.text}")
        end = content_end(lines, entry.end)
        edits.append(Edit(entry.start, end, "\n".join(map(list_item, items))))
    return join_lines(apply_edits(text, edits).split("\n"))


def _numbers(entry: Entry) -> Iterator[int]:
    if entry.ids:
        for first, last, _ in entry.ids.ranges:
            yield from range(first, min(last, first + _LONGEST_RANGE) + 1)
