"""A model's own words for a verb or a heading, and a response restated with the standard verb."""

import re
from functools import cache
from typing import NamedTuple

from stage_discuss.markdown.lists import strip_bullet
from stage_discuss.markdown.text import (
    DASHES,
    comparable,
    has_words,
    is_unspaced,
    strip_emphasis,
    title_text,
)
from stage_discuss.protocol.headings import section_name
from stage_discuss.protocol.ids import ID, read_leading_ids, text_from
from stage_discuss.protocol.stances import is_condition, read_verdict
from stage_discuss.protocol.vocabulary import FILLERS, HEDGES, KEPT_AGREEMENTS, VERBS

# What models write for each verb. The whole stance phrase must be one of these.
VERB_SYNONYMS = {
    "agree": KEPT_AGREEMENTS,
    "partly agree": "partial|partial agreement|mixed|qualified agreement|conditional"
    "|部分同意|有条件同意|基本同意|一部同意|条件付き同意|부분 동의|조건부 동의"
    "|parcialmente de acuerdo|partiellement d'accord|teilweise zustimmung|concordo parcialmente"
    "|частично согласен",
    "refute": "reject|rejected|dispute|oppose|object|challenge|rebut"
    "|反驳|反对|不同意|驳回|反論|反対|반박|반대|비동의"
    "|refuto|refutar|en desacuerdo|no estoy de acuerdo|rechazo|pas d'accord|je réfute|réfute|réfuté"
    "|widerspruch|widerspreche|widerlegt|ablehnung|discordo|не согласен|опровергаю|возражаю",
    "hold": "defer|deferred|undecided|unsure|abstain|on hold"
    "|保留|暂缓|待定|搁置|보류|유보|en espera|pendiente|en attente|en suspens"
    "|offen|zurückgestellt|enthaltung|em espera|pendente|воздерживаюсь|воздержусь"
    "|пока воздержусь|отложить",
    "maintain": "defend|stand by|坚持|维持|維持|유지|mantengo|je maintiens|maintiens"
    "|beibehalten|halte fest|mantenho|настаиваю",
    "withdraw": "retract|retracted|撤回|철회|retiro|je retire|retire"
    "|zurückgezogen|ziehe zurück|отзываю|снимаю",
}

# What models write for each standard heading.
SECTION_SYNONYMS = {
    "Responses": "verdicts|stances|my stances|回应|回复|答复|応答|回答"
    "|응답|답변|respuestas|réponses"
    "|antworten|stellungnahmen|respostas|ответы",
    "New points": "new claims|新观点|新论点|新要点|观点"
    "|新しい論点|新規論点|論点|새 논점|새로운 논점|논점"
    "|nuevos puntos|puntos nuevos|nouveaux points|neue punkte"
    "|novos pontos|новые пункты|новые тезисы",
    "Questions for the other side": "向对方提问|给对方的问题"
    "|相手への質問|상대방에게 질문|상대에게 질문"
    "|preguntas para la otra parte|questions pour l'autre partie|fragen an die gegenseite"
    "|perguntas para o outro lado|вопросы другой стороне"
    "|问题|質問|질문|preguntas|fragen|perguntas|вопросы",
    "Questions for the user": "向用户提问|给用户的问题|ユーザーへの質問|사용자에게 질문"
    "|preguntas para el usuario|questions pour l'utilisateur|fragen an den nutzer"
    "|perguntas para o usuário|вопросы пользователю",
}

ROUND_WORDS = "ラウンド|라운드|ronda|tour|manche|runde|rodada|раунд"
EVIDENCE_LABELS = (
    "evidence|证据|根拠|証拠|근거|증거|evidencia|preuve|beleg|evidência|доказательство"
)

# In a table's header, these mark the writer's own stance.
OWN_COLUMNS = "my|mine|new|now|current|updated|revised|after|this round"


_ROUND_TITLE = re.compile(
    rf"(?i)(\W*+)(?:(?:{ROUND_WORDS}) ?(\d{{1,9}})|[第제] ?(\d{{1,9}}) ?(?:[轮輪回]|{ROUND_WORDS}))"
)
_VERB_FIRST = re.compile(
    rf"(?i)[^\w>~\"“]{{0,6}}+(?P<phrase>(?:(?:i|{HEDGES}) ){{0,2}}(?P<verb>[^\W\d]++))"
    rf"[*_]*+(?: with| on| to)?[*_:]*+ (?=[*_]*+{ID})"
)
_AFTER_IDS = rf"[*_]*+(?:$|\(|[{DASHES}]|,|because |since )"


class VerbFirst(NamedTuple):
    """A response such as `Agree with P1: why`, put in the usual order."""

    text: str
    dropped: str  # what stood between the verb and the IDs


def standard_verb(phrase: str) -> str:
    """Look up the verb that a whole phrase means, as `ACCEPT` or `同意（agree）` does."""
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


def words_beside_agree(phrase: str) -> str | None:
    """Return what a phrase has beside a synonym of `agree`; None when it has no such word."""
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
    """Look up the standard title for a section's other name; empty for any other text."""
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


def space_id_from_verb(text: str) -> str:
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
    if not (ids.has_separator and ends_the_phrase) and not re.match(_AFTER_IDS, ids.rest):
        return None
    is_qualified = ids.rest.startswith(("(", ","))
    gap = " " if is_qualified else ": "
    restated = f"{ids.label} {found['phrase']}{gap}{ids.rest}".replace(" ,", ",", 1)
    return VerbFirst(restated.rstrip(": "), text[found.end("phrase") : found.end()])


