"""Reading what `--attach` names: a file, some of its lines, or a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.references import Reference
from stage_discuss.markdown.text import split_lines
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace

MOST_FILES = 200
MOST_BYTES = 2 * 1024 * 1024

_WITH_LINES = r"(?P<path>.+):(?P<first>\d{1,9})(?:-(?P<last>\d{1,9}))?"


class Attachments(NamedTuple):
    references: list[Reference]
    skipped: list[str]  # what a folder held that is not text


def read_attachments(workspace: Workspace, arguments: Sequence[str]) -> Attachments:
    references: dict[str, Reference] = {}
    skipped: list[str] = []
    size = 0
    for argument in arguments:
        for reference in _read(workspace, argument, skipped):
            if str(reference) not in references:
                size += len(reference.data)
            references[str(reference)] = reference
            if len(references) > MOST_FILES or size > MOST_BYTES:
                raise DiscussError(
                    f"--attach {argument}: that is over the limit of {MOST_FILES} files or "
                    f"{MOST_BYTES // 1024**2} MiB; attach fewer files, or line ranges (PATH:A-B)"
                )
    return Attachments(list(references.values()), skipped)


def _read(workspace: Workspace, argument: str, skipped: list[str]) -> Iterator[Reference]:
    with_lines = re.fullmatch(_WITH_LINES, argument)
    if with_lines and not os.path.lexists(argument):
        yield _read_lines(workspace, with_lines)
        return
    path = Path(os.path.realpath(argument))
    if path.is_dir():
        yield from _read_folder(workspace, path, skipped)
        return
    data = files.read_bytes(path)
    files.decode(data, path)  # it must be text
    yield Reference(_name(workspace, path), None, data)


def _read_lines(workspace: Workspace, argument: re.Match[str]) -> Reference:
    path = Path(os.path.realpath(argument["path"]))
    lines = split_lines(files.read_text(path).text)
    first = int(argument["first"])
    last = int(argument["last"] or first)
    if not 1 <= first <= last <= len(lines):
        raise DiscussError(f"--attach {argument[0]}: give a range within its lines, 1-{len(lines)}")
    text = "\n".join(lines[first - 1 : last]) + "\n"
    return Reference(_name(workspace, path), (first, last), text.encode())


def _read_folder(workspace: Workspace, folder: Path, skipped: list[str]) -> Iterator[Reference]:
    all_paths = (workspace.root / name for name in workspace.source_files)
    paths = sorted(path for path in all_paths if path.is_relative_to(folder))
    if not paths:
        raise DiscussError(
            f"--attach {folder}: it is empty, ignored by git, or outside the repository; "
            "name the files one by one"
        )
    for path in paths:
        data = _read_if_text(workspace, path)
        if data is None:
            skipped.append(workspace.name(path))
        else:
            yield Reference(workspace.name(path), None, data)


def _read_if_text(workspace: Workspace, path: Path) -> bytes | None:
    if not path.is_file() or not files.is_inside(path, workspace.root):
        return None
    data = files.read_bytes(path)
    try:
        files.decode(data, path)
    except DiscussError:
        return None
    return data


def _name(workspace: Workspace, path: Path) -> str:
    """A file outside the repository goes by its name alone, so that no local path is shown."""
    return workspace.name(path) if path.is_relative_to(workspace.root) else path.name
