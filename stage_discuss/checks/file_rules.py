"""Rules about the file as a whole: its header, what must not change, and its surroundings."""

from collections.abc import Iterator, Sequence

from stage_discuss.checks.rule import Fault, RuleContext, Surroundings, rule
from stage_discuss.markdown.text import has_words, shorten
from stage_discuss.protocol import filenames
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.header import STATUSES, Header, status_word
from stage_discuss.protocol.model import Round
from stage_discuss.sealing.baseline import Violation

_REQUIRED_LINES = {
    "status": "- Status: open",
    "participants": "- Participants: Name (host)",
    "settle criterion": "- Settle criterion: user confirmation",
}


@rule("header", "error", waivable=False, blocks_new_rounds=True)
def check_header(context: RuleContext) -> Iterator[Fault]:
    """The title or a required header line is missing, or the status is unknown.

    Bad:
        - Status: pending
    Good:
        - Status: open
    """
    yield from _missing_lines(context.discussion.header)
    yield from _wrong_statuses(context.discussion.header)


def _missing_lines(header: Header) -> Iterator[Fault]:
    missing = {}
    if not header.title:
        missing["title"] = "# Topic"
    for key, sample in _REQUIRED_LINES.items():
        if not header.all(key):
            missing[key] = sample
    if missing:
        problem = f"The header has no {' and no '.join(missing)} line."
        samples = ", ".join(f"`{sample}`" for sample in missing.values())
        yield Fault(header.title_line or 0, problem, f"Add {samples} at the top.")


def _wrong_statuses(header: Header) -> Iterator[Fault]:
    for field in header.all("status"):
        status = status_word(field.value)
        if status not in STATUSES:
            problem = f"The status {shorten(field.value, 40)!r} is unknown."
            yield Fault(field.start, problem, "Use open, settled or closed.")
        elif header.status in STATUSES and status != header.status:
            problem = f"The status is given twice, as {header.status} and {status}."
            yield Fault(field.start, problem, "Keep one of the lines.")


_MOST_SHOWN_LINES = 30
_MOST_COMPARED_LINES = 500  # difflib takes quadratic time
_LONGEST_LINE = 400


@rule("append-only", "error", blocks_new_rounds=True, fixed_outside_round=True)
def check_append_only(context: RuleContext) -> Iterator[Fault]:
    """A sealed round was changed, moved or deleted; or an unsealed one deleted or re-signed.

    Bad:
        (in Round 1, after it was handed off)
        - P1: Entries may outlive a deploy.
    Good:
        (in a new round)
        - P1 withdraw: they may, but I cannot show that they do.
    """
    gone = [violation for violation in context.violations if violation.kind == "gone"]
    others = [violation for violation in context.violations if violation.kind != "gone"]
    if context.discussion.hidden and others:
        gone = []  # they are still there, hidden by an edit such as an unclosed fence
    was_wiped = bool(gone) and context.discussion.context is None

    for violation in others:
        if violation.now:
            yield _changed_round(context, violation, violation.now)
        elif not was_wiped:
            yield _changed_context(context, violation)
    if gone:
        yield _gone_rounds(context, gone)


def _changed_round(context: RuleContext, violation: Violation, now: Round) -> Fault:
    """Describe a recorded round that was moved, changed or signed anew."""
    recorded = violation.recorded
    name = f"Round {recorded.number}"
    fix = _how_to_go_back(context, violation)
    if violation.kind == "moved":
        return Fault(now.start, f"{name} was moved, or a round was put above it.", fix)

    if recorded.sealed:
        problem = f"{name} changed after it was sealed."
    elif now.position < len(context.discussion.rounds):
        problem = (
            f"{name} changed since it was last checked, and another round now follows it, "
            "so either writer may have changed it."
        )
    else:
        problem = f"{name} was signed by {recorded.signer}, and is now signed by someone else."
    line = now.start + (first_different_line(recorded.text, now.text) or 0)
    return Fault(line, problem, fix, detail=describe_difference(recorded.text, now.text))


