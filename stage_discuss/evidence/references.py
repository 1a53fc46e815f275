"""Frozen references: copies of the files that the user attached, as they were at that time.

They are read from `--attach`, frozen in a bundle, and checked whenever they are read back.
"""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.diffs import changed_files
from stage_discuss.evidence.secrets import mask_secrets
from stage_discuss.markdown.marks import strip_colours
from stage_discuss.markdown.text import DASHES, digest, split_lines
from stage_discuss.protocol import filenames
from stage_discuss.store import files, git
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace, is_managed, references_folder

_MANIFEST = "manifest.json"
_VERSION = 1

_MOST_FILES = 200
_MOST_BYTES = 2 * 1024 * 1024

_PATH_WITH_LINES = rf"(?P<path>.+):(?P<first>\d{{1,9}})(?:[{DASHES}](?P<last>\d{{1,9}}))?"
STDIN = "stdin"  # the name of what `--attach -` read


class Reference(NamedTuple):
    """A copy of a file, or of some of its lines."""

    path: str  # the original, from the repository root
    lines: tuple[int, int] | None  # the first and the last; None for the whole file
    data: bytes

    def __str__(self) -> str:
        if self.lines is None:
            return self.path
        return f"{self.path}:{self.lines[0]}-{self.lines[1]}"

    @property
    def first(self) -> int:
        """The number that its first line has in the original."""
        return self.lines[0] if self.lines else 1

    @property
    def text_lines(self) -> list[str]:
        return split_lines(files.decode(self.data, self.path, "replace").text)


class Attachments(NamedTuple):
    references: list[Reference]
    skipped: list[str]  # what a folder held that is not text


def read_attachments(workspace: Workspace, arguments: Sequence[str]) -> Attachments:
    """Read the files, folders and `PATH:A-B` ranges that `--attach` names, within the limits."""
    references: dict[str, Reference] = {}
    skipped: list[str] = []
    size = 0
    for argument in arguments:
        for reference in _read_argument(workspace, argument, skipped):
            if workspace.settings.track and _is_kept_out_of_git(workspace, reference):
                raise Refused(
                    f"--attach {argument}: git ignores that file, and with `track = true` its copy "
                    "would be committed. Put the lines that may be shared into another file, and "
                    "attach that."
                )
            if str(reference) not in references:
                size += len(reference.data)
            references[str(reference)] = reference
            if len(references) > _MOST_FILES or size > _MOST_BYTES:
                raise DiscussError(
                    f"--attach {argument}: that is over the limit of {_MOST_FILES} files or "
                    f"{_MOST_BYTES // 1024**2} MiB; attach fewer files, or line ranges (PATH:A-B)"
                )
    return Attachments(list(references.values()), skipped)


def read_diff(workspace: Workspace, ref: str) -> tuple[Reference, list[str]]:
    """The change from where the branch left `ref` to the work tree, and the untracked files."""
    data = git.diff_since(workspace.root, ref)
    if not data:
        raise DiscussError(f"--diff {ref}: no tracked file has changed since the branch left it")
    if len(data) > _MOST_BYTES:
        raise DiscussError(
            f"--diff {ref}: the diff is over {_MOST_BYTES // 1024**2} MiB. "
            "Pipe a part of it in instead: git diff REF -- PATH | discuss new TOPIC --attach -"
        )
    lines = files.decode(data.replace(b"\0", b""), f"--diff {ref}", "replace").text.split("\n")
    # A hunk may hold only a part of a key, which could not be known later.
    masked_lines: dict[str, str] = {}
    if workspace.settings.mask_secrets:
        for name in changed_files(lines):
            whole = (_read_if_text(workspace, workspace.root / name) or b"").decode(
                errors="replace"
            )
            if "PRIVATE KEY" in whole:
                masked_lines.update(
                    zip(whole.split("\n"), mask_secrets(whole).split("\n"), strict=True)
                )
    lines = [line[:1] + masked_lines.get(line[1:], line[1:]) for line in lines]
    untracked = [name for name in workspace.source_files if name not in workspace.shareable_files]
    return Reference(f"diff from {ref}", None, "\n".join(lines).encode()), untracked


