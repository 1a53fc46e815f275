"""Checking every discussion. This is the hook's path, so the parser is loaded only on need."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest
from stage_discuss.protocol import filenames
from stage_discuss.rules.place import Surroundings, check_place
from stage_discuss.rules.registry import Finding
from stage_discuss.store import files, git
from stage_discuss.store.cache import Cache, circumstances
from stage_discuss.store.history.log import read_raw
from stage_discuss.store.workspace import (
    FOLDER,
    Workspace,
    is_managed,
    locate,
    log_path,
    markdown_files,
    record_path,
)


class Report(NamedTuple):
    findings: list[Finding]
    unreadable: list[str]  # why a discussion could not be checked
    remarks: list[str]
    roots: dict[str, Path]  # for each finding's path, the root that it is from


class Summary(NamedTuple):
    """All that the rules about a file's surroundings need to know of its text."""

    findings: list[Any]
    is_open: bool
    record: tuple[int, str] | None  # the line and the link
    citations: list[Any]


def lint(
    paths: Sequence[str | Path] = (),
    *,
    show_all: bool = False,
    fix: bool = False,
    base: str | None = None,
) -> Report:
    """Check the given files and folders; with none, every `.discuss/` in the repository."""
    report = Report([], [], [], {})
    groups: dict[Path, tuple[Workspace, dict[Path, bool]]] = {}
    for workspace, found, is_named in _targets(paths, report):
        targets = groups.setdefault(workspace.root, (workspace, {}))[1]
        targets |= {path: is_named or targets.get(path, False) for path in found}
    for workspace, targets in groups.values():
        _Lint(workspace, targets, show_all, fix, report).run(base)
    return report


def _targets(
    paths: Sequence[str | Path], report: Report
) -> Iterator[tuple[Workspace, list[Path], bool]]:
    if not paths:
        workspace = Workspace()
        yield workspace, _files_in(workspace.folders, report), False
    for given in map(Path, paths):
        if given.is_dir():
            folder = locate(given / "x.md").parent
            workspace = Workspace.of(folder / "x.md")
            below = [other for other in workspace.folders if other.is_relative_to(folder)]
            below += [folder / FOLDER] * (folder / FOLDER).is_dir()
            alone = folder.name == FOLDER or (not below and folder != workspace.root)
            yield workspace, _files_in([folder] if alone else below, report), False
        else:
            from stage_discuss.store.find import find

            path = find(given)
            yield Workspace.of(path), [path], True


def _files_in(folders: Sequence[Path], report: Report) -> list[Path]:
    found = []
    for folder in folders:
        for path in [folder] if folder.is_symlink() else markdown_files(folder):
            if path.is_file() and not path.is_symlink():
                found.append(path)
            elif path == folder or filenames.ends_in_date(path.name):
                kind = "a symlink" if path.is_symlink() else "not a regular file"
                report.remarks.append(f"Warning: {path} is {kind}, so it was not checked.")
    return found


