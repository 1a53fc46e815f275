import shutil
import subprocess
from pathlib import Path

import mdformat
import pytest
from support import (
    ANSWER,
    MARK,
    OPENING,
    A,
    B,
    C,
    commit,
    corpus,
    discuss,
    discussion,
    edit,
    git,
    needs,
    put,
    rules_found,
)

import stage_discuss
from stage_discuss.protocol.parse import parse


@pytest.fixture
def tracked(repo):
    put(".gitignore", "")
    put("discuss.toml", "track = true")
    path = discussion(OPENING)
    commit()
    return path


def test_a_discussion_and_its_references_outlive_git_clean(repo):
    put("a.py", "x = 1\n")
    commit()
    path = stage_discuss.new("Cache", participants=[A, B], attach=["a.py"]).state.path
    stage_discuss.add(path, OPENING[2:], who=A)
    whole = path.read_bytes()
    git("clean", "-xfdq")
    assert path.name in discuss("status").stderr
    discuss("restore")
    assert path.read_bytes() == whole
    assert "x = 1" in stage_discuss.handoff(inline=True).prompts[0].text


def test_a_discussion_can_be_erased_for_good(repo):
    discussion(OPENING)
    stage_discuss.handoff()
    shutil.rmtree(".discuss")
    shutil.rmtree(".git/discuss")
    assert "no discussion" in discuss("restore", code=2).stderr


def test_a_round_that_came_while_another_error_stood(repo):
    path = discussion(OPENING)
    stage_discuss.handoff()
    discussion(OPENING.replace("outlive", "survive"), ANSWER)
    assert rules_found() == ["append-only"]
    path.write_text("")
    stage_discuss.restore()
    assert path.read_text() == discussion(OPENING, ANSWER, name="x.md").read_text()


@pytest.mark.parametrize("part", ["load", "split"])
@pytest.mark.parametrize("wrap", ["keep", "no", 70])
def test_formatting_is_not_rewriting(repo, part, wrap):
    path = corpus(part)
    stage_discuss.handoff()
    path.write_text(mdformat.text(path.read_text(), options={"wrap": wrap}, extensions={"gfm"}))
    assert rules_found() == []


@pytest.mark.parametrize(
    ("old", "new"),
    [("__init__.py", "**init**.py"), ("`a  b`", "`a b`"), ("\n  - x", "\n- x"), ("2 < 3", "2 > 3")],
)
def test_code_and_structure_may_not_differ(repo, old, new):
    path = discussion(f"A:- P1: See __init__.py, `a  b` and 2 < 3.{MARK}\n  - x")
    stage_discuss.handoff()
    edit(path, old, new)
    assert rules_found() == ["append-only"]


def test_our_scaffolding_needs_no_formatting(repo):
    path = stage_discuss.new("Cache", participants=[A, B], context="Why?").state.path
    stage_discuss.note(path, "Hello.", points=["A claim."])
    discuss("round", "--as", "Critic")
    assert mdformat.text(path.read_text()) == path.read_text()
    command = [needs("rumdl"), "check", "--no-cache", "--disable", "MD013,MD024", "--stdin"]
    done = subprocess.run(command, input=path.read_text(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert parse(path.read_text()).blank


def test_pre_commit_hides_an_unstaged_round_and_passes(tracked):
    discuss("init", "--hook")
    subprocess.run(["pre-commit", "install"], check=True, capture_output=True)
    stage_discuss.add(tracked, ANSWER[2:], who=B)
    git("add", ".pre-commit-config.yaml")
    git("commit", "-qm", "Add the hook")
    assert "billing reads it" in tracked.read_text()
    assert rules_found() == []


def test_a_hidden_round_stays_restorable_after_another_took_its_place(tracked):
    stage_discuss.add(tracked, f"{ANSWER[2:]}\n- P3: From the stash.{MARK}", who=B)
    git("checkout", "--", ".discuss")
    stage_discuss.add(tracked, f"- P1, P2 hold: later.\n- P3: From the tester.{MARK}", who=C)
    stage_discuss.restore()
    assert parse(tracked.read_text()).points[4].text.startswith("From the stash.")
    assert rules_found() == []


def test_two_branches_each_add_rounds(tracked):
    git("branch", "pr")
    stage_discuss.add(tracked, f"{ANSWER[2:]}\n- P3: On main.{MARK}", who=B)
    commit()
    git("switch", "-q", "pr")
    stage_discuss.add(tracked, f"- P1, P2 hold: later.\n- P3: On the branch.{MARK}", who=C)
    stage_discuss.add(tracked, "- P1, P2 maintain: still.\n- P3 agree: as P3 says.", who=A)
    commit()
    git("merge", "main", check=False)
    assert rules_found() == ["merge-conflict"]
    stage_discuss.restore(tracked, base="main")
    merged = parse(tracked.read_text())
    assert [str(round_.signer) for round_ in merged.rounds] == [A, B, C, A]
    assert merged.trails[4].responses[0].reason == "as P3 (now P4) says."
    assert rules_found() == []
    commit()
    assert rules_found(base="main") == []


@pytest.mark.parametrize("way_out", ["restore", "waive"])
def test_the_advice_of_lint_with_a_base_ends_the_error_and_passes_the_hook(tracked, way_out):
    git("switch", "-qc", "pr")
    edit(tracked, "outlive", "survive")
    commit()
    advice = discuss("lint", "--base", "main", code=1).stdout.split("`")
    discuss(*next(each for each in advice if each.startswith(f"discuss {way_out}")).split()[1:])
    assert rules_found() == rules_found(base="main") == []


@pytest.mark.parametrize("command", ["restore", "undo"])
def test_a_file_that_cannot_be_read(repo, command):
    path = discussion(OPENING)
    stage_discuss.handoff()
    whole = path.read_bytes()
    path.write_bytes(whole + "more".encode("utf-16-le"))
    assert "discuss restore" in discuss("lint", code=2).stderr
    discuss(command)
    assert path.read_bytes() == whole
    assert next(Path(".discuss/.history").glob("*.unreadable-1")).read_bytes().startswith(whole)


@pytest.mark.parametrize(("way_out", "status"), [("restore", "settled"), ("reopen", "open")])
def test_a_stale_save_that_reopens_it_is_reported(repo, way_out, status):
    path = discussion(OPENING)
    old = path.read_bytes()
    stage_discuss.promote(path, "Go.")
    path.write_bytes(old)
    assert rules_found() == rules_found() == ["conclusion"]
    discuss(way_out, "cache")
    assert (rules_found(), parse(path.read_text()).header.status) == ([], status)


def test_no_waiver_leaves_a_file_that_takes_no_round(repo):
    path = discussion(f"{OPENING}\n\n```\nopen")
    with pytest.raises(stage_discuss.Refused, match="no round could be added"):
        stage_discuss.waive(path, "hidden-round", 1, "Fine.")


def test_a_doubtful_rename_warns_and_restores_nothing(repo):
    discussion(OPENING, ANSWER)
    stage_discuss.lint()
    Path(".discuss/cache-2026-03-02.md").unlink()
    path = discussion(OPENING, name=".discuss/other-2026-03-02.md")
    edit(path, "# Cache", "# Other")
    assert [each.severity for each in stage_discuss.lint().findings] == ["warning"]
    assert "Nothing to restore" in stage_discuss.restore(path).remarks[0]
