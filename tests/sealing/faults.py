"""Runs `discuss` with a fault at its Nth write: faults.py kill|ENOSPC|EROFS N ARGUMENTS."""

import errno
import os
import signal
import sys

from stage_discuss.__main__ import main

fault, step = sys.argv[1], int(sys.argv[2])
sys.argv[1:3] = []
count = 0


def strike():
    global count
    count += 1
    if count == step:
        print("injected", file=sys.stderr, flush=True)
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
    if count >= step:  # a full or read-only disk stays so
        number = getattr(errno, fault)
        raise OSError(number, os.strerror(number))


def failing(name):
    real = getattr(os, name)

    def call(*arguments):
        if name == "write" and count + 1 == step:
            real(arguments[0], arguments[1][: len(arguments[1]) // 2])
        strike()
        return real(*arguments)

    setattr(os, name, call)


for name in ("write", "fsync", "replace", "link"):
    failing(name)
main()
