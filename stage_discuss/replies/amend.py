"""Amending a refused round: with the lines of its repair, or the user's reading of a stance."""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from textwrap import indent

from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import Edit, apply_edits, content_end, join_lines, one_line
from stage_discuss.protocol.entries import has_placeholder, is_untouched
from stage_discuss.protocol.headings import section_name
from stage_discuss.protocol.ids import numbers_in
from stage_discuss.protocol.model import Entry, EntryKind, Section
from stage_discuss.protocol.parse import Body, parse_body
from stage_discuss.protocol.similarity import claim_words, overlap
from stage_discuss.protocol.vocabulary import READ_BY_THE_USER
from stage_discuss.replies.normalise import SECTION_FOR
from stage_discuss.replies.removals import Removals

_TITLES: dict[EntryKind, str] = {"response": "Responses", "point": "New points"}
_LATER_SECTIONS = {"response": ("points", "questions"), "point": ("questions",)}
_MOST_COMPARED_CLAIMS = 50
_SAME_CLAIM = 0.5  # the share of words in common


def repeats_an_entry(faulty: str, reply: str, earlier_ids: Container[int]) -> bool:
    """Tell whether a reply and the faulty round both raise, or both answer, the same ID."""
    old = parse_body(faulty, earlier_ids).entries
    new = parse_body(reply, earlier_ids).entries
    return any(_numbers(_of_kind(old, kind)) & _numbers(_of_kind(new, kind)) for kind in _TITLES)


def starts_over(cut: str, reply: str, earlier_ids: Container[int]) -> bool:
    """Tell whether a reply resends a cut-off one from its first entry, and not just the rest."""
    old = parse_body(cut, earlier_ids).entries
    new = parse_body(reply, earlier_ids).entries
    return not old or _numbers(old[:1]) <= _numbers(_of_kind(new, old[0].kind))


def finish_sentence(
    cut: str, above_patch: str, patch: str, earlier_ids: Container[int]
) -> tuple[str, str]:
    """Join the rest of a cut-off sentence to it, and also return that rest; empty if none came.

    "P2 agree: an expiry is enough" was cut off, and "only if…" came next. Left in the Postscript,
    the condition would be no part of the response.
    """
    paragraphs = above_patch.strip().split("\n\n")
    rest = next((text for text in paragraphs if not text.rstrip("*_ ").endswith(":")), "").strip()
    last = parse_body(cut, earlier_ids).entries[-1:]
    resent = parse_body(patch, earlier_ids).entries
    was_cut_in_entry = last and content_end(cut.split("\n"), last[0].end) > cut.count("\n")
    if was_cut_in_entry and _numbers(last) & _numbers(_of_kind(resent, last[0].kind)):
        return cut, ""
    is_finished = re.search(r"[.!?。！？][*_`)\"”]*$|```$", cut)
    if not rest or (is_finished and not rest.lstrip("….,; ")[:1].islower()):
        return cut, ""
    return f"{cut} {indent(rest.removeprefix('...').lstrip('… '), '  ').lstrip()}", rest


def drop_cut_point(cut: str, rest: str, earlier_ids: Container[int]) -> str:
    """Take out the point in which a reply was cut off, if the rest of the reply has it again."""
    last = _of_kind(parse_body(cut, earlier_ids).entries[-1:], "point")
    resent = _numbers(_of_kind(parse_body(rest, earlier_ids).entries, "point"))
    if not _numbers(last) & resent:
        return cut
    return apply_edits(cut, [Edit(last[0].start, last[0].end, None)]).rstrip("\n")


def merge_repair(faulty: str, patch: str, earlier_ids: Container[int], removals: Removals) -> str:
    """Put a patch's entries in place of those they fix in the faulty round, and add the rest."""
    old_lines = faulty.split("\n")
    new_lines = patch.split("\n")
    old = parse_body(faulty, earlier_ids)
    new = parse_body(patch, earlier_ids)

    edits = []
    replaced = _replaced_entries(old.entries, new.entries, earlier_ids)
    for entry in replaced:
        edits.append(Edit(entry.start, content_end(old_lines, entry.end), None))
        removals.add("\n".join(old_lines[entry.start : entry.end]), "what the fix replaces")
    for number, line in enumerate(old_lines):
        if has_placeholder(line) and is_untouched(line):
            edits.append(Edit(number, number + 1, None))
            removals.add_structure(line)
    for kind in _TITLES:
        if entries := _of_kind(new.entries, kind):
            items = [_keep_longer_wording(new_lines, entry, replaced) for entry in entries]
            edits.append(insertion(old_lines, old, kind, "\n".join(items)))
    removals.add_structure(" ".join(new_lines[section.start] for section in new.sections))
    if rest := _other_text(new_lines, new, faulty):
        edits.append(Edit(len(old_lines), len(old_lines), f"\n{rest}"))
    return join_lines(apply_edits(faulty, edits).split("\n"))


def insertion(lines: Sequence[str], body: Body, kind: EntryKind, items: str) -> Edit:
    """Plan to put items after their kind, or under their heading, or in a new section."""
    if same_kind := _of_kind(body.entries, kind):
        end = content_end(lines, same_kind[-1].end)
        return Edit(end, end, items)
    for section in body.sections:
        if section.kind == SECTION_FOR[kind]:
            return Edit(section.start + 1, section.start + 1, items)

    new_section = f"### {_TITLES[kind]}\n{items}"
    for section in body.sections:
        if section.kind in _LATER_SECTIONS[kind]:
            return Edit(section.start, section.start, f"{new_section}\n")
    return Edit(len(lines), len(lines), f"\n{new_section}")


