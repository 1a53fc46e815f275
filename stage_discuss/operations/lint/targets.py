"""Which files to check, and what git has committed of them."""

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.protocol import filenames
from stage_discuss.store import files, git
from stage_discuss.store.workspace import (
    FOLDER,
    Workspace,
    is_managed,
    locate_folder,
    markdown_files,
)


class Targets(NamedTuple):
    """The files to check in one workspace."""

    workspace: Workspace
    names: dict[Path, str]  # each file, with its path from the root
    named: set[Path]  # those that the user gave one by one


def find_targets(arguments: Sequence[str | Path], warnings: list[str]) -> list[Targets]:
    """The files that the arguments mean, by workspace. One passed over adds to `warnings`."""
    by_root: dict[Path, Targets] = {}

    def add(workspace: Workspace, paths: Iterable[Path]) -> Targets:
        targets = by_root.setdefault(workspace.root, Targets(workspace, {}, set()))
        targets.names.update({path: workspace.name(path) for path in paths})
        return targets

    if not arguments:
        workspace = Workspace()
        add(workspace, _files_in(workspace.folders, warnings))
    for argument in map(Path, arguments):
        if argument.is_dir():
            folder = locate_folder(argument)
            workspace = Workspace.of_folder(folder)
            add(workspace, _files_in(_folders_meant_by(folder, workspace), warnings))
        else:
            from stage_discuss.store.find import find_discussion

            path = find_discussion(argument, any_file=True)  # the rules say what it lacks
            add(Workspace.of(path), [path]).named.add(path)
    return list(by_root.values())


def _folders_meant_by(folder: Path, workspace: Workspace) -> list[Path]:
    """The `.discuss/` folders below a folder; or the folder itself when it has none."""
    if folder.name == FOLDER:
        return [folder]
    below = [other for other in workspace.folders if other.is_relative_to(folder)]
    if (folder / FOLDER).is_dir():
        below.append(folder / FOLDER)  # the workspace misses it below an ignored folder
    if below or folder == workspace.root:
        return below
    return [folder]


def _files_in(folders: Sequence[Path], warnings: list[str]) -> list[Path]:
    """List the Markdown files in some folders. A symlink or a special file adds a warning."""
    found = []
    for folder in folders:
        if folder.is_symlink():
            warnings.append(f"Warning: {folder} is a symlink, so it was not checked.")
            continue
        for path in markdown_files(folder):
            is_symlink = path.is_symlink()
            if path.is_file() and not is_symlink:
                found.append(path)
            elif filenames.ends_in_date(path.name):
                kind = "a symlink" if is_symlink else "not a regular file"
                warnings.append(f"Warning: {path} is {kind}, so it was not checked.")
    return found


def committed_texts(targets: Targets, base: str | None) -> git.Commits:
    """What git has committed of the files, for their rounds to be compared with."""
    commits = git.Commits(_read_committed(targets, base))
    commits.base = base
    return commits


def _read_committed(targets: Targets, base: str | None) -> dict[str, bytes]:
    """The content of each tracked file at HEAD, or where HEAD left `base`."""
    workspace = targets.workspace
    root = workspace.root
    ref = "HEAD"
    if base:
        from stage_discuss.store.repository import fork_point

        ref = fork_point(root, base)
    tracked = [
        name
        for path, name in targets.names.items()
        if not is_managed(path) or workspace.is_tracked(path)
    ]
    if not workspace.is_git:
        return {}

    texts = git.read_blobs(root, ref, tracked)
    new = [name for name in tracked if name not in texts]
    if not new and not workspace.lacks_a_tracked_file:
        return texts
    texts |= _texts_of_old_names(targets, ref, set(texts))
    new = [name for name in new if name not in texts]
    if base:
        # What only the branch has committed is new to the base, so it is compared with nothing.
        texts |= dict.fromkeys(git.read_blobs(root, "HEAD", new), b"")
    old_names = {name: old for name, old in git.renames(root, ref).items() if name in new}
    old_texts = git.read_blobs(root, ref, old_names.values())
    return texts | {name: old_texts[old] for name, old in old_names.items() if old in old_texts}


def _texts_of_old_names(targets: Targets, ref: str, known: set[str]) -> dict[str, bytes]:
    """The committed text of files that were renamed without git noticing.

    Git misses a rename that is not staged, or that a formatter went over.
    """
    root = targets.workspace.root
    deleted = git.read_blobs(root, ref, git.deleted_since(root, ref))
    if not deleted:
        return {}
    from stage_discuss.store.renames import old_version

    texts = {}
    for path, name in targets.names.items():
        if name not in known:
            with contextlib.suppress(DiscussError):
                if old := old_version(deleted.values(), files.read_bytes(path)):
                    texts[name] = old
    return texts
