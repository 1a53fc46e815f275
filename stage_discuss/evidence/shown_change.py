"""The change under review as its reviewer gets it: masked, and without what would bury it."""

import posixpath
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.evidence import diffs
from stage_discuss.evidence.diffs import FileDiff
from stage_discuss.evidence.excerpts import Excerpt, numbered_diff
from stage_discuss.evidence.review import DIFF_TITLE, Change, current_change
from stage_discuss.evidence.view import BINARY, SYMLINK, View
from stage_discuss.store import git
from stage_discuss.store.snapshot import Snapshot

_LONGEST_FILE_DIFF = 100_000  # characters
_LOCK_FILES = (
    "go.sum", "npm-shrinkwrap.json", "package-lock.json", "Package.resolved", "pnpm-lock.yaml",
)  # fmt: skip
_LOCK_SUFFIXES = (".lock", ".lockb", ".lockfile", ".lock.json", ".lock.hcl")


class ShownChange(NamedTuple):
    title: str
    lines: list[str]
    files: list[str]  # every changed file, by its old and its new name
    not_shown: dict[str, str]  # the reason, by file

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.title, numbered_diff(self.lines))


def view_for(snapshot: Snapshot, view: View) -> View:
    """Narrow a view to what a review's reviewer may see. Any other discussion keeps it."""
    try:
        change = current_change(snapshot)
    except DiscussError:  # the change is not checked out
        return view
    return view.with_base(change.base.commit) if change else view


def show_change(view: View, change: Change) -> ShownChange:
    parts = _split(change.diff)
    names = list(dict.fromkeys(name for part in parts for name in part.names))
    root, base = view.workspace.root, change.base.commit
    private = view.encrypted_or_hidden(names)
    generated = git.attribute(root, "linguist-generated", names, base)

    shown = ShownChange(DIFF_TITLE + change.base.name, [], names, {})
    for part in parts:
        name = part.names[-1]
        reason = next((private[either] for either in part.names if either in private), "")
        if any(line.endswith(" 120000") for line in part.lines[1:3] if line[0] not in "+- @"):
            reason = SYMLINK
        note: list[str] = []
        if not reason:
            part, reason, note = _read_again_if_needed(view, base, part)
        if not reason and _has_hunks(part):
            reason = _why_it_would_bury_the_rest(part, generated[name] in ("set", "true"))
        if reason:
            shown.not_shown[name] = reason
            shown.lines.extend(diffs.withhold(part, reason, "Not shown").lines)
        else:
            header, *rest = view.mask_diff(_without_carriage_returns(part))
            shown.lines.extend([header, *note, *rest])
    return shown


def _split(diff: bytes) -> list[FileDiff]:
    return diffs.split_by_file(diff.decode(errors="replace").split("\n")[:-1])


def _has_hunks(part: FileDiff) -> bool:
    return any(line.startswith("@@") for line in part.lines[:10])


def _read_again_if_needed(view: View, base: str, part: FileDiff) -> tuple[FileDiff, str, list[str]]:
    """See through `-diff` and changed line ends. Also return any reason to omit it, or a note."""
    root = view.workspace.root
    if not _has_hunks(part) and part.lines[-1].startswith("Binary files "):
        if not view.is_text(part.names[-1]):
            return part, BINARY, []
        part = _split(git.whole_diff(root, base, "--text", paths=part.names))[0]
    old, new = (
        {line.endswith("\r") for line in part.lines[4:] if line[:1] == mark} for mark in "-+"
    )
    if True not in old | new:
        return part, "", []
    again = _split(git.whole_diff(root, base, "--text", "--ignore-cr-at-eol", paths=part.names))
    if not again or not _has_hunks(again[0]):
        return part, "only its line ends changed", []
    is_shorter = len(again[0].lines) < len(part.lines)
    return again[0], "", ["[Its line ends changed too, which is not shown.]"] if is_shorter else []


def _why_it_would_bury_the_rest(part: FileDiff, is_generated: bool) -> str:
    file_name = posixpath.basename(part.names[-1])
    size = sum(len(line) + 1 for line in diffs.cut_into_hunks(part)[0].lines)
    if file_name in _LOCK_FILES or file_name.endswith(_LOCK_SUFFIXES):
        return f"it is a lock file; its diff has {size:,} characters"
    if is_generated:
        return f"it is marked linguist-generated; its diff has {size:,} characters"
    return f"its diff has {size:,} characters" if size > _LONGEST_FILE_DIFF else ""


def _without_carriage_returns(part: FileDiff) -> FileDiff:
    lines = (line.removesuffix("\r").replace("\r", "␍").replace("\0", "") for line in part.lines)
    return part._replace(lines=list(lines))
