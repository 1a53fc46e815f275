"""The steps of `promote` at the command line: rule, write the decision, preview, confirm."""

from pathlib import Path
from typing import Any

import click

from stage_discuss.cli import console
from stage_discuss.cli.editor import edit_decision
from stage_discuss.cli.reporting import report
from stage_discuss.cli.walk import walk
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.promote import Promotion, promote
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import ToDecide, left_to_decide
from stage_discuss.records.places import Undecided
from stage_discuss.views.to_decide import DecisionPrinter

_NO_DECISION_YET = "(Your decision goes here.)"


class PromotionDialog:
    """`options` are those of `promote`. The user's choices are added to them on the way."""

    def __init__(
        self, path: Path, options: dict[str, Any], *, dry_run: bool = False, yes: bool = False
    ) -> None:
        self.path = path
        self.options = options
        self.dry_run = dry_run
        self.yes = yes

    def run(self, decision: str | None) -> None:
        if decision is None and not self.dry_run and not console.has_terminal():
            raise DiscussError(
                "there is no terminal for an editor; give the decision with --decision TEXT"
            )
        # Plan first, so that nobody rules and writes a decision only to hear that it has no place.
        text = _NO_DECISION_YET if decision is None else decision
        preview = self._preview(text)
        if not preview.state.discussion.is_open:
            console.out(console.relative_path(preview.plan.record))
            console.err(f"{preview.state.name} is already promoted there.")
            return

        if self._settle_the_rest(preview.state.discussion):
            preview = self._preview(text)
        if decision is None and not self.dry_run:
            text = edit_decision(preview.state.discussion)
            preview = self._preview(text)
        self._show(preview)
        if not self.dry_run:
            self._write(text, preview)

    def _preview(self, decision: str) -> Promotion:
        try:
            return promote(self.path, decision, dry_run=True, **self.options)
        except Undecided as tie:
            if not console.has_terminal():
                raise
            for number, place in enumerate(tie.places, 1):
                console.err(f"  {number}. {console.relative_path(place.path)}")
            choices = click.IntRange(1, len(tie.places))
            chosen = click.prompt("Where should the record go?", type=choices, err=True)
            self.options["to"] = tie.places[chosen - 1].path
            return promote(self.path, decision, dry_run=True, **self.options)

    def _settle_the_rest(self, discussion: Discussion) -> bool:
        """Walk the list, or only show it when nothing may be asked. True when it was walked."""
        questions, points = left_to_decide(discussion)
        unruled = [item for item in points if item.trail.standing != "upheld"]
        rest = ToDecide(questions, unruled)
        if rest.is_empty:
            return False
        if self.dry_run or self.yes or not console.has_terminal():
            console.err("You have not ruled on these (--uphold and --reject do that):", "")
            console.err(DecisionPrinter(discussion).whole_list(rest), "")
            return False

        choices = walk(discussion, rest)
        self.options["uphold"] = [*self.options.get("uphold", ()), *choices.uphold]
        self.options["reject"] = [*self.options.get("reject", ()), *choices.reject]
        self.options["answer"] = choices.answer
        return True

    def _show(self, preview: Promotion) -> None:
        snapshot, plan = preview
        console.err(f"The record goes to {snapshot.workspace.name(plan.record)}: {plan.why}.")
        if self.dry_run:
            console.out(plan.text.rstrip())
        elif not self.yes:
            console.err(plan.text.rstrip())
        for write in plan.writes:
            if write.path != plan.record:
                console.err(f"It also writes {snapshot.workspace.name(write.path)}.")
        console.err(*plan.remarks)

    def _write(self, decision: str, preview: Promotion) -> None:
        shown = None
        if not self.yes:
            if not console.has_terminal():
                raise DiscussError(
                    "there is no terminal to ask at, so nothing was written; add --yes"
                )
            if not click.confirm("Write it, and settle the discussion?", err=True):
                raise Refused("nothing was written")
            shown = preview.plan.text
        snapshot, plan = promote(self.path, decision, shown=shown, **self.options)
        console.out(console.relative_path(plan.record))
        report(snapshot, [f"Settled {snapshot.name}. Commit the record to keep it."])
