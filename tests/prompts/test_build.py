import os

import pytest
from support import (
    ANSWER,
    END,
    MARK,
    OPENING,
    A,
    B,
    discuss,
    discussion,
    put,
    refusal,
    round_text,
    rules_found,
)

from stage_discuss import add, handoff, status

REPLY = round_text(2, ANSWER)


@pytest.fixture
def path(repo):
    return discussion(OPENING)


def test_a_blind_prompt_shows_nobodys_rounds(repo):
    put("secret.py", "canary\n")
    path = discussion("A:- P1: A canary. — evidence: secret.py:1", context="The question.")
    prompt = discuss("handoff", "--to", "Critic", "--blind").stdout
    assert "The question." in prompt
    assert not any(word in prompt for word in ("canary", "secret", ".discuss", path.name))
    add(None, round_text(1, f"B:### Points\n- P1: Mine.{MARK}{END}"))
    assert path.read_text().endswith(
        round_text(2, f"B:- Seen through: none\n\n### Points\n- P2: Mine.{MARK}")
    )


def test_an_anonymous_prompt_and_its_reply(repo):
    words = "said in the web chat; see Critic.py, `Critic` and each proposer."
    postscript = "\n\n### Postscript\n> SomeChat can make mistakes."
    path = discussion(f"{OPENING}\n- P3: As Proposer {words}{MARK}{postscript}")
    path.write_text(path.read_text().replace("1 — Proposer (terminal)", "1 - proposer (Terminal)"))
    prompt = handoff(anonymous=True).prompts[0].text
    assert not any(word in prompt for word in ("Proposer", "erminal", "Critic (", "SomeChat"))
    assert "- Participants: Participant A (anonymous), Participant B (anonymous)\n" in prompt
    assert "## Round 1 — Participant A (anonymous) — 2026-03-02\n" in prompt
    assert "Sign as: Participant B (anonymous)." in prompt
    assert f"As Participant A {words}" in prompt
    reply = "## Round 2 — Participant B (anonymous)\n- P1, P2 agree: yes."
    assert "Critic" not in refusal(reply + END).prompt
    assert str(add(None, f"{reply}\n- P3 hold: hm.{END}").round.signer) == B


def test_the_short_prompt(repo, monkeypatch):
    discussion(OPENING, ANSWER, name="lib/.discuss/cache-2026-03-02.md")
    monkeypatch.chdir(put("src/x", "").parent)
    prompt = discuss("handoff").stdout
    for words in (
        "lib/.discuss/SKILL.md",
        "at lib/.discuss/cache-2026-03-02.md",
        "Round 3",
        f"Sign as: {A}.",
        "on: P2.",
        "from P3",
        "choose `maintain`, `withdraw` or `hold`",
    ):
        assert words in prompt
    assert (repo / "lib/.discuss/SKILL.md").is_file()
    discuss("init", "--skill", "claude")
    assert ".claude/skills/stage-discuss/SKILL.md" in discuss("handoff").stdout


def test_an_inline_prompt_arrives_whole_on_any_console(repo):
    path = discussion(f"{OPENING} → x\n\n````\n```\n{'long ' * 9000}\n````")
    done = discuss("handoff", "--inline", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert f"`````markdown\n{path.read_text()}`````\n" in done.stdout
    assert f"{len(done.stdout) - 1:,} characters" in done.stderr
    assert "too long for a usual chat box" in done.stderr


def test_handoff_needs_someone_to_go_to(repo):
    path = discussion(OPENING, people="A")
    assert "--to" in discuss("handoff", code=1).stderr
    add(path, round_text(2, "B:- P1, P2 agree: yes."))
    assert "your turn" in discuss("handoff", code=1).stderr


def test_a_mode_brings_roles_and_sections_from_its_round_on(path):
    prompt = handoff(mode="decision", inline=True).prompts[0].text
    assert "Your role: critic." in prompt
    assert "### Recommendation" in prompt
    assert "- Mode: decision (from Round 2)\n" in path.read_text()
    assert "lacks Recommendation" in refusal(REPLY).prompt
    add(None, "### Recommendation\nVersion the keys.")
    assert rules_found() == []
    assert status()["discussions"][0]["next"]["owes"] == ["P2"]
