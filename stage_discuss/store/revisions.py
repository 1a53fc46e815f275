"""Asking git about commits and branches."""

import io
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from stage_discuss.errors import DiscussError, set_notice
from stage_discuss.store import git
from stage_discuss.store.git import MAY_FETCH, ask, ask_for_text, require, split_names
from stage_discuss.store.programs import kill_group

_REMOTE_PATIENCE = 10  # seconds
_BRANCHES_PER_CALL = 100  # a command line has a limited length
_RENAMES = ("-z", "-M", "--name-status", "--diff-filter=R")
_MOST_FOLLOWED = 200  # names at a time, and commits for them


class Commits(dict[str, bytes]):
    """The committed content of files, by their path from the root."""

    base: str | None = None  # the `--base` that it comes from; None for HEAD


def conflict_versions(root: Path, path: str) -> dict[int, bytes]:
    """Read the versions of a file in conflict: 1 is the common ancestor, 2 ours, 3 theirs."""
    blobs = _read_objects(root, [f":{stage}:{path}" for stage in (1, 2, 3)])
    return {int(name[1]): content for name, content in blobs.items()}


def was_ever_committed(root: Path, path: str) -> bool:
    return bool(ask(root, "rev-list", "--all", "-1", "--", f":(literal){path}"))


def earlier_names(root: Path, wanted: Sequence[str]) -> dict[str, str]:
    """Map each name that a file once had, and that is free now, to the name that it has now.

    `wanted` are files and folders. Only the commits that added them are searched for renames.
    """
    new_name = dict(_uncommitted_renames(root))
    found: dict[str, str] = {}
    names = [name for name in wanted if name != "./"][:_MOST_FOLLOWED]
    while names:
        log = ("log", "--format=%H", "--no-renames", "--diff-filter=A", f"-{_MOST_FOLLOWED}")
        commits = ask(root, *log, "--", *(f":(literal){name}" for name in names)) or b""
        diff = ask(root, "diff-tree", "--stdin", "-r", "--no-commit-id", *_RENAMES, stdin=commits)
        new_name = dict(_renamed_pairs(diff)) | new_name
        folders = tuple(name for name in names if name.endswith("/"))
        earlier = {
            old: found.get(new, new)
            for old, new in new_name.items()
            if old not in found and (new in names or new.startswith(folders))
        }
        found |= earlier
        names = list(earlier)[:_MOST_FOLLOWED]
    return {old: new for old, new in found.items() if not os.path.lexists(root / old)}


def other_worktrees(root: Path) -> list[str]:
    listing = os.fsdecode(ask(root, "worktree", "list", "--porcelain") or b"").splitlines()
    folders = (line.removeprefix("worktree ") for line in listing if line.startswith("worktree "))
    return [folder for folder in folders if os.path.realpath(folder) != str(root)]


def ref_names(root: Path) -> list[str]:
    return ask_for_text(root, "for-each-ref", "--format=%(refname)").split()


def head(root: Path, *, short: bool = False) -> str:
    """Return the ID of the current commit; empty when there is none."""
    return ask_for_text(
        root, "rev-parse", "--verify", "-q", *(["--short"] if short else []), "HEAD"
    )


def commit_of(root: Path, ref: str) -> str:
    """Return the ID of the commit that a name means; empty when git knows none."""
    return ask_for_text(
        root, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}"
    )


def merge_base(root: Path, ref: str) -> str:
    """Find the commit at which HEAD left `ref`; empty when git knows none."""
    return ask_for_text(root, "merge-base", "--end-of-options", ref, "HEAD")


def full_name(root: Path, ref: str) -> str:
    """Spell a ref as `refs/heads/main`; `HEAD` if that is detached, and empty for a mere commit."""
    question = ("rev-parse", "--symbolic-full-name", "--verify", "-q", "--end-of-options", ref)
    return ask_for_text(root, *question)


def is_ancestor(root: Path, older: str, newer: str) -> bool:
    return ask(root, "merge-base", "--is-ancestor", older, newer) is not None


def changed_paths(root: Path, commit: str, paths: Sequence[str]) -> list[str]:
    """List the files at or below some paths that differ between a commit and the work tree."""
    return split_names(
        require(root, "diff", "--name-only", "--no-renames", "-z", commit, "--", *paths)
    )


def renamed_since(root: Path, commit: str) -> dict[str, str]:
    """Map the old name of each file that was renamed since a commit to its new one."""
    fields = split_names(
        require(root, "diff", "--name-status", "-M", "--diff-filter=R", "-z", commit, "--")
    )
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def is_shallow(root: Path) -> bool:
    return ask_for_text(root, "rev-parse", "--is-shallow-repository") == "true"


def fork_point(root: Path, ref: str) -> str:
    """Find the commit to compare rounds with, for `--base`: the one at which HEAD left `ref`.

    Where a shallow clone hides that commit, it is HEAD itself, with a notice.
    """
    commit = commit_of(root, ref)
    if not commit and git.list_files(root) is None and git.refusal(root):
        raise DiscussError(f"--base {ref}: git refuses this repository: {git.refusal(root)}")
    if not commit:
        raise DiscussError(f"--base {ref}: git does not know that commit here; fetch it first")
    if shared := merge_base(root, commit):
        return shared
    if not is_shallow(root):
        return commit
    set_notice(
        ("shallow", root),
        f"Rounds were not compared with {ref}, since this shallow clone lacks the commit "
        "at which the branch left it. Run `git fetch --unshallow`, or in GitHub Actions "
        "set `fetch-depth: 0`.",
    )
    return "HEAD"


