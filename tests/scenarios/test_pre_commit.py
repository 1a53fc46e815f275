"""The real pre-commit, with no other command of ours ever run."""

import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from support import (
    ANSWER,
    OPENING,
    ROOT,
    Terminal,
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
@pytest.mark.long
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
    put(".pre-commit-config.yaml", "default_install_hook_types: [pre-commit, commit-msg]\n")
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


RELEASED = """\
repos:
  - repo: local
    hooks:
      - id: discuss-lint  # ours
        name: discuss lint
        entry: discuss lint
        args: [--strict]
        language: system
        always_run: true
        pass_filenames: false
        verbose: true
"""


@pytest.mark.parametrize("config", ["", RELEASED], ids=["new", "upgraded"])
@pytest.mark.long
def test_a_teammate_without_the_tool(repo, monkeypatch, tmp_path, config):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    put(".pre-commit-config.yaml", config)
    put("discuss.toml", "# track = true\n")
    discuss("init", "--hook", "--why-hook")
    assert "already has the discuss-lint hook" in discuss("init", "--hook").stderr
    commit()
    subprocess.run([needs("pre-commit"), "install"], check=True, capture_output=True)
    discussion(OPENING, "B:- P1 agree: so.")
    assert try_commit()[0] == 1

    git("clone", "-q", ".", str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    tools = tmp_path / "tools"
    tools.mkdir()
    for program in ("git", "pre-commit"):
        (tools / program).symlink_to(needs(program))
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.confstr('CS_PATH')}")
    assert shutil.which("discuss") is None
    subprocess.run(["pre-commit", "install"], check=True, capture_output=True)
    code, output = try_commit()
    assert (code, output.count("Skipped: discuss is not installed.")) == (0, 2)

    put("discuss.toml", "track=true\r\n")
    git("add", ".")
    code, output = try_commit()
    assert (code, "install stage-discuss" in output) == (1, True)


def test_an_entry_of_the_users_own_is_left_alone(repo):
    config = put(".pre-commit-config.yaml", RELEASED.replace("entry: ", "entry: uv run "))
    before = config.read_text()
    assert "of your own, which is left alone" in discuss("init", "--hook").stderr
    assert config.read_text() == before


def test_the_why_hook_is_offered(repo):
    assert "`discuss init --why-hook` adds it" in discuss("init", "--hook").stderr
    terminal = Terminal("init", "--hook")
    terminal.expect("Add it too?")
    terminal.send("y\n")
    assert terminal.finish() == 0
    assert "why" not in discuss("init", "--hook").stderr.replace("has the discuss-why", "")


@pytest.mark.parametrize("event", ["pull request or push", "first push of a branch"])
def test_the_manuals_ci_example(repo, tmp_path, monkeypatch, event):
    example = re.search(r"(?s)```yaml\n(- uses.*?)```", (ROOT / "docs/checking.md").read_text())
    step = yaml.safe_load(example[1])[-1]
    put(".gitignore", "")
    put("discuss.toml", "track = true\n")
    path = discussion(OPENING, ANSWER)
    commit()
    base = git("rev-parse", "HEAD").stdout.strip()
    git("switch", "-qc", "topic")
    edit(path, "outlive", "outlast")
    commit()
    git("clone", "-q", ".", str(tmp_path / "ci"))
    monkeypatch.chdir(tmp_path / "ci")
    values = {"BASE": "0" * 40 if "first" in event else base, "MAIN": "main"}
    assert set(step["env"]) == set(values)
    done = subprocess.run(
        ["bash", "-ec", step["run"]], env=os.environ | values, capture_output=True, text=True
    )
    assert (done.returncode, "::error " in done.stdout) == (1, True)


def test_the_entry_names_no_stage_that_an_old_pre_commit_rejects(repo):
    discuss("init", "--hook", "--why-hook")
    config = Path(".pre-commit-config.yaml")
    new = config.read_text()
    assert "stages" not in new + (ROOT / ".pre-commit-hooks.yaml").read_text()
    config.write_text(new.replace("verbose", "stages: [pre-commit]\n        verbose"))
    assert discuss("init", "--hook").stderr.count("Upgraded") == 2
    assert config.read_text() == new


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        (
            ".pre-commit-config.yml",
            "repos:\n- repo: meta\n  hooks:\n  - id: identity\n",
            yaml.safe_load,
        ),
        ("prek.toml", '[[repos]]\nrepo = "meta"\nhooks = [{ id = "identity" }]\n', tomllib.loads),
    ],
)
def test_the_teams_own_configuration_gets_the_hook(repo, name, text, read):
    config = put(name, text)
    for _ in range(2):
        discuss("init", "--hook")
    assert [each["hooks"][0]["id"] for each in read(config.read_text())["repos"]] == [
        "identity",
        "discuss-lint",
    ]
    assert not Path(".pre-commit-config.yaml").exists()


@pytest.mark.parametrize("name", ["lefthook.yml", ".husky/pre-commit"])
def test_another_manager_is_told_its_own_line(repo, name):
    put(name, "")
    said = discuss("init", "--hook").stderr
    assert name in said and "then discuss lint; fi" in said and "pre-commit install" not in said
    assert not Path(".pre-commit-config.yaml").exists()


def test_a_staged_name_is_no_option_of_the_why_hook(repo):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert discuss(*hooks[1]["entry"].split()[1:], "-n.txt").returncode == 0
