"""Giving points other IDs, in a round's entries and wherever it mentions them."""

import re
from collections.abc import Mapping

from stage_discuss.markdown.code import map_outside_code
from stage_discuss.markdown.text import DASHES, words
from stage_discuss.protocol.claims import summary
from stage_discuss.protocol.model import Point, id_list
from stage_discuss.protocol.parse.discussion import parse_body

_URL = r"\bhttps?://\S++"
_TO = rf"[{DASHES}~]P?|\s?(?:[{DASHES}~]|\.\.\.?|to|through)\s?P"
_MENTION = (
    rf"(?<![A-Za-z0-9_.])P(?P<first>\d{{1,9}}+)(?:(?P<to>{_TO})(?P<last>\d{{1,9}}+))?"
    r"(?=[a-z]?(?![A-Za-z0-9_]|\.[a-z]))"
)
_LONGEST_RANGE = 100


def renumbered(text: str, new_ids: Mapping[int, int]) -> str:
    """Change IDs, and every mention of them outside code and URLs."""

    def new_mention(found: re.Match[str]) -> str:
        if found["url"]:
            return found[0]
        first = int(found["first"])
        if not found["last"]:
            return f"P{new_ids.get(first, first)}"
        last = int(found["last"])
        is_a_range = 0 < last - first < _LONGEST_RANGE
        old = range(first, last + 1) if is_a_range else [first, last]
        new = [new_ids.get(number, number) for number in old]
        if is_a_range and new != list(range(new[0], new[-1] + 1)):
            return id_list(new)  # other points now stand between them
        return f"P{new[0]}{found['to']}{new[-1] if is_a_range or 'P' in found['to'] else last}"

    pattern = re.compile(f"(?P<url>{_URL})|{_MENTION}")
    return map_outside_code(text, lambda prose: pattern.sub(new_mention, prose))


def with_restarted_ids_moved(text: str, earlier: Mapping[int, Point]) -> tuple[str, dict[int, int]]:
    """Give the next free IDs to new points that are numbered from P1 again.

    A mention of an ID that earlier rounds have may mean either point, so it stays.
    """
    raised = [
        (entry, entry.ids.first)
        for entry in parse_body(text, earlier).entries
        if entry.kind == "point" and entry.ids
    ]
    numbers = [number for _, number in raised]
    if 1 not in earlier or numbers[:1] != [1] or len(set(numbers)) < len(numbers):
        return text, {}
    for entry, number in raised:
        if number in earlier and words(summary(entry.text)) == words(earlier[number].claim):
            return text, {}  # it repeats the point, and raises none

    new_ids = {old: new for new, old in enumerate(numbers, max(earlier) + 1)}
    unambiguous = {old: new for old, new in new_ids.items() if old not in earlier}
    lines = renumbered(text, unambiguous).split("\n")
    for entry, number in raised:
        if number in earlier:
            own_id = rf"[Pp]{number}(?!\d)"
            lines[entry.start] = re.sub(own_id, f"P{new_ids[number]}", lines[entry.start], count=1)
    return "\n".join(lines), new_ids
