"""Looking up headings, labels and status words in `vocabulary.toml`."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import UNSPACED, comparable
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.store import files

# The purposes that hold a record's own text, in their usual order.
PARTS = ("context", "decision", "reasons", "alternatives", "consequences", "open", "unverified")

_LONGEST_LOOSE_MATCH = 5  # words; a longer heading is a sentence about the record's own subject

# These are read as one of our statuses, but say something else than we mean.
_ONLY_READ = ("implemented", "draft", "pending", "withdrawn", "abandoned", "reverted", "deprecated")
_BEFORE_A_STATUS = lazy_pattern(r"(?:~~[^~]{1,200}+~~|:[a-z_]{2,30}+:|<[^<>]{1,200}+>|[\W\d_])*+")
_ONLY_A_PART = lazy_pattern(
    r"(?i)\b(?:part(?:s|ly|ial\w*|iel\w*|e)?|parcial\w*|teilweise|частично|only|except|sections?)\b"
    r"|§|部分|一部|일부|부분"
)


class Meaning(NamedTuple):
    """The purpose that a heading, a label or a key names, and how well it fits."""

    purpose: str = ""
    rank: int = 0  # the lower, the more usual the term is for its purpose
    is_exact: bool = True  # false when the term is only one of the heading's words


class StatusWord(NamedTuple):
    """A status, as it stands in a text."""

    status: str  # accepted, proposed, rejected or superseded
    word: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.word)


class Purposes:
    """The vocabulary, with the setting `promote.headings` before it."""

    def __init__(self, setting: Mapping[str, str] | None = None) -> None:
        self._setting = {section_name(title): purpose for title, purpose in (setting or {}).items()}

    def meaning(self, heading: str) -> Meaning:
        if self._setting and (purpose := self._setting.get(section_name(heading))):
            return Meaning(purpose, rank=-1)
        return meaning_of(heading)

    def of(self, heading: str) -> str:
        return self.meaning(heading).purpose


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning:
    """Look up a heading. `背景 (Context)` and `Context / Problem` are read by either half."""
    name = section_name(re.sub(r"<!--.*", "", heading).replace("_", " "))
    halves = [half.strip() for half in re.split(r"[()/（）]| - ", name)]
    for spelling in (name, *halves):
        if meaning := _meanings().get(spelling):
            return Meaning() if meaning.purpose == "other" else meaning
    if len(name.split()) <= _LONGEST_LOOSE_MATCH and (found := _part_terms().search(name)):
        return _meanings().get(found[0], Meaning())._replace(is_exact=False)
    return Meaning()


def purpose_of(heading: str) -> str:
    return meaning_of(heading).purpose


@cache
def _meanings() -> dict[str, Meaning]:
    meanings: dict[str, Meaning] = {}
    for language in _languages().values():
        for purpose, terms in language["purposes"].items():
            for rank, term in enumerate(terms):
                meanings.setdefault(comparable(term), Meaning(purpose, rank))
    return meanings


@cache
def _part_terms() -> re.Pattern[str]:
    """Return a pattern for the terms that name a part even among a heading's other words."""
    ordinary_words = ("what", "why", "open", "issue", "question", "chosen", "decided", "rejected")
    terms = [term for term, meaning in _meanings().items() if meaning.purpose in PARTS]
    return _whole_words(term for term in terms if term not in ordinary_words)


def language_of(headings: Iterable[str]) -> str:
    """Return the language that most of these headings are in. English wins a tie."""
    names = {section_name(heading) for heading in headings}
    votes: Counter[str] = Counter()
    for code, language in _languages().items():
        terms = {comparable(term) for terms in language["purposes"].values() for term in terms}
        votes[code] = len(names & terms)
    return votes.most_common(1)[0][0]


def heading_for(purpose: str, language: str = "en") -> str:
    """Return the heading that we write for a purpose; in English if the language has none."""
    terms = (
        _languages()[language]["purposes"].get(purpose) or _languages()["en"]["purposes"][purpose]
    )
    term: str = terms[0]
    return term[0].upper() + term[1:]


def unconfirmed_note(language: str) -> str:
    """Return the sentence that marks a reason which not every participant confirmed."""
    return str(_languages()[language]["unconfirmed"])


def find_status(text: str) -> StatusWord | None:
    """Find the first status word, unless it stands deep in a sentence."""
    found = _status_words().search(text[:40])
    if found is None or found[0].lower() not in _statuses():
        return None
    return StatusWord(_statuses()[found[0].lower()][0], found[0], found.start())


def opening_status(value: str) -> StatusWord | None:
    """Find the status word that opens a field's value, after any marks, date or struck-out text."""
    lead_in = _BEFORE_A_STATUS.match(value)
    assert lead_in, "the pattern also matches nothing"
    found = find_status(value[lead_in.end() :])
    return found._replace(start=lead_in.end()) if found and not found.start else None


def count_statuses(text: str) -> int:
    return len(_status_words().findall(text))


def status_word(status: str, examples: Iterable[str]) -> str:
    """Spell a status as most of the examples do; or else in their language and letter case."""
    known = [found for found in map(find_status, examples) if found]
    if not known:
        return status
    alike = Counter(
        found.word
        for found in known
        if found.status == status and found.word.lower() not in _ONLY_READ
    )
    if alike:
        return alike.most_common(1)[0][0]
    usual = Counter(found.word for found in known).most_common(1)[0][0]
    _, language = _statuses()[usual.lower()]
    word: str = _languages()[language]["statuses"][status][0]
    if usual.isupper():
        return word.upper()
    return word.capitalize() if usual[0].isupper() else word


@cache
def _statuses() -> dict[str, tuple[str, str]]:
    """Map each status word to its status and its language."""
    statuses: dict[str, tuple[str, str]] = {}
    for code, language in _languages().items():
        for status, words in language["statuses"].items():
            for word in words:
                statuses.setdefault(word, (status, code))
    return statuses


@cache
def _status_words() -> re.Pattern[str]:
    return _whole_words(_statuses())


def is_partial(text: str) -> bool:
    """Whether a text says that only a part of a record is meant. In doubt, a record is kept."""
    return _ONLY_A_PART.search(text) is not None


@cache
def _languages() -> dict[str, Any]:
    return tomllib.loads(files.read_text(Path(__file__).with_name("vocabulary.toml")).text)


def _whole_words(terms: Iterable[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    letter = rf"[^\W_{UNSPACED}]"
    return re.compile(rf"(?<!{letter})(?:{choices})(?!{letter})", re.IGNORECASE)
