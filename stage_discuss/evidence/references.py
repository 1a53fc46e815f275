"""Frozen references: copies of the files that the user attached, as they were at that time.

They are read from `--attach`, frozen in a bundle, and checked whenever they are read back.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.diffs import without_margin
from stage_discuss.evidence.view import BINARY, NOT_ON_DISK, SYMLINK, View, is_patch
from stage_discuss.markdown.marks import strip_colours
from stage_discuss.markdown.text import DASHES, digest, first_few, split_lines
from stage_discuss.protocol import filenames
from stage_discuss.sealing import backup
from stage_discuss.sealing.deleted import deleted_discussions
from stage_discuss.store import files
from stage_discuss.store.find import discussions_in
from stage_discuss.store.history import History
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace, is_managed, references_folder

_MANIFEST = "manifest.json"
_VERSION = 1

_MOST_FILES = 200
_MOST_NAMED = 10  # of the files that are left out, each with its reason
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
        """Return the number that its first line has in the original."""
        return self.lines[0] if self.lines else 1

    @property
    def text_lines(self) -> list[str]:
        return split_lines(files.decode(self.data, self.path, "replace").text)


class Attachments(NamedTuple):
    references: list[Reference]
    remarks: list[str]  # on what a folder or a patch held that is left out


def read_attachments(workspace: Workspace, arguments: Sequence[str]) -> Attachments:
    """Read the files, folders and `PATH:A-B` ranges that `--attach` names, within the limits."""
    references: dict[str, Reference] = {}
    view = View(workspace)
    skipped: dict[str, str] = {}  # the reason, by file
    size = 0
    for argument in arguments:
        for reference in _read_argument(view, argument, skipped):
            if workspace.settings.track and _is_kept_out_of_git(workspace, reference):
                raise Refused(
                    f"--attach {argument}: git ignores or encrypts that file, and with "
                    "`track = true` its copy would be committed in clear. Put the lines that may "
                    "be shared into another file, and attach that."
                )
            if str(reference) not in references:
                size += len(reference.data)
            references[str(reference)] = reference
            if len(references) > _MOST_FILES or size > _MOST_BYTES:
                raise DiscussError(
                    f"--attach {argument}: that is over the limit of {_MOST_FILES} files or "
                    f"{_MOST_BYTES // 1024**2} MiB; attach fewer files, or line ranges (PATH:A-B)"
                )
    remarks = [f"Not attached, since {reason}: {name}." for name, reason in skipped.items()]
    if len(remarks) > _MOST_NAMED:
        remarks[_MOST_NAMED:] = [f"Not attached either: {first_few([*skipped][_MOST_NAMED:], 50)}."]
    remarks += (f"Warning: {warning}." for warning in view.warnings)
    return Attachments(list(references.values()), remarks)


def _is_kept_out_of_git(workspace: Workspace, reference: Reference) -> bool:
    """Tell whether a reference is of a file here that git would not commit, or not in clear."""
    if not workspace.is_git:
        return False
    if reference.path in workspace.citable_files:
        return reference.path in workspace.encrypted_files
    path = workspace.root / reference.path
    if is_managed(path):
        return workspace.ignores(path)
    return os.path.exists(path)


def _read_argument(view: View, argument: str, skipped: dict[str, str]) -> Iterator[Reference]:
    if argument == "-":
        data = sys.stdin.buffer.read(_MOST_BYTES + 1)
        text = strip_colours(files.decode(data, "--attach -", "replace").text)
        if not text.strip():
            raise DiscussError("--attach -: nothing came on stdin; pipe a command's output into it")
        yield _without_private_files(view, Reference(STDIN, None, text.encode()))
        return
    with_lines = re.fullmatch(_PATH_WITH_LINES, argument)
    if with_lines and not os.path.lexists(argument):
        yield _read_lines(view, with_lines)
        return
    path = Path(os.path.realpath(argument))
    if path.is_dir():
        yield from _read_folder(view, path, skipped)
        return
    reference = Reference(_shown_name(view.workspace, path), None, files.read_bytes(path))
    yield _without_private_files(view, reference)


def _without_private_files(view: View, reference: Reference) -> Reference:
    """Take encrypted and hidden files out of a patch, so that not even its copy holds them."""
    lines = reference.text_lines
    may_have_margin = reference.path == STDIN or reference.path.endswith((".diff", ".patch"))
    patch = without_margin(lines) if may_have_margin else lines
    if is_patch(reference.path, patch) and (shown := view.withhold_from_patch(patch)) != lines:
        return reference._replace(data="\n".join([*shown, ""]).encode(errors="replace"))
    return reference


def _read_lines(view: View, argument: re.Match[str]) -> Reference:
    path = Path(os.path.realpath(argument["path"]))
    name = _shown_name(view.workspace, path)
    lines = split_lines(files.decode(files.read_bytes(path), path, "replace").text)
    first = int(argument["first"])
    last = int(argument["last"] or first)
    if not 1 <= first <= last <= len(lines):
        raise DiscussError(f"--attach {argument[0]}: give a range within its lines, 1-{len(lines)}")
    part = lines[first - 1 : last]
    # Later, nothing would show that these lines lie inside a key, or below a secret's name.
    masked_in_place = view.mask_attachment(name, lines, 1).lines[first - 1 : last]
    if masked_in_place != view.mask_attachment(name, part, first).lines:
        part = masked_in_place
    return Reference(name, (first, last), "\n".join([*part, ""]).encode())


def _read_folder(view: View, folder: Path, skipped: dict[str, str]) -> Iterator[Reference]:
    """Read a folder's text files, but for those that git ignores and those that are private."""
    workspace = view.workspace
    all_paths = (workspace.root / name for name in workspace.source_files)
    names = [workspace.name(path) for path in sorted(all_paths) if path.is_relative_to(folder)]
    if not names:
        problem = view.problem or "it is empty, ignored by git, or outside the repository"
        raise DiscussError(f"--attach {folder}: {problem}; name the files one by one")
    private = view.encrypted_or_hidden(names)
    skipped |= private
    for name in names:
        path = workspace.root / name
        if name in private:
            continue
        if not files.is_inside(path, workspace.root):
            skipped[name] = SYMLINK
        elif not path.is_file():
            skipped[name] = NOT_ON_DISK
        elif _is_text(data := files.read_bytes(path)):
            yield _without_private_files(view, Reference(name, None, data))
        else:
            skipped[name] = BINARY
    if private:
        text = "".join(f"{name}: {reason}\n" for name, reason in private.items())
        yield Reference(f"withheld from {workspace.name(folder)}/", None, os.fsencode(text))


