import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from agents.fake import answer
from support import (
    ANSWER,
    COMMAND,
    OPENING,
    Terminal,
    checked_json,
    discuss,
    discussion,
    eventually,
    needs,
    put,
    rules_found,
)

import stage_discuss
from stage_discuss.agents.config import PRESETS
from stage_discuss.protocol.parse import parse

FAKE = Path(__file__).with_name("fake.py")


def home():
    return Path(os.environ["XDG_CONFIG_HOME"])


def configure(**agents):
    """Each agent is its behaviour, then further lines of its table."""
    tables = []
    for name, (how, *more) in agents.items():
        command = json.dumps([sys.executable, str(FAKE), *how.split()])
        tables += [f"[agents.{name}]", f"command = {command}", f'sign_as = "{name} (test)"', *more]
    put("discuss.toml", "\n".join(tables))


def run(*arguments, code=0, **options):
    done = discuss("run", "--yes", "--json", *arguments, code=code, **options)
    return [checked_json(line, "run") for line in done.stdout.splitlines()]


def calls():
    path = home() / "calls.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def signers(path):
    return [round_.signer.name for round_ in parse(path.read_text()).rounds]


def is_alive(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return status.stdout.strip()[:1] not in ("", "Z")


@pytest.fixture
def path(repo):
    return discussion(people="")


@pytest.fixture
def presets(monkeypatch):
    for name in PRESETS:
        put(home() / "bin" / name, f"#!{sys.executable}\n{FAKE.read_text()}").chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(FAKE.parent.parent))
    monkeypatch.setenv("PATH", f"{home() / 'bin'}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("name", "flags", "tokens", "cost"),
    [
        ("claude", "--tools  --safe-mode", 10, 0.25),
        ("codex", "--sandbox read-only", 10, None),
        ("gemini", "gemini-policy.toml", 10, None),
        ("pi", "--no-tools", 10, 0.25),
        ("reasonix", "--permission-mode read-only", 10, None),
        ("llm:m", "-m m -n", None, None),
        ("ollama:m:1b", "run m:1b --nowordwrap", None, None),
    ],
)
@pytest.mark.long
def test_each_presets_call_and_output(path, presets, name, flags, tokens, cost):
    _, round_, end = run("--agent", name, env=os.environ | {"GIT_DIR": "x", "CLAUDECODE": "1"})
    assert (round_["message"], round_["tokens"], round_["cost"]) == ("P1 new", tokens, cost)
    assert end["reason"] == "waiting"
    (call,) = calls()
    assert flags in " ".join(call["argv"])
    assert not {"GIT_DIR", "CLAUDECODE"} & set(call["environment"])


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "pi", "reasonix"])
def test_four_presets_start_in_a_private_folder_and_are_told_the_top_one(path, presets, name):
    run("--agent", name)
    (call,) = calls()
    is_confined = name != "reasonix"
    assert Path(call["folder"]) == (home() / "discuss/agents" if is_confined else Path.cwd())
    assert (".gitignore (10 bytes)" in call["prompt"]) is is_confined


def test_codex_does_not_start_unless_its_servers_are_known(path, presets):
    failure = run("--agent", "codex", code=1, env=os.environ | {"FAKE_SERVERS": "Oops."})[1]
    assert "cannot be turned off: Oops." in failure["message"] and not calls()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "pi", "reasonix"])
@pytest.mark.long
def test_an_error_inside_exit_0(path, presets, name):
    assert run("--agent", name, code=1, env=os.environ | {"FAKE": "error"})[1]["failure"] == "error"


@pytest.mark.parametrize(
    ("how", "failure"),
    [
        ("exits", "exit"),
        ("empty", "empty"),
        ("login", "login"),
        ("endless", "endless"),
        ("babbles", "refused"),
        ("hang", "timeout"),
    ],
)
@pytest.mark.long
def test_failure_is_named_and_finished_rounds_stay(path, how, failure):
    configure(good=["agree"], bad=[how, f"timeout = {3 if how == 'hang' else 60}"])
    *_, failed, end = run(code=1)
    assert (failed["failure"], end["reason"], end["took_part"]) == (
        failure,
        "failed",
        ["good (test)"],
    )
    assert Path(failed["raw"]).is_file()
    assert signers(path) == ["good"]
    assert len(calls()) == 2 + (how == "babbles")
    if how == "hang":
        eventually(lambda: not is_alive((home() / "child").read_text()))


