"""A stand-in for an agent in a terminal, which follows the skill's loop: live.py WHO VERB."""

import datetime
import re
import subprocess
import sys
from pathlib import Path

WAIT = [sys.executable, "-m", "stage_discuss", "wait", "--timeout", "2", "--as"]


def live_agent(who, verb):
    return subprocess.Popen(
        [sys.executable, __file__, who, verb], stdout=subprocess.PIPE, text=True
    )


def write_round(prompt, who, verb):
    path, number = re.search(r"discussion at (\S+), and respond as Round (\d+)", prompt).groups()
    owed = re.findall(r"P\d+", "".join(re.findall(r"You owe a stance.*", prompt)))
    lines = [f"- {point} {verb}: checked." for point in owed]
    if not owed:
        lines = ["- P1: The key has no version. — evidence: unverified — presumed"]
    with Path(path).open("a") as file:
        print(
            f"\n## Round {number} — {who} — {datetime.date.today()}\n", *lines, sep="\n", file=file
        )


def main(who, verb):
    for _ in range(40):
        done = subprocess.run([*WAIT, who], capture_output=True, text=True)
        if done.returncode == 0:
            write_round(done.stdout, who, verb)
        elif done.returncode != 3:
            print(done.returncode, done.stderr)
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
