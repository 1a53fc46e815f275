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

# Packages are filed by topic, so a few have modules in lower layers too. Those are named here.
LAYERS = [
    ["errors", "limits"],
    ["markdown"],
    ["protocol"],
    ["store", "hints", "sealing.backup", "sealing.baseline", "sealing.commits", "sealing.conflict",
     "sealing.deleted", "sealing.formatting", "sealing.accidents", "sealing.rebuild"],
    ["evidence"],
    ["checks", "sealing", "prompts.prompt", "prompts.repair", "actions.user_round"],
    ["records"],
    ["prompts"],
    ["replies"],
    ["actions"],
    ["agents"],
    ["views"],
    ["cli"],
]  # fmt: skip
HEAVY = {
    "jinja2",
    "jsonschema",
    "rich",
    "yaml",
    "frontmatter",
    "pyperclip",
    "mcp",
    "prompt_toolkit",
}


def imports_by_module():
    """What each module imports when it runs, by dotted names."""
    graph = {}
    for path in (ROOT / "stage_discuss").rglob("*.py"):
        tree = ast.parse(re.sub(r"if TYPE_CHECKING:\n(?:    .*\n|\n)+", "", path.read_text()))
        names = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
        graph[".".join(path.relative_to(ROOT).with_suffix("").parts)] = names
    return graph


def layer_of(name):
    _, *parts = name.split(".")
    for key in (".".join(parts[:2]), parts[0]):
        for number, layer in enumerate(LAYERS):
            if key in layer:
                return number
    return -1 if parts[0] == "__version__" else len(LAYERS)


def test_imports_run_one_way():
    for module, names in imports_by_module().items():
        own = [name for name in names if name.startswith("stage_discuss.")]
        assert [name for name in own if layer_of(name) > layer_of(module)] == [], module


def test_no_modules_import_each_other_in_a_circle():
    graph = {
        module: names | {name.rpartition(".")[0] for name in names}
        for module, names in imports_by_module().items()
    }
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
    impure = {"os", "pathlib", "subprocess", "time", "click", "sys", "io"}
    for module, names in imports_by_module().items():
        if module.startswith(f"stage_discuss.{layer}."):
            assert not {name.partition(".")[0] for name in names} & impure


def loaded_by(*arguments, stdin=""):
    command = [sys.executable, "-X", "importtime", "-m", "stage_discuss", *arguments]
    report = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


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
