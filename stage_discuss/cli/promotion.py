"""The steps of `promote` at the command line: rule, take the words, preview, confirm."""

import re
import sys
from pathlib import Path
from typing import Any, Literal

import click

from stage_discuss.cli import clipboard, console
from stage_discuss.cli.deciding import edit_decision, edit_draft, walk
from stage_discuss.cli.keyboard import HOW_TO_PASTE, keyboard
from stage_discuss.cli.pasting import deliver
from stage_discuss.cli.reporting import prompt_label, report, report_prompt
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.operations.drafting import keep_draft, remember_decision
from stage_discuss.operations.promote import Promotion, as_ruled, promote
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import ToDecide, left_to_decide
from stage_discuss.records.compose.whole import BEGIN
from stage_discuss.records.targets.places import NotUnderstood, Undecided
from stage_discuss.records.targets.whole import NeedsConsent
from stage_discuss.replies.draft import is_whole
from stage_discuss.store import transaction
from stage_discuss.store.commands import command_line, promote_options
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views.draft import what_to_check
from stage_discuss.views.show import show
from stage_discuss.views.to_decide import DecisionPrinter

Writer = Literal["chat", "tool"]

_NO_DECISION_YET = "(Your decision goes here.)"
_NOTHING_WRITTEN = "nothing was written"


def give_drafting_prompt(
    file: str | None, options: dict[str, Any], *, copy: bool, **how: Any
) -> None:
    """Print or copy the prompt for a draft, for `promote --prompt` and `handoff --record`."""
    options = options | {"decision": options["decision"] or ""}
    snapshot, _, prompt = promote(file, prompt=True, **options | how)
    assert prompt is not None
    if (options.get("uphold") or options.get("reject")) and not how.get("dry_run"):
        console.err(f"Your rulings are in {snapshot.name}.")
    reply_option = deliver(snapshot, [prompt], copy)

    used_up = ["uphold", "reject"]
    if BEGIN in prompt.text:  # that draft will carry these
        used_up += ["decision", "title", "status", "style"]
    rest = promote_options({name: value for name, value in options.items() if name not in used_up})
    next_command = command_line(snapshot, "promote", reply_option, *rest)
    console.err(f"Give it to any chat. Next: {next_command}")


