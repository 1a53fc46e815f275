"""Hiding who wrote what: each participant becomes a letter."""

import re
from collections.abc import Sequence

from stage_discuss.markdown.text import DASHES, comparable
from stage_discuss.protocol.participants import Participant

HOST = "anonymous"


def letter(index: int) -> str:
    """A to Z, then AA."""
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def masks(people: Sequence[Participant]) -> dict[Participant, Participant]:
    return {who: Participant(f"Participant {letter(n)}", HOST) for n, who in enumerate(people)}


def anonymised(text: str, masked: dict[Participant, Participant]) -> str:
    """Replace signatures, names, the first word of a name, and hosts. File names stay."""
    forms: dict[str, set[str]] = {}
    for who, mask in masked.items():
        forms.setdefault(comparable(str(who)), set()).add(str(mask))
        forms.setdefault(comparable(f"{who.name}({who.host})"), set()).add(str(mask))
        forms.setdefault(comparable(who.host), set()).add(f"host {mask.name.split()[-1]}")
    for who, mask in masked.items():
        family = re.match(r"[^\W\d_]{3,}", who.name)
        for name in {comparable(who.name), comparable(family[0]) if family else ""}:
            forms[name] = {f for f in forms.get(name, ()) if not f.startswith("host")} | {mask.name}
    spellings = sorted((form for form in forms if len(form) > 1), key=len, reverse=True)
    if not spellings:
        return text
    loose = (re.escape(s).replace(r"\ ", r"\s+").replace(r"\-", f"[{DASHES}]") for s in spellings)
    pattern = rf"(?<![A-Za-z0-9/.])(?:{'|'.join(loose)})(?![A-Za-z0-9]|[\w/-]*\.[a-z]{{1,4}}\b)"

    def replace(found: re.Match[str]) -> str:
        options = forms.get(comparable(found[0]), set())
        if len(options) == 1:
            return next(iter(options))
        return "a host" if all(option.startswith("host") for option in options) else "a participant"

    return re.sub(pattern, replace, text, flags=re.IGNORECASE)
