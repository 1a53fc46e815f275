"""`promote` at a terminal: rule, decide, have a chat draft, preview, confirm."""

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import click

from stage_discuss.cli import clipboard, console
from stage_discuss.cli.asking import edit_decision, edit_draft
from stage_discuss.cli.promote_report import (
    print_place,
    print_still_to_do,
    print_what_to_check,
    report_written,
)
from stage_discuss.cli.reporting import prompt_label, report_prompt
from stage_discuss.cli.terminal import HOW_TO_PASTE, terminal
from stage_discuss.cli.walk import Quit, Walk, choose
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.hints import command_line
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import ToDecide, left_to_decide
from stage_discuss.records.draft import DraftRefused, is_draft
from stage_discuss.records.drafting import DraftAsks, ask_for_draft, keep_draft, remember_prompt
from stage_discuss.records.place import Undecided
from stage_discuss.records.plain import NeedsDraft
from stage_discuss.records.promote import Promotion, prepare, refuse_unconfirmed, write_previewed
from stage_discuss.records.request import Request, as_options
from stage_discuss.records.rulings import apply_rulings, save_rulings
from stage_discuss.store.snapshot import read_snapshot
from stage_discuss.views.plan import statements_beside_points
from stage_discuss.views.terminal import show

T = TypeVar("T")
NO_DECISION_YET = "(Your decision goes here.)"


class PromotionDialog:
    """Take a user at a terminal through a promotion: rule, decide, draft, preview, confirm."""

    def __init__(self, path: Path, request: Request, draft: str | None, has_decision: bool) -> None:
        self.path = path
        self.request = request
        self.given = replace(request)  # as the command line had it
        self.has_ruled = False  # in this dialog
        self.draft = draft
        self.has_decision = has_decision

    def run(self) -> None:
        """Hold the dialog. However it ends without a record, the user's work is kept."""
        try:
            self._decide()
            while not self._preview_and_confirm():
                pass
        except Quit:
            console.err("No record was written.")
            self._save_progress()
            sys.exit(1)
        except (DiscussError, click.Abort, KeyboardInterrupt):
            self._save_progress()
            raise

    def _decide(self) -> None:
        """Ask for the rulings, the decision, and who is to write the record."""
        needs_chat = self.draft is None and not self._plain_record_fits()
        discussion = _ruled_discussion(self.path, self.given)
        walk = Walk(discussion, not_ruled_on(discussion))
        self._ask_for_rulings(walk)
        wants_chat = needs_chat
        while self.draft is None and not self.has_decision:
            if not self._ask_for_decision(may_go_back=bool(walk.steps)):
                self._ask_for_rulings(walk, from_last_step=True)
                continue
            key = "c" if needs_chat or self.draft else _ask_who_writes()
            if key != "b":
                wants_chat = key != "x"
                break
        if self.draft is None and wants_chat:
            self._ask_a_chat()
        elif self.draft is None and not self.has_decision and not self.request.decision:
            self.draft = edit_decision_or_draft(self.path, self.request)

    def _plain_record_fits(self) -> bool:
        """Try it first, so that nobody rules and decides only to hear that there is no place."""
        before, request = read_snapshot(self.path), self.request
        try:
            retry_with_place(
                request, lambda: prepare(before, replace(request, decision=NO_DECISION_YET), None)
            )
        except NeedsDraft as refusal:
            console.err(f"A chat must write this record: {refusal.problem}.", "")
            return False
        except Refused as refusal:
            if refusal.cause != "unfinished":  # the same words and rulings will finish it
                raise
        return True

    def _ask_for_rulings(self, walk: Walk, *, from_last_step: bool = False) -> None:
        try:
            if walk.steps:
                walk.run(from_last_step=from_last_step)
        finally:  # the rulings so far count even if the user quits
            chosen = walk.choices.rulings.items()
            upheld = [f"P{number}" for number, ruling in chosen if ruling == "uphold"]
            rejected = [f"P{number}" for number, ruling in chosen if ruling == "reject"]
            self.request.uphold = [*self.given.uphold, *upheld]
            self.request.reject = [*self.given.reject, *rejected]
            self.request.reasons = walk.choices.reasons
            self.request.answer = walk.choices.answer
            self.has_ruled = bool(chosen or walk.choices.answer.strip())

    def _ask_for_decision(self, may_go_back: bool) -> bool:
        """Ask for the decision. False if the user wants to go back instead."""
        keys = "e opens the editor, b goes back" if may_go_back else "e opens the editor"
        typed = terminal().line(f"Your decision ({keys}, Enter leaves it to the chat): ")
        key = "q" if typed is None else typed.strip().lower()
        if key == "q":
            raise Quit
        if key == "e":
            self.draft = edit_decision_or_draft(self.path, self.request)
        elif key != "b":
            self.request.decision = (typed or "").strip()
        return key != "b"

    def _ask_a_chat(self) -> None:
        """Hand over the drafting prompt, and wait until the user brings the chat's draft."""
        snapshot, _, prompt = ask_for_draft(self.path, self.request, dry_run=True)
        remember_prompt(self.path, self.request)
        has_clipboard = clipboard.copy_or_print(prompt.text, prompt_label(prompt))
        report_prompt(snapshot, prompt)
        console.err("Give it to any chat.")
        self.draft = ""  # it is awaited
        self.draft = _wait_for_answer(has_clipboard)

    def _preview_and_confirm(self) -> bool:
        """Check and show the record, and do what the user says. True when it was written."""
        before = read_snapshot(self.path)
        try:
            promotion = retry_with_place(
                self.request, lambda: prepare(before, self.request, self.draft)
            )
        except DraftAsks as asking:
            console.err(*asking.lines)
            has_clipboard = clipboard.copy_or_print(asking.prompt, "What the chat asked for")
            report_prompt(before, asking.answers)
            self.draft = ""  # it is awaited
            self.draft = _wait_for_answer(has_clipboard)
            return False
        except Refused as refusal:
            can_be_fixed = isinstance(refusal, DraftRefused) or refusal.cause in ("empty", "prompt")
            if self.draft is None or not can_be_fixed:
                raise
            console.error(refusal)
            key = terminal().key("s send it back to the chat, e edit it, q quit: ", "seq")
            repair_prompt = refusal.prompt
        else:
            print_place(promotion)
            console.err("", promotion.plan.text.rstrip())
            print_what_to_check(before, promotion, self.request, self.draft)
            print_still_to_do(promotion)
            key = self._confirm(promotion)
            if key == "y":
                report_written(write_previewed(before, promotion, self.draft))
                return True
            unconfirmed = promotion.plan.confirmations
            repair_prompt = refuse_unconfirmed(before, unconfirmed).prompt if unconfirmed else ""

        if key == "c" and self.draft is None:
            self._ask_a_chat()
        elif key == "e" and self.draft is not None:
            self.draft = edit_draft(self.draft)
        elif key == "s" and repair_prompt:
            self.draft = _wait_for_answer(
                clipboard.copy_or_print(repair_prompt, "The repair prompt")
            )
        elif key == "s" and self.draft is not None:
            self.draft = _wait_for_answer(clipboard.read() is not None)
        else:
            raise Quit
        return False

    def _confirm(self, promotion: Promotion) -> str:
        """Ask whether to write it, and return one letter. Show the points as often as they ask."""
        snapshot, plan, _ = promotion
        others = "c has a chat write it"
        if self.draft is not None:
            others = "t shows each statement beside its point, a number shows that point, e edits"
        if plan.confirmations:
            console.err("With y, you also allow this:")
            console.err(*(f"  {confirmation.text}" for confirmation in plan.confirmations), "")
            others += ", s sends it back" if self.draft is not None else ""
        while True:
            question = f"Write it, and settle the discussion? ({others}) [y/N]"
            typed = (terminal().line(question) or "").strip().lower()
            if typed == "t" and plan.statements:
                console.err("", statements_beside_points(snapshot, plan), "")
            elif point := re.fullmatch(r"p?(\d{1,9})", typed):
                try:
                    console.err("", show(snapshot, f"P{point[1]}"), "")
                except DiscussError as error:
                    console.error(error)
            else:
                return typed[:1]

    def _save_progress(self) -> None:
        """Keep the draft and the rulings, and print how to go on."""
        request = self.request
        source = [] if self.draft is None else ["--paste"]
        if self.draft and self.draft.strip():
            kept = console.relative_path(keep_draft(self.path, self.draft))
            console.err(f"The draft is kept in {kept}.")
            source = [f"--from {shell_word(kept)}"]
        if self.has_ruled:
            try:
                saved = save_rulings(self.path, request)
            except DiscussError as error:
                console.error(error)
            else:
                number = saved.discussion.rounds[-1].number
                console.err(f"Your rulings are kept in {saved.name}, as Round {number}.")
                request = replace(request, uphold=(), reject=())
        if source or self.has_ruled or request.decision:
            options = [*source, *as_options(request)]
            command = command_line(read_snapshot(self.path), "promote", *options)
            console.err(f"To go on later: {command}")


