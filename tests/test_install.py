"""The package as a user gets it: from the wheel, from a git URL, and through pre-commit."""

import os
import shutil
import subprocess
import sys

import pytest
from support import OPENING, ROOT, commit, discussion, git, needs, put

pytestmark = pytest.mark.long


def sh(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """The work tree as a repository of its own, with uncommitted changes in it."""
    copy = tmp_path / "source"
    skipped = shutil.ignore_patterns(".git", ".venv", ".tools", ".*_cache", "__pycache__", "dist")
    shutil.copytree(ROOT, copy, ignore=skipped)
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Copy")):
        git("-C", str(copy), *arguments)
    return copy


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_the_whole_path_runs_when_installed(source, tmp_path, how):
    target = f"git+{source.as_uri()}"
    if how == "wheel":
        sh(sys.executable, "-m", "build", "--outdir", tmp_path, source)
        (target,) = tmp_path.glob("*.whl")
    sh(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    sh(
        sys.executable,
        "-m",
        "pip",
        "--python",
        tmp_path / "env/bin/python",
        "install",
        "--no-compile",
        target,
    )
    shutil.rmtree(source)
    environment = os.environ | {"PATH": f"{tmp_path / 'env/bin'}{os.pathsep}{os.environ['PATH']}"}
    assert "  About: src/cache.py" in sh("sh", ROOT / "scripts/demo.sh", env=environment)
    discussion(OPENING)
    for arguments, words in (
        ("view -o -", "Points by round"),
        ("run --dry-run --agent gemini --mode debate", "advocate"),
    ):
        assert words in sh("discuss", *arguments.split(), env=environment)


def test_the_published_hook(repo, source, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    revision = git("-C", str(source), "rev-parse", "HEAD").stdout.strip()
    put(
        ".pre-commit-config.yaml",
        f"repos:\n- repo: {source}\n  rev: {revision}\n  hooks:\n  - id: discuss-lint\n",
    )
    commit()
    discussion(OPENING, "B:- P1 agree: yes.")
    done = subprocess.run([needs("pre-commit"), "run"], capture_output=True, text=True)
    assert (done.returncode, "error[unanswered-point]" in done.stdout) == (1, True)
