"""The calls to git that the hook and the commands of a turn make.

They start git directly, because importing GitPython takes longer than the hook may. The slower
commands use `repository.py`. Every call has a cleaned environment, and reads names with `-z`.
"""

from __future__ import annotations

import contextlib
import io
import os
import re
import subprocess
from collections.abc import Iterable, Sequence

from stage_discuss.store.programs import find_program

TYPE_CHECKING = False  # the hook starts git before it imports anything that can wait
if TYPE_CHECKING:
    from pathlib import Path

# Inside a hook, the first of these would point a call in one folder at another folder's repository
# or index. They are what `git rev-parse --local-env-vars` prints, but for CONFIG_COUNT and
# CONFIG_PARAMETERS, by which containers set `safe.directory`. The last would change our pathspecs.
LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        "ALTERNATE_OBJECT_DIRECTORIES", "COMMON_DIR", "CONFIG", "DIR", "GRAFT_FILE",
        "IMPLICIT_WORK_TREE", "INDEX_FILE", "INTERNAL_SUPER_PREFIX", "NO_REPLACE_OBJECTS",
        "OBJECT_DIRECTORY", "PREFIX", "REPLACE_REF_BASE", "SHALLOW_FILE", "WORK_TREE",
        "GLOB_PATHSPECS", "ICASE_PATHSPECS", "LITERAL_PATHSPECS", "NOGLOB_PATHSPECS",
    )
)  # fmt: skip

# Git's defaults for the settings that would change what we read.
FIXED_SETTINGS = (
    "color.ui=never", "color.diff=never", "color.grep=never", "diff.relative=false",
    "grep.column=false", "grep.lineNumber=false", "i18n.logOutputEncoding=UTF-8",
    "log.diffMerges=separate", "log.follow=false", "log.showRoot=true", "log.showSignature=false",
    "submodule.recurse=false",
)  # fmt: skip

_MOST_FOLLOWED = 200  # names at a time, and commits for them
_FATAL = 128  # git's exit code
# These commands fail only when git refuses the whole repository.
_FAIL_ONLY_IF_REFUSED = ("ls-files", "cat-file")

_LIST_UNIGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_LIST_DISCUSS_FOLDERS = (
    *_LIST_UNIGNORED, "-t", "-x", "!.discuss", "-x", "!**/.discuss/**",
    "-x", "**/.discuss/.history/*.jsonl", "--", "*.discuss", "*.discuss/*",
)  # fmt: skip

# Calls that were started early, by their folder and arguments.
_started: dict[tuple[str, tuple[str, ...]], subprocess.Popen[bytes]] = {}
# By a repository's root: what git said when it last refused to work there.
_refusals: dict[str, str] = {}


class Commits(dict[str, bytes]):
    """The committed content of files, by their path from the root."""

    base: str | None = None  # the `--base` that it comes from; None for HEAD


def clean_environment() -> dict[str, str]:
    """This process's environment, without the variables that would misdirect git."""
    return {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}


def repository_of(folder: str) -> str | None:
    """The root of the work tree that holds an absolute path, found as git finds it."""
    folder = folder.partition(f"{os.sep}.discuss{os.sep}")[0].removesuffix(f"{os.sep}.discuss")
    folder = folder or os.sep
    while not _is_git_folder(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder or _stops_the_search(folder, parent):
            return None
        folder = parent
    return folder


def _is_git_folder(path: str) -> bool:
    """Whether a `.git` is real: git's folder, or a file naming it. Sandboxes leave empty ones."""
    if os.path.isdir(path):
        return all(
            os.path.lexists(os.path.join(path, each)) for each in ("HEAD", "objects", "refs")
        )
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _stops_the_search(folder: str, parent: str) -> bool:
    if is_ceiling(parent):
        return True
    crosses = os.environ.get("GIT_DISCOVERY_ACROSS_FILESYSTEM", "").lower()
    stays_on_one_file_system = crosses in ("", "0", "false", "no", "off")
    return stays_on_one_file_system and os.path.ismount(folder)


def is_ceiling(folder: str) -> bool:
    """Whether the user has told git not to search up into a folder."""
    ceilings = filter(None, os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep))
    return folder in map(os.path.realpath, ceilings)


def refusal(root: Path) -> str:
    """Git's own words for why its last call here failed outright; empty when it did not."""
    return _refusals.get(str(root), "")


def start_listing(*, of_all_files: bool = False) -> None:
    """Start the search for `.discuss/` folders, so that it runs while Python is importing."""
    with contextlib.suppress(OSError):
        if root := repository_of(os.getcwd()):
            _started[root, _LIST_DISCUSS_FOLDERS] = _start(root, _LIST_DISCUSS_FOLDERS)
            if of_all_files:
                _started[root, _LIST_UNIGNORED] = _start(root, _LIST_UNIGNORED)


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


def tracked_files(root: Path) -> list[str]:
    """The files that git tracks, with those of submodules."""
    return split_names(_run(root, "ls-files", "-z", "--recurse-submodules") or b"")


def sparse_files(root: Path) -> set[str]:
    """The tracked files that a sparse checkout keeps off the disk."""
    entries = split_names(_run(root, "ls-files", "-z", "-t") or b"")
    return {entry[2:] for entry in entries if entry.startswith("S ")}


def submodule_files(root: Path) -> list[str]:
    """The unignored files of every submodule that is checked out, by their paths from `root`."""
    if not (root / ".gitmodules").is_file():
        return []
    settings = _run(root, "config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$")
    names = []
    for setting in split_names(settings or b""):
        name = setting.partition("\n")[2].rstrip("/")
        folder = root / name
        is_below = os.path.realpath(folder) == str(folder) and root in folder.parents
        if is_below and repository_of(str(folder)) == str(folder):
            inside = [*(unignored_files(folder) or []), *submodule_files(folder)]
            names += [f"{name}/{each}" for each in inside]
    return names


