"""The cited lines that go with a prompt or a page."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from stage_discuss.evidence.citations import Located, Locator, Sources, why_unresolved
from stage_discuss.evidence.diffs import is_diff, number_diff
from stage_discuss.evidence.references import Reference
from stage_discuss.evidence.view import View
from stage_discuss.protocol.citations import Citation

LINES_AROUND = 3  # on each side of the cited ones, where there is room
MOST_LINES = 300  # of one citation
MOST_CHARACTERS = 60_000  # of all the citations and requests in one prompt

# On one long line, or wrapped over ten or more.
_BASE64 = r"""(?mx)(?<![A-Za-z0-9+/])
    (?: (?: [A-Za-z0-9+/]{60,}+ \n[ \t]*+ ){9,} [A-Za-z0-9+/]{60,}+ =*+ $
      | (?: [A-Za-z0-9+/] | \\n(?=[A-Za-z0-9+/]{20}) ){400,}+ =*+
    )"""
_CUT = "\0"  # stands for a line that was cut; no text has this character


class Excerpt(NamedTuple):
    title: str
    text: str  # numbered lines


class Excerpts(NamedTuple):
    """The cited lines that a prompt carries, and those that it cannot."""

    included: list[Excerpt]
    too_long: list[str]  # the titles of those for which there was no room
    left_out: list[str]  # the others, each with its reason


@dataclass
class _Range:
    """Lines of one file that are to be shown, with the notes for their title."""

    first: int
    last: int
    notes: list[str]


def whole_references(references: Iterable[Reference], view: View) -> list[Excerpt]:
    """Show each frozen reference in full, with its lines numbered."""
    excerpts = []
    for reference in references:
        lines = _masked_lines(reference, view)
        text = numbered_diff(lines) if is_diff(lines) else number_lines(lines, reference.first)
        excerpts.append(Excerpt(str(reference), text))
    return excerpts


def numbered_diff(lines: Sequence[str]) -> str:
    return "\n".join(line for line in number_diff(cut_base64(lines)) if _CUT not in line)


def cut_base64(lines: Sequence[str]) -> list[str]:
    """Put a mark in place of each long run of base64. Every line keeps its number."""

    def mark(found: re.Match[str]) -> str:
        run = found[0]
        if not all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", r"\d")):
            return run
        return f"{run[:20]}[… {len(run):,} characters of base64 cut]" + f"\n{_CUT}" * run.count(
            "\n"
        )

    return re.sub(_BASE64, mark, "\n".join(lines)).split("\n")


def _masked_lines(
    reference: Reference, view: View, shown: Container[int] | None = None
) -> list[str]:
    passage = view.mask_attachment(reference.path, reference.text_lines, reference.first)
    view.note_sent(passage, shown)
    return cut_base64(passage.lines)


def frozen_excerpts(
    references: Sequence[Reference], citations: Iterable[Citation], view: View
) -> list[Excerpt]:
    """Show the cited lines of frozen references."""
    excerpts = []
    for citation in dict.fromkeys(citations):
        reference = _reference_for(citation, references)
        if reference is None:
            continue
        start = citation.first - reference.first
        masked = _masked_lines(reference, view, range(citation.first, citation.last + 1))
        lines = masked[start : citation.last - reference.first + 1]
        if 0 < len(lines) <= MOST_LINES:
            title = _title(reference.path, citation.first, lines)
            excerpts.append(Excerpt(f"{title} (frozen)", number_lines(lines, citation.first)))
    return excerpts


def _reference_for(citation: Citation, references: Sequence[Reference]) -> Reference | None:
    """Find the copy that starts nearest above the cited lines, if the path means one file."""
    copies = [
        reference
        for reference in references
        if f"/{reference.path}".endswith(f"/{citation.path}") and reference.first <= citation.first
    ]
    if len({copy.path for copy in copies}) != 1:
        return None
    return max(copies, key=lambda copy: copy.first)


def live_excerpts(
    locator: Locator,
    citations: Iterable[Citation],
    references: Sequence[Reference],
    view: View,
    room: int = MOST_CHARACTERS,
    answered: Mapping[str, set[int]] = {},
) -> Excerpts:
    """Show the cited lines where they are now, marked among the lines around them.

    Those that a frozen reference holds, or that a request was `answered` with, are left out.
    """
    sources = locator.sources
    excerpts = Excerpts([], [], [])
    ranges: dict[str, list[_Range]] = {}  # by file
    shown: dict[str, set[int]] = {}  # line numbers, by file
    lines_of = cache(lambda name: cut_base64(view.lines(name)))
    located = {(cited._replace(line=0), locator.locate(cited)): None for cited in citations}
    for cited, (now, state) in located:
        matches = sources.matches(cited.path)
        name = matches[0] if len(matches) == 1 else ""
        if _is_frozen(name or cited.path, cited, references):
            continue
        first = max(now.first, 1)
        lines = lines_of(name)[first - 1 : now.last] if name and view.lines(name) else []
        if not lines:
            if reason := _why_left_out(cited, state, sources, view):
                excerpts.left_out.append(f"{cited}: {reason}")
            continue
        numbers = range(first, first + len(lines))
        if state == "same" and answered.get(name, set()).issuperset(numbers):
            continue
        size = _character_count(lines_of(name), set(numbers) - shown.setdefault(name, set()))
        if len(lines) > MOST_LINES or size > room:
            excerpts.too_long.append(_title(name, first, lines))
            continue
        room -= size
        shown[name].update(numbers)
        notes = list(_change_notes(cited, Located(now, state)))
        ranges.setdefault(name, []).append(_Range(first, numbers[-1], notes))

    # Only the room that the cited lines leave goes to the lines around them.
    for name, wanted in ranges.items():
        cited_numbers = set(shown[name])
        room = _add_surroundings(wanted, lines_of(name), shown[name], room)
        excerpts.included.extend(
            _excerpt(view, name, run, cited_numbers) for run in _merged(wanted)
        )
    return excerpts


def _why_left_out(cited: Citation, state: str, sources: Sources, view: View) -> str:
    matches = sources.matches(cited.path)
    if len(matches) == 1:
        return view.why_not_shown(matches[0]) or "the file is shorter"
    if not matches and state == "changed":
        return "the file was there when it was cited, and is now gone or renamed"
    return why_unresolved(sources, cited.path)


def _add_surroundings(
    ranges: Sequence[_Range], whole_file: Sequence[str], shown: set[int], room: int
) -> int:
    """Widen each range that there is room for, add to `shown`, and return the room that is left."""
    for cited in ranges:
        around = _widen(cited, len(whole_file))
        size = _character_count(whole_file, set(around) - shown)
        if len(around) <= MOST_LINES and size <= room:
            room -= size
            shown.update(around)
            cited.first, cited.last = around[0], around[-1]
    return room


def _excerpt(view: View, name: str, run: _Range, cited_numbers: Container[int]) -> Excerpt:
    view.note_sent(view.read(name), range(run.first, run.last + 1))
    lines = cut_base64(view.lines(name)[run.first - 1 : run.last])
    title = _title(name, run.first, lines)
    if run.notes:
        title += f" ({'; '.join(dict.fromkeys(run.notes))})"
    return Excerpt(title, _marked(lines, run.first, cited_numbers))


def _widen(cited: _Range, line_count: int) -> range:
    return range(max(cited.first - LINES_AROUND, 1), min(cited.last + LINES_AROUND, line_count) + 1)


def _character_count(whole_file: Sequence[str], numbers: Iterable[int]) -> int:
    """Count the characters that some lines take, with their numbers and marks."""
    return sum(len(whole_file[number - 1]) + 10 for number in numbers)


def _is_frozen(name: str, citation: Citation, references: Sequence[Reference]) -> bool:
    """Tell whether a frozen reference holds all the cited lines."""
    for reference in references:
        first, last = reference.lines or (citation.first, citation.last)
        if reference.path == name and first <= citation.first and citation.last <= last:
            return True
    return False


def _change_notes(cited: Citation, located: Located) -> Iterator[str]:
    if located.state == "moved":
        yield f"{cited} is now at {str(located.now).rpartition(':')[2]}"
    elif located.state == "changed":
        yield f"{cited} has changed since it was cited"


def _merged(ranges: Sequence[_Range]) -> list[_Range]:
    """Join the ranges that overlap or touch."""
    merged: list[_Range] = []
    for part in sorted(ranges, key=lambda part: part.first):
        if merged and part.first <= merged[-1].last + 1:
            merged[-1].last = max(merged[-1].last, part.last)
            merged[-1].notes += part.notes
        else:
            merged.append(part)
    return merged


def _title(path: str, first: int, lines: Sequence[str]) -> str:
    return str(Citation(path, first, first + len(lines) - 1))


def number_lines(lines: Sequence[str], first: int) -> str:
    numbered = enumerate(lines, first)
    return "\n".join(f"{number}: {line}".rstrip() for number, line in numbered if line != _CUT)


def _marked(lines: Sequence[str], first: int, cited: Container[int]) -> str:
    """Number the lines, and put `>` before the cited ones."""
    return "\n".join(
        f"{'>' if number in cited else ' '} {number}: {line}".rstrip()
        for number, line in enumerate(lines, first)
        if line != _CUT
    )
