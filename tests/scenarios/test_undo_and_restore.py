import pytest
from support import (
    ANSWER,
    OPENING,
    B,
    commit,
    discuss,
    discussion,
    edit,
    git,
    round_text,
    rules_found,
    text,
)

from stage_discuss.checks.engine import RULES
from stage_discuss.store.workspace import log_path

THIRD = "A:### Responses\n- P2 withdraw: billing."


@pytest.fixture
def path(repo):
    path = discussion(OPENING, ANSWER)
    assert rules_found() == []
    return path


def refused(path, *arguments, code=1):
    """The message of a command that must leave the file alone."""
    before = path.read_bytes()
    message = discuss(*arguments, code=code).stderr
    assert path.read_bytes() == before
    return message


def refused_waiver(path, rule, number, reason="Fine.", code=1):
    options = ["--rule", rule, "--round", number, "--reason", reason]
    return refused(path, "waive", path, *options, code=code)


def test_undo_removes_one_round_at_a_time(path):
    assert f"Removed Round 2 by {B}." in discuss("undo", "cache").stderr
    assert path.read_text() == text(OPENING)
    discuss("undo", "cache")
    assert (path.read_text(), rules_found()) == (text(), [])
    assert "has no round to remove" in refused(path, "undo", "cache")


def test_undo_removes_a_blank_round_first(path):
    discuss("round", "--as", "Proposer")
    assert "Removed the blank round." in discuss("undo", "cache").stderr
    assert path.read_text() == text(OPENING, ANSWER)


def test_undo_refuses_while_an_earlier_round_is_changed(path):
    edit(path, "outlive", "outlast")
    assert "`discuss restore cache` first" in refused(path, "undo", "cache")


def test_undo_refuses_after_the_end(path):
    discuss("close")
    assert "`discuss reopen cache` first" in refused(path, "undo", "cache")


def test_undo_refuses_a_committed_round(path):
    git("add", "-f", str(path))
    commit()
    assert "Round 2 is committed" in refused(path, "undo", "cache")


def test_undo_refuses_where_no_history_could_keep_the_round(repo):
    path = discussion(OPENING, name="notes/cache-2026-03-02.md")
    assert "outside .discuss/" in refused(path, "undo", path)


def test_restore_says_when_there_is_nothing_to_do(path):
    assert "Nothing to restore" in refused(path, "restore", "cache", code=0)


def test_restore_refuses_a_history_that_it_cannot_use(path):
    edit(log_path(path), '"version": 1', '"version": 2')
    edit(path, "outlive", "outlast")
    assert "nothing can be restored" in refused(path, "restore", "cache")


def test_restore_refuses_a_file_that_it_never_saw(path):
    assert "no discussion is named" in refused(path, "restore", ".discuss/x-2026-03-02.md", code=2)


def test_waive_refuses_bad_arguments(path):
    assert "Did you mean 'stance'" in refused_waiver(path, "stanse", 1, code=2)
    assert "say why" in refused_waiver(path, "stance", 1, reason=" ", code=2)
    assert "has no Round 9" in refused_waiver(path, "stance", 9)
    assert "nothing to waive" in refused_waiver(path, "append-only", 1)


def test_only_a_rule_about_one_round_can_be_waived(path):
    assert {name for name, rule in RULES.items() if not rule.waivable} == {
        "header",
        "merge-conflict",
        "blank-round",
        "broken-link",
        "unlisted-participant",
        "not-ignored",
        "file-name",
    }
    assert "cannot be waived" in refused_waiver(path, "file-name", 1, code=2)


def test_a_second_waiver_adds_no_line(path):
    discuss("waive", "cache", "--rule", "stance", "--round", "2", "--reason", "Fine.")
    assert "already waived" in refused_waiver(path, "stance", 2, code=0)


def test_waive_refuses_a_file_without_a_header(path):
    path.write_text(round_text(3, THIRD))
    assert "has no header" in refused_waiver(path, "append-only", 1)


def test_waiving_a_deletion_does_not_accept_an_edit_too(path):
    path.write_text(text(OPENING.replace("outlive", "outlast")))
    assert "Round 1 has changed too" in refused_waiver(path, "append-only", 2)
