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
            # A reviewer's `No findings.` is a whole round, which release 0.4.0 calls empty.
            text = Path(scratch, finding["path"]).read_bytes()
            has_no_findings = b"\n- Review: " in text and b"No findings" in text
            if not (finding["rule"] == "empty-round" and has_no_findings):
                readings[finding["path"]].append((finding["rule"], finding["line"]))
        for discussion in run("status", "--json")["discussions"]:
            points = [
                (point["id"], point["standing"], [said["stance"] for said in point["responses"]])
                for point in discussion["points"]
            ]
            readings[discussion["path"]].append(points)
    return readings


def main():
    samples = sorted(Path(sys.argv[1]).glob("*.md"))
    theirs = read_all([os.path.abspath(sys.argv[2])], samples)
    ours = read_all([sys.executable, "-m", "stage_discuss"], samples)
    different = [name for name in sorted({*ours, *theirs}) if ours[name] != theirs[name]]
    for name in different:
        print(f"{name}\n  then: {theirs[name]}\n  now:  {ours[name]}")
    print(f"{len(ours)} discussions compared, {len(different)} read differently")
    sys.exit(bool(different) or not ours)


main()
