"""Running git, finding a repository, and asking about its work tree.

Only this module and `revisions.py` call git. Both start it directly: GitPython's commits, trees and
diffs all fail in a SHA-256 repository. Without git, or outside a repository, `ask` has no answer.
"""

import contextlib
import os
import subprocess
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import one_line
from stage_discuss.store.programs import find_program

LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        # In a hook, these would point git at the wrong repository or index. Of the variables in
        # `git rev-parse --local-env-vars`, only those that set `safe.directory` are kept.
        "ALTERNATE_OBJECT_DIRECTORIES", "COMMON_DIR", "CONFIG", "DIR", "GRAFT_FILE",
        "IMPLICIT_WORK_TREE", "INDEX_FILE", "INTERNAL_SUPER_PREFIX", "NO_REPLACE_OBJECTS",
        "OBJECT_DIRECTORY", "PREFIX", "REPLACE_REF_BASE", "SHALLOW_FILE", "WORK_TREE",
        # These would change our diffs and pathspecs.
        "DIFF_OPTS", "GLOB_PATHSPECS", "ICASE_PATHSPECS", "LITERAL_PATHSPECS", "NOGLOB_PATHSPECS",
    )
)  # fmt: skip

# Git's defaults for the settings that would change what we read.
FIXED_SETTINGS = (
    "color.ui=never", "color.diff=never", "color.grep=never", "diff.relative=false",
    "grep.column=false", "grep.lineNumber=false", "i18n.logOutputEncoding=UTF-8",
    "log.diffMerges=separate", "log.follow=false", "log.showRoot=true", "log.showSignature=false",
    "submodule.recurse=false",
)  # fmt: skip

# A partial clone downloads what it lacks, unless it is told not to. The hook must stay offline.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1"}
MAY_FETCH = {"GIT_TERMINAL_PROMPT": "0"}

_FATAL = 128  # git's exit code
# These commands fail only when git refuses the whole repository.
_FAIL_ONLY_IF_REFUSED = ("ls-files", "cat-file")

_LIST_UNIGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_WITH_DISCUSS_FOLDERS = (
    "-x", "!.discuss", "-x", "!**/.discuss/**", "-x", "**/.discuss/.history/*.jsonl",
)  # fmt: skip

# By a repository's root: what git said when it last refused to work there.
_refusals: dict[str, str] = {}


class FileListing:
    """A work tree's files. Git has to walk the whole tree for them, so it is asked only once."""

    def __init__(self, entries: list[str]) -> None:
        self._entries = entries  # such as `H tracked.py` and `? untracked.py`

    def files(self, containing: str = "") -> dict[str, bool]:
        """Say of each file whose path includes `containing` whether git tracks it."""
        return {entry[2:]: entry[0] != "?" for entry in self._entries if containing in entry}

    def sparse_files(self) -> set[str]:
        return {entry[2:] for entry in self._entries if entry[0] == "S"}


def clean_environment() -> dict[str, str]:
    """Copy this process's environment, without the variables that would misdirect git."""
    return {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}


def repository_of(folder: str) -> str | None:
    """Find the root of the work tree that holds an absolute path, found as git finds it."""
    folder = folder.partition(f"{os.sep}.discuss{os.sep}")[0].removesuffix(f"{os.sep}.discuss")
    folder = folder or os.sep
    while not _is_git_folder(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder or _stops_the_search(folder, parent):
            return None
        folder = parent
    return folder


def _is_git_folder(path: str) -> bool:
    """Tell a real `.git`, a folder or a file that names one, from the empty ones of sandboxes."""
    if os.path.isdir(path):
        return all(
            os.path.lexists(os.path.join(path, part)) for part in ("HEAD", "objects", "refs")
        )
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _stops_the_search(folder: str, parent: str) -> bool:
    if is_ceiling(parent):
        return True
    crosses = os.environ.get("GIT_DISCOVERY_ACROSS_FILESYSTEM", "").lower()
    stays_on_one_file_system = crosses in ("", "0", "false", "no", "off")
    return stays_on_one_file_system and os.path.ismount(folder)


def is_ceiling(folder: str) -> bool:
    """Tell whether the user has told git not to search up into a folder."""
    ceilings = filter(None, os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep))
    return folder in map(os.path.realpath, ceilings)


