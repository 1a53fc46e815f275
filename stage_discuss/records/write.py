"""Writing a promotion's files so that a failure, or a kill, loses nothing."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.records.markup import SUFFIXES
from stage_discuss.records.names import read_name
from stage_discuss.records.place import PLACEHOLDER
from stage_discuss.records.plan import Plan, Write
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace


@contextlib.contextmanager
def files_written(workspace: Workspace, plan: Plan) -> Iterator[None]:
    """Write a plan's files. Take them back if one fails, or if the body of the `with` does."""
    _remove_leftovers(workspace, plan)
    written: list[Write] = []
    new_folders: list[Path] = []
    try:
        for write in plan.writes:
            with files.errors_at(write.path):
                new_folders += [path for path in reversed(write.path.parents) if not path.exists()]
                write.path.parent.mkdir(parents=True, exist_ok=True)
                files.replace(write.path, write.after, write.before)
            written.append(write)
        yield
    except (DiscussError, OSError):
        with contextlib.suppress(DiscussError, OSError):  # a second run finishes what stays
            _take_back(written, new_folders)
        raise


def _take_back(written: Sequence[Write], new_folders: Sequence[Path]) -> None:
    for write in reversed(written):
        if write.before is not None:
            files.replace(write.path, write.before, write.after)
        elif files.read_if_exists(write.path) == write.after:
            write.path.unlink()
    for folder in reversed(new_folders):
        folder.rmdir()


def _remove_leftovers(workspace: Workspace, plan: Plan) -> None:
    """Delete the temporary files that a killed promotion left, before `git add` takes them."""
    paths = {workspace.root / name for name in workspace.source_files if name.endswith("-tmp")}
    for folder in {plan.record.parent, *(write.path.parent for write in plan.writes)}:
        paths.update(folder.glob(".*"))
    for path in paths:
        is_temporary = path.name.startswith(".") and path.suffix == files.TEMPORARY_SUFFIX
        if is_temporary and path.stem.lower().endswith((*SUFFIXES, ".yml", ".yaml")):
            with files.errors_at(path):
                path.unlink(missing_ok=True)


def is_outdated(plan: Plan) -> bool:
    """Tell whether a file has changed since the plan was made, or has taken the record's number."""
    if any(files.read_if_exists(write.path) != write.before for write in plan.writes):
        return True
    new = read_name(plan.record.as_posix())
    if new is None or new.number in (None, PLACEHOLDER) or plan.record.exists():
        return False
    if new.number in range(1991, 2100):  # a year, which records may share
        return False
    others = filter(None, (read_name(path.as_posix()) for path in plan.record.parent.glob("*")))
    return any((other.prefix, other.number) == (new.prefix, new.number) for other in others)
