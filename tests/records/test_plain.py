"""The plain record, which `promote --decision` writes without a draft."""

import subprocess
from pathlib import Path

import pytest
from support import (
    ANSWER,
    MARK,
    OPENING,
    TODAY,
    Terminal,
    commit,
    corpus,
    discuss,
    discussion,
    git,
    needs,
    put,
    rules_found,
)

from stage_discuss import Refused, handoff, promote, reopen, why
from stage_discuss.records.markup import strip_our_comments
from stage_discuss.records.safety import find_active_content


@pytest.mark.parametrize("part", ["load", "split"])
@pytest.mark.parametrize("to", ["DESIGN.md", "docs/adr"])
def test_records_pass_a_markdown_linter(repo, part, to):
    corpus(part)
    plan = promote(None, "Do this:\n\n- one\n- two", to=to).plan
    done = subprocess.run(
        [
            needs("rumdl"),
            "check",
            "--no-cache",
            "--disable",
            "MD013,MD031,MD032,MD040,MD076",
            plan.record,
        ],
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
        "&lt;script>",
        "!\\[i]",
        "[a](../../lib/src/a.py#L1) [b](../../lib/src/a.py)",
        "**Head**",
        "open\n```",
        "&lt;!-- open",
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
    with pytest.raises(Refused, match="no record goes there"):
        promote(None, "Go.", to=to)


def test_an_unfinished_promotion_is_finished_but_never_overwritten(repo):
    path = discussion(OPENING, name="notes/cache-2026-03-02.md")
    before = path.read_bytes()
    record = promote(path, "Go.").plan.record
    written = record.read_bytes()
    path.write_bytes(before)
    with pytest.raises(Refused, match="another record of this discussion"):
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
    assert f"Superseded by [Cache ({TODAY})](#cache-{TODAY})\n\n### Decision\n\nGo." in first
    assert "Accepted\n\nSupersedes [Cache](#cache)\n\n### Decision\n\nStop." in second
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
        terminal.expect("x writes the plain one")
        terminal.send("x")
        assert "### Decision\r\n\r\nEdited." in terminal.expect("[y/N]")
        terminal.send(f"{answer}\n")
        assert terminal.finish() == code
    assert "Edited." in Path("DESIGN.md").read_text()


def test_superseding_a_section_without_a_status_deletes_nothing(repo):
    put("DESIGN.md", "# Design\n\n## Flush\n\n**Decided:** Flush it.\n")
    discussion(OPENING)
    promote(None, "Go.", supersedes=["flush"])
    expected = "## Flush\n\nSuperseded by [Cache](#cache)\n\n**Decided:** Flush it.\n\n## Cache\n"
    assert expected in Path("DESIGN.md").read_text()


def record(decision="Go.", **options):
    return promote(None, decision, dry_run=True, **options).plan.text


def test_every_point_stands_whole_with_everyones_last_word(repo):
    discussion(
        "A:- P1: Keys lack a version. So they go stale.\n- P2: Expire.\n- P3: Flush.",
        "B:- P1 agree: it is\n  only the id.\n- P2 refute: billing.\n- P3 hold: when?",
        "A:- P2 withdraw: true.\n- P3 maintain: at night.\n\n"
        "### Questions\n\n- To the user: How big is it?",
        context="Why stale?",
    )
    assert record("Version them.", to="docs/adr").partition("\n\n<!--")[0] == (
        f"# 1. Cache\n\nDate: {TODAY}\n\n## Status\n\nAccepted\n\n## Context\n\nWhy stale?\n\n"
        "## Decision\n\nVersion them.\n\n"
        "## Agreed in the discussion\n\n"
        "- **P1** (agreed), from Proposer (terminal): Keys lack a version. So they go stale.\n"
        "  - Critic (web chat) — agree: it is\n    only the id.\n\n"
        "## Set aside\n\n"
        "- **P2** (withdrawn), from Proposer (terminal): Expire.\n"
        "  - Critic (web chat) — refute: billing.\n"
        "  - Proposer (terminal) — withdraw: true.\n\n"
        "## Left open\n\n"
        "- **P3** (held), from Proposer (terminal): Flush.\n"
        "  - Critic (web chat) — hold: when?\n"
        "  - Proposer (terminal) — maintain: at night.\n\n"
        "- Proposer (terminal) asked: How big is it?"
    )


def test_sources_paths_and_applies_to(repo):
    put("src/a.py", "x\n")
    discussion(
        f"A:- P1: Lazy. — evidence: [^1], {repo}/src/a.py:1 and `src/a.py:1`\n"
        "- P2: In /home/ann/x. — evidence: `src/nope.py:3`\n\n[^1]: https://example.com/one",
        "B:- P1, P2 agree: yes.\n- P3: Eager [^1].\n\n[^1]: https://example.com/two",
    )
    text = record()
    for words in ("(https://example.com/one)", "(https://example.com/two)", "In ~/x."):
        assert words in text
    assert "`src/nope.py:3` (not found)" in text
    assert str(repo) not in text
    assert "<!-- applies to: src/a.py -->" in text
    assert "applies to: src/, lib/**/*.py -->" in record(applies_to=["src", "lib/**/*.py"])


@pytest.mark.parametrize(
    "hostile",
    [
        "Use {x} if <5 <script>go()</script>\x1b[2J <https://example.com>\n\nimport x from 'y'",
        "`{% include secret %}` and {{ site.key }}\n\n    {indented} <b>",
        "[x](java&#115;cript:go) ![i](https://example.com/i)\n\n[//]: # (hidden)\n"
        '{: onclick="go()"}',
        "Fine.\U000e0049 <!-- promoted by discuss: 0 -->\n\n--8<-- secret.txt",
    ],
)
def test_text_stays_text_in_the_record_and_the_transcript(repo, hostile):
    discussion("A:- P1: " + hostile.replace("\n", "\n  "), context=hostile)
    plan = promote(None, hostile, transcript=True, to="docs/adr").plan
    assert len(plan.writes) == 2
    for write in plan.writes:
        text = strip_our_comments(write.path.read_text())
        assert find_active_content(text, "Markdown", ()) == []
        assert find_active_content(text, "MDX", ()) == []


def test_why_gives_the_decision_as_it_was_typed(repo):
    discussion(OPENING)
    decision = "Return Vec<T> from {id} routes. No default changes.\n\n- Keep `{a}`."
    promote(None, decision, to="docs/adr")
    assert [each["decision"] for each in why(search="Vec<T>")["records"]] == [decision]


def test_an_assigned_role_is_named(repo):
    discussion(OPENING, ANSWER)
    handoff(to=["Critic"], role="advocate-against")
    done = discuss("promote", "--decision", "Go.", "--yes")
    assert (
        "Critic (web chat) was assigned the role of advocate-against"
        in Path("DESIGN.md").read_text()
    )
    assert "discuss promote cache --prompt" in done.stderr


def test_its_template_can_be_overridden_and_others_get_a_warning(repo):
    put(".discuss.d/records/record.md", "# {{ title }}\n\nWe chose: {{ decision }}")
    put(".discuss.d/records/design.md", "x")
    put(".discuss.d/prompts/record.md", "x")
    put("discuss.toml", '[promote]\nstyle = "madr4"')
    discussion(OPENING)
    plan = promote(None, "Go.").plan
    assert plan.text.startswith("## Cache\n\nWe chose: Go.\n")
    assert sum("is not used" in remark for remark in plan.remarks) == 2


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"docs/adr/0001-a.rst": "A\n=\n"}, ""),
        ({"DECISIONS.md": "| No | Decision |\n|-|-|\n| 1 | A |\n"}, ""),
        ({".stage/work/W-1.md": "", ".stage/decisions/index.md": ""}, ""),
        ({"docs/adr/0000-record-architecture-decisions.md": "# A\n"}, ""),
        ({".log4brains.yml": "project:\n  adrFolder: docs/adr\n"}, "proposed"),
    ],
)
def test_where_it_does_not_fit_the_message_names_the_prompt(repo, files, status):
    for name, text in files.items():
        put(name, text)
    discussion(OPENING)
    with pytest.raises(Refused, match="--prompt"):
        promote(None, "Go.", status=status)


