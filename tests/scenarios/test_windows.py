"""The parts of running on Windows that can be shown anywhere."""

import os
import shlex
from pathlib import Path

import pytest
from support import ANSWER, OPENING, A, B, discuss, discussion, put

import stage_discuss
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.store import files


def test_lint_expands_wildcards(repo):
    discussion(OPENING, "B:- P1 agree: so.", name="one-2026-03-02.md")
    discussion(OPENING, "B:- P2 agree: so.", name="[two]-2026-03-02.md")
    assert discuss("lint", "*.md", code=1).stdout.count("error[") == 2
    assert discuss("lint", "[two]-2026-03-02.md", code=1).stdout.count("error[") == 1
    discuss("lint", "*.txt", code=2)


def test_a_git_in_the_current_folder_is_not_run(repo):
    discussion(OPENING)
    put("git", "#!/bin/sh\n: > ran\n").chmod(0o755)
    environment = os.environ | {"PATH": f".{os.pathsep}{os.environ['PATH']}"}
    for command in ("lint", "status", "lint --base main", "promote --dry-run"):
        discuss(*command.split(), env=environment)
    assert not Path("ran").exists()


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_file_that_is_held_open_is_retried_and_then_named(repo, monkeypatch, refusals):
    path = discussion(OPENING)
    before = path.read_bytes()
    replace, attempts = Path.replace, []

    def held_open(source, target):
        attempts.append(target)
        if attempts.count(path) <= refusals and target == path:
            error = PermissionError(13, "Access is denied")
            error.winerror = 5
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held_open)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    if refusals == 2:
        assert stage_discuss.add(path, ANSWER[2:], who=B).outcome == "added"
        return
    with pytest.raises(stage_discuss.DiscussError, match="another program may have it open"):
        stage_discuss.add(path, ANSWER[2:], who=B)
    assert path.read_bytes() == before


def test_the_quotes_that_cmd_echoes_are_not_the_reply(repo):
    discussion()
    added = stage_discuss.add(None, '"- P1: The key has no version." \r\n', who=A)
    assert added.round.points[0].text == "The key has no version."


@pytest.mark.parametrize("text", ["cache", A, "it's", 'a "b"', "$HOME", "`id`", "a\\b c", "x!", ""])
def test_a_suggested_argument_survives_the_shell(text):
    assert shlex.split(shell_word(text)) == [text]
    assert shell_word(A) == f'"{A}"'


def test_an_unknown_path_is_named_with_its_backslashes_as_typed(repo):
    assert r"named 'old\cache.md'" in discuss("status", r"old\cache.md", code=2).stderr
