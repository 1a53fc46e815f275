"""The name of a discussion's file: `<topic>-YYYY-MM-DD.md`."""

import datetime
import re
import unicodedata

_DATED = re.compile(r"(.*?)-?(\d{4}-\d\d-\d\d)\.md", re.IGNORECASE | re.DOTALL)
_LONGEST = 120  # bytes; file systems allow 255, and the history adds to the name


def slug(topic: str) -> str:
    """A readable, never empty file name for a topic in any language."""
    letters = (
        char if unicodedata.category(char)[0] in "LNM" else " "
        for char in unicodedata.normalize("NFC", topic).lower()
        if char not in "'’\ufe0f"
    )
    name = "-".join("".join(letters).split())
    return name.encode()[:_LONGEST].decode(errors="ignore").rstrip("-") or "discussion"


def ends_in_date(name: str) -> bool:
    return _DATED.fullmatch(name) is not None


def topic_of(name: str) -> str:
    found = _DATED.fullmatch(name)
    return unicodedata.normalize("NFC", found[1] if found else name.rsplit(".", 1)[0]).lower()


def date_of(name: str) -> datetime.date | None:
    found = _DATED.fullmatch(name)
    try:
        return datetime.date.fromisoformat(found[2]) if found else None
    except ValueError:
        return None


def is_standard(name: str) -> bool:
    return bool(topic_of(name)) and name.endswith(f"-{date_of(name)}.md")
