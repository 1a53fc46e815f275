"""What each release stored still opens. Add a folder for a new format; never edit an old one."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, edit, put, rules_found

import stage_discuss
from stage_discuss.sessions.agents import config
from stage_discuss.sessions.agents.config import unapproved_agents
from stage_discuss.store import transaction
from stage_discuss.store.settings import Settings, user_folder


@pytest.fixture(params=sorted((ROOT / "tests/formats").glob("[0-9]*")), ids=lambda path: path.name)
def stored(request, repo):
    """The samples are kept under other names, which git does not ignore."""
    for name, home in (("discuss", ".discuss"), ("history", ".discuss/.history"), ("docs", "docs")):
        shutil.copytree(request.param / name, home)
    shutil.copy(request.param / "cache.txt", "cache.py")
    shutil.copy(request.param / "discuss.toml", ".")
    put(user_folder() / "approved-commands", (request.param / "approved-commands").read_bytes())
    return request.param.name


def test_the_history_still_protects_and_restores(stored):
    assert rules_found() == []
    (path,) = Path(".discuss").glob("cache-*.md")
    whole = path.read_bytes()
    edit(path, "No version", "A version")
    assert rules_found() == ["append-only"]
    path.unlink()
    assert stage_discuss.restore("cache").state.raw == whole


def test_a_turn_that_was_under_way_goes_on(stored):
    added = stage_discuss.add("cache", "- P2 refute: no.", who="Critic")
    was_blind = stored == "0.1.0"
    assert (added.reading, added.round.seen_line is not None) == ("1 agree, 1 refute", was_blind)
    assert transaction.read(added.state.path).history.usage


def test_references_and_cited_lines(stored):
    put("cache.py", "changed\n")
    assert '1: key = "id"' in stage_discuss.handoff("cache", inline=True).prompts[0].text
    point = stage_discuss.status("cache")["discussions"][0]["points"][0]
    assert point["changed_evidence"] == ["cache.py:1"]


def test_the_record_is_known_again(stored):
    assert stage_discuss.promote("ended", "Do it.").plan.writes == ()


def test_settings_and_approvals(stored, repo):
    agents = config.choose_agents(Settings(repo), [])
    assert unapproved_agents(Path("/project"), agents) == []
    assert unapproved_agents(repo, agents) == agents


def test_the_copy_in_gits_folder_with_roles_readings_and_seen_rounds(repo):
    shutil.copytree(ROOT / "tests/formats/seen-rounds", ".git/discuss/.discuss/.history")
    state = stage_discuss.restore("cache").state
    assert [round_.number for round_ in state.discussion.rounds] == [1, 2, 3]
    assert state.history.sent_prompts[0].role == "critic"
    assert state.history.rounds[2].protected


def test_a_history_with_turns_from_wait_and_a_chosen_prompt(repo):
    shutil.copytree(ROOT / "tests/formats/live-agents", ".discuss/.history")
    state = stage_discuss.restore("cache").state
    proposer, critic = state.discussion.participants
    assert (state.history.has_used_wait(proposer), state.history.has_used_wait(critic)) == (
        True,
        False,
    )
    assert state.history.chose_short_prompt == {critic: False}
    assert state.history.last_includes == ["cache.py:1"]


RELEASE_2 = ROOT / "tests/formats/0.2.0"


def test_the_copy_that_release_2_kept_in_gits_folder(repo):
    shutil.copytree(RELEASE_2 / "git-copy/history", ".git/discuss/.discuss/.history")
    shutil.copytree(RELEASE_2 / "git-copy/references", ".git/discuss/.discuss/references")
    (sample,) = (RELEASE_2 / "discuss").glob("cache-*.md")
    assert stage_discuss.restore("cache").state.raw == sample.read_bytes()
    assert '1: key = "id"' in stage_discuss.handoff("cache", inline=True).prompts[0].text


@pytest.mark.parametrize("stored", [RELEASE_2], indirect=True)
def test_an_outline_draft_and_the_files_that_its_record_names(stored):
    outline = (RELEASE_2 / "outline-draft.md").read_text()
    assert stage_discuss.promote("drafted", draft=outline).plan.writes == ()
    paths = [record["path"] for record in stage_discuss.why(["cache.py"])["records"]]
    assert paths == ["docs/decisions/0002-version-the-keys.md", "docs/decisions/0001-ended.md"]


RELEASE_3 = ROOT / "tests/formats/0.3.0"


def test_a_copy_that_was_restarted_gives_back_a_pair(repo):
    shutil.copytree(RELEASE_3 / "git-copy/history", ".git/discuss/.discuss/.history")
    (sample,) = (RELEASE_3 / "discuss").glob("paired-*.md")
    state = stage_discuss.restore("paired").state
    assert state.raw == sample.read_bytes()
    assert state.history.is_pair


@pytest.mark.parametrize("stored", [RELEASE_3], indirect=True)
def test_a_whole_record_and_its_comments(stored):
    draft = (RELEASE_3 / "whole-draft.txt").read_text()
    again = stage_discuss.promote("paired", draft=draft, amends=["1"])
    assert again.plan.writes == ()
    newer, older = stage_discuss.why(["cache.py"])["records"]
    assert older["amended_by"] == [newer["path"]] == ["docs/decisions/0002-version-the-keys.md"]
