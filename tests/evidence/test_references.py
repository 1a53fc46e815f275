import json
from pathlib import Path

import pytest
from support import discuss, discussion, edit, put, rules_found, track

import stage_discuss
from stage_discuss import DiscussError, Refused

SOURCE = "".join(f"line {number}\n" for number in range(1, 31))


def citing(citation):
    return discussion(
        f"A:- P1: So. — evidence: `{citation}`", name="lib/.discuss/cache-2026-03-02.md"
    )


def prompt():
    return stage_discuss.handoff(inline=True).prompts[0]


@pytest.mark.parametrize(
    ("citation", "is_broken"),
    [
        ("util.py:24-27", False),
        ("pkg/util.py:3,30", False),
        ("lib/pkg/util.py:31", True),
        ("util.py:3,99", True),
        ("missing.py:1", True),
        ("twin.py:999", False),
        ("example.com:8080", False),
        ("12:30", False),
        ("https://example.com/missing.py:3", False),
    ],
)
def test_broken_evidence(repo, citation, is_broken):
    for name in ("lib/pkg/util.py", "other/util.py", "lib/a/twin.py", "lib/b/twin.py"):
        track(name, SOURCE)
    citing(citation)
    assert rules_found() == ["broken-evidence"] * is_broken


def test_cited_lines_go_with_the_prompt_and_are_watched(repo):
    source = track("lib/pkg/util.py", SOURCE)
    citing("util.py:2-3")
    assert (
        "lib/pkg/util.py:1-6\n```text\n  1: line 1\n> 2: line 2\n> 3: line 3\n  4:" in prompt().text
    )
    edit(source, "line 9", "nine")
    assert "changed" not in discuss("status").stdout
    edit(source, "line 3\n", "three\n")
    assert "P1 cites lines that have changed since: util.py:2-3" in discuss("status").stdout
    assert "have changed since: util.py:2-3" in discuss("promote", "--dry-run").stderr


@pytest.mark.parametrize(
    "cited",
    [
        "../outside.txt",
        "{outside}",
        "link.txt",
        "linked/outside.txt",
        "ignored.txt",
        ".git/canary.txt",
        "binary.txt",
        "lib/.discuss/x.txt",
    ],
)
def test_a_citation_pulls_in_nothing_that_it_should_not(repo, cited):
    outside = put("../outside.txt", "canary\n").resolve()
    Path("link.txt").symlink_to(outside)
    Path("linked").symlink_to(outside.parent)
    put(".gitignore", "ignored.txt\n")
    put("binary.txt", "canary\n\0")
    for name in ("ignored.txt", ".git/canary.txt", "lib/.discuss/x.txt"):
        put(name, "canary\n")
    citing(f"{cited.format(outside=outside)}:1")
    assert "1: canary" not in prompt().text


def test_frozen_references_are_used_and_verified(repo):
    put("a.py", SOURCE)
    put("docs/b.md", "frozen words\n")
    put("docs/c.png", b"\0")
    done = discuss(
        "new", "x", "-p", "A (b)", "--attach", "a.py:2-3", "--attach", "docs", "--mode", "audit"
    )
    assert "Not attached, since it is binary: docs/c.png" in done.stderr
    put("docs/b.md", "later words\n")
    assert "2: line 2\n3: line 3\n```" in prompt().text
    assert "1: frozen words" in prompt().text
    (manifest,) = Path(".discuss/references").glob("*/manifest.json")
    assert f"- References: {manifest.parent.name}" in Path(done.stdout.strip()).read_text()
    entry = json.loads(manifest.read_text())["files"][1]
    assert (entry["path"], entry["size"]) == ("docs/b.md", 13)
    put(manifest.with_name(entry["copy"]), "forged words\n")
    with pytest.raises(Refused, match="was changed"):
        prompt()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("many", "200 files"),
        ("large.txt", "2 MiB"),
        ("many/0:5-9", "range"),
        ("none", "No such file"),
    ],
)
def test_attaching_too_much_is_an_error(repo, spec, message):
    put("large.txt", "x" * 3 * 1024**2)
    for number in range(201):
        put(f"many/{number}", "x\n")
    with pytest.raises(DiscussError, match=message):
        stage_discuss.new("x", attach=[spec])
    assert not Path(".discuss").exists()


def test_too_many_citations_are_refused_by_name(repo):
    citing(" ".join(f"a.py:{number}" for number in range(20_001)))
    assert "20,000 citations in one round" in discuss("lint", code=2).stderr
