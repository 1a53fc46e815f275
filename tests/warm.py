"""Runs `discuss` in a process that is forked from one which has already imported it.

Importing is most of a command's time, and the tests run some five hundred commands. Each is still
a process of its own, with the test's folder and environment. The tests of the manual, the hook,
the terminal and the installed package start it afresh.
"""

import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import stage_discuss
from stage_discuss.__main__ import main

LIBRARIES = ("click", "jinja2", "jsonschema", "markdown_it", "rich.console", "yaml")
LOADED_LATER = ("mcp",)  # it is too large to fork quickly
STREAMS = ("stdin", "stdout", "stderr")


def run(arguments, stdin, timeout):
    """Like `subprocess.run` with captured bytes."""
    server = _server()
    with tempfile.TemporaryDirectory() as streams:
        Path(streams, "stdin").write_bytes(stdin)
        request = [arguments, os.getcwd(), dict(os.environ), streams, timeout]
        print(json.dumps(request), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        stdout, stderr = (Path(streams, name).read_bytes() for name in STREAMS[1:])
    return subprocess.CompletedProcess(arguments, code, stdout, stderr)


@functools.cache
def _server():
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, text=True)


def _preload():
    for name in LIBRARIES:
        importlib.import_module(name)
    sys.modules.update(dict.fromkeys(LOADED_LATER))  # makes their import fail
    for module in pkgutil.walk_packages(stage_discuss.__path__, "stage_discuss."):
        with contextlib.suppress(ImportError):
            importlib.import_module(module.name)
    for name in LOADED_LATER:
        del sys.modules[name]
    gc.freeze()


def _serve():
    """Fork for each request, and report how the child ended. Only a child returns a request."""
    for line in open(os.dup(0)):  # noqa: SIM115
        child = os.fork()
        if not child:
            return json.loads(line)
        _, status = os.waitpid(child, 0)
        print(os.waitstatus_to_exitcode(status), flush=True)
    sys.exit()


def _become_the_command(arguments, folder, environment, streams, timeout):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, name in enumerate(STREAMS):
        os.dup2(os.open(Path(streams, name), os.O_RDWR | os.O_CREAT), descriptor)
    signal.alarm(timeout)
    sys.argv[1:] = arguments
    main()


if __name__ == "__main__":
    _preload()
    _become_the_command(*_serve())
