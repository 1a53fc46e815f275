"""The repository, or plain folder, that a command works in."""

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.store import files, git
from stage_discuss.store.settings import Settings

FOLDER = ".discuss"
HISTORY = ".history"
_LOG = ".jsonl"
_SKIPPED = ("node_modules", "__pycache__", "venv")


class Workspace:
    """What is known about one root. It caches, so make a new one for each operation."""

    def __init__(self, start: Path | None = None) -> None:
        with files.naming("the current folder"):
            self.start = (start or Path.cwd()).resolve()
        above = [self.start, *self.start.parents]
        repository = git.repository_of(str(self.start))
        configured = (folder for folder in above if (folder / "discuss.toml").exists())
        used = (folder for folder in above if (folder / FOLDER).is_dir())
        self.is_git = repository is not None
        self.root = Path(repository or next(configured, None) or next(used, self.start))

    @classmethod
    def of(cls, path: Path) -> "Workspace":
        """The workspace of a file. Outside git that is the current one, if the file is in it."""
        own, here = cls(path.parent), cls()
        is_vast = str(here.root) in (here.root.anchor, os.path.expanduser("~"))
        has_its_own = own.is_git or (own.root / "discuss.toml").exists()
        return own if has_its_own or is_vast or not path.is_relative_to(here.root) else here

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.root)

    def name(self, path: Path) -> str:
        """A path from the root, with forward slashes."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    @cached_property
    def _listing(self) -> dict[str, bool] | None:
        return git.discuss_files(self.root) if self.is_git else None

    def is_tracked(self, path: Path) -> bool:
        return (self._listing or {}).get(self.name(path), False)

    @cached_property
    def folders(self) -> list[Path]:
        """Every `.discuss/`. One below an ignored folder is found only from inside that."""
        if self._listing is None:
            found = {path for path in self._walk() if path.name == FOLDER}
        else:
            heads = {
                f"/{name}/".partition(f"/{FOLDER}/")[0]
                for name in self._listing
                if f"/{FOLDER}/" in f"/{name}/"
            }
            found = {self.root / head.lstrip("/") / FOLDER for head in heads}
        above = [self.start, *self.start.parents]
        found |= {folder / FOLDER for folder in above if folder.is_relative_to(self.root)}
        return sorted(folder for folder in found if folder.is_dir())

    @cached_property
    def deleted(self) -> list[Path]:
        """The discussions that have a history, but are no longer there."""
        found = []
        for folder in self.folders:
            with contextlib.suppress(OSError):
                present = set(os.listdir(folder))
                logs = [name for name in os.listdir(folder / HISTORY) if name.endswith(_LOG)]
                names = (name.removesuffix(_LOG) for name in sorted(logs))
                found += [folder / name for name in names if name not in present]
        return [path for path in found if not path.parent.is_symlink()]

    @cached_property
    def sources(self) -> list[str]:
        """The files that git does not ignore; without git, those that are not hidden."""
        listed = git.visible_files(self.root) if self.is_git else None
        if listed is None:
            walked = () if self.is_git else self._walk()  # git is missing: ignore rules unknown
            listed = [self.name(path) for path in walked if not path.name.startswith(".")]
        return [name for name in listed if f"{FOLDER}/" not in name]

    def _walk(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self.root):
            if FOLDER in folders:
                yield Path(folder, FOLDER)
            folders[:] = [name for name in folders if name[0] != "." and name not in _SKIPPED]
            yield from (Path(folder, name) for name in names)

    def ignores(self, path: Path) -> bool | None:
        """Whether git ignores a file; None when git cannot say."""
        found = git.ignored(self.root, [self.name(path)]) if self.is_git else None
        return None if found is None else bool(found)

    def ignore_discussions(self, folder: Path) -> bool:
        """Have git ignore a `.discuss/`, unless it does or the settings say to track it."""
        probe = folder / "topic-2000-01-01.md"  # git calls a folder that ignores itself not ignored
        if not self.is_git or self.settings.track or self.ignores(probe):
            return False
        path = self.root / ".gitignore"
        if f"{FOLDER}/".encode() in (files.current(path) or b"").splitlines():
            return False
        files.append_lines(path, f"{FOLDER}/")
        return True


def is_managed(path: Path) -> bool:
    """Whether a file lies in a `.discuss/` folder, where its history can be kept."""
    return path.parent.name == FOLDER


def log_path(discussion: Path) -> Path:
    return discussion.parent / HISTORY / (discussion.name + _LOG)


def component_of(path: Path) -> Path:
    return path.parent.parent if is_managed(path) else path.parent


def record_path(workspace: Workspace, discussion: Path, link: str) -> Path | None:
    """The file that a header's link means: from the discussion, its component, or the root."""
    from urllib.parse import unquote

    target = unquote(link.partition("#")[0])
    bases = (discussion.parent, component_of(discussion), workspace.root) if target else ()
    paths = (Path(os.path.normpath(base / target)) for base in bases)
    return next(filter(os.path.exists, paths), None)


def locate(path: Path) -> Path:
    """An absolute path to a discussion. A symlink in or as `.discuss/` is never followed."""
    path = Path(os.path.abspath(path))
    if not is_managed(path):
        return Path(os.path.realpath(path))
    for link in (path.parent, path):
        if link.is_symlink():
            raise DiscussError(f"{link} is a symlink, and is not followed; put the real one there")
    return path.parent.resolve() / path.name


def markdown_files(folder: Path) -> list[Path]:
    with files.naming(folder):
        names = sorted(os.listdir(folder))
    return [folder / name for name in names if name.lower().endswith(".md") and name[0] != "."]
