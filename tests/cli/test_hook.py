"""The real pre-commit, with no other command of ours ever run."""

import subprocess

import pytest
from support import (
    ANSWER,
    OPENING,
    append,
    commit,
    discuss,
    discussion,
    edit,
    git,
    needs,
    put,
    round_text,
    text,
)

THIRD = "A:- P2 withdraw: billing."


def try_commit():
    done = git("commit", "--allow-empty", "-m", "Work", check=False)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("linked", [False, True])
def test_a_commit_is_stopped_and_restore_is_the_way_on(repo, monkeypatch, tmp_path, linked):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    discuss("init", "--hook")
    commit()
    subprocess.run([needs("pre-commit"), "install"], check=True, capture_output=True)
    if linked:
        git("worktree", "add", "-q", str(tmp_path / "linked"))
        monkeypatch.chdir(tmp_path / "linked")
    assert try_commit()[0] == 0

    path = discussion(
        OPENING,
        "B:### Responses\n- P1 agree: the key holds no version.",
        name="lib/.discuss/cache-2026-03-02.md",
    )
    code, output = try_commit()
    assert (code, "left P2 unanswered in Round 2" in output, "SKIP=discuss-lint" in output) == (
        1,
        True,
        True,
    )
    path.write_text(text(OPENING, ANSWER))
    code, output = try_commit()
    assert (code, "warning" in output or "error" in output) == (0, False)

    edit(path, "outlive", "outlast")
    append(path, 3, THIRD)
    code, output = try_commit()
    assert (code, "Round 1 changed" in output) == (1, True)

    path.write_text(round_text(3, THIRD))
    code, output = try_commit()
    assert (code, output.count("error["), "discuss restore lib/.discuss/cache" in output) == (
        1,
        1,
        True,
    )
    discuss("restore", "cache")
    assert path.read_text() == text(OPENING, ANSWER, THIRD)
    assert try_commit()[0] == 0


def test_it_runs_once_a_commit_whatever_hooks_are_installed(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    discuss("init", "--hook")
    commit()
    kinds = ["-t", "pre-commit", "-t", "commit-msg", "-t", "post-commit"]
    subprocess.run([needs("pre-commit"), "install", *kinds], check=True, capture_output=True)
    assert try_commit()[1].count("discuss lint...") == 1


def test_the_advice_works_for_a_plain_hook(repo):
    put(".git/hooks/pre-commit", "#!/bin/sh\nexec discuss lint\n").chmod(0o755)
    discussion(OPENING, "B:- P1 agree: so.")
    code, output = try_commit()
    assert (code, "SKIP" in output) == (1, False)
    _, *advice = output.rpartition("check: ")[2].split()
    git(*advice, "--allow-empty", "-m", "Work")