def git_folders(root: Path) -> tuple[Path, Path]:
    """Find a work tree's own git folder, and the one that all its worktrees share."""
    own = common = root / ".git"
    with contextlib.suppress(OSError):
        if own.is_file():
            own = common = root / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
            common = own / os.fsdecode((own / "commondir").read_bytes()).strip()
    return Path(os.path.normpath(own)), Path(os.path.normpath(common))


def linked_worktrees(common: Path) -> dict[str, Path | None]:
    """Map git's name for each linked worktree to its root; to None if that was deleted."""
    roots: dict[str, Path | None] = {}
    for pointer in common.glob("worktrees/*/gitdir"):
        git_file = pointer.parent / os.fsdecode(pointer.read_bytes()).strip()
        roots[pointer.parent.name] = (
            Path(os.path.realpath(git_file.parent)) if git_file.exists() else None
        )
    return roots


def refusal(root: Path) -> str:
    """Return git's message if it refused this repository at the last call; else nothing."""
    return _refusals.get(str(root), "")


def list_files(root: Path) -> FileListing | None:
    """List the files that git does not ignore, and those in a `.discuss/` even if it does."""
    output = ask(root, *_LIST_UNIGNORED, "-t", *_WITH_DISCUSS_FOLDERS)
    return None if output is None else FileListing(split_names(output))


def tracked_files(root: Path) -> list[str]:
    """List the files that git tracks, with those of submodules."""
    return split_names(ask(root, "ls-files", "-z", "--recurse-submodules") or b"")


def submodule_files(root: Path) -> list[str]:
    """List the unignored files of every checked-out submodule, by their paths from `root`."""
    if not (root / ".gitmodules").is_file():
        return []
    settings = ask(root, "config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$")
    names = []
    for setting in split_names(settings or b""):
        name = setting.partition("\n")[2].rstrip("/")
        folder = root / name
        is_below = os.path.realpath(folder) == str(folder) and root in folder.parents
        if is_below and repository_of(str(folder)) == str(folder):
            own = dict.fromkeys(split_names(ask(folder, *_LIST_UNIGNORED) or b""))
            names += [f"{name}/{path}" for path in [*own, *submodule_files(folder)]]
    return names


def files_matching(root: Path, pattern: str, suffixes: Iterable[str]) -> list[str]:
    """Search the unignored files that have one of some suffixes, and list those that match."""
    pathspecs = [f"*{suffix}" for suffix in suffixes]
    output = ask(root, "grep", "--untracked", "-lzE", "--no-color", "-e", pattern, "--", *pathspecs)
    return split_names(output or b"")


def files_containing(root: Path, strings: Iterable[str]) -> list[str]:
    """List the tracked text files that hold any of some strings."""
    patterns = [word for string in strings for word in ("-e", string)]
    return split_names(ask(root, "grep", "-lIFz", *patterns) or b"")


def encrypted(root: Path, paths: Collection[str], commit: str = "") -> set[str]:
    """Find the paths that git stores encrypted, by the work tree's attributes or a commit's."""
    filters = attribute(root, "filter", paths, commit)
    return {path for path, name in filters.items() if "crypt" in name.lower()}


def attribute(root: Path, name: str, paths: Collection[str], commit: str = "") -> dict[str, str]:
    """Look up one attribute of some paths, in the work tree or at a commit."""
    if not paths:
        return {}
    stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
    question = ("check-attr", "-z", "--stdin", name)
    if not commit:
        output = require(root, *question, stdin=stdin)
    else:
        import tempfile

        with tempfile.TemporaryDirectory() as folder:  # git before 2.40 has no `--source`
            index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            require(root, "read-tree", "--no-sparse-checkout", commit, variables=index)
            output = require(root, *question, "--cached", stdin=stdin, variables=index)
    fields = split_names(output)
    return dict(zip(fields[0::3], fields[2::3], strict=True))


