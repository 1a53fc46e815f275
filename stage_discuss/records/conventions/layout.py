"""Laying a record's parts out in a form. A section with nothing to say is left out."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import comparable
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.records.compose.content import Content
from stage_discuss.records.compose.prose import inline, labelled
from stage_discuss.records.conventions.form import Form, Slot
from stage_discuss.records.conventions.header import Header, Links
from stage_discuss.records.read.vocabulary import PARTS, heading_for

_NOTHING_TO_SAY = "None recorded."


class Layout:
    """Puts a record's content into the slots of a form.

    `extra` is the text for sections that only one convention has, by their purpose.
    """

    def __init__(
        self,
        header: Header,
        links: Links,
        required_purposes: Collection[str] = (),
        extra: Mapping[str, str] | None = None,
    ) -> None:
        self.header = header
        self.form: Form = header.form
        self.content: Content = header.content
        self.links = links
        self.required_purposes = required_purposes
        self.extra = extra or {}
        self.slots = list(self.form.slots)
        self.texts = self.content.parts(self.form.language)
        self._add_missing_slots()

    def record(self) -> str:
        """Return the whole record, as Markdown."""
        front_matter = self.header.front_matter()
        preamble = self.header.preamble(self.links.superseded)
        parts = [
            front_matter,
            preamble,
            *self._unplaced_facts(f"{front_matter}\n{preamble}"),
            self._body(),
            self.header.closing_markup(),
            self.content.marker_comment,
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _add_missing_slots(self) -> None:
        """Add a slot for each part and each further section that the form has none for.

        Apart from the context and the decision, a part gets a lesser heading, below the decision.
        """
        if self._has("comparison") and not self._has("alternatives"):
            index = self._index_of("comparison")
            self.slots[index] = self.slots[index]._replace(purpose="alternatives")
        if not self._has("decision"):
            index = (
                self._index_of("context") + 1 if self._has("context") else self._first_text_index()
            )
            self._insert(index, "decision", depth=0)
        if not self._has("context"):
            after_decision = self._index_of("decision") + 1
            index = after_decision if self.form.uses_labels else self._first_text_index()
            self._insert(index, "context", depth=0)

        index = self._index_of("decision")
        for purpose in PARTS[2:]:
            if not self._has(purpose):
                index += 1
                self._insert(index, purpose, depth=1)
            elif purpose in ("consequences", "open") or self.form.uses_labels:
                index = max(index, self._index_of(purpose))

        known = {slot.key for slot in self.slots}
        for title in self.content.other_sections:
            if section_name(title) not in known:
                end = self._index_of("source") if self._has("source") else len(self.slots)
                self.slots.insert(end, self._new_slot(inline(title), "", depth=0))

    def _has(self, purpose: str) -> bool:
        return any(slot.purpose == purpose for slot in self.slots)

    def _index_of(self, purpose: str) -> int:
        return next(index for index, slot in enumerate(self.slots) if slot.purpose == purpose)

    def _first_text_index(self) -> int:
        with_text = (index for index, slot in enumerate(self.slots) if slot.purpose in PARTS)
        return next(with_text, len(self.slots))

    def _insert(self, index: int, purpose: str, depth: int) -> None:
        self.slots.insert(
            index, self._new_slot(heading_for(purpose, self.form.language), purpose, depth)
        )

    def _new_slot(self, title: str, purpose: str, depth: int) -> Slot:
        if not self.form.uses_labels:
            return Slot(title, purpose, depth)
        like = next(slot for slot in self.slots if slot.label)
        return Slot(title, purpose, label=like.label.replace(like.title, title))

    def _unplaced_facts(self, top: str) -> Iterator[str]:
        """Yield the status and the links, if the form has no place for them: none may be missed."""
        if self._has("status"):
            return
        model = self.form.model
        states_status = model.key("status") or model.field("status") or "status" in self.extra
        if self.content.status != "accepted" and not states_status:
            yield f"Status: {self.content.status}"
        yield from (line for line in self.links.lines if line.partition(" ")[2] not in top)

    def _body(self) -> str:
        decision_index = self._index_of("decision")
        has_source_slot = self._has("source") and self._index_of("source") > decision_index
        filled = [(slot, self._text_for(slot, has_source_slot)) for slot in self.slots]
        blocks = list(self._blocks(filled))
        body = self._joined(blocks)
        if has_source_slot:
            return body
        return f"{body}\n\n{self._footer()}"

    def _text_for(self, slot: Slot, has_source_slot: bool) -> str:
        """The text that goes under one heading or label of the form."""
        content = self.content
        if slot.purpose in self.extra:
            return self.extra[slot.purpose]
        for title, text in content.other_sections.items():
            if section_name(title) == slot.key:
                return text
        match slot.purpose:
            case "status":
                return "\n\n".join([self.header.short_value("status"), *self.links.lines])
            case "date" | "deciders" | "consulted":
                return self.header.short_value(slot.purpose)
            case "changelog":
                return list_item(f"{content.date}: {content.status.capitalize()}", self.form.bullet)
            case "applies-to":
                return content.applies_to_list
            case "source" if has_source_slot:
                return self._footer(with_label=False)
            case "decision" if self.form.names_chosen_option:
                return self._chosen_option()
            case "alternatives" if self.form.names_chosen_option:
                chosen = list_item(inline(content.choice), self.form.bullet)
                return _before_list(chosen, self.texts.get("alternatives", ""))
        return self.texts.get(slot.purpose, "")

    def _chosen_option(self) -> str:
        decision = self.texts["decision"]
        choice = inline(self.content.choice)
        if comparable(decision).rstrip(".") == comparable(choice):
            return f'Chosen option: "{decision}"'
        return f'Chosen option: "{choice}".\n\n{decision}'

    def _footer(self, with_label: bool = True) -> str:
        model = self.form.model
        has_own_place = self._has("applies-to") or model.key("applies-to") is not None
        return self.content.footer(applies_to=not has_own_place, with_label=with_label)

    def _blocks(self, filled: Sequence[tuple[Slot, str]]) -> Iterator[str]:
        for index, (slot, text) in enumerate(filled):
            if not text and slot.purpose in self.required_purposes:
                text = _NOTHING_TO_SAY
            if slot.label and text:
                yield _under_label(slot.label, text)
            elif text or _has_filled_subsection(filled, index):
                heading = f"{'#' * (self.form.level + slot.depth)} {slot.title}"
                yield f"{heading}\n\n{text}".rstrip()

    def _joined(self, blocks: Sequence[str]) -> str:
        """Join the blocks, with no gap between labelled lines if the model record has none."""
        lines = [field.line for field in self.form.model.fields if field.purpose]
        is_compact = self.form.uses_labels and any(line + 1 in lines for line in lines)
        if not is_compact:
            return "\n\n".join(blocks)
        text = blocks[0]
        for above, block in pairwise(blocks):
            ends_in_a_block = "\n\n" in above and not block.startswith(("- ", "* "))
            text += ("\n\n" if ends_in_a_block else "\n") + block
        return text


def _has_filled_subsection(filled: Sequence[tuple[Slot, str]], index: int) -> bool:
    for slot, text in filled[index + 1 :]:
        if slot.depth <= filled[index][0].depth:
            return False
        if text:
            return True
    return False


def _under_label(label: str, text: str) -> str:
    bullet = re.match(r"([-*+]) ", label)
    if bullet is None:
        return labelled(label, text)
    return list_item(labelled(label[bullet.end() :], text), bullet[1])


def _before_list(item: str, text: str) -> str:
    gap = "\n" if text.startswith(item[:2]) else "\n\n"
    return f"{item}{gap}{text}".rstrip()
