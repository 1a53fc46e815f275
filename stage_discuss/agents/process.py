"""Running one agent's program, bounded in time and in output."""

import contextlib
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Literal, NamedTuple

from stage_discuss import limits
from stage_discuss.store.git import clean_environment
from stage_discuss.store.programs import kill_group

MOST_OUTPUT = 4 * limits.BYTES  # a stream of events repeats the reply

StopCause = Literal["timeout", "endless", "cancelled"]


class Launch(NamedTuple):
    command: Sequence[str]
    prompt: str
    folder: Path
    environment: Mapping[str, str]  # besides our own


class ProcessResult(NamedTuple):
    stdout: bytes
    stderr: bytes
    code: int
    stopped: StopCause | None  # None when it ended by itself
    seconds: float


def execute(launch: Launch, timeout: float, cancel: threading.Event) -> ProcessResult:
    """Run a program until it ends or must be stopped, then kill its process group.

    The prompt goes to the program's own stdin, which is then closed.
    """
    began = time.monotonic()
    environment = clean_environment()
    environment.pop("CLAUDECODE", None)  # a claude that is started from a claude may hang on it
    process = subprocess.Popen(
        launch.command,
        cwd=launch.folder,
        env={**environment, **launch.environment, "NO_COLOR": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,  # its own process group, to be killed as one
    )
    stdout = bytearray()
    stderr = bytearray()
    threads = [
        threading.Thread(target=_feed, args=(process.stdin, launch.prompt.encode()), daemon=True),
        threading.Thread(target=_drain, args=(process.stdout, stdout), daemon=True),
        threading.Thread(target=_drain, args=(process.stderr, stderr), daemon=True),
    ]
    for thread in threads:
        thread.start()

    def is_endless() -> bool:
        return len(stdout) + len(stderr) > MOST_OUTPUT

    stopped: StopCause | None = None
    try:
        while not stopped and process.poll() is None and not is_endless():
            if cancel.wait(0.02):
                stopped = "cancelled"
            elif time.monotonic() - began > timeout:
                stopped = "timeout"
    finally:
        kill_group(process)
    for thread in threads:
        thread.join(2)  # a child that left the group may hold a pipe open
    if is_endless():
        stopped = "endless"
    return ProcessResult(
        bytes(stdout), bytes(stderr), process.wait(), stopped, time.monotonic() - began
    )


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with contextlib.suppress(OSError), pipe:  # it need not read all of it
        rest = memoryview(data)
        while rest:
            rest = rest[pipe.write(rest) :]


def _drain(pipe: IO[bytes], into: bytearray) -> None:
    with contextlib.suppress(OSError), pipe:
        while len(into) <= MOST_OUTPUT and (chunk := pipe.read(65536)):
            into += chunk
