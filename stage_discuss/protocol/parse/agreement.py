"""Whether an agreement is plain. Only the endings listed as harmless let it close a point."""

import re
from functools import cache

from stage_discuss.markdown.code import MASK, masked_code
from stage_discuss.markdown.text import comparable, strip_emphasis
from stage_discuss.protocol import vocabulary

# Chinese, Japanese and Korean need no space after a word. Their own ranges are slow to compile.
_LATIN_OR_CYRILLIC = r"\x00-\u04ff"
_LONGEST_CODE = 2000  # characters
_WORD_END = rf"(?:(?<![{_LATIN_OR_CYRILLIC}])|(?![\w-]))"


@cache
def _pattern(name: str) -> re.Pattern[str]:
    """Compiled on first use, since most agreements need none of the long ones."""
    words = vocabulary
    conditions = "|".join(words.OPENING_CONDITIONS)
    if_words = "|".join(words.IF_WORDS)
    qualifiers = (
        f"{conditions}|{if_words}|{words.HEDGES}|{words.RESERVATIONS}|only|wrong|partial"
        r"|(?<!not )(?<!n't )(?:refute|disagree|hold|withdraw|maintain)"
    )
    harmless = "|".join([*words.HARMLESS_ENDINGS, words.KEPT_AGREEMENTS])
    patterns = {
        "harmless": rf"(?:[\W_]*+(?:{harmless})(?!\w))*[\W_]*+",
        "goes on": rf"\W*+(?:{words.GOING_ON})\b",
        "sentence": rf", (?:{words.SUBJECTS})(?: \S++){{3}}",
        "qualifier": rf"(?<!\w)(?:{qualifiers}){_WORD_END}",
        "condition": rf"\W*+(?:(?:{conditions}){_WORD_END}|(?:{words.HEDGES}) ?(?:[,.;:)—–]|$))",
        "only a clause": rf"\W*+(?:{if_words}){_WORD_END}"
        r"(?:(?!\bthen\b)[^,、])*?(?:[.;]\s|。|$)",
    }
    return re.compile(patterns[name])


def _plain(text: str) -> str:
    return comparable(strip_emphasis(text)).replace("’", "'")


def is_plain_agreement(ending: str, reason: str) -> bool:
    """`ending` is what follows the verb in the stance phrase."""
    ending = _plain(ending[:300])
    if is_read_by_the_user(ending):
        return True
    if ending and not _is_harmless(ending, holds_the_reason=not reason):
        return False
    return not (is_condition(reason) and is_condition(without_code(reason[:_LONGEST_CODE])))


def is_read_by_the_user(phrase: str) -> bool:
    return phrase.endswith(f"({vocabulary.READ_BY_THE_USER})")


def without_code(text: str) -> str:
    """Put a word without meaning in the place of each code span and code block."""
    return re.sub(f"{MASK}+", "code", masked_code(text, has_indented_code=False))


def _is_harmless(ending: str, holds_the_reason: bool) -> bool:
    if "?" in ending or re.search("[⚠❌🤔]", ending):
        return False
    is_a_sentence = holds_the_reason and _pattern("sentence").match(ending)
    if is_a_sentence or _pattern("goes on").match(ending):
        return not _pattern("qualifier").search(ending)
    return _pattern("harmless").fullmatch(ending) is not None


def is_condition(text: str, anywhere_hedged: bool = False) -> bool:
    """Whether a text opens with a condition. With `anywhere_hedged`, a lone hedge counts too."""
    start = _plain(text[:300])
    if _pattern("condition").match(start) or _pattern("only a clause").match(start):
        return True
    return anywhere_hedged and re.search(rf"\b(?:{vocabulary.HEDGES})\b", start) is not None
