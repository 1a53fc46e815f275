"""Parsing stances: `P1 refute: too slow` is a response to P1, with a stance and a reason.

What follows the IDs is the verdict. A round's entries give one response for each point.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.blocks import MASK, masked_code
from stage_discuss.markdown.lists import MARKER, strip_bullet
from stage_discuss.markdown.text import DASHES, comparable, has_words, strip_emphasis
from stage_discuss.protocol import vocabulary
from stage_discuss.protocol.ids import read_leading_ids, text_from
from stage_discuss.protocol.model import Entry, IdRange, LeadingIds, Point, Response
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.vocabulary import (
    AUTHORS_VERBS,
    CONDITIONS,
    FILLERS,
    HEDGES,
    LATER_VERBS,
    LEADING_HEDGES,
    REFUTATIONS,
    RESERVATIONS,
    VERBS,
    Stance,
    Verb,
)

_LONGEST_CODE = 2000  # characters

# `(the cache key)` or `Stance:` between the IDs and the verb.
_ASIDE = (
    r"(?i)(?:\([^()\n]{1,80}\)[*_]*+\s*+[:：—–-]?[*_]*+\s*+)?"
    r"(?:[*_]*+(?:stance|position|verdict)[*_]*+[:：][*_]*+\s*+)?"
)
# A colon, a spaced dash, a full stop or a new block; but not one in code, a URL or a citation.
_PHRASE_END = (
    r"(?P<skip>`[^`\n]{0,200}+`|://|\.\w{1,8}:(?=\d)|\b(?:e\.g|i\.e|vs)\.)"
    rf"|[:：。]|\s[{DASHES}]{{1,2}}(?=\s)|[.!](?=[*_`)\"”]*+(?:\s|$))"
    rf"|(?=\n[ \t]*+(?:\n|{MARKER}|```|~~~|[|>]))"
)
_LEADING_VERB = (
    rf"(?i)[^\w~<]*+(?:(?:{FILLERS}|{HEDGES}|{LEADING_HEDGES})[\s,-]++){{0,4}}"
    rf"((?a:{'|'.join(VERBS)}))(?![\w?-])"  # in Unicode, a dotless i would match too
)
_LATER_VERB = (
    rf"((?:not|n't|never|no longer) (?:\w{{1,20}} )?)?(?<![\w.-])({LATER_VERBS})(?![\w(-])"
)
_HEDGE = rf"\b(?:{HEDGES})\b|^\W*+(?:\w++ )?(?:{LEADING_HEDGES})\b"
_RESERVATION = rf"\b(?:{RESERVATIONS})\b|, not\b|^\W*+(?:{CONDITIONS})\b"
_WITH_REFUTATION = rf" with (?:\S++ ){{0,5}}?(?:{REFUTATIONS})s?\b"

# Chinese, Japanese and Korean need no space after a word. Their own ranges are slow to compile.
_LATIN_OR_CYRILLIC = r"\x00-\u04ff"
_WORD_END = rf"(?:(?<![{_LATIN_OR_CYRILLIC}])|(?![\w-]))"

# These say whether an agreement is plain.
_CONDITIONS = "|".join(vocabulary.OPENING_CONDITIONS)
_IF_WORDS = "|".join(vocabulary.IF_WORDS)
_HARMLESS_WORDS = "|".join([*vocabulary.HARMLESS_ENDINGS, vocabulary.KEPT_AGREEMENTS])
_HARMLESS = rf"(?:[\W_]*+(?:{_HARMLESS_WORDS})(?!\w))*[\W_]*+"
_GOES_ON = rf"\W*+(?:{vocabulary.GOING_ON})\b"
_SENTENCE = rf", (?:{vocabulary.SUBJECTS})(?: \S++){{3}}"
_QUALIFIER = (
    rf"(?<!\w)(?:{_CONDITIONS}|{_IF_WORDS}|{HEDGES}|{RESERVATIONS}|only|wrong|partial"
    rf"|(?<!not )(?<!n't )(?:refute|disagree|hold|withdraw|maintain)){_WORD_END}"
)
_CONDITION = rf"\W*+(?:(?:{_CONDITIONS}){_WORD_END}|(?:{HEDGES}) ?(?:[,.;:)—–]|$))"
_ONLY_A_CLAUSE = rf"\W*+(?:{_IF_WORDS}){_WORD_END}(?:(?!\bthen\b)[^,、])*?(?:[.;]\s|。|$)"


class Verdict(NamedTuple):
    """A stance phrase, its verb, and the reason. The verb is None when the phrase has none."""

    verb: Verb | None
    phrase: str
    reason: str
    text: str  # the phrase and the reason, in the standard shape
    is_qualified: bool = False  # it agrees, but not plainly


@lru_cache(maxsize=256)  # `add` reads the discussion before and after the reply
def read_verdict(text: str) -> Verdict:
    """Split what follows the IDs into a stance phrase and a reason.

    The phrase alone decides the verb. The reason never does.
    """
    aside, text = _split_aside(text.strip())
    text = re.sub(r"^`([^`\n]*+)`", r"\1", text)
    phrase_end, reason_start = _find_phrase_end(text)
    phrase = strip_emphasis(text[:phrase_end])
    reason = text_from(text, reason_start)

    verb_match = re.match(_LEADING_VERB, phrase)
    if not verb_match:
        return Verdict(None, phrase, reason.strip(), aside + text)
    verb = _verb_meant(verb_match, aside)
    outside_code = _leading_verb_without_code(text[:phrase_end]) or verb_match
    if verb == "mixed":
        verb = _verb_meant(outside_code, blank_out_code(aside) if "`" in aside else aside)
    if not has_words(reason) and "```" not in reason:
        is_qualified = _is_qualified(verb, verb_match, "") and _is_qualified(verb, outside_code, "")
        return Verdict(verb, phrase, _words_after(verb_match[1], text), aside + text, is_qualified)

    shown = _standard_phrase(verb_match, text[:phrase_end], aside)
    gap = "" if reason.startswith("\n") else " "
    is_qualified = _is_qualified(verb, verb_match, reason) and _is_qualified(
        verb, outside_code, reason
    )
    return Verdict(verb, phrase, reason.strip(), f"{shown}:{gap}{reason}", is_qualified)


def starts_with_verb(text: str) -> bool:
    """Tell whether a text opens with a verb, after any aside, fillers and hedges."""
    _, rest = _split_aside(text[:200])
    return re.match(_LEADING_VERB, strip_emphasis(rest)) is not None


def is_read_by_the_user(phrase: str) -> bool:
    """Tell whether a stance phrase ends in the mark of a verb that the user chose."""
    return phrase.endswith(f"({vocabulary.READ_BY_THE_USER})")


def _split_aside(text: str) -> tuple[str, str]:
    """Any aside before the verb, such as `(the cache key)`, and the rest of the text."""
    aside = re.match(_ASIDE, text)
    if not aside or not aside[0] or re.search(_LATER_VERB, aside[0].lower()):
        return "", text
    return aside[0], text[aside.end() :]


def _find_phrase_end(text: str) -> tuple[int, int]:
    """Find where the phrase ends, and where the reason starts."""
    first_line, newline, below = text.partition("\n")
    is_wrapped = below.lstrip()[:1].islower()
    if newline and not is_wrapped and _is_only_a_verb(first_line):
        end = len(first_line)
        if below[:1].isalpha():
            return end, end + 1
        return end, end  # a list or a fence follows, and needs its line break

    for found in re.finditer(_PHRASE_END, text):
        if not found["skip"]:
            return found.span()
    return len(text), len(text)


def _is_only_a_verb(line: str) -> bool:
    return len(line) < 80 and re.fullmatch(_LEADING_VERB, strip_emphasis(line)) is not None


def _verb_meant(verb_match: re.Match[str], aside: str) -> Verb:
    """Choose the verb of a phrase, weighing any hedge, reservation or second verb in it."""
    verb = VERBS[verb_match[1].lower()]
    if verb_match.string == verb_match[1] and not aside:
        return verb
    phrase = verb_match.string.lower().replace("’", "'")
    after_verb = phrase[verb_match.end() :]
    if re.search(_HEDGE, phrase) or re.search(_HEDGE, aside.lower()):
        return "mixed"
    if _contradicts(verb, after_verb):
        return "mixed"
    if verb in ("agree", "concede", "withdraw") and re.search(_RESERVATION, after_verb):
        return "mixed"
    if verb == "agree" and re.match(_WITH_REFUTATION, after_verb):
        return "agree-with-refutation"
    return verb


def _contradicts(verb: Verb, after_verb: str) -> bool:
    """Tell whether another verb follows, or the same one negated."""
    for negation, word in re.findall(_LATER_VERB, after_verb):
        later = VERBS[word]
        means_the_same = later == verb or {later, verb} == {"withdraw", "concede"}
        if negation and means_the_same:
            return True
        if not negation and not means_the_same:
            return True
    return False


def _leading_verb_without_code(phrase: str) -> re.Match[str] | None:
    """Match the verb with the phrase's code hidden, so that `except` there is no reservation."""
    if "`" not in phrase:
        return None
    return re.match(_LEADING_VERB, strip_emphasis(blank_out_code(phrase)))


