"""The calls to git that the hook and the commands of a turn make.

They start git directly, because importing GitPython takes longer than the hook may. The slower
commands use `repository.py`. Every call has a cleaned environment, and reads names with `-z`.
"""

from __future__ import annotations

import contextlib
import io
import os
import subprocess
from collections.abc import Iterable, Sequence

from stage_discuss.store.programs import find_program

TYPE_CHECKING = False  # the hook starts git before it imports anything that can wait
if TYPE_CHECKING:
    from pathlib import Path

# What `git rev-parse --local-env-vars` prints. Inside a hook, these would point a call in one
# folder at another folder's repository or index.
LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        "ALTERNATE_OBJECT_DIRECTORIES", "COMMON_DIR", "CONFIG", "CONFIG_COUNT",
        "CONFIG_PARAMETERS", "DIR", "GRAFT_FILE", "IMPLICIT_WORK_TREE", "INDEX_FILE",
        "INTERNAL_SUPER_PREFIX", "NO_REPLACE_OBJECTS", "OBJECT_DIRECTORY", "PREFIX",
        "REPLACE_REF_BASE", "SHALLOW_FILE", "WORK_TREE",
    )
)  # fmt: skip

_LIST_UNIGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_LIST_DISCUSS_FOLDERS = (
    *_LIST_UNIGNORED, "-t", "-x", "!.discuss", "-x", "!**/.discuss/**",
    "-x", "**/.discuss/.history/*.jsonl", "--", "*.discuss", "*.discuss/*",
)  # fmt: skip

# Calls that were started early, by their folder and arguments.
_started: dict[tuple[str, tuple[str, ...]], subprocess.Popen[bytes]] = {}


class Commits(dict[str, bytes]):
    """The committed content of files, by their path from the root."""

    base: str | None = None  # the `--base` that it comes from; None for HEAD


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}


def repository_of(folder: str) -> str | None:
    """The root of the work tree that holds an absolute path."""
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def start_listing() -> None:
    """Start the search for `.discuss/` folders, so that it runs while Python is importing."""
    with contextlib.suppress(OSError):
        if root := repository_of(os.getcwd()):
            _started[root, _LIST_DISCUSS_FOLDERS] = _start(root, _LIST_DISCUSS_FOLDERS)


def discuss_files(root: Path) -> dict[str, bool] | None:
    """Everything in a `.discuss/` folder, ignored or not, and whether git tracks it."""
    output = _run(root, *_LIST_DISCUSS_FOLDERS)
    if output is None:
        return None
    is_tracked = {}
    for entry in split_names(output):
        tag, _, name = entry.partition(" ")
        is_tracked[name] = tag != "?"
    return is_tracked


def unignored_files(root: Path) -> list[str] | None:
    """The files that git tracks, or would track."""
    output = _run(root, *_LIST_UNIGNORED)
    if output is None:
        return None
    return list(dict.fromkeys(split_names(output)))


def files_matching(root: Path, pattern: str, suffixes: Iterable[str]) -> list[str]:
    """The files with one of some suffixes that git does not ignore, and that match a pattern."""
    pathspecs = [f"*{suffix}" for suffix in suffixes]
    output = _run(
        root, "grep", "--untracked", "-lzE", "--no-color", "-e", pattern, "--", *pathspecs
    )
    return split_names(output or b"")


def ignored(root: Path, paths: Iterable[str]) -> set[str] | None:
    """Those of `paths` that git ignores. They need not exist."""
    stdin = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    output = _run(root, "check-ignore", "-z", "--stdin", stdin=stdin, success=(0, 1))
    if output is None:
        return None
    return {name.removeprefix("./") for name in split_names(output)}


def read_blobs(root: Path, ref: str, paths: Iterable[str]) -> dict[str, bytes]:
    """The content of those of `paths` that are files at `ref`."""
    blobs = _read_objects(root, [f"{ref}:{path}" for path in paths])
    return {name.removeprefix(f"{ref}:"): content for name, content in blobs.items()}


def versions_on_branches(root: Path, path: str) -> set[bytes]:
    """A file's content at the tip of each local and remote branch."""
    tips = _run_for_text(
        root, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes"
    )
    return set(_read_objects(root, [f"{tip}:{path}" for tip in set(tips.split())]).values())


def _read_objects(root: Path, names: Sequence[str]) -> dict[str, bytes]:
    names = [name for name in names if "\n" not in name]
    if not names:
        return {}
    stdin = b"".join(os.fsencode(f"{name}\n") for name in names)
    output = _run(root, "cat-file", "--batch", stdin=stdin)
    if not output:
        return {}

    answers = io.BytesIO(output)
    blobs = {}
    for name in names:
        # Each answer is `<id> <type> <size>` and the content, or else `<name> missing`.
        description, _, size = answers.readline().rstrip(b"\n").rpartition(b" ")
        if not size.isdigit():
            continue
        content = answers.read(int(size))
        answers.readline()
        if description.endswith(b" blob"):
            blobs[name] = content
    return blobs


def renames(root: Path, ref: str) -> dict[str, str]:
    """For each Markdown file that was renamed since `ref`, its old name."""
    options = ("-z", "-M", "--name-status", "--diff-filter=R", "--cached")
    fields = split_names(_run(root, "diff-index", *options, ref, "--", "*.md") or b"")
    old_names, new_names = fields[1::3], fields[2::3]
    return dict(zip(new_names, old_names, strict=False))


def head(root: Path) -> str:
    return _run_for_text(root, "rev-parse", "--verify", "-q", "HEAD")


def user_name(root: Path) -> str:
    return _run_for_text(root, "config", "user.name")


def split_names(output: bytes) -> list[str]:
    """The names in the output of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def _start(root: Path | str, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    program = find_program("git")
    if program is None:
        raise FileNotFoundError("git")
    return subprocess.Popen(
        [program, *arguments],
        cwd=root,
        env=clean_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def _run(
    root: Path, *arguments: str, stdin: bytes = b"", success: tuple[int, ...] = (0,)
) -> bytes | None:
    """Git's output; None when git is missing or fails."""
    try:
        process = _started.pop((str(root), arguments), None) or _start(root, arguments)
        with process:
            output, _ = process.communicate(stdin)
    except OSError:
        return None
    return output if process.returncode in success else None


def _run_for_text(root: Path, *arguments: str) -> str:
    output = _run(root, *arguments) or b""
    return output.decode(errors="replace").strip()
