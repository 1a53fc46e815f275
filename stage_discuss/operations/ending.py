"""Ending a discussion without a conclusion, and taking an ending back."""

import datetime

from stage_discuss.errors import Refused
from stage_discuss.markdown.edits import Edit
from stage_discuss.markdown.escaping import escape_inline
from stage_discuss.markdown.text import content_end, join_lines, shorten
from stage_discuss.operations.preconditions import Done, require_intact, require_open
from stage_discuss.protocol import edits
from stage_discuss.store import find, resources, transaction
from stage_discuss.store.state import State

_SUMMARY = "Closed without a conclusion"


def close(file: find.FileArgument = None, reason: str = "") -> Done:
    """Set `Status: closed`, with a summary of the points still open."""

    def act(state: State) -> Done:
        require_open(state)
        require_intact(state)
        discussion = state.discussion
        points = [
            (
                trail.point.id,
                discussion.number_of(trail.point.round),
                trail.standing,
                escape_inline(shorten(trail.point.claim, 160)),
            )
            for trail in state.open_trails
        ]
        summary = resources.render(
            state.settings,
            "closing.md",
            today=datetime.date.today(),
            reason=escape_inline(reason),
            points=points,
        )
        at = discussion.sections[0].start if discussion.sections else discussion.head_end
        at = content_end(discussion.lines, at)
        new = state.edited(
            edits.set_field(discussion, "status", "closed"), Edit(at, at, f"\n{summary}")
        )
        return Done(transaction.save(state, new, seal=True))

    return transaction.change(find.find(file), act)


def reopen(file: find.FileArgument) -> Done:
    """Take back either ending. A promoted record stays where it is."""

    def act(state: State) -> Done:
        discussion = state.discussion
        if discussion.is_open:
            raise Refused(f"{state.name} is open already")
        header = discussion.header
        changes = [edits.set_field(discussion, "status", "open")]
        changes += edits.drop_fields(header.all("promoted to"))
        record = header.get("promoted to") or (header.record if header.status == "settled" else "")
        changes += [edits.add_field(discussion, "earlier record", record)] * bool(record)
        for section in discussion.sections:
            if section.title == _SUMMARY:
                length = discussion.source(section).count("\n") + 1
                gap = not discussion.lines[section.start - 1].strip()
                changes.append(Edit(section.start - gap, section.start + length, None))
        head = join_lines(discussion.lines[: discussion.head_end]) if state.history.log else ""
        saved = transaction.save(state, state.edited(*changes), replaces=head)
        stays = " Its record stays as it is." if record else ""
        return Done(saved, [f"Reopened {state.name}.{stays}"])

    return transaction.change(find.find(file), act)
