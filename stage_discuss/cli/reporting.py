"""Telling the user what an operation did, and what to do next."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from stage_discuss.checks.engine import find_doubts
from stage_discuss.cli import console
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views import findings, wording

if TYPE_CHECKING:
    from stage_discuss.replies.outcomes import Added, Duplicate

_DEFAULT_LONG_PROMPT = 40_000  # characters
_LINE_RANGES = r":\d[\d,-]*(?: \(.*\))?$"  # with any note on lines that have moved


def report(
    snapshot: Snapshot,
    remarks: Sequence[str] = (),
    *,
    next_step: bool = True,
    reply_option: str = "",
) -> None:
    """Print remarks, warnings about checks that could not be made, and the command to run next.

    `reply_option` is how the user gave the last reply, such as `--paste`.
    """
    console.err(*remarks, *map(findings.as_text, find_doubts(snapshot)))
    if not next_step:
        return
    commands = wording.next_commands(snapshot, reply_option)
    if commands or snapshot.discussion.is_open:
        console.err(*wording.open_questions(snapshot.discussion), *wording.turn_lines(snapshot))
    if commands:
        console.err(f"Next: {' or '.join(commands)}")


def report_added(
    added: "Added | Duplicate",
    how_to_overrule: str = "overrule it: {command}",
    *,
    shows_points: bool = True,
) -> None:
    """Print how a reply was read, and what it changed in the standings."""
    from stage_discuss.views.to_decide import DecisionPrinter, closing_lines  # it needs rich

    round_ = f"Round {added.round.number} by {added.round.signer}"
    if added.outcome == "duplicate":
        console.err(f"That reply is already in the file, as {round_}. Nothing was added.")
        console.err(*added.remarks)
        return
    if added.is_reread:
        verb = "Changed" if added.outcome == "added" else "Would change"
    else:
        verb = "Added" if added.outcome == "added" else "Would add"
    console.err(f"{verb} {round_}: {added.reading}.")
    movements = wording.movements(added.before.discussion, added.state.discussion)
    console.err(*(f"  {line}" for line in movements))
    discussion = added.state.discussion
    if len(discussion.present) == 1:  # no other model will read its points, so the user must
        printer = DecisionPrinter(discussion)
        for response in added.round.responses:
            console.err("", f"On P{response.point}:", *printer.in_full(response.text))
        if shows_points:
            for point in added.round.points:
                console.err("", f"{point.id}:", *printer.in_full(point.text))
    console.err(*added.remarks, *map(findings.as_text, added.findings))
    if added.outcome == "would-add":
        how_to_overrule = "overrule it with --read."
    console.err(*closing_lines(added.state, how_to_overrule))


def prompt_label(prompt: Prompt) -> str:
    """Name a prompt, as the subject of a sentence."""
    if prompt.shows == "new":
        return f"The prompt, of {len(prompt.text):,} characters with only what is new,"
    if prompt.inline:
        return f"The prompt, of {len(prompt.text):,} characters,"
    return "The short prompt"


def report_prompt(snapshot: Snapshot, prompt: Prompt) -> None:
    """Say what a prompt includes, and what to check before it is sent."""
    if prompt.includes:
        sizes: Counter[str] = Counter()
        for title, size in prompt.includes.items():
            sizes[title if title.startswith("search: ") else re.sub(_LINE_RANGES, "", title)] += (
                size
            )
        console.err(f"From your repository, the prompt has: {_list_sizes(sizes.items())}")
    warn_above = snapshot.settings.table("handoff").get("warn_above", _DEFAULT_LONG_PROMPT)
    if len(prompt.text) > warn_above:
        rest = len(prompt.text) - sum(prompt.includes.values())
        parts = Counter({**prompt.includes, "the rules and the discussion": rest})
        advice = "Send it as a file, or try --new-only" if prompt.who.host else "Send it as a file"
        console.err(
            f"Warning: that is too long for a usual chat box. {advice}.",
            f"Its largest parts: {_list_sizes(parts.most_common(3))}",
        )
    console.err(*(f"Warning: {warning}." for warning in prompt.warnings))


def _list_sizes(parts: Iterable[tuple[str, int]]) -> str:
    """Write a list such as `a.py (1,200 characters), b.py (90)`."""
    listed = [
        f"{name} ({size:,}{'' if at else ' characters'})" for at, (name, size) in enumerate(parts)
    ]
    return ", ".join(listed)