def _ask_about(root: Path, ref: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Ask a question that needs the files of `ref`, which is empty for the index.

    A partial clone may have to fetch those of another commit. If it cannot, that is an error,
    since empty output would read as "nothing has changed".
    """
    if ref in ("HEAD", ""):
        return ask(root, *arguments, stdin=stdin) or b""
    return require(root, *arguments, stdin=stdin)


def read_blobs(root: Path, ref: str, paths: Iterable[str]) -> dict[str, bytes]:
    """Read those of `paths` that are files at `ref`; or in the index, if `ref` is empty."""
    blobs = _read_objects(root, [f"{ref}:{path}" for path in paths], ref)
    return {name.removeprefix(f"{ref}:"): content for name, content in blobs.items()}


def versions_on_branches(root: Path, path: str) -> set[bytes]:
    """Read a file's content at the tip of each local and remote branch."""
    return set(_read_objects(root, [f"{tip}:{path}" for tip in _branch_tips(root)]).values())


def _read_objects(root: Path, names: Sequence[str], ref: str = "") -> dict[str, bytes]:
    """Read those of some objects that are files, by name, in a single call to git."""
    names = [name for name in names if "\n" not in name]
    if not names:
        return {}
    stdin = b"".join(os.fsencode(f"{name}\n") for name in names)
    answers = io.BytesIO(_ask_about(root, ref, "cat-file", "--batch", stdin=stdin))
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


def _renamed_pairs(output: bytes | None) -> list[tuple[str, str]]:
    """Read the old and the new names from the output of a command that was given `_RENAMES`."""
    fields = split_names(output or b"")
    return list(zip(fields[1::3], fields[2::3], strict=False))


def renames(root: Path, ref: str) -> dict[str, str]:
    """Map each Markdown file that was renamed since `ref` to its old name."""
    output = _ask_about(root, ref, "diff-index", *_RENAMES, "--cached", ref, "--", "*.md")
    return {new: old for old, new in _renamed_pairs(output)}


def _uncommitted_renames(root: Path) -> list[tuple[str, str]]:
    return _renamed_pairs(ask(root, "diff-index", *_RENAMES, "HEAD"))


def all_renames(root: Path) -> list[tuple[str, str]]:
    """List the old and the new name in each rename, from the oldest to those not yet committed."""
    output = ask(root, "log", "--reverse", "--format=", *_RENAMES, variables=MAY_FETCH)
    return [*_renamed_pairs(output), *_uncommitted_renames(root)]


def deleted_since(root: Path, ref: str) -> list[str]:
    """List the discussions that `ref` has, and the work tree lacks."""
    options = ("-z", "--no-renames", "--name-only", "--diff-filter=D")
    return split_names(_ask_about(root, ref, "diff-index", *options, ref, "--", "*.discuss/*.md"))


def _branch_tips(root: Path) -> list[str]:
    tips = ask_for_text(
        root, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes"
    )
    return sorted(set(tips.split()))


def paths_at(root: Path, commit: str, folder: str = ".") -> list[str]:
    """List the files of a commit that lie below a folder."""
    pathspec = [] if folder == "." else ["--", f":(literal){folder}"]
    output = ask(root, "ls-tree", "-rz", "--name-only", commit, *pathspec, variables=MAY_FETCH)
    return split_names(output or b"")


def paths_on_branches(root: Path, folder: str) -> set[str]:
    """List the files below a folder on every local and remote branch."""
    return {path for commit in _branch_tips(root) for path in paths_at(root, commit, folder)}


def lines_on_branches(root: Path, pattern: str, paths: Sequence[str]) -> str:
    """Find the lines below `paths` that match an extended regular expression, on every branch."""
    commits = _branch_tips(root)
    outputs = []
    for first in range(0, len(commits), _BRANCHES_PER_CALL):
        batch = commits[first : first + _BRANCHES_PER_CALL]
        question = ("grep", "-hIE", "-e", pattern, *batch, "--", *paths)
        outputs.append(ask_for_text(root, *question, variables=MAY_FETCH))
    return "\n".join(outputs)


def remote_refs(root: Path, pattern: str) -> str:
    """List the refs of `origin` that match a pattern, a line each; empty if it does not answer."""
    try:
        process = git.start(root, ["ls-remote", "origin", pattern], MAY_FETCH, detached=True)
    except OSError:
        return ""
    with process:
        try:
            return process.communicate(timeout=_REMOTE_PATIENCE)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            return ""
        finally:
            kill_group(process)


def staged_paths(root: Path) -> list[str]:
    """List the paths being committed. Under `git commit -a`, a hook gets an index of its own."""
    variables = dict(MAY_FETCH)
    if given_index := os.environ.get("GIT_INDEX_FILE"):
        index = Path(os.path.realpath(root / given_index))
        git_folder = os.path.realpath(git.git_folders(root)[0])
        if index.parent == Path(git_folder) and index.is_file():
            variables["GIT_INDEX_FILE"] = str(index)
    question = ("diff", "--cached", "--name-only", "--no-renames", "-z")
    return split_names(ask(root, *question, variables=variables) or b"")


def commit_that_added(root: Path, path: str, line: int | None = None) -> str:
    """Find the commit that added a file, or last changed one of its lines; empty when none has."""
    if not line:
        question = ("log", "--diff-filter=A", "--format=%H", "-1", "--", f":(literal){path}")
        return ask_for_text(root, *question, variables=MAY_FETCH)
    options = ("--porcelain", "--no-ignore-revs-file", f"-L{line},{line}")
    commit = ask_for_text(root, "blame", *options, "--", path, variables=MAY_FETCH).partition(" ")[
        0
    ]
    return commit if commit.strip("0") else ""  # all zeros stand for a line that is not committed
