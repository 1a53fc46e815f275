"""What `promote` prints about a record: its place, what to check, and what to commit."""

from stage_discuss.cli import console
from stage_discuss.cli.reporting import report
from stage_discuss.records.promote import Promotion
from stage_discuss.records.request import Request
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views.plan import ONLY_TAGS_CHECKED, what_to_check


def print_place(promotion: Promotion) -> None:
    snapshot, plan, _ = promotion
    name = snapshot.workspace.name(plan.record)
    if plan.is_revision:
        console.err(f"The decision goes into {name}#{plan.anchor}: {plan.why_there}.")
    else:
        console.err(f"The record goes to {name}: {plan.why_there}.")


def print_what_to_check(
    before: Snapshot, promotion: Promotion, request: Request, draft: str | None
) -> None:
    snapshot, plan, _ = promotion
    decision = request.decision or before.history.last_drafting_prompt.get("decision", "")
    if to_check := what_to_check(snapshot, plan, "" if draft is None else decision):
        console.err("", to_check)
    if plan.statements:
        console.err("", ONLY_TAGS_CHECKED)
    console.err("")


def report_written(promotion: Promotion) -> None:
    snapshot, plan, _ = promotion
    console.out(console.relative_path(plan.record))
    remarks = [f"Settled {snapshot.name}. Commit the record to keep it."]
    others = [write.path for write in plan.writes if write.path != plan.record]
    if snapshot.workspace.has_uncommitted_ignore_line():
        others.append(snapshot.workspace.root / ".gitignore")
    if others:
        remarks.append(f"Commit these with it: {', '.join(map(console.relative_path, others))}")
    if plan.has_blanks:
        remarks.append("Before you commit, fill in what the record marks with TODO.")
    report(snapshot, remarks)
    print_still_to_do(promotion)


def print_still_to_do(promotion: Promotion) -> None:
    console.err(*(f"Still to do: {step}" for step in promotion.plan.still_to_do))
