"""Adding rounds that were written beside the file's own: on another branch, or before a stash."""

from collections.abc import Sequence

from stage_discuss.markdown.text import line_end
from stage_discuss.protocol import edits
from stage_discuss.protocol.append_only import is_unchanged, record_of
from stage_discuss.protocol.conflicts import Conflict
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.header import Waiver
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.protocol.parse.round_headings import with_round_number
from stage_discuss.protocol.parse.seen import split_seen_line
from stage_discuss.replies.rewrite.shape import renumbered
from stage_discuss.rules.check import lint_discussion
from stage_discuss.rules.responses import UnansweredPoint
from stage_discuss.store.snapshot import Snapshot


def resolved(snapshot: Snapshot, conflict: Conflict, base_text: str | None) -> Snapshot:
    """The base's rounds keep their numbers, and the other side's follow."""
    first, second = parse(conflict.theirs), parse(conflict.ours)
    if conflict.ours_is_upstream:
        first, second = second, first
    if base_text is not None:
        base = parse(base_text)
        if _common_count(second, base) > _common_count(first, base):
            first, second = second, first

    merged = snapshot.with_text(first.text.replace("\n", line_end(snapshot.file.text)))
    for waiver in second.header.waivers:
        if waiver not in first.header.waivers:
            merged = with_waiver(merged, waiver)
    own = [each for each in second.rounds if not _has_version_of(first, each)]
    return with_side_rounds(merged, own, seen=own[0].position - 1) if own else merged


def _common_count(one: Discussion, other: Discussion) -> int:
    pairs = zip(one.rounds, other.rounds, strict=False)
    return sum(is_unchanged(record_of(mine, sealed=True), theirs) for mine, theirs in pairs)


def _has_version_of(discussion: Discussion, round_: Round) -> bool:
    record = record_of(round_, sealed=True)
    return any(is_unchanged(record, each) for each in discussion.rounds)


def with_side_rounds(snapshot: Snapshot, rounds: Sequence[Round], seen: int) -> Snapshot:
    """Append rounds whose writers saw only the first `seen` of the file's, and each other."""
    discussion = snapshot.discussion
    is_beside = seen < len(discussion.rounds)
    raised = [point.number for round_ in rounds for point in round_.points]
    new_ids = {}
    if is_beside and raised and min(raised) < discussion.next_id:
        new_ids = {old: new for new, old in enumerate(raised, discussion.next_id)}

    first_position = len(discussion.rounds) + 1
    for round_ in rounds:
        discussion = snapshot.discussion
        heading, _, body = with_round_number(round_.text, discussion.next_round).partition("\n")
        own_points = {point.number for point in round_.points}
        answers_its_side = any(each.point in set(raised) - own_points for each in round_.responses)
        if is_beside:
            _, body = split_seen_line(body.strip("\n"))
            body = renumbered(body, new_ids)
            if not answers_its_side:
                last_seen = min(seen, round_.seen)
                name = f"Round {discussion.number_of(last_seen)}" if last_seen else "none"
                body = f"- Seen through: {name}\n\n{body}"
            body = f"\n{body}"
        snapshot = snapshot.with_edits(
            *edits.list_participants(
                discussion, [round_.signer] if round_.signer.is_complete else []
            ),
            edits.append_round(discussion, f"{heading}\n{body}"),
        )
    return _with_gaps_excused(snapshot, first_position) if is_beside else snapshot


def _with_gaps_excused(snapshot: Snapshot, first_position: int) -> Snapshot:
    """`Seen through` cannot say that a round saw its own side, but not the rounds before that."""
    context = snapshot.lint.context._replace(violations=())
    for finding in lint_discussion(context, snapshot.settings.levels).findings:
        if finding.rule == UnansweredPoint.name and finding.round >= first_position:
            number = snapshot.discussion.number_of(finding.round)
            reason = "it was written without the rounds that were merged in above it"
            snapshot = with_waiver(snapshot, Waiver(finding.rule, number, reason))
    return snapshot


def with_waiver(snapshot: Snapshot, waiver: Waiver) -> Snapshot:
    return snapshot.with_edits(edits.add_field(snapshot.discussion, "waived", str(waiver)))
