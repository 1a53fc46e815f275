import ast
import graphlib
import json
import re
import subprocess
import sys

import pytest
from support import ANSWER, END, OPENING, ROOT, discuss, discussion, put, track

import stage_discuss
from stage_discuss.protocol.vocabulary import STANCES

LAYERS = [
    "errors",
    "limits",
    "markdown",
    "protocol",
    "store",
    "evidence",
    "checks",
    "records",
    "prompts",
    "replies",
    "actions",
    "agents",
    "views",
    "cli",
]
HEAVY = {
    "jinja2",
    "jsonschema",
    "rich",
    "yaml",
    "frontmatter",
    "pyperclip",
    "mcp",
    "prompt_toolkit",
    "git",
}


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


def test_no_modules_import_each_other_in_a_circle():
    graph = {}
    for path in (ROOT / "stage_discuss").rglob("*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        found = [
            each
            for each in ast.walk(ast.parse(path.read_text()))
            if isinstance(each, ast.ImportFrom)
        ]
        graph[name] = {each.module for each in found}
        graph[name] |= {f"{each.module}.{alias.name}" for each in found for alias in each.names}
    assert list(graphlib.TopologicalSorter(graph).static_order())


def test_only_one_module_spells_out_an_id():
    paths = (ROOT / "stage_discuss").rglob("*.py")
    assert [path.name for path in paths if re.search(r"P\(?\\d|\[Pp\]", path.read_text())] == [
        "ids.py"
    ]


def test_the_schemas_list_every_stance():
    for name in ("add", "status"):
        schema = "".join((ROOT / f"stage_discuss/schemas/{name}.json").read_text().split())
        listed = re.search(r'"enum":(\["agree",.*?\])', schema)[1]
        assert set(json.loads(listed)) == set(STANCES)


@pytest.mark.parametrize("layer", ["markdown", "protocol"])
def test_the_core_is_pure(layer):
    assert not set(imports(layer)) & {"os", "pathlib", "subprocess", "time", "click", "sys", "io"}


def loaded_by(*arguments, stdin=""):
    command = [sys.executable, "-X", "importtime", "-m", "stage_discuss", *arguments]
    report = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


def test_only_promote_and_base_import_gitpython(repo):
    discussion(OPENING)
    assert "git" not in loaded_by("handoff", "--inline")
    assert "git" not in loaded_by("add", stdin=ANSWER[2:] + END)
    assert "git" not in loaded_by("note", "-m", "Mind the cost.")
    assert "git" not in loaded_by("status")
    assert "git" in loaded_by("lint", "--base", "main")
    assert "git" in loaded_by("promote", "--dry-run")


def test_the_hook_imports_nothing_heavy(repo):
    put("cache.py", "key = 1\n")
    discussion(OPENING, "B:- P1, P2 agree: see cache.py:1.")
    assert not loaded_by("lint") & HEAVY
    assert "markdown_it" not in loaded_by("lint")  # nothing has changed, so nothing is parsed


def test_a_commit_without_a_discussion_loads_neither_parser_nor_rules(repo):
    needed_for_work = {"stage_discuss.protocol.parse", "stage_discuss.checks.engine"}
    assert not loaded_by("lint") & needed_for_work
    discussion(OPENING)
    assert loaded_by("lint") >= needed_for_work


def test_a_command_lists_the_work_tree_once(repo, tmp_path, monkeypatch):
    track("cache.py", "key = 1\n")
    discussion(OPENING)
    put("reply.txt", f"{ANSWER[2:]} See cache.py:1.{END}")
    for command in ("lint", "handoff --inline", "add --from reply.txt", "status", "status cache"):
        trace = tmp_path / command
        monkeypatch.setenv("GIT_TRACE", str(trace))
        discuss(*command.split())
        assert trace.read_text().count("git ls-files") == 1, command


def test_the_api_is_what_it_lists():
    for name in stage_discuss.__all__:
        assert callable(getattr(stage_discuss, name))
        assert getattr(stage_discuss, name).__doc__


def test_what_the_scripts_import_exists():
    for script in [*ROOT.glob("scripts/*.py"), *ROOT.glob("benchmarks/*.py")]:
        for node in ast.walk(ast.parse(script.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("stage_discuss"):
                module = __import__(node.module, fromlist=[each.name for each in node.names])
                assert [each.name for each in node.names if not hasattr(module, each.name)] == []
