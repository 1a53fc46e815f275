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
    r"|无|没有|暂无|なし|特になし|ありません|없음|없습니다|ninguno|ninguna|aucun|aucune|keine"
    r"|nenhum|nenhuma|нет"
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

# Only these may follow `agree` without making it mixed. A synonym in brackets may too.
READ_BY_THE_USER = "read by the user"
HARMLESS_ENDINGS = (
    r"with rounds? \d+", "with you", "with this", "with that", "with it", "with the point",
    "with this point", "with the claim", "as written", "as stated", "fully", "in full",
    "completely", "entirely", "strongly", "now", "too", "again", "still", "ok", "yes",
    "changed my mind", "i changed my mind", "unchanged", "verified", "confirmed", "reproduced",
)  # fmt: skip

# After `agree`, these lead into a reason. It is harmless unless a condition or a verdict follows.
GOING_ON = "and|because|since"

# The same for a comma and a sentence that starts with one of these, when no other reason follows.
SUBJECTS = "the|a|an|it|it's|this|that|that's|there|they|we|i|both"

# A reason that opens with one of these makes an agreement mixed.
OPENING_CONDITIONS = (
    "if", "only if", "only when", "only for", "only on", "only in", "only with", "only as",
    "only after", "only once", "only to", "only insofar", "provided", "providing", "assuming",
    "as long as", "so long as", "insofar as", "to the extent", "on condition", "on the condition",
    "conditional on", "contingent on", "subject to", "pending", "unless", "except", "but",
    "however", "although", "though", "apart from", "in part", "in principle", "with changes",
    "with conditions", "with reservations", "with caveats", "with amendments",
    "with modifications", "with a caveat", "with one caveat", "with the caveat",
    "with one change", "with one condition", "with one exception",
    "如果", "前提是", "只要", "仅当", "但", "条件是", "部分同意",
    "ただし", "もし", "条件付き", "部分的",
    "만약", "다만", "단,", "조건부", "부분적",
    "si", "solo si", "sólo si", "siempre que", "pero", "en parte", "parcialmente", "con reservas",
    "seulement si", "à condition", "sous réserve", "mais", "en partie", "partiellement",
    "wenn", "nur wenn", "falls", "sofern", "aber", "vorausgesetzt", "teilweise", "unter vorbehalt",
    "desde que", "apenas se", "somente se", "mas", "em parte", "com ressalvas",
    "если", "только если", "при условии", "но", "частично",
)  # fmt: skip

# A later sentence of a reason that starts with one of these may take the agreement back.
TURNS = (
    "but|however|that said|yet|still,|nevertheless|except|though|although"
    "|但|不过|しかし|ただし|하지만|그러나"
    "|pero|sin embargo|mais|cependant|aber|allerdings|mas|porém|но|однако"
)

# The rest is for replies only. `add` writes the standard word, so a stored round never needs it.

# What models write for each verb. The whole stance phrase must be one of these.
VERB_SYNONYMS = {
    "agree": "accept|accepted|concur|endorse|support|confirm|confirmed|approve|approved"
    "|同意|赞同|赞成|完全同意|同意する|同意します|賛成|동의|동의함|동의합니다|찬성"
    "|de acuerdo|estoy de acuerdo|acepto|d'accord|je suis d'accord|accepté"
    "|zustimmung|zustimmen|stimme zu|ich stimme zu|einverstanden|concordo|de acordo"
    "|согласен|согласна|согласие|принимаю",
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

# How a chat's closing offer starts.
OFFERS = (
    "(?:would|do) you (?:like|want) me ", "would you like (?:a|an|the next) ", "want me to ",
    "shall i ", "(?:just |please )?let me know(?:[.!]| (?:if|when|what|how) you| if (?:there|any))",
    "(?:is there )?anything else(?:\\?| i can| you)", "(?:i )?hope (?:this|that) helps",
    "feel free to (?:ask|paste|send|share|reach)",
    "(?:i'm |i am )?happy to (?:help|expand|elaborate|draft|write|sketch|continue|go deeper)",
    "if you(?:'d| would)? (?:like|want),? (?:i can|me to)",
    "(?:you can |please )?(?:now |just )?(?:paste|append|copy) (?:this|that|it|the above|the round)"
    "(?: round)? (?:in|back|to)",
    "(?:that's|that is|that concludes) (?:my |the )?round",
    "如果需要，我可以", "如果你愿意，我可以", "需要我", "必要であれば", "ご希望であれば",
    "원하시면", "필요하시면",
    "quieres que ", "si quieres, puedo", "voulez-vous que je", "veux-tu que je",
    "n'hésitez pas", "souhaitez-vous que je",
    "soll ich ", "möchtest du, dass ich", "quer que eu",
    "se quiser, posso", "если хотите, (?:я )?могу", "хотите, я ",
)  # fmt: skip
