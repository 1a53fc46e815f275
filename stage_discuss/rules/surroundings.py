"""Rules about a discussion's surroundings, which can change while its text does not.

The hook runs these at every commit, so this module must not import the parser.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.protocol import filenames
from stage_discuss.rules.rule import Fault, Finding, Levels, Rule


class RecordLink(NamedTuple):
    line: int
    target: str


class BrokenCitation(NamedTuple):
    line: int
    problem: str


class Surroundings(NamedTuple):
    """The facts about the files around a discussion, which the caller has looked up."""

    file_name: str
    open_twin: str = ""  # another open file on the same topic
    should_be_ignored: bool = False  # by git, and it is not
    is_tracked: bool = False
    missing_record: RecordLink | None = None
    broken_citations: Sequence[BrokenCitation] = ()


class SurroundingsRule(Rule[Surroundings]):
    """A rule about the files around a discussion."""


def check_surroundings(surroundings: Surroundings, path: str, levels: Levels) -> list[Finding]:
    """Run every rule about a discussion's surroundings."""
    findings = []
    for rule in SurroundingsRule.__subclasses__():
        findings += rule().findings(surroundings, path, levels)
    return findings


class BrokenLink(SurroundingsRule):
    """The record that a settled discussion links to does not exist. It may be on another branch.

    Bad:
        - Promoted to: ../DESING.md
    Good:
        - Promoted to: ../DESIGN.md
    """

    name = "broken-link"
    level = "warning"
    waivable = False

    def check(self, surroundings: Surroundings) -> Iterator[Fault]:
        if link := surroundings.missing_record:
            fix = "It may be on another branch. If it moved, correct the link."
            yield Fault(link.line, f"The record {link.target} was not found.", fix)


class BrokenEvidence(SurroundingsRule):
    """A cited file or line does not exist. A path that matches several files is not reported.

    Bad:
        ### New points
        - P2: The key holds no version. — evidence: src/cache.py:4100
    Good:
        ### New points
        - P2: The key holds no version. — evidence: src/cache.py:41
    """

    name = "broken-evidence"
    level = "warning"

    def check(self, surroundings: Surroundings) -> Iterator[Fault]:
        for line, problem in surroundings.broken_citations:
            yield Fault(line, problem, "Correct the citation, or mark it `unverified — presumed`.")


class NotIgnored(SurroundingsRule):
    """Git does not ignore a discussion in `.discuss/`, and the settings lack `track = true`.

    Bad:
        (no rule in .gitignore)
    Good:
        (in .gitignore)
        .discuss/
    """

    name = "not-ignored"
    level = "warning"
    waivable = False
    fixable = True

    def check(self, surroundings: Surroundings) -> Iterator[Fault]:
        if not surroundings.should_be_ignored:
            return
        or_track = "To keep discussions in git, set `track = true` in discuss.toml."
        if surroundings.is_tracked:
            fix = f"Run `git rm --cached` on it. {or_track}"
            yield Fault(0, "Git tracks this discussion.", fix)
        else:
            fix = f"Run `discuss lint --fix`. {or_track}"
            yield Fault(0, "Git does not ignore this discussion.", fix)


class FileName(SurroundingsRule):
    """The file is not named `<topic>-YYYY-MM-DD.md`, or another file is open on its topic.

    Bad:
        (the file .discuss/cache.md)
    Good:
        (the file .discuss/cache-2026-03-02.md)
    """

    name = "file-name"
    level = "warning"
    waivable = False

    def check(self, surroundings: Surroundings) -> Iterator[Fault]:
        if not filenames.is_standard(surroundings.file_name):
            fix = "Rename it. It keeps its history."
            yield Fault(0, "The file's name is not `<topic>-YYYY-MM-DD.md`.", fix)
        if surroundings.open_twin:
            fix = "Continue in one of them, and end the other with `discuss close`."
            yield Fault(0, f"{surroundings.open_twin} is open on the same topic.", fix)
