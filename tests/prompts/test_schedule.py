"""Every command gives the same answer to whose turn it is."""

import contextlib
import random
import subprocess
from pathlib import Path

import pytest
from support import (
    ANSWER,
    COMMAND,
    MARK,
    OPENING,
    A,
    B,
    C,
    discuss,
    discussion,
    eventually,
    rules_found,
    seeds,
)

from stage_discuss import (
    DiscussError,
    Refused,
    add,
    close,
    handoff,
    new,
    note,
    reopen,
    status,
    undo,
    wait,
)
from stage_discuss.actions.rounds import append_blank_round

EVERYONE = (A, B, C)
AGREED = "B:- P1, P2 agree: yes."


def next_name(path=None):
    turn = status(path)["discussions"][0]["next"]
    return turn and f"{turn['name']} ({turn['host']})"


def reply(path, rng, who):
    state = status(path)["discussions"][0]
    verbs = ["agree", "agree", "refute", "hold"]
    lines = [f"- {each['id']} {rng.choice(verbs)}: {rng.random()}." for each in state["points"]]
    if not lines or rng.random() < 0.3:
        lines.append(f"### New points\n- P{len(state['points']) + 1}: Claim {rng.random()}.{MARK}")
    if rng.random() < 0.15:
        lines.append("### Questions for the user\n- Which one?")
    add(path, "\n".join(lines), who=who, force=True)


@pytest.mark.parametrize("seed", seeds(12))
def test_status_handoff_and_wait_agree_after_any_commands(seed):
    rng = random.Random(seed)
    path = discussion(people="ABC")
    asked_together = {}  # by the number of rounds at the time
    side_by_side = set()
    for _ in range(18):
        who = rng.choice(EVERYONE)
        step = rng.choice(
            ["reply"] * 3 + ["next"] * 4 + ["to", "both", "note", "rule", "undo", "end", "blank"]
        )
        with contextlib.suppress(Refused):
            if step in ("reply", "next"):
                reply(path, rng, next_name(path) or who if step == "next" else who)
            elif step == "to":
                handoff(path, to=[who])
            elif step == "both":
                pair = rng.sample(EVERYONE, 2)
                count = len(handoff(path, to=pair).state.discussion.rounds)
                side_by_side = asked_together.setdefault(count, set())
                side_by_side.update(pair)
            elif step == "note":
                note(path, "Mind the cost.")
            elif step == "rule":
                note(path, "So be it.", agree=["P1"])
            elif step == "undo":
                undo(path)
            elif step == "end":
                close(path)
                reopen(path)
            else:
                append_blank_round(path, who)

        named = next_name(path)
        if named is None:
            with pytest.raises(Refused, match="it is your turn"):
                handoff(path, dry_run=True)
        else:
            assert str(handoff(path, dry_run=True).prompts[0].who) == named
        if rng.random() < 0.4:
            continue  # a wait takes the turn, which is not the only case
        outcomes = {
            each: wait(path, who=each, timeout=0).outcome for each in rng.sample(EVERYONE, 3)
        }
        took_it = {each for each, outcome in outcomes.items() if outcome == "turn"}
        if not took_it:
            assert set(outcomes.values()) == {"stop"}
        else:
            assert named in took_it
            assert took_it == {named} or took_it <= side_by_side


def test_a_message_gives_a_model_the_turn_and_a_ruling_does_not():
    path = discussion(OPENING, AGREED)
    note(path, "It is cheap.", agree=["P1"])
    assert next_name() is None
    note(path, "Invoicing now reads it.")
    note(path, refute=["P2"])
    assert next_name() == A
    assert "what the user wrote in Round 4" in handoff().prompts[0].text
    add(path, f"## Round 6 — {A}\n\nThat changes nothing.")
    assert next_name() is None
    assert rules_found() == []


def test_an_answer_goes_to_whoever_asked():
    path = discussion(OPENING, f"{AGREED}\n\n### Questions for the user\n- How stale?")
    note(path, "A minute.")
    assert next_name() == B


def test_the_hint_fits_the_carrier():
    discussion(OPENING)
    assert "Next: discuss handoff cache --inline" in discuss("status", "cache").stdout
    handoff(inline=True)
    assert "Next: discuss add cache --paste" in discuss("status", "cache").stdout
    assert wait(who=B, timeout=0).outcome == "turn"
    assert "Next:" not in discuss("status", "cache").stdout


def test_wait_ends_at_once_when_its_file_goes():
    path = discussion(OPENING, ANSWER)
    handoff()
    waiting = subprocess.Popen([*COMMAND, "wait", "--as", B], stderr=subprocess.PIPE, text=True)
    eventually(lambda: list(Path(".discuss/.history").glob("waiting-*")))
    path.unlink()
    assert "discuss restore .discuss/cache-2026-03-02.md" in waiting.communicate(timeout=60)[1]
    assert "discuss restore" in discuss("wait", "--as", B, code=2).stderr


def test_no_two_waits_in_a_row_are_the_same_command():
    discussion(OPENING)
    said = discuss("wait", "--as", A, "--timeout", "0.2", code=3).stderr
    assert f'discuss wait cache --as "{A}" --timeout 0.3' in said


def test_two_that_start_together_get_one_file(repo):
    Path("lib").mkdir()
    started = [
        subprocess.Popen(
            [*COMMAND, "new", topic, "--pair", "-p", A, "--in", folder],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for topic, folder in (("Cache keys", "."), ("Stale prices", "lib"))
    ]
    (first, one), (second, other) = (each.communicate(timeout=60) for each in started)
    assert first == second
    joiner = one if "You joined" in one else other
    assert "Sign as: Proposer B (terminal)" in joiner
    assert "your first round" in joiner
    assert len(status()["discussions"][0]["participants"]) == 2
    assert rules_found() == []
    assert new("Queue", pair=True).state.name != first.strip()


def test_only_a_pair_is_joined():
    new("Cache", participants=[A])
    assert new("Queue", participants=[B], pair=True).state.discussion.header.title == "Queue"
    with pytest.raises(DiscussError, match="only your own name"):
        new("Logs", participants=[A, B], pair=True)
