"""The person sees what closed, and has the last word on what a reply means."""

import pytest
from support import (
    ANSWER,
    END,
    OPENING,
    Terminal,
    commit,
    discuss,
    discussion,
    put,
    refusal,
    rules_found,
)

from stage_discuss import DiscussError, Refused, add, handoff, new, note, status, undo

CONDITION = "That holds only once the expiry is under a minute."
REPLY = f"- P1 refute: it has one.\n- P2 agree: {'Prices rarely change. ' * 20}{CONDITION}"


@pytest.fixture
def path():
    path = discussion(OPENING)
    handoff()
    return path


def standings():
    return [point["standing"] for point in status()["discussions"][0]["points"]]


def test_add_shows_what_closed_and_its_command_overrules_it(path):
    said = discuss("add", stdin=REPLY).stderr
    assert CONDITION in " ".join(said.split())
    assert "P1 is" not in said
    command = said.partition("overrule it: discuss ")[2].splitlines()[0]
    assert command == "add cache --last --read P2=hold"
    assert "P2 agreed -> held" in discuss(*command.split()).stderr
    assert standings() == ["disputed", "held"]
    assert "- P2 hold (read by the user): agree: Prices" in path.read_text()
    assert CONDITION in path.read_text()
    assert rules_found() == []
    assert add(None, REPLY).outcome == "duplicate"

    add(None, read={"P2": "agree"}, last=True)
    assert path.read_text().count("read by the user") == 1
    assert standings() == ["disputed", "agreed"]
    undo()
    assert standings() == ["waiting", "waiting"]


def test_every_agreement_behind_a_closing_is_shown():
    discussion(OPENING, f"B:{REPLY}", people="ABC")
    said = discuss("add", "--as", "Tester", stdin="- P1 hold: unsure.\n- P2 agree: enough.").stderr
    assert CONDITION in " ".join(said.split())
    assert "agree: enough." in said


def test_an_agreement_that_gives_a_point_up_is_shown():
    discussion(OPENING, ANSWER)
    said = discuss("add", "--as", "Proposer", stdin="- P2 agree: it is still enough.").stderr
    assert "P2 is withdrawn on these words" in said


def test_wait_shows_the_last_rounds_closings_when_it_stops(path):
    add(None, f"- P1 agree: yes.\n- P2 agree: {CONDITION}")
    said = discuss("wait", "--as", "Proposer", code=4).stderr
    assert CONDITION in said
    assert "--last --read P2=hold" in said


def test_one_key_overrules_in_relay(path):
    terminal = Terminal("relay")
    terminal.expect("q quit): ")
    terminal.send(f"{REPLY}\n.\n")
    assert "under a minute" in " ".join(terminal.expect("press o to keep the point open.").split())
    terminal.expect("q quit): ")
    terminal.send("o\n")
    terminal.expect("P2 agreed -> held")
    terminal.expect("who owes P1, P2.")
    terminal.expect("q quit): ")
    terminal.send("q\n")
    assert terminal.finish() == 0


@pytest.mark.parametrize(
    "reply",
    [
        "### Responses\n1. Agree — only the id.\n2. Refute — invoicing reads it.",
        "1. Agree — only the id.\n2. Refute — invoicing reads it.",
        "1. Agree — only the id.\n2. Refute — invoicing reads it.\n### New points\n- P3: X.",
        "Of P1 and P2, the first is right (only the id), whereas invoicing reads it.",
        "I accept P1, as it is only the id.\n\n- P2 agree: invoicing reads it.",
        "- P1, P2 noted: only the id, and invoicing reads it.",
        "- P1a agree: only the id.\n- P1b hold: unsure.\n- P2 agree: invoicing reads it.",
        "- P1 agree: only the id.\n- P2 agree: invoicing reads it.\n  - (a) hold: unsure.",
    ],
)
def test_a_reading_supplies_or_overrules_and_keeps_every_word(path, reply):
    add(None, reply, read={"P1": "agree", "P2": "refute"})
    assert standings()[:2] == ["agreed", "disputed"]
    assert "only the id" in path.read_text()
    assert "invoicing reads it" in path.read_text()
    assert rules_found() == []


def test_what_last_refuses(repo):
    put("discuss.toml", "track = true")
    put(".gitignore", "")
    path = discussion(OPENING, ANSWER)
    with pytest.raises(DiscussError, match="needs --read"):
        add(None, last=True)
    with pytest.raises(DiscussError, match="only its author, Proposer"):
        add(None, read={"P1": "withdraw"}, last=True)
    commit()
    with pytest.raises(Refused, match="Round 2 is committed"):
        add(None, read={"P1": "hold"}, last=True)
    note(path, "Go on.")
    with pytest.raises(Refused, match="is your own"):
        add(None, read={"P1": "hold"}, last=True)


def test_a_prompt_that_went_out_is_called_outdated(path):
    add(None, REPLY)
    handoff()
    assert "went out before this" in add(None, read={"P2": "hold"}, last=True).remarks[0]


def test_the_author_may_hold_a_point_that_closed(path):
    add(None, REPLY)
    assert "Agreement has closed your P2." in handoff().prompts[0].text
    add(None, "- P1 withdraw: true.\n- P2 hold: a minute is too short.")
    assert standings() == ["conceded", "held"]
    assert "has closed" not in handoff().prompts[0].text


def test_a_closing_gives_nobody_a_turn(path):
    add(None, f"- P1 agree: yes.\n- P2 agree: {CONDITION}")
    assert status()["discussions"][0]["next"] is None


@pytest.mark.parametrize("heading", ["## Round 2 — Proposer (terminal)\n", ""])
@pytest.mark.parametrize("first", ["- P1 agree: yes.", "- P1 agree: yes.\n```\ncut"])
def test_the_stated_signer_lasts_through_a_repair(path, heading, first):
    handoff(to=["Proposer"])
    refusal(f"## Round 2 — Proposer (terminal)\n{first}", who="Critic")
    assert add(None, f"{heading}{ANSWER[2:]}{END}").round.signer.name == "Critic"


def test_a_reading_does_not_let_in_a_reply_to_another_discussion(path):
    new("Queue sizes")
    with pytest.raises(Refused, match="title of another discussion"):
        add(path, "# Queue sizes\n\nBoth look right to me.", read={"P1": "agree", "P2": "agree"})
