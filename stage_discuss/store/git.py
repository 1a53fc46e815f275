"""All that is asked of git. Nothing else calls it, or looks for `.git`.

What every command needs goes through `_run`, because importing GitPython takes longer than the
hook may. Commits, branches and diffs go through GitPython. Without git, or outside a repository,
each function answers as if there were no commits.
"""

import contextlib
import io
import os
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stage_discuss import limits
from stage_discuss.errors import DiscussError, set_notice
from stage_discuss.store.programs import find_program

# Inside a hook, the first of these would point a call in one folder at another folder's repository
# or index. They are what `git rev-parse --local-env-vars` prints, but for CONFIG_COUNT and
# CONFIG_PARAMETERS, by which containers set `safe.directory`. The last would change our diffs and
# pathspecs.
LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        "ALTERNATE_OBJECT_DIRECTORIES", "COMMON_DIR", "CONFIG", "DIR", "GRAFT_FILE",
        "IMPLICIT_WORK_TREE", "INDEX_FILE", "INTERNAL_SUPER_PREFIX", "NO_REPLACE_OBJECTS",
        "OBJECT_DIRECTORY", "PREFIX", "REPLACE_REF_BASE", "SHALLOW_FILE", "WORK_TREE",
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

_MOST_FOLLOWED = 200  # names at a time, and commits for them
_FATAL = 128  # git's exit code
# These commands fail only when git refuses the whole repository.
_FAIL_ONLY_IF_REFUSED = ("ls-files", "cat-file")

_LIST_UNIGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_WITH_DISCUSS_FOLDERS = (
    "-x", "!.discuss", "-x", "!**/.discuss/**", "-x", "**/.discuss/.history/*.jsonl",
)  # fmt: skip

# By a repository's root: what git said when it last refused to work there.
_refusals: dict[str, str] = {}


class Commits(dict[str, bytes]):
    """The committed content of files, by their path from the root."""

    base: str | None = None  # the `--base` that it comes from; None for HEAD


class Listing:
    """A work tree's files. Git has to walk the whole tree for them, so it is asked only once."""

    def __init__(self, entries: list[str]) -> None:
        self._entries = entries  # such as `H tracked.py` and `? untracked.py`

    def files(self, containing: str = "") -> dict[str, bool]:
        """Whether git tracks each file that has some text in its path."""
        return {entry[2:]: entry[0] != "?" for entry in self._entries if containing in entry}

    def sparse_files(self) -> set[str]:
        return {entry[2:] for entry in self._entries if entry[0] == "S"}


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


def git_folders(root: Path) -> tuple[Path, Path]:
    """A work tree's own git folder, and the one that all its worktrees share."""
    own = common = root / ".git"
    with contextlib.suppress(OSError):
        if own.is_file():
            own = common = root / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
            common = own / os.fsdecode((own / "commondir").read_bytes()).strip()
    return Path(os.path.normpath(own)), Path(os.path.normpath(common))


def linked_worktrees(common: Path) -> dict[str, Path | None]:
    """The root of each linked worktree, by git's name for it; None for one that was deleted."""
    roots: dict[str, Path | None] = {}
    for pointer in common.glob("worktrees/*/gitdir"):
        git_file = pointer.parent / os.fsdecode(pointer.read_bytes()).strip()
        roots[pointer.parent.name] = (
            Path(os.path.realpath(git_file.parent)) if git_file.exists() else None
        )
    return roots


def refusal(root: Path) -> str:
    """Git's own words for why its last call here failed outright; empty when it did not."""
    return _refusals.get(str(root), "")


def list_files(root: Path) -> Listing | None:
    """The files that git does not ignore, and those in a `.discuss/` even if it does."""
    output = _run(root, *_LIST_UNIGNORED, "-t", *_WITH_DISCUSS_FOLDERS)
    return None if output is None else Listing(split_names(output))


def tracked_files(root: Path) -> list[str]:
    """The files that git tracks, with those of submodules."""
    return split_names(_run(root, "ls-files", "-z", "--recurse-submodules") or b"")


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
            own = dict.fromkeys(split_names(_run(folder, *_LIST_UNIGNORED) or b""))
            names += [f"{name}/{each}" for each in [*own, *submodule_files(folder)]]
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


