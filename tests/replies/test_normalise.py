import json
import random
import re
from pathlib import Path

import pytest
from support import (
    ANSWER,
    MARK,
    OPENING,
    Terminal,
    discuss,
    discussion,
    put,
    refusal,
    rules_found,
    seeds,
    stances,
    text,
)

from stage_discuss import DiscussError, add, handoff, note, status
from stage_discuss.protocol import vocabulary as stored
from stage_discuss.protocol.parse import parse
from stage_discuss.replies import split, words
from stage_discuss.replies.normalise import restate

SECOND = "\n- P2 refute: billing."
OPENINGS = (
    "Let me know if you", "Happy to help", "You said:", "Would you like me to", "Hope this helps",
    "Anything else", "Feel free to ask", "Shall I", "Copy that", "Retry", "The maintainer said:",
)  # fmt: skip
PROSE = ("measure", "the", "cache", "before", "each", "deploy", "with", "changes", "en", "partie")


@pytest.fixture
def path():
    path = discussion(OPENING)
    handoff()
    return path


def stance_of(line):
    body = restate(f"### Responses\n{line}", {1, 2}, "Critic").text
    return stances(parse(text(OPENING, f"B:{body}")).rounds[1]).get(1)


@pytest.mark.parametrize("seed", seeds(40))
def test_ordinary_prose_survives_in_every_part(path, seed):
    rng = random.Random(seed)
    sentences = []

    def prose():
        sentences.append(
            f"{rng.choice(OPENINGS)} {' '.join(rng.sample(PROSE, 4))} x{len(sentences)}."
        )
        return sentences[-1]

    parts = [
        "## Round 2 — Critic (web chat)",
        f"{prose()}\n\n### Context\n{prose()}",
        f"### Responses\n- P1 hold: {prose()}\n{prose()}\n- P2 refute: {prose()}\n\n{prose()}",
        f"### New points\n- P3: {prose()}{MARK}\n\n  {prose()}\n\n{prose()}",
    ]
    ending = rng.choice(
        ["### Notes\n{}", "### Questions\n- {}", "{} See P1.", "### Notes\n- a\n{}"]
    )
    written = add(None, "\n\n".join([*parts, ending.format(prose())]), dry_run=True).round.text
    assert [sentence for sentence in sentences if sentence not in written] == []


def test_no_other_suffix_closes_a_point():
    rng = random.Random(0)
    words = [*PROSE, "部分", "조건부", "teilweise", "для", "Round", "P2", "scope", "?"]
    for _ in range(500):
        suffix = " ".join(rng.sample(words, rng.randint(1, 3)))
        shape = rng.choice(
            [" {}", ", {}", " ({})", "（{}）", "; {}", " with Round 2 {}", " fully, {}"]
        )
        assert stance_of(f"- P1 agree{shape.format(suffix)}: the key has no version.") != "agree"


@pytest.mark.parametrize("ending", stored.HARMLESS_ENDINGS)
def test_each_harmless_ending(ending):
    ending = ending.replace("s? \\d+", " 1")
    assert (
        stance_of(f"- P1 agree {ending}: ok.")
        == stance_of(f"- P1 agree ({ending}): ok.")
        == "agree"
    )


@pytest.mark.parametrize("condition", [*stored.OPENING_CONDITIONS, *stored.IF_WORDS])
def test_each_condition(condition):
    condition = re.sub(r"\(\?=(?:(,)|( )\(\?:(\w+)).*", r"\1\2\3", condition)
    assert stance_of(f"- P1 agree: {condition} x works.") == "mixed"
    assert stance_of(f"- P1 agree, and {condition} x works: ok.") == "mixed"


@pytest.mark.parametrize("verb", words.VERB_SYNONYMS)
def test_each_synonym_gets_the_standard_verb_and_is_kept(verb):
    who = "A" if verb in ("maintain", "withdraw") else "B"
    for word in words.VERB_SYNONYMS[verb].split("|"):
        body = restate(f"- P1 {word}: why.", {1, 2}, "Critic").text
        round_ = parse(text(OPENING, f"{who}:{body}")).rounds[1]
        assert stances(round_) == {1: verb.replace("partly agree", "mixed")}, word
        assert word in body


@pytest.mark.parametrize("title", words.SECTION_SYNONYMS)
def test_each_heading(title):
    for word in words.SECTION_SYNONYMS[title].split("|"):
        assert restate(f"## {word}\nx", {1}, "Critic").text == f"### {title}\nx"


def test_each_other_word_of_the_vocabulary():
    for word in words.ROUND_WORDS.split("|"):
        assert split.read_paste(f"## {word} 2 — A (b)\n- P1 hold: x").rounds[0].heading.number == 2
    for word in words.EVIDENCE_LABELS.split("|"):
        assert "- P2: Claim." in restate(f"### New points\n- Claim. {word}: a", {1}, "A").text
    for word in (
        "None",
        "n/a",
        "No new points",
        *stored.NONE_PHRASES.rpartition(")|")[2].split("|"),
    ):
        assert "P2" not in restate(f"### New points\n- P2: {word}.", {1}, "A").text, word
    for word in words.OWN_COLUMNS.split("|"):
        assert stance_of(f"| ID | Old | {word} |\n|-|-|-|\n| P1 | agree | hold |") == "hold"


