"""Asking for the decision in the user's editor."""

import click

from stage_discuss.errors import Refused
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import normalize_newlines, shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import proposed_decision

_CUT_LINE = "<!-- Write your decision above this line. Nothing from here on is kept. -->"


def edit_decision(discussion: Discussion) -> str:
    """The editor opens with the settlement candidate, if there is one."""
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
    try:
        return click.edit(text, extension=".md", require_save=False) or ""
    except click.ClickException as error:
        raise Refused(
            f"{error.message}, so nothing was written. "
            f"Name another editor in VISUAL or EDITOR, or give {instead}."
        ) from None
