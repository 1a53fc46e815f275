"""Hiding who wrote what: each participant becomes a letter."""

import re

from stage_discuss.markdown.blocks import map_outside_code
from stage_discuss.markdown.text import Edit, apply_edits
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.edits import split_postscript
from stage_discuss.protocol.parse import parse
from stage_discuss.protocol.participants import Participant, name_list

Pseudonyms = dict[Participant, Participant]

_HOST = "anonymous"
_FIELDS_WITH_NAMES = ("participants", "left", "alias")


def pseudonyms_for(discussion: Discussion, newcomer: Participant | None = None) -> Pseudonyms:
    """Give each participant a letter, in the header's order. An alias shares its participant's."""
    people = list(discussion.participants)
    if newcomer and newcomer not in people:
        people.append(newcomer)
    pseudonyms = {
        who: Participant(f"Participant {letter(index)}", _HOST) for index, who in enumerate(people)
    }
    aliases = discussion.header.aliases
    return {
        alias: pseudonyms[who] for alias, who in aliases.items() if who in pseudonyms
    } | pseudonyms


def letter(index: int) -> str:
    """Return the letter for an index from 0: A to Z, then AA."""
    last = chr(ord("A") + index % 26)
    if index < 26:
        return last
    return letter(index // 26 - 1) + last


def anonymous_discussion(discussion: Discussion, pseudonyms: Pseudonyms) -> Discussion:
    """Copy a discussion with pseudonyms in its header and signatures, and no postscripts.

    A postscript goes because a chat's own lines stand there, such as its name.
    """
    edits = []
    fields = [field for field in discussion.header.fields if field.key in _FIELDS_WITH_NAMES]
    for field in fields:
        people = discussion.left if field.key == "left" else discussion.participants
        names = name_list(pseudonyms[who] for who in pseudonyms if who in people)
        line = f"- {field.key.capitalize()}: {names}"
        if field.in_front_matter:
            line = line.removeprefix("- ")
        edits.append(Edit(field.start, field.end, None if field.key == "alias" else line))
    for round_ in discussion.rounds:
        signer = pseudonyms.get(round_.signer, round_.signer)
        heading = round_.heading._replace(number=round_.number, who=signer)
        body, _ = split_postscript(discussion.body(round_))
        end = round_.start + round_.text.count("\n") + 1
        edits.append(Edit(round_.start, end, f"{heading}\n\n{body}"))
    return parse(anonymised(apply_edits(discussion.text, edits), pseudonyms))


def anonymised(text: str, pseudonyms: Pseudonyms) -> str:
    """Replace each participant's full name, spelled exactly, outside code and paths."""
    replacements = {}
    for who, pseudonym in pseudonyms.items():
        replacements[str(who)] = str(pseudonym)
        if len(who.name) > 1:
            is_shared = replacements.get(who.name, pseudonym.name) != pseudonym.name
            replacements[who.name] = "a participant" if is_shared else pseudonym.name
    for pseudonym in pseudonyms.values():  # or a participant called `Participant` is renamed twice
        replacements[str(pseudonym)] = str(pseudonym)
    if not replacements:
        return text
    names = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w/.-])(?:{names})(?![\w/]|[.-]\w)", re.ASCII)
    return map_outside_code(
        text, lambda prose: pattern.sub(lambda found: replacements[found[0]], prose)
    )
