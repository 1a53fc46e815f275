"""Checking every discussion that was asked for, and collecting the findings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.operations.lint.cache import Cache, CheckedFile, environment_digest, input_digest
from stage_discuss.operations.lint.targets import Targets, committed_texts, find_targets
from stage_discuss.protocol import filenames
from stage_discuss.rules.rule import Finding
from stage_discuss.rules.surroundings import (
    BrokenCitation,
    NotIgnored,
    RecordLink,
    Surroundings,
    check_surroundings,
)
from stage_discuss.store import backup, files, git
from stage_discuss.store.history.log import read_raw
from stage_discuss.store.notices import notice_on, take_notices
from stage_discuss.store.workspace import FOLDER, Workspace, is_managed, linked_path, log_path


class Report(NamedTuple):
    findings: list[Finding]
    unreadable: list[str]  # why a discussion could not be checked
    remarks: list[str]
    roots: dict[str, Path]  # for each finding's path, the root that it is relative to


def lint(
    paths: Sequence[str | Path] = (),
    *,
    show_all: bool = False,
    fix: bool = False,
    base: str | None = None,
) -> Report:
    """Check the given files and folders; with none, every `.discuss/` in the repository."""
    report = Report([], [], [], {})
    for targets in find_targets(paths, report.remarks):
        _WorkspaceLint(targets, report, show_all=show_all, fix=fix, base=base).run()
    report.remarks.extend(take_notices())
    return report


class _WorkspaceLint:
    """One run of `lint` over the files of one workspace. It adds to a shared report."""

    def __init__(
        self, targets: Targets, report: Report, *, show_all: bool, fix: bool, base: str | None
    ) -> None:
        self.workspace = targets.workspace
        self.targets = targets
        self.report = report
        self.show_all = show_all
        self.fix = fix

        settings = self.workspace.settings
        environment = environment_digest(settings) if targets.names else ""
        folders = {path.parent for path in targets.names}
        self.caches = {folder: Cache(folder, environment) for folder in folders}
        # A cache is only ever written with valid settings, and its digest covers them.
        settings.known_valid = any(cache.entries for cache in self.caches.values())
        self.levels = settings.levels
        self.commits = committed_texts(targets, base)

    def run(self) -> None:
        if self.targets.names:
            self.workspace.notice_if_git_fails()
        checked = self._check_files()
        if self.fix:
            self.report.remarks.extend(_add_ignore_rules(self.workspace, checked))
        for path, surroundings in _gather_surroundings(self.targets, checked):
            name = self.targets.names[path]
            findings = checked[path].findings + check_surroundings(surroundings, name, self.levels)
            self.report.findings.extend(sorted(findings, key=lambda finding: finding.line))
            self.report.roots[name] = self.workspace.root

    def _check_files(self) -> dict[Path, CheckedFile]:
        """Check each file, report those that cannot be read, and save the caches."""
        checked = {}
        for path in self.targets.names:
            try:
                result = self._check(path)
            except DiscussError as error:
                if self._is_surely_a_discussion(path) or log_path(path).exists():
                    self.report.unreadable.append(str(error))
                continue
            if result.is_discussion:
                checked[path] = result
        for cache in self.caches.values():
            cache.save()
        return checked

    def _is_surely_a_discussion(self, path: Path) -> bool:
        return path in self.targets.named or filenames.ends_in_date(path.name)

    def _check(self, path: Path) -> CheckedFile:
        """Check one file, from the cache if none of its inputs has changed."""
        try:
            raw = files.read_bytes(path)
        except DiscussError:
            if not path.is_file():
                raise
            raw = b""  # reading it in full fails too, and says how to recover
        try:
            history = read_raw(log_path(path)) if is_managed(path) else b""
        except OSError:
            return self._check_anew(path, raw, b"")
        cached = self.caches[path.parent].get(path.name, self._key(path, raw, history))
        if cached and raw and not self.fix:
            return cached
        return self._check_anew(path, raw, history)

    def _check_anew(self, path: Path, raw: bytes, history: bytes) -> CheckedFile:
        """Parse and check one file, and cache the result if that is safe."""
        from stage_discuss.operations.lint.file import check_file, list_signers
        from stage_discuss.store import find, transaction

        cache = self.caches[path.parent]
        if not self._is_surely_a_discussion(path) and not find.is_discussion(path):
            result = CheckedFile([], [], is_discussion=False)
            cache.put(path.name, self._key(path, raw, history), result)
            return result

        if self.fix:
            snapshot = transaction.change(
                path, list_signers, workspace=self.workspace, commits=self.commits
            )
            if snapshot.raw != raw:
                self.report.remarks.append(f"Added the missing signers to {snapshot.name}.")
        else:
            snapshot = transaction.read_and_record(
                path, workspace=self.workspace, commits=self.commits
            )
        result = check_file(snapshot, show_all=self.show_all)
        log = snapshot.history.log
        if snapshot.raw is None or not log or not log.raw or log.problem:
            return result
        # A notice must be given again, and a backup that is behind must be tried again.
        if not notice_on(path) and not backup.is_behind(log.path, log.raw):
            cache.put(path.name, self._key(path, snapshot.raw, log.raw), result)
        return result

    def _key(self, path: Path, raw: bytes, history: bytes) -> str:
        name = self.targets.names[path]
        is_named = path in self.targets.named
        backup_stamp = backup.copy_stamp(log_path(path))
        options = (name, self.show_all, is_named, self.commits.base, backup_stamp)
        return input_digest(options, raw, history, self.commits.get(name))


def _add_ignore_rules(workspace: Workspace, paths: Iterable[Path]) -> list[str]:
    """Have git ignore the folders of these discussions, and say what was done."""
    if not _should_be_ignored(workspace):
        return []
    remarks = []
    for folder in {path.parent for path in paths if is_managed(path)}:
        if workspace.ignore_discussions(folder):
            remarks.append(f"Added {FOLDER}/ to .gitignore.")
    return remarks


def _should_be_ignored(workspace: Workspace) -> bool:
    settings = workspace.settings
    if not workspace.is_git or settings.track:
        return False
    return NotIgnored().level_in(settings.levels) != "off"


def _gather_surroundings(
    targets: Targets, checked: Mapping[Path, CheckedFile]
) -> Iterator[tuple[Path, Surroundings]]:
    """For each file, the facts outside its text that the rules ask about."""
    workspace = targets.workspace
    unignored = _wrongly_unignored(targets, checked)
    first_open: dict[tuple[Path, str], str] = {}  # from a folder and a topic to a file's name
    for path, result in checked.items():
        open_twin = ""
        if result.is_open:
            topic = (path.parent, filenames.topic_of(path.name))
            open_twin = first_open.get(topic, "")
            first_open.setdefault(topic, path.name)
        surroundings = Surroundings(
            file_name=path.name,
            open_twin=open_twin,
            should_be_ignored=path in unignored,
            is_tracked=path in unignored and workspace.is_tracked(path),
            missing_record=_missing_record(workspace, path, result.record),
            broken_citations=_broken_citations(workspace, path, result),
        )
        yield path, surroundings


def _wrongly_unignored(targets: Targets, paths: Iterable[Path]) -> set[Path]:
    names = {path: targets.names[path] for path in paths if is_managed(path)}
    if not names or not _should_be_ignored(targets.workspace):
        return set()
    ignored = git.ignored(targets.workspace.root, names.values())
    if ignored is None:
        return set()
    return {path for path, name in names.items() if name not in ignored}


def _missing_record(workspace: Workspace, path: Path, link: RecordLink | None) -> RecordLink | None:
    if link is None or "://" in link.target or linked_path(workspace, path, link.target):
        return None
    return link


def _broken_citations(
    workspace: Workspace, path: Path, result: CheckedFile
) -> list[BrokenCitation]:
    if not result.citations:
        return []
    from stage_discuss.evidence.broken import broken_citations
    from stage_discuss.protocol.citations import Citation
    from stage_discuss.store.sources import Sources

    citations = [Citation(*fields) for fields in result.citations]
    return list(broken_citations(Sources(workspace, path), citations))
