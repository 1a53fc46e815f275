"""What the user should know before they approve a record."""

import re
from collections.abc import Iterator

from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import id_list
from stage_discuss.protocol.parse.ids import mentioned_points
from stage_discuss.protocol.questions import questions_to_user
from stage_discuss.protocol.to_decide import open_points
from stage_discuss.records.compose import sources
from stage_discuss.records.plan import Plan, Request
from stage_discuss.records.read.catalogue import Catalogue
from stage_discuss.records.read.mentions import FileIndex
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.store.commands import command_line
from stage_discuss.store.snapshot import Snapshot

_MOST_FACTS = 4


def cautions(snapshot: Snapshot, request: Request) -> Iterator[str]:
    discussion = snapshot.discussion
    is_drafted = request.whole or request.outline  # a draft had to tag every open point
    still_open = [trail.point.number for trail in open_points(discussion)]
    if still_open and not is_drafted:
        yield f"These are still open: {id_list(still_open)}."
    facts = [fact for each in evidence_facts(snapshot).values() for fact in each]
    yield from facts[:_MOST_FACTS]
    if more := facts[_MOST_FACTS:]:
        yield f"`{command_line(snapshot, 'status')}` has {len(more)} more on the evidence."
    if request.with_answers and (names := _named_in_answers(discussion)):
        yield (
            f"Warning: your answer to a question names {', '.join(names)}, which a reader of the "
            "record cannot look up. --no-answers leaves your answers out."
        )
    has_own_list = request.applies_to or (request.whole and request.whole.applies_to)
    if not has_own_list and (others := sources.files_only_in_context(snapshot)):
        yield (
            f"The context cites {', '.join(others)}, but no standing point does, so "
            '"Applies to" lacks that. To give the whole list, repeat --applies-to PATH.'
        )


def records_left_standing(snapshot: Snapshot, request: Request, plan: Plan) -> Iterator[str]:
    """The accepted records on the same files that the new one neither amends nor supersedes."""
    workspace = snapshot.workspace
    entries = sources.applies_to(snapshot, request)
    if not entries:
        return
    index = FileIndex(workspace.source_files)
    wanted = [name for entry in entries for name in index.matching(entry) or [entry]]
    handled = {record.name(workspace) for record in plan.earlier}
    handled.add(StoredRecord(plan.record, plan.anchor).name(workspace))
    decisions = [match.decision for match in Catalogue(workspace).bearing_on(wanted)]
    others = [
        each for each in decisions if each.location not in handled and each.status != "proposed"
    ]
    if others:
        yield "These stay in force on the same files (--amends and --supersedes change that):"
        yield from (f"  {each.location}: {each.title}" for each in others)


def _named_in_answers(discussion: Discussion) -> list[str]:
    """The points and rounds that the user's answers refer to."""
    answers = "\n".join(question.answer for question in questions_to_user(discussion))
    points = sorted(mentioned_points(answers) & set(discussion.points))
    rounds = dict.fromkeys(re.findall(r"\b[Rr]ound \d+\b", answers))
    return [*(f"P{number}" for number in points), *rounds]
