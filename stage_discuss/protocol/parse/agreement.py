"""Whether an agreement is plain. Only the endings listed as harmless let it close a point."""

import re
from functools import cache

from stage_discuss.markdown.text import comparable, strip_emphasis
from stage_discuss.protocol import vocabulary

# Chinese, Japanese and Korean need no space after a word. Their own ranges are slow to compile.
_LATIN_OR_CYRILLIC = r"\x00-\u04ff"
_WORD_END = rf"(?:(?<![{_LATIN_OR_CYRILLIC}])|(?![\w-]))"


@cache
def _pattern(name: str) -> re.Pattern[str]:
    """Compiled on first use, since most agreements need none of the long ones."""
    words = vocabulary
    conditions = "|".join(words.OPENING_CONDITIONS)
    qualifiers = (
        f"{conditions}|{words.HEDGES}|{words.RESERVATIONS}|only|wrong|partial"
        r"|(?<!not )(?<!n't )(?:refute|disagree|hold|withdraw|maintain)"
    )
    harmless = "|".join([*words.HARMLESS_ENDINGS, words.VERB_SYNONYMS["agree"]])
    patterns = {
        "harmless": rf"(?:[\W_]*+(?:{harmless})(?!\w))*[\W_]*+",
        "goes on": rf"\W*+(?:{words.GOING_ON})\b",
        "sentence": rf", (?:{words.SUBJECTS})(?: \S++){{3}}",
        "qualifier": rf"(?<!\w)(?:{qualifiers}){_WORD_END}",
        "condition": rf"\W*+(?:(?:{conditions}){_WORD_END}|(?:{words.HEDGES}) ?(?:[,.;:)—–]|$))",
        "taken back": rf"(?:[.;!。；]|\s[—–])\s*+(?:{words.TURNS}){_WORD_END}"
        r"|, (?:but|though|yet) [^.]{0,80}(?:\b(?:not|wrong|false|only|disagree)\b|n't)",
    }
    return re.compile(patterns[name])


def _plain(text: str) -> str:
    return comparable(strip_emphasis(text)).replace("’", "'")


def is_plain_agreement(ending: str, reason: str) -> bool:
    """`ending` is what follows the verb in the stance phrase."""
    ending = _plain(ending[:300])
    if ending == f"({vocabulary.READ_BY_THE_USER})":
        return True
    if ending and not _is_harmless(ending, holds_the_reason=not reason):
        return False
    return not is_condition(reason)


def _is_harmless(ending: str, holds_the_reason: bool) -> bool:
    if "?" in ending or re.search("[⚠❌🤔]", ending):
        return False
    is_a_sentence = holds_the_reason and _pattern("sentence").match(ending)
    if is_a_sentence or _pattern("goes on").match(ending):
        return not _pattern("qualifier").search(ending)
    return _pattern("harmless").fullmatch(ending) is not None


def is_condition(text: str, anywhere_hedged: bool = False) -> bool:
    """Whether a text opens with a condition. With `anywhere_hedged`, a lone hedge counts too."""
    start = _plain(text[:100])
    if _pattern("condition").match(start):
        return True
    return anywhere_hedged and re.search(rf"\b(?:{vocabulary.HEDGES})\b", start) is not None


def takes_it_back(reason: str) -> bool:
    """A sign, and no more, that a reason goes on to deny what it agreed to."""
    return _pattern("taken back").search(_plain(reason[:5000])) is not None