def _is_text(data: bytes) -> bool:
    try:
        files.decode(data, "a file", "replace")
    except DiscussError:
        return False
    return True


def _shown_name(workspace: Workspace, path: Path) -> str:
    """Name a file from the root.

    One outside the repository gets its bare name, to hide the path.
    """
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


def name_attached(references: Sequence[Reference]) -> str:
    """Write the sentence by which the user's round says what it attached."""
    return f"Attached: {', '.join(f'`{reference}`' for reference in references)}."


def discard_bundle(snapshot: Snapshot) -> None:
    """Delete a discussion's bundle and its backup, once the discussion has moved on to another.

    It stays if git tracks it, or if a branch of the discussion shares it.
    """
    workspace = snapshot.workspace
    bundle_id = snapshot.discussion.header.get("references")
    bundle = references_folder(snapshot.path.parent, bundle_id)
    if bundle is None or workspace.is_tracked(bundle / _MANIFEST):
        return
    others = [
        path for path in deleted_discussions(workspace) if path.parent == snapshot.path.parent
    ]
    heads = [head.text for path in others if (head := History(path).head)]
    if any(bundle_id in head for head in heads):
        return
    if any(bundle_id in found.references for found in discussions_in(snapshot.path.parent)):
        return
    for folder in filter(None, [bundle, backup.backup_of(bundle)]):
        shutil.rmtree(folder, ignore_errors=True)


def references_of(snapshot: Snapshot) -> list[Reference]:
    """Read a discussion's attachments. Refuse one that differs from its digest."""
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
    """Find the folder of the bundle with this ID. Refuse an ID that cannot be one."""
    bundle = references_folder(folder, bundle_id)
    if bundle is None:
        raise Refused(
            f"{folder} has no frozen references with the ID {bundle_id!r}; "
            "correct the `References` line in the header"
        )
    return bundle