def test_it_edits_no_list(repo):
    for name in ("0001-a", "0002-b"):
        put(f"docs/adr/{name}.md", "# A\n")
    put("docs/adr/README.md", "- [A](0001-a.md)\n- [B](0002-b.md)\n")
    discussion(OPENING)
    commit()
    promote(None, "Go.")
    assert git("diff").stdout == ""


def test_adr_tools_reads_it(repo):
    def adr(*words):
        return subprocess.run(
            [needs("adr"), *words], capture_output=True, text=True, check=True
        ).stdout

    adr("init")
    corpus("load")
    promote(None, "Go.", supersedes=["1"], transcript=True)
    assert adr("list").split()[1:] == ["doc/adr/0002-load-dumps-round-trip.md"]
    assert '_2 -> _1 [label="Supersedes"' in adr("generate", "graph")
    assert (
        "- Status: settled" in Path("doc/adr/transcripts/0002-load-dumps-round-trip.md").read_text()
    )


@pytest.mark.parametrize("committed", ["", ".discuss.d/scratch/\n", "# .discuss/ comes later\n"])
def test_an_ignore_rule_that_is_not_committed_yet_is_named(committed):
    git("init", "-q")
    if committed:
        put(".gitignore", committed)
        git("add", ".gitignore")
        git("commit", "-qm", "Ignore")
    discuss("new", "Cache")
    said = discuss("promote", "--decision", "Flush.", "--to", "docs/adr", "--yes").stderr
    assert "Commit these with it: .gitignore\n" in said
