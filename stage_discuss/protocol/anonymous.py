"""Hiding who wrote what: each participant becomes a letter."""

import re

from stage_discuss.markdown.blocks import map_outside_code
from stage_discuss.markdown.text import Edit, apply_edits
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.edits import split_postscript
from stage_discuss.protocol.parse import parse
from stage_discuss.protocol.participants import Participant, name_list

Masks = dict[Participant, Participant]

_HOST = "anonymous"
_FIELDS_WITH_NAMES = ("participants", "left", "alias")


def masks_for(discussion: Discussion, newcomer: Participant | None = None) -> Masks:
    """Give each participant a letter, in the header's order. An alias shares its participant's."""
    people = list(discussion.participants)
    if newcomer and newcomer not in people:
        people.append(newcomer)
    masks = {
        who: Participant(f"Participant {letter(index)}", _HOST) for index, who in enumerate(people)
    }
    aliases = discussion.header.aliases
    return {alias: masks[who] for alias, who in aliases.items() if who in masks} | masks


def letter(index: int) -> str:
    """The letter for an index from 0: A to Z, then AA."""
    last = chr(ord("A") + index % 26)
    if index < 26:
        return last
    return letter(index // 26 - 1) + last


def anonymous_discussion(discussion: Discussion, masks: Masks) -> Discussion:
    """A discussion with masks for its header's names and its signatures, and no postscripts.

    A postscript goes because a chat's own lines stand there, such as its name.
    """
    edits = []
    fields = [field for field in discussion.header.fields if field.key in _FIELDS_WITH_NAMES]
    for field in fields:
        people = discussion.left if field.key == "left" else discussion.participants
        line = (
            f"- {field.key.capitalize()}: {name_list(masks[who] for who in masks if who in people)}"
        )
        if field.in_front_matter:
            line = line.removeprefix("- ")
        edits.append(Edit(field.start, field.end, None if field.key == "alias" else line))
    for round_ in discussion.rounds:
        signer = masks.get(round_.signer, round_.signer)
        heading = round_.heading._replace(number=round_.number, who=signer)
        body, _ = split_postscript(discussion.body(round_))
        end = round_.start + round_.text.count("\n") + 1
        edits.append(Edit(round_.start, end, f"{heading}\n\n{body}"))
    return parse(anonymised(apply_edits(discussion.text, edits), masks))


def anonymised(text: str, masks: Masks) -> str:
    """Replace each participant's full name, spelled exactly, outside code and paths."""
    replacements = {}
    for who, mask in masks.items():
        replacements[str(who)] = str(mask)
        if len(who.name) > 1:
            is_shared = replacements.get(who.name, mask.name) != mask.name
            replacements[who.name] = "a participant" if is_shared else mask.name
    for mask in masks.values():  # or a participant called `Participant` would be masked twice
        replacements[str(mask)] = str(mask)
    if not replacements:
        return text
    names = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w/.-])(?:{names})(?![\w/]|[.-]\w)", re.ASCII)
    return map_outside_code(
        text, lambda prose: pattern.sub(lambda found: replacements[found[0]], prose)
    )
