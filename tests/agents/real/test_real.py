"""`discuss run` with the real agent CLIs."""

import json
import sys
from pathlib import Path

import pytest
from agents.real.mock import Fail, Say, Use
from support import END, MARK, checked_json, commit, discuss, discussion, put

from stage_discuss.protocol.parse import parse

# Without a model's name, gemini first asks a router.
AGENTS = {name: name for name in ("claude", "codex", "pi", "reasonix")}
AGENTS["gemini"] = "gemini:gemini-2.5-pro"
ROUND = Say(f"### Points\n- P1: The key has no version.{MARK}{END}")
each_tool = pytest.mark.parametrize("tool", AGENTS)
each_read_only_tool = pytest.mark.parametrize("tool", ["claude", "codex", "gemini", "pi"])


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


@pytest.mark.parametrize("has_settings", [False, True])
def test_gemini_in_an_untrusted_folder(world, has_settings):
    (world.home / ".gemini/trustedFolders.json").unlink()
    if has_settings:
        put(".gemini/settings.json", "{}")
    assert "does not trust this folder" in run(world, "gemini", ROUND, code=1)["message"]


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
    assert "Warning: reasonix cannot be kept read-only" in said


def test_claudes_pieces_are_read_whole(world):
    run(world, "claude", Say(ROUND.text[:25], is_cut=True), Say(ROUND.text[25:]))
    assert parse(world.path.read_text()).points[1].claim == "The key has no version."


@pytest.mark.parametrize("tool", AGENTS)
def test_a_cut_off_reply_is_refused(world, tool):
    event = run(world, tool, Say(ROUND.text.removesuffix(END), is_cut=True), code=1)
    assert (event["failure"], "cut off" in event["message"]) == ("refused", True)
    assert not parse(world.path.read_text()).rounds


@each_read_only_tool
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


@each_read_only_tool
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


@pytest.mark.parametrize("has_settings", [False, True])
def test_gemini_reads_the_repository(world, has_settings):
    source = put("cache.py", "canary-in-a-file\n")
    if has_settings:
        put(".gemini/settings.json", "{}")
    run(world, "gemini", Use("read_file", {"file_path": str(source)}), ROUND)
    assert "canary-in-a-file" in world.mock.received


def test_init_lets_gemini_read_a_discussion(world):
    discuss("init", "--skill", "gemini")
    other = discussion(name=".discuss/other-2026-03-02.md", context="canary-in-a-file")
    discuss("close", other)
    run(world, "gemini", Use("read_file", {"file_path": str(other)}), ROUND)
    assert "canary-in-a-file" in world.mock.received


def test_codex_appends_its_round_through_our_server(world):
    command = f"command = {json.dumps(sys.executable)}\nargs = ['-m', 'stage_discuss', 'mcp']"
    world.set_up_codex(tables=f"[mcp_servers.discuss]\n{command}\nrequired = true")
    arguments = json.dumps({"text": ROUND.text, "sign_as": "Codex (codex CLI)"})
    call = Use("exec", f"text(await tools.mcp__discuss__append_round({arguments}))")
    event = run(world, "codex", call, Say("I have added my round."))
    assert (event["message"], len(world.mock.requests)) == ("P1 new", 2)


def reading(tool, path):
    """The step in which a tool's model reads a file."""
    return {
        "claude": Use("Read", {"file_path": str(path)}),
        "codex": shell_in_codex(f"cat {path}"),
        "gemini": Use("read_file", {"file_path": str(path)}),
        "pi": Use("read", {"path": str(path)}),
        "reasonix": Use("read_file", {"path": str(path)}),
    }[tool]


@pytest.mark.parametrize("settings", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize(
    ("kind", "rule", "is_read"),
    [
        ("deny", "Read(./.env)", False),
        ("deny", "Read(/.env)", False),
        ("ask", "Read(.env)", False),
        ("deny", "Read(./other)", True),
    ],
)
def test_claude_keeps_the_projects_deny_rules(world, settings, kind, rule, is_read):
    secret = put(".env", "canary-in-a-file\n")
    put(f".claude/{settings}", json.dumps({"permissions": {kind: [rule]}}))
    assert run(world, "claude", reading("claude", secret), ROUND)["event"] == "round"
    assert ("canary-in-a-file" in world.mock.received) is is_read


@pytest.mark.parametrize("named_in", ["nothing", "user", "project"])
def test_gemini_keeps_the_users_policies(world, named_in):
    policy = '[[rule]]\ntoolName = "read_file"\ndecision = "deny"\npriority = 100\n'
    policy += '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 999\n'
    folder = world.home / (".gemini/policies" if named_in == "nothing" else "own")
    put(folder / "own.toml", policy)
    if named_in == "user":
        world.set_up_gemini(policyPaths=["~/own"])
    elif named_in == "project":
        put(".gemini/settings.json", f'// Ours.\n{{"policyPaths": [{json.dumps(str(folder))}]}}')
    source = put("cache.py", "canary-in-a-file\n")
    shell = Use("run_shell_command", {"command": f"cat {source}"})
    assert run(world, "gemini", reading("gemini", source), shell, ROUND)["event"] == "round"
    assert "canary-in-a-file" not in world.mock.received
    offered = json.dumps(json.loads(world.mock.requests[0])["tools"])
    assert '"name": "google_web_search"' not in offered


@pytest.mark.parametrize(
    ("settings", "ignored"), [("{}", "cache.py"), ('{"tools": {"exclude": ["read_file"]}}', "")]
)
def test_gemini_keeps_what_the_project_hides(world, settings, ignored):
    source = put("cache.py", "canary-in-a-file\n")
    put(".gemini/settings.json", settings)
    put(".geminiignore", ignored)
    assert run(world, "gemini", reading("gemini", source), ROUND)["event"] == "round"
    assert "canary-in-a-file" not in world.mock.received


@pytest.mark.parametrize(
    ("tool", "ignored", "outside"),
    [
        ("claude", True, False),
        ("codex", True, True),
        ("gemini", False, False),
        ("pi", True, True),
        ("reasonix", True, True),
    ],
)
def test_what_the_manual_says_each_can_read(world, tool, ignored, outside):
    put(".gitignore", ".discuss/\nlocal.txt\n")
    paths = [put("local.txt", "canary-ignored\n"), put(world.home / "own.txt", "canary-outside\n")]
    run(world, tool, *(reading(tool, path) for path in paths), ROUND)
    received = world.mock.received
    assert ("canary-ignored" in received, "canary-outside" in received) == (ignored, outside)