def files_matching(root: Path, pattern: str, suffixes: Iterable[str]) -> list[str]:
    """The files with one of some suffixes that git does not ignore, and that match a pattern."""
    pathspecs = [f"*{suffix}" for suffix in suffixes]
    output = _run(
        root, "grep", "--untracked", "-lzE", "--no-color", "-e", pattern, "--", *pathspecs
    )
    return split_names(output or b"")


def files_containing(root: Path, strings: Iterable[str]) -> list[str]:
    """The tracked text files that hold any of some strings."""
    patterns = [word for string in strings for word in ("-e", string)]
    return split_names(_run(root, "grep", "-lIFz", *patterns) or b"")


def count_matches(root: Path, text: str) -> dict[str, int]:
    """For each tracked text file that holds a text, in any case, the number of such lines."""
    output = _run(root, "grep", "-czIiF", "--recurse-submodules", "-e", text) or b""
    entries = re.findall(r"([^\0]++)\0(\d++)\n", os.fsdecode(output))
    return {name: int(count) for name, count in entries}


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


def conflict_versions(root: Path, path: str) -> dict[int, bytes]:
    """The versions of a file in conflict: 1 is the common ancestor, 2 is ours, 3 is theirs."""
    blobs = _read_objects(root, [f":{stage}:{path}" for stage in (1, 2, 3)])
    return {int(name[1]): content for name, content in blobs.items()}


def was_ever_committed(root: Path, path: str) -> bool:
    return bool(_run(root, "rev-list", "--all", "-1", "--", f":(literal){path}"))


def versions_on_branches(root: Path, path: str) -> set[bytes]:
    """A file's content at the tip of each local and remote branch."""
    tips = _run_for_text(
        root, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes"
    )
    return set(_read_objects(root, [f"{tip}:{path}" for tip in set(tips.split())]).values())


def _read_objects(root: Path, names: Sequence[str]) -> dict[str, bytes]:
    """The content of those objects that are files, by name, from a single call to git."""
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


def earlier_names(root: Path, wanted: Sequence[str]) -> dict[str, str]:
    """From each name that a file once had, and that is free now, to the name that it has now.

    `wanted` are files and folders. Only the commits that added them are searched for renames.
    """
    options = ("-z", "-M", "--name-status", "--diff-filter=R")
    fields = split_names(_run(root, "diff-index", *options, "HEAD") or b"")
    new_name = dict(zip(fields[1::3], fields[2::3], strict=False))
    found: dict[str, str] = {}
    names = [name for name in wanted if name != "./"][:_MOST_FOLLOWED]
    while names:
        log = ("log", "--format=%H", "--no-renames", "--diff-filter=A", f"-{_MOST_FOLLOWED}")
        commits = _run(root, *log, "--", *(f":(literal){name}" for name in names)) or b""
        diff = _run(root, "diff-tree", "--stdin", "-r", "--no-commit-id", *options, stdin=commits)
        fields = split_names(diff or b"")
        new_name = dict(zip(fields[1::3], fields[2::3], strict=False)) | new_name
        folders = tuple(name for name in names if name.endswith("/"))
        earlier = {
            old: found.get(new, new)
            for old, new in new_name.items()
            if old not in found and (new in names or new.startswith(folders))
        }
        found |= earlier
        names = list(earlier)[:_MOST_FOLLOWED]
    return {old: new for old, new in found.items() if not os.path.lexists(root / old)}


def deleted_since(root: Path, ref: str) -> list[str]:
    """The discussions that `ref` has, and the work tree lacks."""
    options = ("-z", "--no-renames", "--name-only", "--diff-filter=D")
    return split_names(_run(root, "diff-index", *options, ref, "--", "*.discuss/*.md") or b"")


def other_worktrees(root: Path) -> list[str]:
    listing = os.fsdecode(_run(root, "worktree", "list", "--porcelain") or b"").splitlines()
    folders = (line.removeprefix("worktree ") for line in listing if line.startswith("worktree "))
    return [folder for folder in folders if os.path.realpath(folder) != str(root)]


def head(root: Path) -> str:
    """The ID of the current commit; empty when there is none."""
    return _run_for_text(root, "rev-parse", "--verify", "-q", "HEAD")


def ref_names(root: Path) -> list[str]:
    return _run_for_text(root, "for-each-ref", "--format=%(refname)").split()


def user_name(root: Path) -> str:
    return _run_for_text(root, "config", "user.name")


def split_names(output: bytes) -> list[str]:
    """The names in the output of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def _run_for_text(root: Path, *arguments: str) -> str:
    output = _run(root, *arguments) or b""
    return output.decode(errors="replace").strip()


def _run(
    root: Path, *arguments: str, stdin: bytes = b"", success: tuple[int, ...] = (0,)
) -> bytes | None:
    """Git's output; None when git is missing or fails."""
    try:
        process = _started.pop((str(root), arguments), None) or _start(root, arguments)
        with process:
            output, errors = process.communicate(stdin)
    except OSError:
        return None
    if arguments[0] in _FAIL_ONLY_IF_REFUSED:
        reason = errors.decode(errors="replace") if process.returncode == _FATAL else ""
        _refusals[str(root)] = " ".join(reason.split()).removeprefix("fatal: ")
    return output if process.returncode in success else None


def _start(root: Path | str, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    program = find_program("git")
    if program is None:
        raise FileNotFoundError("git")
    return subprocess.Popen(
        [program, *(word for setting in FIXED_SETTINGS for word in ("-c", setting)), *arguments],
        cwd=root,
        env=clean_environment() | {"GIT_NO_LAZY_FETCH": "1"},  # a partial clone stays offline
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