def _changed_context(context: RuleContext, violation: Violation) -> Fault:
    section = context.discussion.context
    return Fault(
        section.start if section else 0,
        "The Context section changed after it was sealed with Round 1.",
        _how_to_go_back(context, violation),
        detail=describe_difference(violation.recorded.text, context.discussion.body(section)),
    )


def _gone_rounds(context: RuleContext, gone: Sequence[Violation]) -> Fault:
    numbers = ", ".join(str(violation.recorded.number) for violation in gone)
    subject = f"Round {numbers} is" if len(gone) == 1 else f"Rounds {numbers} are"
    lost_text = "\n".join(violation.recorded.text for violation in gone)
    rounds_up_to_it = context.discussion.rounds[: gone[0].position]
    return Fault(
        rounds_up_to_it[-1].start if rounds_up_to_it else 0,
        f"{subject} gone, or signed by someone else.",
        _how_to_go_back(context, gone[0]),
        detail=describe_difference(lost_text, ""),
    )


def _how_to_go_back(context: RuleContext, violation: Violation) -> str:
    restore = context.command("restore")
    waive = context.waive_command("append-only", violation.recorded.number)
    return (
        f"To put the recorded text back and keep newer rounds, run {restore}. "
        f"To keep the change, run {waive}."
    )


@rule("merge-conflict", "error", waivable=False, blocks_new_rounds=True, fixed_outside_round=True)
def check_merge_conflict(context: RuleContext) -> Iterator[Fault]:
    """Git left conflict markers in the file, as when two branches each add a round.

    Bad:
        <<<<<<< HEAD
        - P1 agree: the key holds no version.
        =======
        - P1 hold: I need the deploy log first.
        >>>>>>> main
    Good:
        - P1 agree: the key holds no version.
    """
    if conflict := context.baseline.conflict(context.discussion):
        fix = f"To keep the rounds of both sides, run {context.command('restore')}."
        yield Fault(conflict.line, "Git left a merge conflict here.", fix)


@rule("conclusion", "error", fixed_outside_round=True)
def check_conclusion(context: RuleContext) -> Iterator[Fault]:
    """An ended discussion has no link to its record, no summary, or a round after its end.

    Bad:
        - Status: settled
    Good:
        - Status: settled
        - Promoted to: ../DESIGN.md
    """
    discussion = context.discussion
    if discussion.is_open:
        return
    header = discussion.header
    status_line = header.all("status")[0].start
    reopen = context.command("reopen")

    if header.status == "settled" and not header.record:
        problem = "The discussion is settled, but has no link to a record."
        fix = f"Add `- Promoted to: <link>`, or run {reopen} and then promote it."
        yield Fault(status_line, problem, fix)
    if header.status == "closed" and not _has_closing_summary(discussion):
        problem = "The discussion is closed without a summary of its open points."
        fix = f"Write one under the header, or run {reopen} and then close it."
        yield Fault(status_line, problem, fix)

    ended_after = context.baseline.ended_after
    if ended_after is not None and len(discussion.rounds) > ended_after:
        late = discussion.rounds[ended_after]
        problem = f"Round {late.number} was added after the discussion was {header.status}."
        fix = f"To keep it, run {reopen}. To remove it, run {context.command('undo')}."
        yield Fault(late.start, problem, fix, late.position)


def _has_closing_summary(discussion: Discussion) -> bool:
    """Tell whether there is a summary: any text above the rounds, apart from the Context."""
    texts = [discussion.header.below]
    for field in discussion.header.fields:
        if "open" in field.key or field.key == "summary":
            texts.append(field.value)
    context = discussion.context
    for section in discussion.sections:
        is_in_context = context is not None and context.start <= section.start < context.end
        if not is_in_context:
            texts.append(discussion.body(section))
    return any(map(has_words, texts))


