"""What each release stored still opens. Add a folder for a new format; never edit an old one."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from support import ROOT, commit, discuss, edit, git, put, rules_found

import stage_discuss


@pytest.fixture(params=sorted((ROOT / "tests/formats").glob("[0-9]*")), ids=lambda path: path.name)
def stored(request, repo):
    """The samples are kept under other names, which git does not ignore."""
    for name, home in (("discuss", ".discuss"), ("history", ".discuss/.history"), ("docs", "docs")):
        shutil.copytree(request.param / name, home)
    shutil.copy(request.param / "cache.txt", "cache.py")
    for name in ("discuss.toml", "DESIGN.md"):
        if (request.param / name).exists():
            shutil.copy(request.param / name, ".")
    return request.param.name


def test_the_history_still_protects_and_restores(stored):
    assert rules_found() == []
    (path,) = Path(".discuss").glob("cache-*.md")
    whole = path.read_bytes()
    edit(path, "No version", "A version")
    assert rules_found() == ["append-only"]
    path.unlink()
    discuss("restore", "cache")
    assert path.read_bytes() == whole


def test_a_turn_that_was_under_way_goes_on(stored):
    added = stage_discuss.add("cache", "- P2 refute: no.", who="Critic")
    was_blind = stored == "0.1.0"
    assert added.reading == "1 agree, 1 refute"
    assert ("Seen through" in added.state.path.read_text()) is was_blind


def test_references_and_cited_lines(stored):
    put("cache.py", "changed\n")
    assert '1: key = "id"' in stage_discuss.handoff("cache", inline=True).prompts[0].text
    point = stage_discuss.status("cache")["discussions"][0]["points"][0]
    assert point["changed_evidence"] == ["cache.py:1"]


def test_the_record_is_known_again(stored):
    assert "already promoted" in discuss("promote", "ended", "--decision", "Do it.", "-y").stderr


def test_settings_and_approvals(stored, repo):
    """The sample approves a command in `/project`. The same line for this folder must count."""

    def approval(root):
        command = ("echo", "- P1, P2 hold: not tested yet.")
        return hashlib.sha256(repr((str(root), command)).encode()).hexdigest()

    sample = (ROOT / "tests/formats" / stored / "approved-commands").read_text()
    path = put(Path(os.environ["XDG_CONFIG_HOME"], "discuss/approved-commands"), sample)
    assert "not approved" in discuss("run", "cache", code=1).stderr
    edit(path, approval("/project"), approval(repo))
    assert "At most 1 round each for tester" in discuss("run", "cache").stderr


def test_the_copy_in_gits_folder_with_roles_readings_and_seen_rounds(repo):
    shutil.copytree(ROOT / "tests/formats/seen-rounds", ".git/discuss/.discuss/.history")
    discuss("restore", "cache")
    (restored,) = json.loads(discuss("status", "--json").stdout)["discussions"]
    assert [round_["number"] for round_ in restored["rounds"]] == [1, 2, 3]
    assert "role of critic" in " ".join(discuss("promote", "--dry-run").stdout.split())


def test_a_history_with_turns_from_wait_and_a_chosen_prompt(repo):
    shutil.copytree(ROOT / "tests/formats/live-agents", ".discuss/.history")
    discuss("restore", "cache")
    put("cache.py", "key = 1\n")
    discuss("note", "-m", "Go on.")
    discuss("handoff", "--to", "Proposer")
    assert "That agent uses `discuss wait`" in discuss("status").stdout
    discuss("handoff", "--to", "Critic", "--inline")
    assert "Next: discuss add cache --paste" in discuss("status").stdout


RELEASE_2 = ROOT / "tests/formats/0.2.0"


def test_the_copy_that_release_2_kept_in_gits_folder(repo):
    shutil.copytree(RELEASE_2 / "git-copy/history", ".git/discuss/.discuss/.history")
    shutil.copytree(RELEASE_2 / "git-copy/references", ".git/discuss/.discuss/references")
    (sample,) = (RELEASE_2 / "discuss").glob("cache-*.md")
    discuss("restore", "cache")
    assert Path(".discuss", sample.name).read_bytes() == sample.read_bytes()
    assert '1: key = "id"' in stage_discuss.handoff("cache", inline=True).prompts[0].text


@pytest.mark.parametrize("stored", [RELEASE_2], indirect=True)
def test_a_record_from_an_outline_and_the_files_that_it_names(stored):
    again = discuss("promote", "drafted", "--decision", "Put the build id in every key.", "--yes")
    assert "already promoted" in again.stderr
    paths = [record["path"] for record in stage_discuss.why(["cache.py"])["records"]]
    assert paths == ["docs/decisions/0002-version-the-keys.md", "docs/decisions/0001-ended.md"]


RELEASE_3 = ROOT / "tests/formats/0.3.0"


def test_a_copy_that_was_restarted_gives_back_a_pair(repo):
    shutil.copytree(RELEASE_3 / "git-copy/history", ".git/discuss/.discuss/.history")
    (sample,) = (RELEASE_3 / "discuss").glob("paired-*.md")
    discuss("restore", "paired")
    assert Path(".discuss", sample.name).read_bytes() == sample.read_bytes()
    discuss("reopen", "paired")
    discuss("note", "-m", "Go on.")
    assert "discuss wait" in discuss("status").stdout


@pytest.mark.parametrize("stored", [RELEASE_3], indirect=True)
def test_a_whole_record_and_its_comments(stored):
    draft = RELEASE_3 / "whole-draft.txt"
    again = discuss("promote", "paired", "--from", draft, "--amends", "1", "--yes")
    assert "already promoted" in again.stderr
    newer, older = stage_discuss.why(["cache.py"])["records"]
    assert older["amended_by"] == [newer["path"]] == ["docs/decisions/0002-version-the-keys.md"]


RELEASE_4 = ROOT / "tests/formats/0.4.0"


def test_the_backup_of_a_worktree_that_was_removed(repo):
    shutil.copytree(RELEASE_4 / "worktree-copy", ".git/discuss/.worktrees/side/.discuss/.history")
    discuss("restore", "side")
    assert "Keep it." in discuss("show", "side", "P1").stdout


@pytest.mark.parametrize("stored", [RELEASE_4], indirect=True)
def test_a_drafted_record_and_a_postscript(stored):
    draft = RELEASE_4 / "draft.txt"
    again = discuss("promote", "drafted", "--from", draft, "--amends", "1", "--yes")
    assert "already promoted" in again.stderr
    assert "> Sure." in discuss("show", "ended", "R1").stdout


RELEASE_5 = ROOT / "tests/formats/0.5.0"


@pytest.mark.parametrize("stored", [RELEASE_5], indirect=True)
def test_a_revised_section_and_requests_that_await_a_round(stored):
    draft = RELEASE_5 / "draft.txt"
    again = discuss("promote", "revised", "--from", draft, "--to", "DESIGN.md", "--yes")
    assert "already promoted" in again.stderr
    assert "DESIGN.md#keys" in discuss("why", "cache.py").stdout
    assert "search: key" in discuss("handoff", "cache", "--inline", "--to", "Critic").stdout


def test_a_review_knows_which_diff_was_answered(repo):
    put("cache.py", 'key = "id"\n')
    commit()
    git("switch", "-qc", "work")
    put("cache.py", 'key = "name"\n')
    put(".discuss/review-2026-12-31.md", (RELEASE_5 / "review/review-2026-12-31.md").read_bytes())
    shutil.copytree(
        RELEASE_5 / "review", ".discuss/.history", ignore=shutil.ignore_patterns("*.md")
    )
    discuss("note", "--reject", "P1")
    discuss("status", "--check")
    put("cache.py", 'key = "other"\n')
    assert "No model has reviewed" in discuss("status", "--check", code=1).stderr
