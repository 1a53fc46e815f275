"""The start of a point or a response: its IDs, its stance phrase and its reason."""

import re
from typing import Literal, NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.text import DASHES, INVISIBLE, has_words, plain

# `concede` and `side` (agreeing with "the refutation") depend on whose point it is.
Verb = Literal["agree", "refute", "hold", "mixed", "withdraw", "maintain", "concede", "side"]

_MARKS = rf"[*_`\[\]{INVISIBLE}]*+"
_NUMBER = r"(\d{1,9}+)(?:([a-z])|\s?\(([a-z])\)|\.(\d\d?))?(?![^\W_]|['’]s)"
_FIRST = re.compile(rf"(?:[^\w\s>~\"'“‘(]{{1,3}} )?{_MARKS}P{_NUMBER}", re.IGNORECASE)
_NEXT = re.compile(
    rf"{_MARKS}(?:(?P<range>\s?(?:[{DASHES}~]|\.\.\.?|to|through)\s?{_MARKS}P|[{DASHES}](?=\d))"
    rf"|(?:\s?[,，、&/+]|,?\sand)\s*+{_MARKS}P){_NUMBER}",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(rf"{_MARKS}([ \t\xa0\u202f]*+(?:[:：.)|→]|->|[{DASHES}]++))?")
_LABEL = re.compile(
    r"(?:\([^()\n]{1,80}\)[*_]*+\s*+[:：—–-]?[*_]*+\s*+)?"
    r"(?:[*_]*+(?:stance|position|verdict)[*_]*+[:：][*_]*+\s*+)?",
    re.IGNORECASE,
)
_PHRASE_END = re.compile(
    r"(?P<skip>`[^`\n]{0,200}+`|://|\.\w{1,8}:(?=\d)|\b(?:e\.g|i\.e|vs)\.)"
    rf"|[:：。]|\s[{DASHES}]{{1,2}}(?=\s)|[.!](?=[*_`)\"”]*+(?:\s|$))"
    r"|(?=\n[ \t]*+(?:\n|[-*+] |\d{1,9}[.)] |```|~~~|[|>]))"
)
_VERBS: dict[str, Verb] = {
    "agree": "agree", "agreed": "agree", "agrees": "agree",
    "refute": "refute", "refuted": "refute", "refutes": "refute",
    "disagree": "refute", "disagreed": "refute", "disagrees": "refute",
    "hold": "hold", "held": "hold", "holding": "hold",
    "withdraw": "withdraw", "withdrawn": "withdraw",
    "concede": "concede", "conceded": "concede",
    "maintain": "maintain", "maintained": "maintain",
}  # fmt: skip
_DEGREES = (
    "partly|partially|partial|mostly|largely|mainly|broadly|generally|somewhat|tentatively"
    "|conditionally|provisionally|cautiously|weakly|probably|maybe|perhaps|almost|basically"
    "|essentially|in part|in principle|sort of|kind of"
)
_FILLERS = (
    "i|we|i'd|also|still|now|again|fully|strongly|completely|totally|entirely|firmly"
    "|respectfully|do|must|will|would|on|both|all|yes"
)
_HALF = "half|semi|lean|leaning|inclined to|tend to|only"
_LEADING = (
    rf"[^\w~<]*+(?:(?:{_FILLERS}|{_DEGREES}|{_HALF})[\s,-]++){{0,4}}"
    rf"({'|'.join(_VERBS)})(?![\w?-])"
)
_LEADING_VERB = re.compile(_LEADING, re.IGNORECASE)
_LATER_VERB = re.compile(
    r"((?:not|n't|never|no longer) (?:\w{1,20} )?)?"
    r"(?<![\w.-])(agreed?|refute|disagree|hold|withdraw|concede|maintain)(?![\w(-])"
)
_HEDGE = re.compile(rf"\b(?:{_DEGREES})\b|^\W*+(?:\w++ )?(?:{_HALF})\b")
# These qualify an agreement, but leave a refutation or a hold what it is.
_RESERVATION = re.compile(
    r"\b(?:but|except|however|unless|(?:al)?though|apart from|caveats?|reservations?"
    r"|not (?:on|with|about))\b|, not\b|^\W*+(?:if|only|provided|assuming|as long as|not)\b"
)
_REFUTATION = re.compile(r" with (?:\S++ ){0,5}?(?:refutation|rebuttal|objection)s?\b")
_MARK_RUN = re.compile(r"\*\*|\*|`|(?<!\w)__?|__?(?!\w)")


class Ref(NamedTuple):
    """`P4`, `P4a` (a part), or `P1–P4` (`last` is 4)."""

    first: int
    last: int
    part: str


class Lead(NamedTuple):
    """The IDs at the start of a text, and what follows them."""

    refs: tuple[Ref, ...]
    label: str  # the IDs as written, without marks
    separated: bool  # a colon, a dash or the like follows
    rest: str


class Said(NamedTuple):
    verb: Verb | None
    phrase: str
    reason: str
    text: str  # the phrase and the reason, in the standard shape


def read_lead(text: str) -> Lead | None:
    found = _FIRST.match(text)
    if not found:
        return None
    refs = [_ref(found)]
    while following := _NEXT.match(text, found.end()):
        found, ref = following, _ref(following)
        if found["range"]:
            refs[-1] = refs[-1]._replace(last=ref.first)
        else:
            refs.append(ref)
            limits.check(len(refs), limits.POINTS, "points")
    separator = _SEPARATOR.match(text, found.end())
    assert separator
    label = re.sub(r"^[^pP]+|[][]", "", plain(text[: found.end()]))
    separated = bool(separator[1]) or separator.end() > found.end()
    return Lead(tuple(refs), label.replace("p", "P"), separated, _after(text, separator.end()))


def _ref(found: re.Match[str]) -> Ref:
    number, *parts = found.groups()[-4:]
    return Ref(int(number), int(number), "".join(filter(None, parts)).lower())


def _after(text: str, cut: int) -> str:
    """`text` from `cut` on, with emphasis that spans the cut opened again or closed."""
    opened: list[str] = []
    for run in _MARK_RUN.findall(text, max(0, cut - 400), cut):
        if run in opened:
            opened.remove(run)
        else:
            opened.append(run)
    rest = text[cut:]
    while opened and rest.startswith(opened[-1]):
        rest = rest[len(opened.pop()) :]
    return "".join(run for run in opened if run in rest) + rest.lstrip(" \t\xa0\u202f")


def starts_with_verb(text: str) -> bool:
    return _LEADING_VERB.match(plain(_unlabelled(text[:200])[1])) is not None


def _unlabelled(text: str) -> tuple[str, str]:
    """Split off an aside before the verb, as in `P1 (the cache key): agree`."""
    label = _LABEL.match(text)
    assert label
    if not label[0] or _LATER_VERB.search(label[0].lower()):
        return "", text
    return label[0], text[label.end() :]


def read_said(text: str) -> Said:
    """Read what follows a response's IDs. The phrase alone decides, never the reason."""
    aside, text = _unlabelled(text.strip())
    text = re.sub(r"^`([^`\n]*+)`", r"\1", text)
    stop, resume = _phrase_end(text)
    phrase, reason = plain(text[:stop]), _after(text, resume)
    leading = _LEADING_VERB.match(phrase)
    if not leading:
        return Said(None, phrase, reason.strip(), aside + text)
    verb = _verb(leading, aside.lower())
    shown = re.sub(r"^[^\w(]+", "", phrase[: leading.start(1)]) + leading[1].lower()
    if len(phrase) > leading.end():  # more than the verb: keep the writer's own marks
        shown = phrase if text.startswith(("*", "_")) else text[:stop].strip()
    if "(" in aside:
        shown = f"{aside[: aside.index(')') + 1]} {shown}"
    if has_words(reason) or "```" in reason:
        gap = "" if reason.startswith("\n") else " "
        return Said(verb, phrase, reason.strip(), f"{shown}:{gap}{reason}")
    follows = re.search(rf"(?i){leading[1]}", text)
    reason = _after(text, follows.end()).lstrip(",;:.—– \n") if follows else ""
    return Said(verb, phrase, reason if has_words(reason) else "", aside + text)


def _phrase_end(text: str) -> tuple[int, int]:
    first, newline, more = text.partition("\n")
    wraps = not newline or more.lstrip()[:1].islower()
    if not wraps and len(first) < 80 and _LEADING_VERB.fullmatch(plain(first)):
        return len(first), len(first) + more[:1].isalpha()
    for found in _PHRASE_END.finditer(text):
        if not found["skip"]:
            return found.span()
    return len(text), len(text)


def _verb(leading: re.Match[str], aside: str) -> Verb:
    verb = _VERBS[leading[1].lower()]
    phrase = leading.string.lower().replace("’", "'")
    after = phrase[leading.end() :]
    if _HEDGE.search(phrase) or _HEDGE.search(aside):
        return "mixed"
    for negated, word in _LATER_VERB.findall(after):
        same = _VERBS[word] == verb or {_VERBS[word], verb} == {"withdraw", "concede"}
        if same == bool(negated):
            return "mixed"
    if verb in ("agree", "concede", "withdraw") and _RESERVATION.search(after):
        return "mixed"
    return "side" if verb == "agree" and _REFUTATION.match(after) else verb
