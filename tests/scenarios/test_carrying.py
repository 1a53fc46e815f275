from pathlib import Path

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
    edit,
    put,
    round_text,
    track,
)

import stage_discuss
from stage_discuss.prompts.schedule import gets_short_prompt
from stage_discuss.protocol.participants import read_participant
from stage_discuss.replies.awaited import is_awaited
from stage_discuss.sealing import transaction
from stage_discuss.store.snapshot import read_snapshot

ROUND = round_text(2, ANSWER)
CONVERSATION = "You said:\nWhy are prices stale?\n\nAssistant said:\nThe key has no version."


@pytest.mark.parametrize(
    ("text", "is_plain"),
    [
        (ROUND, True),
        (f"Here it is:\n\n```markdown\n{ROUND}```\n", True),
        (ROUND.replace("#", "").replace("\n", "\r\n"), True),
        (ROUND.replace("web chat", "browser"), True),
        (ROUND.replace("Round 2", "Round 7"), False),
        (ROUND.replace("Critic", "Someone"), False),
        (round_text(1, OPENING), False),
        (ANSWER[2:], False),
        ("Round 2 of the interviews is at noon. P1: bring the key.", False),
        ("hunter2", False),
        ("", False),
    ],
)
def test_only_the_awaited_round_is_plain(repo, text, is_plain):
    discussion(OPENING)
    state, (prompt,), _ = stage_discuss.handoff(inline=True)
    assert is_awaited(state, text, read_participant(B), 2) is is_plain
    assert not is_awaited(state, prompt.text, read_participant(B), 2)
    assert read_snapshot(state.path).history.log.raw == state.history.log.raw


def test_whoever_wrote_into_the_file_gets_the_short_prompt_even_after_a_formatter(repo):
    path = discussion(OPENING)
    stage_discuss.add(None, ANSWER[2:], who=B)
    edit(path, "- P1 agree", "* P1 agree")
    edit(path, "- P2 refute", "* P2 refute")
    snapshot = transaction.read_and_record(path)
    assert [gets_short_prompt(snapshot, read_participant(who)) for who in (A, B)] == [True, False]


def test_a_chat_under_way_is_pointed_to_recap_and_its_round_is_taken(repo):
    discussion()
    assert "--recap" in discuss("add", stdin=CONVERSATION, code=1).stderr
    assert "--recap" not in discuss("add", stdin="hunter2", code=1).stderr
    prompt = discuss("handoff", "--recap", "--to", B).stdout
    assert prompt.startswith("Put the conclusions")
    assert f"## Round 1 — {B}" in prompt
    assert "that is the prompt" in discuss("add", stdin=prompt, code=1).stderr
    assert f"Round 1 by {B}" in discuss("add", stdin=f"- P1: No version.{MARK}").stderr
    discuss("handoff", "--recap", "--record", code=2)


def test_a_good_turn_says_what_moved_and_who_is_next(repo):
    discussion(OPENING)
    discuss("handoff")
    assert discuss("add", stdin=ANSWER[2:]).stderr.splitlines() == [
        f"Added Round 2 by {B}: 1 agree, 1 refute.",
        "  P1 waiting -> agreed",
        "  P2 waiting -> disputed",
        "P1 says: Entries outlive a deploy.",
        f"P1 is agreed on these words (Round 2, {B}):",
        "  agree: the key holds no version.",
        "If that is not plain agreement, overrule it: discuss add cache --last --read P1=hold",
        f"Round 3 goes to {A}, who owes P2.",
        "Next: discuss handoff cache",
    ]


def test_the_included_files_are_listed_with_each_prompt(repo):
    track("one.py", "one\n")
    track("two.py", "two\n")
    discussion("A:- P1: So. — evidence: one.py:1")
    assert "the prompt has: one.py" in discuss("handoff", "--inline").stderr
    discuss("handoff")
    assert "the prompt has: one.py (8 characters)" in discuss("handoff", "--inline").stderr
    discuss("add", stdin="- P1 refute: see two.py:1.")
    assert "two.py" in discuss("handoff", "--inline").stderr


def test_gemini_may_read_the_discussions(repo):
    put(".geminiignore", b"secrets/\r\nbuild/")
    for _ in range(2):
        discuss("init", "--skill", "gemini")
    assert (
        Path(".geminiignore").read_bytes()
        == b"secrets/\r\nbuild/\r\n!.discuss/\r\n!**/.discuss/*\r\n"
    )


def test_the_next_command_keeps_to_the_kind_of_prompt_in_use(repo):
    discussion()
    assert "A chat needs --inline" in discuss("handoff").stderr
    assert discuss("status").stdout.endswith("Next: discuss handoff cache\n")
    assert "A chat needs" not in discuss("handoff", "--inline").stderr
    added = discuss("add", stdin=OPENING[2:] + END)
    assert added.stderr.endswith("Next: discuss handoff cache --inline\n")


def test_without_a_clipboard_the_next_command_needs_none(repo):
    discussion(OPENING)
    assert "add cache --from FILE" in discuss("handoff", "--inline", "--copy").stderr
    assert "promote cache --from FILE" in discuss("handoff", "--record", "--copy").stderr
