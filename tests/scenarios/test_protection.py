"""Either the rounds are protected, or the user is told why they are not and what to do."""

import os
import random
import shutil
from pathlib import Path

import pytest
from support import (
    ANSWER,
    MARK,
    OPENING,
    A,
    B,
    commit,
    discuss,
    discussion,
    edit,
    git,
    put,
    rules_found,
    seeds,
)

from stage_discuss import (
    Refused,
    add,
    handoff,
    lint,
    new,
    promote,
    restore,
    undo,
)
from stage_discuss.protocol.parse import parse
from stage_discuss.sealing import backup
from stage_discuss.store.revisions import all_renames, commit_that_added, lines_on_branches
from stage_discuss.store.workspace import log_path

NAME = ".discuss/cache-2026-03-02.md"


def notices(*command):
    """The command must pass, and may give one notice."""
    lines = discuss(*command).stderr.splitlines()
    found = [line for line in lines if line.startswith("Notice:")]
    assert len(found) <= 1
    return "".join(found)


def sealed(*rounds):
    path = discussion(*rounds)
    handoff(path)
    return path


def tracked_origin():
    git("init", "-q", "-b", "main")
    put("discuss.toml", "track = true")
    discussion(OPENING, ANSWER)
    commit()
    return Path.cwd()


def block_the_backup():
    """Root may write anywhere, so a file stands in for a read-only `.git`."""
    shutil.rmtree(".git/discuss", ignore_errors=True)
    return put(".git/discuss", "")


@pytest.mark.parametrize(
    "place", ["no git", "empty .git", "bare", "submodule", "shallow", "read-only"]
)
def test_a_rewritten_round_is_caught(place, tmp_path, monkeypatch):
    if place in ("no git", "empty .git", "read-only"):
        if place == "empty .git":
            Path(".git").mkdir()
        elif place == "read-only":
            git("init", "-q")
            block_the_backup()
        sealed(OPENING, ANSWER)
    else:
        origin = tracked_origin().as_uri()
        monkeypatch.chdir(tmp_path)
        if place == "bare":
            git("clone", "-q", "--bare", origin, "bare")
            git("-C", "bare", "worktree", "add", "-q", "../work", "main")
        elif place == "shallow":
            git("clone", "-q", "--depth", "1", origin, "work")
        else:
            git("init", "-q")
            git("-c", "protocol.file.allow=always", "submodule", "add", "-q", origin, "work")
        monkeypatch.chdir("work")
    edit(Path(NAME), "P2 refute", "P2 agree")
    assert "append-only" in rules_found()
    assert place != "empty .git" or os.listdir(".git") == []


def test_another_owner_is_named_and_gits_advice_ends_it(monkeypatch):
    root = tracked_origin()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    edit(Path(NAME), "P2 refute", "P2 agree")
    for command in (["lint"], ["lint", "--strict"], ["status"]):
        assert "dubious ownership" in notices(*command)
    assert "dubious ownership" in discuss("lint", "--base", "main", code=2).stderr
    git("config", "--global", "--add", "safe.directory", str(root))
    assert "Notice" not in discuss("lint", code=1).stderr


def test_a_container_may_allow_it_by_variables(monkeypatch):
    root = tracked_origin()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    for name, value in (("COUNT", "1"), ("KEY_0", "safe.directory"), ("VALUE_0", str(root))):
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    edit(Path(NAME), "P2 refute", "P2 agree")
    assert rules_found() == rules_found(base="main") == ["append-only"]


def test_a_missing_git_is_named_where_rounds_are_tracked(monkeypatch):
    tracked_origin()
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert "git is not on the PATH" in notices("lint", "--strict")
    assert notices("lint") == ""


def test_a_shallow_clone_passes_and_names_the_cure(tmp_path, monkeypatch):
    origin = tracked_origin()
    git("switch", "-qc", "pr")
    put("a.py", "")
    commit()
    git("switch", "-q", "main")
    add(None, "- P2 withdraw: true.", who=A)
    commit()
    git(
        "clone", "-q", "--depth=1", "--no-single-branch", "-b", "pr", origin.as_uri(), str(tmp_path)
    )
    monkeypatch.chdir(tmp_path)
    assert "fetch-depth: 0" in notices("lint", "--strict", "--base", "origin/main")
    git("fetch", "-q", "--unshallow")
    assert notices("lint", "--strict", "--base", "origin/main") == ""


def test_a_backup_that_is_behind_catches_up(repo):
    obstacle = block_the_backup()
    path = sealed(OPENING)
    assert notices("lint") == ""
    assert "backup in git's folder is behind" in notices("status")
    obstacle.unlink()
    assert notices("lint") == ""
    assert backup.read_copy(log_path(path)) == log_path(path).read_bytes()
    assert notices("status") == ""


def test_a_released_hard_link_becomes_a_file(repo):
    log = log_path(sealed(OPENING))
    lint()
    copy = backup.backup_of(log)
    copy.unlink()
    os.link(log, copy)
    lint()
    assert not copy.samefile(log)
    assert copy.read_bytes() == log.read_bytes()


@pytest.mark.parametrize("goes_on", [False, True])
def test_an_older_folder_is_noticed_until_it_is_restored(repo, tmp_path, goes_on):
    path = sealed(OPENING)
    lint()
    shutil.copytree(".discuss", tmp_path / "old")
    add(path, f"{ANSWER[2:]}\n- P3: Lost.{MARK}", who=B)
    add(path, "- P2 maintain: so.\n- P3 refute: against the lost one.", who=A)
    before = backup.backup_of(log_path(path)).read_bytes()
    shutil.copytree(tmp_path / "old", ".discuss", dirs_exist_ok=True)
    if goes_on:
        add(path, f"- P1, P2 hold: later.\n- P3: Newer.{MARK}", who=B)
    for command in (["lint", "--strict"], ["lint", "--strict"], ["status"]):
        assert "lacks 2 rounds that its backup holds" in notices(*command)
    assert notices("restore") == notices("lint", "--strict") == ""
    restored = parse(path.read_text())
    assert restored.points[restored.rounds[-1].responses[-1].point].claim == "Lost."
    assert backup.backup_of(log_path(path)).read_bytes().startswith(before)
    undo()
    assert notices("lint") == ""