@pytest.mark.parametrize(
    ("line", "stance"),
    [
        ("- Agree with P1: it has no version.", "agree"),
        ("- **Partly agree on P1** — only on the web.", "mixed"),
        ("- I disagree with P1 because it has one.", "refute"),
        ("- P1: “Entries outlive a deploy.” Refute. They do not.", "refute"),
        ("- **P1: The key**\n  - Stance: agree\n  - It has no version.", "agree"),
        ("- **P1: The key** **Agree** It has no version.", "agree"),
        ("- **P1 — The key** **Refute.** It has one.", "refute"),
        ("- P1 **Is the key bare?** **Hold**: I will look.", "hold"),
        ("- **P1: The key** **Agree** on the first half.", "mixed"),
        ("- P1 — Maintain one cache: agree. It is simpler.", "agree"),
        ("- P1 — Accept stale reads: nobody wants that.", None),
        ("- P1 accept with changes: version it first.", "mixed"),
        ("- P1 agree with changes: agreed.", "mixed"),
        ("- P1 mostly: agree.", None),
        ("- P1 agree, the key has no version.", "agree"),
        ("- P1 agree, the key has no version if it is shared.", "mixed"),
        ("- P1 agree, the first half.", "mixed"),
        ("- P1 cannot accept: it has one.", None),
        ("- P1 不同意：有版本。", "refute"),
        ("| ID | Ann | Bo |\n|-|-|-|\n| P1 | agree | hold |", None),
    ],
)
def test_where_the_verdict_stands(line, stance):
    assert stance_of(line) == stance


def test_a_claim_that_starts_with_none_is_a_point(path):
    assert add(None, f"{ANSWER[2:]}\n- P3: None of the callers waits.{MARK}").round.points


def test_a_reopened_point_is_owed_but_fails_no_stored_round(repo):
    qualified = "B:- P1 agree with changes: version it.\n- P2 refute: billing."
    discussion(OPENING, qualified, "A:- P2 maintain: rare.", "B:- P2 refute: no.")
    put("discuss.toml", '[rules]\nmixed-stance = "error"')
    assert rules_found(show_all=True) == []
    assert status()["discussions"][0]["points"][0]["standing"] == "held"
    assert "left P1 unanswered" in str(refusal("- P2 withdraw: true.", who="Proposer"))


def test_a_concession_and_a_ruling_stay_what_they_are():
    path = discussion(OPENING, ANSWER, "A:- P2 agree on all counts: if so, I was wrong.")
    note(path, "If it is cheap, do it.", agree=["P1"])
    trails = parse(path.read_text()).trails
    assert [trail.standing for trail in trails.values()] == ["upheld", "conceded"]


def test_a_reply_is_refused_if_a_word_would_be_lost(path, monkeypatch):
    monkeypatch.setattr(split, "text_between", lambda lines, start, end: "\n".join(lines[:-1]))
    assert "would lose these words: invoices, matter" in str(
        refusal(f"{ANSWER[2:]}\n\nInvoices matter.")
    )


def test_the_user_reads_a_stance_in_a_script(path):
    reply = f"- P1 noted: if it has no version.{SECOND}"
    assert "--read P1=" in discuss("add", stdin=reply, code=1).stderr
    with pytest.raises(DiscussError, match="the round had no P7 to answer"):
        add(None, reply, read={"P1": "agree", "P7": "agree"})
    assert "fix" not in discuss("add", "--read", "P1=agree", stdin=reply).stderr
    assert "- P1 agree (read by the user): noted: if it has no version." in path.read_text()
    assert parse(path.read_text()).trails[1].standing == "agreed"
    assert (
        json.dumps({"P1": "agree"}) in next(Path(".discuss/.history").glob("*.jsonl")).read_text()
    )


@pytest.mark.parametrize(("key", "code"), [("h", 0), ("s", 1)])
def test_the_user_reads_a_stance_with_one_key(path, key, code):
    terminal = Terminal("add", "--from", put("reply.txt", f"- P1 ✅ It has none.{SECOND}"))
    assert "It has none." in terminal.expect("s send it back: ")
    terminal.send(key)
    assert terminal.finish() == code
    assert ("- P1 hold" in path.read_text()) is (key == "h")


def test_a_stray_paste_is_neither_answered_nor_stored(path):
    done = discuss("add", stdin="hunter2-P4ssword", code=1)
    assert done.stdout == ""
    stored = "".join(each.read_text() for each in Path(".discuss/.history").glob("*.jsonl"))
    assert "hunter2" not in stored + done.stderr


@pytest.mark.parametrize(
    ("wrapped", "kept"),
    [
        (
            '- P1 hold: x.<grok:render card_id="a"><argument name="id">3</argument></grok:render>',
            "x.",
        ),
        ("<seed:think>- P1 agree: no.</seed:think>\n- P1 hold: x.", "x."),
        (
            "- P1 hold: x [^1].\n\n[^1]: https://example.com/a",
            "x ([example.com/a](https://example.com/a)).",
        ),
    ],
)
def test_further_marks(wrapped, kept):
    assert split.read_paste(wrapped).rounds[0].body == f"- P1 hold: {kept}"


def test_none_yet_is_no_evidence(path):
    added = add(None, f"{ANSWER[2:]}\n- P3: Claim. — evidence: none yet")
    assert [finding.rule for finding in added.findings] == ["missing-evidence"]


@pytest.mark.parametrize(
    ("below", "is_recap"),
    [
        ("- P1 agreed\n- P2 open", True),
        ("- P1 refute: no.\n- P2 open", False),
        ("- P1 agreed\n- P2 refute: billing reads it too.", False),
        ("- P1 agreed\n\n### New points\n- P3: A claim.", False),
    ],
)
def test_a_list_of_standings_is_a_recap_unless_it_says_something_new(below, is_recap):
    reply = f"### Responses\n- P1 agree: it does.\n\nWhere we stand:\n\n{below}"
    assert ("### Where we stand" in restate(reply, {1, 2}, "Critic").text) == is_recap
