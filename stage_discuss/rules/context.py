"""What a rule about a discussion's text is given."""

from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.markdown.escaping import shell_word
from stage_discuss.protocol.append_only import Baseline, Violation
from stage_discuss.protocol.conflicts import Conflict, find_conflict
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round


class RuleContext(NamedTuple):
    """A discussion, its baseline, and the options that it is checked with."""

    path: str  # from the repository root
    discussion: Discussion
    baseline: Baseline
    violations: Sequence[Violation] = ()
    required_sections: Sequence[str] = ()  # by the discussion's mode
    show_all: bool = False
    base: str | None = None  # the `--base` that the baseline comes from
    is_new_reply: bool = False  # the last round comes through `add`, so no release ever passed it

    @property
    def conflict(self) -> Conflict | None:
        """The file's merge conflict, if any. Markers that were recorded in a round are text."""
        discussion = self.discussion
        if "<<<<<<<" not in discussion.text:
            return None
        conflict = find_conflict(discussion.lines, discussion.code_lines)
        if conflict is None:
            return None
        recorded = self.baseline.rounds.get(discussion.round_at(conflict.line))
        if recorded and "<<<<<<<" in recorded.text:
            return None
        return conflict

    @property
    def sealed_count(self) -> int:
        """How many of the rounds can no longer change."""
        count = len(self.discussion.rounds)
        last = self.baseline.rounds.get(count)
        if count == 0 or not self.discussion.is_open or (last and last.sealed):
            return count
        return count - 1

    @property
    def rounds_to_warn_about(self) -> Sequence[Round]:
        """The unsealed round, if there is one; with `show_all`, every round.

        Nobody can act on a warning about a sealed round, so it is shown only on request.
        """
        if self.show_all:
            return self.discussion.rounds
        return self.discussion.rounds[self.sealed_count :]

    def command(self, name: str, *options: str) -> str:
        """A command on this discussion, in backticks, for a message."""
        words = ["discuss", name, shell_word(self.path), *options]
        if self.base and name in ("restore", "waive"):
            words += ["--base", shell_word(self.base)]
        return f"`{' '.join(words)}`"

    def waive_command(self, rule: str, number: int) -> str:
        return self.command("waive", f"--rule {rule} --round {number} --reason TEXT")
