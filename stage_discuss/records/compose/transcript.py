"""The whole discussion, as a page that can be committed beside its record."""

from pathlib import Path

from stage_discuss.markdown.footnotes import find_notes, with_notes_inline
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.records.compose.content import prose_for
from stage_discuss.store.snapshot import Snapshot


def with_footnotes_inline(discussion: Discussion) -> str:
    """The discussion's text. Every round numbers its footnotes from 1, so they would collide."""
    parts = [discussion.head, *(round_.text for round_ in discussion.rounds)]
    return "\n\n".join(with_notes_inline(part, find_notes(part)) for part in parts)


def transcript_text(snapshot: Snapshot, folder: Path) -> str:
    return prose_for(snapshot, folder).safe(with_footnotes_inline(snapshot.discussion)) + "\n"
