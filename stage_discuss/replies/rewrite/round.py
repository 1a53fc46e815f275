"""The steps that restate one round, in their order."""

from collections.abc import Collection
from typing import NamedTuple

from stage_discuss.markdown.edits import apply_edits
from stage_discuss.markdown.text import join_lines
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
    Structure.missing_ids,
)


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
