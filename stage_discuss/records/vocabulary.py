"""Looking up a record's headings, labels and status words in `vocabulary.toml`."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from stage_discuss.markdown.text import UNSPACED
from stage_discuss.protocol.headings import section_name

# The purposes that hold a record's own text.
PARTS = ("context", "decision", "reasons", "alternatives", "consequences", "open", "unverified")

_TOO_ORDINARY = ("what", "why", "open", "issue", "question", "chosen", "decided", "rejected")
_LONGEST_LOOSE_MATCH = 5  # words; a longer heading is a sentence about the record's own subject
# Struck-out text, an emoji's code, a tag, marks or a date.
_BEFORE_A_STATUS = r"(?:~~[^~]{1,200}+~~|:[a-z_]{2,30}+:|<[^<>]{1,200}+>|[\W\d_])*+"
_ONLY_A_PART = (
    r"(?i)\b(?:part(?:s|ly|ial\w*|iel\w*|e)?|parcial\w*|teilweise|частично|only|except|sections?)\b"
    r"|§|部分|一部|일부|부분"
)


@cache
def _meanings(table: str) -> dict[str, str]:
    """Map each term in the table `purposes` or `statuses` to what it means."""
    import tomllib

    text = Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8")
    return {term: name for name, terms in tomllib.loads(text)[table].items() for term in terms}


@lru_cache(maxsize=4096)
def exact_purpose(heading: str) -> str:
    """Look up what a heading or a label is for. `背景 (Context)` is read by either half."""
    name = section_name(re.sub(r"<!--.*", "", heading).replace("_", " "))
    halves = [half.strip() for half in re.split(r"[()/（）]| - ", name)]
    purposes = _meanings("purposes")
    return next((purposes[term] for term in (name, *halves) if term in purposes), "")


@lru_cache(maxsize=4096)
def loose_purpose(heading: str) -> str:
    """Find the part that a short heading names among other words, as `Our final decision` does."""
    name = section_name(heading)
    found = _part_terms().search(name) if len(name.split()) <= _LONGEST_LOOSE_MATCH else None
    return _meanings("purposes").get(found[0], "") if found else ""


def find_status_word(value: str) -> re.Match[str] | None:
    """Find the status word that opens a value, after any marks or date."""
    lead_in = re.match(_BEFORE_A_STATUS, value)
    assert lead_in, "the pattern also matches nothing"
    return _status_words().match(value, lead_in.end())


def status_of(value: str) -> str:
    """Read the status that opens a value: accepted, proposed, rejected, superseded or none."""
    found = find_status_word(value)
    return _meanings("statuses").get(found[0].lower(), "") if found else ""


def has_status_word(value: str) -> bool:
    return _status_words().search(value[:40]) is not None


def is_partial(text: str) -> bool:
    """Tell whether a text, outside its links, says that only a part of a record is meant."""
    links = r"\[[^\[\]]*+\]\([^()]*+\)|`[^`<>]*+<[^`<>]*+>`|\w++:[^\s\[]++\[[^\]]*+\]"
    return re.search(_ONLY_A_PART, re.sub(links, " ", text)) is not None


@cache
def _part_terms() -> re.Pattern[str]:
    terms = (term for term, purpose in _meanings("purposes").items() if purpose in PARTS)
    return _whole_words(term for term in terms if term not in _TOO_ORDINARY)


@cache
def _status_words() -> re.Pattern[str]:
    return _whole_words(_meanings("statuses"))


def _whole_words(terms: Iterable[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    letter = rf"[^\W_{UNSPACED}]"
    return re.compile(rf"(?<!{letter})(?:{choices})(?!{letter})", re.IGNORECASE)
