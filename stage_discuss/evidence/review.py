"""What a review is of: its base, and its change as that stands now.

The header's line `Review: REF on BRANCH` is all that is stored. The diff is read anew each time.
"""

import shutil
import tempfile
import weakref
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.references import references_of
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import digest, first_few
from stage_discuss.store import files, git, revisions
from stage_discuss.store.settings import PROJECT_FOLDER, SETTINGS_FILE, Settings
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace

DIFF_TITLE = "diff from "  # release 0.4.0 froze a review's diff as a reference with this name
_ABBREVIATED = 12  # digits of a commit
_BRANCHES = ("refs/heads/", "refs/remotes/")


class Base(NamedTuple):
    commit: str
    name: str  # the branch by which it was found, or else the commit, abbreviated


class Change(NamedTuple):
    """A review's base and raw diff. No prompt may take the diff before `show_change` masks it."""

    base: Base
    diff: bytes

    @property
    def digest(self) -> str:
        return digest(self.diff)[:16]


def start_review(workspace: Workspace, ref: str) -> str:
    """Check `--diff REF`, and return the value of the header's `Review` line."""
    root = workspace.root
    if problem := workspace.why_git_failed():
        raise DiscussError(f"--diff {ref}: {problem}")
    if ".." in ref:
        start = ref.partition("..")[0] or "REF"
        raise DiscussError(
            f"--diff {ref}: a range is not taken. Check its end out, and give `--diff {start}`."
        )
    base = _find_base(root, ref)
    own_name = revisions.full_name(root, "HEAD")
    name = revisions.full_name(root, ref)
    is_another_branch = name.startswith(_BRANCHES) and name != own_name
    kept = _short_name(name) if is_another_branch else base.commit
    if not git.whole_diff(root, base.commit, "--name-only"):
        raise DiscussError(
            f"--diff {ref}: no tracked file has changed since the branch left it. "
            f"{untracked_remark(workspace)}".strip()
        )
    return f"{kept} on {_short_name(own_name)}" if own_name.startswith(_BRANCHES) else kept


def untracked_remark(workspace: Workspace) -> str:
    """Name the untracked files, which a diff leaves out; empty if there are none."""
    untracked = [
        name
        for name in workspace.source_files
        if name not in workspace.tracked_files and not (workspace.root / name).is_dir()  # submodule
    ]
    if not untracked:
        return ""
    return f"The diff omits what git does not track: {first_few(untracked, 20)}. `git add` adds it."


def _short_name(name: str) -> str:
    return name.split("/", 2)[2]


def _find_base(root: Path, ref: str) -> Base:
    """Take the newer of HEAD's merge bases with a ref and with its upstream."""
    if not revisions.commit_of(root, ref):
        hint = ", or deepen this shallow clone" if revisions.is_shallow(root) else ""
        raise DiscussError(f"git does not know {ref} here; check the name, or fetch it first{hint}")
    commit = revisions.merge_base(root, ref)
    base = Base(commit, ref[:_ABBREVIATED] if ref == commit else ref)
    upstream = revisions.full_name(root, f"{ref}@{{upstream}}")
    if upstream.startswith(_BRANCHES) and (commit := revisions.merge_base(root, upstream)):
        is_newer = not base.commit or revisions.is_ancestor(root, base.commit, commit)
        if is_newer and commit != base.commit:
            base = Base(commit, _short_name(upstream))
    if not base.commit and revisions.is_shallow(root):
        raise DiscussError(
            f"this shallow clone lacks the commit at which the branch left {ref}. Deepen it with "
            "`git fetch --unshallow`, or in GitHub Actions with `fetch-depth`."
        )
    if not base.commit:
        raise DiscussError(f"{ref} shares no commit with this branch; check the name")
    return base


def is_review(snapshot: Snapshot) -> bool:
    if snapshot.discussion.header.get("review"):
        return True
    return any(file.path.startswith(DIFF_TITLE) for file in references_of(snapshot))


def current_change(snapshot: Snapshot) -> Change | None:
    """Read the change; None if the discussion follows none. Refuse if it is not checked out."""
    value = snapshot.discussion.header.get("review")
    return read_change(snapshot.workspace, value) if value else None


def uncommitted_remark(snapshot: Snapshot) -> str:
    """Say that what is reviewed differs from what a push would send; or nothing."""
    root = snapshot.workspace.root
    if current_change(snapshot) and git.whole_diff(root, "HEAD", "--name-only"):
        return "The reviewed change includes edits that are not committed yet."
    return ""


@lru_cache(maxsize=2)  # each operation has its own `workspace`
def read_change(workspace: Workspace, value: str) -> Change:
    root = workspace.root
    ref, _, branch = value.partition(" on ")
    if branch and revisions.full_name(root, "HEAD") != f"refs/heads/{branch}":
        if not revisions.commit_of(root, f"refs/heads/{branch}"):
            raise Refused(
                f"this review is of the branch {branch}, which is gone. If it was renamed, correct "
                "the discussion's `Review:` line; if it was merged or dropped, run `discuss close`."
            )
        raise Refused(
            f"this review is of the branch {branch}, which is not checked out; "
            f"go back with `git switch {shell_word(branch)}`"
        )
    base = _find_base(root, ref)
    diff = git.whole_diff(root, base.commit)
    if not diff:
        raise Refused(
            f"nothing differs from {base.name} any more, so there is no change to review. If it is "
            "stashed, run `git stash pop`; if it was merged or dropped, run `discuss close`."
        )
    return Change(base, diff)


def use_settings_of_base(workspace: Workspace, base: Base) -> list[str]:
    """Take the base's version of any settings or templates that a change touches, and name them."""
    root = workspace.root
    touched = revisions.changed_paths(root, base.commit, [SETTINGS_FILE, PROJECT_FOLDER])
    if not touched or workspace.settings.source != root:
        return touched
    on_disk = [root / SETTINGS_FILE, *(root / PROJECT_FOLDER).rglob("*")]
    contents = {
        workspace.name(path): files.read_bytes(path)
        for path in on_disk
        if path.is_file() and files.is_inside(path, root) and workspace.name(path) not in touched
    }
    contents |= revisions.read_blobs(root, base.commit, touched)
    folder = Path(tempfile.mkdtemp(prefix="discuss-base-")).resolve()
    for name, content in contents.items():
        files.write(folder / name, content)
    workspace.settings = Settings(root, folder)
    weakref.finalize(workspace.settings, shutil.rmtree, folder, ignore_errors=True)
    return touched


def enter_review(snapshot: Snapshot) -> Change | None:
    """Read the change, and keep it from judging itself. Call it before any prompt is written."""
    change = current_change(snapshot)
    if change:
        use_settings_of_base(snapshot.workspace, change.base)
    return change
