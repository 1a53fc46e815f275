"""Times whole commands side by side, and prints the tables of docs/limits.md.

Usage: bench.py [hook] [turn] [growth] [why] [search] [pasting] [masking] [waking] [parallel] [slow]
"""

import base64
import compileall
import functools
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import click
import inputs

HERE = Path(__file__).resolve().parent
EARLIER = str(HERE.parent / ".tools/0.4.0/bin/discuss")
FILE = ".discuss/cache-2026-03-02.md"
RUNS = 9
QUICK_RUNS = 45  # of commands that are mostly start-up, whose times vary the most


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 1024**3,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (120,) * 2)


def once(command, codes=(0,), **options):
    """Seconds, peak memory in MB, and the exit code."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    assert process.returncode in codes and b"Traceback" not in said, (command[:3], said[-800:])
    return seconds, usage.ru_maxrss / 1024, process.returncode


def medians(commands, prepare=lambda: None, runs=RUNS):
    """The commands take turns, so that a busy moment hits all of them. The first turn warms up."""
    times = {name: [] for name in commands}
    for _ in range(runs + 1):
        prepare()
        for name, command in commands.items():
            times[name].append(once(command, (0,) if name == "discuss" else (0, 1))[0])
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def repository(scratch):
    os.chdir(tempfile.mkdtemp(dir=scratch))
    subprocess.run(["git", "init", "-q"], check=True)
    Path(".gitignore").write_text(".discuss/\n")
    Path("cache.py").write_text(inputs.SOURCE)
    os.mkdir(".discuss")


def forget_history():
    for folder in (".discuss/.history", ".git/discuss"):
        shutil.rmtree(folder, ignore_errors=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def table(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def compare(work, times, targets):
    for other, most in targets.items():
        if other in times:
            ratio = times["discuss"] / times[other]
            verdict = f"{most:.2f}: {'met' if ratio <= most else 'missed'}"
            row(
                work,
                f"{times['discuss'] * 1000:.0f} ms",
                f"{other}, {times[other] * 1000:.0f} ms",
                f"{ratio:.2f}",
                verdict,
            )


def both_releases(scratch, fill):
    """Give each release a repository of its own, since each keeps its own cache."""
    releases = {}
    for name, program in (("0.4.0", EARLIER), ("discuss", "discuss")):
        repository(scratch)
        fill()
        releases[name] = ["env", "-C", os.getcwd(), program]
    return releases


def side_by_side(releases, command, prepare=lambda program: None, runs=QUICK_RUNS, others=()):
    """Time a command of both releases, and any `others`. `prepare` runs in each repository."""

    def prepare_each():
        for *_, folder, program in releases.values():
            os.chdir(folder)
            prepare(program)

    commands = {name: [*start, *command.split()] for name, start in releases.items()}
    commands |= {other[0]: other for other in others if shutil.which(other[0])}
    return medians(commands, prepare_each, runs)


def hook(scratch):
    table("Work", "`discuss lint`", "Beside", "Ratio", "Target")

    def many_files():
        os.rmdir(".discuss")
        for folder in range(500):
            os.makedirs(f"src/{folder}")
            for number in range(100):
                Path(f"src/{folder}/{number}.py").touch()
        subprocess.run(["git", "add", "."], check=True)

    times = side_by_side(both_releases(scratch, many_files), "lint")
    compare("No discussion, 50,000 files", times, {"0.4.0": 1.1})

    text = inputs.discussion(12)
    times = side_by_side(
        both_releases(scratch, lambda: None),
        "lint",
        lambda _: Path(FILE).write_text(f"{text}\n{time.time()}\n"),
        others=[["markdownlint-cli2", FILE]],
    )
    compare(
        f"One changed, {len(text) / 1000:.0f} KB", times, {"0.4.0": 1.1, "markdownlint-cli2": 0.5}
    )

    def many_discussions(ending=""):
        for number in range(200):
            name = f".discuss/topic{number}-2026-03-02.md"
            Path(name).write_text(inputs.discussion(6, name) + ending)

    releases = both_releases(scratch, many_discussions)
    times = side_by_side(releases, "lint", lambda _: forget_history(), RUNS)
    compare("200 discussions, first run", times, {"0.4.0": 1.1})
    compare("The same, unchanged", side_by_side(releases, "lint"), {"0.4.0": 1.1})
    warned = inputs.one_round(7).replace("### New points\n", "### New points\n- P999: A guess.\n")
    releases = both_releases(scratch, lambda: many_discussions(warned))
    said = subprocess.run(["discuss", "lint"], capture_output=True, text=True, check=True).stdout
    assert said.count("warning[missing-evidence]") == 200
    compare(
        "The same, each with a warning", side_by_side(releases, "lint", runs=RUNS), {"0.4.0": 1.1}
    )


def turn(scratch):
    """The commands that a person waits for, on a discussion whose rounds are sealed."""
    table("Work", "`discuss`", "Beside", "Ratio", "Target")
    text = inputs.discussion(12)
    reply = inputs.one_round(13) + "\nEND OF ROUND 13\n"

    def seal(program):
        forget_history()
        Path(FILE).write_text(text)
        once([program, "handoff", "--inline"])

    releases = both_releases(scratch, lambda: Path("reply.txt").write_text(reply))
    for command, most in (
        ("status", 1.1),
        ("add --from reply.txt", 1.1),
        ("handoff --inline", 1.25),
        ("view -o -", 1.1),
        ("promote --decision Go. --dry-run", 1.1),
        ("why cache.py", 1.1),
    ):
        times = side_by_side(releases, command, seal)
        compare(f"`{command.split()[0]}`", times, {"0.4.0": most})


def growth(scratch):
    table("Command", "100 rounds", "1,000 rounds", "Ratio", "Peak memory")
    results = {}
    for rounds in (100, 1000):
        repository(scratch)
        Path("reply.txt").write_text(inputs.one_round(rounds + 1))
        for _ in range(3):
            forget_history()
            Path(FILE).write_text(inputs.discussion(rounds))
            for command in ("lint", "add --from reply.txt", "status cache", "view cache"):
                measured = once(["discuss", *command.split()])
                results.setdefault(command.split()[0], {}).setdefault(rounds, []).append(measured)
        history = sum(path.stat().st_size for path in Path(".discuss/.history").glob("*.jsonl"))
        results.setdefault("", {})[rounds] = f"{history / Path(FILE).stat().st_size:.2f} × the text"
    sizes = results.pop("")
    for command, runs in results.items():
        few, many = (statistics.median(run[0] for run in runs[rounds]) for rounds in runs)
        row(
            f"`{command}`",
            f"{few:.2f} s",
            f"{many:.2f} s",
            f"{many / few:.1f}",
            f"{max(run[1] for run in runs[1000]):.0f} MB",
        )
    row("The history's size", *sizes.values(), "", "")


def why(scratch):
    table("Work", "`discuss`", "Beside", "Ratio", "Target")
    seconds = {}
    for count in (300, 3000):
        repository(scratch)
        os.makedirs("docs/adr")
        names = [f"docs/adr/{number:04}-topic.md" for number in range(1, count + 1)]
        for number, name in enumerate(names, 1):
            Path(name).write_text(inputs.record(number))
        commands = {
            "discuss": ["discuss", "why", "cache.py"],
            "0.4.0": [EARLIER, "why", "cache.py"],
        }
        times = medians(commands, runs=3)
        subprocess.run(["git", "add", "."], check=True)
        Path(FILE).write_text(inputs.discussion(2))
        promoting = ["discuss", "promote", "--decision", "Go.", "--dry-run"]
        asking = ["discuss", "handoff", "--inline", "--to", "Newcomer (chat)"]
        others = (
            medians({"discuss": command}, runs=3)["discuss"] for command in (promoting, asking)
        )
        seconds[count] = times["discuss"], *others
    compare("`why`, 3,000 records of 3 KB", times, {"0.4.0": 1.1})
    for work, few, many in zip(
        ("`why`", "`promote`", "A first prompt"), *seconds.values(), strict=True
    ):
        compare(f"{work}, the same", {"discuss": many, "300 records": few}, {"300 records": 12})


def search(scratch):
    table("Work", "`discuss add`", "Target")
    repository(scratch)
    for folder in range(500):
        os.makedirs(f"src/{folder}")
        for number in range(100):
            Path(f"src/{folder}/{number}.py").write_text(
                f"def step_{folder}_{number}():\n    pass\n" * 30
            )
    subprocess.run(["git", "add", "."], check=True)
    Path(FILE).write_text(inputs.discussion(2))
    for work, text in (("one file", "step_77_77("), ("every file", "pass")):
        Path("reply.txt").write_text(f"### Requests\n- search: {text}\n")
        seconds = medians({"add": ["discuss", "add", "--from", "reply.txt"]})["add"]
        verdict = "met" if seconds <= 2 else "missed"
        row(f"A search that matches {work} of 50,000", f"{seconds:.2f} s", f"2 s: {verdict}")

    repository(scratch)
    line = "token = parse(stream, key=row_key)  # some words to fill the line\n"
    half = line * (250_000 // len(line))
    for number in range(200):
        Path(f"data_{number}.py").write_text(f"{half}quokka = {number}\n{half}")
    subprocess.run(["git", "add", "."], check=True)
    Path(FILE).write_text(inputs.discussion(2))
    Path("reply.txt").write_text("### Requests\n- search: quokka\n")
    runs = [once(["discuss", "add", "--from", "reply.txt"], (1,)) for _ in range(RUNS)]
    seconds, memory = statistics.median(run[0] for run in runs), max(run[1] for run in runs)
    verdict = "met" if seconds < 3 and memory < 200 else "missed"
    row(
        "A search with a match in each of 200 files of 500 KB",
        f"{seconds:.2f} s, {memory:.0f} MB",
        f"3 s, 200 MB: {verdict}",
    )


def relayed_prompts(command, scratch, length):
    """Play five rounds and three searches through `relay`, and return each prompt's length."""
    repository(scratch)
    shutil.copytree(Path(click.__file__).parent, "src", ignore=shutil.ignore_patterns("*.pyc"))
    subprocess.run(["git", "add", "."], check=True)
    Path(FILE).write_text(inputs.HEAD)
    rounds = (inputs.one_round(number, length=length) for number in range(1, 6))
    replies = [f"{text}\nEND OF ROUND" for text in rounds]
    for index, text in ((2, "resolve_command"), (1, "make_context"), (0, "def invoke")):
        replies.insert(index, f"### Requests\n- search: {text}")

    terminal, other_end = os.openpty()
    no_clipboard = os.environ | {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    screen = b""
    with subprocess.Popen([command, "relay"], env=no_clipboard, **streams) as relay:
        for count, reply in enumerate(replies, 1):
            while screen.count(b"q quit): ") < count:
                screen += os.read(terminal, 65536)
            os.write(terminal, f"\x1b[200~{reply}\x1b[201~\n".encode())
        relay.kill()
    copied = re.findall(rb"\x1b]52;c;([\w+/=]+)\a", screen)
    return [len(base64.b64decode(prompt).decode()) for prompt in copied]


def pasting(scratch):
    table("Five rounds and three searches", "Characters", "Release 0.4.0", "Ratio", "Target")
    for length in (38, 190):
        ours, earlier = (
            sum(relayed_prompts(command, scratch, length)) for command in ("discuss", EARLIER)
        )
        verdict = "met" if ours / earlier <= 0.6 else "missed"
        work = f"Rounds of {len(inputs.one_round(2, length=length)) / 1000:.0f} KB"
        row(work, f"{ours:,}", f"{earlier:,}", f"{ours / earlier:.2f}", f"0.60: {verdict}")


def masking(_scratch):
    from stage_discuss.evidence.secrets import mask_secrets

    table("Masking", "100 KB", "1 MB", "Ratio")
    source = "".join(path.read_text() for path in sorted(HERE.parent.glob("stage_discuss/**/*.py")))
    source = source[-(10**5) :]
    hostile = [
        'password="a"\n', "token_", "token: ", "key=", "a?pw=b&", "token ", "://a:", "curl -x ",
        "-----BEGIN PRIVATE KEY-----\na\n", "login(a, ", 'pass" {', "kind: Secret\ndata:\n", "aB3/",
    ]  # fmt: skip
    for name, units in (("This package's source", [source]), ("The slowest hostile text", hostile)):
        times = []
        for size in (10**5, 10**6):
            texts = [(unit * (size // len(unit) + 1))[:size] for unit in units]
            calls = [
                functools.partial(mask_secrets, text, file, is_fragment=True)
                for text in texts
                for file in (".env", "stdin")
            ]
            times.append(max(min(timeit.repeat(call, number=1, repeat=3)) for call in calls))
        row(name, f"{times[0]:.2f} s", f"{times[1]:.2f} s", f"{times[1] / times[0]:.1f}")


def waking(scratch):
    table("`discuss wait`", "Median", "Worst", "Target")
    delays = []
    for _ in range(RUNS):
        repository(scratch)
        Path(FILE).write_text(inputs.discussion(12))
        opener, other = inputs.PEOPLE[:2]
        subprocess.run(["discuss", "handoff"], capture_output=True, check=True)
        command = ["discuss", "wait", "--as", other]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as waiting:
            time.sleep(1.5)
            Path(FILE).write_text(inputs.discussion(13))
            began = time.perf_counter()
            sealing = ["discuss", "wait", "--as", opener, "--timeout", "0"]
            with subprocess.Popen(sealing, stderr=subprocess.DEVNULL):
                assert b"respond as Round 14" in waiting.stdout.read()
                delays.append(time.perf_counter() - began)
    worst = max(delays)
    verdict = "met" if worst <= 1 else "missed"
    row(
        "From starting the writer's `wait` to the other's prompt",
        f"{statistics.median(delays):.2f} s",
        f"{worst:.2f} s",
        f"1 s: {verdict}",
    )
    idle = cpu_seconds([*sealing[:-1], "30"]) - cpu_seconds(sealing)
    row("Share of one core while it waits 30 s", f"{max(idle, 0) / 30:.1%}", "", "")


def cpu_seconds(command):
    before = os.times()
    once(command, (3,))
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def parallel(scratch):
    table("Agents that take 2 s each", "`run --parallel --rounds 1`")
    for count in (1, 3):
        repository(scratch)
        Path(FILE).write_text(inputs.HEAD)
        command = json.dumps(["sh", "-c", "sleep 2; echo '- P1: A claim.'"])
        Path("discuss.toml").write_text(
            "".join(f"[agents.a{n}]\ncommand = {command}\n" for n in range(count))
        )
        row(count, f"{once(['discuss', 'run', '--parallel', '--rounds', '1', '--yes'])[0]:.2f} s")


def slow(scratch):
    """Each input near the size limit and at a hundredth of it, under caps on memory and time."""
    table("Command", "Slowest at 80 KB", "Slowest at 8 MB", "Most memory", "Refused at a limit")
    results = {"lint": [], "add": [], "view": []}
    for size in (80_000, 8_000_000):
        for name, body in inputs.slow(size).items():
            repository(scratch)
            round_ = f"\n## Round 1 — {inputs.PEOPLE[0]} — 2026-03-02\n\n{body}\n"
            Path("reply.txt").write_text(round_)
            for command, text in (
                ("lint", round_),
                ("view cache", round_),
                ("add --dry-run --from reply.txt", ""),
            ):
                forget_history()
                Path(FILE).write_text(inputs.HEAD + text)
                measured = once(["discuss", *command.split()], (0, 1, 2), preexec_fn=cap)
                results[command.split()[0]].append((size, *measured, name))
    for command, runs in results.items():
        slowest = (
            max((r for r in runs if r[0] == size), key=lambda r: r[1])
            for size in (80_000, 8_000_000)
        )
        refused = f"{sum(run[3] == 2 for run in runs)} of {len(runs)}"
        row(
            f"`{command}`",
            *(f"{run[1]:.1f} s ({run[4]})" for run in slowest),
            f"{max(run[2] for run in runs):.0f} MB",
            refused,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compileall.compile_dir(HERE.parent / "stage_discuss", quiet=1)  # as an install does
        os.environ["XDG_CONFIG_HOME"] = scratch
        for part in (hook, turn, growth, why, search, pasting, masking, waking, parallel, slow):
            if part.__name__ in sys.argv[1:] or (not sys.argv[1:] and part is not slow):
                part(scratch)
        os.chdir(HERE)
