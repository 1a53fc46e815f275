"""The repository, or plain folder, that a command works in; where our files belong, and locks."""

import contextlib
import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from stage_discuss.errors import DiscussError, set_notice
from stage_discuss.markdown.text import digest
from stage_discuss.store import files, git, revisions
from stage_discuss.store.programs import find_program
from stage_discuss.store.settings import SETTINGS_FILE, Settings

FOLDER = ".discuss"
HISTORY = ".history"
REFERENCES = "references"

GEMINI_IGNORE = ".geminiignore"

# For Gemini, these undo the line in the root's `.gitignore`, and `.discuss/.gitignore`.
_GEMINI_RULES = (f"!{FOLDER}/", f"!**/{FOLDER}/*")
_OWN_IGNORE_FILE = b"# Written by discuss, which removes it when `track = true` is set.\n/*\n"
LOG_SUFFIX = ".jsonl"
_NEVER_SEARCHED = ("node_modules", "__pycache__", "venv")


class Workspace:
    """What is known about one root. It caches, so make a new one for each operation."""

    def __init__(self, start: Path | None = None) -> None:
        with files.errors_at("the current folder"):
            self.start = (start or Path.cwd()).resolve()
        repository = git.repository_of(str(self.start))
        self.is_git = repository is not None
        self.root = Path(repository) if repository else _root_outside_git(self.start)

    @classmethod
    def of(cls, path: Path) -> "Workspace":
        """Find the workspace that a file belongs to."""
        return cls.of_folder(path.parent)

    @classmethod
    def of_folder(cls, folder: Path) -> "Workspace":
        """Find the workspace that a folder belongs to. Outside git, prefer the current folder's."""
        own = cls(folder)
        if own.is_git or (own.root / SETTINGS_FILE).exists():
            return own
        current = cls()
        is_too_wide = str(current.root) in (current.root.anchor, os.path.expanduser("~"))
        if is_too_wide or not folder.is_relative_to(current.root):
            return own
        return current

    def holding(self, path: Path) -> "Workspace":
        """Find a file's workspace.

        Reuse this one if it fits, so that git need not be asked again.
        """
        own = Workspace.of(path)
        return self if own.root == self.root and path.parent in self.folders else own

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.root)

    def name(self, path: Path) -> str:
        """Spell a path from the root, with forward slashes."""
        try:
            return path.relative_to(self.root).as_posix()
        except ValueError:
            return path.as_posix()

    @cached_property
    def _listing(self) -> git.FileListing | None:
        """Ask git for the files, once. None when it cannot say."""
        return git.list_files(self.root) if self.is_git else None

    @cached_property
    def _discuss_files(self) -> dict[str, bool]:
        """Map each file in a `.discuss/` to whether git tracks it."""
        found = self._listing.files(containing=FOLDER) if self._listing else {}
        return {name: found[name] for name in found if FOLDER in name.split("/")}

    def is_tracked(self, path: Path) -> bool:
        """Tell whether git tracks a file in a `.discuss/` folder."""
        return self._discuss_files.get(self.name(path), False)

    @property
    def lacks_a_tracked_file(self) -> bool:
        """Tell whether something in a `.discuss/` was deleted or renamed without telling git."""
        tracked = (name for name, is_tracked in self._discuss_files.items() if is_tracked)
        return any(not os.path.lexists(self.root / name) for name in tracked)

    @cached_property
    def folders(self) -> list[Path]:
        """List every `.discuss/`. One below an ignored folder is found only from inside that."""
        found = self._folders_below_root()
        for folder in (self.start, *self.start.parents):
            if folder.is_relative_to(self.root):
                found.add(folder / FOLDER)
        return sorted(folder for folder in found if folder.is_dir())

    def _folders_below_root(self) -> set[Path]:
        if self._listing is None:
            return {path for path in self._walk() if path.name == FOLDER}
        components = {f"/{name}/".partition(f"/{FOLDER}/")[0] for name in self._discuss_files}
        return {self.root / component.lstrip("/") / FOLDER for component in components}

    def markdown_files(self) -> list[Path]:
        """List the Markdown files in every `.discuss/`. Not all of them need be discussions."""
        return [path for folder in self.folders for path in markdown_files(folder)]

    def notice_if_git_fails(self) -> None:
        """Set a notice if git, when it was last called, could not tell what is committed."""
        text = ""
        if reason := git.refusal(self.root):
            text = (
                f"Committed rounds are not protected, since git refuses this repository: {reason}"
            )
        elif self.is_git and self.settings.track and not find_program("git"):
            text = "Committed rounds are not protected, since git is not on the PATH. Install it."
        set_notice(("git", self.root), text)

    @cached_property
    def citable_files(self) -> list[str]:
        """List the source files, and those of submodules."""
        return [*self.source_files, *(git.submodule_files(self.root) if self.is_git else ())]

    @cached_property
    def sparse_files(self) -> set[str]:
        """List the tracked files that a sparse checkout keeps off the disk."""
        return self._listing.sparse_files() if self._listing else set()

    @cached_property
    def files_by_base_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in self.citable_files:
            index.setdefault(name.rpartition("/")[2], []).append(name)
        return index

    @cached_property
    def encrypted_files(self) -> set[str]:
        return git.encrypted(self.root, self.citable_files) if self.is_git else set()

    def why_git_failed(self) -> str:
        """Say why git could not list the files; empty if it could, or this is no repository."""
        if not self.is_git or self._listing is not None:
            return ""
        return f"git failed: {git.refusal(self.root) or 'it is not on the PATH'}"

    @cached_property
    def tracked_files(self) -> set[str]:
        """List the source files that git tracks, submodules included; outside git, all of them."""
        if not self.is_git:
            return set(self.source_files)
        if (self.root / ".gitmodules").exists():
            tracked = git.tracked_files(self.root)
        else:
            listed = self._listing.files() if self._listing else {}
            tracked = [name for name, is_tracked in listed.items() if is_tracked]
        return set(tracked).intersection(self.citable_files)

    @cached_property
    def source_files(self) -> list[str]:
        """List the files that git does not ignore; outside git, those that are not hidden."""
        if not self.is_git:
            return [self.name(path) for path in self._walk() if not path.name.startswith(".")]
        if self._listing is None:  # what git ignores is unknown
            return []
        return [name for name in self._listing.files() if name not in self._discuss_files]

    def _walk(self) -> Iterator[Path]:
        """Yield every file and every `.discuss/`, but nothing inside a hidden folder."""
        for folder, subfolders, names in os.walk(self.root):
            if FOLDER in subfolders:
                yield Path(folder, FOLDER)
            subfolders[:] = [
                name for name in subfolders if name[0] != "." and name not in _NEVER_SEARCHED
            ]
            yield from (Path(folder, name) for name in names)

    def ignores(self, path: Path) -> bool:
        """Tell whether git is known to ignore a file."""
        return self.is_git and bool(git.ignored(self.root, [self.name(path)]))

    def ignore_discussions(self, folder: Path) -> bool:
        """Have git ignore a `.discuss/`, unless `track` is set. True if `.gitignore` got a line."""
        if not self.is_git or self.settings.track:
            return False
        # Ask about a file: git overlooks a folder's own `.gitignore` when asked of the folder.
        source = git.ignore_file_of(self.root, self.name(folder / "topic-2000-01-01.md"))
        is_own_rule = source == self.name(folder / ".gitignore") and _has_own_ignore_file(folder)
        gitignore = self.root / ".gitignore"
        has_line = _has_ignore_line(files.read_if_exists(gitignore))
        needs_line = (not source or is_own_rule) and not has_line
        if needs_line:
            files.append_lines(gitignore, f"{FOLDER}/")
        self.keep_own_ignore_file(folder)
        return needs_line

    def has_uncommitted_ignore_line(self) -> bool:
        """Tell whether `.gitignore` has the line for `.discuss/` now, and lacks it at `HEAD`."""
        path = self.root / ".gitignore"
        if not self.is_git or not path.is_file() or not _has_ignore_line(files.read_bytes(path)):
            return False
        return not _has_ignore_line(
            revisions.read_blobs(self.root, "HEAD", [path.name]).get(path.name)
        )

    def keep_own_ignore_file(self, folder: Path, *, even_if_unignored: bool = False) -> None:
        """Let an ignored `.discuss/` ignore itself too, until `track` is set.

        `git stash` takes away a line of `.gitignore` that is not committed yet.
        """
        if folder.name != FOLDER or not self.is_git:
            return
        path = folder / ".gitignore"
        with contextlib.suppress(OSError, DiscussError):
            if self.settings.track and _has_own_ignore_file(folder):
                path.unlink()
            elif (
                not self.settings.track
                and not os.path.lexists(path)
                and folder.is_dir()
                and (even_if_unignored or self.ignores(path))
            ):
                files.write(path, _OWN_IGNORE_FILE)
                if (
                    _GEMINI_RULES[0].encode()
                    in (files.read_if_exists(self.root / GEMINI_IGNORE) or b"").split()
                ):
                    self.let_gemini_read()

    def let_gemini_read(self) -> bool:
        """Allow `.discuss/` in `.geminiignore`, or Gemini refuses it. True if it changed."""
        path = self.root / GEMINI_IGNORE
        lines = files.read_text(path).text.split() if path.exists() else []
        missing = [rule for rule in _GEMINI_RULES if rule not in lines]
        for rule in missing:
            files.append_lines(path, rule)
        return bool(missing)


