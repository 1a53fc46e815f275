import os
import subprocess

import pytest
from support import (
    ANSWER,
    MARK,
    OPENING,
    Terminal,
    discuss,
    discussion,
    needs,
    round_text,
    rules_found,
)

from stage_discuss.protocol.parse.discussion import parse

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
    assert "give this to Proposer (terminal)" in first
    assert "\x1b]52;c;" in first
    assert "on the clipboard" not in first
    relay.send(f"\x1b[200~{OPENING[2:]}\r.\r{LONG}end.\x1b[201~\n")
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
        words in sides for words in ("twice without movement", "it is rare", "still billing")
    )
    relay.send("n\nP2 refute: billing matters.\n")
    relay.expect("nothing is open")
    relay.send("\n")
    assert relay.finish() == 0
    assert (len(parse(path.read_text()).rounds), path.read_text().count(LONG)) == (5, 2)
    assert rules_found() == []


def test_one_key_a_turn_with_a_real_clipboard(repo, xclip):
    path, relay = discussion(OPENING), Terminal("relay")
    assert "It is on the clipboard" in relay.expect(WAITING)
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
    xclip(round_text(2, ANSWER))
    assert "1 agree, 1 refute" in discuss("add", "--paste").stderr


def test_without_a_clipboard_or_terminal(repo):
    discussion(OPENING)
    done = discuss("handoff", "--copy")
    assert "Sign as" in done.stdout
    assert "no clipboard" in done.stderr
    assert "--from" in discuss("add", "--paste", code=2).stderr
    assert "needs a terminal" in discuss("relay", code=2).stderr
