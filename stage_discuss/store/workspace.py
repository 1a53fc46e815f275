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
from stage_discuss.protocol import filenames
from stage_discuss.store import backup, files, git
from stage_discuss.store.programs import find_program
from stage_discuss.store.settings import SETTINGS_FILE, Settings

FOLDER = ".discuss"
HISTORY = ".history"
REFERENCES = "references"

GEMINI_IGNORE = ".geminiignore"

_GEMINI_RULES = (f"!{FOLDER}/", f"!**/{FOLDER}/*")  # against the line in `.gitignore`, and our own
_OWN_IGNORE_FILE = b"# Written by discuss, which removes it when `track = true` is set.\n/*\n"
_LOG_SUFFIX = ".jsonl"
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
        """The workspace that a file belongs to."""
        return cls.of_folder(path.parent)

    @classmethod
    def of_folder(cls, folder: Path) -> "Workspace":
        """The workspace that a folder belongs to. Outside git, the current one may hold it."""
        own = cls(folder)
        if own.is_git or (own.root / SETTINGS_FILE).exists():
            return own
        current = cls()
        is_too_wide = str(current.root) in (current.root.anchor, os.path.expanduser("~"))
        if is_too_wide or not folder.is_relative_to(current.root):
            return own
        return current

    def holding(self, path: Path) -> "Workspace":
        """A file's workspace: if it can be, this one, which need not ask git again."""
        own = Workspace.of(path)
        return self if own.root == self.root and path.parent in self.folders else own

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.root)

    def name(self, path: Path) -> str:
        """A path from the root, with forward slashes."""
        try:
            return path.relative_to(self.root).as_posix()
        except ValueError:
            return path.as_posix()

    @cached_property
    def _listing(self) -> git.Listing | None:
        """None when git cannot say."""
        return git.list_files(self.root) if self.is_git else None

    @cached_property
    def _discuss_files(self) -> dict[str, bool]:
        """Whether git tracks each file in a `.discuss/`."""
        found = self._listing.files(containing=FOLDER) if self._listing else {}
        return {name: found[name] for name in found if FOLDER in name.split("/")}

    def is_tracked(self, path: Path) -> bool:
        """Whether git tracks a file in a `.discuss/` folder."""
        return self._discuss_files.get(self.name(path), False)

    @property
    def lacks_a_tracked_file(self) -> bool:
        """Whether something in a `.discuss/` was deleted or renamed without telling git."""
        tracked = (name for name, is_tracked in self._discuss_files.items() if is_tracked)
        return any(not os.path.lexists(self.root / name) for name in tracked)

    @cached_property
    def folders(self) -> list[Path]:
        """Every `.discuss/`. One below an ignored folder is found only from inside that."""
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
        """The Markdown files in every `.discuss/`. Not all of them need be discussions."""
        return [path for folder in self.folders for path in markdown_files(folder)]

    @cached_property
    def deleted(self) -> list[Path]:
        """The discussions that have a history, but are no longer there."""
        found = []
        for folder in self.folders:
            if not folder.is_symlink():
                with contextlib.suppress(OSError):
                    found += _deleted_from(folder)
        if self.is_git:
            copies = backup.backup_root(self.root)
            for log in backup.histories_below(copies):
                path = _discussion_of(self.root / log)
                if not os.path.lexists(path) and not self._follow_component(copies / log, path):
                    found.append(path)
        return sorted({*found, *self.orphans})

    def _follow_component(self, copy: Path, old: Path) -> bool:
        """Move a backup after its history, if that has moved with its folder. True if it has."""
        if os.path.lexists(log_path(old)):
            return False
        with contextlib.suppress(OSError):
            for folder in self.folders:
                log = log_path(folder / old.name)
                if log.is_file() and log.read_bytes().startswith(backup.latest_history(copy)):
                    target = backup.backup_of(log)
                    with contextlib.suppress(OSError):
                        backup.move(copy, target or copy)
                        backup.keep_file(log, log.read_bytes())
                    return True
        return False

    @cached_property
    def orphans(self) -> dict[Path, Path]:
        """The backups of the discussions of removed worktrees, by the path that each gets here.

        Where its name is taken, it has the worktree's name in it too.
        """
        if not self.is_git:
            return {}
        orphans: dict[Path, Path] = {}
        for copies in backup.of_removed_worktrees(self.root):
            for log in backup.histories_below(copies):
                path = _discussion_of(self.root / log)
                if self.is_tracked(path):
                    continue
                if has_file_or_log(path) or path in orphans:
                    topic = filenames.topic_of(path.name)
                    path = path.with_name(
                        path.name.replace(topic, f"{topic}-{filenames.slug(copies.name)}", 1)
                    )
                if not has_file_or_log(path):
                    orphans[path] = copies / log
        return orphans

    def adopt_orphan(self, path: Path) -> None:
        """Take over the backup of a removed worktree's discussion, with its frozen references."""
        copy = self.orphans[path]
        target = backup.backup_of(log_path(path))
        assert target, "only a repository has worktrees"
        for bundle in copy.parent.parent.glob(f"{REFERENCES}/*"):
            backup.copy_files(
                bundle, target.parent.parent / REFERENCES / bundle.name, overwrite=False
            )
        backup.move(copy, target)

    @cached_property
    def lost(self) -> list[Path]:
        """The deleted discussions, without those that a commit or a checkout took away."""
        return [path for path in self.deleted if not self._was_removed_by_git(path)]

    def _was_removed_by_git(self, path: Path) -> bool:
        if not self.is_git or self.is_tracked(path):
            return False
        name = self.name(path)
        if self.ignores(path):  # spares searching every commit
            return bool(git.versions_on_branches(self.root, name))
        return git.was_ever_committed(self.root, name)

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
        """The source files, and those of submodules."""
        return [*self.source_files, *(git.submodule_files(self.root) if self.is_git else ())]

    @cached_property
    def sparse_files(self) -> set[str]:
        """The tracked files that a sparse checkout keeps off the disk."""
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
        """The source files that git tracks, with those of submodules; outside git, all of them."""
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
        """The files that git does not ignore; outside git, those that are not hidden."""
        if not self.is_git:
            return [self.name(path) for path in self._walk() if not path.name.startswith(".")]
        if self._listing is None:  # what git ignores is unknown
            return []
        return [name for name in self._listing.files() if name not in self._discuss_files]

    def _walk(self) -> Iterator[Path]:
        """Every file and every `.discuss/`, but nothing inside a hidden folder."""
        for folder, subfolders, names in os.walk(self.root):
            if FOLDER in subfolders:
                yield Path(folder, FOLDER)
            subfolders[:] = [
                name for name in subfolders if name[0] != "." and name not in _NEVER_SEARCHED
            ]
            yield from (Path(folder, name) for name in names)

    def ignores(self, path: Path) -> bool:
        """Whether git is known to ignore a file."""
        return self.is_git and bool(git.ignored(self.root, [self.name(path)]))

    def ignore_discussions(self, folder: Path) -> bool:
        """Have git ignore a `.discuss/`, unless `track` is set. True if `.gitignore` got a line."""
        if not self.is_git or self.settings.track:
            return False
        # Git calls a folder that ignores itself not ignored, so ask about a file in it.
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
        """Whether `.gitignore` has the line for `.discuss/` now, and lacks it at `HEAD`."""
        path = self.root / ".gitignore"
        if not self.is_git or not path.is_file() or not _has_ignore_line(files.read_bytes(path)):
            return False
        return not _has_ignore_line(git.read_blobs(self.root, "HEAD", [path.name]).get(path.name))

    def keep_own_ignore_file(self, folder: Path) -> None:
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
                and self.ignores(path)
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


