"""Frozen references: copies of files as they were when a discussion began."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.text import digest, split_lines
from stage_discuss.protocol import filenames
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace

FOLDER = "references"
MOST_FILES = 200
MOST_BYTES = 2 * 1024 * 1024


class Reference(NamedTuple):
    path: str  # the original, from the repository root
    lines: tuple[int, int] | None
    data: bytes

    def __str__(self) -> str:
        return f"{self.path}:{self.lines[0]}-{self.lines[1]}" if self.lines else self.path

    @property
    def first(self) -> int:
        return self.lines[0] if self.lines else 1

    @property
    def text_lines(self) -> list[str]:
        return split_lines(files.decode(self.data, self.path).text)


def collect(workspace: Workspace, specs: Sequence[str]) -> tuple[list[Reference], list[str]]:
    """Read what `--attach` names. Also returns what a folder held that is not text."""
    found: dict[str, Reference] = {}
    skipped: list[str] = []
    size = 0
    for spec in specs:
        for reference in _read(workspace, spec, skipped):
            size += 0 if str(reference) in found else len(reference.data)
            found[str(reference)] = reference
            if len(found) > MOST_FILES or size > MOST_BYTES:
                raise DiscussError(
                    f"--attach {spec}: past the limit of {MOST_FILES} files or "
                    f"{MOST_BYTES // 1024**2} MiB; attach fewer files, or line ranges (PATH:A-B)"
                )
    return list(found.values()), skipped


def _read(workspace: Workspace, spec: str, skipped: list[str]) -> Iterator[Reference]:
    ranged = None if os.path.lexists(spec) else re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", spec)
    path = Path(os.path.realpath(ranged[1] if ranged else spec))
    if path.is_dir() and not ranged:
        yield from _read_folder(workspace, path, skipped)
        return
    data = files.read_bytes(path)
    lines = split_lines(files.decode(data, path).text)
    name = workspace.name(path) if path.is_relative_to(workspace.root) else path.name
    if not ranged:
        yield Reference(name, None, data)
        return
    first, last = int(ranged[2]), int(ranged[3] or ranged[2])
    if not 1 <= first <= last <= len(lines):
        raise DiscussError(f"--attach {spec}: give a range within its lines, 1-{len(lines)}")
    yield Reference(name, (first, last), "\n".join([*lines[first - 1 : last], ""]).encode())


def _read_folder(workspace: Workspace, folder: Path, skipped: list[str]) -> Iterator[Reference]:
    paths = [p for name in workspace.sources if (p := workspace.root / name).is_relative_to(folder)]
    if not paths:
        raise DiscussError(
            f"--attach {folder}: it holds no file of this repository that git does not ignore; "
            "name the files one by one"
        )
    for path in sorted(paths):
        is_plain = path.is_file() and files.is_plainly_inside(path, workspace.root)
        data = files.read_bytes(path) if is_plain else b"\0"
        try:
            files.decode(data, path)
        except DiscussError:
            skipped.append(workspace.name(path))
        else:
            yield Reference(workspace.name(path), None, data)


def freeze(folder: Path, references: Sequence[Reference]) -> str:
    """Copy references into a `.discuss/` folder, and return the bundle's id."""
    entries = [
        {
            "path": reference.path,
            "lines": reference.lines,
            "copy": f"{number:03}-{filenames.slug(Path(reference.path).name)}.txt",
            "size": len(reference.data),
            "sha256": digest(reference.data),
        }
        for number, reference in enumerate(references, 1)
    ]
    manifest = (json.dumps({"version": 1, "files": entries}, indent=2) + "\n").encode()
    bundle = digest(manifest)[:16]
    home = _home(folder, bundle)
    for entry, reference in zip(entries, references, strict=True):
        files.write(home / str(entry["copy"]), reference.data)
    files.write(home / ".gitattributes", b"* -text\n")  # a checkout must not change line ends
    files.write(home / "manifest.json", manifest)
    return bundle


def _home(folder: Path, bundle: str) -> Path:
    home = folder / FOLDER / bundle
    if not re.fullmatch(r"[0-9a-f]{16}", bundle) or not files.is_plainly_inside(home, folder):
        raise Refused(
            f"the references {bundle!r} are no bundle in {folder}; correct that header line"
        )
    return home


def load(folder: Path, bundle: str) -> list[Reference]:
    """A bundle's copies, verified against its manifest, and the manifest against its id."""
    home = _home(folder, bundle)

    def verified(name: str, expected: str) -> bytes:
        path = home / name
        is_plain = path.is_file() and files.is_plainly_inside(path, home) and path.parent == home
        data = files.read_bytes(path) if is_plain else None
        if data is None or not digest(data).startswith(expected):
            raise Refused(
                f"the frozen reference {path} {'is missing' if data is None else 'was changed'}. "
                "Put it back, or take the `References` line out of the header to go on without."
            )
        return data

    manifest = json.loads(verified("manifest.json", bundle))
    if manifest["version"] > 1:
        raise Refused(f"the references in {home} are from a later discuss; upgrade to use them")
    return [
        Reference(e["path"], tuple(e["lines"] or ()) or None, verified(e["copy"], e["sha256"]))
        for e in manifest["files"]
    ]
