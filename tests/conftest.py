import compileall
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from support import ROOT, git, keep_for_comparison

GIT_VARIABLES = git("rev-parse", "--local-env-vars").stdout.split()


def pytest_configure(config):
    """Prepare for the hundreds of tests that start the command."""
    # A shell's background job ignores SIGINT, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Each start would otherwise compile the package anew.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "stage_discuss", quiet=1)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the developer's settings, git config, display or repository."""
    home = Path(tempfile.mkdtemp(prefix="home", dir=tmp_path_factory.getbasetemp()))
    for name in (
        *GIT_VARIABLES,
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "NO_COLOR",
        "COLUMNS",
        "VISUAL",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "claude"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    (home / "gitconfig").write_text("[user]\nname = Maintainer\nemail = maintainer@example.com\n")
    work = Path(tempfile.mkdtemp(prefix="work", dir=tmp_path_factory.getbasetemp()))
    monkeypatch.chdir(work)
    yield
    for path in work.glob("**/.discuss/*-*.md"):
        if path.is_file():
            keep_for_comparison(path.read_bytes())


@pytest.fixture(scope="session")
def first_repo(tmp_path_factory):
    """Where the first test that needs a repository leaves it, for the others to copy."""
    return tmp_path_factory.mktemp("first") / "repo"


@pytest.fixture
def repo(first_repo):
    """A real repository that ignores `.discuss/`, as the current folder."""
    if first_repo.exists():
        shutil.copytree(first_repo, ".", dirs_exist_ok=True)
    else:
        git("init", "-q", "-b", "main")
        Path(".gitignore").write_text(".discuss/\n")
        git("add", ".")
        git("commit", "-qm", "Start")
        shutil.copytree(".", first_repo, ignore=shutil.ignore_patterns("*.sample"))
    return Path.cwd()