def test_an_older_history_alone_hides_no_change(repo):
    path = sealed(OPENING)
    old = log_path(path).read_bytes()
    add(path, ANSWER[2:])
    log_path(path).write_bytes(old)
    edit(path, "P2 refute", "P2 agree")
    assert rules_found() == ["append-only"]


@pytest.mark.parametrize("seed", seeds(8))
def test_no_sealed_round_becomes_unrecoverable(repo, tmp_path, seed):
    rng = random.Random(seed)
    if seed % 2:
        put(".gitignore", "")
        put("discuss.toml", "track = true")
    path = sealed(OPENING)
    commit() if seed % 2 else lint()
    git("branch", "other")
    tokens = []
    steps = []
    copies = []
    for number in range(16):
        step = rng.choice(
            ["round"] * 4 + ["copy", "older", "stash", "pop", "clean", "checkout", "lint"]
        )
        steps.append(step)
        if step == "round":
            if not path.exists():
                restore(path)
            try:
                text = f"- P1 hold: token{number}x.\n- P2 hold: later."
                add(path, text, who=rng.choice([A, B]), force=True)
            except Refused:  # a conflict or a lost round stands in the way
                restore(path)
            else:
                tokens.append(f"token{number}x")
        elif step == "copy" and path.exists():
            copies.append(shutil.copytree(".discuss", tmp_path / str(number)))
        elif step == "older" and copies:
            shutil.copytree(rng.choice(copies), ".discuss", dirs_exist_ok=True)
        elif step == "stash":
            git("stash", "-aq", check=False)
        elif step == "pop":
            git("clean", "-xfdq")
            git("stash", "pop", check=False)
        elif step == "clean":
            git("clean", "-xfdq")
        elif step == "checkout":
            git("checkout", "-qf", rng.choice(["main", "other"]))
        else:
            lint()
    for _ in range(3):  # each says when there is more
        restore(path)
    assert [token for token in tokens if path.read_text().count(token) != 1] == [], steps


@pytest.mark.parametrize("onto_a_new_discussion", [False, True])
def test_a_rename_hides_no_change_to_the_only_round(repo, onto_a_new_discussion):
    path = sealed(OPENING)
    other = new("Other").state.path if onto_a_new_discussion else path.with_name("k-2026-03-02.md")
    other.write_text(path.read_text().replace("- P", "* P").replace("outlive", "die at"))
    path.unlink()
    assert rules_found() == ["append-only"]
    restore(other)
    assert rules_found() == []


def test_a_file_in_a_submodule_can_be_cited(repo):
    put("lib/money.py", "rounding = 'even'\n")
    git("-C", "lib", "init", "-q")
    git("-C", "lib", "add", ".")
    git("-C", "lib", "commit", "-qm", "Start")
    git("submodule", "add", "-q", "./lib", "lib")
    discussion("A:- P1: It rounds. — evidence: money.py:1")
    assert rules_found() == []
    assert "> 1: rounding = 'even'" in handoff(inline=True).prompts[0].text


def test_a_number_in_another_worktree_is_taken(repo, tmp_path):
    record = "# 1. A\n\n## Status\n\nAccepted\n\n## Context\n\nC.\n\n## Decision\n\nD.\n"
    put("docs/adr/0001-a.md", record)
    commit()
    git("worktree", "add", "-q", str(tmp_path / "other"))
    put(tmp_path / "other/docs/adr/0002-b.md", record)
    assert promote(discussion(OPENING), "Go.").plan.record.name.startswith("0003-")


def test_the_users_settings_change_nothing_that_is_read(repo):
    put("old.py", "x = 1\n" * 9)
    put("docs/adr/0001-a.md", "# 1. A\n\n## Status\n\nAccepted\n\n## Decision\n\nKeep `old.py`.\n")
    commit()
    git("mv", "old.py", "new.py")
    commit()
    put("signer", "#!/bin/sh\ncat\nprintf '\\n[GNUPG:] SIG_CREATED ' >&2\n").chmod(0o755)
    git("config", "gpg.program", str(Path("signer").absolute()))
    git("commit", "-q", "--amend", "--no-edit", "--gpg-sign=key")
    for setting in ("log.showSignature", "grep.lineNumber", "log.follow", "submodule.recurse"):
        git("config", setting, "true")
    git("config", "color.ui", "always")
    git("config", "blame.ignoreRevsFile", "missing")
    head = git("rev-parse", "HEAD").stdout.strip()
    assert all_renames(repo) == [("old.py", "new.py")]
    assert commit_that_added(repo, "new.py") == head
    assert commit_that_added(repo, "new.py", line=1)
    assert lines_on_branches(repo, "^Keep", ["docs"]) == "Keep `old.py`."


def test_a_name_that_the_locale_cannot_encode(repo):
    discussion(OPENING)
    draft = "BEGIN RECORD\nFile: docs/adr/0001-zoë.md\n\n# Zoë\n\nGo. [P1, about P2]\nEND RECORD\n"
    options = ("promote", "--from", put("draft.txt", draft), "--to", "docs/adr", "--yes")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "set PYTHONUTF8=1" in discuss(*options, code=2, env=ascii_only).stderr
    discuss(*options, env=ascii_only | {"PYTHONUTF8": "1"})
    assert Path("docs/adr/0001-zoë.md").exists()