def encrypted(root: Path, paths: Collection[str], commit: str = "") -> set[str]:
    """Find the paths that git stores encrypted, by the work tree's attributes or a commit's."""
    if not paths:
        return set()
    stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
    question = ("check-attr", "-z", "--stdin", "filter")
    if not commit:
        output = _require(root, *question, stdin=stdin)
    else:
        import tempfile

        with tempfile.TemporaryDirectory() as folder:  # git before 2.40 has no `--source`
            index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            _require(root, "read-tree", "--no-sparse-checkout", commit, variables=index)
            output = _require(root, *question, "--cached", stdin=stdin, variables=index)
    fields = split_names(output)
    filters = zip(fields[0::3], fields[2::3], strict=True)
    return {path for path, name in filters if "crypt" in name.lower()}


def whole_diff(root: Path, commit: str) -> bytes:
    """Diff a commit with the work tree, with all of each changed file as context."""
    settings = (
        "-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false",
        "-c", f"core.bigFileThreshold={limits.BYTES}",
    )  # fmt: skip
    options = (f"-U{limits.BYTES}", "-M", "--no-ext-diff", "--no-textconv", "--submodule=short")
    prefixes = ("--src-prefix=a/", "--dst-prefix=b/")
    others = ":(exclude,glob)**/.discuss/**"
    return _require(root, *settings, "diff", *options, *prefixes, commit, "--", others)


def ignored(root: Path, paths: Iterable[str]) -> set[str] | None:
    """Those of `paths` that git ignores. They need not exist."""
    stdin = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    output = _run(root, "check-ignore", "-z", "--stdin", stdin=stdin, success=(0, 1))
    if output is None:
        return None
    return {name.removeprefix("./") for name in split_names(output)}


def ignore_file_of(root: Path, path: str) -> str:
    """The file with the rule by which git ignores a path; empty when it does not ignore it."""
    output = _run(root, "check-ignore", "-vz", "--stdin", stdin=os.fsencode(f"./{path}\0"))
    source, _, pattern, *_ = split_names(output) if output else ("", "", "")
    return "" if pattern.startswith("!") else source


def read_blobs(root: Path, ref: str, paths: Iterable[str]) -> dict[str, bytes]:
    """The content of those of `paths` that are files at `ref`."""
    blobs = _read_objects(root, [f"{ref}:{path}" for path in paths], _runner_for(ref))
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


def _runner_for(ref: str) -> "Runner":
    """Choose how to ask about a ref. A partial clone may have to fetch any but the checked-out one.

    If it cannot, that is an error, since a missing answer would read as "nothing has changed".
    """
    return _run if ref in ("HEAD", "") else _require


def _read_objects(
    root: Path, names: Sequence[str], run: "Runner | None" = None
) -> dict[str, bytes]:
    """The content of those objects that are files, by name, from a single call to git."""
    names = [name for name in names if "\n" not in name]
    if not names:
        return {}
    stdin = b"".join(os.fsencode(f"{name}\n") for name in names)
    output = (run or _run)(root, "cat-file", "--batch", stdin=stdin)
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
    fields = split_names(_runner_for(ref)(root, "diff-index", *options, ref, "--", "*.md") or b"")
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
    output = _runner_for(ref)(root, "diff-index", *options, ref, "--", "*.discuss/*.md")
    return split_names(output or b"")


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


Runner = Callable[..., bytes | None]


def _run(
    root: Path, *arguments: str, stdin: bytes = b"", success: tuple[int, ...] = (0,)
) -> bytes | None:
    """Git's output; None when git is missing or fails. A partial clone stays offline."""
    try:
        done = _start(root, arguments, stdin, {"GIT_NO_LAZY_FETCH": "1"})
    except OSError:
        return None
    if arguments[0] in _FAIL_ONLY_IF_REFUSED:
        _refusals[str(root)] = _message_of(done) if done.returncode == _FATAL else ""
    return done.stdout if done.returncode in success else None


