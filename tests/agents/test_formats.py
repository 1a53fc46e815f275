import json

import pytest
from agents.shapes import SHAPES

from stage_discuss.agents import presets
from stage_discuss.agents.call import read_answer
from stage_discuss.agents.config import PRESETS
from stage_discuss.agents.process import Launch, ProcessResult

HEADING = "## Round 2 — Critic (terminal) — 2026-03-02"


def read(tool, stdout, stderr="", code=0):
    outcome = ProcessResult(stdout.encode(), stderr.encode(), code, None, 1)
    return read_answer(PRESETS[tool]["output"], outcome)


def replayed(tool, pieces=("- P1 agree: so.",), error=None):
    return read(tool, *SHAPES[tool](pieces, error))


@pytest.mark.parametrize("tool", SHAPES)
@pytest.mark.parametrize(("status", "failure"), [(401, "login"), (429, "exit"), (500, "exit")])
def test_an_error_is_named_by_its_code_and_not_by_its_words(tool, status, failure):
    answer = replayed(tool, error=status)
    assert (answer.failure, answer.text) == (failure, "")
    assert "The mock says no" in answer.message
    assert str(status) in answer.message


@pytest.mark.parametrize(
    ("tool", "error", "failure", "words"),
    [
        ("claude", "no-login", "login", "login"),
        ("gemini", "no-login", "login", "login"),
        ("gemini", "untrusted", "exit", "does not trust"),
        ("claude", "cut-off", "refused", "cut off"),
        ("codex", "cut-off", "refused", "cut off"),
    ],
)
def test_the_tools_own_causes(tool, error, failure, words):
    answer = replayed(tool, error=error)
    assert (answer.failure, words in answer.message) == (failure, True)


@pytest.mark.parametrize(
    ("tool", "pieces", "whole"),
    [
        ("claude", ["- P1 agree: it is tr", "ue."], "- P1 agree: it is true."),
        ("claude", ["- P1 agree: so.", "- P3: More."], "- P1 agree: so.\n- P3: More."),
        ("codex", ["- P1 agree: so.", "- P3: More."], "- P1 agree: so.\n\n- P3: More."),
        ("codex", ["- P1 is next.", HEADING, "- P1 agree: so."], f"{HEADING}\n\n- P1 agree: so."),
        ("codex", ["# A record", "## Context"], "# A record\n\n## Context"),
    ],
)
def test_a_reply_in_pieces_is_read_whole(tool, pieces, whole):
    assert replayed(tool, pieces).text == whole


def test_claudes_single_result_is_still_read():
    result = json.dumps({"type": "result", "result": "- P1 agree: so."}, indent=2)
    assert read("claude", f"A notice.\n{result}").text == "- P1 agree: so."


def test_a_stream_that_ends_before_its_result_is_no_reply():
    stdout, _, _ = SHAPES["claude"](["- P1 agree: so."])
    assert read("claude", stdout.rstrip().rpartition("\n")[0]).failure == "error"


def test_no_at_sign_reaches_gemini_bare():
    prompt = presets.escape_gemini_mentions(
        Launch([], "@a @@b \\@c me@example.com", None, {})
    ).prompt
    assert prompt.count("@") == prompt.count("\\@") == 5
    assert presets.unescape_gemini_mentions("\\@a", "@a") == "@a"
    assert presets.unescape_gemini_mentions("\\@a", "\\@a") == "\\@a"


@pytest.mark.parametrize(
    "ending", [[], [{"type": "error", "message": "Bad."}, {"type": "result", "status": "error"}]]
)
def test_geminis_broken_stream_is_no_round(ending):
    events = [{"type": "message", "role": "assistant", "content": "- P1 agree: so."}, *ending]
    answer = read("gemini", "\n".join(map(json.dumps, events)))
    assert (answer.failure, answer.text) == ("error", "")
