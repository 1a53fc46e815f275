"""A record's last comment, by which a second run of `promote` knows what the first one wrote."""

from typing import NamedTuple

from stage_discuss.markdown.text import digest, one_line
from stage_discuss.records.markup import MARKER_WORDS
from stage_discuss.sealing.baseline import fingerprint
from stage_discuss.store.snapshot import Snapshot


class RecordMarker(NamedTuple):
    """Makes the comment `promoted by discuss: <discussion>-<decision>`, of two digests.

    Stored records hold those digests, so what goes into them must never change.
    """

    discussion_digest: str
    rulings: str  # those that this promotion adds as the user's round; empty if it adds none

    @classmethod
    def of(cls, snapshot: Snapshot, rulings: str) -> "RecordMarker":
        discussion = snapshot.unmasked or snapshot.discussion
        # The user's round has today's date, and a second run may come on another day.
        rounds = discussion.rounds[:-1] if rulings else discussion.rounds
        reopenings = len(discussion.header.all("earlier record"))
        round_digests = [fingerprint(round_.text) for round_ in rounds]
        return cls(digest(repr([snapshot.path.name, reopenings, *round_digests]))[:12], rulings)

    @classmethod
    def before_reopening(cls, snapshot: Snapshot) -> list["RecordMarker"]:
        """List the markers that the discussion's last record may have, one for each round."""
        discussion = snapshot.unmasked or snapshot.discussion
        reopenings = len(discussion.header.all("earlier record")) - 1
        round_digests = [fingerprint(round_.text) for round_ in discussion.rounds]
        return [
            cls(digest(repr([snapshot.path.name, reopenings, *round_digests[:count]]))[:12], "")
            for count in range(len(round_digests) + 1)
        ]

    @property
    def opening(self) -> str:
        """Return the start of the comment, which is the same whatever is decided."""
        return f"{MARKER_WORDS}: {self.discussion_digest}-"

    def comment(self, status: str, decision: str) -> str:
        """Write the whole comment. `decision` is the draft's text, or else the user's words."""
        return self.opening + digest(f"{status} {one_line(decision)}{self.rulings}")[:8]
