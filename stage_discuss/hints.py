"""Command lines to suggest to the user."""

from pathlib import Path

from stage_discuss.markdown.escaping import shell_word
from stage_discuss.protocol import filenames
from stage_discuss.sealing.deleted import deleted_discussions
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace


def command_line(snapshot: Snapshot, name: str, *options: str) -> str:
    """Spell a command on this discussion, as in `discuss status cache`."""
    return " ".join(["discuss", name, _file_argument(snapshot.workspace, snapshot.path), *options])


def _file_argument(workspace: Workspace, path: Path) -> str:
    """Use the topic if it means only this discussion, and else its path, quoted for a shell."""
    topic = filenames.topic_of(path.name)
    same_topic = [
        other
        for other in workspace.markdown_files() + deleted_discussions(workspace)
        if topic in other.name.lower() and filenames.topic_of(other.name) == topic
    ]
    needs_no_quotes = topic == filenames.slug(topic)
    if same_topic == [path] and needs_no_quotes:
        return topic
    return shell_word(workspace.name(path))
