import shutil
from pathlib import Path

import pytest
from support import (
    ANSWER,
    OPENING,
    A,
    B,
    C,
    append,
    commit,
    discuss,
    discussion,
    edit,
    git,
    put,
    round_text,
    rules_found,
    text,
)

import stage_discuss
from stage_discuss import Refused
from stage_discuss.store.workspace import log_path

THIRD = "A:### Responses\n- P2 withdraw: billing."


@pytest.fixture
def path(repo):
    """Round 1 is sealed, and Round 2 is a recorded draft."""
    path = discussion(OPENING, ANSWER, context="Why stale?")
    assert rules_found() == []
    return path


def test_a_draft_may_change_until_it_is_handed_off(path):
    edit(path, "billing reads it", "billing reads through it")
    assert rules_found() == []
    stage_discuss.handoff()
    edit(path, "reads through", "ignores")
    (finding,) = stage_discuss.lint().findings
    assert (
        finding.detail
        == "-- P2 refute: billing reads through it.\n+- P2 refute: billing ignores it."
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("outlive", "may outlive"),
        ("Why stale?", "Why fresh?"),
        ("\n## Context\n\nWhy stale?\n", ""),
        (f"1 — {A}", f"1 — {C}"),
        (f"2 — {B}", f"2 — {C}"),
        ("## Round 1", "## Round 7"),
        ("### Points", "```\n### Points"),
        (f"\n{round_text(1, OPENING)}", ""),
        (f"\n{round_text(2, ANSWER)}", ""),
        (
            f"{round_text(1, OPENING)}\n{round_text(2, ANSWER)}",
            f"{round_text(2, ANSWER)}\n{round_text(1, OPENING)}",
        ),
    ],
    ids=range(10),
)
def test_restore_undoes_any_rewrite_and_keeps_the_new_round(path, old, new):
    edit(path, old, new)
    append(path, 3, THIRD)
    damaged = path.read_text()
    assert rules_found() == ["append-only"]
    stage_discuss.restore("cache")
    assert path.read_text() == text(OPENING, ANSWER, THIRD, context="Why stale?")
    assert rules_found() == []
    assert damaged.replace("\n", "\\n") in log_path(path).read_text()


def test_a_draft_changed_and_followed_blames_neither_writer(path):
    edit(path, "billing", "shipping")
    append(path, 3, THIRD)
    assert "either writer" in stage_discuss.lint().findings[0].problem


def test_a_new_rounds_own_error_is_reported_beside_a_rewrite(path):
    edit(path, "outlive", "outlast")
    append(path, 3, "A:### Questions\n- Why?")
    assert rules_found() == ["append-only", "unanswered-point"]


def test_a_draft_with_errors_is_not_recorded(path):
    append(path, 3, "A:Hm.")
    assert rules_found() == ["empty-round"]
    edit(path, f"\n{round_text(3, 'A:Hm.')}", "")
    assert rules_found() == []


def test_layout_is_no_change(path):
    changed = path.read_text().replace("\n## Round 2", "\n---\n\n## Round 2").replace("\n", " \r\n")
    path.write_bytes(changed.encode("utf-16"))
    assert rules_found() == []


def test_a_round_that_took_anothers_place_is_kept_after_it(path):
    path.write_text(round_text(1, "C:- P1, P2 hold: why."))
    stage_discuss.restore("cache")
    assert path.read_text() == text(OPENING, ANSWER, "C:- P1, P2 hold: why.", context="Why stale?")


def test_a_waiver_adopts_an_edit_once(path):
    edit(path, "outlive", "outlast")
    stage_discuss.waive("cache", "append-only", 1, "a typo")
    assert "- Waived: append-only in Round 1 — a typo\n" in path.read_text()
    assert rules_found() == []
    edit(path, "outlast", "survive")
    assert rules_found() == ["append-only"]


def test_a_waiver_adopts_a_deletion(path):
    edit(path, f"\n{round_text(2, ANSWER)}", "")
    stage_discuss.waive("cache", "append-only", 2, "off topic")
    assert rules_found() == []


@pytest.mark.parametrize(
    "name", [".discuss/keys-2026-03-02.md", "lib/.discuss/cache-2026-03-02.md"]
)
def test_a_renamed_file_finds_its_history(path, name):
    put(name, path.read_text().replace("outlive", "outlast"))
    path.unlink()
    assert rules_found() == ["append-only"]


def test_a_deleted_file_is_no_finding_and_comes_back(path):
    before = path.read_bytes()
    path.unlink()
    assert rules_found() == []
    stage_discuss.restore("cache")
    assert path.read_bytes() == before


