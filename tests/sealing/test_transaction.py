"""Races, kills, full disks and odd files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import (
    ANSWER,
    COMMAND,
    MARK,
    OPENING,
    commit,
    discuss,
    discussion,
    edit,
    git,
    put,
    round_text,
    rules_found,
    text,
)

import stage_discuss
from stage_discuss.protocol.parse import parse
from stage_discuss.store import files
from stage_discuss.store.git import LOCAL_VARIABLES

FAULTS = Path(__file__).with_name("faults.py")


@pytest.mark.long
def test_twenty_processes_add_at_once(repo):
    path = discussion()
    names = [f"Model {number} (chat)" for number in range(20)]
    stage_discuss.handoff(to=names, blind=True)
    replies = [put(f"{n}.txt", f"- P1: Claim <{n}>.{MARK}") for n in range(20)]
    running = [
        subprocess.Popen(
            [*COMMAND, "add", "--from", reply, "--as", name], stderr=subprocess.DEVNULL
        )
        for reply, name in zip(replies, names, strict=True)
    ]
    assert [process.wait() for process in running] == [0] * 20
    whole = parse(path.read_text())
    assert [r.number for r in whole.rounds] == list(whole.points) == list(range(1, 21))
    assert all(path.read_text().count(f"<{number}>") == 1 for number in range(20))
    assert rules_found() == []


@pytest.mark.parametrize("moment", ["fsync", "replace"])
def test_an_editor_that_saves_meanwhile_loses_nothing(repo, monkeypatch, moment):
    path, real = discussion(OPENING), getattr(os, moment)

    def saving(*arguments):
        if "the maintainer" not in path.read_text():
            edit(path, "user confirmation", "the maintainer says so")
        return real(*arguments)

    monkeypatch.setattr(os, moment, saving)
    stage_discuss.add(None, round_text(2, ANSWER))
    assert path.read_text() == text(OPENING, ANSWER).replace(
        "user confirmation", "the maintainer says so"
    )
    assert rules_found() == []


def adding():
    discussion(OPENING)
    return ["add", "--from", str(put("../reply.txt", round_text(2, ANSWER)))]


def restoring():
    path = discussion(OPENING, ANSWER)
    stage_discuss.lint()
    edit(path, "outlive", "outlast")
    return ["restore", "cache"]


def fixing():
    put(".gitignore", "keep\n")
    discussion(OPENING, ANSWER, people="A")
    return ["lint", "--fix"]


def promoting():
    discussion(OPENING, ANSWER)
    put("adr/0001-old.md", "# 1. Old\n\n## Status\n\nAccepted\n\n## Context\n\n## Decision\n")
    put("adr/README.md", "- [1. Old](0001-old.md)\n")
    return [
        "promote",
        "cache",
        "--decision",
        "Do it.",
        "--supersedes",
        "1",
        "--transcript",
        "--yes",
    ]


def edits(*triples):
    block = "BEGIN EDIT\nFile: {}\nFIND\n{}\nREPLACE WITH\n{}\nEND EDIT\n"
    return "".join(block.format(*triple) for triple in triples) + "END RECORD\n"


def promoting_with_edits():
    promoting()
    put("plan.md", "# Plan\n\nA minute.\n\n## Sessions\n\nAn hour.\n\nGone.\n")
    git("add", "adr", "plan.md")
    row = "- [1. Old](0001-old.md)"
    draft = "BEGIN RECORD\nFile: adr/XXXX-new.md\nSupersedes: 1\n\n# New\n\nSo. [about P2]\n\n"
    draft += edits(
        ("adr/README.md", row, f"{row}\n- [New](XXXX-new.md)"),
        ("plan.md", "An hour.\n\nGone.", "An hour."),
        ("plan.md", "A minute.", "An hour. [user]"),
        ("adr/0001-old.md", "## Context", "## Context\n\nIt was so."),
    )
    options = ["--supersedes", "1", "--revise", "plan.md", "--yes"]
    return ["promote", "cache", "--from", str(put("../draft.txt", draft)), *options]


def revising():
    discussion(OPENING, ANSWER)
    put("DESIGN.md", "# Design\n\n## Prices\n\nA minute.\n")
    put("plan.md", "# Plan\n")
    git("add", "DESIGN.md", "plan.md")
    draft = "BEGIN RECORD\nFile: DESIGN.md\n\n" + edits(
        ("DESIGN.md", "A minute.", "A minute.\nOr less. [user, about P2]"),
        ("plan.md", "# Plan", "# Plan\n\nSee the design."),
    )
    options = ["--revise", "plan.md", "--yes"]
    return ["promote", "cache", "--from", str(put("../draft.txt", draft)), *options]


def snapshot():
    paths = (
        p for p in Path().rglob("*") if p.is_file() and not {".git", ".history"} & set(p.parts)
    )
    return {path: path.read_bytes() for path in paths if not path.name.endswith("discuss-tmp")}


@pytest.mark.long
@pytest.mark.parametrize("fault", ["kill", "ENOSPC", "EROFS"])
@pytest.mark.parametrize(
    "prepare", [adding, restoring, fixing, promoting, promoting_with_edits, revising]
)
def test_a_fault_at_every_write(repo, monkeypatch, prepare, fault):
    arguments, old = prepare(), snapshot()
    spare = repo.with_name(f"{repo.name}-{fault}")
    shutil.copytree(repo, spare)
    discuss(*arguments)
    new, step = snapshot(), 0
    assert new != old
    while True:
        step += 1
        for entry in repo.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(spare, repo, dirs_exist_ok=True)
        done = subprocess.run(
            [sys.executable, FAULTS, fault, str(step), *arguments], capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr, done.stderr
        if "injected" not in done.stderr:
            break
        assert all(data in (old.get(path), new.get(path)) for path, data in snapshot().items())
        assert old.keys() <= snapshot().keys()
        discuss(*arguments)
        assert snapshot() == new
        assert not list(repo.rglob("*discuss-tmp"))
        assert [f for f in stage_discuss.lint().findings if f.is_error] == []
    assert step > 4


def test_a_failed_promotion_is_taken_back(repo, monkeypatch):
    promoting()
    before, real = snapshot(), files.replace

    def failing(path, *rest):
        if path.parent.name == ".discuss":
            raise OSError(28, "No space left on device")
        real(path, *rest)

    monkeypatch.setattr(files, "replace", failing)
    with pytest.raises(stage_discuss.DiscussError, match="No space"):
        stage_discuss.promote("cache", "Do it.", supersedes=["1"], transcript=True)
    assert snapshot() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_writing_keeps_the_encoding_and_line_ends(repo, encoding, newline):
    def stored(*rounds):
        return ("---\ntags: x\n---\n" + text(*rounds)).replace("\n", newline).encode(encoding)

    path = put(".discuss/cache-2026-03-02.md", stored(OPENING))
    path.chmod(0o640)
    stage_discuss.add(None, round_text(2, ANSWER))
    assert path.read_bytes() == stored(OPENING, ANSWER)
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("link", [".discuss", ".discuss/cache-2026-03-02.md", ".discuss/.history"])
def test_a_symlink_is_never_written_through(repo, tmp_path, link):
    discussion(OPENING, name=tmp_path / ".discuss/cache-2026-03-02.md")
    if "history" in link:
        discussion(OPENING)
        (tmp_path / link).mkdir()
    Path(link).parent.mkdir(exist_ok=True)
    Path(link).symlink_to(tmp_path / link)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    linted = discuss("lint")
    assert "symlink" in linted.stdout + linted.stderr
    code = 0 if "history" in link else 2
    assert (
        "symlink"
        in discuss(
            "add", ".discuss/cache-2026-03-02.md", stdin=round_text(2, ANSWER), code=code
        ).stderr
    )
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_nul_in_new_text_is_not_blamed_on_the_file(repo):
    path = discussion(OPENING)
    before = path.read_bytes()
    with pytest.raises(stage_discuss.DiscussError, match=r"the text for .* has a NUL character"):
        stage_discuss.add(path, round_text(2, "B:- P1 refute: not \0 so."))
    assert path.read_bytes() == before


def test_files_that_are_no_text(repo):
    discussion("A:- P1: Bare.")
    os.mkfifo(".discuss/pipe-2026-03-02.md")
    put(".discuss/binary-2026-03-02.md", b"\0\1")
    put(".discuss/latin-2026-03-02.md", b"# a\n\xe9")
    put(".discuss/large-2026-03-02.md", b"x" * (8 * 1024**2 + 1))
    done = discuss("lint", code=2)
    assert "missing-evidence" in done.stdout
    for cause in (
        "not a regular file",
        "binary",
        "latin-2026-03-02.md:2: not valid UTF-8",
        "8 MiB",
    ):
        assert cause in done.stderr
    assert "not a regular file" in discuss("status", ".discuss/pipe-2026-03-02.md", code=2).stderr


@pytest.mark.parametrize("setting", ["no repository", "no commits", "no git", "submodule"])
def test_the_whole_path_in_odd_places(monkeypatch, setting):
    if setting != "no repository":
        git("init", "-q")
    if setting == "submodule":
        git("init", "-q", "../inner")
        git("-C", "../inner", "commit", "-q", "--allow-empty", "-m", "Start")
        git(
            "-c",
            "protocol.file.allow=always",
            "submodule",
            "add",
            "-q",
            str(Path("../inner").resolve()),
            "sub",
        )
        commit()
        monkeypatch.chdir("sub")
    if setting == "no git":
        monkeypatch.setenv("PATH", "")
    Path("sp ace 폴더").mkdir()
    path = Path(discuss("new", "../../캐시 x", "--in", "sp ace 폴더").stdout.strip())
    assert path.parent == Path("sp ace 폴더/.discuss")
    discuss("add", stdin=round_text(1, OPENING))
    discuss("promote", "--decision", "Do it.", "--yes")
    assert discuss("lint", "--strict").stdout == ""
    assert "Do it." in Path("sp ace 폴더/DESIGN.md").read_text()
    assert Path(".gitignore").exists() is (setting != "no repository")


def test_a_closed_stdout(repo):
    discussion(OPENING, "B:Hm.")
    reader, writer = os.pipe()
    os.close(reader)
    for arguments, code in (("lint", 1), ("status", 0), ("rules", 0)):
        piped = subprocess.run([*COMMAND, arguments], stdout=writer, stderr=subprocess.PIPE)
        closed = subprocess.run(
            ["sh", "-c", '"$@" >&-', "-", *COMMAND, arguments], stderr=subprocess.PIPE
        )
        assert (piped.returncode, closed.returncode) == (code, code)
        assert b"Error" not in piped.stderr + closed.stderr
    os.close(writer)


def test_every_local_variable_of_gits_is_dropped_but_its_settings():
    assert set(git("rev-parse", "--local-env-vars").stdout.split()) - LOCAL_VARIABLES == {
        "GIT_CONFIG_COUNT",
        "GIT_CONFIG_PARAMETERS",
    }
