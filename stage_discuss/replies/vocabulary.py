"""The words that `add` accepts from a chat. This file holds data only.

`add` writes the standard word, so a stored round never needs these.
"""

from stage_discuss.protocol.vocabulary import KEPT_AGREEMENTS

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