_PIECE_END = (
    r"(?P<skip>`[^`\n]{0,200}+`|://|\.\w{1,8}:(?=\d)|\([^()\n]{1,80}+\)|[\"“「][^\"”」\n]{1,400}+(?=[\"”」]))"
    rf"|[:：。]|\s(?:[{DASHES}]{{1,2}}|→|->|=>|\|)(?=\s)|[—]|[.!](?=[*_`)]*+(?:\s|$))|\n"
    r"|(?<=[\"”」])(?=[*_]*+\s)|(?<=[\w)`?])\*\*(?=\s(?:\*\*)?\w)"
)
_LABEL = r"(?i)[*_]*+(?:my )?(?:stance|position|verdict|response)[*_]*+[:：][*_]*+\s*+"
# These are ordinary words too, with which a title may start: `Hold prices in Redis`.
_ALSO_IN_TITLES = re.compile(
    r"(?i)\W*+(?:hold|maintain|withdraw) "
    r"(?!(?:for|until|on|off|pending|as|because|and|in|with|it)\b)\w"
)
_NO_TITLE = r"(?i)agree|refut|\b(?:not sure|unsure|unclear|maybe|noted)\b"
_BOLD = r"\*\*([^*\n]{1,30})\*\*"
_MOST_TITLE_PIECES = 3
_LONGEST_ASIDE = 80


class _Split(NamedTuple):
    piece: str
    rest: str


def restated(text: str) -> str:
    """Put the verb first in what follows a response's IDs. An unreadable text stays as it is."""
    text = re.sub(r"^([*_]*)<([^<>\n,]{1,30})>", r"\1\2", text)
    text = _add_colon_after_bold_verb(text)
    is_read = read_verdict(text).verb is not None
    if is_read and not _may_be_a_title(text):
        return text
    if not is_read and (translated := _translate_verb(text)):
        return translated
    return _move_leading_title(text) or text


def _may_be_a_title(text: str) -> bool:
    """Tell whether a text's first phrase opens with a verb that is an ordinary word too."""
    return bool(_ALSO_IN_TITLES.match(text) and _ALSO_IN_TITLES.match(_first_piece(text).piece))


def is_verdict(text: str) -> bool:
    """Tell whether a text has a verb that can be read, once it is restated."""
    return read_verdict(restated(text)).verb is not None


def _add_colon_after_bold_verb(text: str) -> str:
    """End the verb with a colon in `**Agree** It is so`, where a new sentence follows."""
    bold = re.match(rf"{_BOLD} (?=[A-Z][a-z ])", text)
    if bold and standard_verb(bold[1]) and bold[1][-1].isalpha():
        return f"{bold[1]}: {text[bold.end() :]}"
    return text


def _first_piece(text: str) -> _Split:
    """Split a text at the end of its first phrase."""
    for found in re.finditer(_PIECE_END, text[:1000]):
        if not found["skip"] and has_words(text[: found.start()]):
            rest = text_from(text, found.end())
            return _Split(text[: found.start()], re.sub(rf"^[*_]*+[:：{DASHES}→]\s++", "", rest))
    return _Split(text, "")


def _translate_verb(text: str) -> str:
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
    """Split `reject, it is slow` or `accept with changes` into phrase, reason and verb."""
    beside = words_beside_agree(piece)
    if beside and len(piece) < _LONGEST_ASIDE and is_condition(beside, anywhere_hedged=True):
        return piece, _first_piece(text).rest, "partly agree"
    comma = re.search("[,，、;；]", piece)
    if comma and (verb := standard_verb(piece[: comma.start()])):
        return piece[: comma.start()], text_from(text, comma.end()), verb
    return piece, "", ""


def _move_leading_title(text: str) -> str:
    """Move a title or a quotation out from before the verdict. Empty when none follows it."""
    rest = text
    titles = []
    for _ in range(_MOST_TITLE_PIECES):
        piece, rest = _first_piece(rest)
        is_quotation = re.match(r"[*_]*+[\"“「>]", piece)
        is_surely_a_title = is_quotation or (piece.startswith("**") and _is_bold_verb(rest))
        if not rest or (re.search(_NO_TITLE, piece) and not is_surely_a_title):
            return ""
        if is_condition(strip_emphasis(piece), anywhere_hedged=False) and len(piece.split()) < 4:
            return ""
        titles.append(title_text(piece))
        rest = strip_bullet(rest.lstrip())
        if label := re.match(_LABEL, rest):
            titles.append("")
            rest = text_from(rest, label.end())
        if verdict := _clear_verdict(_add_colon_after_bold_verb(rest)):
            return _attach_title(verdict, ": ".join(filter(None, titles)))
    return ""


def _is_bold_verb(text: str) -> bool:
    """Tell whether a text starts with a verdict that is in bold by itself."""
    bold = re.match(_BOLD, text)
    return bold is not None and bool(standard_verb(bold[1]))


def _clear_verdict(text: str) -> str:
    """Read the verdict after a title; empty for a sentence that merely opens with `Hold`."""
    piece = _first_piece(text).piece
    verdict = read_verdict(text)
    if verdict.verb is None:
        return _translate_verb(text)
    is_clear = standard_verb(piece) or verdict.verb == "mixed" or len(piece.split()) <= 4
    return verdict.text if is_clear and not _ALSO_IN_TITLES.match(piece) else ""


def _attach_title(verdict: str, title: str) -> str:
    """Put a title in brackets before a verdict, or below it if that would change the reading."""
    title = title.removeprefix("(").removesuffix(")") if title.startswith("(") else title
    beside = f"({title}) {verdict}"
    plain = read_verdict(verdict)
    if read_verdict(beside)[:3] == plain[:3]:
        return beside
    return f"{verdict}\n\n{title}"
