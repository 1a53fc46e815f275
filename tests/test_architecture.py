import ast
import subprocess
import sys

import pytest
from support import OPENING, ROOT, discuss, discussion, put

import stage_discuss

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
    "agents",
    "views",
    "cli",
]
HEAVY = {"jinja2", "jsonschema", "rich", "yaml", "frontmatter", "pyperclip", "mcp", "click"}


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


def loaded_by_the_hook():
    command = [sys.executable, "-X", "importtime", "-m", "stage_discuss", "lint"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}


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
