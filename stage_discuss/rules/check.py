"""Run the rules about a discussion's text, so that one fault gives one finding."""

from collections.abc import Mapping, Sequence

from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.protocol.restore import restored_text
from stage_discuss.rules.registry import RULES, Finding
from stage_discuss.rules.subject import Subject

# With one of these it is unclear which round this is, so it is not recorded until it is mended.
IDENTITY = ("round-number", "signature", "hidden-round")
# These are mended in the header or by a later round, so a seal does not change their way out.
_OUTSIDE_THE_ROUND = ("append-only", "conclusion", "unanswered-point")


def check(subject: Subject, levels: Mapping[str, str]) -> list[Finding]:
    rewrites = RULES["append-only"].findings(subject, subject.path, levels)
    if any(finding.is_error for finding in rewrites):
        return rewrites + _in_newer_rounds(subject, levels)
    return sorted(rewrites + _check_text(subject, levels), key=lambda finding: finding.line)


def first_unrecordable(findings: Sequence[Finding], count: int) -> int:
    """The position of the first round whose identity is in doubt; past the last without one."""
    doubts = (f.round for f in findings if f.is_error and f.rule in IDENTITY)
    return min(doubts, default=count + 1)


def _check_text(subject: Subject, levels: Mapping[str, str]) -> list[Finding]:
    rounds = subject.discussion.rounds
    waived = {(waiver.rule, waiver.round) for waiver in subject.discussion.header.waivers}
    findings = [
        finding
        for rule in RULES.values()
        if rule.module != "place" and rule.name != "append-only"
        for finding in rule.findings(subject, subject.path, levels)
        if not (finding.round and (rule.name, rounds[finding.round - 1].number) in waived)
    ]
    findings = _without_cascades(findings)
    editable = first_unrecordable(findings, len(rounds))
    for at, finding in enumerate(findings):
        recorded = finding.round < editable or finding.round in subject.baseline.rounds
        frozen = 0 < finding.round <= subject.sealed and recorded
        if frozen and finding.is_error and finding.rule not in _OUTSIDE_THE_ROUND:
            number = rounds[finding.round - 1].number
            fix = f"The round is sealed: excuse it with {subject.waive(finding.rule, number)}."
            findings[at] = finding._replace(fix=fix)
    return findings


def _without_cascades(findings: list[Finding]) -> list[Finding]:
    hidden = next((finding for finding in findings if finding.rule == "hidden-round"), None)
    if hidden:
        above = [f for f in findings if f.line < hidden.line and f.rule != "unanswered-point"]
        return [f for f in above if f.round != hidden.round or not f.round] + [hidden]
    unclear = {f.round for f in findings if f.rule in ("empty-round", "signature")}
    templated = {f.round for f in findings if f.rule == "placeholder"}
    return [
        finding
        for finding in findings
        if not (
            finding.round in unclear and finding.rule in ("unanswered-point", "missing-section")
        )
        and not (finding.round in templated and finding.rule == "empty-round")
    ]


def _in_newer_rounds(subject: Subject, levels: Mapping[str, str]) -> list[Finding]:
    """The errors that would be left in the unrecorded rounds after `restore`."""
    mended = parse(restored_text(subject.discussion, subject.baseline))
    after = subject._replace(discussion=mended, trails=mended.trails, breaches=())
    starts = {subject.discussion.body(r): r for r in subject.discussion.rounds}
    findings = []
    for finding in _check_text(after, levels):
        if finding.is_error and finding.round > max(subject.baseline.rounds, default=0):
            there = mended.rounds[finding.round - 1]
            if here := starts.get(mended.body(there)):
                line = finding.line - there.start + here.start
                findings.append(finding._replace(line=line, round=here.position))
    return findings