def _discussion_of(log: Path) -> Path:
    return log.parent.parent / log.name.removesuffix(_LOG_SUFFIX)


def _root_outside_git(start: Path) -> Path:
    """The nearest folder with settings; else the nearest with a `.discuss/`; else `start`."""
    above = [start, *takewhile(lambda folder: not git.is_ceiling(str(folder)), start.parents)]
    for folder in above:
        if (folder / SETTINGS_FILE).exists():
            return folder
    for folder in above:
        if (folder / FOLDER).is_dir():
            return folder
    return start


def _deleted_from(folder: Path) -> list[Path]:
    present = set(os.listdir(folder))
    logs = sorted(name for name in os.listdir(folder / HISTORY) if name.endswith(_LOG_SUFFIX))
    names = [log.removesuffix(_LOG_SUFFIX) for log in logs]
    return [folder / name for name in names if name not in present]


def markdown_files(folder: Path) -> list[Path]:
    with files.errors_at(folder):
        names = sorted(os.listdir(folder))
    return [folder / name for name in names if name.lower().endswith(".md") and name[0] != "."]


def is_managed(path: Path) -> bool:
    """Whether a file is in a `.discuss/` folder, where its history can be kept."""
    return path.parent.name == FOLDER


def log_path(discussion: Path) -> Path:
    return discussion.parent.joinpath(HISTORY, discussion.name + _LOG_SUFFIX)


def has_log(discussion: Path) -> bool:
    """Whether a discussion has a history, or a backup of one."""
    copy = backup.backup_of(log_path(discussion))
    return os.path.lexists(log_path(discussion)) or (copy is not None and copy.exists())


def has_file_or_log(discussion: Path) -> bool:
    return os.path.lexists(discussion) or has_log(discussion)


def move_log(old: Path, new: Path) -> None:
    """Give the history of one discussion's name to another."""
    backup.bring_back_file(log_path(old))
    log_path(new).parent.mkdir(exist_ok=True)
    log_path(old).replace(log_path(new))
    source, target = backup.backup_of(log_path(old)), backup.backup_of(log_path(new))
    if source and target:
        with contextlib.suppress(OSError):
            backup.move(source, target)


def references_folder(folder: Path, bundle_id: str) -> Path | None:
    """Where the frozen references that a header names belong; None for an ID that cannot be one."""
    if len(bundle_id) != 16 or bundle_id.strip("0123456789abcdef"):
        return None
    bundle = folder / REFERENCES / bundle_id
    return bundle if files.is_inside(bundle, folder) else None


def component_of(discussion: Path) -> Path:
    """The folder that a discussion is about."""
    return discussion.parent.parent if is_managed(discussion) else discussion.parent


def linked_path(workspace: Workspace, discussion: Path, link: str) -> Path | None:
    """The file that a header's link means: from the discussion, its component, or the root."""
    target = unquote(link.partition("#")[0])
    if not target:
        return None
    for base in (discussion.parent, component_of(discussion), workspace.root):
        path = Path(os.path.normpath(base / target))
        if os.path.exists(path):
            return path
    return None


def locate(path: Path) -> Path:
    """The absolute path of a discussion. A symlink in or as `.discuss/` is never followed."""
    path = Path(os.path.abspath(path))
    if not is_managed(path):
        return Path(os.path.realpath(path))
    folder = locate_folder(path.parent)
    _refuse_symlink(path)
    return folder / path.name


def locate_folder(folder: Path) -> Path:
    """The real, absolute path of a folder. A `.discuss` that is a symlink is refused."""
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
    """Where a file of ours may go: the history's folder, or else a temporary one of the user's."""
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
