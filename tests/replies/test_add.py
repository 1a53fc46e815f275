import pytest
from support import (
    ANSWER,
    END,
    MARK,
    OPENING,
    TODAY,
    A,
    B,
    C,
    U,
    checked_json,
    discuss,
    discussion,
    refusal,
    round_text,
    rules_found,
    stances,
    text,
)

from stage_discuss import add, handoff
from stage_discuss.store.workspace import log_path

BODY = ANSWER[2:]
REPLY = round_text(2, ANSWER)
GAP = round_text(2, f"B:### Responses\n- P1 agree: yes.\n\n### New points\n- P3: Keep me.{MARK}")


@pytest.fixture
def path(repo):
    return discussion(OPENING)


def test_it_says_how_it_read_the_reply(path):
    done = discuss(
        "add", "--json", stdin=f"Sure!\r\n{REPLY}".replace("\n", "\r\n").encode("utf-16")
    )
    assert f"Added Round 2 by {B}: 1 agree, 1 refute." in done.stderr
    assert "kept as its Postscript:\n> Sure!" in done.stderr
    assert checked_json(done.stdout, "add")["round"]["responses"][1] == {
        "id": "P2",
        "stance": "refute",
    }
    assert "Sure!" in log_path(path).read_text()


def test_a_dry_run_writes_nothing(path):
    assert discuss("add", "--dry-run", stdin=REPLY).stdout == REPLY
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "heading",
    [
        "",
        "## Round 2",
        "## Round 7 — Assistant (app) — 2024-01-01",
        "## Round 1 — Critic — 2999-01-01",
    ],
)
def test_number_signer_and_date_come_from_the_handoff(path, heading):
    handoff()
    assert str(add(None, f"{heading}\n{BODY}").round.heading) == f"## Round 2 — {B} — {TODAY}"


def test_an_unclear_signer_is_never_guessed(path):
    assert refusal(BODY).cause == "signer"
    assert f"- Alias: Critic (webchat) = {B}" in str(refusal(REPLY.replace("web chat", "webchat")))
    handoff()
    assert refusal(REPLY.replace(B, A)).cause == "signer"
    assert str(add(None, REPLY.replace(B, A), who="critic").round.signer) == B


def test_a_newcomer_is_listed_and_a_leaver_returns(repo):
    path = discussion(OPENING, extra=f"- Left: {B}\n")
    add(None, REPLY)
    add(None, round_text(3, "C:### Responses\n- P1, P2 hold: why."))
    assert path.read_text() == text(
        OPENING, ANSWER, "C:### Responses\n- P1, P2 hold: why.", people="ABC"
    )


@pytest.mark.parametrize("again", [REPLY, f"Here:\n```\n{REPLY}```", text(OPENING, ANSWER)])
def test_the_same_reply_twice_is_added_once(path, again):
    add(None, REPLY)
    handoff()
    assert add(None, again).outcome == "duplicate"
    assert path.read_text() == text(OPENING, ANSWER)


def test_an_echo_that_differs_is_a_warning(path):
    remarks = add(None, text(OPENING.replace("outlive", "never outlive"), ANSWER)).remarks
    assert any("echo of Round 1 differs" in remark for remark in remarks)
    assert path.read_text() == text(OPENING, ANSWER)


def test_refusals_by_name(path):
    assert refusal(" \n").cause == "empty"
    assert refusal("I cannot help with that.").cause == "no-round"
    assert refusal(REPLY.replace(B, U)).cause == refusal(REPLY, who=U).cause == "user"
    assert refusal(REPLY + REPLY.replace("refute", "agree")).cause == "ambiguous"
    for options in ({}, {"inline": True}, {"anonymous": True}):
        prompt = handoff(**options).prompts[0].text
        assert refusal(prompt).cause == refusal(f"$ discuss handoff\n{prompt}").cause == "prompt"
    assert refusal(refusal(GAP).prompt).cause == "prompt"
    assert path.read_text() == text(OPENING)


def test_a_refusal_prints_the_repair_prompt_alone(path):
    assert discuss("add", stdin=GAP, code=1).stdout.startswith("Your round needs a fix")
    data = checked_json(discuss("add", "--json", stdin=GAP, code=1).stdout, "add")
    assert "left P2 unanswered" in data["repair_prompt"]


