"""What survives a removed worktree, a stash, a moved folder and a round that git drops."""

import os
import shutil
from pathlib import Path

import pytest
from support import ANSWER, OPENING, A, B, commit, discuss, git, put

from stage_discuss import Refused, add, lint, new, note, promote, reopen, restore


def start(words="", **options):
    path = new("Cache", participants=[A, B], **options).state.path
    add(path, f"{OPENING[2:]} {words}", who=A)
    return path


@pytest.fixture
def tree(repo, tmp_path):
    git("worktree", "add", "-q", str(tmp_path / "tree"))
    os.chdir(tmp_path / "tree")
    return tmp_path / "tree"


def remove(repo, tree):
    os.chdir(repo)
    git("worktree", "remove", "--force", str(tree))


def test_a_removed_worktrees_discussion_comes_back_with_its_files(repo, tree):
    put("notes.txt", "WOMBAT\n")
    text = start(attach=["notes.txt"]).read_text()
    remove(repo, tree)
    assert "cache-" in discuss("status").stderr
    assert restore().state.path.read_text() == text
    assert "WOMBAT" in discuss("handoff", "--inline").stdout
    assert lint().findings == []
    assert "Nothing to restore" in discuss("restore").stderr


def test_two_worktrees_may_have_discussions_of_one_name(repo, tree):
    start("in the tree")
    os.chdir(repo)
    own = start("at home")
    assert "tree" not in discuss("status").stderr
    remove(repo, tree)
    other = restore().state.path
    assert other.name.startswith("cache-tree-")
    assert "in the tree" in other.read_text() and "at home" in own.read_text()
    assert lint().findings == []


def test_a_backup_of_an_earlier_release_is_taken_over_from_any_worktree(repo, tree):
    start("in the tree")
    shutil.move(repo / ".git/discuss/.worktrees/tree", repo / ".git/worktrees/tree/discuss")
    os.chdir(repo)
    discuss("status")
    remove(repo, tree)
    assert "in the tree" in restore().state.path.read_text()


def test_a_stash_of_the_ignore_rule_lets_nothing_into_git(repo):
    put(".gitignore", "build/\n")
    commit()
    start()
    assert ".discuss/" in Path(".gitignore").read_text()
    git("stash", "-qu")
    assert git("status", "--porcelain").stdout == ""
    put("discuss.toml", "track = true\n")
    discuss("lint")
    assert git("status", "--porcelain", "-uall").stdout.count(".discuss/") == 1


def test_an_older_folder_gets_its_own_rule_and_gemini_still_reads_it(repo):
    start()
    Path(".discuss/.gitignore").unlink()
    put(".geminiignore", "!.discuss/\n")
    discuss("status")
    assert Path(".discuss/.gitignore").exists()
    assert Path(".geminiignore").read_text() == "!.discuss/\n!**/.discuss/*\n"


def test_a_moved_component_is_not_gone(repo):
    put("svc/a.py", "")
    path = start(folder="svc")
    commit()
    git("mv", "svc", "api")
    assert "svc/" not in discuss("status").stderr
    restore()
    assert not path.exists()
    git("clean", "-xfdq")
    assert restore().state.path.parent.parent.name == "api"


@pytest.mark.parametrize("command", [("add", "--as", B), ("note", "-m", "More.")])
def test_a_round_that_git_dropped_is_told_until_it_is_back(repo, command):
    put("discuss.toml", "track = true\n")
    put(".gitignore", "")
    path = start()
    commit()
    note(path, "Important measurement.")
    git("checkout", "-q", "--", ".")
    assert "no longer has Round 2 by Maintainer" in discuss(*command, stdin=ANSWER[2:]).stderr
    assert "discuss restore" in discuss("lint").stdout
    restore()
    assert "Important measurement." in path.read_text()
    assert lint().findings == []


def test_restore_puts_no_round_into_an_ended_discussion(repo):
    put("discuss.toml", "track = true\n")
    put(".gitignore", "")
    path = start()
    promote(path, "Go.")
    commit()
    reopen(path)
    add(path, ANSWER[2:], who=B)
    git("reset", "-q", "--hard")
    assert "discuss reopen" in lint().findings[0].fix
    with pytest.raises(Refused, match="has ended"):
        restore(path)
    reopen(path)
    restore(path)
    assert "billing" in path.read_text() and lint().findings == []
