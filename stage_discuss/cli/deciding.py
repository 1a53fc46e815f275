"""Walking the user through what is left to decide, and opening their editor for the words."""

from dataclasses import dataclass, field

import click

from stage_discuss.cli import console
from stage_discuss.cli.terminal import terminal
from stage_discuss.errors import Refused
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import normalize_newlines, shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import ToDecide, proposed_decision
from stage_discuss.views.to_decide import HEADING, DecisionPrinter
from stage_discuss.views.wording import ANSWER_IS_QUOTED

_CUT_LINE = "<!-- Write your decision above this line. Nothing from here on is kept. -->"


@dataclass
class Choices:
    uphold: list[str] = field(default_factory=list)
    reject: list[str] = field(default_factory=list)
    answer: str = ""


def walk(discussion: Discussion, to_decide: ToDecide) -> Choices:
    """Show each question and point that is left, and collect the user's answer and rulings."""
    printer = DecisionPrinter(discussion)
    choices = Choices()
    with terminal().raw():
        console.err(HEADING)
        if to_decide.questions:
            for question in to_decide.questions:
                console.err("", printer.question(question))
            console.err(ANSWER_IS_QUOTED)
            if _choose("a answer, o leave open, q quit: ", "ao") == "a":
                choices.answer = terminal().line("Your answer: ") or ""

        for item in to_decide.points:
            point_id = item.trail.point.id
            console.err("", printer.point(item))
            key = _choose(f"{point_id}? u uphold, r reject, o leave open, q quit: ", "uro")
            if key == "u":
                choices.uphold.append(point_id)
            elif key == "r":
                choices.reject.append(point_id)
    console.err("")
    return choices


def _choose(question: str, letters: str) -> str:
    key = terminal().key(question, letters + "q")
    if key is None or key == "q":
        raise Refused("nothing was written")
    return key


def edit_decision(discussion: Discussion) -> str:
    """Have the user write the decision in an editor, starting from any settlement candidate."""
    lines = [proposed_decision(discussion), "", _CUT_LINE, "", f"# {discussion.header.title}", ""]
    for trail in discussion.trails.values():
        lines.append(
            f"- {trail.point.id} ({trail.standing_word}): {shorten(trail.point.text, 200)}"
        )
    offered = escape_controls("\n".join(lines) + "\n")

    edited = _edit(offered, instead="--decision TEXT")
    above, _, below = normalize_newlines(edited).partition(_CUT_LINE)
    if above.strip():
        return above.strip()
    message = "there is no decision above the line in the editor, so nothing was written"
    misplaced = tuple(line for line in below.split("\n") if line.strip() and line not in offered)
    if misplaced:
        message += ". Below the line you wrote:"
    raise Refused(message, details=misplaced)


def edit_draft(draft: str) -> str:
    offered = escape_controls(normalize_newlines(draft))
    return _edit(offered, instead="the edited draft with --from FILE")


def _edit(text: str, instead: str) -> str:
    """Open a text in the user's editor. `instead` is what to suggest if that fails."""
    try:
        return click.edit(text, extension=".md", require_save=False) or ""
    except click.ClickException as error:
        raise Refused(
            f"{error.message}, so nothing was written. "
            f"Name another editor in VISUAL or EDITOR, or give {instead}."
        ) from None
