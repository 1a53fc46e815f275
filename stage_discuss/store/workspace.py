"""The repository, or plain folder, that a command works in, and where its files belong."""

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.store import backup, files, git
from stage_discuss.store.notices import set_notice
from stage_discuss.store.programs import find_program
from stage_discuss.store.settings import SETTINGS_FILE, Settings

FOLDER = ".discuss"
HISTORY = ".history"
REFERENCES = "references"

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
    def _git_listing(self) -> dict[str, bool] | None:
        """Whether git tracks each file in a `.discuss/`; None when git cannot say."""
        return git.discuss_files(self.root) if self.is_git else None

    def is_tracked(self, path: Path) -> bool:
        """Whether git tracks a file in a `.discuss/` folder."""
        return (self._git_listing or {}).get(self.name(path), False)

    @property
    def lacks_a_tracked_file(self) -> bool:
        """Whether something in a `.discuss/` was deleted or renamed without telling git."""
        listing = self._git_listing or {}
        return any(not os.path.lexists(self.root / name) for name in listing if listing[name])

    @cached_property
    def folders(self) -> list[Path]:
        """Every `.discuss/`. One below an ignored folder is found only from inside that."""
        found = self._folders_below_root()
        for folder in (self.start, *self.start.parents):
            if folder.is_relative_to(self.root):
                found.add(folder / FOLDER)
        return sorted(folder for folder in found if folder.is_dir())

    def _folders_below_root(self) -> set[Path]:
        if self._git_listing is None:
            return {path for path in self._walk() if path.name == FOLDER}
        components = set()
        for name in self._git_listing:
            component, is_inside, _ = f"/{name}/".partition(f"/{FOLDER}/")
            if is_inside:
                components.add(component.lstrip("/"))
        return {self.root / component / FOLDER for component in components}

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
            for history in copies.glob(f"**/{FOLDER}/{HISTORY}"):
                folder = self.root / history.parent.relative_to(copies)
                names = (
                    log.name.removesuffix(_LOG_SUFFIX) for log in history.glob(f"*{_LOG_SUFFIX}")
                )
                found += [folder / name for name in names if not os.path.lexists(folder / name)]
        return sorted(set(found))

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
    def shareable_files(self) -> set[str]:
        """The files whose content a model may ask for: those tracked, or outside git not hidden."""
        if not self.is_git:
            return set(self.source_files)
        return set(git.tracked_files(self.root)).intersection(self.citable_files)

    @cached_property
    def source_files(self) -> list[str]:
        """The files that git does not ignore; outside git, those that are not hidden."""
        if self.is_git:
            names = git.unignored_files(self.root) or []  # without git, what it ignores is unknown
        else:
            names = [self.name(path) for path in self._walk() if not path.name.startswith(".")]
        return [name for name in names if FOLDER not in name.split("/")[:-1]]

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
        """Add `.discuss/` to `.gitignore` if it is needed. True when it was added."""
        if not self.is_git or self.settings.track:
            return False
        # Git calls a folder that ignores itself not ignored, so ask about a file in it.
        if self.ignores(folder / "topic-2000-01-01.md"):
            return False
        gitignore = self.root / ".gitignore"
        rule = f"{FOLDER}/"
        if rule.encode() in (files.read_if_exists(gitignore) or b"").splitlines():
            return False
        files.append_lines(gitignore, rule)
        return True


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
    return discussion.parent / HISTORY / (discussion.name + _LOG_SUFFIX)


def has_log(discussion: Path) -> bool:
    """Whether a discussion has a history, or a backup of one."""
    copy = backup.backup_of(log_path(discussion))
    return os.path.lexists(log_path(discussion)) or (copy is not None and copy.exists())


def move_log(old: Path, new: Path) -> None:
    """Give the history of one discussion's name to another."""
    backup.bring_back_file(log_path(old))
    log_path(new).parent.mkdir(exist_ok=True)
    log_path(old).replace(log_path(new))
    backup.move_file(log_path(old), log_path(new))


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
    from urllib.parse import unquote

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
