"""Check that an earlier release reads some discussions as this one does.

Usage: compare.py FOLDER_OF_DISCUSSIONS OTHER_DISCUSS_COMMAND
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path


def read_all(command, samples):
    """For each discussion: its IDs, stances and standings, and the rules and lines of lint."""
    readings = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for sample in samples:
            folder = Path(scratch, sample.stem, ".discuss")
            folder.mkdir(parents=True)
            shutil.copy(sample, folder / "topic-2026-03-02.md")
        Path(scratch, "discuss.toml").touch()

        def run(*arguments):
            environment = os.environ | {"XDG_CONFIG_HOME": scratch}
            options = {"cwd": scratch, "env": environment, "capture_output": True}
            return json.loads(subprocess.run([*command, *arguments], **options).stdout)

        for finding in run("lint", "--all", "--format", "json")["findings"]:
            # Release 0.3.0 takes a request for lines, as in `- a.py:7`, for a citation.
            has_requests = b"### Requests" in Path(scratch, finding["path"]).read_bytes()
            if not (has_requests and finding["rule"] == "broken-evidence"):
                readings[finding["path"]].append((finding["rule"], finding["line"]))
        for discussion in run("status", "--json")["discussions"]:
            points = [
                (point["id"], point["standing"], [each["stance"] for each in point["responses"]])
                for point in discussion["points"]
            ]
            readings[discussion["path"]].append(points)
    return readings


def read_around_crashes(command, samples, crashes):
    """Like `read_all`, but a discussion that crashes the command goes to `crashes`."""
    try:
        return read_all(command, samples)
    except json.JSONDecodeError:
        if len(samples) == 1:
            crashes += samples
            return defaultdict(list)
    middle = len(samples) // 2
    first = read_around_crashes(command, samples[:middle], crashes)
    return first | read_around_crashes(command, samples[middle:], crashes)


def main():
    samples = sorted(Path(sys.argv[1]).glob("*.md"))
    crashes = []
    theirs = read_around_crashes([os.path.abspath(sys.argv[2])], samples, crashes)
    for sample in crashes:
        print(f"{sample} is left out, since the earlier release crashes on it")
        samples.remove(sample)
    ours = read_all([sys.executable, "-m", "stage_discuss"], samples)
    different = [name for name in sorted({*ours, *theirs}) if ours[name] != theirs[name]]
    for name in different:
        print(f"{name}\n  then: {theirs[name]}\n  now:  {ours[name]}")
    print(f"{len(ours)} discussions compared, {len(different)} read differently")
    sys.exit(bool(different) or not ours)


main()
