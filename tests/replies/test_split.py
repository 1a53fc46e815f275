import random

import pytest
from replies.damage import MARKS, REASONING, STRUCTURE, TERMINAL, WRAPPING
from support import ANSWER, MARK, OPENING, B, discussion, put, round_text, seeds, stances, text

import stage_discuss
from stage_discuss import Refused
from stage_discuss.markdown.text import words
from stage_discuss.protocol.edits import split_postscript

HEADING = f"## Round 2 — {B} — 2026-03-02\n"
VOCABULARY = ["alpha", "P1", "agree", "refute", "`a_b`", "src/a.py:3", "키", "not", "(so)", "1."]
CODE = 'x = a["b"]  # [cite: 1] P2 \\* &#x20;'


def generated(rng):
    """A clean reply, its stances and its sentences."""
    sentences = []

    def sentence():
        sentences.append(
            f"Word {' '.join(rng.choices(VOCABULARY[:-1], k=rng.randint(1, 14)))} end."
        )
        return sentences[-1]

    said = {number: rng.choice(["agree", "refute", "hold"]) for number in (1, 2)}
    code = rng.choice(["", f"\n  ```python\n  {CODE}\n  ```", f"\n\n```sh\n{CODE}\n```\n"])
    body = [sentence(), "", "### Responses", *(f"- P{n} {said[n]}: {sentence()}" for n in said)]
    body += ["", "### New points", f"- P3: {sentence()}{MARK}{code}", f"- P4: {sentence()}{MARK}"]
    body += ["", "### Questions for the other side", f"- {sentence()}", ""]
    return f"{HEADING}\n" + "\n".join(body), said, sentences, bool(code)


def check(rng, damages):
    reply, said, sentences, has_code = generated(rng)
    reply += "\nEND OF ROUND 2\n"
    for damage in damages:
        reply = damage(reply)
    added = stage_discuss.add(None, reply, dry_run=True)
    written, postscript = split_postscript(added.state.discussion.source(added.round))
    if not set(damages) & {REASONING[name] for name in ("think", "closing tag", "dots")}:
        assert postscript.count("CHATTER") == reply.count("CHATTER"), reply
    assert written.startswith(HEADING), reply
    assert (stances(added.round), [p.number for p in added.round.points]) == (said, [3, 4]), reply
    assert all(" ".join(words(each)) in " ".join(words(written)) for each in sentences), reply
    assert (CODE in written) is has_code, reply
    assert f"\n- P1 {said[1]}: " in written, reply
    for junk in (
        "CHATTER",
        "END",
        "cite",
        "span",
        "Sign as",
        "\ue200",
        "【",
        "Copy",
        "\\",
        "✻",
        "│",
    ):
        assert junk not in written.replace(CODE, ""), reply


EVERY = STRUCTURE | MARKS | WRAPPING | REASONING | TERMINAL


@pytest.mark.parametrize("name", EVERY)
def test_each_kind_of_damage(repo, name):
    discussion(OPENING)
    for seed in range(6):
        check(random.Random(seed), [EVERY[name]])


@pytest.mark.parametrize("seed", seeds(10))
def test_damage_combined(repo, seed):
    discussion(OPENING)
    rng = random.Random(seed)
    for _ in range(25):
        stages = rng.choice([(MARKS, STRUCTURE, WRAPPING, REASONING), (MARKS, TERMINAL, REASONING)])
        names = [rng.choice(list(stage)) for stage in stages if rng.random() < 0.8]
        if {"rich text", "tab table"} & set(names):
            names = [name for name in names if name not in ("entity", "gemini")]
        check(rng, [EVERY[name] for name in names])


def added_text(reply, **options):
    added = stage_discuss.add(None, reply, **options)
    return added.state.discussion.body(added.round)


@pytest.fixture
def path(repo):
    return discussion(OPENING)


BODY = ANSWER[2:]


