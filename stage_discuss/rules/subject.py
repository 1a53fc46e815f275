"""What the rules about a discussion's text are given."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stage_discuss.protocol.append_only import Baseline, Violation
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.standings import Trail


class Subject(NamedTuple):
    path: str  # from the repository root
    discussion: Discussion
    trails: Mapping[int, Trail]
    baseline: Baseline
    breaches: Sequence[Violation] = ()
    sections: Sequence[str] = ()  # those that the mode requires
    show_all: bool = False

    @property
    def sealed(self) -> int:
        """How many of the rounds can no longer change."""
        count = len(self.discussion.rounds)
        last = self.baseline.rounds.get(count)
        is_draft = self.discussion.is_open and not (last and last.sealed)
        return count - 1 if count and is_draft else count

    @property
    def advised(self) -> Sequence[Round]:
        """The rounds that get warnings: nobody can act on one about a sealed round."""
        return self.discussion.rounds[0 if self.show_all else self.sealed :]

    def command(self, name: str, options: str = "") -> str:
        return f"`discuss {name} {shlex.quote(self.path)} {options}".rstrip() + "`"

    def waive(self, rule: str, number: int) -> str:
        return self.command("waive", f"--rule {rule} --round {number} --reason TEXT")
