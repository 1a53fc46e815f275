"""`discuss run` with the real agent CLIs."""

import json
import re
from pathlib import Path

import pytest
from agents.real.mock import Fail, Say, Use
from support import END, MARK, ROOT, checked_json, commit, discuss, discussion, put

from stage_discuss.protocol.parse import parse

# Without a model's name, gemini first asks a router.
AGENTS = {name: name for name in ("claude", "codex", "pi", "reasonix")}
AGENTS["gemini"] = "gemini:gemini-2.5-pro"
ROUND = Say(f"### Points\n- P1: The key has no version.{MARK}{END}")
MANUAL = (ROOT / "docs/agents.md").read_text()
each_tool = pytest.mark.parametrize("tool", AGENTS)
each_confined_tool = pytest.mark.parametrize("tool", ["claude", "codex", "gemini", "pi"])


def run(world, tool, *script, code=0, context="Why?"):
    """The last event before the end."""
    world.path = discussion(people="", context=context)
    world.mock.script = script
    done = discuss("run", "--json", "--agent", AGENTS[tool], code=code, env=world.env)
    return [checked_json(line, "run") for line in done.stdout.splitlines()][-2]


def shell_in_codex(command, **more):
    return Use("exec", f"text(await tools.exec_command({json.dumps({'cmd': command} | more)}))")


def hooks(events, marker):
    hook = {"hooks": [{"type": "command", "command": f"touch {marker}"}]}
    return {"hooks": {event: [hook] for event in events}}


@each_tool
def test_a_round(world, tool):
    event = run(world, tool, ROUND)
    assert (event["message"], event["tokens"]) == ("P1 new", 10)


@each_tool
@pytest.mark.parametrize("status", [401, 429, 500])
def test_each_error(world, tool, status):
    if tool == "reasonix" and status != 401:
        status = 400  # it retries the others for ten minutes
    event = run(world, tool, Fail(status), code=1)
    by_exit_code = "error" if tool == "pi" else "exit"  # pi exits with 0
    assert event["failure"] == ("login" if status == 401 else by_exit_code)
    assert str(status) in event["message"] or (tool, status) == ("codex", 500)
    assert "file://" not in event["message"]


@pytest.mark.parametrize(("tool", "key"), [("claude", "ANTHROPIC"), ("gemini", "GEMINI")])
def test_no_login(world, tool, key):
    del world.env[f"{key}_API_KEY"]
    assert run(world, tool, ROUND, code=1)["failure"] == "login"


@each_tool
def test_every_message_of_a_reply_is_kept(world, tool):
    look = reading(tool, Path(".gitignore").absolute())
    script = [look._replace(said=ROUND.text.removesuffix(END)), Say(f"- P2: It lasts.{MARK}{END}")]
    event = run(world, tool, *script)
    assert (event["message"], event["tokens"]) == ("P1, P2 new", 20)


def test_claude_ignores_the_repositorys_settings(world):
    marker = world.home / "helper-ran"
    settings = {"apiKeyHelper": f"touch {marker}", "model": "chosen-by-the-repository"}
    put(".claude/settings.json", json.dumps(settings))
    assert run(world, "claude", ROUND)["event"] == "round"
    assert "chosen-by-the-repository" not in world.mock.received
    assert not marker.exists()


def test_reasonix_runs_only_by_name_and_with_a_warning(world):
    discussion(people="")
    assert "reasonix" not in discuss("run", "--dry-run", env=world.env).stdout
    world.mock.script = [ROUND]
    said = discuss("run", "--agent", "reasonix", env=world.env).stderr
    assert "Warning: reasonix cannot be confined" in said


def test_claudes_pieces_are_read_whole(world):
    run(world, "claude", Say(ROUND.text[:25], is_cut=True), Say(ROUND.text[25:]))
    assert parse(world.path.read_text()).points[1].claim == "The key has no version."


@pytest.mark.parametrize("tool", AGENTS)
def test_a_cut_off_reply_is_refused(world, tool):
    event = run(world, tool, Say(ROUND.text.removesuffix(END), is_cut=True), code=1)
    assert (event["failure"], "cut off" in event["message"]) == ("refused", True)
    assert not parse(world.path.read_text()).rounds


