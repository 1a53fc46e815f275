"""Writing the user's reading of a stance into a round, in front of the model's own words."""

import re
from collections.abc import Collection, Iterator, Mapping

from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import content_end, join_lines
from stage_discuss.protocol.ids import numbers_in
from stage_discuss.protocol.model import Entry
from stage_discuss.protocol.parse.discussion import parse_body
from stage_discuss.protocol.vocabulary import READ_BY_THE_USER
from stage_discuss.replies.repair import insertion

_WITHOUT_A_LINE = "the reason is in this round's own words."


def with_readings(text: str, earlier_ids: Collection[int], readings: Mapping[int, str]) -> str:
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
    """Each point that an entry answers, with the part of it as in `P4a` or `P4.1`."""
    if not entry.ids:
        return
    for number, part in numbers_in(entry.ids):
        yield number, f".{part}" if part.isdigit() else part


def _as_read(text: str, verb: str) -> str:
    """Put the user's verb before a response's text, in place of any earlier reading."""
    text = re.sub(rf"^\w+ \({READ_BY_THE_USER}\):\s?", "", text)
    gap = "\n" if re.match(r"```|~~~|[-*+>|] ", text) else " "
    return f"{verb} ({READ_BY_THE_USER}):{gap}{text}".rstrip()