class _Lint:
    """One run over the files of one workspace. A target is true when the user named it."""

    def __init__(
        self,
        workspace: Workspace,
        targets: dict[Path, bool],
        show_all: bool,
        fix: bool,
        report: Report,
    ) -> None:
        self.workspace, self.targets, self.report = workspace, targets, report
        self.show_all, self.fix = show_all, fix
        self.names = {path: workspace.name(path) for path in targets}
        self.commits: dict[str, bytes] = {}

    def run(self, base: str | None) -> None:
        workspace, settings = self.workspace, self.workspace.settings
        stamp = circumstances(settings) if self.targets else ""
        caches = {folder: Cache(folder, stamp) for folder in {path.parent for path in self.targets}}
        settings.known_valid = any(cache.entries for cache in caches.values())
        levels = settings.levels
        self.commits = self._commits(base)
        summaries = {}
        for path in self.targets:
            try:
                if summary := self._summary(path, caches[path.parent]):
                    summaries[path] = summary
            except DiscussError as error:
                if (
                    self.targets[path]
                    or filenames.ends_in_date(path.name)
                    or log_path(path).exists()
                ):
                    self.report.unreadable.append(str(error))
        for cache in caches.values():
            cache.save()
        for path, place in self._surroundings(summaries):
            name = self.names[path]
            found = [Finding(*values) for values in summaries[path].findings]
            found += check_place(place, name, levels)
            self.report.findings.extend(sorted(found, key=lambda finding: finding.line))
            self.report.roots[name] = workspace.root

    def _commits(self, base: str | None) -> dict[str, bytes]:
        """The committed text of each file that git tracks."""
        workspace, root = self.workspace, self.workspace.root
        ref = git.fork_point(root, base) if base else "HEAD"
        tracked = [
            name
            for path, name in self.names.items()
            if not is_managed(path) or workspace.is_tracked(path)
        ]
        if not workspace.is_git or not tracked:
            return {}
        commits = git.blobs(root, ref, tracked)
        if new := [name for name in tracked if name not in commits]:
            renamed = {name: old for name, old in git.renames(root, ref).items() if name in new}
            before = git.blobs(root, ref, renamed.values())
            commits |= {name: before[old] for name, old in renamed.items() if old in before}
            # What only the branch has committed is new to the base, and held to nothing.
            commits = dict.fromkeys(git.blobs(root, "HEAD", new) if base else (), b"") | commits
        return commits

    def _key(self, path: Path, raw: bytes, history: bytes) -> str:
        commit = self.commits.get(self.names[path])
        parts = (self.names[path], self.show_all, self.targets[path], commit is None)
        return digest(repr((parts, digest(raw), digest(history), digest(commit or b""))))

    def _summary(self, path: Path, cache: Cache) -> Summary | None:
        raw = files.read_bytes(path)
        try:
            history = read_raw(log_path(path)) if is_managed(path) else b""
            known = None if self.fix else cache.get(path.name, self._key(path, raw, history))
        except OSError:
            history, known = b"", None
        if known is not None:
            return Summary(*known) if known else None
        from stage_discuss.operations.summary import summarise
        from stage_discuss.store.find import glance

        if not (self.targets[path] or filenames.ends_in_date(path.name) or glance(path)):
            cache.put(path.name, self._key(path, raw, history), ())
            return None
        state, values = summarise(path, self.workspace, self.commits, self.show_all, self.fix)
        self.report.remarks.extend(
            [f"Listed the signers of {state.name}."] * (self.fix and state.raw != raw)
        )
        summary, log = Summary(*values), state.history.log
        if state.raw is not None and log and log.raw and not log.problem:
            cache.put(path.name, self._key(path, state.raw, log.raw), summary)
        return summary

    def _surroundings(self, summaries: dict[Path, Summary]) -> Iterator[tuple[Path, Surroundings]]:
        exposed = self._exposed([path for path in summaries if is_managed(path)])
        first_open: dict[tuple[Path, str], str] = {}
        for path, summary in summaries.items():
            topic = (path.parent, filenames.topic_of(path.name))
            twin = first_open.setdefault(topic, path.name) if summary.is_open else path.name
            record = summary.record
            yield (
                path,
                Surroundings(
                    path.name,
                    twin="" if twin == path.name else twin,
                    git_would_track=path in exposed,
                    is_tracked=path in exposed and self.workspace.is_tracked(path),
                    missing_record=record
                    if record and _is_missing(self.workspace, path, record[1])
                    else None,
                    broken_citations=self._broken(path, summary),
                ),
            )

    def _exposed(self, paths: list[Path]) -> set[Path]:
        """Those of the discussions that git does not ignore, and should."""
        workspace = self.workspace
        wanted = (
            workspace.settings.levels.get("not-ignored") != "off" and not workspace.settings.track
        )
        if not (paths and wanted and workspace.is_git):
            return set()
        for folder in {path.parent for path in paths} if self.fix else ():
            if workspace.ignore_discussions(folder):
                self.report.remarks.append(f"Added {FOLDER}/ to .gitignore.")
        ignored = git.ignored(workspace.root, [self.names[path] for path in paths])
        return {path for path in paths if ignored is not None and self.names[path] not in ignored}

    def _broken(self, path: Path, summary: Summary) -> list[tuple[int, str]]:
        if not summary.citations:
            return []
        from stage_discuss.protocol.citations import Citation
        from stage_discuss.store.sources import Sources

        return list(Sources(self.workspace, path).broken(Citation(*c) for c in summary.citations))


def _is_missing(workspace: Workspace, path: Path, link: str) -> bool:
    return "://" not in link and record_path(workspace, path, link) is None
