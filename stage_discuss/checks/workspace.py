"""Checking the discussions below one root. A file that was clean is not parsed again."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import stage_discuss
from stage_discuss.checks import transaction
from stage_discuss.checks.engine import (
    RULES,
    check_surroundings,
    find_doubts,
    levels_of,
    lint_discussion,
    lint_of,
)
from stage_discuss.checks.findings import Finding, Report
from stage_discuss.checks.rule import Surroundings
from stage_discuss.errors import DiscussError, notice_on
from stage_discuss.evidence.citations import Sources, broken_citations
from stage_discuss.markdown.text import digest
from stage_discuss.protocol import edits, filenames
from stage_discuss.protocol.citations import Citation, citations_in
from stage_discuss.protocol.participants import Participant, near_duplicate
from stage_discuss.store import backup, files, git
from stage_discuss.store.find import is_discussion
from stage_discuss.store.history import read_log
from stage_discuss.store.renames import committed_texts
from stage_discuss.store.settings import Settings
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import (
    FOLDER,
    HISTORY,
    Workspace,
    is_managed,
    linked_path,
    log_path,
)


class _Facts(NamedTuple):
    """What the rules about a file's surroundings need of its text. The cache keeps it."""

    is_open: bool
    record: tuple[int, str] | None  # the line and the target of its link to a record
    citations: list[tuple[str, int, int, int]]


def lint_workspace(
    workspace: Workspace,
    is_named: dict[Path, bool],
    report: Report,
    *,
    show_all: bool,
    fix: bool,
    base: str | None,
) -> None:
    """Add to the report. `is_named` has each file, and whether the user named it by itself."""
    settings = workspace.settings
    folder_of = {path: path.parent for path in is_named}
    caches = {folder: _Cache(folder, settings) for folder in set(folder_of.values())}
    # A cache is only ever written with valid settings, and its checksum covers them.
    settings.known_valid = any(cache.entries for cache in caches.values())
    levels = levels_of(settings)
    commits = committed_texts(workspace, is_named, base)
    if is_named:
        workspace.notice_if_git_fails()

    names = {path: workspace.name(path) for path in is_named}
    checked: dict[Path, tuple[list[Finding], _Facts]] = {}
    for path, named in is_named.items():
        cache = caches[folder_of[path]]
        options = (names[path], show_all, base, commits.get(names[path]))
        if not fix and (facts := cache.get(path, options)):
            checked[path] = [], facts
            continue
        if not named and not is_discussion(path):
            continue
        try:
            action = (lambda each: _list_signers(each, report)) if fix else (lambda each: each)
            snapshot = transaction.change(path, action, workspace=workspace, commits=commits)
        except DiscussError as error:
            report.unreadable.append(str(error))
            continue
        checked[path] = findings, facts = _check_text(snapshot, show_all)
        log = snapshot.history.log
        if not findings and not notice_on(path) and log and snapshot.raw:
            cache.put(path, options, snapshot.raw, log.raw, facts)
    for folder, cache in caches.items():
        cache.save()
        workspace.keep_own_ignore_file(folder)

    managed = {names[path]: path for path in checked if is_managed(path)}
    unignored: set[Path] = set()
    if (
        managed
        and workspace.is_git
        and not settings.track
        and RULES["not-ignored"].level_in(levels) != "off"
    ):
        if fix:
            for folder in {path.parent for path in managed.values()}:
                if workspace.ignore_discussions(folder):
                    report.remarks.append(f"Added {FOLDER}/ to .gitignore.")
        if (ignored := git.ignored(workspace.root, managed)) is not None:
            unignored = {path for name, path in managed.items() if name not in ignored}

    sources = {folder_of[path]: Sources(workspace, path) for path in checked}
    first_open: dict[tuple[Path, str], str] = {}  # from a folder and a topic to a file's name
    for path, (findings, facts) in checked.items():
        topic = folder_of[path], filenames.topic_of(path.name)
        twin = first_open.setdefault(topic, path.name) if facts.is_open else path.name
        link = facts.record[1] if facts.record else ""
        citations = [Citation(*fields) for fields in facts.citations]
        surroundings = Surroundings(
            file_name=path.name,
            open_twin="" if twin == path.name else twin,
            should_be_ignored=path in unignored,
            is_tracked=path in unignored and workspace.is_tracked(path),
            missing_record=None
            if "://" in link or linked_path(workspace, path, link)
            else facts.record,
            broken_citations=list(broken_citations(sources[folder_of[path]], citations)),
        )
        name = names[path]
        findings = findings + check_surroundings(surroundings, name, levels)
        report.findings.extend(sorted(findings, key=lambda finding: finding.line))
        report.roots[name] = workspace.root