@pytest.mark.parametrize(
    "mend",
    [
        "- P2 refute: no.",
        "```\nP2 refute: no.\n```",
        round_text(2, "B:- P2 refute: no.") + END,
        GAP.replace("yes.", "yes.\n- P2 refute: no.") + END,
    ],
)
def test_a_repair_is_the_missing_lines_or_the_whole_round(path, mend):
    refusal(GAP)
    added = add(None, mend)
    assert (
        added.state.discussion.body(added.round)
        == GAP.partition("\n\n")[2].replace("yes.", "yes.\n- P2 refute: no.").strip()
    )


def test_a_repair_replaces_a_faulty_line_and_loses_no_point(path):
    refusal(
        round_text(2, f"B:### Responses\n- P1, P2 noted.\n\n### New points\n- P3: Keep me.{MARK}")
    )
    added = add(None, "- P1, P2 hold: later.")
    assert (added.reading, "noted" in path.read_text()) == ("2 hold, P3 new", False)


def test_a_forced_gap_stays_owed_but_blocks_nothing(path):
    assert "takes P2" in str(refusal(GAP.replace("P3", "P2"), force=True))
    add(None, GAP, force=True)
    assert rules_found() == ["unanswered-point"]
    assert "P2" in handoff(to=["Critic"]).prompts[0].text
    add(None, "- P2 agree: now.")
    assert rules_found() == []


def test_a_faulty_draft_is_not_handed_on_and_add_mends_it(path):
    path.write_text(f"{path.read_text()}\n{GAP}")
    done = discuss("handoff", code=1)
    assert "fix Round 2 in .discuss/cache-2026-03-02.md" in done.stdout
    assert stances(add(None, "- P2 refute: no.").round) == {1: "agree", 2: "refute"}
    assert (path.read_text().count("## Round 2"), rules_found()) == (1, [])


def test_add_replaces_a_blank_round(path):
    discuss("round", "--as", "Critic")
    assert r"- P2 \<agree, refute or hold>: \<your reason>" in path.read_text()
    assert rules_found() == ["blank-round"]
    add(None, REPLY)
    assert path.read_text() == text(OPENING, ANSWER)


def test_side_by_side_replies_are_renumbered_outside_code(path):
    handoff(to=[B, C])
    points = (
        f"\n\n### New points\n- P3: See P4 and P1, not `P3`.{MARK}\n- P4: After "
        f"P3a.{MARK}\n\n```\nP3\n```"
    )
    add(None, round_text(2, f"C:{BODY}{points}{END}"))
    add(None, round_text(2, f"B:{BODY}{points}{END}"))
    moved = (
        f"\n\n### New points\n- P5: See P4 (now P6) and P1, not `P3`.{MARK}\n- P6: After "
        f"P3a (now P5a).{MARK}\n\n```\nP3\n```"
    )
    seen = "- Seen through: Round 1\n\n"
    assert path.read_text() == text(
        OPENING, f"C:{seen}{BODY}{points}", f"B:{seen}{BODY}{moved}", people="ABC"
    )
    assert rules_found() == []
    prompt = handoff(to=[B], new_only=True).prompts[0].text
    assert "P5: See" in prompt
    assert "outlive" not in prompt


def test_one_prompt_pasted_into_a_second_chat(path):
    handoff(inline=True)
    add(None, REPLY + END)
    assert add(None, round_text(2, "C:- P1, P2 hold: why.") + END).round.seen == 1


def test_a_refused_reply_lends_neither_its_signer_nor_its_prose(path):
    refusal(round_text(2, "B:Looks good."))
    assert str(add(None, REPLY.replace(B, C), dry_run=True).round.signer) == C
    add(None, REPLY + END)
    assert path.read_text() == text(OPENING, ANSWER)


def test_a_whole_new_reply_replaces_the_refused_one(path):
    refusal(GAP)
    added = add(None, REPLY + END)
    assert added.reading == "1 agree, 1 refute"
    assert "It replaces the refused version" in " ".join(added.remarks)


def test_a_name_may_start_with_a_dot(path):
    assert str(add(None, BODY, who=".NET bot (chat)").round.signer) == ".NET bot (chat)"


def test_an_answer_to_the_prompt_from_before_a_note_has_not_seen_that_note(repo):
    path = discussion(OPENING)
    discuss("handoff", "--inline")
    discuss("note", "-m", "It must run offline.")
    discuss("handoff", "--inline", "--to", "Critic")
    discuss("add", stdin="## Round 2\n\n- P1, P2 agree: yes.\n\nEND OF ROUND 2")
    assert "Seen through: Round 1" in path.read_text()
