"""Rules about a discussion's surroundings, which can change while its text does not."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from stage_discuss.protocol import filenames
from stage_discuss.rules.registry import RULES, Fault, Finding


class Surroundings(NamedTuple):
    name: str
    twin: str = ""  # another open file on the same topic
    git_would_track: bool = False
    is_tracked: bool = False
    missing_record: tuple[int, str] | None = None  # the line and the link
    broken_citations: Sequence[tuple[int, str]] = ()  # the line and what is wrong


def check_place(place: Surroundings, path: str, levels: Mapping[str, str]) -> list[Finding]:
    rules = [rule for rule in RULES.values() if rule.module == "place"]
    return [finding for rule in rules for finding in rule.findings(place, path, levels)]


def broken_link(place: Surroundings) -> Iterator[Fault]:
    """The promoted record is not there. It may be on another branch.

    Bad:
        - Promoted to: ../DESING.md
    Good:
        - Promoted to: ../DESIGN.md
    """
    if place.missing_record:
        line, link = place.missing_record
        fix = "It may be on another branch; if it moved, correct the link."
        yield Fault(line, f"The record {link} is not there.", fix)


def broken_evidence(place: Surroundings) -> Iterator[Fault]:
    """A cited file or line that does not exist. A path that fits several files is let be.

    Bad:
        ### New points
        - P2: The key holds no version. — evidence: src/cache.py:4100
    Good:
        ### New points
        - P2: The key holds no version. — evidence: src/cache.py:41
    """
    for line, problem in place.broken_citations:
        yield Fault(line, problem, "Correct the citation, or mark it `unverified — presumed`.")


def not_ignored(place: Surroundings) -> Iterator[Fault]:
    """A discussion in `.discuss/` that git would track, unless the settings say `track = true`.

    Bad:
        (no rule in .gitignore)
    Good:
        (in .gitignore)
        .discuss/
    """
    keep = "to keep discussions in git, set `track = true` in discuss.toml."
    if place.is_tracked:
        yield Fault(0, "Git tracks this discussion.", f"`git rm --cached` stops that; {keep}")
    elif place.git_would_track:
        yield Fault(0, "Git does not ignore this discussion.", f"Run `discuss lint --fix`; {keep}")


def file_name(place: Surroundings) -> Iterator[Fault]:
    """A name that is not `<topic>-YYYY-MM-DD.md`; two open files on one topic.

    Bad:
        (the file .discuss/cache.md)
    Good:
        (the file .discuss/cache-2026-03-02.md)
    """
    if not filenames.is_standard(place.name):
        fix = "Rename it; its history will follow."
        yield Fault(0, "The file's name is not `<topic>-YYYY-MM-DD.md`.", fix)
    if place.twin:
        fix = "Go on in one, and `discuss close` the other."
        yield Fault(0, f"{place.twin} is open on the same topic.", fix)
