"""`lint`: which files are meant.

Most commits have nothing to check, so the parser and the rules are loaded only once there is work.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from stage_discuss.checks.findings import Report
from stage_discuss.errors import take_notices
from stage_discuss.protocol import filenames
from stage_discuss.store.workspace import (
    FOLDER,
    Workspace,
    locate_folder,
    markdown_files,
)


def lint(
    paths: Sequence[str | Path] = (),
    *,
    show_all: bool = False,
    fix: bool = False,
    base: str | None = None,
) -> Report:
    """Check the given files and folders; with none, every `.discuss/` in the repository."""
    report = Report([], [], [], {})
    workspaces: dict[Path, Workspace] = {}
    files_by_root: dict[Path, dict[Path, bool]] = {}  # with whether the user named each file
    for workspace, path, named in _files_meant_by(paths, report.remarks):
        workspaces.setdefault(workspace.root, workspace)
        of_root = files_by_root.setdefault(workspace.root, {})
        if path:
            of_root[path] = named or of_root.get(path, False)
    for root, workspace in workspaces.items():
        if files_by_root[root] or base or workspace.settings.raw:
            from stage_discuss.checks.workspace import LintOptions, lint_workspace

            lint_workspace(workspace, files_by_root[root], report, LintOptions(show_all, fix, base))
    report.remarks.extend(take_notices())
    return report


def _files_meant_by(
    arguments: Sequence[str | Path], warnings: list[str]
) -> Iterator[tuple[Workspace, Path | None, bool]]:
    """Yield each workspace with each of its files, and whether the user named that file."""
    given: list[Path | None] = [*map(Path, arguments)]
    for argument in given or [None]:
        if argument and not argument.is_dir():
            from stage_discuss.store.find import find_discussion

            path = find_discussion(argument, any_file=True)  # the rules say what it lacks
            yield Workspace.of(path), path, True
            continue
        workspace = Workspace.of_folder(locate_folder(argument)) if argument else Workspace()
        top = locate_folder(argument) if argument else workspace.root
        folders = {folder for folder in workspace.folders if folder.is_relative_to(top)}
        if (top / FOLDER).is_dir():
            folders.add(top / FOLDER)  # the workspace misses it below an ignored folder
        if top.name == FOLDER or (not folders and top != workspace.root):
            folders = {top}
        yield workspace, None, False
        for folder in sorted(folders):
            if folder.is_symlink():
                warnings.append(f"Warning: {folder} is a symlink, so it was not checked.")
                continue
            for path in markdown_files(folder):
                if path.is_file() and not path.is_symlink():
                    yield workspace, path, False
                elif filenames.ends_in_date(path.name):
                    kind = "a symlink" if path.is_symlink() else "not a regular file"
                    warnings.append(f"Warning: {path} is {kind}, so it was not checked.")
