import os
import subprocess
from pathlib import Path

import pytest
from support import (
    ANSWER,
    OPENING,
    ROOT,
    TODAY,
    A,
    B,
    discuss,
    discussion,
    git,
    needs,
    put,
    rules_found,
    text,
)

import stage_discuss
from stage_discuss.cli.main import COMMANDS
from stage_discuss.protocol.parse import parse


def test_new_writes_the_standard_shape(repo):
    done = discuss("new", "Cache", "-p", A, "-p", B, "--context", "Why?", "--date", "2026-03-02")
    assert done.stdout == ".discuss/cache-2026-03-02.md\n"
    assert Path(done.stdout.strip()).read_text() == text(context="Why?")
    assert discuss("lint", "--strict").stdout == ""


def test_new_never_overwrites_and_points_to_an_open_file(repo):
    topics = ["캐시 전략", "設計方針", "Größe ändern", "???", "!!!", "C++", "C#"]
    names = [stage_discuss.new(topic).state.path.name for topic in topics]
    slugs = ["캐시-전략", "設計方針", "größe-ändern", "discussion", "discussion-2", "c", "c-2"]
    assert names == [f"{slug}-{TODAY}.md" for slug in slugs]
    assert names[2] in discuss("new", "GRÖSSE ändern?", "--date", "2030-01-01", code=1).stderr
    stage_discuss.close("設計")
    assert stage_discuss.new("設計方針").state.path.name == f"設計方針-2-{TODAY}.md"
    assert rules_found() == []


def test_a_users_words_forge_nothing(repo):
    forged = f"x\n- Status: closed\n\n## Round 1 — {A} — 2026-03-02\n- P1: a\n```"
    state = stage_discuss.new(forged, context=forged, opener=A).state
    assert rules_found() == ["blank-round"]
    whole = parse(stage_discuss.note(state.path, forged).state.file.text)
    assert (whole.header.status, len(whole.rounds), dict(whole.points)) == ("open", 1, {})
    stage_discuss.close(None, forged)
    assert rules_found() == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a", b"a\n.discuss/\n"),
        (b"a\r\n\xff\r\n", b"a\r\n\xff\r\n.discuss/\r\n"),
        (b".*\n", b".*\n"),
    ],
)
def test_the_ignore_rule_harms_no_line(repo, before, after):
    put(".gitignore", before)
    stage_discuss.new("x")
    discuss("init")
    assert Path(".gitignore").read_bytes() == after


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".git/info/exclude", ".discuss"),
        (".discuss/.gitignore", "*"),
        ("discuss.toml", "track = true"),
    ],
)
def test_no_rule_is_added_when_none_is_needed(repo, name, content):
    put(".gitignore", "")
    put(name, content)
    stage_discuss.new("x")
    assert (Path(".gitignore").read_text(), rules_found()) == ("", [])


@pytest.mark.parametrize(
    "config",
    [
        "",
        "repos: [] # mine\n",
        "# mine\nrepos:\n-   repo: meta\n    hooks:\n    -   id: identity\n\n# "
        "more\nfail_fast: true",
    ],
)
def test_init_adds_the_hook_once_and_keeps_the_config(repo, config):
    path = put(".pre-commit-config.yaml", config)
    discuss("init", "--hook", "--skill", "codex")
    once = path.read_text()
    discuss("init", "--hook", "--skill", "pi")
    assert path.read_text() == once
    assert all(line in once for line in config.replace("[] ", "").splitlines())
    assert subprocess.run([needs("pre-commit"), "validate-config", path]).returncode == 0
    assert Path(".agents/skills/stage-discuss/SKILL.md").is_file()


def test_the_skill_is_valid():
    assert (
        subprocess.run([needs("agentskills"), "validate", ROOT / "skills/stage-discuss"]).returncode
        == 0
    )


def test_note_rules_on_points_and_raises_them(repo):
    path = discussion(OPENING, ANSWER)
    discuss(
        "note", "-m", "Measured.", "--agree", "P2", "--refute", "1", "--point", "Mind the cost."
    )
    assert f"## Round 3 — Maintainer (user) — {TODAY}" in path.read_text()
    (found,) = stage_discuss.status()["discussions"]
    assert [point["standing"] for point in found["points"]] == ["rejected", "upheld", "waiting"]
    assert found["next"]["owes"] == ["P3"]
    assert "no such point" in discuss("note", "--agree", "P9", code=1).stderr
    assert "two rulings" in discuss("note", "--agree", "P1-P2", "--hold", "P1", code=2).stderr


def test_branch_leaves_the_parent_untouched(repo):
    parent = discussion(OPENING, ANSWER, context="Why?")
    child = Path(discuss("branch", "cache", "--at", "1", "Other").stdout.strip())
    origin = "- Branched from: [cache-2026-03-02.md](cache-2026-03-02.md) at Round 1\n"
    assert child.read_text() == text(OPENING, context="Why?", extra=origin).replace(
        "Cache", "Other"
    )
    assert parent.read_text() == text(OPENING, ANSWER, context="Why?")
    assert rules_found() == []


def test_which_file_is_meant(repo, monkeypatch):
    assert "discuss new" in discuss("handoff", code=2).stderr
    discussion(name="a/.discuss/cache-2026-03-02.md")
    discussion(name="b/.discuss/cache-keys-2026-03-02.md")
    monkeypatch.chdir("a")
    assert "\n  a/.discuss/cache-2026-03-02.md\n  b/" in discuss("handoff", code=2).stderr
    assert "matches several" in discuss("handoff", "cach", code=2).stderr
    for file in (
        "keys",
        "Cache keys",
        "b/.discuss/cache-keys-2026-03-02.md",
        "../b/.discuss/cache-keys-2026-03-02.md",
    ):
        assert stage_discuss.handoff(file).state.name.startswith("b/")
    assert stage_discuss.handoff("cache").state.name.startswith("a/")


def test_exit_codes_of_lint(repo):
    discussion("A:- P1: Bare.")
    assert discuss("lint").stdout.startswith(
        ".discuss/cache-2026-03-02.md:9:1: warning[missing-evidence] "
    )
    discuss("lint", "--strict", code=1)
    discuss("lint", "nothing.md", code=2)
    discuss("lint", "--format", "xml", code=2)


def test_help_and_rules():
    listing = discuss("--help").stdout
    assert all(f"discuss {name}" in listing for name in COMMANDS)
    assert max(map(len, listing.splitlines())) <= 80
    assert "Good:" in discuss("rules", "stance").stdout
    assert "Did you mean 'stance'" in discuss("rules", "stanse", code=2).stderr


def test_shell_completion(repo):
    discussion()
    words = {
        "_DISCUSS_COMPLETE": "bash_complete",
        "COMP_WORDS": "discuss status ca",
        "COMP_CWORD": "2",
    }
    assert discuss(env=os.environ | words).stdout == "plain,cache\n"


def test_nothing_of_ours_shows_in_git_status(repo):
    discussion(OPENING)
    for command in ("handoff", "lint", "view"):
        discuss(command)
    assert git("status", "--porcelain").stdout == ""