class PromotionDialog:
    """Takes the user through a promotion, asking only when it may.

    `options` are those of `promote`. The user's choices are added to them on the way.
    """

    def __init__(
        self, path: Path, options: dict[str, Any], *, dry_run: bool = False, yes: bool = False
    ) -> None:
        self.path = path
        self.has_decision = options.get("decision") is not None
        self.options: dict[str, Any] = options | {"decision": options.get("decision") or ""}
        self.dry_run = dry_run
        self.yes = yes
        self.may_ask = console.has_terminal() and not dry_run and not yes
        self.draft: str | None = None

    def run(self, draft: str | None = None, writer: Writer | None = None) -> None:
        """Go through the steps, and write the record if the user confirms it.

        Without a draft, `writer` says who writes the record; by default the user is asked.
        """
        self.draft = draft
        needs_words = not self.has_decision and draft is None
        if needs_words and not self.dry_run and not console.has_terminal():
            raise DiscussError(
                "there is no terminal to ask at; give the decision with --decision TEXT, "
                "or a draft with --from PATH"
            )
        if not self.may_ask or not transaction.read(self.path).discussion.is_open:
            self._run_without_questions(needs_words)
            return

        # Plan first, so that nobody rules and writes a decision only to hear that it has no place.
        if not self._can_be_laid_out():
            writer = "chat"
        self._walk()
        if draft is None:
            self._take_words(writer)
        try:
            while not self._offer():
                pass
        except (DiscussError, click.Abort, KeyboardInterrupt):
            self._say_how_to_go_on()
            raise

    def _run_without_questions(self, needs_words: bool) -> None:
        """Preview the record and write it, without taking the user through the open points."""
        preview = self._preview(decision=_NO_DECISION_YET) if needs_words else self._preview()
        snapshot = preview.state
        if not snapshot.discussion.is_open:
            console.out(console.relative_path(preview.plan.record))
            console.err(f"{snapshot.name} is already promoted there.")
            return
        rest = _not_ruled_on(snapshot.discussion)
        if not rest.is_empty and self.draft is None:
            console.err("You have not ruled on these (--uphold and --reject do that):", "")
            console.err(DecisionPrinter(snapshot.discussion).whole_list(rest), "")
        if needs_words and not self.dry_run:
            self._take_from_editor()
            preview = self._preview()
        self._show(preview)
        if self.dry_run:
            if self.draft is not None:
                console.err("The draft passed the checks. Nothing was written.")
        elif self.yes:
            self._write(preview)
        else:
            raise DiscussError("there is no terminal to ask at, so nothing was written; add --yes")

    def _preview(self, **changed: Any) -> Promotion:
        """Do a dry run with some options changed, asking where the record goes if need be."""
        while True:
            try:
                options: dict[str, Any] = {"draft": self.draft} | self.options | changed
                return promote(self.path, dry_run=True, **options)
            except Undecided as undecided:
                if not console.has_terminal():
                    raise
                self.options["to"] = _ask_where(undecided)

    def _ruled(self) -> Snapshot:
        """The discussion with the rulings so far, which are not in the file yet."""
        uphold = self.options.get("uphold") or ()
        reject = self.options.get("reject") or ()
        return as_ruled(self.path, uphold, reject, self.options.get("answer") or "")

    def _can_be_laid_out(self) -> bool:
        """Try planning the record. False when only a chat could follow the repository's form."""
        if self.draft is not None and is_whole(self.draft):
            return True
        try:
            self._preview(draft=None, decision=self.options["decision"] or _NO_DECISION_YET)
        except NotUnderstood as refusal:
            if self.draft is not None:
                raise
            console.err(f"A chat must write this record: {refusal.problem}.", "")
            return False
        except Refused as refusal:
            if refusal.cause != "unfinished":  # the same words and rulings will finish it
                raise
        return True

    def _walk(self) -> None:
        """Ask for rulings on what is left to decide, and add them to the options."""
        discussion = self._ruled().discussion
        rest = _not_ruled_on(discussion)
        if rest.is_empty:
            return
        choices = walk(discussion, rest)
        self.options["uphold"] = [*self.options.get("uphold", ()), *choices.uphold]
        self.options["reject"] = [*self.options.get("reject", ()), *choices.reject]
        self.options["answer"] = choices.answer

    def _take_words(self, writer: Writer | None) -> None:
        """Ask for the decision, and then for a chat's draft unless the user wants an extract."""
        if self.has_decision:
            writer = writer or "tool"
        elif writer != "tool":
            with keyboard() as keys:
                typed = keys.line(
                    "Your decision (e opens the editor, Enter leaves it to the chat): "
                )
            if typed is None or typed.strip().lower() == "q":
                raise Refused(_NOTHING_WRITTEN)
            if typed.strip().lower() == "e":
                self._take_from_editor()
            else:
                self.options["decision"] = typed.strip()
        if self.draft is not None:
            return
        if (writer or _ask_who_writes()) == "chat":
            self._ask_a_chat()
        elif not self.options["decision"] and not self.has_decision:
            self._take_from_editor()

    def _take_from_editor(self) -> None:
        text = edit_decision(self._ruled().discussion)
        if is_whole(text):
            self.draft = text
        else:
            self.options["decision"] = text

    def _ask_a_chat(self) -> None:
        """Hand over the drafting prompt, and wait until the user brings the chat's draft."""
        snapshot, _, prompt = self._preview(draft=None, prompt=True)
        assert prompt is not None
        remember_decision(self.path, self.options["decision"])
        has_clipboard = clipboard.copy_or_print(prompt.text, prompt_label(prompt))
        report_prompt(snapshot, prompt)
        console.err("Give it to any chat.")
        self.draft = ""
        try:
            self.draft = _wait_for_answer(has_clipboard)
        except (Refused, KeyboardInterrupt):
            self._say_how_to_go_on()
            raise

    def _offer(self) -> bool:
        """Check and show the record, and do what the user says. True when it was written."""
        try:
            preview = self._preview()
        except Refused as refusal:
            if refusal.cause in ("protocol", "unfinished") or self.draft is None:
                raise
            self._repair(refusal)
            return False
        self._show(preview)
        key = self._confirmation(preview.state)
        if key == "y":
            self._write(preview)
        elif key == "e" and self.draft is not None:
            self.draft = edit_draft(self.draft)
        elif key == "c" and self.draft is None:
            self._ask_a_chat()
        else:
            raise Refused(_NOTHING_WRITTEN)
        return key == "y"

    def _confirmation(self, snapshot: Snapshot) -> str:
        """The user's answer as one letter. A point is shown as often as they ask."""
        others = "c has a chat write it" if self.draft is None else "e edits, 3 shows P3"
        question = f"Write it, and settle the discussion? ({others}) [y/N]"
        while True:
            typed = click.prompt(question, default="n", show_default=False, err=True)
            point = re.fullmatch(r"(?i)\s*p?(\d{1,9})\s*", typed)
            if point is None:
                return str(typed).strip().lower()[:1]
            try:
                console.err("", show(snapshot, f"P{point[1]}"), "")
            except DiscussError as error:
                console.error(error)

    def _repair(self, refusal: Refused) -> None:
        """Let the user deal with a refused draft: consent, send it back, edit it, or quit."""
        assert self.draft is not None
        choices = "s send it back to the chat, e edit it, q quit: "
        with keyboard() as keys:
            if isinstance(refusal, NeedsConsent):
                console.err(refusal.question)
                key = keys.key(f"y yes, {choices}", "yseqn")
            else:
                console.error(refusal)
                key = keys.key(choices, "seq")
        if key == "y" and isinstance(refusal, NeedsConsent):
            self.options |= refusal.options
        elif key == "s" and refusal.prompt:
            self.draft = _wait_for_answer(
                clipboard.copy_or_print(refusal.prompt, "The repair prompt")
            )
        elif key == "s":
            self.draft = _wait_for_answer(clipboard.read() is not None)
        elif key == "e":
            self.draft = edit_draft(self.draft)
        else:
            raise Refused(_NOTHING_WRITTEN)

    def _say_how_to_go_on(self) -> None:
        """Keep the draft and print how to go on, so that neither it nor its rulings are lost."""
        if self.draft is None:
            return
        source = "--paste"
        if self.draft.strip():
            kept = console.relative_path(keep_draft(self.path, self.draft))
            console.err(f"The draft is kept in {kept}.")
            source = f"--from {shell_word(kept)}"
        options = promote_options(self.options)
        command = command_line(transaction.read(self.path), "promote", source, *options)
        console.err(f"To go on later: {command}")
        self.draft = None

    def _show(self, preview: Promotion) -> None:
        """Print where the record goes, its text, and what the user should check."""
        snapshot, plan, _ = preview
        console.err(f"The record goes to {snapshot.workspace.name(plan.record)}: {plan.why}.")
        is_outline = self.draft is not None and not is_whole(self.draft)
        if self.dry_run and is_outline and not sys.stdout.isatty():
            console.out(plan.text.rstrip())  # a script gets it as it would be written
        elif self.dry_run:
            console.out((plan.tagged or plan.text).rstrip())
        elif not self.yes:
            console.err("", (plan.tagged or plan.text).rstrip())
        if to_check := what_to_check(snapshot, plan):
            console.err("", to_check)
        if self.draft is None and snapshot.discussion.points and not self.may_ask:
            command = command_line(snapshot, "promote", "--prompt")
            console.err(f"This is an extract. A model's draft would read better: {command}")
        if not self.yes:
            console.err("")

    def _write(self, preview: Promotion) -> None:
        shown = None if self.yes else preview.plan.text
        snapshot, plan, _ = promote(self.path, draft=self.draft, shown=shown, **self.options)
        console.out(console.relative_path(plan.record))
        remarks = [f"Settled {snapshot.name}. Commit the record to keep it."]
        if others := [console.relative_path(write.path) for write in plan.writes[1:]]:
            remarks.append(f"Commit these with it: {', '.join(others)}")
        report(snapshot, remarks)


