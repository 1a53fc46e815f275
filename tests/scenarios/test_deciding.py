import sys
from pathlib import Path

import pytest
from support import (
    ANSWER,
    END,
    OPENING,
    Terminal,
    checked_json,
    corpus,
    discuss,
    discussion,
    put,
    rules_found,
)

from stage_discuss.protocol.parse import parse

DISPUTED = "B:- P1 refute: a deploy flushes it.\n- P2 refute: billing reads it."
ASKING = "### Questions for the user\n- How often do you deploy?"


def status():
    return checked_json(discuss("status", "--json").stdout, "status")["discussions"][0]


def standings(path):
    return [trail.standing for trail in parse(path.read_text()).trails.values()]


def test_the_json_has_kinds_successors_and_the_list(repo):
    corpus("load")
    data = status()
    points = {point["id"]: point for point in data["points"]}
    assert data["to_decide"] == ["P14", "P4", "P12", "P13"]
    assert (points["P14"]["kind"], points["P14"]["replaces"]) == ("settlement", ["P11"])
    assert (points["P11"]["replaced_by"], points["P14"]["replaced_by"]) == ("P14", None)


def test_rulings_alone_answer_no_question(repo):
    discussion(OPENING, f"{ANSWER}\n\n{ASKING}")
    discuss("note", "--refute", "P2")
    question = {"round": 2, "text": "How often do you deploy?", "answered": False}
    assert status()["questions"] == [question]
    assert question["text"] in discuss("status", "cache").stdout
    discuss("note", "-m", "Daily.")
    assert status()["questions"] == [question | {"answered": True}]


def test_from_a_question_through_two_rulings_to_the_record(repo, monkeypatch):
    editor = put("editor.py", "import sys\nopen(sys.argv[1], 'w').write('Version the keys.')")
    monkeypatch.setenv("EDITOR", f"{sys.executable} {editor}")
    path, relay = discussion(OPENING), Terminal("relay")
    relay.expect("q quit): ")
    relay.send(f"{DISPUTED[2:]}\n\n{ASKING}{END}.\n")
    assert "How often do you deploy?" in relay.expect("Your answer (Enter to skip): ")
    relay.send("Twice a day.\n")
    relay.expect("Added your note as Round 3")
    relay.expect("q quit): ")
    relay.send("r\n")
    assert "a deploy flushes it" in relay.expect("P1? u uphold")
    relay.send("u")
    assert "billing reads it" in relay.expect("P2? u uphold")
    relay.send("r")
    relay.expect("Your decision")
    relay.send("e\n")
    relay.expect("x writes the plain one")
    relay.send("x")
    relay.expect("[y/N]")
    relay.send("y\n")
    assert relay.finish() == 0

    record = Path("DESIGN.md").read_text()
    assert standings(path) == ["upheld", "rejected"]
    assert "Version the keys." in record
    assert "open" not in record.lower()
    assert rules_found() == []


def test_the_walk_goes_back_takes_reasons_and_keeps_the_rulings_on_quitting(repo):
    path = discussion(OPENING, DISPUTED)
    terminal = Terminal("promote")
    for question, keys in [
        ("P1? u uphold", "r"),
        ("P2? u uphold", "b"),
        ("P1? u uphold", "U"),
        ("Your reason", "Measured on Monday.\n"),
        ("P2? u uphold", "u\n"),
        ("Your decision", "b\n"),
        ("P2? u uphold", "r"),
        ("Your decision", "q\n"),
    ]:
        terminal.expect(question)
        terminal.send(keys)
    assert "Error" not in terminal.expect("Your rulings are kept")
    assert terminal.finish() == 1
    ruled = "- P1 agree: Measured on Monday.\n- P2 refute: the user's ruling.\n"
    assert path.read_text().endswith(ruled) and not Path("DESIGN.md").exists()


def test_quitting_before_any_ruling_writes_nothing(repo):
    path = discussion(OPENING, DISPUTED)
    before, terminal = path.read_bytes(), Terminal("promote")
    terminal.expect("P1? u uphold")
    terminal.send("q")
    assert terminal.finish() == 1
    assert path.read_bytes() == before


