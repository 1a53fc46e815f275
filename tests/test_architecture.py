import ast
import subprocess
import sys
import typing

import pytest
from support import ANSWER, OPENING, ROOT, discuss, discussion, put

import stage_discuss
from stage_discuss.store.history.events import Event

LAYERS = [
    "errors",
    "limits",
    "markdown",
    "protocol",
    "rules",
    "store",
    "evidence",
    "records",
    "prompts",
    "replies",
    "operations",
    "sessions",
    "views",
    "cli",
]
HEAVY = {"jinja2", "jsonschema", "rich", "yaml", "frontmatter", "pyperclip", "mcp", "click", "git"}


def imports(layer):
    for path in (ROOT / "stage_discuss" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[2:])
def test_imports_run_one_way(layer):
    used = {name.split(".")[1] for name in imports(layer) if name.startswith("stage_discuss.")}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize("layer", ["markdown", "protocol", "rules"])
def test_the_core_is_pure(layer):
    assert not set(imports(layer)) & {"os", "pathlib", "subprocess", "time", "click", "sys", "io"}


def loaded_by(*arguments, stdin=""):
    command = [sys.executable, "-X", "importtime", "-m", "stage_discuss", *arguments]
    report = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}


def loaded_by_the_hook():
    return loaded_by("lint")


def test_only_promote_and_base_import_gitpython(repo):
    discussion(OPENING)
    assert "git" not in loaded_by("handoff", "--inline")
    assert "git" not in loaded_by("add", stdin=ANSWER[2:])
    assert "git" not in loaded_by("note", "-m", "Mind the cost.")
    assert "git" not in loaded_by("status")
    assert "git" in loaded_by("lint", "--base", "main")
    assert "git" in loaded_by("promote", "--dry-run")


def test_events_are_built_only_in_the_history_package():
    event_types = {event_type.__name__ for event_type in typing.get_args(Event)}
    for path in (ROOT / "stage_discuss").rglob("*.py"):
        calls = [
            node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)
        ]
        built = event_types & {getattr(call.func, "id", None) for call in calls}
        assert not built or path.parent.name == "history", path


def test_the_hook_imports_nothing_heavy(repo):
    assert not loaded_by_the_hook() & (HEAVY | {"markdown_it"})
    put("discuss.toml", "track = false")
    path = discussion(OPENING)
    discuss("lint")
    assert not loaded_by_the_hook() & (HEAVY | {"markdown_it"})
    path.write_text(f"{path.read_text()}\nMore.\n")
    assert not loaded_by_the_hook() & HEAVY


def test_the_api_is_what_it_lists():
    for name in stage_discuss.__all__:
        assert callable(getattr(stage_discuss, name))
        assert getattr(stage_discuss, name).__doc__
