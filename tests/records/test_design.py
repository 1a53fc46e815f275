import subprocess
from pathlib import Path

import pytest
from support import (
    ANSWER,
    MARK,
    OPENING,
    TODAY,
    Terminal,
    corpus,
    discuss,
    discussion,
    git,
    needs,
    put,
    rules_found,
)

from stage_discuss import Refused, promote, reopen


def sections(record):
    return {part.partition("\n")[0]: part for part in record.split("\n### ")}


def test_the_corpus_record_stands_alone(repo):
    corpus("load")
    record = promote(None, "Document the losses.").plan.text
    parts = sections(record)
    homes = {
        "Why": (1, 2, 3, 5, 9, 10),
        "Rejected, and why": (6, 7, 8),
        "Dissent and open points": (4, 12, 13, 14),
    }
    for heading, numbers in homes.items():
        assert [n for n in range(1, 15) if f"\n- **P{n}** (" in parts[heading]] == list(numbers)
    assert record.index("Document the losses.") < record.index("**P1**")
    assert "disproves the promise" in parts["Rejected, and why"]
    assert "ruamel.yaml" in parts["What stayed unverified"]
    for fact in (
        str(TODAY),
        git("rev-parse", "--short", "HEAD").stdout.strip(),
        "Round 2: Analyst (second terminal)",
    ):
        assert fact in parts["Source"]


@pytest.mark.parametrize("part", ["load", "split"])
@pytest.mark.parametrize("style", ["", "madr4", "madr2", "adr-tools"])
def test_records_pass_a_markdown_linter(repo, part, style):
    corpus(part)
    plan = promote(None, "Do this:\n* one\n* two\n```\ncode\n```", style=style).plan
    done = subprocess.run(
        [needs("rumdl"), "check", "--no-cache", "--disable", "MD013", plan.record],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert ("**E6 — P10, on unmodified source**" in plan.text) is (part == "split")


def test_a_challenge_goes_with_its_point_and_a_ruling_keeps_its_dissent(repo):
    challenge = "B:- P1 hold: only with a flush.\n- P2 refute: billing."
    discussion(
        OPENING,
        challenge,
        "A:- P1, P2 maintain: then flush.",
        "B:- P1 agree: with that.\n- P2 refute: no.",
        "U:- P2 agree: cheap.",
    )
    parts = sections(promote(None, "Go.").plan.text)
    for words in (
        "agreed after a challenge",
        "only with a flush",
        "then flush",
        "upheld by the user",
    ):
        assert words in parts["Why"]
    assert "Critic (web chat) still opposed the ruling on P2" in parts["Dissent and open points"]


def test_a_models_text_stays_text_and_its_links_work(repo):
    put("lib/src/a.py", "")
    hostile = (
        "<script>x</script> ![i](https://example.com/i) [a](../src/a.py#L1) "
        "[b](src/a.py)\n  # Head\n  ```\n  <open"
    )
    discussion(f"A:- P1: {hostile}", name="lib/.discuss/cache-2026-03-02.md")
    record = promote(None, "<!-- open\n\n## Forged", to="docs/x/D.md").plan.text
    for words in (
        "\\<script>",
        "!\\[i]",
        "[a](../../lib/src/a.py#L1) [b](../../lib/src/a.py)",
        "**Head**",
        "  <open\n  ```",
        "\\<!-- open",
    ):
        assert words in record
    assert "## Forged" not in record


@pytest.mark.parametrize("name", ["DESIGN.md", "ARCHITECTURE.md", "docs/design.md"])
def test_every_byte_of_the_document_stays(repo, name):
    before = "\ufeff# Old  \r\n\r\nNo last newline".encode()
    document, path = (
        put(f"lib/{name}", before),
        discussion(OPENING, name="lib/.discuss/cache-2026-03-02.md"),
    )
    assert discuss("promote", "--decision", "Go.", "--yes").stdout == f"lib/{name}\n"
    assert document.read_bytes().startswith(before + b"\r\n\r\n## Cache\r\n")
    assert f"- Promoted to: [lib/{name}](../{name}#cache)\n" in path.read_text()
    assert rules_found() == []
    document.unlink()
    assert rules_found() == ["broken-link"]


def test_to_goes_before_the_setting(repo):
    discussion(OPENING)
    put("discuss.toml", '[promote]\nto = "notes/set.md"')
    assert promote(None, "Go.", dry_run=True).plan.record == repo / "notes/set.md"
    assert promote(None, "Go.", dry_run=True, to="x.md").plan.record == repo / "x.md"


@pytest.mark.parametrize("to", ["build/D.md", "build", ".discuss/D.md", ".git/D.md"])
def test_an_ignored_destination_is_refused(repo, to):
    discussion(OPENING)
    put(".gitignore", "build/\n")
    with pytest.raises(Refused, match="ignored"):
        promote(None, "Go.", to=to)


def test_an_unfinished_promotion_is_finished_but_never_overwritten(repo):
    path = discussion(OPENING, name="notes/cache-2026-03-02.md")
    before = path.read_bytes()
    record = promote(path, "Go.").plan.record
    written = record.read_bytes()
    path.write_bytes(before)
    with pytest.raises(Refused, match="another decision"):
        promote(path, "Stop.")
    assert promote(path, "Go.").state.discussion.header.status == "settled"
    assert record.read_bytes() == written


def test_reopen_leaves_the_record_and_a_second_one_follows(repo):
    path = discussion(OPENING, ANSWER)
    promote(None, "Go.")
    assert "reopen" in discuss("add", "cache", stdin="- P1 hold: x", code=1).stderr
    reopen("cache")
    assert "Promoted to" not in path.read_text()
    promote(None, "Stop.")
    assert Path("DESIGN.md").read_text().count("**Decided:**") == 2
    assert rules_found() == []


def test_it_asks_before_it_writes(repo, monkeypatch):
    discussion(f"A:- P1: Claim.{MARK}")
    assert "--yes" in discuss("promote", "--decision", "Go.", code=2).stderr
    assert "--decision" in discuss("promote", "--yes", code=2).stderr
    editor = put(
        "../editor.sh",
        '#!/bin/sh\ngrep -q "P1 (waiting)" "$1" '
        '&& { echo Edited.; cat "$1"; } > "$1.new" && mv "$1.new" "$1"\n',
    )
    editor.chmod(0o755)
    monkeypatch.setenv("EDITOR", str(editor))
    for answer, code in (("n", 1), ("y", 0)):
        assert not Path("DESIGN.md").exists()
        terminal = Terminal("promote")
        terminal.expect("P1? u uphold")
        terminal.send("o")
        assert "**Decided:** Edited." in terminal.expect("[y/N]")
        terminal.send(f"{answer}\n")
        assert terminal.finish() == code
    assert "Edited." in Path("DESIGN.md").read_text()
