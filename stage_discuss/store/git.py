"""Every call to git. Each one has a cleaned environment and reads names with `-z`."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Iterable, Sequence

from stage_discuss.errors import DiscussError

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
_VISIBLE = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_LISTING = (
    *_VISIBLE, "-t", "-x", "!.discuss", "-x", "!**/.discuss/**",
    "-x", "**/.discuss/.history/*.jsonl", "--", "*.discuss", "*.discuss/*",
)  # fmt: skip
_STARTED: dict[tuple[str, tuple[str, ...]], subprocess.Popen[bytes]] = {}


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}


def repository_of(folder: str) -> str | None:
    """The root of the work tree that holds an absolute path."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def _start(root: Path | str, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(
        ["git", *arguments], cwd=root, env=clean_environment(), stdin=pipe, stdout=pipe, stderr=pipe
    )


def start_listing() -> None:
    """Start the search for `.discuss/` folders, so that it runs while Python is importing."""
    with contextlib.suppress(OSError):
        if root := repository_of(os.getcwd()):
            _STARTED[root, _LISTING] = _start(root, _LISTING)


def _run(root: Path, *arguments: str, feed: bytes = b"", fine: int = 0) -> bytes | None:
    """Git's output; None when git is missing or exits with more than `fine`."""
    try:
        with _STARTED.pop((str(root), arguments), None) or _start(root, arguments) as process:
            output, _ = process.communicate(feed)
    except OSError:
        return None
    return output if 0 <= process.returncode <= fine else None


def _line(root: Path, *arguments: str) -> str:
    return (_run(root, *arguments) or b"").decode(errors="replace").strip()


def _names(output: bytes | None) -> list[str]:
    return os.fsdecode(output or b"").split("\0")[:-1]


def discuss_files(root: Path) -> dict[str, bool] | None:
    """Everything in a `.discuss/` folder, ignored or not, and whether git tracks it."""
    output = _run(root, *_LISTING)
    return None if output is None else {name[2:]: name[0] != "?" for name in _names(output)}


def visible_files(root: Path) -> list[str] | None:
    """The files that git tracks or would track."""
    output = _run(root, *_VISIBLE)
    return None if output is None else list(dict.fromkeys(_names(output)))


def ignored(root: Path, paths: Iterable[str]) -> set[str] | None:
    """Those of `paths` that git ignores. They need not exist."""
    feed = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    output = _run(root, "check-ignore", "-z", "--stdin", feed=feed, fine=1)
    return None if output is None else {name.removeprefix("./") for name in _names(output)}


def blobs(root: Path, ref: str, paths: Iterable[str]) -> dict[str, bytes]:
    """The content of those of `paths` that are files at `ref`."""
    paths = [path for path in paths if "\n" not in path]
    feed = b"".join(os.fsencode(f"{ref}:{path}\n") for path in paths)
    output = _run(root, "cat-file", "--batch", feed=feed) if paths else None
    found, at = {}, 0
    for path in paths if output else ():
        assert output
        end = output.index(b"\n", at)
        *kind, size = output[at:end].rsplit(b" ", 2)
        at = end + 1
        if size.isdigit():
            if kind[-1] == b"blob":
                found[path] = output[at : at + int(size)]
            at += int(size) + 1
    return found


def renames(root: Path, ref: str) -> dict[str, str]:
    """For each Markdown file renamed since `ref`, its old name."""
    options = ("-z", "-M", "--name-status", "--diff-filter=R", "--cached")
    names = _names(_run(root, "diff-index", *options, ref, "--", "*.md"))
    return dict(zip(names[2::3], names[1::3], strict=False))


def fork_point(root: Path, ref: str) -> str:
    """Where HEAD left `ref`. Rounds that `ref` gained since then are not missing here."""
    commit = _line(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise DiscussError(f"--base {ref}: git knows no such commit here; fetch it first")
    return _line(root, "merge-base", commit, "HEAD") or commit


def head(root: Path) -> str:
    return _line(root, "rev-parse", "--verify", "-q", "--short", "HEAD")


def user_name(root: Path) -> str:
    return _line(root, "config", "user.name")


def _branches(root: Path) -> list[str]:
    listing = _line(root, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
    return sorted(set(listing.split()))


def names_on_branches(root: Path, folder: str) -> set[str]:
    """The paths below `folder` on every local and remote branch."""
    where = ("--", f":(literal){folder}") if folder != "." else ()
    trees = (_run(root, "ls-tree", "-rz", "--name-only", ref, *where) for ref in _branches(root))
    return {name for tree in trees for name in _names(tree)}


def lines_on_branches(root: Path, pattern: str, paths: Sequence[str]) -> str:
    """The lines below `paths` that match an extended regular expression, on every branch."""
    refs = _branches(root)
    batches = (refs[at : at + 100] for at in range(0, len(refs), 100))
    return "\n".join(_line(root, "grep", "-hIE", "-e", pattern, *b, "--", *paths) for b in batches)
