"""The words that have a meaning in a stored round, and what each stance does. They are frozen."""

from typing import Literal, NamedTuple

Stance = Literal["agree", "refute", "hold", "mixed", "withdraw", "maintain"]
Effect = Literal["supports", "opposes", "doubts", "gives up"]


class Traits(NamedTuple):
    """One row of the table of stances."""

    effect: Effect
    is_authors_only: bool = False
    is_a_verb: bool = True  # it can be written, and chosen by its first letter


STANCES: dict[Stance, Traits] = {
    "agree": Traits("supports"),
    "refute": Traits("opposes"),
    "hold": Traits("doubts"),
    "mixed": Traits("doubts", is_a_verb=False),
    "maintain": Traits("supports", is_authors_only=True),
    "withdraw": Traits("gives up", is_authors_only=True),
}


def stances_that(*effects: Effect) -> tuple[Stance, ...]:
    """List the stances that have any of these effects."""
    return tuple(name for name, traits in STANCES.items() if traits.effect in effects)


DOUBTS = stances_that("doubts")
CHALLENGES = stances_that("opposes", "doubts")
AUTHORS_VERBS = tuple(name for name, traits in STANCES.items() if traits.is_authors_only)
ANYONES_VERBS = tuple(
    name for name, traits in STANCES.items() if traits.is_a_verb and not traits.is_authors_only
)


# What `concede` and `agree-with-refutation` mean depends on whose point it is.
Verb = Stance | Literal["concede", "agree-with-refutation"]
SectionKind = Literal["responses", "points", "questions", "answers", "context", "other"]

# --- The stance phrase ---

VERBS: dict[str, Verb] = {
    "agree": "agree", "agreed": "agree", "agrees": "agree",
    "refute": "refute", "refuted": "refute", "refutes": "refute",
    "disagree": "refute", "disagreed": "refute", "disagrees": "refute",
    "hold": "hold", "held": "hold", "holding": "hold",
    "withdraw": "withdraw", "withdrawn": "withdraw",
    "concede": "concede", "conceded": "concede",
    "maintain": "maintain", "maintained": "maintain",
}  # fmt: skip

# The forms that count as a second verb, later in a stance phrase.
LATER_VERBS = "agreed?|refute|disagree|hold|withdraw|concede|maintain"

# These may stand before a verb, and change nothing.
FILLERS = (
    "i|we|i'd|also|still|now|again|fully|strongly|completely|totally|entirely|firmly"
    "|respectfully|do|must|will|would|on|both|all|yes"
)

# These make a stance mixed, wherever in the phrase they stand.
HEDGES = (
    "partly|partially|partial|mostly|largely|mainly|broadly|generally|somewhat|tentatively"
    "|conditionally|provisionally|cautiously|weakly|probably|maybe|perhaps|almost|basically"
    "|essentially|in part|in principle|sort of|kind of"
)

# These make it mixed only at the start of the phrase.
LEADING_HEDGES = "half|semi|lean|leaning|inclined to|tend to|only"

# These qualify an agreement, but leave a refutation or a hold what it is.
RESERVATIONS = (
    "but|except|however|unless|(?:al)?though|apart from|caveats?|reservations?"
    "|not (?:on|with|about)"
)

# These do the same, but only right after the verb.
CONDITIONS = "if|only|provided|assuming|as long as|not"

# After `agree with`, these mean the challenge and not the point.
REFUTATIONS = "refutation|rebuttal|objection"

# --- Whether an agreement is plain ---

# Only these, and the next list, may follow `agree` without making it mixed.
HARMLESS_ENDINGS = (
    r"with rounds? \d+", "with you", "with this", "with that", "with it", "with the point",
    "with this point", "with the claim", "as written", "as stated", "fully", "in full",
    "completely", "entirely", "strongly", "now", "too", "again", "still", "ok", "yes",
    "changed my mind", "i changed my mind", "unchanged", "verified", "confirmed", "reproduced",
)  # fmt: skip

# A model's own word for `agree`, which `add` keeps in brackets.
KEPT_AGREEMENTS = (
    "accept|accepted|concur|endorse|support|confirm|confirmed|approve|approved"
    "|同意|赞同|赞成|完全同意|同意する|同意します|賛成|동의|동의함|동의합니다|찬성"
    "|de acuerdo|estoy de acuerdo|acepto|d'accord|je suis d'accord|accepté"
    "|zustimmung|zustimmen|stimme zu|ich stimme zu|einverstanden|concordo|de acordo"
    "|согласен|согласна|согласие|принимаю"
)

