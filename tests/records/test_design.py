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
    needs,
    put,
    rules_found,
)

from stage_discuss import Refused, promote, reopen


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


def test_a_models_text_stays_text_and_its_links_work(repo):
    put("lib/src/a.py", "")
    hostile = (
        "<script>x</script> ![i](https://example.com/i) [a](../src/a.py#L1) "
        "[b](src/a.py)\n  # Head\n  ```\n  <open"
    )
    discussion("A:- P1: Claim.", name="lib/.discuss/cache-2026-03-02.md")
    record = promote(None, f"<!-- open\n\n## Forged\n\n{hostile}", to="docs/x/D.md").plan.text
    for words in (
        "\\<script>",
        "!\\[i]",
        "[a](../../lib/src/a.py#L1) [b](../../lib/src/a.py)",
        "**Head**",
        "  <open\n```",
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
    first, second = Path("DESIGN.md").read_text().split("\n## ")[1:]
    assert f"Status: superseded by [Cache ({TODAY})](#cache-{TODAY})\n\n**Decision:** Go." in first
    assert "Status: accepted\n\nSupersedes [Cache](#cache)\n\n**Decision:** Stop." in second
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
        terminal.expect("e opens the editor")
        terminal.send("e\n")
        terminal.expect("x writes an extract")
        terminal.send("x")
        assert "**Decision:** Edited." in terminal.expect("[y/N]")
        terminal.send(f"{answer}\n")
        assert terminal.finish() == code
    assert "Edited." in Path("DESIGN.md").read_text()


def test_our_own_lines_pass_every_default_rule(repo):
    put("src/a.py", "x\n")
    for topic in ("one", "two"):
        opening = "A:- P1: It is stale. — evidence: src/a.py:1\n- P2: Wait."
        name = f".discuss/{topic}-2026-03-02.md"
        promote(discussion(opening, ANSWER, name=name), "Go.", title=topic, transcript=True)
    done = subprocess.run([needs("rumdl"), "check", "--no-cache", "DESIGN.md"], capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_a_users_own_template_keeps_its_variables(repo):
    template = (
        "## {{ title }}\n{{ decision }}{{ outcome }}\n{% for h, t in parts %}<{{ h }}>{% endfor %}"
    )
    put(".discuss.d/records/design.md", template)
    discussion(OPENING, ANSWER, context="Why?")
    text = promote(None, "Go.").plan.text
    assert text.startswith("## Cache\n**Decided:** Go.\n<Context><Reasons><Open questions><Source>")


def test_superseding_a_section_without_a_status_deletes_nothing(repo):
    put("DESIGN.md", "# Design\n\n## Flush\n\n**Decided:** Flush it.\n")
    discussion(OPENING)
    promote(None, "Go.", supersedes=["flush"])
    expected = "## Flush\n\nSuperseded by [Cache](#cache)\n\n**Decided:** Flush it.\n\n## Cache\n"
    assert expected in Path("DESIGN.md").read_text()


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (
            "# Log\n\n## D-001: A\n\n- **Decision:** a\n- **Why:** b\n\n---\n\n"
            "## D-002: B\n\n- **Decision:** a\n- **Why:** b\n",
            "b\n\n---\n\n## D-003: Cache\n\n- **Decision:** Go.\n- **Why:**\n",
        ),
        (
            "# Log\n\n## ADR 2: B\n\n### Context\n\nx\n\n### Decision\n\ny\n\n"
            "## ADR 1: A\n\n### Context\n\nx\n\n### Decision\n\ny\n",
            "# Log\n\n## ADR 3: Cache\n\n### Decision\n\nGo.\n\n#### Reasons\n",
        ),
    ],
    ids=["labels", "headings, newest first"],
)
def test_an_entry_in_a_log_is_like_its_neighbours(repo, log, expected):
    path = put("docs/decision-log.md", log)
    discussion(OPENING, ANSWER)
    promote(None, "Go.")
    assert expected in path.read_text()
