"""The form of a folder's records, as the majority of them have it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from stage_discuss.markdown.lists import read_marker
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import comparable
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.records.read.document import Document
from stage_discuss.records.read.naming import TitleForm, read_title, usual_title_form
from stage_discuss.records.read.vocabulary import PARTS, Meaning, language_of

_FEWEST_TO_OUTVOTE_A_TEMPLATE = 3
_PLACEHOLDER = lazy_pattern(r"[{<\[].*[}>\]]|TITLE")
_SECTION_PURPOSES = (
    *PARTS, "comparison", "status", "date", "deciders", "consulted", "changelog", "applies-to",
    "source", "summary", "principles",
)  # fmt: skip
_WRAP_WIDTHS = (80, 100, 120)


class Slot(NamedTuple):
    """A heading, or a label such as `**Why:**`, under which text can go."""

    title: str
    purpose: str
    depth: int = 0  # 1 for a heading below one of the usual level
    label: str = ""  # a label as it is written, up to its text; empty for a heading
    rank: tuple[bool, int] = (False, 0)  # of several with one purpose, the lowest gets the text

    @property
    def key(self) -> str:
        return section_name(self.title)

    @property
    def is_loose_match(self) -> bool:
        """Whether only some of the title's words name its purpose."""
        return self.rank[0]


class Example(NamedTuple):
    """A record to learn from."""

    document: Document
    number: int | None = None
    stem: str = ""


class Form(NamedTuple):
    """How a folder's records, or a log's entries, are laid out."""

    examples: Sequence[Example]  # the records, the oldest first
    model: Document  # the model record, whose front matter and preamble are followed
    title: TitleForm
    slots: list[Slot]
    level: int  # of the sections' headings
    shared_labels: set[str]  # the fields and keys that most records have
    bullet: str
    width: int  # at which prose is wrapped; 0 when it is not
    names_chosen_option: bool  # MADR's `Chosen option: …`
    template: Document | None

    @property
    def has_text_slots(self) -> bool:
        """Whether it has a place for any of a record's own text, such as the decision."""
        return any(slot.purpose in PARTS for slot in self.slots)

    @property
    def uses_labels(self) -> bool:
        """Whether the text stands after labels, and not under headings."""
        return any(slot.label for slot in self.slots)

    @property
    def language(self) -> str:
        return language_of(slot.title for slot in self.slots)

    @property
    def documents(self) -> list[Document]:
        return [example.document for example in self.examples]

    @property
    def unknown_headings(self) -> list[str]:
        return [slot.title for slot in self.slots if not slot.purpose]


def learn(examples: Sequence[Example], template: Document | None = None) -> Form:
    """Work out the form that most of the examples share.

    A template decides while there are too few records to make a majority.
    """
    records = [example.document for example in examples]
    voters = [record for record in records if record.parts] or records
    if template and template.parts and len(voters) < _FEWEST_TO_OUTVOTE_A_TEMPLATE:
        voters = [template]
    everything = [*records, template] if template else records

    titles = [read_title(each.document.title, each.number) for each in examples]
    if template and not any(title.words for title in titles):
        titles = [read_title(template.title)]
    shared_labels = _in_most([_labels_of(voter) for voter in voters])
    model = _most_typical(voters, shared_labels)
    return Form(
        examples=examples,
        model=model,
        template=template,
        title=usual_title_form([title for title in titles if title.words]),
        slots=_shared_slots(voters, everything),
        level=_most_common((_top_level(voter) for voter in voters if voter.sections), 2),
        shared_labels=shared_labels,
        bullet=_bullet_of_fields(model) or usual_bullet(everything),
        width=usual_width(records),
        names_chosen_option=_is_most(
            [voter.decision.lstrip("*").startswith("Chosen option") for voter in voters]
        ),
    )


def _labels_of(record: Document) -> set[str]:
    """Return a record's labels and keys, and `#` if it has a title heading."""
    labels = {comparable(field.label) for field in record.fields} | set(record.keys)
    return labels | {"#"} if record.title_heading else labels


def _most_typical(records: Sequence[Document], shared_labels: set[str]) -> Document:
    def likeness(record: Document) -> tuple[int, bool, int]:
        labels = _labels_of(record)
        return len(labels & shared_labels), record.status == "accepted", -len(labels)

    return max(reversed(records), key=likeness, default=Document(""))


def _shared_slots(voters: Sequence[Document], everything: Sequence[Document]) -> list[Slot]:
    """Return the slots that most records have; and for any other part, the one that some use."""
    all_slots = [_slots_of(record) for record in reversed(everything)]
    votes = [_slots_of(voter) for voter in voters]
    uses_labels = _is_most([any(slot.label for slot in slots) for slots in votes])
    all_slots = [[slot for slot in each if bool(slot.label) == uses_labels] for each in all_slots]
    spellings = Counter(slot for slots in all_slots for slot in slots)

    shared_keys = _in_most([{slot.key for slot in slots} for slots in votes])
    shared_purposes = _in_most([{slot.purpose for slot in slots} for slots in votes])
    chosen: dict[str, Slot] = {}
    for slot, _ in spellings.most_common():
        if slot.key in shared_keys:
            chosen.setdefault(slot.key, slot)
    for slot, _ in spellings.most_common():
        is_clearly_a_part = slot.purpose in PARTS and not slot.is_loose_match
        is_wanted = slot.purpose in shared_purposes or is_clearly_a_part
        is_taken = any(slot.purpose == each.purpose for each in chosen.values())
        if slot.purpose and is_wanted and not is_taken:
            chosen.setdefault(slot.key, slot)
    return _one_slot_per_purpose(_in_usual_order(chosen, all_slots))


