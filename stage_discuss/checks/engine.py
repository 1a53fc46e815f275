"""Running the rules about a discussion, so that one fault gives one finding."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from stage_discuss.checks import file_rules, point_rules, round_rules
from stage_discuss.checks.findings import Finding
from stage_discuss.checks.rule import Rule, RuleContext, Surroundings
from stage_discuss.errors import DiscussError
from stage_discuss.protocol.parse import parse
from stage_discuss.sealing.accidents import dropped_by_git, is_reopened_by_accident
from stage_discuss.sealing.rebuild import restored_text
from stage_discuss.store.resources import load_mode
from stage_discuss.store.settings import Levels, Settings, suggest
from stage_discuss.store.snapshot import Snapshot

_DEFINED = [
    value
    for module in (file_rules, round_rules, point_rules)
    for value in vars(module).values()
    if isinstance(value, Rule)
]
RULES = {rule.name: rule for rule in sorted(_DEFINED, key=lambda rule: rule.level != "error")}


class LintResult(NamedTuple):
    """A discussion's findings, with the context that they were found in."""

    context: RuleContext
    findings: list[Finding]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_error]

    @property
    def unsealed_errors(self) -> list[Finding]:
        """List the errors in the unsealed round, which its writer can still correct."""
        return [error for error in self.errors if error.in_unsealed]

    @property
    def has_round_after_the_end(self) -> bool:
        return any(error.rule == "conclusion" and error.round for error in self.errors)

    @property
    def recordable_count(self) -> int:
        """Count the rounds that are clearly identified, and so may be recorded."""
        return _recordable_count(self.context, self.findings)


@lru_cache(maxsize=4)
def lint_of(snapshot: Snapshot) -> LintResult:
    """Run the rules on a discussion's text, once for each snapshot."""
    context = RuleContext(
        snapshot.name,
        snapshot.discussion,
        snapshot.baseline,
        snapshot.violations,
        snapshot.required_sections,
        base=snapshot.base,
    )
    return lint_discussion(context, levels_of(snapshot.settings))


def levels_of(settings: Settings) -> Levels:
    """Return the rule levels in the settings, and refuse a name that is no rule."""
    for name in settings.levels:
        if name not in RULES:
            path = next(
                (path for path, raw in reversed(settings.raw.items()) if name.encode() in raw),
                "the settings",
            )
            raise DiscussError(f"{path}: unknown key 'rules.{name}'. {suggest(name, RULES)}")
    return settings.levels


def lint_discussion(context: RuleContext, levels: Levels) -> LintResult:
    """Run the rules about a discussion's text.

    A merge conflict is reported alone. After a change to sealed rounds, only the errors in newer
    rounds are reported with it.
    """
    if conflicts := RULES["merge-conflict"].findings(context, context.path, levels):
        return LintResult(context, conflicts)  # nothing else can be judged
    rewrites = RULES["append-only"].findings(context, context.path, levels)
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
    for rule in RULES.values():
        if not rule.on_surroundings and rule.name not in ("append-only", "merge-conflict"):
            findings += rule.findings(context, context.path, levels)
    findings = _drop_waived(context, findings)
    findings = _drop_repeats(findings)
    return _advise_waiving(context, findings)


def _drop_waived(context: RuleContext, findings: list[Finding]) -> list[Finding]:
    discussion = context.discussion
    waived = {(waiver.rule, waiver.round) for waiver in discussion.header.waivers}
    return [
        finding
        for finding in findings
        if not finding.round or (finding.rule, discussion.number_of(finding.round)) not in waived
    ]


def _drop_repeats(findings: list[Finding]) -> list[Finding]:
    """Drop the findings that only follow from another one."""
    for finding in findings:
        if finding.rule == "hidden-round":
            return [*_unaffected_by(finding, findings), finding]
    repeats = {(finding.round, name) for finding in findings for name in RULES[finding.rule].hides}
    return [finding for finding in findings if (finding.round, finding.rule) not in repeats]


