"""Builders and runners that the tests share."""

import datetime
import hashlib
import json
import os
import re
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import jsonschema
import pytest
import warm

import stage_discuss

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "tests" / "corpus"
TODAY = datetime.date.today()
COMMAND = [sys.executable, "-m", "stage_discuss"]
PEOPLE = {
    "A": "Proposer (terminal)",
    "B": "Critic (web chat)",
    "C": "Tester (editor)",
    "U": "Maintainer (user)",
}
A, B, C, U = PEOPLE.values()
MARK = " — evidence: unverified — presumed"
OPENING = (
    f"A:### Points\n- P1: Entries outlive a deploy.{MARK}\n- P2: A short expiry is enough.{MARK}"
)
ANSWER = "B:### Responses\n- P1 agree: the key holds no version.\n- P2 refute: billing reads it."
END = "\nEND OF ROUND\n"


def round_text(number, written):
    """`written` is a letter from PEOPLE, a colon, and the round's body."""
    return f"## Round {number} — {PEOPLE[written[0]]} — 2026-03-02\n\n{written[2:]}\n"


def text(*rounds, people="AB", extra="", context=""):
    listed = ", ".join(PEOPLE[key] for key in people)
    head = f"# Cache\n\n- Status: open\n- Participants: {listed}\n"
    head += f"- Settle criterion: user confirmation\n{extra}"
    head += f"\n## Context\n\n{context}\n" if context else ""
    whole = "\n".join([head, *(round_text(n, written) for n, written in enumerate(rounds, 1))])
    keep_for_comparison(whole.encode(errors="replace"))
    return whole


def keep_for_comparison(data):
    """Collect a discussion for `make compare`, which has an earlier release read it too."""
    if (folder := os.environ.get("KEEP_DISCUSSIONS")) and len(data) < 200_000:
        Path(folder, f"{hashlib.sha256(data).hexdigest()[:16]}.md").write_bytes(data)


def put(name, content):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def track(name, content):
    """Write a file, and tell git of it, so that a model may see its lines."""
    path = put(name, content)
    git("add", "--", f":(literal){name}")
    return path


def discussion(*rounds, name=".discuss/cache-2026-03-02.md", **options):
    return put(name, text(*rounds, **options))


def corpus(part, folder=".discuss"):
    source = next((CORPUS / "discussions").glob(f"*{part}*"))
    return put(f"{folder}/{source.name}", source.read_bytes())


def edit(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode()))


def append(path, number, written):
    path.write_bytes(path.read_bytes() + f"\n{round_text(number, written)}".encode())


def stances(round_):
    return {response.point: response.stance for response in round_.responses}


def rules_found(*paths, **options):
    report = stage_discuss.lint(paths, **options)
    assert not report.unreadable
    return [finding.rule for finding in report.findings]


def refusal(reply, **options):
    """The error with which `add` refuses a reply."""
    with pytest.raises(stage_discuss.Refused) as caught:
        stage_discuss.add(None, reply, **options)
    return caught.value


def git(*arguments, check=True):
    return subprocess.run(["git", *arguments], check=check, capture_output=True, text=True)


def commit(message="Change"):
    git("add", "-A")
    git("commit", "-qm", message)


def discuss(*arguments, code=0, stdin="", **options):
    arguments = list(map(str, arguments))
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    if options:
        command = [*COMMAND, *arguments]
        done = subprocess.run(command, input=data, capture_output=True, timeout=120, **options)
    else:
        done = warm.run(arguments, data, timeout=120)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def checked_json(output, schema):
    data = json.loads(output)
    path = ROOT / "stage_discuss" / "schemas" / f"{schema}.json"
    jsonschema.validate(data, json.loads(path.read_text()))
    return data


def seeds(count):
    """The seeds of a search. `make test` runs the first quarter, and `make test-long` the rest."""
    quick = count // 4
    rest = [pytest.param(seed, marks=pytest.mark.long) for seed in range(quick, count)]
    return [*range(quick), *rest]


def needs(program):
    """The program's path. Without it a test is skipped, but never in CI."""
    found = shutil.which(program)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Terminal:
    """The command in a pseudo-terminal."""

    def __init__(self, *arguments):
        self.master, slave = os.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        self.process = subprocess.Popen([*COMMAND, *arguments], **streams, start_new_session=True)
        os.close(slave)
        self.output, self.at = b"", 0

    def _read(self):
        assert select.select([self.master], [], [], 25)[0], self.output.decode()
        try:
            chunk = os.read(self.master, 65536)
        except OSError:
            chunk = b""
        self.output += chunk
        return chunk

    def expect(self, words):
        """Wait for words, and return what came up to them."""
        while not (found := re.search(re.escape(words.encode()), self.output[self.at :])):
            assert self._read(), self.output.decode()
        start, self.at = self.at, self.at + found.end()
        return self.output[start : self.at].decode()

    def send(self, keys):
        data = keys.encode()
        while data:
            data = data[os.write(self.master, data[:500]) :]
            while data and select.select([self.master], [], [], 0.01)[0] and self._read():
                pass

    def finish(self):
        while self._read():
            pass
        os.close(self.master)
        assert b"Traceback" not in self.output, self.output.decode()
        return self.process.wait(60)
