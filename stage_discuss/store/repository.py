"""Commits and branches, through GitPython. It is slow to import, so the hook never comes here.

Without git, or outside a repository, each function answers as if there were no commits.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stage_discuss.errors import DiscussError
from stage_discuss.store.git import (
    FIXED_SETTINGS,
    LOCAL_VARIABLES,
    discuss_files,
    refusal,
    split_names,
)
from stage_discuss.store.notices import set_notice
from stage_discuss.store.programs import find_program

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
    if discuss_files(root) is None and refusal(root):
        raise DiscussError(f"--base {ref}: git refuses this repository: {refusal(root)}")
    raise DiscussError(f"--base {ref}: git does not know that commit here; fetch it first")


def diff_since(root: Path, ref: str) -> bytes:
    """The diff from where HEAD left `ref` to the work tree, whatever the user's settings are."""
    with _opened(root) as repo:
        start = _query(repo, "merge-base", "--end-of-options", ref, "HEAD") if repo else ""
        if repo is None or not start:
            raise DiscussError(
                f"--diff {ref}: git knows no commit that it shares with this branch; "
                "check the name, or fetch it first"
            )
        repo.git.set_persistent_git_options(c=[*FIXED_SETTINGS, "core.quotePath=false"])
        options = ("-U10", "-M", "--no-ext-diff", "--no-textconv", "--submodule=short")
        prefixes = ("--src-prefix=a/", "--dst-prefix=b/")
        others = (":(exclude,glob)**/.discuss/**",)
        return os.fsencode(_query(repo, "diff", *options, *prefixes, start, "--", *others))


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