def whole_diff(root: Path, commit: str, *options: str, paths: Iterable[str] = ()) -> bytes:
    """Diff a commit with the work tree, with all of each changed file as context."""
    settings = (
        "-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false",
        "-c", f"core.bigFileThreshold={limits.BYTES}",
    )  # fmt: skip
    fixed = (
        f"-U{limits.BYTES}", "-M", "--no-ext-diff", "--no-textconv", "--submodule=short",
        "--ignore-submodules=untracked", "--abbrev=12", "--src-prefix=a/", "--dst-prefix=b/",
    )  # fmt: skip
    pathspec = [":(exclude,glob)**/.discuss/**", *(f":(literal){path}" for path in paths)]
    return require(root, *settings, "diff", *fixed, *options, commit, "--", *pathspec)


def ignored(root: Path, paths: Iterable[str]) -> set[str] | None:
    """Find which of `paths` git ignores. They need not exist."""
    stdin = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    output = ask(root, "check-ignore", "-z", "--stdin", stdin=stdin, success=(0, 1))
    if output is None:
        return None
    return {name.removeprefix("./") for name in split_names(output)}


def ignore_file_of(root: Path, path: str) -> str:
    """Name the file whose rule makes git ignore a path; empty when it is not ignored."""
    output = ask(root, "check-ignore", "-vz", "--stdin", stdin=os.fsencode(f"./{path}\0"))
    source, _, pattern, *_ = split_names(output) if output else ("", "", "")
    return "" if pattern.startswith("!") else source


def user_name(root: Path) -> str:
    return ask_for_text(root, "config", "user.name")


def split_names(output: bytes) -> list[str]:
    """Split out the names in the output of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def ask(
    root: Path,
    *arguments: str,
    stdin: bytes = b"",
    success: tuple[int, ...] = (0,),
    variables: Mapping[str, str] = OFFLINE,
) -> bytes | None:
    """Return git's output, or None if git is missing or fails."""
    try:
        with start(root, arguments, variables) as process:
            output, errors = process.communicate(stdin)
    except OSError:
        return None
    if arguments[0] in _FAIL_ONLY_IF_REFUSED:
        _refusals[str(root)] = _message_of(errors) if process.returncode == _FATAL else ""
    return output if process.returncode in success else None


def ask_for_text(root: Path, *arguments: str, variables: Mapping[str, str] = OFFLINE) -> str:
    return (ask(root, *arguments, variables=variables) or b"").decode(errors="replace").strip()


def require(
    root: Path, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] = MAY_FETCH
) -> bytes:
    """Return git's output, or raise an error with git's own message."""
    try:
        with start(root, arguments, variables) as process:
            output, errors = process.communicate(stdin)
    except OSError as error:
        raise DiscussError(f"git cannot be started: {error}") from None
    if process.returncode:
        raise DiscussError(f"git failed in {root}: {_message_of(errors)}. Fix that, and try again.")
    return output


def start(
    root: Path, arguments: Sequence[str], variables: Mapping[str, str], *, detached: bool = False
) -> "subprocess.Popen[bytes]":
    """Start git with our fixed settings. A `detached` one can be killed with all that it starts."""
    program = find_program("git")
    if program is None:
        raise FileNotFoundError("it is not on the PATH")
    settings = [word for setting in FIXED_SETTINGS for word in ("-c", setting)]
    return subprocess.Popen(
        [program, *settings, *arguments],
        cwd=root,
        env={**clean_environment(), **variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=detached,
    )


def _message_of(errors: bytes) -> str:
    return one_line(errors.decode(errors="replace")).removeprefix("fatal: ")
