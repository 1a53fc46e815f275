"""The name of a discussion's file: `<topic>-YYYY-MM-DD.md`."""

import datetime
import re
import unicodedata

_DATED = re.compile(r"(.*?)-?(\d{4}-\d\d-\d\d)\.md", re.IGNORECASE | re.DOTALL)
_LONGEST_SLUG = 120  # bytes; file systems allow 255, and the history adds to the name


def slug(topic: str) -> str:
    """Make a readable, never empty file name for a topic in any language."""
    kept = []
    for character in unicodedata.normalize("NFC", topic).lower():
        if character in "'’\ufe0f":
            continue
        is_part_of_a_word = unicodedata.category(character)[0] in "LNM"
        kept.append(character if is_part_of_a_word else " ")
    name = "-".join("".join(kept).split())
    shortened = name.encode()[:_LONGEST_SLUG].decode(errors="ignore")
    return shortened.rstrip("-") or "discussion"


def ends_in_date(name: str) -> bool:
    return _DATED.fullmatch(name) is not None


def topic_of(name: str) -> str:
    """Return a file's name in lower case, without its date and its extension."""
    dated = _DATED.fullmatch(name)
    topic = dated[1] if dated else name.rsplit(".", 1)[0]
    return unicodedata.normalize("NFC", topic).lower()


def date_of(name: str) -> datetime.date | None:
    """Read the date that a file's name ends in; None when it has none, or no real one."""
    dated = _DATED.fullmatch(name)
    if not dated:
        return None
    try:
        return datetime.date.fromisoformat(dated[2])
    except ValueError:
        return None


def is_standard(name: str) -> bool:
    """Tell whether a name is exactly `<topic>-YYYY-MM-DD.md`, with a real date."""
    return bool(topic_of(name)) and name.endswith(f"-{date_of(name)}.md")