def _has_ignore_line(gitignore: bytes | None) -> bool:
    return re.search(rb"(?m)^[*/]*\.discuss(?:/\**)?\r?$", gitignore or b"") is not None


def _has_own_ignore_file(folder: Path) -> bool:
    path = folder / ".gitignore"
    return path.is_file() and not path.is_symlink() and path.read_bytes() == _OWN_IGNORE_FILE


def _root_outside_git(start: Path) -> Path:
    """Take the nearest folder with settings; else the nearest with a `.discuss/`; else `start`."""
    above = [start, *takewhile(lambda folder: not git.is_ceiling(str(folder)), start.parents)]
    for folder in above:
        if (folder / SETTINGS_FILE).exists():
            return folder
    for folder in above:
        if (folder / FOLDER).is_dir():
            return folder
    return start


def markdown_files(folder: Path) -> list[Path]:
    with files.errors_at(folder):
        names = sorted(os.listdir(folder))
    return [folder / name for name in names if name.lower().endswith(".md") and name[0] != "."]


def is_managed(path: Path) -> bool:
    """Tell whether a file is in a `.discuss/` folder, where its history can be kept."""
    return path.parent.name == FOLDER


def log_path(discussion: Path) -> Path:
    return discussion.parent.joinpath(HISTORY, discussion.name + LOG_SUFFIX)


