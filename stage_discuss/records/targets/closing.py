"""The comments that close a whole record: its files, who decided, and our marker."""

from pathlib import Path
from typing import NamedTuple

from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import one_line
from stage_discuss.records.compose import sources
from stage_discuss.records.compose.whole import WholeDraft
from stage_discuss.records.plan import Marker, Request
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.targets.supersede import Earlier
from stage_discuss.store.snapshot import Snapshot


class Closing(NamedTuple):
    """Writes the comments below a whole draft's text."""

    snapshot: Snapshot
    request: Request
    draft: WholeDraft
    earlier: Earlier

    def comments(self, transcript: Path) -> list[str]:
        """Return each comment as a line in the draft's markup, with the marker last."""
        lines = []
        if entries := sources.applies_to(self.snapshot, self.request):
            lines.append(f"applies to: {', '.join(entries)}")
        lines += [f"{verb}: {', '.join(names)}" for verb, names in self.unlinked().items()]
        if self.request.transcript:
            lines.append(f"transcript: {self.snapshot.workspace.name(transcript)}")
        source = sources.source_line(self.snapshot, self.request.status)
        lines.append(source[0].lower() + source[1:])
        lines.append(str(Marker.of(self.snapshot, self.request)))
        return [self.draft.markup.comment(escape_controls(one_line(line))) for line in lines]

    def unlinked(self) -> dict[str, list[str]]:
        """Return the earlier records that the text does not link to, by what it does to them."""
        relations = {"supersedes": self.earlier.superseded, "amends": self.earlier.amended}
        workspace = self.snapshot.workspace
        return {
            verb: names
            for verb, records in relations.items()
            if (names := [each.name(workspace) for each in records if not self._links_to(each)])
        }

    def _links_to(self, record: StoredRecord) -> bool:
        if record.anchor:
            return f"#{record.anchor}" in self.draft.text
        return record.short_name in self.draft.text