def _unaffected_by(hidden: Finding, findings: list[Finding]) -> list[Finding]:
    """Keep the findings that hold although some text is hidden.

    Only the rounds above can be judged. `unanswered-point` goes too: the answer may be hidden.
    """
    unaffected = []
    for finding in findings:
        is_in_the_same_round = finding.round and finding.round == hidden.round
        if finding.line >= hidden.line or is_in_the_same_round:
            continue
        if finding.rule != "unanswered-point":
            unaffected.append(finding)
    return unaffected


def _advise_waiving(context: RuleContext, findings: list[Finding]) -> list[Finding]:
    """Make the errors of a sealed round point to `waive`, since it cannot be corrected."""
    recordable_count = _recordable_count(context, findings)
    sealed_count = context.sealed_count
    result = []
    for finding in findings:
        is_recorded = finding.round <= recordable_count or finding.round in context.baseline.rounds
        is_sealed = is_recorded and 0 < finding.round <= sealed_count
        if is_sealed and finding.is_error and not RULES[finding.rule].fixed_outside_round:
            waive = context.waive_command(finding.rule, context.discussion.number_of(finding.round))
            finding = finding._replace(
                fix=f"The round is sealed, so it stays. To accept this, run {waive}."
            )
        result.append(finding)
    return result


def _recordable_count(context: RuleContext, findings: Sequence[Finding]) -> int:
    count = len(context.discussion.rounds)
    for finding in findings:
        if finding.is_error and RULES[finding.rule].blocks_recording:
            count = min(count, finding.round - 1)
    return count


def _errors_in_newer_rounds(context: RuleContext, levels: Levels) -> list[Finding]:
    """List the errors that would be left in the unrecorded rounds after `restore`."""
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


def find_doubts(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield a warning for each check that could not be made, or whose outcome is in doubt."""

    def warning(rule: str, problem: str, fix: str) -> Finding:
        return Finding(snapshot.name, 1, 1, rule, "warning", problem, fix)

    command = lint_of(snapshot).context.command
    log = snapshot.history.log
    if log and log.problem:
        problem = f"The history {snapshot.workspace.name(log.path)} {log.problem}."
        fix = "Upgrade discuss." if log.is_from_later_release else "Make it a writable file."
        yield warning("append-only", problem, f"{fix} Until then, rounds are not protected.")
    elif log and log.damaged_lines:
        numbers = ", ".join(map(str, log.damaged_lines[:10]))
        problem = f"The history {snapshot.workspace.name(log.path)} is damaged at line {numbers}."
        fix = f"The rest of it is still used. To end this warning, run {command('restore')}."
        yield warning("append-only", problem, fix)

    dropped = dropped_by_git(snapshot)
    if dropped and snapshot.settings.levels.get("append-only") != "off":
        names = ", ".join(f"Round {round_.number} by {round_.signer}" for round_ in dropped)
        problem = f"The file no longer has {names}, which no branch has committed."
        restore = command("restore")
        if not snapshot.discussion.is_open:
            restore = f"{command('reopen')} and then {restore}"
        fix = f"Unless git is only hiding it, as in a stash, run {restore}."
        yield warning("append-only", problem, fix)
    if snapshot.similar_deleted:
        names = ", ".join(map(snapshot.workspace.name, snapshot.similar_deleted))
        problem = f"It shares rounds with {names}, now deleted, but may be another discussion."
        yield warning("append-only", problem, "It was not compared, and has a new history.")
    if is_reopened_by_accident(snapshot):
        problem = (
            "The discussion had ended, and is open again; an editor may have saved an old text."
        )
        fix = f"To end it again, run {command('restore')}. To go on, run {command('reopen')}."
        yield warning("conclusion", problem, fix)

    try:
        load_mode(snapshot.settings, snapshot.discussion.header.mode.name)
    except DiscussError as error:
        yield warning("missing-section", "The mode's sections were not checked:", str(error))


def check_surroundings(surroundings: Surroundings, path: str, levels: Levels) -> list[Finding]:
    rules = (rule for rule in RULES.values() if rule.on_surroundings)
    return [finding for rule in rules for finding in rule.findings(surroundings, path, levels)]
