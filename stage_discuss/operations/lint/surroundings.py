"""Looking at what lies around each discussion. None of this is cached."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from stage_discuss.operations.lint.cache import CheckedFile
from stage_discuss.operations.lint.targets import Targets
from stage_discuss.protocol import filenames
from stage_discuss.rules.surroundings import BrokenCitation, NotIgnored, RecordLink, Surroundings
from stage_discuss.store import git
from stage_discuss.store.workspace import FOLDER, Workspace, is_managed, linked_path


def gather_surroundings(
    targets: Targets, checked: Mapping[Path, CheckedFile]
) -> Iterator[tuple[Path, Surroundings]]:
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


def ignore_discussions(workspace: Workspace, paths: Iterable[Path]) -> list[str]:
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
