import os
from pathlib import Path

import pytest
from support import OPENING, discuss, discussion, put

import stage_discuss
from stage_discuss import DiscussError
from stage_discuss.store import resources
from stage_discuss.store.resources import load_mode, load_role
from stage_discuss.store.settings import Settings


def users(name, content):
    return put(Path(os.environ["XDG_CONFIG_HOME"], "discuss", name), content)


def test_tables_merge_and_arrays_replace(repo):
    users("discuss.toml", 'participants = ["a (b)"]\n[rules]\nstance = "off"\nheader = "off"\n')
    put(
        "discuss.toml", 'participants = ["c (d)"]\r\n[rules]\r\nheader = "warning"'.encode("utf-16")
    )
    assert Settings(repo).values == {
        "participants": ["c (d)"],
        "rules": {"stance": "off", "header": "warning"},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("trak = true", "unknown key 'trak'. Did you mean 'track'?"),
        ('[rules]\nstanse = "off"', "unknown key 'rules.stanse'. Did you mean 'stance'?"),
        ('[rules]\nstance = "no"', "rules.stance: 'no' is not one of"),
        ('[agents.x]\ncommand = "ls -l"', "as a list. No shell is used."),
        ('[agents.x]\nmodel = "--unsafe"', "without spaces or a leading dash"),
        ("track = ", "not valid TOML"),
    ],
)
def test_wrong_settings_are_named(repo, content, message):
    put("discuss.toml", content)
    assert message in discuss("lint", code=2).stderr


def test_roles_are_looked_up_project_user_bundled(repo):
    assert "break it" in load_role(Settings(repo), "critic").brief
    users("roles/critic.md", "The user's.")
    assert load_role(Settings(repo), "critic").brief == "The user's."
    put(".discuss.d/roles/critic.md", "\ufeff---\r\ndescription: x\r\n---\r\nThe project's.")
    assert load_role(Settings(repo), "critic").brief == "The project's."


def test_every_bundled_mode_names_bundled_roles(repo):
    settings = Settings(repo)
    modes = [load_mode(settings, name) for name in resources.names(settings, "modes")]
    roles = {load_role(settings, name).name for name in resources.names(settings, "roles")}
    assert (len(modes), len(roles)) == (9, 10)
    assert {role for mode in modes for role in mode.roles} <= roles


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("---\nsection: [a]\n---\n", "Did you mean 'sections'"),
        ("---\nprose\n---\n", "not of type"),
        ("---\na: [\n---\n", "front matter"),
    ],
)
def test_a_wrong_mode_file(repo, content, message):
    put(".discuss.d/modes/mine.md", content)
    with pytest.raises(DiscussError, match=message):
        stage_discuss.new("x", mode="mine")


def test_a_projects_template_is_used_but_executes_nothing(repo):
    discussion(OPENING)
    put(".discuss.d/prompts/short.md", "Over to {{ who }}.")
    assert stage_discuss.handoff().prompts[0].text == "Over to Critic (web chat)."
    put(".discuss.d/prompts/short.md", "{{ cycler.__init__.__globals__.os.mkdir('made') }}")
    with pytest.raises(DiscussError, match="unsafe"):
        stage_discuss.handoff()
    assert not Path("made").exists()
