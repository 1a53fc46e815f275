"""Restating one round, step by step, and renumbering points that start from P1 again."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from stage_discuss.markdown.edits import apply_edits
from stage_discuss.markdown.text import join_lines, words
from stage_discuss.protocol.claims import summary
from stage_discuss.protocol.edits import renumbered
from stage_discuss.protocol.ids import with_plain_id
from stage_discuss.protocol.model import Point
from stage_discuss.protocol.parse.discussion import parse_body
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.rewrite.shape import standardised
from stage_discuss.replies.rewrite.structure import Structure

_STEPS = (
    Structure.english_headings,
    Structure.ids_first,
    Structure.verbs_from_headings,
    Structure.points_from_headings,
    Structure.own_column_first,
    Structure.responses_heading,
    Structure.recap_heading,
    Structure.no_point,
    Structure.evidence_lines,
    Structure.missing_ids,
)


class Restated(NamedTuple):
    text: str
    removals: Removals


def restate(text: str, earlier_ids: Collection[int], writer: str) -> Restated:
    """Put a round's body into the standard words and shape, noting what that takes out."""
    removals = Removals()
    structure = Structure(text, earlier_ids, writer, removals)
    for step in _STEPS:
        if edits := list(step(structure)):  # a round that follows the form is parsed once
            text = join_lines(apply_edits(text, edits).split("\n"))
            structure = Structure(text, earlier_ids, writer, removals)
    return Restated(standardised(text, structure.body, earlier_ids, removals), removals)


def with_restarted_ids_moved(text: str, earlier: Mapping[int, Point]) -> tuple[str, dict[int, int]]:
    """Give the next free IDs to new points that are numbered from P1 again.

    A mention of an ID that earlier rounds have may mean either point, so it stays.
    """
    entries = parse_body(text, earlier).entries
    raised = [(entry, entry.ids.first) for entry in entries if entry.kind == "point" and entry.ids]
    numbers = [number for _, number in raised]
    if 1 not in earlier or numbers[:1] != [1] or len(set(numbers)) < len(numbers):
        return text, {}
    for entry, number in raised:
        if number in earlier and words(summary(entry.text)) == words(earlier[number].claim):
            return text, {}  # it repeats the point, and raises none

    new_ids = {old: new for new, old in enumerate(numbers, max(earlier) + 1)}
    unambiguous = {old: new for old, new in new_ids.items() if old not in earlier}
    lines = renumbered(text, entries, unambiguous).split("\n")
    for entry, number in raised:
        if number in earlier:
            lines[entry.start] = with_plain_id(lines[entry.start], new_ids[number])
    return "\n".join(lines), new_ids