def test_a_new_file_does_not_inherit_a_deleted_ones_history(path):
    before = path.read_bytes()
    path.unlink()
    done = discuss("new", "cache", "--date", "2026-03-02")
    assert rules_found() == []
    assert "discuss restore cache-deleted-1-2026-03-02.md" in done.stderr
    assert stage_discuss.restore("cache-deleted-1-2026-03-02.md").state.raw == before


def test_undo_takes_back_the_round_and_whom_it_listed(path):
    before = path.read_bytes()
    stage_discuss.add(None, round_text(3, "C:- P1, P2 hold: a canary."))
    stage_discuss.undo("cache")
    assert path.read_bytes() == before
    assert rules_found() == []
    assert "a canary" in log_path(path).read_text()


def test_a_round_after_the_end(path):
    before = path.read_bytes()
    stage_discuss.close(None, "overtaken")
    assert "- P2 (Round 1, disputed): A short expiry" in path.read_text()
    assert rules_found() == []
    append(path, 3, THIRD)
    assert rules_found() == rules_found() == ["conclusion"]
    stage_discuss.undo("cache")
    stage_discuss.reopen("cache")
    assert path.read_bytes() == before


def test_a_damaged_history_is_reported_and_the_rest_used(path):
    edit(log_path(path), "billing", "bi11ing")
    log_path(path).write_bytes(log_path(path).read_bytes() + b'{"event": "ro')
    assert [(f.rule, f.severity) for f in stage_discuss.lint().findings] == [
        ("append-only", "warning")
    ]
    edit(path, "outlive", "outlast")
    assert [f.severity for f in stage_discuss.lint().findings] == ["warning", "error"]
    stage_discuss.restore("cache")
    assert rules_found() == []


def test_a_later_versions_history_is_left_alone(path):
    edit(log_path(path), '"version": 1', '"version": 2')
    before = log_path(path).read_bytes()
    assert "later discuss" in discuss("add", stdin=round_text(3, THIRD)).stderr
    with pytest.raises(Refused, match="later discuss"):
        stage_discuss.undo("cache")
    assert log_path(path).read_bytes() == before


def test_a_history_that_cannot_be_kept_is_a_warning(path):
    shutil.rmtree(".discuss/.history")
    put(".discuss/.history", "in the way")
    assert "warning[append-only]" in discuss("lint").stdout


def test_nothing_is_written_beside_a_file_outside_discuss(repo):
    path = discussion(OPENING, name="notes/cache-2026-03-02.md")
    stage_discuss.add(path, round_text(2, ANSWER))
    assert rules_found(path) == []
    assert list(Path("notes").iterdir()) == [Path("notes", path.name)]


@pytest.fixture
def tracked(repo):
    put(".gitignore", "")
    put("discuss.toml", "track = true\n")
    path = discussion(OPENING)
    commit()
    git("switch", "-qc", "topic")
    stage_discuss.add(None, round_text(2, ANSWER))
    commit()
    return path


def test_a_tracked_file_is_held_to_head(tracked):
    assert ".history" not in git("ls-files").stdout
    git("switch", "-q", "main")
    assert rules_found() == []
    edit(tracked, "outlive", "outlast")
    assert rules_found() == ["append-only"]
    stage_discuss.restore("cache")
    assert git("status", "--porcelain").stdout == ""


def test_base_catches_a_committed_rewrite_even_after_a_rename(tracked):
    edit(tracked, "outlive", "outlast")
    tracked.rename(tracked.with_name("keys-2026-03-02.md"))
    commit()
    assert rules_found() == []
    done = discuss("lint", "--base", "main", "--format", "github", code=1)
    assert done.stdout.startswith("::error file=.discuss/keys-2026-03-02.md,line=10,col=1,")
    assert done.stdout.count("\n") == 1


def test_base_is_where_the_branch_left_it(tracked):
    git("switch", "-q", "main")
    assert rules_found(base="topic") == []
    assert "fetch it" in discuss("lint", "--base", "nowhere", code=2).stderr


def test_a_waiver_in_a_tracked_file_lasts_one_commit(tracked):
    edit(tracked, "outlive", "outlast")
    stage_discuss.waive("cache", "append-only", 1, "a typo")
    assert rules_found() == []
    commit()
    assert rules_found(base="main") == []
    edit(tracked, "outlast", "survive")
    assert rules_found() == ["append-only"]


def test_a_file_written_anew_with_its_header_is_one_finding(path):
    path.write_text(f"{text()}\n{round_text(3, THIRD)}")
    assert rules_found() == ["append-only"]
    stage_discuss.restore("cache")
    assert path.read_text() == text(OPENING, ANSWER, THIRD, context="Why stale?")
