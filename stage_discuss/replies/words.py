"""Looking up a model's own words for a verb or a heading in the vocabulary."""

import re
from functools import cache
from typing import NamedTuple

from stage_discuss.markdown.text import DASHES, comparable, is_unspaced, strip_emphasis
from stage_discuss.protocol.ids import ID, read_leading_ids, text_from
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.protocol.vocabulary import FILLERS, HEDGES, VERBS
from stage_discuss.replies.vocabulary import ROUND_WORDS, SECTION_SYNONYMS, VERB_SYNONYMS

_ROUND_TITLE = re.compile(
    rf"(?i)(\W*+)(?:(?:{ROUND_WORDS}) ?(\d{{1,9}})|[第제] ?(\d{{1,9}}) ?(?:[轮輪回]|{ROUND_WORDS}))"
)
_VERB_FIRST = re.compile(
    rf"(?i)[^\w>~\"“]{{0,6}}+(?P<phrase>(?:(?:i|{HEDGES}) ){{0,2}}(?P<verb>[^\W\d]++))"
    rf"[*_]*+(?: with| on| to)?[*_:]*+ (?=[*_]*+{ID})"
)
_AFTER_IDS = re.compile(rf"[*_]*+(?:$|\(|[{DASHES}]|,|because |since )")


class VerbFirst(NamedTuple):
    """A response such as `Agree with P1: why`, put in the usual order."""

    text: str
    dropped: str  # what stood between the verb and the IDs


def standard_verb(phrase: str) -> str:
    """The verb that a whole phrase means, as `ACCEPT` or `同意（agree）` does; or else nothing."""
    phrase = comparable(strip_emphasis(phrase[:100])).replace("’", "'")
    halves = [re.sub(r"^[^\w~]+|[^\w?~]+$", "", half) for half in re.split("[()/]", phrase)]
    bare = [re.sub(rf"^(?:(?:{FILLERS}) )+(?=\w)", "", half) for half in halves if half]
    verbs = {_verbs().get(half, "") for half in bare}
    return verbs.pop() if len(verbs) == 1 else ""


@cache
def _verbs() -> dict[str, str]:
    synonyms = {
        comparable(word): verb for verb, words in VERB_SYNONYMS.items() for word in words.split("|")
    }
    return synonyms | dict(VERBS)


def without_agreement(phrase: str) -> str | None:
    """What a phrase has beside a synonym of `agree`; None when it has no such word."""
    folded = phrase.replace("’", "'").lower()
    if not any(word in folded for word in VERB_SYNONYMS["agree"].split("|")):
        return None  # spares compiling the pattern
    rest, count = _agreement_pattern().subn("", strip_emphasis(phrase).replace("’", "'"), count=1)
    return rest.strip(" ,，、(（)）") if count else None


@cache
def _agreement_pattern() -> re.Pattern[str]:
    words = sorted(VERB_SYNONYMS["agree"].split("|"), key=len, reverse=True)
    return re.compile(rf"(?<![^\W぀-鿿])(?i:{'|'.join(words)})(?![^\W぀-鿿])")


def english_section(title: str) -> str:
    """The standard title of a section that has another; empty for any other text."""
    if len(title) > 80:
        return ""
    halves = [half.strip() for half in re.split("[()/]", section_name(title))]
    titles = [_sections().get(half) for half in halves if half]
    starts_with_unknown = titles[:1] == [None]
    if starts_with_unknown or len(titles) > 2:
        return ""
    return next(filter(None, titles), "")


@cache
def _sections() -> dict[str, str]:
    return {word: title for title, words in SECTION_SYNONYMS.items() for word in words.split("|")}


def english_round_title(title: str) -> str:
    """Turn a start such as `Runde 2` into `Round 2`. Any other title stays as it is."""
    found = _ROUND_TITLE.match(title)
    if found is None:
        return title
    return f"{found[1]}Round {found[2] or found[3]} {title[found.end() :].lstrip()}".rstrip()


def with_space_after_id(text: str) -> str:
    """Insert a space between an ID and its verb, as `P1同意` has none."""
    found = re.match(rf"[\s*_-]*+{ID}", text)
    following = text[found.end() : found.end() + 1] if found else ""
    if found and (is_unspaced(following) or "가" <= following <= "힣"):
        return f"{found[0]} {text[found.end() :]}"
    return text


def verb_first(text: str) -> VerbFirst | None:
    """Read a response whose verb stands before its IDs; None for any other text."""
    found = _VERB_FIRST.match(text)
    if found is None or not standard_verb(found["verb"]):
        return None
    ids = read_leading_ids(text_from(text, found.end()))
    if ids is None:
        return None
    ends_the_phrase = re.match(r"[*_]*+P[^:：.—–-]{1,40}[:：.—–-]", text[found.end() :])
    if not (ids.has_separator and ends_the_phrase) and not _AFTER_IDS.match(ids.rest):
        return None
    is_qualified = ids.rest.startswith(("(", ","))
    gap = " " if is_qualified else ": "
    restated = f"{ids.label} {found['phrase']}{gap}{ids.rest}".replace(" ,", ",", 1)
    return VerbFirst(restated.rstrip(": "), text[found.end("phrase") : found.end()])
