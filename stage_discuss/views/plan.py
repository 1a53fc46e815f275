"""The preview of a promotion: what to check in the record, and the diff of every other file."""

import difflib
from collections.abc import Iterator

from stage_discuss.markdown.lists import join_prose, strip_marker
from stage_discuss.markdown.text import split_lines
from stage_discuss.records.markup import our_comments
from stage_discuss.records.plan import Plan, Write
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views.to_decide import DecisionPrinter

ONLY_TAGS_CHECKED = (
    "Only the tags were checked: each names a point that it may rest on. "
    "Whether a statement says what its point says is for you to judge."
)

_LINES_OF_CONTEXT = 2  # around each edit of a document that is revised in place


def what_to_check(snapshot: Snapshot, plan: Plan, decision: str) -> str:
    """Show the user's decision, the unconfirmed statements, the remarks and the other changes."""
    printer = DecisionPrinter(snapshot.discussion)
    parts = (
        [printer.wrapped(f"Your decision: {join_prose(decision)}", indent=0)] if decision else []
    )
    doubtful = []
    for statement in plan.statements:
        trails = [snapshot.discussion.trails[tag.point] for tag in statement.tags if not tag.word]
        standings = [f"{trail.point.id} {trail.standing}" for trail in trails if trail.is_open]
        if standings:
            text = f"{', '.join(standings)}: {join_prose(strip_marker(statement.text))}"
            doubtful.append(printer.wrapped(text, indent=2))
    if doubtful:
        parts.append("\n".join(["These rest on points that not everyone confirmed:", *doubtful]))
    parts.append("\n".join(plan.remarks))
    parts += ["\n".join(_diff(snapshot, plan, write)) for write in plan.writes]
    return "\n\n".join(filter(None, parts))


def statements_beside_points(snapshot: Snapshot, plan: Plan) -> str:
    """Show each tagged statement, and below it the words of the points that it names."""
    printer = DecisionPrinter(snapshot.discussion)
    parts = []
    for statement in plan.statements:
        lines = [printer.wrapped(join_prose(strip_marker(statement.text)), indent=0)]
        for number, word in statement.tags:
            trail = snapshot.discussion.trails[number]
            label = f"{word} {trail.point.id} ({trail.standing_word})".strip()
            lines.append(printer.wrapped(f"{label}: {join_prose(trail.point.text)}", indent=4))
            if word:
                for response in filter(trail.is_challenge, trail.responses):
                    lines.append(
                        printer.wrapped(f"{response.who}: {join_prose(response.text)}", indent=6)
                    )
        if not statement.tags:
            lines.append("    your decision or notes")
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def _diff(snapshot: Snapshot, plan: Plan, write: Write) -> Iterator[str]:
    """Yield the lines that change in a file, apart from the record itself."""
    name = snapshot.workspace.name(write.path)
    if write.before is None:
        if write.path != plan.record:
            yield f"It also writes {name}."
        return
    before = split_lines(files.decode(write.before, name).text)
    after = split_lines(files.decode(write.after, name).text)
    is_shown_above = write.path == plan.record and not plan.is_revision
    shown = {"", "---", *split_lines(plan.text)} if is_shown_above else set()
    ours = set(our_comments(plan.text))
    context = _LINES_OF_CONTEXT if plan.is_revision else 0
    changed: list[str] = []
    for line in list(difflib.unified_diff(before, after, n=context))[2:]:
        mark, text = line[0], line[1:]
        if mark == "@" and changed and context:
            changed.append("  …")
        elif mark in "- " or (mark == "+" and text not in shown | ours):
            changed.append(f"  {mark} {text}".rstrip())
    if changed:
        yield f"It changes {name}:" if plan.is_revision else f"It also changes {name}:"
        yield from changed
