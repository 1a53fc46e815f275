"""A draft beside what it rests on, so that the user can judge each statement."""

from collections.abc import Iterator

from stage_discuss.markdown.lists import run_on, without_marker
from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.questions import user_message
from stage_discuss.protocol.standings import Trail
from stage_discuss.records.compose.outline import Draft, Tag
from stage_discuss.views.sides import meaning, own_words
from stage_discuss.views.to_decide import DecisionPrinter

_INTRODUCTION = (
    "The tags fit the standings, but cannot prove a sentence true. Compare each with its points:"
)
_LONGEST = 200  # characters of a point or a response


def beside_its_points(draft: Draft, discussion: Discussion) -> str:
    printer = DecisionPrinter(discussion)
    parts = [printer.wrapped(_INTRODUCTION, indent=0, hanging=0)]
    shown: set[int | None] = set()
    for statement in draft.statements:
        if statement.kind not in ("item", "paragraph"):
            continue
        text = run_on(without_marker(statement.text))
        lines = [printer.wrapped(f"{statement.heading}: {text}", indent=0)]
        if not statement.tags:
            lines.append("    (no tag)")
        for tag in dict.fromkeys(statement.tags):
            if tag.point in shown:
                lines.append(f"    {tag}: as above")
            elif tag.point is None:
                lines += _users_words(discussion, printer)
            else:
                lines += _point(tag, discussion.trails[tag.point], printer)
            shown.add(tag.point)
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def _users_words(discussion: Discussion, printer: DecisionPrinter) -> Iterator[str]:
    yield "    user: credited to you; compare your context, your decision and your notes"
    for round_ in discussion.rounds:
        if round_.signer.is_user and (message := user_message(round_)):
            said = shorten(run_on(message), _LONGEST)
            yield printer.wrapped(f"Round {round_.number}: {said}", indent=8)


def _point(tag: Tag, trail: Trail, printer: DecisionPrinter) -> Iterator[str]:
    claim = shorten(run_on(trail.point.text), _LONGEST)
    yield printer.wrapped(f"{tag} ({trail.standing}): {claim}", indent=4)
    for response in trail.latest.values():
        words = response.reason or own_words(trail, response)
        words = shorten(run_on(words), _LONGEST)
        said = f"{response.who.name}, {meaning(trail, response)}: {words}"
        yield printer.wrapped(said, indent=8)