def _require(
    root: Path, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] = {}
) -> bytes:
    """Return git's output, or raise an error with git's own message."""
    try:
        done = _start(root, arguments, stdin, {"GIT_TERMINAL_PROMPT": "0", **variables})
    except OSError as error:
        raise DiscussError(f"git cannot be started: {error}") from None
    if done.returncode:
        raise DiscussError(f"git failed in {root}: {_message_of(done)}. Fix that, and try again.")
    return done.stdout


def _start(
    root: Path, arguments: Sequence[str], stdin: bytes, variables: Mapping[str, str]
) -> "subprocess.CompletedProcess[bytes]":
    program = find_program("git")
    if program is None:
        raise FileNotFoundError("it is not on the PATH")
    settings = [word for setting in FIXED_SETTINGS for word in ("-c", setting)]
    return subprocess.run(
        [program, *settings, *arguments],
        cwd=root,
        env={**clean_environment(), **variables},
        input=stdin,
        capture_output=True,
    )


def _message_of(done: "subprocess.CompletedProcess[bytes]") -> str:
    return " ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: ")


if TYPE_CHECKING:
    from git import Repo

_REMOTE_PATIENCE = 10  # seconds
_BRANCHES_PER_CALL = 100  # a command line has a limited length


def head_commit(root: Path) -> str:
    """The short ID of the current commit; empty when there is none."""
    with _opened(root) as repo:
        if repo:
            return _query(repo, "rev-parse", "--verify", "-q", "--short", "HEAD")
    return ""


def fork_point(root: Path, ref: str) -> str:
    """The commit at which HEAD left `ref`. Rounds that `ref` gained since are not missing here.

    Where a shallow clone hides that commit, it is HEAD itself, with a notice.
    """
    wanted = f"{ref}^{{commit}}"
    with _opened(root) as repo:
        commit = (
            _query(repo, "rev-parse", "--verify", "-q", "--end-of-options", wanted) if repo else ""
        )
        if repo and commit:
            if shared := _query(repo, "merge-base", commit, "HEAD"):
                return shared
            if _query(repo, "rev-parse", "--is-shallow-repository") != "true":
                return commit
            set_notice(
                ("shallow", root),
                f"Rounds were not compared with {ref}, since this shallow clone lacks the commit "
                "at which the branch left it. Run `git fetch --unshallow`, or in GitHub Actions "
                "set `fetch-depth: 0`.",
            )
            return "HEAD"
    if list_files(root) is None and refusal(root):
        raise DiscussError(f"--base {ref}: git refuses this repository: {refusal(root)}")
    raise DiscussError(f"--base {ref}: git does not know that commit here; fetch it first")


def merge_base(root: Path, ref: str) -> str:
    """Find the commit at which HEAD left `ref`; empty when git knows none."""
    with _opened(root) as repo:
        return _query(repo, "merge-base", "--end-of-options", ref, "HEAD") if repo else ""


def paths_on_branches(root: Path, folder: str) -> set[str]:
    """The paths below `folder` on every local and remote branch."""
    pathspec = [] if folder == "." else ["--", f":(literal){folder}"]
    paths: set[str] = set()
    with _opened(root) as repo:
        if repo is None:
            return paths
        for commit in _branch_tips(repo):
            listing = _query(repo, "ls-tree", "-rz", "--name-only", commit, *pathspec)
            paths.update(split_names(os.fsencode(listing)))
    return paths


def lines_on_branches(root: Path, pattern: str, paths: Sequence[str]) -> str:
    """The lines below `paths` that match an extended regular expression, on every branch."""
    outputs = []
    with _opened(root) as repo:
        if repo is None:
            return ""
        commits = _branch_tips(repo)
        for start in range(0, len(commits), _BRANCHES_PER_CALL):
            batch = commits[start : start + _BRANCHES_PER_CALL]
            outputs.append(_query(repo, "grep", "-hIE", "-e", pattern, *batch, "--", *paths))
    return "\n".join(outputs)


