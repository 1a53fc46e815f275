import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from support import (
    COMMAND,
    MARK,
    OPENING,
    A,
    B,
    C,
    U,
    discuss,
    discussion,
    eventually,
    put,
    rules_found,
)

from stage_discuss.protocol.parse import parse


def with_client(story, *options):
    async def session():
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp", *options], env=dict(os.environ)
        )
        async with Client(server) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error is fails, result.content
                return result.content[0].text

            await story(call)
            return {tool.name for tool in (await client.list_tools()).tools}

    with ThreadPoolExecutor() as pool:  # the browser tests may hold this thread's event loop
        return pool.submit(asyncio.run, session()).result()


@pytest.mark.long
def test_three_rounds_while_add_writes_too(repo):
    async def story(call):
        path = await call("start_discussion", topic="Cache", participants=[A, B, C], context="Why?")
        assert "Why?" in await call("get_owed", sign_as=A)
        assert "Round 1" in await call("append_round", text=OPENING[2:], sign_as=A)
        assert "on: P1, P2." in await call("get_owed", sign_as=B)
        discuss("handoff", "--to", C)
        assert "left P2 unanswered" in await call(
            "append_round", True, text="- P1 agree: yes.", sign_as=B
        )
        await asyncio.gather(
            call("append_round", text="- P2 refute: billing.", sign_as=B),
            asyncio.to_thread(
                discuss, "add", "--as", C, stdin=f"- P1, P2 agree: so.\n- P3: More.{MARK}"
            ),
        )
        await call("append_round", text="- P2 withdraw: true.\n- P3 agree: so.", sign_as=A)
        assert "P2 [withdrawn]" in await call("list_points")
        assert "billing." in await call("read", what="P2", discussion=path)
        assert path in await call("list_discussions")
        assert await call("lint") == "No findings."
        assert len(parse((repo / path).read_text()).rounds) == 4

    assert with_client(story) == {
        "list_discussions",
        "start_discussion",
        "list_points",
        "read",
        "get_owed",
        "append_round",
        "lint",
        "why",
        "wait",
    }
    assert rules_found() == []


@pytest.mark.long
def test_wait_hands_on_and_wakes_while_other_tools_answer(repo):
    discussion(OPENING)

    async def story(call):
        assert (await call("wait", sign_as=A, timeout=0)).startswith("Not yet")
        waiting = asyncio.create_task(call("wait", sign_as=A))
        assert "respond as Round 2" in await call("wait", sign_as=B)
        await call("append_round", text="- P1, P2 refute: no.", sign_as=B)
        assert "respond as Round 3" in await waiting
        discuss("close", "--reason", "Overtaken.")
        assert (await call("wait", sign_as=A)).startswith("Stop")

    with_client(story)


def test_no_tool_signs_as_the_user_or_leaves_the_folders(repo, tmp_path):
    path = discussion(OPENING)
    outside = [
        discussion(OPENING, name=name)
        for name in ("notes/x-2026-03-02.md", tmp_path / ".discuss/y-2026-03-02.md")
    ]
    (repo / ".discuss/link-2026-03-02.md").symlink_to(outside[1])
    (repo / "linked").symlink_to(tmp_path)
    put(".git/x", "")
    before = path.read_text()

    async def story(call):
        assert "user" in await call("append_round", True, text="- P1 agree: x.", sign_as=U)
        for name in (*outside, ".discuss/link-2026-03-02.md", "linked/.discuss/y-2026-03-02.md"):
            await call("read", True, what="R1", discussion=str(name))
            await call("lint", True, discussion=str(name))
        for folder in ("..", str(tmp_path), "linked", ".git"):
            await call("start_discussion", True, topic="z", component=folder)

    with_client(story)
    assert path.read_text() == before


def test_without_the_extra_it_gives_the_install_line():
    script = (
        "import sys; sys.modules['mcp'] = None; from stage_discuss.__main__ import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "mcp"], capture_output=True, text=True)
    assert (done.returncode, "pip install" in done.stderr) == (2, True)


@pytest.mark.long
def test_in_the_home_folder_it_needs_a_root(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", os.getcwd())

    async def without_root(call):
        assert "--root" in await call("start_discussion", True, topic="Cache")
        assert "--root" in await call("list_discussions", True)

    with_client(without_root)
    with_client(lambda call: call("start_discussion", topic="Cache"), "--root", str(tmp_path))
    assert os.listdir() == []
    assert len(list(tmp_path.glob(".discuss/cache-*.md"))) == 1


def test_nothing_returns_a_secret(repo):
    key = "ghp_" + "a1B2" * 9
    discussion(f"A:- P1: {'word ' * 20}{key} is in the log.{MARK}", context=f"Is {key} safe?")

    async def story(call):
        for text in (
            await call("list_points"),
            await call("read", what="P1"),
            await call("get_owed", sign_as=B),
        ):
            assert "ghp_" not in text
            assert "Tell the user: what looks like a secret was replaced" in text

    with_client(story)


@pytest.mark.long
def test_a_cancelled_wait_ends_and_takes_no_turn(repo):
    discussion(OPENING)

    def heartbeats():
        return list(Path(".discuss/.history").glob("waiting-*"))

    async def story(call):
        waiting = asyncio.create_task(call("wait", sign_as=A))
        await asyncio.to_thread(eventually, heartbeats)
        waiting.cancel()
        await asyncio.wait_for(asyncio.to_thread(eventually, lambda: not heartbeats()), 30)

    with_client(story)


@pytest.mark.long
def test_a_wait_ends_when_its_client_leaves(repo):
    discussion(OPENING)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    messages = [
        {
            "id": 1,
            "method": "initialize",
            "params": hello | {"clientInfo": {"name": "test", "version": "1"}},
        },
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "wait", "arguments": {"sign_as": A}}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "mcp"], text=True, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        eventually(lambda: list(Path(".discuss/.history").glob("waiting-*")))
        server.stdin.close()
        assert server.wait(30) == 0  # the wait itself would last 45 seconds
    assert not list(Path(".discuss/.history").glob("waiting-*"))