def _slots_of(record: Document) -> list[Slot]:
    has_headings = any(record.purposes.of(each.title) in PARTS for each in record.sections)
    if record.parts and not has_headings:
        return list(_label_slots(record))
    return list(_heading_slots(record))


def _label_slots(record: Document) -> Iterator[Slot]:
    for field in record.fields:
        label = record.lines[field.line][: field.start]
        is_first_on_its_line = label.count(":") + label.count("：") == 1
        if is_first_on_its_line and not label.startswith(" "):
            meaning = record.purposes.meaning(field.label)
            yield _slot(field.label, meaning)._replace(label=label.rstrip())


def _heading_slots(record: Document) -> Iterator[Slot]:
    top = _top_level(record)
    for heading in record.sections:
        title = re.sub(r"\s*<!--.*", "", heading.title)
        slot = _slot(title, record.purposes.meaning(title))._replace(depth=heading.level - top)
        if slot.depth not in (0, 1) or _PLACEHOLDER.search(title):
            continue
        if slot.depth and (slot.purpose not in PARTS or slot.is_loose_match):
            continue
        notice = heading.title + record.lines[heading.line - 1]
        if slot.purpose or not re.search(r"(?i)<!--.*optional", notice):
            yield slot


def _slot(title: str, meaning: Meaning) -> Slot:
    purpose = meaning.purpose if meaning.purpose in _SECTION_PURPOSES else ""
    return Slot(title, purpose, rank=(not meaning.is_exact, meaning.rank))


def _top_level(record: Document) -> int:
    """Return the level of the headings that a record's parts stand under."""
    with_purpose = [
        each.level for each in record.sections if record.purposes.of(each.title) in PARTS
    ]
    return min(with_purpose or [each.level for each in record.sections], default=2)


def _in_usual_order(chosen: dict[str, Slot], all_slots: Sequence[list[Slot]]) -> list[Slot]:
    """Put slots in the most usual order. One that it lacks goes after what it follows elsewhere."""
    orders = Counter(
        tuple(dict.fromkeys(slot.key for slot in slots if slot.key in chosen))
        for slots in all_slots
    )
    merged: list[str] = []
    for order, _ in orders.most_common():
        index = 0
        for key in order:
            if key in merged:
                index = merged.index(key) + 1
                continue
            while index < len(merged) and chosen[merged[index]].depth > chosen[key].depth:
                index += 1
            merged.insert(index, key)
            index += 1
    return [chosen[key] for key in merged]


def _one_slot_per_purpose(slots: Sequence[Slot]) -> list[Slot]:
    """Leave each purpose to its best slot.

    Of `Trade-offs` and `Consequences`, the first becomes a heading to ask the draft for.
    """
    best: dict[str, Slot] = {}
    for slot in sorted(slots, key=lambda slot: slot.rank):
        best.setdefault(slot.purpose, slot)
    return [slot if best[slot.purpose] is slot else slot._replace(purpose="") for slot in slots]


def _bullet_of_fields(model: Document) -> str:
    """Return the bullet before a record's fields. Lists follow it, as a page has one kind."""
    for field in model.fields:
        if field.purpose and (bullet := re.match(r"[-*+](?= )", model.lines[field.line])):
            return bullet[0]
    return ""


def usual_bullet(records: Iterable[Document]) -> str:
    markers = filter(None, map(read_marker, _prose_lines(records)))
    bullets = Counter(marker.symbol for marker in markers if marker.is_bullet and marker.width > 1)
    return next((bullet for bullet, _ in bullets.most_common(1)), "-")


def usual_width(records: Iterable[Document]) -> int:
    """Return the column at which records wrap their prose; 0 if they do not, or show too little."""
    plain = [line for line in _prose_lines(records) if not re.search(r"[|#]|://|\]\(", line)]
    long_lines = [len(line) for line in plain if len(line) > 60]
    unfinished = [line for line in plain if len(line) > 60 and line[-1].isalpha()]
    if len(unfinished) < max(5, len(long_lines) / 3):
        return 0
    for width in _WRAP_WIDTHS:
        if sum(length > width + 2 for length in long_lines) <= len(long_lines) / 10:
            return width
    return 0


def _prose_lines(records: Iterable[Document]) -> Iterator[str]:
    for record in records:
        code_lines = record.block_map.code_lines
        for number in range(record.start, record.end):
            if number not in code_lines:
                yield record.lines[number]


def _is_most(votes: Sequence[bool]) -> bool:
    return sum(votes) * 2 > len(votes)


def _in_most(sets: Sequence[set[str]]) -> set[str]:
    counts = Counter(item for each in sets for item in each)
    return {item for item, count in counts.items() if count * 2 > len(sets)}


def _most_common(values: Iterable[int], default: int) -> int:
    return next((value for value, _ in Counter(values).most_common(1)), default)