def _is_kept_out_of_git(workspace: Workspace, reference: Reference) -> bool:
    """Whether a reference is of a file here that git would not commit."""
    if not workspace.is_git or reference.path in workspace.citable_files:
        return False
    path = workspace.root / reference.path
    if is_managed(path):
        return workspace.ignores(path)
    return path.exists()


def skipped_remarks(skipped: Sequence[str]) -> list[str]:
    """Tell the user which files `read_attachments` left out, if any."""
    if not skipped:
        return []
    return [f"Not attached, because binary or a symlink: {', '.join(skipped)}."]


def _read_argument(workspace: Workspace, argument: str, skipped: list[str]) -> Iterator[Reference]:
    if argument == "-":
        data = sys.stdin.buffer.read(_MOST_BYTES + 1)
        text = strip_colours(files.decode(data, "--attach -", "replace").text)
        if not text.strip():
            raise DiscussError("--attach -: nothing came on stdin; pipe a command's output into it")
        yield Reference(STDIN, None, text.encode())
        return
    with_lines = re.fullmatch(_PATH_WITH_LINES, argument)
    if with_lines and not os.path.lexists(argument):
        yield _read_lines(workspace, with_lines)
        return
    path = Path(os.path.realpath(argument))
    if path.is_dir():
        yield from _read_folder(workspace, path, skipped)
        return
    data = files.read_bytes(path)
    files.decode(data, path, "replace")  # it must be text
    yield Reference(_shown_name(workspace, path), None, data)


def _read_lines(workspace: Workspace, argument: re.Match[str]) -> Reference:
    path = Path(os.path.realpath(argument["path"]))
    lines = split_lines(files.decode(files.read_bytes(path), path, "replace").text)
    first = int(argument["first"])
    last = int(argument["last"] or first)
    if not 1 <= first <= last <= len(lines):
        raise DiscussError(f"--attach {argument[0]}: give a range within its lines, 1-{len(lines)}")
    text = "\n".join(lines[first - 1 : last]) + "\n"
    if workspace.settings.mask_secrets:
        masked_file = mask_secrets("\n".join(lines), path.name).split("\n")
        masked = "\n".join(masked_file[first - 1 : last]) + "\n"
        if masked != mask_secrets(text, path.name):  # a part of a key could not be known later
            text = masked
    return Reference(_shown_name(workspace, path), (first, last), text.encode())


def _read_folder(workspace: Workspace, folder: Path, skipped: list[str]) -> Iterator[Reference]:
    """Read a folder's text files that git does not ignore. The others are added to `skipped`."""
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
        files.decode(data, path, "replace")
    except DiscussError:
        return None
    return data


def _shown_name(workspace: Workspace, path: Path) -> str:
    """A file's path from the root; outside the repository its name, to show no local path."""
    return workspace.name(path) if path.is_relative_to(workspace.root) else path.name


def freeze(workspace: Workspace, folder: Path, references: Sequence[Reference]) -> str:
    """Copy references into a `.discuss/` folder, and return the ID of their bundle."""
    copies = {}
    ignored = []
    entries = []
    for number, reference in enumerate(references, 1):
        name = f"{number:03}-{filenames.slug(Path(reference.path).name)}.txt"
        copies[name] = reference.data
        if _is_kept_out_of_git(workspace, reference):
            ignored.append(name)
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
    if ignored:  # in case discussions are tracked later
        files.write(bundle / ".gitignore", "".join(f"/{name}\n" for name in ignored).encode())
    for name, data in copies.items():
        files.write(bundle / name, data)
    files.write(bundle / ".gitattributes", b"* -text\n")  # a checkout must not change line ends
    files.write(bundle / _MANIFEST, manifest)
    return bundle_id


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


def bundle_folder(folder: Path, bundle_id: str) -> Path:
    """Where the bundle with this ID belongs. An ID that cannot be one is refused."""
    bundle = references_folder(folder, bundle_id)
    if bundle is None:
        raise Refused(
            f"{folder} has no frozen references with the ID {bundle_id!r}; "
            "correct the `References` line in the header"
        )
    return bundle
