"""The words that the protocol gives a meaning to. This file holds data only."""

from typing import Literal

# What `concede` and `agree-with-refutation` mean depends on whose point it is.
Verb = Literal[
    "agree", "refute", "hold", "mixed", "withdraw", "maintain", "concede", "agree-with-refutation"
]
SectionKind = Literal["responses", "points", "questions", "answers", "context", "other"]

VERBS: dict[str, Verb] = {
    "agree": "agree", "agreed": "agree", "agrees": "agree",
    "refute": "refute", "refuted": "refute", "refutes": "refute",
    "disagree": "refute", "disagreed": "refute", "disagrees": "refute",
    "hold": "hold", "held": "hold", "holding": "hold",
    "withdraw": "withdraw", "withdrawn": "withdraw",
    "concede": "concede", "conceded": "concede",
    "maintain": "maintain", "maintained": "maintain",
}  # fmt: skip

# The reason that the tool writes for a ruling without a message.
BARE_RULING = "the user's ruling."

# The rest are alternatives of a regular expression.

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

# The same, but only right after the verb.
CONDITIONS = "if|only|provided|assuming|as long as|not"

REFUTATIONS = "refutation|rebuttal|objection"

# A list item that says there is nothing to list.
NOTHING = (
    r"(?:none|nothing)(?: (?:new|further|yet|from me|for now|this round|at this time))*"
    r"|n/a|no (?:new |further |more )?(?:points|questions)(?: [\w ]{1,30})?"
)

# The title of each kind of section, in lower case. The first that fits counts.
SECTION_TITLES: dict[SectionKind, str] = {
    "answers": r"(answers?|(responses?|replies) to .*questions?)\b.*",
    "responses": r"(my )?(responses?|replies)( (to|on|for) .*| ?[(-].*)?",
    "points": r"(my )?((new|additional|further|opening) points?\b.*|points?( ?\(.*)?)",
    "questions": r"(my |open |new |further |remaining |follow-up )?questions?\b.*",
    "context": r"context",
}

# The start of the title of a section whose every item is a question to the user.
USER_QUESTIONS_TITLE = r"(?:[\w -]*questions? (?:for|to) (?:the )?user|for the user$)\b"

# With a colon, these make any item a question to the user.
TO_THE_USER = "(?:questions? )?(?:for|to) (?:the )?user|user"

# A point that starts with one of these and an ID is that point's successor.
REPLACES = "replaces|amends|supersedes"
REPLACING = "replacing|amending|superseding"

# A line without `#` is a section's title only when it can be nothing else.
BARE_SECTION = (
    r"(?:R(?i:esponses)(?: to Rounds? \d[\d –-]{0,9})?|N(?i:ew points)|P(?i:oints)"
    r"|Q(?i:uestions(?: for (?:the )?\w+(?: \w+)?)?)|A(?i:nswers(?: to [\w'’ ]{1,30})?))"
)

# The headers of table columns, in lower case.
STANCE_COLUMNS = ("stance", "position", "verdict", "response", "answer")
TEXT_COLUMNS = ("reason", "reasons", "reasoning", "rationale", "why", "claim", "point", "text", "")

# In a list of participants, these name nobody.
NOBODY = ("", "none", "none yet", "nobody", "tbd", "user", "the user", "-")