def test_a_topic_that_is_taken_up_again_names_the_open_discussion(repo):
    discuss("new", "Cache keys")
    discuss("close")
    second = discuss("new", "Cache keys").stdout.strip()
    assert all(second in discuss("status", name).stdout for name in ("cache-keys", "cache"))


def test_a_failing_editor_is_named_with_a_way_around_it(repo, monkeypatch):
    monkeypatch.setenv("EDITOR", "false")
    discussion("A:- P1: Version it.")
    terminal = Terminal("promote", "--uphold", "P1", "--yes")
    assert "false: Editing failed, so nothing" in terminal.expect("or give --decision TEXT.")
    assert terminal.finish() == 1
    assert not Path("DESIGN.md").exists()


def test_the_editor_opens_with_the_candidate(repo, monkeypatch):
    monkeypatch.setenv("EDITOR", "true")
    discussion("A:- P1: Settlement candidate: Do both.\n  1. Version it.\n  2. Flush it.")
    terminal = Terminal("promote", "--uphold", "P1", "--yes")
    assert terminal.finish() == 0
    assert "Do both.\n1. Version it.\n2. Flush it." in Path("DESIGN.md").read_text()


def test_rulings_in_a_script(repo):
    path = discussion(OPENING, DISPUTED)
    before = path.read_bytes()
    command = ["promote", path, "--decision", "Go.", "--uphold", "P1", "--reject", "P2"]
    discuss(*command, "--dry-run")
    assert (path.read_bytes(), Path("DESIGN.md").exists()) == (before, False)
    discuss(*command, "--yes")
    assert standings(path) == ["upheld", "rejected"]
    assert "already promoted" in discuss(*command, "--yes").stderr
    assert len(parse(path.read_text()).rounds) == 3


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--uphold", "P9"], 1, "no such point"),
        (["--uphold", "P1", "--reject", "P1"], 2, "two rulings"),
        (["--uphold", "P1", "--to", ".discuss/x.md"], 1, "no record goes there"),
    ],
)
def test_a_refused_promotion_leaves_no_ruling(repo, options, code, message):
    path = discussion(OPENING, DISPUTED)
    before = path.read_bytes()
    assert message in discuss("promote", "--decision", "Go.", "--yes", *options, code=code).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("command", [["status"], ["note", "-m", "Hi."], ["show"], ["handoff"]])
def test_another_file_is_not_a_discussion(repo, command):
    path = put("a.py", "# A comment\nx = 1\n")
    arguments = [*command, "a.py", *(["P1"] if command == ["show"] else [])]
    assert "is not a discussion" in discuss(*arguments, code=2).stderr
    assert path.read_text() == "# A comment\nx = 1\n"


def test_an_answer_is_never_quoted_unawares(repo):
    discussion(OPENING)
    asked = discuss("add", "--as", "Critic", stdin=f"{DISPUTED[2:]}\n\n{ASKING}")
    assert "so it may be committed." in asked.stderr
    discuss("note", "-m", "Daily.")
    assert "Daily" not in discuss("promote", "--decision", "Go.", "--dry-run").stdout


def test_note_takes_the_words_of_promote(repo):
    path = discussion(OPENING, DISPUTED)
    discuss("note", "--uphold", "P1", "--reject", "P2")
    assert standings(path) == ["upheld", "rejected"]


def test_a_settled_discussion_can_still_be_looked_at(repo):
    discussion(OPENING, DISPUTED)
    discuss("promote", "--decision", "Go.", "--yes")
    assert "Settled: DESIGN.md#" in discuss("status").stdout
    assert "a deploy flushes it" in discuss("show", "P1").stdout


def test_a_ruling_says_where_its_point_now_stands(repo):
    discussion(OPENING, ANSWER)
    assert "P2 is rejected" in discuss("note", "--reject", "P2").stderr
