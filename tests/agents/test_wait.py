import subprocess

import pytest
from agents.live import live_agent
from support import (
    ANSWER,
    COMMAND,
    MARK,
    OPENING,
    A,
    B,
    C,
    append,
    commit,
    discuss,
    discussion,
    edit,
    eventually,
    put,
    round_text,
    rules_found,
)

import stage_discuss
from stage_discuss.protocol.parse import parse
from stage_discuss.protocol.participants import read_participant
from stage_discuss.store.snapshot import read_snapshot
from stage_discuss.store.watching import Heartbeat
from stage_discuss.store.workspace import locked

DISPUTE = (OPENING, ANSWER, "A:- P2 maintain: it is rare.", "B:- P2 refute: still billing.")


def wait(who):
    return stage_discuss.wait(who=who, timeout=0)


def waiting_process(path, who):
    process = subprocess.Popen(
        [*COMMAND, "wait", "--as", who], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    eventually(Heartbeat(path, read_participant(who)).is_alive)
    return process


def test_two_processes_go_from_nothing_to_agreement(repo):
    path = stage_discuss.new("Cache", context="Why are prices stale?").state.path
    for agent in [live_agent(A, "agree"), live_agent(B, "agree")]:
        said = agent.communicate(timeout=120)[0]
        assert said.startswith("4 ")
        assert "nothing is open" in said
    assert [trail.standing for trail in parse(path.read_text()).trails.values()] == ["agreed"]
    assert rules_found() == []


@pytest.mark.long
def test_two_processes_in_a_dispute_stop_at_the_bound(repo):
    path = discussion()
    for agent in [live_agent(A, "maintain"), live_agent(B, "refute")]:
        assert "nothing moved" in agent.communicate(timeout=120)[0]
    assert len(parse(path.read_text()).rounds) == 4


@pytest.mark.parametrize("length", range(5, len(round_text(2, ANSWER)) + 1, 9))
def test_a_half_written_round_wakes_nobody_and_leaves_no_trace(repo, length):
    path = discussion(OPENING)
    wait(A)
    history = read_snapshot(path).history.log.raw
    put(path, f"{path.read_text()}\n{round_text(2, ANSWER)[:length]}")
    try:
        assert wait(A).outcome == "not-yet"
    except stage_discuss.Refused:
        assert length < len("## Round 2")  # no round yet, so Round 1 looks changed
    assert read_snapshot(path).history.log.raw == history


def test_it_holds_no_lock_and_wakes_on_the_seal(repo):
    path = discussion(OPENING)
    process = waiting_process(path, B)
    with locked(path.parent, wait=0):
        assert process.poll() is None
    discuss("handoff")
    prompt, _ = process.communicate(timeout=60)
    assert (process.returncode, "respond as Round 2" in prompt) == (0, True)
    assert not Heartbeat(path, read_participant(B)).is_alive()


def test_the_exit_codes(repo):
    path = discussion(OPENING)
    not_yet = discuss("wait", "--as", "Proposer", "--timeout", "0.2", code=3)
    assert (not_yet.stdout, "awaited from Critic" in not_yet.stderr) == ("", True)
    assert discuss("wait", "--as", B).stdout == discuss("wait", "--as", B).stdout
    append(path, 2, "B:- P1 agree: yes.")
    assert "left P2 unanswered" in discuss("wait", "--as", B).stdout
    assert wait(A).outcome == "not-yet"
    discuss("undo")
    discuss("close", "--reason", "Overtaken.")
    assert "is closed" in discuss("wait", "--as", A, code=4).stderr
    assert "user" in discuss("wait", "--as", "Me (user)", code=2).stderr


def test_status_does_not_advise_carrying_for_a_live_agent(repo):
    discussion(OPENING)
    wait(A)
    assert "Next: discuss handoff" in discuss("status").stdout
    wait(B)
    status = discuss("status").stdout
    assert ("discuss wait" in status, "Next:" in status) == (True, False)


def test_a_question_stops_everyone_until_it_is_answered(repo):
    discussion(f"{OPENING}\n\n### Questions for the user\n- How many readers?")
    for who in (A, B):
        waited = wait(who)
        assert (waited.outcome, "How many readers?" in waited.reason) == ("stop", True)
    stage_discuss.note(None, "Three.")
    assert wait(B).outcome == "turn"


def test_the_bounds_count_from_the_users_last_round(repo):
    discussion(*DISPUTE)
    assert [wait(who).outcome for who in (B, A)] == ["stop", "stop"]
    stage_discuss.note(None, "Try once more.")
    assert [wait(who).outcome for who in (B, A)] == ["not-yet", "turn"]


@pytest.mark.parametrize(("count", "outcome"), [(18, "turn"), (19, "not-yet"), (20, "stop")])
def test_ten_rounds_each_even_while_things_move(repo, count, outcome):
    later = [
        f"{'AB'[number % 2]}:- P{number} agree: so.\n- P{number + 1}: More.{MARK}"
        for number in range(1, count)
    ]
    discussion(f"A:- P1: First.{MARK}", *later)
    stage_discuss.handoff()
    assert wait(A).outcome == outcome


def test_a_newcomer_joins_but_does_not_take_a_turn_that_was_given(repo):
    path = discussion(OPENING)
    stage_discuss.handoff()
    assert wait(C).outcome == "not-yet"
    assert C in path.read_text()
    stage_discuss.add(None, ANSWER[2:], who=B)
    assert wait(C).outcome == "turn"


def test_a_misspelt_name_adds_nobody(repo):
    path = discussion()
    before = path.read_text()
    with pytest.raises(stage_discuss.DiscussError, match=r"Critic \(web chat\) is"):
        wait("Critic (web)")
    assert path.read_text() == before


def test_a_blank_round_is_its_signers_turn(repo):
    stage_discuss.new("Cache", participants=[A, B], opener=B)
    assert wait(A).outcome == "not-yet"
    assert "put yours in its place" in wait(B).prompt


def test_someone_who_has_left_is_told_to_stop(repo):
    discussion(OPENING, people="ABC", extra=f"- Left: {C}\n")
    assert wait(C).outcome == "stop"


def test_whoever_rewrote_a_sealed_round_is_told(repo):
    path = discussion(OPENING)
    wait(A)
    edit(path, "outlive", "survive")
    assert "discuss restore" in discuss("wait", "--as", B, code=1).stderr


def test_a_tracked_discussion(repo):
    put(".gitignore", "")
    put("discuss.toml", "track = true")
    path = discussion(OPENING)
    commit()
    assert wait(B).outcome == "turn"
    append(path, 2, ANSWER)
    assert [wait(who).outcome for who in (A, B, A)] == ["not-yet", "not-yet", "turn"]


def test_a_blind_opening_stays_blind(repo):
    discussion(OPENING, extra="- Mode: brainstorm\n")
    wait(A)
    waited = wait(B)
    assert "outlive" not in waited.prompt
    assert "discuss add" in waited.remarks[0]


def test_a_file_without_a_history_is_refused(repo):
    path = discussion(OPENING, name="notes/cache-2026-03-02.md")
    assert "move it into .discuss/" in discuss("wait", path, "--as", B, code=2).stderr