@pytest.mark.parametrize(
    "reply",
    [
        f"```markdown\n{HEADING}\n### Responses\n- P1 <agree, refute or hold>: <your "
        f"reason>\n```\n\n{HEADING}{BODY}",
        f"```\n## Round N — Name (host) — YYYY-MM-DD\n- P1 agree: ...\n```\n{HEADING}{BODY}",
        f"{HEADING}\n```markdown\n{BODY}\n```",
        f"```markdown\n{text(OPENING, ANSWER)}```",
        f"{round_text(1, OPENING)}\n```markdown\n{HEADING}{BODY}\n```",
        f"{HEADING}{BODY}\n\n{round_text(3, 'A:- P2 withdraw: fine.')}",
        f"You said:\nYou are taking part in a written design discussion.\nP1 hold: "
        f"x\nGemini said\n{HEADING}{BODY}",
        f"\x1b[1m{HEADING[:-1]}\x1b[0m\n\x1b[32m{BODY}".replace("Responses", "Responses\x1b[0m"),
        f"Round 2 — Critic (web chat) —\n  2026-03-02\n\n{BODY}",
        f"{HEADING}- P1 agree: the key holds no version.\n- P2 refute: billing reads it.",
    ],
    ids=range(10),
)
def test_only_the_round_itself_is_taken(path, reply):
    stage_discuss.add(None, reply)
    written = path.read_text().removesuffix("\n### Postscript\n> Gemini said\n")
    assert written == text(OPENING, ANSWER)


@pytest.mark.parametrize("language", ["sh", ""])
def test_a_fence_as_long_as_its_wrapper_survives(path, language):
    body = f"### Responses\n- P1 agree: see\n```{language}\n# ls\n```\n- P2 refute: no."
    assert (
        added_text(f"```markdown\n{HEADING}{body}\n```\nBye.")
        == f"{body}\n\n### Postscript\n> Bye."
    )


@pytest.mark.parametrize(
    ("mark", "kept"),
    [
        ("【F:src/app.py†L1-L64】", "src/app.py:1-64"),
        ("\ue200url\ue202Docs\ue202https://example.com/a\ue201", "[Docs](https://example.com/a)"),
        ("([Site][1])", "([Site](https://example.com/s))"),
        ("`[citation:3]` and `</think>`", "`[citation:3]` and `</think>`"),
        ("src/deep/\n  a.py:3", "src/deep/a.py:3"),
        ("src/de\n  ep/a.py:3", "src/deep/a.py:3"),
        ("plan a", "plan a"),
        ("in\n  src/deep/a.py:3", "in\n  src/deep/a.py:3"),
        ("it.\n\n## Round 1: a recap\nWords.", "it.\n\n### Round 1: a recap\nWords."),
    ],
)
def test_words_and_evidence_are_kept(path, mark, kept):
    put("src/deep/a.py", "1\n2\n3\n")
    ending = '\n\n[1]: https://example.com/s "A title"' * ("[1]" in mark)
    assert added_text(f"{HEADING}{BODY} See {mark}{ending}") == f"{BODY} See {kept}"


def test_evidence_that_was_only_a_mark_is_missing(path):
    point = "\n\n### New points\n- P3: Claim. — evidence: \ue200cite\ue202turn0search0\ue201"
    added = stage_discuss.add(None, HEADING + BODY + point)
    assert [finding.rule for finding in added.findings] == ["missing-evidence"]
    assert path.read_text().endswith("— evidence:\n")


@pytest.mark.parametrize(
    "reply",
    [
        f"```markdown\n{HEADING}{BODY}\n",
        f"{HEADING}{BODY}\n\n```python\nx = ",
        f"```markdown\n{HEADING}- P1 agree: see:\n```\nls\n```\n- P2 refute: no.",
        f"{HEADING}{BODY} It goes through the",
        f"{HEADING}{BODY} See `src/bi",
        f"{HEADING}{BODY}\n- P3",
        f"{HEADING}- P1 agree: the key holds no version and so",
        f"<think>\n{HEADING}{BODY}",
    ],
    ids=range(8),
)
def test_a_reply_that_was_cut_off(path, reply):
    stage_discuss.handoff(inline=True)
    with pytest.raises(Refused, match="cut off") as refusal:
        stage_discuss.add(None, reply)
    assert refusal.value.cause == "cut-off"
    assert path.read_text() == text(OPENING)