def _replaced_entries(
    old: Sequence[Entry], new: Sequence[Entry], earlier_ids: Container[int]
) -> list[Entry]:
    answered = _numbers(_of_kind(new, "response"))
    responses = [entry for entry in _of_kind(old, "response") if _numbers([entry]) <= answered]
    return responses + _replaced_points(_of_kind(old, "point"), _of_kind(new, "point"), earlier_ids)


def _replaced_points(
    old: Sequence[Entry], new: Sequence[Entry], earlier_ids: Container[int]
) -> list[Entry]:
    """Find the old points that a patch sends again: under the same ID, or in place of a bad one."""
    new_ids = _numbers(new)
    new_claims = [claim_words(entry.text) for entry in new[:_MOST_COMPARED_CLAIMS]]

    def is_sent_again(entry: Entry) -> bool:
        words = claim_words(entry.text)
        return any(
            overlap(words, claim) >= _SAME_CLAIM or (len(claim) > 2 and claim < words)
            for claim in new_claims
        )

    replaced = []
    without_valid_id = []
    used_ids: set[int] = set()
    for entry in old:
        ids = _numbers([entry])
        if not ids or ids & used_ids or any(number in earlier_ids for number in ids):
            without_valid_id.append(entry)
        elif ids & new_ids and (is_sent_again(entry) or has_placeholder(entry.text)):
            replaced.append(entry)
        used_ids |= ids
    return replaced + list(filter(is_sent_again, without_valid_id))


def _keep_longer_wording(lines: Sequence[str], entry: Entry, replaced: Sequence[Entry]) -> str:
    """Return an entry's text. A point resent in fewer words keeps the longer version below it."""
    item = join_lines(lines[entry.start : entry.end])
    if entry.kind != "point":
        return item
    words = claim_words(entry.text)
    for old in _of_kind(replaced, "point")[:_MOST_COMPARED_CLAIMS]:
        if words < claim_words(old.text) and not has_placeholder(old.text):
            return f"{item}\n{indent(list_item(f'As first written: {old.text}'), '  ')}"
    return item


def _other_text(lines: Sequence[str], patch: Body, faulty: str) -> str:
    """Collect what a patch holds besides its entries, unless the faulty round has it already."""
    entry_lines = {line for entry in patch.entries for line in range(entry.start, entry.end)}
    known = one_line(faulty)
    sections: list[Section | None] = [None, *patch.sections]
    ends = [section.start for section in patch.sections] + [len(lines)]

    kept = []
    for section, end in zip(sections, ends, strict=True):
        start = section.start + 1 if section else 0
        text = join_lines(lines[at] for at in range(start, end) if at not in entry_lines)
        if not text or one_line(text) in known:
            continue
        if section and section_name(section.title) not in ("responses", "new points"):
            text = f"{lines[section.start]}\n{text}"
        kept.append(text)
    return "\n\n".join(kept)


def _of_kind(entries: Iterable[Entry], kind: EntryKind) -> list[Entry]:
    return [entry for entry in entries if entry.kind == kind]


def _numbers(entries: Iterable[Entry]) -> set[int]:
    """Collect the IDs that some entries name."""
    return {number for entry in entries if entry.ids for number, _ in numbers_in(entry.ids)}


_WITHOUT_A_LINE = "the reason is in this round's own words."


def write_readings(text: str, earlier_ids: Collection[int], readings: Mapping[int, str]) -> str:
    """Give each of some points the verb that the user read. One that has no line gets one."""
    lines = text.split("\n")
    body = parse_body(text, earlier_ids)
    edits = []
    answered: set[int] = set()
    for entry in body.entries:
        targets = list(_targets(entry))
        numbers = {number for number, _ in targets}
        if entry.kind != "response" or numbers.isdisjoint(readings):
            continue
        answered |= numbers
        items = []
        for number, part in targets:
            if number in readings:
                items.append(f"P{number}{part} {_as_read(entry.text, readings[number])}")
            else:
                items.append(f"P{number}{part}: {entry.text}")
        end = content_end(lines, entry.end)
        edits.append(Edit(entry.start, end, "\n".join(map(list_item, items))))

    supplied = [
        list_item(f"P{number} {_as_read(_WITHOUT_A_LINE, verb)}")
        for number, verb in sorted(readings.items())
        if number not in answered
    ]
    if supplied:
        edits.append(insertion(lines, body, "response", "\n".join([*supplied, ""])))
    return join_lines(apply_edits(text, edits).split("\n"))


def _targets(entry: Entry) -> Iterator[tuple[int, str]]:
    """Yield each point that an entry answers, with the part of it as in `P4a` or `P4.1`."""
    if not entry.ids:
        return
    for number, part in numbers_in(entry.ids):
        yield number, f".{part}" if part.isdigit() else part


def _as_read(text: str, verb: str) -> str:
    """Put the user's verb before a response's text, in place of any earlier reading."""
    text = re.sub(rf"^\w+ \({READ_BY_THE_USER}\):\s?", "", text)
    gap = "\n" if re.match(r"```|~~~|[-*+>|] ", text) else " "
    return f"{verb} ({READ_BY_THE_USER}):{gap}{text}".rstrip()