def blank_out_code(text: str) -> str:
    """Put a word without meaning in the place of each code span and code block."""
    return re.sub(f"{MASK}+", "code", masked_code(text, has_indented_code=False))


def _words_after(verb: str, text: str) -> str:
    """Find the reason in `agree, it is only the id`, where nothing marks the phrase's end."""
    found = re.search(verb, text, re.IGNORECASE)
    if not found:
        return ""
    rest = text_from(text, found.end()).lstrip(",;:.—– \n")
    return rest if has_words(rest) else ""


def _standard_phrase(verb_match: re.Match[str], as_written: str, aside: str) -> str:
    """Spell a stance phrase as `Verdict.text` has it, with a closing verb in lower case."""
    phrase = verb_match.string
    if len(phrase) == verb_match.end():
        before_verb = re.sub(r"^[^\w(]+", "", phrase[: verb_match.start(1)])
        shown = before_verb + verb_match[1].lower()
    elif as_written.startswith(("*", "_")):
        shown = phrase  # its emphasis may close only in the reason
    else:
        shown = as_written.strip()

    if "(" in aside:
        parenthesis = aside[: aside.index(")") + 1]
        return f"{parenthesis} {shown}"
    return shown


def _is_qualified(verb: Verb, verb_match: re.Match[str], reason: str) -> bool:
    if verb not in ("agree", "concede"):
        return False
    return not _is_plain_agreement(verb_match.string[verb_match.end() :], reason)


