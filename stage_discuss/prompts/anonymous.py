"""Hiding who wrote what: each participant becomes a letter."""

import re
from collections import defaultdict

from stage_discuss.markdown.text import DASHES, comparable
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant

Masks = dict[Participant, Participant]

_HOST = "anonymous"
_NOT_INSIDE_A_WORD_OR_PATH = r"(?<![A-Za-z0-9/.])"
_NOT_A_FILE_NAME = r"(?![A-Za-z0-9]|[\w/-]*\.[a-z]{1,4}\b)"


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


def anonymised(text: str, masks: Masks) -> str:
    """Replace signatures, names, the first word of a name, and hosts. File names stay."""
    replacements = _replacements(masks)
    longest_first = sorted((key for key in replacements if len(key) > 1), key=len, reverse=True)
    if not longest_first:
        return text
    spellings = "|".join(map(_any_spelling, longest_first))
    pattern = f"{_NOT_INSIDE_A_WORD_OR_PATH}(?:{spellings}){_NOT_A_FILE_NAME}"

    def replace(found: re.Match[str]) -> str:
        return replacements.get(comparable(found[0]), "a host")

    return re.sub(pattern, replace, text, flags=re.IGNORECASE)


def _replacements(masks: Masks) -> dict[str, str]:
    """From each way of naming someone to its mask. One that fits several people stays vague."""
    hosts = defaultdict(set)
    people = defaultdict(set)
    for who, mask in masks.items():
        hosts[who.host_key].add(f"host {mask.name.split()[-1]}")
        people[comparable(str(who))].add(str(mask))
        people[comparable(f"{who.name}({who.host})")].add(str(mask))
        people[who.name_key].add(mask.name)
        if first_word := re.match(r"[^\W\d_]{3,}", who.name):
            people[comparable(first_word[0])].add(mask.name)

    replacements = {}
    for options, vague in ((hosts, "a host"), (people, "a participant")):
        for spelling, masked in options.items():
            replacements[spelling] = masked.pop() if len(masked) == 1 else vague
    return replacements


def _any_spelling(name: str) -> str:
    """A pattern for a name, with any spacing and any kind of dash."""
    return re.escape(name).replace(r"\ ", r"\s+").replace(r"\-", f"[{DASHES}]")