def _check_text(snapshot: Snapshot, show_all: bool) -> tuple[list[Finding], _Facts]:
    discussion = snapshot.discussion
    header = discussion.header
    result = lint_of(snapshot)
    if show_all:
        result = lint_discussion(
            result.context._replace(show_all=True), levels_of(snapshot.settings)
        )

    citations = []
    if discussion.context and (show_all or snapshot.sealed_count == 0):
        citations += citations_in(discussion, discussion.context)
    waived = {waiver.round for waiver in header.waivers if waiver.rule == "broken-evidence"}
    for round_ in () if snapshot.violations else result.context.rounds_to_warn_about:
        if round_.number not in waived:
            citations += citations_in(discussion, round_)
    record = None
    if header.status == "settled" and header.record:
        record = (header.all("promoted to") or header.all("status"))[0].start, header.record
    return [*find_doubts(snapshot), *result.findings], _Facts(
        discussion.is_open, record, [*citations]
    )


def _list_signers(snapshot: Snapshot, report: Report) -> Snapshot:
    """Add the missing signers to the header, but never one who may be a listed one misspelled."""
    if not any(each.rule == "unlisted-participant" for each in lint_of(snapshot).findings):
        return snapshot
    discussion = snapshot.discussion
    listed = [who for who in discussion.participants if who in discussion.listed]
    new: list[Participant] = []
    for who in discussion.participants:
        if who not in listed and not near_duplicate(who, listed + new):
            new.append(who)
    if not new:
        return snapshot
    saved = transaction.save(
        snapshot, snapshot.with_edits(*edits.list_participants(discussion, new))
    )
    report.remarks.append(f"Added the missing signers to {snapshot.name}.")
    return saved


class _Cache:
    """The files of one folder that were clean. It can save time, and can never change a result.

    A file's key is a digest of its text, its history and its commit. The checksum of the whole
    covers the settings, the modes and this package's code. A damaged cache is just empty.
    """

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.path = folder / HISTORY / "lint-cache"
        self.copies = backup.backup_of(folder / HISTORY)
        self.entries: dict[str, Any] = {}  # from a file's name to its key and its facts
        self.has_changed = False
        package = Path(stage_discuss.__file__).parent
        code_times = sorted(  # two installs may share a version
            entry.stat().st_mtime_ns
            for each in ("markdown", "protocol", "store", "checks")
            for entry in os.scandir(package / each)
            if entry.name.endswith(".py")
        )
        modes = [
            path for each in settings.folders for path in each.glob("modes/*.md") if path.is_file()
        ]
        self.environment = repr(
            (
                stage_discuss.__version__,
                code_times,
                settings.raw,
                [(path, path.read_bytes()) for path in sorted(modes)],
            )
        ).encode(errors="replace")
        with contextlib.suppress(OSError):
            if folder.name == FOLDER and self.path.is_file():
                checksum, _, data = self.path.read_bytes().partition(b"\n")
                if checksum == digest(self.environment + data).encode():
                    self.entries = json.loads(data)

    def get(self, path: Path, options: object) -> _Facts | None:
        """A file's facts, if it was clean with these very inputs and its backup is up to date."""
        if path.name not in self.entries:
            return None
        key, facts = self.entries[path.name]
        log = log_path(path)
        try:
            history = read_log(log)
            is_same = key == _key(options, files.read_bytes(path), history)
        except (OSError, DiscussError):
            return None
        copy = self.copies / log.name if self.copies else None
        return _Facts(*facts) if is_same and not backup.is_behind(copy, history) else None

    def put(self, path: Path, options: object, raw: bytes, history: bytes, facts: _Facts) -> None:
        self.entries[path.name] = _key(options, raw, history), facts
        self.has_changed = True

    def save(self) -> None:
        if not self.has_changed or os.path.islink(self.path.parent):
            return
        data = json.dumps(self.entries).encode()
        with contextlib.suppress(OSError):
            self.path.unlink(missing_ok=True)
            with self.path.open("xb") as file:
                file.write(digest(self.environment + data).encode() + b"\n" + data)


def _key(options: object, raw: bytes, history: bytes) -> str:
    return digest(repr((options, digest(raw), digest(history))))