def _is_plain_agreement(ending: str, reason: str) -> bool:
    """Tell whether an agreement has no condition. `ending` is what follows the verb."""
    ending = _normalized(ending[:300])
    if is_read_by_the_user(ending):
        return True
    if ending and not _is_harmless(ending, holds_the_reason=not reason):
        return False
    has_condition = is_condition(reason) and is_condition(blank_out_code(reason[:_LONGEST_CODE]))
    return not has_condition


def _is_harmless(ending: str, holds_the_reason: bool) -> bool:
    """Tell whether the words after `agree` in a stance phrase leave it a plain agreement."""
    if "?" in ending or re.search("[⚠❌🤔]", ending):
        return False
    is_a_sentence = holds_the_reason and re.match(_SENTENCE, ending)
    if is_a_sentence or re.match(_GOES_ON, ending):
        return not re.search(_QUALIFIER, ending)
    return re.fullmatch(_HARMLESS, ending) is not None


def is_condition(text: str, anywhere_hedged: bool = False) -> bool:
    """Tell whether a text opens with a condition.

    With `anywhere_hedged`, a hedge anywhere in its first 300 characters counts too.
    """
    start = _normalized(text[:300])
    # Few reasons come near a condition, and the patterns are slow to compile.
    may_be_one = re.sub(r"^\W+", "", start).startswith(_condition_starts())
    if may_be_one and (re.match(_CONDITION, start) or re.match(_ONLY_A_CLAUSE, start)):
        return True
    return anywhere_hedged and re.search(rf"\b(?:{vocabulary.HEDGES})\b", start) is not None


@cache
def _condition_starts() -> tuple[str, ...]:
    entries = (*vocabulary.OPENING_CONDITIONS, *vocabulary.IF_WORDS, *HEDGES.split("|"))
    return tuple(entry.partition("(")[0] for entry in entries)


def _normalized(text: str) -> str:
    return comparable(strip_emphasis(text)).replace("’", "'")


_PART_LETTER = re.compile(r"[*_]*+\(?([a-z])\)[*_:]*+\s*+")


class Writer(NamedTuple):
    """Who wrote a round, where it stands, and how many rounds it could see."""

    who: Participant
    position: int
    seen: int


class _PartResponse(NamedTuple):
    part: str  # "a" for `P4a`; empty for the whole point
    response: Response


