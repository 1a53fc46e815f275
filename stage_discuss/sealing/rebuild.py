"""Writing a discussion's text anew, with all that differs from its baseline put back."""

from collections.abc import Sequence

from stage_discuss.markdown.text import Edit, apply_edits, line_end
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.headings import renumber_heading
from stage_discuss.protocol.model import Round, Section
from stage_discuss.protocol.parse import parse
from stage_discuss.sealing.baseline import Baseline, Violation, find_violations, match_rounds

_MOST_HIDING_LINES = 5


def restored_text(discussion: Discussion, baseline: Baseline) -> str:
    """Return a discussion's text with all that differs from the baseline put back."""
    discussion = _uncover_hidden_rounds(discussion, baseline)
    violations = find_violations(discussion, baseline)
    if is_head_lost(discussion, baseline) or any(
        violation.shifts_rounds for violation in violations
    ):
        return _rebuilt(discussion, baseline, violations)
    return apply_edits(
        discussion.text, [_put_back(discussion, violation) for violation in violations]
    )


def is_head_lost(discussion: Discussion, baseline: Baseline) -> bool:
    """Tell whether the header has lost its status, so that the recorded one must replace it."""
    return bool(baseline.head) and not discussion.header.get("status")


def _uncover_hidden_rounds(discussion: Discussion, baseline: Baseline) -> Discussion:
    """Overwrite a line that hides later rounds, when it is in a round that will be replaced."""
    for _ in range(_MOST_HIDING_LINES):
        if not discussion.hidden:
            break
        line = discussion.hidden.line
        position = discussion.round_at(line)
        violations = find_violations(discussion, baseline)
        replaced = {violation.now.position for violation in violations if violation.now}
        if position > baseline.last_position or position not in replaced:
            break
        discussion = parse(apply_edits(discussion.text, [Edit(line, line + 1, "x")]))
    return discussion


def _put_back(discussion: Discussion, violation: Violation) -> Edit:
    """Make the edit that restores one changed round, or the Context."""
    text = violation.recorded.text
    if violation.now:
        return _replace_part(discussion, violation.now, text)
    if text:
        text = f"## Context\n\n{text}"
    if discussion.context:
        return _replace_part(discussion, discussion.context, text)
    return Edit(discussion.head_end, discussion.head_end, text + "\n")


def _replace_part(discussion: Discussion, part: Round | Section, text: str) -> Edit:
    line_count = discussion.source(part).count("\n") + 1
    return Edit(part.start, part.start + line_count, text or None)


def _rebuilt(discussion: Discussion, baseline: Baseline, violations: Sequence[Violation]) -> str:
    """Write the whole file anew: the head, the recorded rounds in order, then the newer ones."""
    if is_head_lost(discussion, baseline):
        head = baseline.head
    else:
        edits = [
            _put_back(discussion, violation)
            for violation in violations
            if violation.kind == "context"
        ]
        edits += _drop_stranded_rounds(discussion, baseline)
        head = "\n".join([*discussion.lines[: discussion.head_end], ""])
        head = apply_edits(head, edits).rstrip()

    changed = {violation.position for violation in violations if violation.kind == "changed"}
    parts = [head, *_rounds_in_order(discussion, baseline, changed)]
    if discussion.blank:
        parts.append(discussion.blank.text)
    text = "\n\n".join(parts) + "\n"
    return text.replace("\n", line_end(discussion.text))


def _drop_stranded_rounds(discussion: Discussion, baseline: Baseline) -> list[Edit]:
    """Remove each section above the rounds that is a recorded round under a damaged heading.

    `## Rounds 1` is no round's heading, so that round would be there twice once it is put back.
    """
    bodies = {round_.text.partition("\n")[2].strip() for round_ in baseline.rounds.values()}
    return [
        Edit(section.start, section.end, None)
        for section in discussion.sections
        if section.level == 2 and section != discussion.context
        if section.end <= discussion.head_end and discussion.body(section).strip() in bodies
    ]


def _rounds_in_order(discussion: Discussion, baseline: Baseline, changed: set[int]) -> list[str]:
    """List the text of each recorded round, then of each newer one, numbered to follow them."""
    matches = match_rounds(discussion, baseline)
    matched = {round_.position for round_ in matches.values()}
    newer = [round_ for round_ in discussion.rounds if round_.position not in matched]

    texts = []
    for position in range(1, baseline.last_position + 1):
        if position in matches and position not in changed:
            texts.append(matches[position].text)
        elif position in baseline.rounds:
            texts.append(baseline.rounds[position].text)
        elif unrecorded := next((round_ for round_ in newer if round_.number == position), None):
            newer.remove(unrecorded)  # the history's line for it is damaged
            texts.append(unrecorded.text)

    last_number = 0
    if baseline.rounds:
        last_number = baseline.rounds[baseline.last_position].number
    for number, round_ in enumerate(newer, last_number + 1):
        texts.append(renumber_heading(round_.text, number))
    return texts