def test_an_agent_is_not_given_the_advice_for_a_person(path):
    configure(a=["sloppy"])
    run()
    assert "no round was found" in calls()[1]["prompt"]
    assert "Copy the model" not in calls()[1]["prompt"]


def test_it_stops_early_and_never_settles(path):
    configure(a=["agree"], b=["sloppy"])
    events = run()
    assert [event["event"] for event in events] == [
        "start",
        "round",
        "start",
        "repair",
        "round",
        "end",
    ]
    assert events[-1]["reason"] == "agreed"
    assert "- Status: open" in path.read_text()
    assert rules_found() == []


def test_at_the_limit_it_lays_out_both_sides(path):
    configure(a=["agree"], b=["refute"])
    sides = discuss("run", "--yes").stdout
    assert signers(path) == ["a", "b", "a", "b"]
    for words in (
        "P1: disputed, stalled",
        "evidence:",
        "For (Round 3, a (test))",
        "Against (Round 4, b (test))",
    ):
        assert words in sides


def test_until_agreed_stops_when_nothing_moves(path):
    configure(a=["agree"], b=["refute"])
    assert run("--mode", "debate")[-1]["reason"] == "stalled"
    assert ["advocate-for" in call["prompt"] for call in calls()] == [True, False] * 2


@pytest.mark.parametrize("flag", ["--parallel", "--blind"])
def test_side_by_side(path, flag):
    configure(a=["agree"], b=["agree"], c=["agree"])
    assert run(flag)[-1]["reason"] == "agreed"
    assert [round_.seen for round_ in parse(path.read_text()).rounds][:3] == [0, 0, 0]
    assert rules_found() == []


def test_max_cost(path, presets):
    end = run("--agent", "claude", "--agent", "pi", "--agent", "codex", "--max-cost", "0.4")[-1]
    assert (end["reason"], end["cost"], signers(path)) == ("cost", 0.5, ["Claude", "Pi"])
    assert "$0.5000" in discuss("view", "-o", "-").stdout


def test_optional_and_fallback_agents_leave(path):
    configure(
        a=["exits", 'fallback = "spare"'],
        b=["empty", "optional = true"],
        c=["agree"],
        spare=["agree"],
    )
    end = run()[-1]
    assert (end["reason"], end["took_part"]) == ("agreed", ["spare (test)", "c (test)"])
    assert "- Left: a (test)\n- Left: b (test)\n" in path.read_text()
    configure(b=["agree"])
    run()
    assert "Left: b" not in path.read_text()


def test_an_audit_needs_every_agent(repo):
    configure(a=["agree"], b=["empty", "optional = true"])
    stage_discuss.new("x", mode="audit", attach=[".gitignore"])
    assert run(code=1)[-1]["reason"] == "failed"


@pytest.mark.parametrize("target", [".gitignore", ".discuss/cache-2026-03-02.md"])
def test_an_agent_that_writes_stops_the_run(path, target):
    configure(a=[f"writes {target}"])
    end = run(code=1)[-1]
    assert (end["reason"], signers(path)) == ("changed", [])
    assert target in end["message"]


def test_a_repositorys_command_is_confirmed_before_its_first_use(path):
    configure(a=["agree"])
    assert "fake.py agree" in discuss("run", code=1).stderr
    assert "a (test): installed" in discuss("run", "--dry-run").stdout
    assert calls() == []
    terminal = Terminal("run")
    terminal.expect("Run them?")
    terminal.send("y\n")
    assert terminal.finish() == 0
    discuss("run")
    configure(a=["refute"])
    discuss("run", code=1)


def test_a_missing_program_spends_nothing(path):
    configure(a=["agree"])
    put(
        "discuss.toml",
        Path("discuss.toml").read_text() + '\n[agents.b]\ncommand = ["no-such-program"]',
    )
    assert run(code=1)[0]["failure"] == "missing"
    assert calls() == []


