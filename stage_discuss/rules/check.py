"""The list of all rules, and running those about a text so that one fault gives one finding."""

import inspect
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

from stage_discuss.protocol.append_only import Baseline, Violation
from stage_discuss.protocol.conflicts import Conflict
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.rules import header, past, points, responses, rounds, surroundings
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.past import AppendOnly, Conclusion, MergeConflict
from stage_discuss.rules.responses import UnansweredPoint
from stage_discuss.rules.rounds import HiddenRound
from stage_discuss.rules.rule import Finding, Levels, Rule, TextRule

_RULE_MODULES = (header, rounds, points, responses, past, surroundings)


class LintResult(NamedTuple):
    """A discussion's findings, with the context that they were found in."""

    context: RuleContext
    findings: list[Finding]

    @property
    def baseline(self) -> Baseline:
        return self.context.baseline

    @property
    def violations(self) -> Sequence[Violation]:
        return self.context.violations

    @property
    def conflict(self) -> Conflict | None:
        return self.context.conflict

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_error]

    @property
    def unsealed(self) -> Round | None:
        """The last round, while it is not sealed."""
        rounds = self.context.discussion.rounds
        return rounds[-1] if self.context.sealed_count < len(rounds) else None

    @property
    def unsealed_errors(self) -> list[Finding]:
        """The errors in the unsealed round, which its writer can still correct."""
        return [error for error in self.errors if error.in_unsealed]

    @property
    def has_round_after_the_end(self) -> bool:
        return any(error.rule == Conclusion.name and error.round for error in self.errors)

    @property
    def recordable_count(self) -> int:
        """How many of the rounds are clearly identified, and so may be recorded."""
        return _recordable_count(self.context, self.findings)


def lint_discussion(context: RuleContext, levels: Levels) -> LintResult:
    """Run the rules about a discussion's text.

    A merge conflict is reported alone. After a change to sealed rounds, only the errors in newer
    rounds are reported with it.
    """
    if conflicts := MergeConflict().findings(context, context.path, levels):
        return LintResult(context, conflicts)  # nothing else can be judged
    rewrites = AppendOnly().findings(context, context.path, levels)
    if any(finding.is_error for finding in rewrites):
        findings = rewrites + _errors_in_newer_rounds(context, levels)
    else:
        findings = rewrites + _check_text(context, levels)
        findings.sort(key=lambda finding: finding.line)
    sealed_count = context.sealed_count
    return LintResult(
        context,
        [finding._replace(in_unsealed=finding.round > sealed_count) for finding in findings],
    )


def _check_text(context: RuleContext, levels: Levels) -> list[Finding]:
    findings = []
    for rule in TEXT_RULES:
        if rule.name not in (AppendOnly.name, MergeConflict.name):
            findings += rule.findings(context, context.path, levels)
    findings = _without_waived(context, findings)
    findings = _without_repeats(findings)
    return _with_advice_for_sealed_rounds(context, findings)


def _without_waived(context: RuleContext, findings: list[Finding]) -> list[Finding]:
    discussion = context.discussion
    waived = {(waiver.rule, waiver.round) for waiver in discussion.header.waivers}
    return [
        finding
        for finding in findings
        if not finding.round or (finding.rule, discussion.number_of(finding.round)) not in waived
    ]


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """Drop the findings that only follow from another one."""
    for finding in findings:
        if finding.rule == HiddenRound.name:
            return [*_unaffected_by(finding, findings), finding]
    repeats = {(each.round, name) for each in findings for name in RULES[each.rule].hides}
    return [finding for finding in findings if (finding.round, finding.rule) not in repeats]


def _unaffected_by(hidden: Finding, findings: list[Finding]) -> list[Finding]:
    """The findings that hold although some text is hidden.

    Only the rounds above that text can be judged, and it may hold any answer.
    """
    unaffected = []
    for finding in findings:
        is_in_the_same_round = finding.round and finding.round == hidden.round
        if finding.line >= hidden.line or is_in_the_same_round:
            continue
        if finding.rule != UnansweredPoint.name:
            unaffected.append(finding)
    return unaffected


def _with_advice_for_sealed_rounds(context: RuleContext, findings: list[Finding]) -> list[Finding]:
    """Make the errors of a sealed round point to `waive`, since it cannot be corrected."""
    recordable_count = _recordable_count(context, findings)
    sealed_count = context.sealed_count
    result = []
    for finding in findings:
        is_recorded = finding.round <= recordable_count or finding.round in context.baseline.rounds
        is_sealed = is_recorded and 0 < finding.round <= sealed_count
        if is_sealed and finding.is_error and not RULES[finding.rule].fixed_outside_round:
            waive = context.waive_command(finding.rule, context.discussion.number_of(finding.round))
            finding = finding._replace(fix=f"The round is sealed. To accept this, run {waive}.")
        result.append(finding)
    return result


def _recordable_count(context: RuleContext, findings: Sequence[Finding]) -> int:
    count = len(context.discussion.rounds)
    for finding in findings:
        if finding.is_error and RULES[finding.rule].blocks_recording:
            count = min(count, finding.round - 1)
    return count


def _errors_in_newer_rounds(context: RuleContext, levels: Levels) -> list[Finding]:
    """The errors that would be left in the unrecorded rounds after `restore`."""
    from stage_discuss.protocol.restore import restored_text

    current = context.discussion
    restored = parse(restored_text(current, context.baseline))
    round_with_body = {current.body(round_): round_ for round_ in current.rounds}

    errors = []
    for finding in _check_text(context._replace(discussion=restored, violations=()), levels):
        if not finding.is_error or finding.round <= context.baseline.last_position:
            continue
        after_restore = restored.rounds[finding.round - 1]
        if now := round_with_body.get(restored.body(after_restore)):
            line = finding.line - after_restore.start + now.start
            errors.append(finding._replace(line=line, round=now.position))
    return errors


def manual(rule: Rule[Any]) -> str:
    """A rule's docstring: a summary line, a bad sample and a good one."""
    return inspect.getdoc(rule) or ""


def _rules_in(module: ModuleType) -> list[Rule[Any]]:
    """One instance of each rule that a module defines, in the order of their definitions."""
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    own_classes = [each for each in classes if each.__module__ == module.__name__]
    return [each() for each in own_classes if issubclass(each, Rule) and hasattr(each, "name")]


def _all_rules() -> dict[str, Rule[Any]]:
    rules = [rule for module in _RULE_MODULES for rule in _rules_in(module)]
    errors_first = sorted(rules, key=lambda rule: rule.level != "error")
    return {rule.name: rule for rule in errors_first}


RULES = _all_rules()
TEXT_RULES = [rule for rule in RULES.values() if isinstance(rule, TextRule)]