def retry_with_place(request: Request, action: Callable[[], T]) -> T:
    """Run `action`. While the record's place is in doubt, ask for it and set `request.to`."""
    while True:
        try:
            return action()
        except Undecided as undecided:
            if not console.has_terminal():
                raise
            choices = {
                str(number): console.relative_path(undecided.root / name)
                for number, name in enumerate(undecided.choices, 1)
            }
            console.err(f"{undecided.problem.capitalize()}:")
            for key, name in choices.items():
                console.err(f"  {key}. {name}" if Path(name).exists() else f"  {key}. {name} (new)")
            typed = (
                terminal().line("Where should the record go? A number, or a path") or ""
            ).strip()
            if not typed:
                raise
            request.to = choices.get(typed) if typed.isdigit() else typed
            if request.to:
                console.err("To be asked only once, set `promote.to` in discuss.toml.")


def _ruled_discussion(path: Path, request: Request) -> Discussion:
    """Return the discussion with the rulings so far, which are not in the file yet."""
    return apply_rulings(read_snapshot(path), request)[0].discussion


def edit_decision_or_draft(path: Path, request: Request) -> str | None:
    """Open the editor. Return its text if that is a whole draft; else set `request.decision`."""
    if not console.has_terminal():
        raise DiscussError(
            "there is no terminal to ask at; give the decision with --decision TEXT, "
            "or a draft with --from PATH"
        )
    text = edit_decision(_ruled_discussion(path, request))
    if is_draft(text):
        return text
    request.decision = text
    return None


def not_ruled_on(discussion: Discussion) -> ToDecide:
    """All that is open: the user is ending the discussion, so no model will answer any more."""
    left = left_to_decide(discussion)
    open_items = [item for item in left.all_points if item.trail.standing != "upheld"]
    return ToDecide(left.questions, open_items, [])


def _ask_who_writes() -> str:
    choices = "Enter has a chat write the record; x writes the plain one, which lists the points"
    return choose(f"{choices}; b goes back; q quits: ", "\ncxb")


def _wait_for_answer(has_clipboard: bool) -> str:
    how = "Copy the answer, then press Enter" if has_clipboard else HOW_TO_PASTE
    with terminal().raw():
        typed = terminal().key_or_paste(f"{how}\n(q quit): ", "q")
    if typed in (None, "q"):
        raise Quit
    return (clipboard.read() if typed == "\n" else typed) or ""
