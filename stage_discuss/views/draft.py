"""A draft beside what it rests on, so that the user can judge each statement."""

from collections.abc import Iterator

from stage_discuss.markdown.lists import run_on, without_marker
from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.records.draft.read import Draft, Statement
from stage_discuss.views.sides import meaning, own_words
from stage_discuss.views.to_decide import DecisionPrinter

_INTRODUCTION = (
    "The tags fit the standings, but cannot prove a sentence true. Compare each with its points:"
)
_LONGEST = 200  # characters of a point or a response


def beside_its_points(draft: Draft, discussion: Discussion) -> str:
    printer = DecisionPrinter(discussion)
    parts = [printer.wrapped(_INTRODUCTION, indent=0, hanging=0)]
    for statement in draft.statements:
        if statement.kind in ("item", "paragraph"):
            parts.append("\n".join(_lines(statement, discussion, printer)))
    return "\n\n".join(parts)


def _lines(statement: Statement, discussion: Discussion, printer: DecisionPrinter) -> Iterator[str]:
    text = run_on(without_marker(statement.text))
    yield printer.wrapped(f"{statement.heading}: {text}", indent=0)
    if not statement.tags:
        yield "    (no tag)"
    for tag in dict.fromkeys(statement.tags):
        if tag.point is None:
            yield "    user: your own words"
            continue
        trail = discussion.trails[tag.point]
        claim = shorten(run_on(trail.point.text), _LONGEST)
        yield printer.wrapped(f"{tag} ({trail.standing}): {claim}", indent=4)
        for response in trail.latest.values():
            words = response.reason or own_words(trail, response)
            words = shorten(run_on(words), _LONGEST)
            said = f"{response.who.name}, {meaning(trail, response)}: {words}"
            yield printer.wrapped(said, indent=8)
