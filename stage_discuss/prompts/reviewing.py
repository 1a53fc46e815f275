"""Where a review stands: who has seen the current change, and which findings are open."""

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.review import current_change
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.standings import Trail
from stage_discuss.store.snapshot import Snapshot


def open_findings(snapshot: Snapshot) -> list[Trail]:
    """List the points that are neither rejected by the user nor withdrawn by their author."""
    trails = snapshot.discussion.trails.values()
    return [trail for trail in trails if trail.standing != "rejected" and not trail.withdrawal]


def diff_answered_by(snapshot: Snapshot, who: Participant) -> str | None:
    """Return the digest of the change that someone's last round was about, if that is known."""
    last_round = snapshot.discussion.last_round_of(who)
    if last_round is None:
        return None
    added = snapshot.history.added.get(snapshot.round_digest(last_round.position), {})
    prompts = [sent for sent in snapshot.history.sent_prompts if sent.who == who]
    earlier = [sent.diff for sent in prompts if sent.after < last_round.position]
    return added.get("diff") or (earlier[-1] if earlier else None)


def findings_to_recheck(snapshot: Snapshot, who: Participant, diff: str | None) -> list[int]:
    """List someone's open findings, if the change with digest `diff` is newer than their round."""
    if diff is None or diff_answered_by(snapshot, who) == diff:
        return []
    return [trail.point.number for trail in open_findings(snapshot) if trail.point.author == who]


def yet_to_review(snapshot: Snapshot) -> list[Participant]:
    """List who has not answered the current change; nobody, if that is not checked out."""
    try:
        change = current_change(snapshot)
    except DiscussError:
        return []
    present = snapshot.discussion.present if change else []
    return [who for who in present if change and diff_answered_by(snapshot, who) != change.digest]


def why_not_passed(snapshot: Snapshot) -> list[str]:
    """Say what keeps a review from passing; nothing if it has passed."""
    try:
        change = current_change(snapshot)
    except DiscussError as error:
        return [f"{str(error)[:1].upper()}{str(error)[1:].rstrip('.')}."]
    reviewers = {
        round_.signer for round_ in snapshot.discussion.rounds if not round_.signer.is_user
    }
    if change:
        reviewers = {who for who in reviewers if diff_answered_by(snapshot, who) == change.digest}
    reasons = [] if reviewers else ["No model has reviewed the change as it is now."]
    if findings := open_findings(snapshot):
        reasons.append(f"Open findings: {', '.join(trail.point.id for trail in findings)}.")
    return reasons