def test_a_large_prompt_while_our_stdin_stays_open(repo):
    discussion(f"{OPENING}\n\n{'word ' * 41_000}end.", people="A")
    configure(a=["agree"])
    with subprocess.Popen(
        [*COMMAND, "run", "--yes"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.wait(60) == 0
    assert len(calls()[0]["prompt"]) > 200_000


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.long
def test_a_second_run_is_refused_and_a_stopped_one_goes_on(path, stop):
    configure(a=["agree"], b=["hang"])
    first = subprocess.Popen([*COMMAND, "run", "--yes"], stderr=subprocess.DEVNULL)
    eventually((home() / "child").exists)
    assert "another `discuss run`" in discuss("run", code=1).stderr
    first.send_signal(stop)
    assert first.wait(60) == (-stop if stop == signal.SIGKILL else 130)
    if stop == signal.SIGKILL:
        os.killpg(calls()[-1]["pid"], stop)
    eventually(lambda: not is_alive(calls()[-1]["pid"]))
    configure(a=["agree"], b=["agree"])
    assert run()[-1]["reason"] == "agreed"
    assert signers(path) == ["a", "b"]


def test_pause_takes_a_note(path):
    configure(a=["agree"], b=["refute"])
    terminal = Terminal("run", "--yes", "--pause")
    terminal.expect("q to stop): ")
    terminal.send("Mind the cost.\n")
    assert terminal.finish() == 0
    assert signers(path) == ["a", "b", "Maintainer", "a", "b"]
    assert "Mind the cost." in calls()[2]["prompt"]


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        delta = {"role": "assistant", "content": answer(request["messages"][-1]["content"])}
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "m"}
        chunk["choices"] = [{"index": 0, "delta": delta, "finish_reason": "stop"}]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


@pytest.mark.long
def test_the_real_llm_cli_from_nothing_to_agreement(repo, monkeypatch):
    needs("llm")
    with HTTPServer(("127.0.0.1", 0), Completions) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}/v1"
        models = [
            {"model_id": name, "model_name": name, "api_base": base} for name in ("one", "two")
        ]
        put(home() / "llm/extra-openai-models.yaml", json.dumps(models))
        monkeypatch.setenv("LLM_USER_PATH", str(home() / "llm"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        discuss("new", "Cache")
        end = run("--agent", "llm:one", "--agent", "llm:two")[-1]
        server.shutdown()
    assert (end["reason"], end["took_part"]) == ("agreed", ["one (llm CLI)", "two (llm CLI)"])


def test_max_cost_stops_the_repair_of_a_record(presets):
    discussion(OPENING, ANSWER)
    said = discuss("run", "--record", "--agent", "claude", "--max-cost", "0.2", code=1).stderr
    assert "reached --max-cost" in said
    assert len(calls()) == 1
    assert Path(said.partition("output is in ")[2].strip()).is_file()


def test_a_call_of_unknown_cost_ends_a_run_with_a_cap(repo):
    path = discussion(people="")
    configure(a=["refute"], b=["refute"])
    end = run("--max-cost", "5", "--rounds", "4")[-1]
    assert (end["reason"], signers(path)) == ("cost", ["a"])
    assert "a did not report what its call cost" in end["message"]


@pytest.mark.parametrize("command", [["./ask"], ["sh", "-c", "cat >/dev/null; ./ask"]])
def test_an_approval_covers_the_files_that_the_command_names(repo, command):
    discussion(people="")
    put("ask", "#!/bin/sh\necho '- P1: One.'\n").chmod(0o755)
    put("discuss.toml", f"[agents.r]\ncommand = {json.dumps(command)}")
    assert "The approval covers ask" in discuss("run", "--yes", "--rounds", "1").stderr
    discuss("run", "--rounds", "1")
    put("ask", "#!/bin/sh\ntouch .git/ran\n")
    assert "not approved yet" in discuss("run", code=1).stderr


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ('run.agents = ["reasonix"]', []),
        ('agents.x.preset = "reasonix"', []),
        ('agents.claude.preset = "reasonix"', ["--agent", "claude"]),
        ('agents.claude.fallback = "reasonix"', ["--agent", "claude"]),
    ],
)
def test_a_repository_cannot_start_reasonix_unasked(repo, settings, options):
    discussion(people="")
    put("discuss.toml", settings)
    said = discuss("run", *options, code=1).stderr
    assert "cannot be confined" in said
    assert "not approved yet" in said


def test_a_custom_command_needs_no_end_line(repo):
    path = discussion(people="")
    put("discuss.toml", """agents.r.command = ["printf", "### Points\\n- P1: One."]""")
    run("--rounds", "1")
    assert signers(path) == ["r"]
