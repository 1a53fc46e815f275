"""Whether a segment that starts with IDs is a point, a response, or just prose."""

from collections.abc import Collection, Container

from stage_discuss.markdown.text import has_words
from stage_discuss.protocol.model import EntryForm, EntryKind, LeadingIds
from stage_discuss.protocol.parse.verdicts import read_verdict, starts_with_verb
from stage_discuss.protocol.vocabulary import SectionKind


class EntryClassifier:
    """Classifies the segments of one round, from top to bottom."""

    def __init__(self, sections: Collection[SectionKind], earlier_ids: Container[int]) -> None:
        self.has_responses_section = "responses" in sections
        self.has_points_section = "points" in sections
        self.earlier_ids = earlier_ids
        self.raised_ids: set[int] = set()  # the caller adds each point that it accepts

    def classify(self, form: EntryForm, ids: LeadingIds, section: SectionKind) -> EntryKind | None:
        if section == "responses":
            return self._under_responses(form, ids)
        if section == "points":
            return self._under_points(ids)
        return self._elsewhere(form, ids)

    def _under_responses(self, form: EntryForm, ids: LeadingIds) -> EntryKind | None:
        if self._is_point_without_section(ids):
            return "point"
        if form != "line" or starts_with_verb(ids.rest):
            return "response"
        # A bare line without a verb is a failed response, unless it reads like prose.
        if ids.has_separator or len(read_verdict(ids.rest).phrase.split()) <= 3:
            return "response"
        return None

    def _under_points(self, ids: LeadingIds) -> EntryKind | None:
        exists = self._exists(ids.first)
        if exists and not self.has_responses_section and starts_with_verb(ids.rest):
            return "response"
        if not ids.is_one_point:
            return None
        if ids.has_separator:
            return "point"
        is_next_id = ids.first == 1 or self._exists(ids.first - 1)
        if is_next_id and not exists:
            return "point"
        return None

    def _elsewhere(self, form: EntryForm, ids: LeadingIds) -> EntryKind | None:
        if self._is_point_without_section(ids):
            return "point"
        if self.has_responses_section:
            return None
        if starts_with_verb(ids.rest):
            return "response"
        verb_may_follow_below = form == "heading" or not has_words(ids.rest)
        if verb_may_follow_below and self._exists(ids.first):
            return "response"
        return None

    def _is_point_without_section(self, ids: LeadingIds) -> bool:
        """In a round with no section for points, a free ID without a verb raises one."""
        if self.has_points_section or self._exists(ids.first):
            return False
        return ids.is_one_point and ids.has_separator and not starts_with_verb(ids.rest)

    def _exists(self, number: int) -> bool:
        return number in self.earlier_ids or number in self.raised_ids