def describe_difference(old: str, new: str) -> str:
    """Show the removed and the added lines, each behind `-` or `+`."""
    from difflib import unified_diff

    before = _lines(old)
    after = _lines(new)
    start = first_different_line(old, new)
    if start is None:
        start = min(len(before), len(after))
    window = slice(start, start + _MOST_COMPARED_LINES)
    diff = list(unified_diff(before[window], after[window], n=0, lineterm=""))

    changes = [line for line in diff[2:] if not line.startswith("@@")]  # two lines name the files
    shown = [_shortened(line) for line in changes[:_MOST_SHOWN_LINES]]
    if len(changes) > _MOST_SHOWN_LINES:
        shown.append("… and more")
    return "\n".join(shown)


def first_different_line(old: str, new: str) -> int | None:
    """Find the first line on which two texts differ; None if they match as far as both go."""
    for number, (before, after) in enumerate(zip(_lines(old), _lines(new), strict=False)):
        if before != after:
            return number
    return None


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return [line.rstrip() for line in text.split("\n")]


def _shortened(line: str) -> str:
    if len(line) < _LONGEST_LINE:
        return line
    return f"{line[:_LONGEST_LINE]}…"


@rule("broken-link", "warning", waivable=False, on_surroundings=True)
def check_broken_link(surroundings: Surroundings) -> Iterator[Fault]:
    """The record that a settled discussion links to does not exist. It may be on another branch.

    Bad:
        - Promoted to: ../DESING.md
    Good:
        - Promoted to: ../DESIGN.md
    """
    if surroundings.missing_record:
        line, target = surroundings.missing_record
        fix = "It may be on another branch. If it moved, correct the link."
        yield Fault(line, f"The record {target} was not found.", fix)


@rule("broken-evidence", "warning", on_surroundings=True)
def check_broken_evidence(surroundings: Surroundings) -> Iterator[Fault]:
    """A cited file or line does not exist. A path that matches several files is not reported.

    Bad:
        ### New points
        - P2: The key holds no version. — evidence: src/cache.py:4100
    Good:
        ### New points
        - P2: The key holds no version. — evidence: src/cache.py:41
    """
    for line, problem in surroundings.broken_citations:
        yield Fault(line, problem, "Correct the citation, or mark it `unverified — presumed`.")


@rule("not-ignored", "warning", waivable=False, fixable=True, on_surroundings=True)
def check_not_ignored(surroundings: Surroundings) -> Iterator[Fault]:
    """Git does not ignore a discussion in `.discuss/`, and the settings lack `track = true`.

    Bad:
        (no rule in .gitignore)
    Good:
        (in .gitignore)
        .discuss/
    """
    if not surroundings.is_unignored:
        return
    or_track = "To keep discussions in git, set `track = true` in discuss.toml."
    if surroundings.is_tracked:
        fix = f"Run `git rm --cached` on it. {or_track}"
        yield Fault(0, "Git tracks this discussion.", fix)
    else:
        fix = f"Run `discuss lint --fix`. {or_track}"
        yield Fault(0, "Git does not ignore this discussion.", fix)


@rule("file-name", "warning", waivable=False, on_surroundings=True)
def check_file_name(surroundings: Surroundings) -> Iterator[Fault]:
    """The file is not named `<topic>-YYYY-MM-DD.md`, or another file is open on its topic.

    Bad:
        (the file .discuss/cache.md)
    Good:
        (the file .discuss/cache-2026-03-02.md)
    """
    if not filenames.is_standard(surroundings.file_name):
        fix = "Rename it. It keeps its history."
        yield Fault(0, "The file's name is not `<topic>-YYYY-MM-DD.md`.", fix)
    if surroundings.open_twin:
        fix = "Continue in one of them, and end the other with `discuss close`."
        yield Fault(0, f"{surroundings.open_twin} is open on the same topic.", fix)
