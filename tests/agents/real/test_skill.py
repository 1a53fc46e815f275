"""The skill's loop in the real CLIs. The mock plays a model that does what `wait` tells it."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from agents.real.mock import Say, Use
from support import MARK, TODAY, discuss

from stage_discuss import add, status

ME = "Agent B (terminal)"
WAITS = 7
COMMANDS = {
    "claude": ["claude", "-p", "--permission-mode", "default", "/stage-discuss Talk it over."],
    "codex": ["codex", "exec", "--sandbox", "workspace-write", "$stage-discuss Talk it over."],
    "gemini": ["gemini", "--yolo", "--model", "gemini-2.5-pro", "-p", "Talk it over."],
}


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


class Model:
    """Each request resumes `steps` with the text of the newest tool result."""

    def __init__(self, tool, steps):
        self.tool = tool
        self.steps = steps(self)
        self.has_begun = False
        self.polls = 0

    def __call__(self, request):
        turns = request.get("messages") or request.get("input") or request["contents"]
        results = [turn for turn in turns if re.search("tool_result|_output|nResponse", str(turn))]
        result = "\n".join(strings(results[-1:])) if self.has_begun else None
        self.has_begun = True
        try:
            return self.steps.send(result)
        except StopIteration:
            return Say("It is your turn.")

    def shell(self, command):
        if self.tool == "claude":
            return (yield Use("Bash", {"command": command}))
        if self.tool == "gemini":
            return (yield Use("run_shell_command", {"command": command}))
        call = f"exec_command({json.dumps({'cmd': command})})"
        output = ""
        while True:
            result = yield Use("exec", f"text(await tools.{call})")
            result = json.loads(re.search(r"\{.*\}", result)[0])
            output += result["output"]
            if "session_id" not in result:
                return output
            self.polls += 1
            call = f"write_stdin({json.dumps({'session_id': result['session_id'], 'chars': ''})})"

    def append(self, path, text):
        if self.tool != "claude":
            yield from self.shell(f"cat >> {path} <<'END'\n{text}\nEND")
            return
        yield Use("Read", {"file_path": str(path)})
        last = path.read_text().splitlines()[-1]
        change = {"old_string": last, "new_string": f"{last}\n{text}"}
        yield Use("Edit", {"file_path": str(path), **change})


def run(world, tool, steps):
    discuss("init", "--skill", tool)
    model = Model(tool, steps)
    world.mock.script = [model]
    done = subprocess.run(
        COMMANDS[tool], env=world.env, input="", capture_output=True, text=True, timeout=300
    )
    assert "It is your turn." in done.stdout, done.stdout + done.stderr
    assert "stage-discuss" in world.mock.requests[0]
    return model


@pytest.mark.parametrize("tool", COMMANDS)
def test_the_loop_survives_many_waits(world, tool):
    path = Path(
        discuss("new", "Cache", "--pair", "-p", "Agent (terminal)").stdout.strip()
    ).resolve()
    said = []

    def steps(model):
        said.append((yield from model.shell('discuss new Keys --pair -p "Agent (terminal)"')))
        command = f'discuss wait --as "{ME}" --timeout {12 if tool == "codex" else 0}'
        for _ in range(WAITS):
            said.append((yield from model.shell(command)))
            command = re.search("Wait again with: (.*)", said[-1])[1]
        add(path, f"- P1: The key has no version.{MARK}", who="Agent (terminal)")
        said.append((yield from model.shell(command)))
        yield from model.append(path, f"\n## Round 2 — {ME} — {TODAY}\n\n- P1 agree: checked.")
        said.append((yield from model.shell(f'discuss wait --as "{ME}"')))

    model = run(world, tool, steps)
    assert f"Sign as: {ME}" in said[0]
    assert all("Not yet" in each for each in said[1:-2])
    assert "respond as Round 2" in said[-2]
    assert "Stop: it is the user's turn" in said[-1]
    assert status()["discussions"][0]["points"][0]["standing"] == "agreed"
    assert (model.polls > 0) == (tool == "codex")


@pytest.mark.parametrize("command", ["close", "note -m yes", "add --last --read P1=hold"])
def test_claude_must_ask_for_the_users_commands(world, command):
    discuss("new", "Cache")
    said = []

    def steps(model):
        said.append((yield from model.shell(f"discuss {command}")))

    run(world, "claude", steps)
    assert "requires approval" in said[0]
