"""Checking the discussions below one root. An unchanged file without errors is not parsed again."""

from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from stage_discuss.checks.cache import Checked, FileFacts, LintCache
from stage_discuss.checks.engine import (
    RULES,
    check_surroundings,
    find_doubts,
    levels_of,
    lint_discussion,
    lint_of,
)
from stage_discuss.checks.findings import Report
from stage_discuss.checks.rule import Surroundings
from stage_discuss.errors import DiscussError, notice_on
from stage_discuss.evidence.citations import Sources, broken_citations
from stage_discuss.protocol import edits, filenames
from stage_discuss.protocol.citations import Citation, citations_in
from stage_discuss.protocol.participants import Participant, near_duplicate
from stage_discuss.sealing import transaction
from stage_discuss.sealing.renames import committed_texts
from stage_discuss.store import git
from stage_discuss.store.find import is_discussion
from stage_discuss.store.revisions import Commits
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import (
    FOLDER,
    Workspace,
    is_managed,
    linked_path,
)


class LintOptions(NamedTuple):
    show_all: bool
    fix: bool
    base: str | None


def lint_workspace(
    workspace: Workspace, paths: dict[Path, bool], report: Report, options: LintOptions
) -> None:
    """Add to the report. `paths` says of each file whether the user named it."""
    settings = workspace.settings
    caches = {folder: LintCache(folder, settings) for folder in {path.parent for path in paths}}
    # A cache is only ever written with valid settings, and its checksum covers them.
    settings.known_valid = any(cache.entries for cache in caches.values())
    levels = levels_of(settings)
    commits = committed_texts(workspace, paths, options.base)
    if paths:
        workspace.notice_if_git_fails()

    checked = {}
    for path, is_named in paths.items():
        if result := _check_file(
            workspace, path, is_named, caches[path.parent], commits, report, options
        ):
            checked[path] = result
    for folder, cache in caches.items():
        cache.save()
        workspace.keep_own_ignore_file(folder)

    unignored: set[Path] = set()
    if workspace.is_git and not settings.track and RULES["not-ignored"].level_in(levels) != "off":
        unignored = _find_unignored(workspace, checked, report, options.fix)
    for path, surroundings in _surroundings(workspace, checked, unignored):
        name = workspace.name(path)
        findings = checked[path].findings + check_surroundings(surroundings, name, levels)
        report.findings.extend(sorted(findings, key=lambda finding: finding.line))
        report.roots[name] = workspace.root


def _check_file(
    workspace: Workspace,
    path: Path,
    is_named: bool,
    cache: LintCache,
    commits: Commits,
    report: Report,
    options: LintOptions,
) -> Checked | None:
    """Check one file's text, unless the cache knows it. None if it is no readable discussion."""
    name = workspace.name(path)
    inputs = (name, options.show_all, options.base, commits.get(name))
    if not options.fix and (checked := cache.get(path, inputs)):
        return checked
    if not is_named and not is_discussion(path):
        return None

    def fix(snapshot: Snapshot) -> Snapshot:
        return _list_signers(snapshot, report) if options.fix else snapshot

    try:
        snapshot = transaction.change(path, fix, workspace=workspace, commits=commits)
    except DiscussError as error:
        report.unreadable.append(str(error))
        return None
    checked = _check_text(snapshot, options.show_all)
    # A doubt rests on more than the key holds, such as git's branches or a file's permissions.
    if doubts := list(find_doubts(snapshot)):
        return checked._replace(findings=doubts + checked.findings)
    has_error = any(finding.is_error for finding in checked.findings)
    log = snapshot.history.log
    if not has_error and not notice_on(path) and log and snapshot.raw:
        cache.put(path, inputs, snapshot.raw, log.raw, checked)
    return checked


def _find_unignored(
    workspace: Workspace, paths: Iterable[Path], report: Report, fix: bool
) -> set[Path]:
    """Find the discussions that git would commit. With `fix`, have it ignore them first."""
    managed = {workspace.name(path): path for path in paths if is_managed(path)}
    if fix:
        for folder in {path.parent for path in managed.values()}:
            if workspace.ignore_discussions(folder):
                report.remarks.append(f"Added {FOLDER}/ to .gitignore.")
    ignored = git.ignored(workspace.root, managed) if managed else None
    if ignored is None:
        return set()
    return {path for name, path in managed.items() if name not in ignored}


def _surroundings(
    workspace: Workspace, checked: Mapping[Path, Checked], unignored: Container[Path]
) -> Iterator[tuple[Path, Surroundings]]:
    """Gather what lies outside each file's text, and so cannot be cached."""
    sources = {path.parent: Sources(workspace, path) for path in checked}
    first_open: dict[tuple[Path, str], str] = {}  # from a folder and a topic to a file's name
    for path, (_, facts) in checked.items():
        topic = path.parent, filenames.topic_of(path.name)
        first = first_open.setdefault(topic, path.name) if facts.is_open else path.name
        link = facts.record[1] if facts.record else ""
        has_record = "://" in link or linked_path(workspace, path, link)
        citations = [Citation(*fields) for fields in facts.citations]
        surroundings = Surroundings(
            file_name=path.name,
            open_twin="" if first == path.name else first,
            is_unignored=path in unignored,
            is_tracked=path in unignored and workspace.is_tracked(path),
            missing_record=None if has_record else facts.record,
            broken_citations=list(broken_citations(sources[path.parent], citations)),
        )
        yield path, surroundings


def _check_text(snapshot: Snapshot, show_all: bool) -> Checked:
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
    return Checked(result.findings, FileFacts(discussion.is_open, record, [*citations]))


def _list_signers(snapshot: Snapshot, report: Report) -> Snapshot:
    """Add the missing signers to the header. Skip what looks like a misspelled listed name."""
    if not any(finding.rule == "unlisted-participant" for finding in lint_of(snapshot).findings):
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
        snapshot, snapshot.with_edits(*edits.add_participants(discussion, new))
    )
    report.remarks.append(f"Added the missing signers to {snapshot.name}.")
    return saved
