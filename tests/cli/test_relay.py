import os
import subprocess
import time
from pathlib import Path

import pytest
from agents.live import live_agent
from support import (
    ANSWER,
    END,
    MARK,
    OPENING,
    A,
    B,
    Terminal,
    append,
    commit,
    discuss,
    discussion,
    eventually,
    needs,
    put,
    round_text,
    rules_found,
)

from stage_discuss.protocol.parse import parse
from stage_discuss.replies.awaited import is_awaited
from stage_discuss.store.snapshot import read_snapshot

WAITING = "q quit): "
LONG = "word " * 2000


@pytest.fixture
def xclip(monkeypatch):
    program, (reader, writer) = needs("xclip"), os.pipe()
    command = [needs("Xvfb"), "-displayfd", str(writer), "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    with open(reader) as number:
        monkeypatch.setenv("DISPLAY", f":{number.readline().strip()}")

    def clipboard(text=None):
        command = [program, "-selection", "clipboard"]
        if text is not None:
            subprocess.run(
                command, input=text.encode(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            while clipboard() != text:
                pass
        return subprocess.run([*command, "-o"], capture_output=True).stdout.decode()

    yield clipboard
    server.terminate()
    server.wait()


def test_four_rounds_by_terminal_paste_one_repaired(repo):
    path, relay = discussion(), Terminal("relay")
    first = relay.expect(WAITING)
    assert "Round 1 goes to Proposer (terminal)" in first
    assert "\x1b]52;c;" in first
    assert "on the clipboard" not in first
    relay.send(f"\x1b[200~{OPENING[2:]}\r.\r{LONG}end.{END}\x1b[201~\n")
    relay.expect("P2 new: A short expiry")
    relay.expect(WAITING)
    relay.send(f"- P1 agree: {LONG}yes.\n.\n")
    relay.expect("Your round needs a fix")
    relay.expect(WAITING)
    relay.send("- P2 refute: billing.\n\x04")
    relay.expect("P2 waiting -> disputed")
    relay.expect(WAITING)
    relay.send("- P2 maintain: it is rare.\n.\n")
    relay.expect(WAITING)
    relay.send("- P2 refute: still billing.\n.\n")
    sides = relay.expect("q quit: ")
    assert all(
        words in sides for words in ("only repeat themselves", "it is rare", "still billing")
    )
    relay.send("n\nP2 refute: billing matters.\n")
    relay.expect("nothing is open")
    relay.send("\n")
    assert relay.finish() == 0
    assert (len(parse(path.read_text()).rounds), path.read_text().count(LONG)) == (5, 2)
    assert rules_found() == []


def test_one_key_a_turn_with_a_real_clipboard(repo, xclip):
    path, relay = discussion(OPENING), Terminal("relay")
    assert "is on the clipboard" in relay.expect(WAITING)
    assert "Sign as: Critic (web chat)." in xclip()
    relay.send("\n")
    assert "that is the prompt" in relay.expect(WAITING)
    relay.send("p\nTester (editor)\n")
    relay.expect(WAITING)
    xclip(f"- P1, P2 agree: 좋다.\n- P3: More.{MARK}")
    relay.send("\n")
    relay.expect("Added Round 2 by Tester (editor)")
    relay.send("q\n")
    assert relay.finish() == 0
    assert "좋다" in path.read_text()


def test_copy_and_paste_as_single_steps(repo, xclip):
    discussion(OPENING)
    assert discuss("handoff", "--inline", "--copy").stdout == ""
    assert "Entries outlive a deploy" in xclip()
    xclip("- P1 agree: yes.")
    discuss("add", "--paste", code=1)
    assert "left P2 unanswered" in xclip()
    xclip(round_text(2, ANSWER) + END)
    said = discuss("add", "--paste").stderr
    assert "1 agree, 1 refute" in said and said.endswith(" --copy\n")


def test_without_a_clipboard_or_terminal(repo):
    discussion(OPENING)
    done = discuss("handoff", "--copy")
    assert "Sign as" in done.stdout
    assert "no clipboard" in done.stderr
    assert "--from" in discuss("add", "--paste", code=2).stderr
    assert "needs a terminal" in discuss("relay", code=2).stderr


INLINE = "You are taking part"
PASSWORD = "correct horse P1: battery staple"


def clipboard_gets(xclip, words):
    eventually(lambda: words in xclip())


@pytest.mark.long
def test_a_round_in_the_file_waits_for_its_seal_or_for_enter(repo, xclip):
    path, relay = discussion(), Terminal("relay")
    relay.expect(WAITING)
    append(path, 1, OPENING)
    relay.expect("has not handed it on")
    relay.expect(WAITING)
    assert "Write Round 1" in xclip()
    relay.send("\n")
    assert "P2 new" in relay.expect("Round 2 goes to Critic")
    relay.expect(WAITING)
    discuss("add", stdin=ANSWER[2:] + END)
    assert "P2 waiting -> disputed" in relay.expect("is on the clipboard")
    assert xclip().startswith(INLINE)
    append(path, 3, "A:- P2 hold: I will measure.")
    discuss("handoff")
    clipboard_gets(xclip, "Write Round 4")
    discuss("close", "--reason", "Overtaken.")
    assert relay.finish() == 0


def test_a_draft_with_errors_gets_its_repair_prompt_on_enter(repo, xclip):
    path, relay = discussion(OPENING), Terminal("relay")
    relay.expect(WAITING)
    append(path, 2, "B:- P1 agree: yes.")
    relay.send("\n")
    clipboard_gets(xclip, "left P2 unanswered")
    relay.expect("repair prompt")
    path.write_text(f"{path.read_text()}- P2 agree: that too.\n")
    relay.expect("has not handed it on")
    discuss("wait", "--as", B, code=4)
    relay.expect("nothing is open")
    relay.send("\n")
    assert relay.finish() == 0


def test_a_file_in_pieces_does_not_end_it(repo, xclip):
    path, relay = discussion(OPENING), Terminal("relay")
    relay.expect(WAITING)
    whole = path.read_bytes()
    path.write_bytes(b"")
    relay.expect("whole again")
    path.write_bytes(whole)
    relay.expect("Round 2 goes to Critic")
    relay.send("q\n")
    assert relay.finish() == 0


@pytest.mark.long
def test_watch_carries_four_rounds_without_a_key(repo, xclip):
    path, relay = discussion(), Terminal("relay", "--watch")
    agent = live_agent(A, "hold")
    clipboard_gets(xclip, "Write Round 2")
    xclip(round_text(2, "B:- P1 refute: billing reads it.") + END)
    clipboard_gets(xclip, "Write Round 4")
    xclip(f"Sure!\n\n{round_text(4, 'B:- P1 agree: measured.')}{END}")
    relay.expect("Added Round 4")
    assert "is in `discuss wait`, so nothing is copied" in relay.output.decode()
    assert "Stop:" in agent.communicate(timeout=60)[0]
    assert len(parse(path.read_text()).rounds) == 4
    relay.send("q\n")
    assert relay.finish() == 0


def test_watch_leaves_a_password_alone(repo, xclip):
    path = discussion()
    discuss("wait", "--as", A)
    relay = Terminal("relay", "--watch")
    relay.expect("nothing is copied")
    relay.expect(WAITING)
    xclip(PASSWORD)
    append(path, 1, OPENING)
    discuss("wait", "--as", A, "--timeout", "0", code=3)
    relay.expect("holds something else")
    relay.expect(WAITING)
    assert xclip() == PASSWORD
    relay.send("c\n")
    clipboard_gets(xclip, "Write Round 2")
    relay.send("q\n")
    assert relay.finish() == 0
    assert b"horse" not in relay.output
    assert not [
        each for each in Path().rglob("*") if each.is_file() and b"horse" in each.read_bytes()
    ]


@pytest.mark.long
def test_watch_sends_a_faulty_round_back_and_takes_its_missing_lines(repo, xclip):
    discussion(OPENING)
    relay = Terminal("relay", "--watch")
    clipboard_gets(xclip, "Write Round 2")
    xclip(round_text(2, "B:- P1 agree: yes.\n- P2 noted: hm.") + END)
    clipboard_gets(xclip, "Your round needs a fix")
    xclip("- P2 agree: that too.")
    relay.expect("Added Round 2 by Critic (web chat): 2 agree")
    relay.send("q\n")
    assert relay.finish() == 0


def test_watch_needs_a_clipboard(repo):
    discussion(OPENING)
    relay = Terminal("relay", "--watch")
    relay.expect("needs a clipboard")
    assert relay.finish() == 2


@pytest.mark.parametrize("watch", [False, True])
@pytest.mark.long
def test_two_chats_find_their_own_evidence_in_four_rounds(repo, xclip, watch):
    put("src/cache.py", "def make_key(product):\n    return product.id\n")
    put("deploy.txt", "Twice a day.\n")
    commit()
    path, relay = discussion(), Terminal("relay", *["--watch"] * watch)

    def chat(reads, replies):
        shown = relay.expect(WAITING)
        assert reads in xclip()
        xclip(replies)
        if not watch:
            relay.send("\n")
        return shown

    chat("Write Round 1", "### Requests\n- search: make_key")
    first = round_text(1, "A:- P1: No version. — evidence: src/cache.py:2")
    shown = chat("2:     return product.id", first + END)
    assert "the prompt has: search: make_key (" in shown and "Error" not in shown
    second = round_text(2, "B:- P1 hold: which other files?\n\n### Requests\n- src/")
    assert "the prompt has: src/cache.py (" in chat("> 2:", second + END)
    relay.expect(WAITING)
    relay.send("a")
    relay.expect("Tab completes")
    relay.send("dep\t")
    relay.expect("loy.txt")
    relay.send("\n")
    shown = chat("Twice a day.", round_text(4, "A:- P1 maintain: it is the only one.") + END)
    assert "deploy.txt (" in shown and "src/cache.py (" not in shown  # that chat has had it
    chat("cache.py (45 bytes)", round_text(5, "B:- P1 agree: it is.") + END)
    relay.expect("nothing is open")
    relay.send("q")
    assert relay.finish() == 0
    assert [each.signer.is_user for each in parse(path.read_text()).rounds].count(False) == 4


@pytest.mark.long
def test_watch_leaves_a_picture_alone_but_replaces_its_own_stale_prompt(repo, xclip):
    discussion(OPENING)
    picture = ["xclip", "-selection", "clipboard", "-t", "image/png"]
    subprocess.run(
        picture, input=b"\x89PNG\0", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    eventually(lambda: subprocess.run([*picture, "-o"], capture_output=True).stdout)
    for expected in ("holds something else", "is on the clipboard"):
        relay = Terminal("relay", "--watch")
        assert expected in relay.expect(WAITING)
        relay.send("c")
        relay.expect(WAITING)
        relay.send("q")
        assert relay.finish() == 0
        discuss("note", "-m", "Mind the cost.")


def test_the_clipboards_programs_get_a_utf8_locale(repo, monkeypatch):
    put("bin/xclip", '#!/bin/sh\necho "- P1, P2 agree: $LC_ALL"\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{repo}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("DISPLAY", "none")
    monkeypatch.setenv("LC_ALL", "C")
    discussion(OPENING)
    assert "agree: C.UTF-8" in discuss("add", "--paste", "--as", B, "--dry-run").stdout


@pytest.mark.parametrize(
    ("item", "is_taken"),
    [
        ("a new laptop for Kim", False),
        ("notes.txt, from the meeting", False),
        ("`src/cache.py`: the key", True),
        ("src/", True),
        ("search: make_key", True),
    ],
)
def test_watch_takes_requests_only_if_one_plainly_is_a_request(repo, item, is_taken):
    put("src/cache.py", "key = 1\n")
    commit()
    put("notes.txt", "private\n")
    snapshot = read_snapshot(discussion())
    text = f"Team meeting\n\nRequests:\n- the door code\n- {item}"
    assert is_awaited(snapshot, text, snapshot.discussion.participants[0], 1) is is_taken


def test_a_chat_that_has_had_the_discussion_gets_only_what_is_new(repo):
    discussion(OPENING, ANSWER)
    relay = Terminal("relay")
    assert "Entries outlive" in relay.expect(WAITING)
    relay.send("- P2 maintain: billing is rare.\n.\n")
    relay.expect("goes to Critic")
    assert "Entries outlive" in relay.expect(WAITING)
    relay.send("- P2 hold: it runs nightly.\n.\n")
    relay.expect("goes to Proposer")
    short = relay.expect(WAITING)
    assert "runs nightly" in short and "Entries outlive" not in short
    assert "- the whole discussion" in short
    for keys in ("w", "### Requests\n- the whole discussion\n.\n"):
        relay.send(keys)
        assert "Entries outlive" in relay.expect(WAITING)
    relay.send("q")
    assert relay.finish() == 0


@pytest.mark.parametrize("stray", ["\x1b", "\x1bq", "\n\n", "\x1b[A", "zz"])
@pytest.mark.long
def test_a_stray_key_leaves_the_others_working(repo, stray):
    discussion(OPENING)
    relay = Terminal("relay")
    relay.expect(WAITING)
    relay.send(stray)
    time.sleep(0.6)
    relay.send("n")
    relay.expect("Your note")
    relay.process.kill()
