"""One response in the standard form: the verb first, and all of the model's words after it."""

import re
from typing import NamedTuple

from stage_discuss.markdown.lists import without_bullet
from stage_discuss.markdown.text import DASHES, has_words, strip_emphasis, title_text
from stage_discuss.protocol.ids import text_from
from stage_discuss.protocol.parse.verdicts import is_condition, read_verdict
from stage_discuss.protocol.vocabulary import VERBS
from stage_discuss.replies.words import standard_verb, without_agreement

_PIECE_END = re.compile(
    r"(?P<skip>`[^`\n]{0,200}+`|://|\.\w{1,8}:(?=\d)|\([^()\n]{1,80}+\)|[\"“「][^\"”」\n]{1,400}+(?=[\"”」]))"
    rf"|[:：。]|\s(?:[{DASHES}]{{1,2}}|→|->|=>|\|)(?=\s)|[—]|[.!](?=[*_`)]*+(?:\s|$))|\n"
    r"|(?<=[\"”」])(?=[*_]*+\s)|(?<=[\w)`?])\*\*(?=\s(?:\*\*)?\w)"
)
_LABEL = re.compile(r"(?i)[*_]*+(?:my )?(?:stance|position|verdict|response)[*_]*+[:：][*_]*+\s*+")
# These are ordinary words too, with which a title may start: `Hold prices in Redis`.
_ALSO_IN_TITLES = re.compile(
    r"(?i)\W*+(?:hold|maintain|withdraw) "
    r"(?!(?:for|until|on|off|pending|as|because|and|in|with|it)\b)\w"
)
_NO_TITLE = re.compile(r"(?i)agree|refut|\b(?:not sure|unsure|unclear|maybe|noted)\b")
_BOLD = r"\*\*([^*\n]{1,30})\*\*"
_MOST_TITLE_PIECES = 3
_LONGEST_ASIDE = 80


class _Split(NamedTuple):
    piece: str
    rest: str


def restated(text: str) -> str:
    """Put the verb first in what follows a response's IDs. An unreadable text stays as it is."""
    text = re.sub(r"^([*_]*)<([^<>\n,]{1,30})>", r"\1\2", text)
    text = _with_colon_after_bold_verb(text)
    first = _first_piece(text)
    is_read = read_verdict(text).verb is not None
    if is_read and not _ALSO_IN_TITLES.match(first.piece):
        return text
    if not is_read and (translated := _translated(text)):
        return translated
    return _without_leading_title(text) or text


def is_verdict(text: str) -> bool:
    """Whether a text has a verb that can be read, once it is restated."""
    return read_verdict(restated(text)).verb is not None


def _with_colon_after_bold_verb(text: str) -> str:
    """End the verb with a colon in `**Agree** It is so`, where a new sentence follows."""
    bold = re.match(rf"{_BOLD} (?=[A-Z][a-z ])", text)
    if bold and standard_verb(bold[1]) and bold[1][-1].isalpha():
        return f"{bold[1]}: {text[bold.end() :]}"
    return text


def _first_piece(text: str) -> _Split:
    """Split a text at the end of its first phrase."""
    for found in _PIECE_END.finditer(text[:1000]):
        if not found["skip"] and has_words(text[: found.start()]):
            rest = text_from(text, found.end())
            return _Split(text[: found.start()], re.sub(rf"^[*_]*+[:：{DASHES}→]\s++", "", rest))
    return _Split(text, "")


def _translated(text: str) -> str:
    """Put the standard verb before a leading synonym: `agree (ACCEPT): why`. Empty without one."""
    aside = re.match(r"\([^()\n]{1,80}\)[*_]*+\s*+[:：—–-]?[*_]*+\s*+", text)
    if aside and not standard_verb(aside[0].rstrip("*_:：—–- ")):
        return ""
    piece, rest = _first_piece(text)
    verb = standard_verb(piece)
    if not verb:
        piece, rest, verb = _before_a_comma(text, piece)
    if not verb:
        return ""
    own_words = re.sub(r"^\W+|[()（）]", " ", strip_emphasis(piece)).split()
    own = " ".join(
        word for word in own_words if word.lower() not in VERBS or verb == "partly agree"
    )
    phrase = f"{verb} ({own})" if own else verb
    gap = "" if rest.startswith("\n") else " "
    return f"{phrase}:{gap}{rest}".rstrip(": ")


def _before_a_comma(text: str, piece: str) -> tuple[str, str, str]:
    """The piece, the rest and the verb of `reject, it is slow` or `accept with changes`."""
    beside = without_agreement(piece)
    if beside and len(piece) < _LONGEST_ASIDE and is_condition(beside, anywhere_hedged=True):
        return piece, _first_piece(text).rest, "partly agree"
    comma = re.search("[,，、;；]", piece)
    if comma and (verb := standard_verb(piece[: comma.start()])):
        return piece[: comma.start()], text_from(text, comma.end()), verb
    return piece, "", ""


def _without_leading_title(text: str) -> str:
    """Move a title or a quotation out from before the verdict. Empty when none follows it."""
    rest = text
    titles = []
    for _ in range(_MOST_TITLE_PIECES):
        piece, rest = _first_piece(rest)
        is_quotation = re.match(r"[*_]*+[\"“「>]", piece)
        is_surely_a_title = is_quotation or (piece.startswith("**") and _is_bold_verb(rest))
        if not rest or (_NO_TITLE.search(piece) and not is_surely_a_title):
            return ""
        if is_condition(strip_emphasis(piece), anywhere_hedged=False) and len(piece.split()) < 4:
            return ""
        titles.append(title_text(piece))
        rest = without_bullet(rest.lstrip())
        if label := _LABEL.match(rest):
            titles.append("")
            rest = text_from(rest, label.end())
        if verdict := _clear_verdict(_with_colon_after_bold_verb(rest)):
            return _with_title(verdict, ": ".join(filter(None, titles)))
    return ""


def _is_bold_verb(text: str) -> bool:
    """Whether a text starts with a verdict that is in bold by itself."""
    bold = re.match(_BOLD, text)
    return bold is not None and bool(standard_verb(bold[1]))


def _clear_verdict(text: str) -> str:
    """The verdict after a title; empty for a sentence that merely opens with `Hold` or `Agreed`."""
    piece = _first_piece(text).piece
    verdict = read_verdict(text)
    if verdict.verb is None:
        return _translated(text)
    is_clear = standard_verb(piece) or verdict.verb == "mixed" or len(piece.split()) <= 4
    return verdict.text if is_clear and not _ALSO_IN_TITLES.match(piece) else ""


def _with_title(verdict: str, title: str) -> str:
    """Put a title in brackets before a verdict, or below it if that would change the reading."""
    title = title.removeprefix("(").removesuffix(")") if title.startswith("(") else title
    beside = f"({title}) {verdict}"
    plain = read_verdict(verdict)
    if read_verdict(beside)[:3] == plain[:3]:
        return beside
    return f"{verdict}\n\n{title}"
