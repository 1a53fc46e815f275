from pathlib import Path

import pytest
from support import ANSWER, OPENING, discuss, discussion, put, track

import stage_discuss

SOURCE = "".join(f"line_{number} = {number}\n" for number in range(1, 31))


def prompt(**options):
    return stage_discuss.handoff(inline=True, **options).prompts[0].text


def facts():
    points = stage_discuss.status()["discussions"][0]["points"]
    return [fact for point in points for fact in point["evidence_facts"]]


@pytest.mark.parametrize(
    ("name", "cited"),
    [
        ("src/a.py", "[a.py]({root}/src/a.py:11)"),
        ("src/a.py", "[a.py](src/a.py#L11-L12)"),
        ("app/[id]/(shop)/page.tsx", "app/[id]/(shop)/page.tsx:11"),
        ("my docs/a b.md", "`my docs/a b.md:11`"),
        ("my docs/a b.md", "[it](my%20docs/a%20b.md#L11)"),
        ("src/a.py", "`Traceback in a.py:11`"),
    ],
)
def test_citations_as_agents_write_them(repo, name, cited):
    track(name, SOURCE)
    discussion(f"A:- P1: So. — evidence: {cited.format(root=repo)}")
    assert "11: line_11 = 11" in prompt()
    assert facts() == []


def test_moved_lines_are_followed_and_overlaps_merged(repo):
    source = track("a.py", SOURCE)
    discussion("A:- P1: So. — evidence: a.py:3, a.py:2-5 and a.py:20")
    stage_discuss.handoff()
    source.write_text("new\n" * 3 + SOURCE.replace("= 20", "= 0"))
    text = prompt()
    assert text.count("line_3 = 3") == 1
    assert "a.py:2-11 (a.py:2-5 is now at 5-8; a.py:3 is now at 6)\n" in text
    assert "a.py:17-23 (a.py:20 has changed since it was cited)" in text
    assert facts() == ["P1 cites lines that have changed since: a.py:20"]


def test_what_is_left_out_is_named_with_the_reason(repo):
    outside = put("../real.py", SOURCE).resolve()
    for name in ("x/twin.py", "y/twin.py"):
        track(name, SOURCE)
    discussion(f"A:- P1: So. — evidence: {outside}:1, twin.py:1 and gone.py:1")
    text = prompt()
    for words in ("real.py:1: it is outside", "twin.py:1: several files", "gone.py:1: there is no"):
        assert words in text
    assert facts() == ["P1 has broken evidence: gone.py:1 is cited, but there is no such file."]


@pytest.mark.parametrize(
    ("evidence", "is_reported"),
    [
        ("`flush_all(keys)` at `a.py:3`", True),
        ("a.py:3: `retries = 5`", True),
        ("`line_9 = …` at a.py:3", False),
        ("`module.line_3` at a.py:3", False),
        ("a.py:3, unlike `flush_all()`", False),
    ],
)
def test_quoted_code(repo, evidence, is_reported):
    track("a.py", SOURCE)
    discussion(f"A:- P1: Add `new_thing()` at a.py:1. — evidence: {evidence}")
    assert ["nowhere in a.py" in fact for fact in facts()] == [True] * is_reported


def test_every_screen_says_that_a_point_was_given_up_without_evidence(repo):
    discussion(OPENING, ANSWER, "A:- P2 withdraw: you are right.\n- P3: More.")
    fact = "P2 was withdrawn after a refutation that cited no evidence."
    assert fact in prompt()
    for command in (
        ["status"],
        ["show", "cache", "P2"],
        ["view", "-o", "-"],
    ):
        done = discuss(*command)
        assert fact in done.stdout + done.stderr


def test_a_file_is_attached_in_mid_discussion(repo):
    source = put("log.txt", "frozen words\n")
    discussion(OPENING, ANSWER)
    discuss("note", "--attach", "log.txt")
    source.write_text("later words\n")
    assert "1: frozen words" in prompt(new_only=True)
    assert "already attached" in discuss("note", "--attach", "log.txt", code=2).stderr


def test_a_note_says_which_files_it_did_not_attach(repo):
    put("logs/a.txt", "words\n")
    Path("logs/b.bin").write_bytes(b"\0\1")
    discussion(OPENING, ANSWER)
    said = discuss("note", "--attach", "logs").stderr
    assert "Not attached, since it is binary: logs/b.bin." in said


def test_a_folder_whose_name_ends_in_discuss_is_source(repo):
    put("team.discuss/notes.txt", "words\n")
    discussion(OPENING, ANSWER)
    discuss("note", "--attach", "team.discuss")
    assert "team.discuss/notes.txt" in prompt()
