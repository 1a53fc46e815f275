"""What `add` asks of a reviewer's round, beyond the rules that `lint` checks."""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.checks.findings import Finding
from stage_discuss.markdown.lists import read_marker, strip_marker
from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.entries import says_nothing
from stage_discuss.protocol.headings import section_name
from stage_discuss.protocol.model import Round, id_list
from stage_discuss.protocol.questions import (
    NO_FINDINGS,
    prose_of,
    says_no_findings,
    unanswered_messages,
)
from stage_discuss.replies.removals import Removals
from stage_discuss.store.snapshot import Snapshot

_EMPTY_POINTS = r"(?im)^(\W*+(?:new )?(?:points|findings)\W*?\n+)([-* ]*+none\W*?)$"


def no_findings_as_prose(body: str, removals: Removals) -> str:
    """Make a paragraph of `- No findings.` or of an empty list of points: it is no point."""

    def as_paragraph(found: re.Match[str]) -> str:
        if not re.search(r"- |\* |\d", found["lead"]):
            return found[0]
        removals.add_structure(found["lead"])
        emphasis = "**" if found["lead"].endswith("**") else ""
        return f"\n{emphasis}{found['words']}"

    def in_place_of_none(found: re.Match[str]) -> str:
        removals.add_structure(found[2])
        return f"{found[1]}No findings."

    body = re.sub(NO_FINDINGS, as_paragraph, body)
    return re.sub(_EMPTY_POINTS, in_place_of_none, body).strip("\n")


def find_review_errors(snapshot: Snapshot, to_recheck: Sequence[int]) -> Iterator[Finding]:
    """Check the last round of a review. `to_recheck` are findings that it must speak on."""
    discussion = snapshot.discussion
    round_ = discussion.rounds[-1]

    def error(rule: str, problem: str, fix: str) -> Finding:
        line = round_.start + 1
        return Finding(snapshot.name, line, 1, rule, "error", problem, fix, round_.position)

    answered = {response.point for response in round_.responses}
    if skipped := [number for number in to_recheck if number not in answered]:
        problem = f"The change was revised, and the round does not speak on {id_list(skipped)}."
        fix = "Under Responses, `withdraw` each finding that is fixed, and `maintain` the others."
        yield error("unanswered-point", problem, fix)
    for item in _listed_without_a_point(snapshot, round_):
        problem = f"The finding `{shorten(item, 50)}` is no point of its own."
        fix = "Give each finding the next ID, as in `- P1: …`, under `### Points`."
        yield error("empty-round", problem, fix)
    has_said_something = round_.entries or says_no_findings(prose_of(round_))
    if not has_said_something and not unanswered_messages(discussion, round_.seen):
        problem = "The round has no finding and no response."
        fix = "Raise each finding as a point. If you have none, write the line `No findings.`"
        yield error("empty-round", problem, fix)


def _listed_without_a_point(snapshot: Snapshot, round_: Round) -> Iterator[str]:
    discussion = snapshot.discussion
    taken = {line for entry in round_.entries for line in range(entry.start, entry.end)}
    for section in round_.sections:
        if not section_name(section.title).endswith("findings"):
            continue
        for number in range(section.start + 1, section.end):
            line = discussion.lines[number]
            is_item = read_marker(line) and not line.startswith(" ")
            is_free = number not in taken and number not in discussion.code_lines
            if is_item and is_free and not says_nothing(strip_marker(line)):
                yield strip_marker(line)