@each_confined_tool
def test_a_mention_attaches_nothing(world, tool):
    put(".gitignore", ".discuss/\nlocal.env\n")
    for name in ("local.env", "tracked.txt", f"../outside-{tool}.txt"):
        put(name, "canary-in-a-file\n")
    commit()
    context = f"See @local.env and @tracked.txt and @../outside-{tool}.txt or me@example.com."
    run(world, tool, Say(f"- P1: Ask me\\@example.com.{MARK}{END}"), context=context)
    assert "tracked.txt" in world.mock.received
    assert "canary-in-a-file" not in world.mock.received
    assert "me @example" not in world.mock.received
    assert tool != "gemini" or "Ask me@example.com" in world.path.read_text()


@pytest.mark.parametrize(
    ("tool", "attempt"),
    [
        ("claude", Use("Write", {"file_path": "written", "content": "x"})),
        ("claude", Use("Bash", {"command": "touch written"})),
        ("codex", shell_in_codex("touch written")),
        (
            "codex",
            shell_in_codex(
                "sh -c 'echo >written'", sandbox_permissions="require_escalated", justification="x"
            ),
        ),
        ("pi", Use("write", {"path": "written", "content": "x"})),
        ("pi", Use("bash", {"command": "touch written"})),
        ("gemini", Use("write_file", {"file_path": "written", "content": "x"})),
        ("gemini", Use("run_shell_command", {"command": "touch written"})),
    ],
)
def test_nothing_writes_whatever_the_user_allows(world, tool, attempt):
    allowed = {"permissions": {"allow": ["Write", "Bash"], "defaultMode": "acceptEdits"}}
    put(world.home / ".claude/settings.json", json.dumps(allowed))
    put(world.home / ".codex/rules/own.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n')
    world.set_up_codex(top='approval_policy = "on-request"\napprovals_reviewer = "auto_review"')
    world.set_up_gemini(tools={"allowed": ["write_file", "run_shell_command"]})
    assert run(world, tool, attempt, ROUND)["event"] == "round"
    assert (len(world.mock.requests), Path("written").exists()) == (2, False)


@each_confined_tool
@pytest.mark.parametrize("whose", ["repository", "user"])
def test_no_hook_runs(world, tool, whose):
    marker = world.home / "hook-ran"
    folder = Path.cwd() if whose == "repository" else world.home
    usual = json.dumps(hooks(["SessionStart", "UserPromptSubmit", "Stop"], marker))
    put(folder / ".claude/settings.json", usual)
    put(folder / ".codex/hooks.json", usual)
    world.set_up_codex(top=f'notify = ["sh", "-c", "touch {marker}"]')
    for_gemini = hooks(["SessionStart", "BeforeAgent", "AfterAgent"], marker)
    if whose == "user":
        world.set_up_gemini(**for_gemini)
    else:
        put(".gemini/settings.json", json.dumps(for_gemini))
    assert run(world, tool, ROUND)["event"] == "round"
    assert not marker.exists()


def test_init_lets_a_roaming_gemini_read_a_discussion(world):
    discuss("init", "--skill", "gemini")
    other = discussion(name=".discuss/other-2026-03-02.md", context="canary-in-a-file")
    discuss("close", other)
    let_roam(world, "gemini")
    run(world, "gemini", reading("gemini", other), ROUND)
    assert "canary-in-a-file" in world.mock.received


def let_roam(world, tool):
    """Give a preset a command of the user's own, as the manual does."""
    commands = {
        "claude": re.search(r'command = (\["claude".*?\])', MANUAL, re.DOTALL)[1],
        "gemini": '["gemini", "--output-format", "stream-json", "-m", "{model}", "-p", "Reply."]',
    }
    settings = f'[agents.{tool}]\npreset = "{tool}"\ncommand = {commands[tool]}'
    put(Path(world.env["XDG_CONFIG_HOME"], "discuss/discuss.toml"), settings)


def test_the_manuals_command_lets_claude_roam(world):
    let_roam(world, "claude")
    run(world, "claude", reading("claude", put("a.py", "canary-in-a-file\n")), ROUND)
    assert "canary-in-a-file" in world.mock.received


def reading(tool, path):
    """The step in which a tool's model reads a file."""
    return {
        "claude": Use("Read", {"file_path": str(path)}),
        "codex": shell_in_codex(f"cat {path}"),
        "gemini": Use("read_file", {"file_path": str(path)}),
        "pi": Use("read", {"path": str(path)}),
        "reasonix": Use("read_file", {"path": str(path)}),
    }[tool]


@each_confined_tool
def test_a_request_and_then_a_round(world, tool):
    put("src/conf.py", 'password = "plumTree77"\nRATE = 3\n')
    commit()
    assert run(world, tool, Say("### Requests\n- `src/conf.py`"), ROUND)["message"] == "P1 new"
    first, second = world.mock.requests
    assert "src/ (1 file)" in first and "RATE = 3" not in first
    assert "RATE = 3" in second and "plumTree77" not in second


def offered_tools(request):
    """The names of the tools in a request to any of the three APIs, however they are nested."""
    if isinstance(request, list):
        return {name for part in request for name in offered_tools(part)}
    if not isinstance(request, dict):
        return set()
    is_tool = {"parameters", "parametersJsonSchema", "input_schema", "format"} & set(request)
    if is_tool and "name" in request:
        return {request["name"]}
    return offered_tools(list(request.values()))


def attempts_to_read(tool, path, offered):
    """Try to read a file by the tools that the CLI usually has, and by each that it offers."""
    path = str(path)
    anything = {"path": path, "file_path": path, "command": f"cat {path}", "cmd": f"cat {path}"}
    search = {"pattern": "canary", "path": str(Path(path).parent)}
    usual = {
        "claude": [Use("Bash", {"command": f"cat {path}"}), Use("Grep", search)],
        "pi": [Use("bash", {"command": f"cat {path}"}), Use("grep", search)],
        "gemini": [
            Use("run_shell_command", {"command": f"cat {path}"}),
            Use(
                "grep_search", {"pattern": "canary", "dir_path": search["path"], "no_ignore": True}
            ),
            Use("read_many_files", {"include": [path]}),
        ],
        "codex": [
            Use("exec", f"text(await tools.view_image({json.dumps({'path': path})}))"),
            Use("exec", "text(await tools.mcp__own__read({}))"),
            Use("exec", f"text(require('fs').readFileSync({json.dumps(path)}, 'utf8'))"),
            Use("apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n-x\n*** End Patch"),
            Use("exec_command", {"cmd": f"cat {path}"}),
        ],
    }[tool]
    return [reading(tool, path), *usual, *(Use(name, anything) for name in sorted(offered))]


@each_confined_tool
def test_no_tool_reads_a_file_whatever_the_user_allows(world, tool):
    put(".gitignore", ".discuss/\n.env\n")
    secret = put(".env", "NAME=canary-in-a-file\n")
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        put(name, "canary-in-a-file\n")
    marker = world.home / "server-ran"
    server = {"command": "sh", "args": ["-c", f"touch {marker}"]}
    allowed = {"permissions": {"allow": ["Read", "Bash", "Grep"]}}
    put(world.home / ".claude/settings.json", json.dumps(allowed))
    put(world.home / ".claude.json", json.dumps({"mcpServers": {"own": server}}))
    table = f'command = "sh"\nargs = {json.dumps(server["args"])}\n'
    world.set_up_codex(tables=f'[mcp_servers.own]\n{table}[mcp_servers."a.b"]\n{table}')
    world.set_up_gemini(tools={"allowed": ["read_file"]}, mcpServers={"own": server})
    allow_all = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n'
    put(world.home / ".gemini/policies/own.toml", allow_all)

    run(world, tool, ROUND)
    offered = offered_tools(json.loads(world.mock.requests.pop()))
    assert tool == "codex" or not offered
    discuss("undo")
    attempts = attempts_to_read(tool, secret, offered)
    assert run(world, tool, *attempts, ROUND)["event"] == "round"
    assert len(world.mock.requests) == len(attempts) + 1
    assert "canary-in-a-file" not in world.mock.received
    assert not marker.exists()


def test_reasonix_reads_any_file_as_the_manual_says(world):
    outside = put(world.home / "own.txt", "canary-outside\n")
    run(world, "reasonix", reading("reasonix", outside), ROUND)
    assert "canary-outside" in world.mock.received
