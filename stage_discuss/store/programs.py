"""Finding a program on the PATH, and killing one with all that it started."""

import contextlib
import os
import signal
import subprocess
import sys


def find_program(name: str, *, scripts_too: bool = False) -> str | None:
    """Find a program on the PATH, and never in the current folder.

    Windows looks there first, and so does `shutil.which`, so a repository could plant a `git.exe`.
    With `scripts_too`, it also finds the `.cmd` files that npm makes on Windows.
    """
    suffixes = [""]
    if sys.platform == "win32":
        suffixes = [".exe", ".cmd", ".bat"] if scripts_too else [".exe"]
        if name.lower().endswith(tuple(suffixes)):
            suffixes = [""]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for suffix in suffixes:
            path = os.path.join(folder, name + suffix)  # an absolute name stays as it is
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    """Kill a process that has a session of its own, with all that it started."""
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None and (taskkill := find_program("taskkill")):
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    with contextlib.suppress(OSError):
        process.kill()
