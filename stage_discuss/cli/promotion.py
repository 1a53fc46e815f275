"""The steps of `promote` at the command line: rule, take the words, preview, confirm."""

from pathlib import Path
from typing import Any

import click

from stage_discuss.cli import clipboard, console
from stage_discuss.cli.editor import edit_decision, edit_draft
from stage_discuss.cli.keyboard import HOW_TO_PASTE, keyboard
from stage_discuss.cli.reporting import report, report_prompt
from stage_discuss.cli.walk import walk
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.drafting import ask_for_draft, keep_draft
from stage_discuss.operations.promote import Promotion, promote
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import ToDecide, left_to_decide
from stage_discuss.records.targets.places import Undecided
from stage_discuss.store import transaction
from stage_discuss.store.commands import command_line
from stage_discuss.views.draft import beside_its_points
from stage_discuss.views.to_decide import DecisionPrinter

_NO_DECISION_YET = "(Your decision goes here.)"
_CONFIRMATION = "Write it, and settle the discussion?"


class PromotionDialog:
    """`options` are those of `promote`. The user's choices are added to them on the way."""

    def __init__(
        self, path: Path, options: dict[str, Any], *, dry_run: bool = False, yes: bool = False
    ) -> None:
        self.path = path
        self.options = options
        self.dry_run = dry_run
        self.yes = yes
        self.may_ask = console.has_terminal() and not dry_run and not yes
        self.decision = ""
        self.draft: str | None = None

    def run(self, decision: str | None, draft: str | None = None) -> None:
        needs_editor = decision is None and draft is None and not self.dry_run
        if needs_editor and not console.has_terminal():
            raise DiscussError(
                "there is no terminal for an editor; give the decision with --decision TEXT, "
                "or a draft with --from PATH"
            )
        self.decision = decision or ""
        if draft is not None and not self.may_ask:
            self.draft = draft
        elif decision is None:
            self.decision = _NO_DECISION_YET
        if draft is not None and not transaction.read(self.path).discussion.is_open:
            self.decision, self.draft = decision or "", draft

        # Plan first, so that nobody rules and writes a decision only to hear that it has no place.
        preview = self._preview()
        if not preview.state.discussion.is_open:
            console.out(console.relative_path(preview.plan.record))
            console.err(f"{preview.state.name} is already promoted there.")
            return
        if self._settle_the_rest(preview.state.discussion):
            preview = self._preview()

        if draft is not None and self.may_ask:
            self.decision = decision or ""
            self._work_on_draft(draft)
            return
        if needs_editor:
            self.decision = edit_decision(preview.state.discussion)
            preview = self._preview()
        self._show(preview)
        if not self.dry_run:
            self._confirm()
            self._write(preview)

    def run_with_model(self) -> None:
        """For `relay`: rule, carry the drafting prompt to a chat, and take its answer."""
        self.decision = _NO_DECISION_YET
        self._settle_the_rest(self._preview().state.discussion)
        with keyboard() as keys:
            self.decision = (
                keys.line("Your decision (Enter leaves the wording to the draft): ") or ""
            )
        wanted = ("to", "uphold", "reject", "answer")
        chosen = {name: value for name, value in self.options.items() if name in wanted}
        snapshot, prompt = ask_for_draft(self.path, self.decision, **chosen)
        report_prompt(snapshot, prompt)
        console.err("Give this to any chat.")
        self._work_on_draft(_carry(prompt.text))

    def _preview(self) -> Promotion:
        while True:
            try:
                return promote(
                    self.path, self.decision, draft=self.draft, dry_run=True, **self.options
                )
            except Undecided as undecided:
                if not console.has_terminal():
                    raise
                self.options["to"] = _ask_where(undecided)

    def _settle_the_rest(self, discussion: Discussion) -> bool:
        """Walk the list, or only show it when nothing may be asked. True when it was walked."""
        questions, points = left_to_decide(discussion)
        unruled = [item for item in points if item.trail.standing != "upheld"]
        rest = ToDecide(questions, unruled)
        if rest.is_empty:
            return False
        if not self.may_ask:
            console.err("You have not ruled on these (--uphold and --reject do that):", "")
            console.err(DecisionPrinter(discussion).whole_list(rest), "")
            return False

        choices = walk(discussion, rest)
        self.options["uphold"] = [*self.options.get("uphold", ()), *choices.uphold]
        self.options["reject"] = [*self.options.get("reject", ()), *choices.reject]
        self.options["answer"] = choices.answer
        return True

    def _work_on_draft(self, draft: str) -> None:
        """Check, show and edit until the user agrees or stops. A draft is never lost."""
        self.draft = draft
        try:
            while not self._offer_draft():
                pass
        except (DiscussError, click.Abort, KeyboardInterrupt):
            if self.draft.strip():
                kept = console.relative_path(keep_draft(self.path, self.draft))
                console.err(f"The draft is kept in {kept}; give it to `discuss promote --from`.")
            raise

    def _offer_draft(self) -> bool:
        """True when the record was written."""
        assert self.draft is not None
        try:
            preview = self._preview()
        except Refused as refusal:
            if refusal.cause == "protocol":
                raise
            self._repair(refusal)
            return False
        self._show(preview)
        answer = click.prompt(
            f"{_CONFIRMATION} (e edits the draft) [y/N]", default="n", show_default=False, err=True
        )
        key = answer.strip().lower()[:1]
        if key == "e":
            self.draft = edit_draft(self.draft)
            return False
        if key != "y":
            raise Refused("nothing was written")
        self._write(preview)
        return True

    def _repair(self, refusal: Refused) -> None:
        assert self.draft is not None
        console.error(refusal)
        with keyboard() as keys:
            key = keys.key("s send it back to the chat, e edit it, q quit: ", "seq")
        if key == "s":
            self.draft = _carry(refusal.prompt)
        elif key == "e":
            self.draft = edit_draft(self.draft)
        else:
            raise Refused("nothing was written")

    def _show(self, preview: Promotion) -> None:
        snapshot, plan = preview
        if plan.draft and not self.yes:
            console.err(beside_its_points(plan.draft, snapshot.discussion), "")
        console.err(f"The record goes to {snapshot.workspace.name(plan.record)}: {plan.why}.")
        if self.dry_run:
            console.out(plan.text.rstrip())
        elif not self.yes:
            console.err("", plan.text.rstrip(), "")
        for write in plan.writes:
            if write.path != plan.record:
                console.err(f"It also writes {snapshot.workspace.name(write.path)}.")
        console.err(*plan.remarks)
        if plan.draft is None and snapshot.discussion.points:
            command = command_line(snapshot, "handoff", "--record")
            console.err(f"This is an extract. A model's draft would read better: {command}")

    def _confirm(self) -> None:
        if self.yes:
            return
        if not console.has_terminal():
            raise DiscussError("there is no terminal to ask at, so nothing was written; add --yes")
        if not click.confirm(_CONFIRMATION, err=True):
            raise Refused("nothing was written")

    def _write(self, preview: Promotion) -> None:
        shown = None if self.yes else preview.plan.text
        snapshot, plan = promote(
            self.path, self.decision, draft=self.draft, shown=shown, **self.options
        )
        console.out(console.relative_path(plan.record))
        report(snapshot, [f"Settled {snapshot.name}. Commit the record to keep it."])


def _ask_where(undecided: Undecided) -> Path:
    console.err(f"{undecided.problem}.")
    by_number = {str(number): place.path for number, place in enumerate(undecided.places, 1)}
    console.err(*(f"  {key}. {console.relative_path(path)}" for key, path in by_number.items()))
    how = "A number, or a path" if by_number else "A folder, or a .md file"
    while True:
        typed: str = click.prompt(f"Where should the record go? {how}", err=True).strip()
        if typed in by_number or not typed.isdigit():
            return by_number.get(typed, Path(typed))


def _carry(prompt: str) -> str:
    """Put a prompt on the clipboard, if there is one to give, and wait for the chat's answer."""
    has_clipboard = (
        clipboard.copy_or_print(prompt, "The prompt") if prompt else clipboard.read() is not None
    )
    how = "Copy the answer, then press Enter" if has_clipboard else HOW_TO_PASTE
    with keyboard() as keys:
        typed = keys.read(f"{how}\n(q quit): ", ("", "q"))
    if typed is None or typed.strip().lower() == "q":
        raise Refused("nothing was written")
    return typed or clipboard.read() or ""