def _not_ruled_on(discussion: Discussion) -> ToDecide:
    questions, points = left_to_decide(discussion)
    return ToDecide(questions, [item for item in points if item.trail.standing != "upheld"])


def _ask_who_writes() -> Writer:
    question = "Enter has a chat write the record; x writes an extract of the points, q quits: "
    with keyboard() as keys:
        key = keys.key(question, "\n\rcxq")
    if key is None or key == "q":
        raise Refused(_NOTHING_WRITTEN)
    return "tool" if key == "x" else "chat"


def _ask_where(undecided: Undecided) -> Path:
    console.err(f"{undecided.problem}.")
    by_number = {str(number): place.path for number, place in enumerate(undecided.places, 1)}
    console.err(*(f"  {key}. {console.relative_path(path)}" for key, path in by_number.items()))
    how = "A number, or a path" if by_number else "A folder, or a .md file"
    while True:
        typed: str = click.prompt(f"Where should the record go? {how}", err=True).strip()
        if typed in by_number or not typed.isdigit():
            return by_number.get(typed, Path(typed))


def _wait_for_answer(has_clipboard: bool) -> str:
    how = "Copy the answer, then press Enter" if has_clipboard else HOW_TO_PASTE
    with keyboard() as keys:
        typed = keys.read(f"{how}\n(q quit): ", ("", "q"))
    if typed is None or typed.strip().lower() == "q":
        raise Refused(_NOTHING_WRITTEN)
    return typed or clipboard.read() or ""