def references_folder(folder: Path, bundle_id: str) -> Path | None:
    """Find the folder of the attachments that a header names; None for an ID that cannot be one."""
    if len(bundle_id) != 16 or bundle_id.strip("0123456789abcdef"):
        return None
    bundle = folder / REFERENCES / bundle_id
    return bundle if files.is_inside(bundle, folder) else None


def component_of(discussion: Path) -> Path:
    """Find the folder that a discussion is about."""
    return discussion.parent.parent if is_managed(discussion) else discussion.parent


def linked_path(workspace: Workspace, discussion: Path, link: str) -> Path | None:
    """Find the file that a header's link means: from the discussion, its component, or the root."""
    target = unquote(link.partition("#")[0])
    if not target:
        return None
    for base in (discussion.parent, component_of(discussion), workspace.root):
        path = Path(os.path.normpath(base / target))
        if os.path.exists(path):
            return path
    return None


def locate(path: Path) -> Path:
    """Make a discussion's path absolute. A symlink in or as `.discuss/` is refused."""
    path = Path(os.path.abspath(path))
    if not is_managed(path):
        return Path(os.path.realpath(path))
    folder = locate_folder(path.parent)
    _refuse_symlink(path)
    return folder / path.name


def locate_folder(folder: Path) -> Path:
    """Make a folder's path real and absolute. A `.discuss` that is a symlink is refused."""
    folder = Path(os.path.abspath(folder))
    if folder.name == FOLDER:
        _refuse_symlink(folder)
    return Path(os.path.realpath(folder))


def _refuse_symlink(path: Path) -> None:
    if path.is_symlink():
        raise DiscussError(f"{path} is a symlink, which is not followed; put the real one there")


_LONGEST_WAIT = 120.0  # seconds


class Busy(DiscussError):
    """Another process holds the lock."""

    exit_code = 1


@contextlib.contextmanager
def locked(
    folder: Path, name: str = "lock", *, wait: float = _LONGEST_WAIT, busy: str = ""
) -> Iterator[None]:
    """Hold one of a folder's locks. `busy` is the message for when waiting takes too long."""
    import locket

    path = _create_lock_file(output_folder(folder) / name)
    lock = locket.lock_file(str(path), timeout=wait, retry_period=0.01)
    try:
        lock.acquire()
    except locket.LockError:
        default = f"another discuss command is still working in {folder}; try again when it ends"
        raise Busy(busy or default) from None
    try:
        yield
    finally:
        lock.release()


def _create_lock_file(path: Path) -> Path:
    if path.is_symlink():
        raise OSError(f"{path} is a symlink, and is not followed")
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))
    return path


def output_folder(folder: Path) -> Path:
    """Choose where a file of ours goes: the history's folder, or else a private temporary one."""
    if folder.name == FOLDER:
        with contextlib.suppress(OSError):
            history = history_folder(folder)
            if os.access(history, os.W_OK):
                return history
    import tempfile

    owner = os.getuid() if hasattr(os, "getuid") else 0
    temporary = Path(tempfile.gettempdir(), f"discuss-{digest(f'{owner}{folder}')[:16]}")
    temporary.mkdir(mode=0o700, exist_ok=True)
    if temporary.is_symlink() or temporary.stat().st_uid != owner:
        raise OSError(f"{temporary} belongs to someone else; set TMPDIR to a folder of your own")
    return temporary


def history_folder(folder: Path) -> Path:
    """Make `.discuss/.history/`, which ignores itself. Raises OSError when it cannot."""
    history = folder / HISTORY
    if history.is_symlink():
        raise OSError(f"{HISTORY} is a symlink, and is not followed")
    gitignore = history / ".gitignore"
    if not os.path.lexists(gitignore) or not gitignore.lstat().st_size:
        history.mkdir(exist_ok=True)
        gitignore.write_bytes(b"*\n")
    return history
