"""Frozen references: copies of files as they were when a discussion began."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.markdown.text import digest, split_lines
from stage_discuss.protocol import filenames
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import references_folder

_MANIFEST = "manifest.json"
_VERSION = 1


class Reference(NamedTuple):
    path: str  # the original, from the repository root
    lines: tuple[int, int] | None  # the first and the last; None for the whole file
    data: bytes

    def __str__(self) -> str:
        if self.lines is None:
            return self.path
        return f"{self.path}:{self.lines[0]}-{self.lines[1]}"

    @property
    def first(self) -> int:
        return self.lines[0] if self.lines else 1

    @property
    def text_lines(self) -> list[str]:
        return split_lines(files.decode(self.data, self.path).text)


def freeze(folder: Path, references: Sequence[Reference]) -> str:
    """Copy references into a `.discuss/` folder, and return the ID of their bundle."""
    copies = {}
    entries = []
    for number, reference in enumerate(references, 1):
        name = f"{number:03}-{filenames.slug(Path(reference.path).name)}.txt"
        copies[name] = reference.data
        entries.append(
            {
                "path": reference.path,
                "lines": reference.lines,
                "copy": name,
                "size": len(reference.data),
                "sha256": digest(reference.data),
            }
        )
    manifest = (json.dumps({"version": _VERSION, "files": entries}, indent=2) + "\n").encode()
    bundle_id = digest(manifest)[:16]

    bundle = bundle_folder(folder, bundle_id)
    for name, data in copies.items():
        files.write(bundle / name, data)
    files.write(bundle / ".gitattributes", b"* -text\n")  # a checkout must not change line ends
    files.write(bundle / _MANIFEST, manifest)
    return bundle_id


def bundle_folder(folder: Path, bundle_id: str) -> Path:
    bundle = references_folder(folder, bundle_id)
    if bundle is None:
        raise Refused(
            f"{folder} has no frozen references with the ID {bundle_id!r}; "
            "correct the `References` line in the header"
        )
    return bundle


def references_of(snapshot: Snapshot) -> list[Reference]:
    """A discussion's copies, checked against their manifest, and the manifest against its ID."""
    bundle_id = snapshot.discussion.header.get("references")
    if not bundle_id:
        return []
    bundle = bundle_folder(snapshot.path.parent, bundle_id)
    manifest = json.loads(_read_verified(bundle, _MANIFEST, bundle_id))
    if manifest["version"] > _VERSION:
        raise Refused(f"the references in {bundle} are from a later discuss; upgrade to use them")

    references = []
    for entry in manifest["files"]:
        lines = tuple(entry["lines"]) if entry["lines"] else None
        data = _read_verified(bundle, entry["copy"], entry["sha256"])
        references.append(Reference(entry["path"], lines, data))
    return references


def _read_verified(bundle: Path, name: str, expected_digest: str) -> bytes:
    path = bundle / name
    advice = "`discuss restore` puts it back if it has a copy; or remove the `References` line."
    if path.parent != bundle or not path.is_file() or not files.is_inside(path, bundle):
        raise Refused(f"the frozen reference {path} is missing. {advice}")
    data = files.read_bytes(path)
    if not digest(data).startswith(expected_digest):
        raise Refused(f"the frozen reference {path} was changed. {advice}")
    return data