# After `agree`, these lead into a reason. It is harmless unless a condition or a verdict follows.
GOING_ON = "and|because|since"

# `agree, the …` leads into a reason too, with any of these words, if no other reason follows.
SUBJECTS = "the|a|an|it|it's|this|that|that's|there|they|we|i|both"

# A reason that opens with one of these makes an agreement mixed. No ordinary reason opens so.
OPENING_CONDITIONS = (
    "only if", "only when", "only for", "only with", "only after", "only insofar",
    r"provided(?= (?:that|we|you|it|the|this)\b)", "assuming",
    "as long as", "so long as", "insofar as", "to the extent", "on condition", "on the condition",
    "conditional on", "contingent on", "subject to",
    r"except(?= (?:for|that|when|where|in|on|the)\b)",
    "but", "however(?=,)", "in part", "in principle", "with changes",
    "with conditions", "with reservations", "with caveats", "with amendments",
    "with modifications", "with a caveat", "with one caveat", "with the caveat",
    "with one change", "with one condition", "with one exception",
    "前提是", "仅当", "但", "条件是", "部分同意",
    "ただし", "条件付き",
    "다만", "단,", "조건부",
    "solo si", "sólo si", "siempre que", "pero", "en parte", "parcialmente", "con reservas",
    "seulement si", "à condition", "sous réserve", "en partie", "partiellement",
    "nur wenn", "sofern", "aber", "vorausgesetzt", "teilweise", "unter vorbehalt",
    "apenas se", "somente se", "em parte", "com ressalvas",
    "только если", "при условии", "но", "частично",
)  # fmt: skip

# So does one of these, if no main clause follows: `if it is cold, it is slow` is a reason.
IF_WORDS = ("if", "unless", "如果", "もし", "만약", "wenn", "если")

# --- What the tool itself writes ---

# The reason that the tool writes for a ruling without a message.
BARE_RULING = "the user's ruling."

# In brackets after a verb: the user chose that verb, so nothing after it counts.
READ_BY_THE_USER = "read by the user"

# --- Sections and tables ---

# The title of each kind of section, in lower case. The first that fits counts.
SECTION_TITLES: dict[SectionKind, str] = {
    "answers": r"(answers?|(responses?|replies) to .*questions?)\b.*",
    "responses": r"(my )?(responses?|replies)( (to|on|for) .*| ?[(-].*)?",
    "points": r"(my )?((new|additional|further|opening) points?\b.*|points?( ?\(.*)?)",
    "questions": r"(my |open |new |further |remaining |follow-up )?questions?\b.*",
    "context": r"context",
}

# A line without `#` is a section's title only when it can be nothing else.
BARE_SECTION = (
    r"(?:R(?i:esponses)(?: to Rounds? \d[\d –-]{0,9})?|N(?i:ew points)|P(?i:oints)"
    r"|Q(?i:uestions(?: for (?:the )?\w+(?: \w+)?)?)|A(?i:nswers(?: to [\w'’ ]{1,30})?))"
)

# The headers of table columns, in lower case.
STANCE_COLUMNS = ("stance", "position", "verdict", "response", "answer")
TEXT_COLUMNS = ("reason", "reasons", "reasoning", "rationale", "why", "claim", "point", "text", "")

# --- Questions to the user, and successors ---

# The start of the title of a section whose every item is a question to the user.
USER_QUESTIONS_TITLE = r"(?:[\w -]*questions? (?:for|to) (?:the )?user|for the user$)\b"

# With a colon, these make any item a question to the user.
TO_THE_USER = "(?:questions? )?(?:for|to) (?:the )?user|user"

# A point that starts with one of these and an ID is that point's successor.
REPLACES = "replaces|amends|supersedes"
REPLACING = "replacing|amending|superseding"

# --- Empty lists ---

# A list item that says there is nothing to list.
NONE_PHRASES = (
    "none|nothing|n/a|no (?:new |further |more )?(?:points|questions)"
    "|无|没有|暂无|なし|特になし|ありません|없음|없습니다|ninguno|ninguna|aucun|aucune|keine"
    "|nenhum|nenhuma|нет"
)
FOR_NOW = "new|further|yet|from me|for now|this round|at this time"
NOTHING = (
    rf"(?:none|nothing)(?: (?:{FOR_NOW}))*"
    rf"|no (?:new |further |more )?(?:points|questions) [\w ]{{1,30}}|{NONE_PHRASES}"
)

# In a list of participants, these name nobody.
NOBODY = ("", "none", "none yet", "nobody", "tbd", "user", "the user", "-")
