"""Keys that act at once, and clipboards that misbehave."""

import os
import time
from pathlib import Path

import pytest
from support import ANSWER, END, OPENING, B, Terminal, discuss, discussion, eventually, put

from stage_discuss import status

WAITING = "q quit): "
REPLY = f"## Round 2 — {B}\n\n{ANSWER[2:]}{END}"
ASKING = REPLY.replace(END, f"\n\n### Questions for the user\n- How stale?{END}")
WATCH = 'while :; do [ -e copied ] && rm copied && "$2"; sleep 0.05; done'


@pytest.fixture
def wayland(monkeypatch):
    """Stand-ins for wl-clipboard, with the file `clip` as the clipboard."""

    def install(watch=WATCH, paste="cat clip"):
        script = f'if [ "$1" = --watch ]; then {watch}; fi\necho >> looks\n{paste}'
        put("bin/wl-paste", f"#!/bin/sh\n{script}\n").chmod(0o755)
        put("bin/wl-copy", "#!/bin/sh\ncat > clip\n").chmod(0o755)
        put("clip", "")

    monkeypatch.setenv("WAYLAND_DISPLAY", "none")
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}")
    return install


def copy(text):
    put("clip", text)
    put("copied", "")


def test_a_key_acts_at_once_and_its_enter_does_nothing():
    path = discussion(OPENING)
    relay = Terminal("relay")
    relay.expect(WAITING)
    relay.send("n")
    relay.expect(": ")
    relay.send("\nMind the cost.\n")
    relay.expect(WAITING)
    relay.send("q")
    assert relay.finish() == 0
    assert "Mind the cost." in path.read_text()


def test_a_paste_that_starts_with_a_key_is_a_paste():
    path = discussion(OPENING)
    relay = Terminal("relay")
    relay.expect(WAITING)
    relay.send(f"sure, here it is:\n\n{REPLY}\n.\n")
    relay.expect("Added Round 2")
    relay.send("q")
    assert relay.finish() == 0
    assert "billing reads it" in path.read_text()


@pytest.mark.long
def test_watching_on_wayland_does_not_poll_and_ignores_a_stray_key(wayland):
    wayland()
    path = discussion(OPENING)
    relay = Terminal("relay", "--watch")
    relay.expect(WAITING)
    relay.send("x")
    time.sleep(1)
    looks = Path("looks").read_text()
    time.sleep(1)
    assert Path("looks").read_text() == looks
    copy(ASKING)
    relay.expect("Your answer")
    relay.send("A minute.\n")
    relay.expect(WAITING)
    relay.send("q")
    assert relay.finish() == 0
    assert "\nA minute." in path.read_text()


@pytest.mark.long
def test_a_key_from_while_it_watched_answers_no_later_question(wayland):
    wayland(paste="cat clip; if grep -q billing clip; then touch reading; sleep 1; fi")
    discussion(OPENING)
    relay = Terminal("relay", "--watch")
    relay.expect(WAITING)
    copy(ASKING)
    eventually(Path("reading").exists)
    relay.send("c\n")
    relay.expect("Your answer")
    relay.send("q\n")
    assert relay.finish() == 0
    assert len(status()["discussions"][0]["rounds"]) == 2


def test_a_desktop_that_cannot_be_watched_falls_back_to_the_key(wayland):
    wayland(watch="exit 1")
    discussion(OPENING)
    relay = Terminal("relay", "--watch")
    relay.expect("cannot be watched")
    relay.expect("then press Enter")
    copy(REPLY)
    relay.send("\n")
    relay.expect("Added Round 2")
    relay.expect(WAITING)
    relay.send("q")
    assert relay.finish() == 0


@pytest.mark.parametrize("paste", ["exec sleep 600", r"printf '\377'"])
@pytest.mark.long
def test_a_broken_clipboard_gives_an_error(wayland, paste):
    wayland(paste=paste)
    discussion(OPENING)
    assert "--from PATH" in discuss("add", "--paste", code=2).stderr
