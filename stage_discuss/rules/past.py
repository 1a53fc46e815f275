"""Rules about what must not change: sealed rounds, and a discussion that has ended."""

from collections.abc import Iterator

from stage_discuss.markdown.text import has_words
from stage_discuss.protocol.append_only import Violation
from stage_discuss.rules.registry import Fault
from stage_discuss.rules.subject import Subject

_DIFF_LINES = 30


def append_only(subject: Subject) -> Iterator[Fault]:
    """A sealed round changed, moved or gone; a recorded draft gone or signed by another.

    Bad:
        (in Round 1, after it was handed off)
        - P1: Entries may outlive a deploy.
    Good:
        (in a new round)
        - P1 withdraw: they may, but I cannot show that they do.
    """
    gone = [breach for breach in subject.breaches if breach.kind == "gone"]
    others = [breach for breach in subject.breaches if breach.kind != "gone"]
    if subject.discussion.hidden and others:
        gone = []  # they are only hidden by the change
    if gone and subject.discussion.context is None:
        others = [breach for breach in others if breach.kind != "context"]  # the file was wiped
    for breach in others:
        yield _fault(subject, breach)
    if gone:
        numbers = [str(breach.recorded.number) for breach in gone]
        which = f"Round {numbers[0]} is" if len(gone) == 1 else f"Rounds {', '.join(numbers)} are"
        rounds = subject.discussion.rounds
        line = rounds[min(gone[0].position, len(rounds)) - 1].start if rounds else 0
        lost = "\n".join(breach.recorded.text for breach in gone)
        problem = f"{which} gone, or signed by someone else."
        yield Fault(line, problem, _way_out(subject, gone[0]), 0, _difference(lost, ""))


def _fault(subject: Subject, breach: Violation) -> Fault:
    discussion, name = subject.discussion, f"Round {breach.recorded.number}"
    fix = _way_out(subject, breach)
    if breach.now is None:
        context = discussion.context
        detail = _difference(breach.recorded.text, discussion.body(context))
        problem = "The Context section changed after it was sealed with Round 1."
        return Fault(context.start if context else 0, problem, fix, 0, detail)
    if breach.kind == "moved":
        return Fault(breach.now.start, f"{name} was moved, or a round was put above it.", fix)
    problem = f"{name} changed after it was sealed."
    if not breach.recorded.sealed and breach.now.position < len(discussion.rounds):
        problem = (
            f"{name} changed since it was last checked, and a round now follows it: "
            "either writer may have done it."
        )
    elif not breach.recorded.sealed:
        problem = f"{name} was signed by {breach.recorded.signer}, and now by someone else."
    now = discussion.source(breach.now)
    pairs = zip(breach.recorded.text.split("\n"), now.split("\n"), strict=False)
    first = next((n for n, (old, new) in enumerate(pairs) if old.rstrip() != new.rstrip()), 0)
    return Fault(breach.now.start + first, problem, fix, 0, _difference(breach.recorded.text, now))


def _way_out(subject: Subject, breach: Violation) -> str:
    return (
        f"{subject.command('restore')} puts the recorded text back and keeps newer rounds; "
        f"{subject.waive('append-only', breach.recorded.number)} adopts the change."
    )


def _difference(old: str, new: str) -> str:
    from difflib import unified_diff

    before, after = ([line.rstrip() for line in text.split("\n") if text] for text in (old, new))
    same = next((n for n, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
    start = min(len(before), len(after)) if same is None else same
    window = slice(start, start + 500)  # difflib is quadratic
    lines = [
        line if len(line) < 400 else f"{line[:400]}…"
        for line in list(unified_diff(before[window], after[window], n=0, lineterm=""))[2:]
        if not line.startswith("@@")
    ]
    return "\n".join(lines[:_DIFF_LINES] + ["… and more"] * (len(lines) > _DIFF_LINES))


def conclusion(subject: Subject) -> Iterator[Fault]:
    """Settled without a link; closed without a summary of open points; a round after the end.

    Bad:
        - Status: settled
    Good:
        - Status: settled
        - Promoted to: ../DESIGN.md
    """
    discussion = subject.discussion
    if discussion.is_open:
        return
    head, reopen = discussion.header, subject.command("reopen")
    line = head.all("status")[0].start
    if head.status == "settled" and not head.record:
        fix = f"Add `- Promoted to: <link>`, or {reopen} and then promote it."
        yield Fault(line, "The discussion is settled, but links to no record.", fix)
    context = discussion.context
    sections = [
        s for s in discussion.sections if not (context and context.start <= s.start < context.end)
    ]
    notes = [field.value for field in head.fields if "open" in field.key or field.key == "summary"]
    if head.status == "closed" and not has_words(
        "".join([head.below, *notes, *map(discussion.body, sections)])
    ):
        fix = f"Write one under the header, or {reopen} and then close it."
        yield Fault(line, "The discussion is closed without a summary of its open points.", fix)
    ended = subject.baseline.ended_after
    for round_ in discussion.rounds[ended:][:1] if ended is not None else ():
        problem = f"Round {round_.number} was added after the discussion was {head.status}."
        fix = f"{reopen} goes on with it; {subject.command('undo')} takes it off."
        yield Fault(round_.start, problem, fix, round_.position)
