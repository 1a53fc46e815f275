"""What `add` asks of a reviewer's round, beyond the rules that `lint` checks."""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.checks.findings import Finding
from stage_discuss.markdown.lists import MARKER, read_marker, strip_marker
from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.entries import says_nothing
from stage_discuss.protocol.headings import section_name
from stage_discuss.protocol.ids import ID, mentioned_points
from stage_discuss.protocol.model import Round, id_list
from stage_discuss.protocol.questions import (
    NO_FINDINGS,
    prose_of,
    says_no_findings,
    unanswered_messages,
    unknown_sections,
)
from stage_discuss.replies.removals import Removals
from stage_discuss.store.snapshot import Snapshot

_FINDINGS_SECTION = (
    r"(?im)^(?P<title>[#* ]++(?:new )?findings[*: ]*+)\n(?P<items>(?:(?!#).*+\n?)*+)"
)
_NUMBERED_ITEM = rf"[> ]*+(?:#+ |{MARKER})(?P<text>[*\[]*+(?P<id>{ID})\b.*)"
_EMPTY_POINTS = r"(?im)^(\W*+(?:new )?(?:points|findings)\W*?\n+)([-* ]*+none\W*?)$"


def findings_as_points(body: str, removals: Removals) -> str:
    """Retitle a `Findings` section as `Points`, if each of its items opens with its own ID.

    `[P2]` is no ID there: some reviewers write it for a priority.
    """

    def retitled(found: re.Match[str]) -> str:
        items = re.findall(rf"(?m)^{MARKER}(.*)", found["items"])
        ids = {opening[1] for item in items if (opening := re.match(rf"\**({ID})\b", item))}
        if not items or len(ids) != len(items):
            return found[0]
        removals.add_structure(found["title"])
        return f"### Points\n{found['items']}"

    return re.sub(_FINDINGS_SECTION, retitled, body)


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
    lost = [
        *_listed_without_a_point(snapshot, round_),
        *_numbered_without_a_point(snapshot, round_),
    ]
    for item in dict.fromkeys(lost):
        problem = f"The finding `{shorten(item, 50)}` is no point of its own."
        fix = "Give each finding the next ID, as in `- P1: …`, under `### Points`."
        yield error("empty-round", problem, fix)
    if not round_.points and (section := _section_that_limits_no_findings(round_)):
        problem = f"`No findings.` stands under `{section}`, and other sections may hold some."
        fix = "Raise each finding as a point. If you have none, put that line below your heading."
        yield error("empty-round", problem, fix)
    has_said_something = round_.entries or lost or says_no_findings(prose_of(round_))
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


def _numbered_without_a_point(snapshot: Snapshot, round_: Round) -> Iterator[str]:
    """Yield each heading or item that opens with a free ID, also in a quote or the Postscript."""
    discussion = snapshot.discussion
    free_ids = set(range(1, max(discussion.points, default=0) + 2)).difference(discussion.points)
    for number in range(round_.start + 1, round_.end):
        item = re.match(_NUMBERED_ITEM, discussion.lines[number])
        is_free = item and free_ids.intersection(mentioned_points(item["id"]))
        if item and is_free and number not in discussion.code_lines:
            yield item["text"]


def _section_that_limits_no_findings(round_: Round) -> str:
    """Name the section, such as `Minor`, if `No findings.` speaks only for it among several."""
    lines = round_.text.split("\n")
    parts = [
        section
        for section in unknown_sections(round_)
        if not section_name(section.title).endswith(("findings", "verdict"))
    ]
    if len(parts) < 2 or says_no_findings(prose_of(round_, leave_out=parts)):
        return ""
    for part in parts:
        if says_no_findings("\n".join(lines[part.start - round_.start : part.end - round_.start])):
            return part.title
    return ""