def remote_refs(root: Path, pattern: str) -> str:
    """The refs of `origin` that match a pattern, a line each; empty when it does not answer."""
    with _opened(root) as repo:
        if repo is None:
            return ""
        repo.git.update_environment(GIT_TERMINAL_PROMPT="0")
        patience = None if os.name == "nt" else _REMOTE_PATIENCE  # GitPython has no limit there
        return _query(repo, "ls-remote", "origin", pattern, kill_after_timeout=patience)


def staged_paths(root: Path) -> list[str]:
    """The paths being committed. Under `git commit -a`, a hook is told of an index of its own."""
    given_index = os.environ.get("GIT_INDEX_FILE")
    with _opened(root) as repo:
        if repo is None:
            return []
        index = Path(os.path.realpath(root / (given_index or "")))
        git_folder = os.path.realpath(_query(repo, "rev-parse", "--absolute-git-dir"))
        if given_index and index.parent == Path(git_folder) and index.is_file():
            repo.git.update_environment(GIT_INDEX_FILE=str(index))
        listing = _query(repo, "diff", "--cached", "--name-only", "--no-renames", "-z")
    return split_names(os.fsencode(listing))


def paths_at(root: Path, commit: str) -> list[str]:
    """The paths of all the files in a commit."""
    return _query_names(root, "ls-tree", "-rz", "--name-only", commit)


def all_renames(root: Path) -> list[tuple[str, str]]:
    """The old and the new name in each rename, from the oldest to those not yet committed."""
    options = ("-M", "--diff-filter=R", "--name-status", "-z")
    fields = _query_names(root, "log", "--reverse", "--format=", *options)
    fields += _query_names(root, "diff", *options, "HEAD")
    return list(zip(fields[1::3], fields[2::3], strict=True))


def commit_that_added(root: Path, path: str, line: int | None = None) -> str:
    """The commit that added a file, or last changed one of its lines; empty when none has."""
    with _opened(root) as repo:
        if repo is None:
            return ""
        if line:
            blame = _query(
                repo,
                "blame",
                "--porcelain",
                "--no-ignore-revs-file",
                f"-L{line},{line}",
                "--",
                path,
            )
            commit = blame.partition(" ")[0]
            return commit if commit.strip("0") else ""
        options = ("--diff-filter=A", "--format=%H", "-1")
        return _query(repo, "log", *options, "--", f":(literal){path}")


def _query_names(root: Path, command: str, *arguments: str) -> list[str]:
    with _opened(root) as repo:
        return split_names(os.fsencode(_query(repo, command, *arguments))) if repo else []


def _branch_tips(repo: "Repo") -> list[str]:
    listing = _query(repo, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
    return sorted(set(listing.split()))


def _query(repo: "Repo", command: str, *arguments: str, **options: object) -> str:
    """A command's output; empty when it fails, as it does when there is nothing to find.

    GitPython's command interface lets git itself read the repository, whatever its hash
    function and its way of storing refs.
    """
    from git import CommandError

    try:
        return str(getattr(repo.git, command)(*arguments, **options))
    except CommandError:
        return ""


@contextlib.contextmanager
def _opened(root: Path) -> Iterator["Repo | None"]:
    """Open the repository; yield None without git, or outside a repository."""
    program = find_program("git")
    if program is None:
        yield None
        return
    with _environment_for_gitpython(program):
        from git import GitError, Repo

        try:
            repo = Repo(root, expand_vars=False)
        except (GitError, OSError):
            yield None
            return
        repo.git.set_persistent_git_options(c=list(FIXED_SETTINGS))
        with repo:
            yield repo


@contextlib.contextmanager
def _environment_for_gitpython(program: str) -> Iterator[None]:
    """Clean our own environment for a while, as GitPython always passes all of it on to git."""
    own = {"GIT_PYTHON_GIT_EXECUTABLE": program, "GIT_PYTHON_REFRESH": "quiet"}
    saved = {name: os.environ.pop(name) for name in [*LOCAL_VARIABLES, *own] if name in os.environ}
    os.environ.update(own)
    try:
        yield
    finally:
        for name in own:
            del os.environ[name]
        os.environ.update(saved)