class ResponseReader:
    """Reads the responses of one round after another, against the points raised so far."""

    def __init__(self, points: Mapping[int, Point]) -> None:
        self.points = points
        self.stance_count = 0

    def read(self, entries: Sequence[Entry], writer: Writer) -> list[Response]:
        by_point: dict[int, list[_PartResponse]] = {}
        for entry in entries:
            if entry.kind != "response" or not entry.ids:
                continue
            verdict = _verdict_of(entry, entry.ids)
            for id_range in entry.ids.ranges:
                for number in self._numbers(id_range):
                    response = self._response(number, verdict, writer, entry.start)
                    by_point.setdefault(number, []).append(_PartResponse(id_range.part, response))
        return [_combined(parts) for parts in by_point.values()]

    def _numbers(self, id_range: IdRange) -> list[int]:
        """List the points in a range. When an end does not exist, only the ends are reported."""
        low, high = sorted((id_range.first, id_range.last))
        if low not in self.points or high not in self.points:
            self._count_stances(2)
            return sorted({low, high})
        self._count_stances(high - low + 1)
        return [number for number in range(low, high + 1) if number in self.points]

    def _count_stances(self, stances: int) -> None:
        self.stance_count += stances
        limits.check(self.stance_count, limits.STANCES, "stances")

    def _response(self, number: int, verdict: Verdict, writer: Writer, line: int) -> Response:
        """Turn a verdict on one point into a response, whose stance depends on its writer."""
        point = self.points.get(number)
        is_author = point is not None and point.author == writer.who
        stance = _stance(verdict.verb, is_author)
        # A condition makes only another model's `agree` mixed, never the author's or the user's.
        is_from_another_model = not is_author and not writer.who.is_user
        is_qualified = verdict.is_qualified and stance == "agree" and is_from_another_model
        if is_qualified:
            stance = "mixed"
        gives_up = stance == "withdraw" or verdict.verb == "agree-with-refutation"
        response = Response(
            point=number,
            round=writer.position,
            who=writer.who,
            stance=stance,
            phrase=verdict.phrase,
            reason=verdict.reason,
            text=verdict.text,
            line=line,
            gives_up=is_author and gives_up,
            is_qualified=is_qualified,
        )
        if point is None or not _could_see(writer, point):
            return response._replace(stance=None, fault="unknown-point", is_qualified=False)
        if stance is None:
            return response._replace(fault="no-verb")
        if stance in AUTHORS_VERBS and not is_author:
            return response._replace(stance=None, fault="not-author")
        if not verdict.reason:
            return response._replace(fault="no-reason")
        return response


def _could_see(writer: Writer, point: Point) -> bool:
    return point.round <= writer.seen or point.round == writer.position


def _stance(verb: Verb | None, is_author: bool) -> Stance | None:
    """Return the stance that a verb takes, which may depend on whose point it is."""
    if verb == "concede":
        return "withdraw" if is_author else "agree"
    if verb == "agree-with-refutation":
        return "agree" if is_author else "mixed"
    return verb


def _verdict_of(entry: Entry, ids: LeadingIds) -> Verdict:
    """Read an entry's verdict, with any stances that its nested lines give to parts."""
    verdict = read_verdict(entry.text)
    names_several_points = len(ids.ranges) > 1 or ids.first != ids.ranges[0].last
    if names_several_points or (verdict.verb and "\n" not in entry.text):
        return verdict
    if is_read_by_the_user(verdict.phrase):
        return verdict

    parts = list(_verdicts_on_parts(entry.text, ids.first))
    verbs = {part.verb for part in parts}
    if any(part.is_qualified for part in parts):
        verdict = verdict._replace(is_qualified=True)
    if not verbs or verbs == {verdict.verb}:
        return verdict
    if verdict.verb:
        return verdict._replace(verb="mixed")
    if len(verbs) > 1:
        return verdict._replace(verb="mixed", reason=entry.text)
    return verdict._replace(verb=verbs.pop(), reason=entry.text)


def _verdicts_on_parts(text: str, number: int) -> Iterator[Verdict]:
    """Read the verdicts of lines such as `P4a agree` and `(b) refute`."""
    for line in map(strip_bullet, text.split("\n")):
        ids = read_leading_ids(line)
        if ids and ids.first == number and ids.ranges[0].part:
            rest = ids.rest
        elif letter := _PART_LETTER.match(line):
            rest = line[letter.end() :]
        else:
            continue
        if starts_with_verb(rest):
            yield read_verdict(rest)


def _combined(parts: Sequence[_PartResponse]) -> Response:
    """Combine all that a round says about one point into one response."""
    responses = [response for _, response in parts]
    if len(responses) == 1:
        return responses[0]
    for response in responses:
        if response.stance is None:
            return response

    stance_on: dict[str, Stance | None] = {}
    texts = []
    for part, response in parts:
        stance = response.leniently().stance
        if stance_on.setdefault(part, stance) != stance:
            return response._replace(stance=None, fault="contradiction", is_qualified=False)
        texts.append(f"({part}) {response.text}" if part else response.text)

    reasons = [response.reason for response in responses if response.reason]
    combined = responses[0]._replace(
        reason="\n".join(dict.fromkeys(reasons)),
        text="\n".join(dict.fromkeys(texts)),
        gives_up=all(response.gives_up for response in responses),
        fault=None if reasons else "no-reason",
    )
    if len(set(stance_on.values())) > 1:
        return combined._replace(stance="mixed", is_qualified=False)
    if any(response.is_qualified for response in responses):
        return combined._replace(stance="mixed", is_qualified=True)
    return combined
