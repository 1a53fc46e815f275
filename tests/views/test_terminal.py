import pytest
from rich.cells import cell_len
from support import (
    ANSWER,
    MARK,
    OPENING,
    Terminal,
    checked_json,
    corpus,
    discuss,
    discussion,
    edit,
    put,
    text,
)

import stage_discuss

NASTY = "\x1b]0;x\x07\x1b[2J\x9b\u202e\u2066[red]x[/red]"


def test_status_shows_the_argument_at_80_columns(repo):
    discussion(
        f"{OPENING}\n- P3: {'캐시 設計 ' * 20}{MARK}",
        f"{ANSWER}\n- P3 hold: hm.",
        "A:- P2 agree: yes.\n- P3 maintain: so.",
    )
    lines = discuss("status", "cache").stdout.splitlines()
    assert lines[7:10] == [
        "    Standing  A         B       Point",
        "P1  agreed    raised    agree   Entries outlive a deploy.",
        "P2  withdrawn withdraw* refute  A short expiry is enough.",
    ]
    assert max(map(cell_len, lines)) <= 80
    assert "  Proposer (terminal) withdrew P2 in Round 3" in lines
    assert lines[-6:] == [
        "  For (Round 3, Proposer (terminal)): maintain: so.",
        "  In doubt (Round 2, Critic (web chat)): hold: hm.",
        "",
        "P2 was withdrawn after a refutation that cited no evidence.",
        "Round 4 goes to Critic (web chat), who owes P3.",
        "Next: discuss handoff cache",
    ]


def test_many_participants_get_signs(repo):
    many = ", ".join(f"Model {number} (chat)" for number in range(14))
    put(
        ".discuss/x-2026-03-02.md",
        text(OPENING, ANSWER, *["C:- P1, P2 hold: x."]).replace(
            "(web chat)\n", f"(web chat), {many}\n"
        ),
    )
    output = discuss("status").stdout
    assert "P2  disputed  o  -  !  ." in output
    assert max(map(cell_len, output.splitlines())) <= 80


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_follows_the_terminal_and_no_color(repo, monkeypatch, no_color):
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    discussion(OPENING, ANSWER)
    terminal = Terminal("status")
    assert terminal.finish() == 0
    assert (b"\x1b[" in terminal.output) is not bool(no_color)


def test_a_models_control_characters_do_nothing(repo):
    path = discussion(
        f"A:- P1: {NASTY}\n  ::error::forged",
        f"B:- P1 refute: {NASTY}",
        name=".discuss/a\n::error::b-2026-03-02.md",
    )
    edit(path, "# Cache", f"# {NASTY}")
    commands = [
        "status",
        "status --json",
        "show P1",
        "show R2",
        "handoff --inline",
        "promote --dry-run",
        "view -o -",
    ]
    results = [discuss(*command.split()) for command in commands]
    edit(path, "forged", "changed")
    results += [discuss("lint", "--format", name, code=1) for name in ("text", "json", "github")]
    for done in results:
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b\u202e\u2066")
    assert "[red]x[/red]" in results[0].stdout
    assert checked_json(results[1].stdout, "status")["discussions"][0]["topic"] == NASTY
    assert "\n::" not in results[-3].stdout
    assert results[-1].stdout.count("\n") == 1


def test_show(repo):
    corpus("load")
    trail = discuss("show", "load", "p8").stdout
    assert trail.startswith("P8: withdrawn\n\nRound 1, Analyst (first terminal) — raised it\n")
    assert "Round 3, Analyst (first terminal) — agree, withdrawing it" in trail
    assert discuss("show", "R3").stdout.startswith("## Round 3")
    assert "has no P99" in discuss("show", "P99", code=2).stderr


def test_search_and_the_status_filter(repo):
    corpus("load")
    stage_discuss.close(corpus("split"))

    def found(*options):
        listed = checked_json(discuss("status", "--json", *options).stdout, "status")["discussions"]
        return [each["path"][9:14] for each in listed]

    assert found() == ["load-", "split"]
    assert found("--search", "utf-8 bom") == found("--search", "BYTE FOR") == ["load-"]
    assert found("--status", "closed") == ["split"]
    assert found("--search", "utf-8 bom", "--status", "closed") == []
    assert "P4 (held): Three cases" in discuss("status", "--search", "utf-8 bom").stdout
