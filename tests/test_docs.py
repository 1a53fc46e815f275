import json
import re
import runpy
import shlex
import subprocess

import click
import pytest
from support import ROOT, discuss, put

import stage_discuss
from stage_discuss.cli.main import COMMANDS
from stage_discuss.cli.main import discuss as group
from stage_discuss.store.settings import SCHEMAS

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "skills/stage-discuss/SKILL.md",
    *sorted(ROOT.glob("docs/*.md")),
]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_the_commands_shown_run_and_print_what_is_shown(repo, page):
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(
            command, shell=True, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, done.stderr
        assert all(line in done.stdout + done.stderr for line in shown), done.stderr


def test_the_readmes_commands_suit_the_shells_of_windows():
    commands = "".join(blocks(PAGES[0], "sh") + blocks(PAGES[0], "console"))
    assert commands.isascii()
    assert not re.search(r"['`%]| #|&&|\$\w", commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_mentioned_options_and_links_exist(page):
    for name, rest in re.findall(r"(?m)(?:`|^)discuss ([a-z]+)([^`#\n]*)", page.read_text()):
        options = {flag for option in group.get_command(None, name).params for flag in option.opts}
        assert set(re.findall(r"(?<= )--?[a-z-]+", rest)) <= options
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        assert (page.parent / target).exists()
        if anchor:
            linked = page.parent / target if target else page
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [
                title.lower().replace(",", "").replace(" ", "-") for title in headings
            ]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_example_parses(name):
    example = COMMANDS[name][1]
    context = group.get_command(None, name).make_context(name, shlex.split(example)[1:])
    assert isinstance(context, click.Context)


def test_the_built_pages_are_fresh():
    for name, build in runpy.run_path(str(ROOT / "scripts/reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == build(), "run `make docs`"


def test_the_samples_are_valid(repo):
    docs = ROOT / "docs"
    put(
        "discuss.toml",
        "".join(blocks(docs / "settings.md", "toml") + blocks(docs / "agents.md", "toml")),
    )
    put(".discuss.d/modes/threats.md", blocks(docs / "agents.md", "markdown")[0])
    exec(blocks(docs / "api.md", "python")[0], {})
    assert "Threats" in discuss("run", "--dry-run", "--mode", "threats").stdout
    path = put("x/.discuss/x-2026-03-02.md", blocks(docs / "protocol.md", "markdown")[0])
    assert not any(finding.is_error for finding in stage_discuss.lint([path]).findings)


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    for key, schema in json.loads((SCHEMAS / "settings.json").read_text())["properties"].items():
        inner = [] if key == "rules" else list(schema.get("properties", ()))
        assert all(f"`{name}" in page for name in [f"{key}.{each}" for each in inner] or [key])
