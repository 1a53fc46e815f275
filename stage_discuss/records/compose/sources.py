"""What a record rests on: the models, their roles and the cited files; and cautions about it."""

import datetime
import re
from collections.abc import Callable, Iterable, Iterator

from stage_discuss.evidence.broken import is_broken
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.markdown.code import split_code_blocks
from stage_discuss.markdown.footnotes import find_notes, with_notes_inline
from stage_discuss.markdown.text import one_line
from stage_discuss.protocol.citations import cited_spans, find_citations
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import id_list
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import questions_to_user
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import open_points
from stage_discuss.records.compose.prose import inline
from stage_discuss.records.plan import Plan, Request
from stage_discuss.records.read.catalogue import Catalogue
from stage_discuss.records.read.mentions import FileIndex
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.store.acting import current_user
from stage_discuss.store.commands import command_line
from stage_discuss.store.repository import head_commit
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.sources import Sources

_MOST_EVIDENCE_FACTS = 4


def source_line(snapshot: Snapshot, status: str, spelled: Callable[[str], str] = one_line) -> str:
    """Say who decided, when, at which commit and with which models. `spelled` writes each name."""
    workspace = snapshot.workspace
    verb = "Proposed" if status == "proposed" else "Decided"
    line = f"{verb} by {spelled(current_user(workspace).name)} on {datetime.date.today()}"
    if workspace.is_git and (commit := head_commit(workspace.root)):
        line += f", at commit {commit}"
    names = [spelled(str(who)) for who in models(snapshot.discussion)]
    if len(names) == 1:
        line += f", after a discussion with the model {names[0]}"
    elif names:
        line += f", after a discussion with the models {', '.join(names[:-1])} and {names[-1]}"
    for who, stance in assigned_stances(snapshot).items():
        line += f". {spelled(str(who))} {inline(stance)}"
    return line


def models(discussion: Discussion) -> list[Participant]:
    """Return the participants who wrote a round, apart from the user."""
    signers = dict.fromkeys(round_.signer for round_ in discussion.rounds)
    return [who for who in signers if not who.is_user]


def assigned_stances(snapshot: Snapshot) -> dict[Participant, str]:
    """Return the models that were given a role or a stance, each with the words that say so."""
    discussion = snapshot.discussion
    stances = {}
    for who in models(discussion):
        sent = [each.role for each in snapshot.history.sent_prompts if each.who == who]
        roles = dict.fromkeys(filter(None, sent or [snapshot.dealt_role(who)]))
        texts = (round_.text for round_ in discussion.rounds if round_.signer == who)
        if roles:
            stances[who] = f"was assigned the role of {' and '.join(roles)}"
        elif any(re.search(r"(?i)\b(?:an|my) assigned\s+(?:stance|role)", text) for text in texts):
            stances[who] = "argued an assigned stance"
    return stances


def applies_to(snapshot: Snapshot, request: Request) -> list[str]:
    """Return the paths that a record applies to.

    They are the user's list, or a whole draft's, or else the files that the standing points cite.
    """
    in_draft = request.whole.applies_to if request.whole else []
    return list(request.applies_to or in_draft) or cited_files(snapshot)


def cited_files(snapshot: Snapshot) -> list[str]:
    """Return the files that the standing points cite, and that exist."""
    discussion = snapshot.discussion
    succession = succession_of(discussion)
    standing = (
        trail.point.text
        for trail in discussion.trails.values()
        if not trail.is_dropped and not succession.is_outdated(trail)
    )
    return _files_cited_in(snapshot, standing)


def files_only_in_context(snapshot: Snapshot) -> list[str]:
    """Return the files that exist, and that the context cites but no standing point does."""
    discussion = snapshot.discussion
    names = _files_cited_in(snapshot, [discussion.body(discussion.context)])
    if not names:
        return []
    return sorted(set(names).difference(cited_files(snapshot)))


def _files_cited_in(snapshot: Snapshot, texts: Iterable[str]) -> list[str]:
    sources = Sources(snapshot.workspace, snapshot.path)
    names = {sources.resolve(each.path) for text in texts for each in find_citations(text)}
    return sorted(name for name in names if name)


def with_citations_checked(snapshot: Snapshot, text: str) -> str:
    """Say `(not found)` after each citation that points at nothing."""
    sources = Sources(snapshot.workspace, snapshot.path)
    parts = split_code_blocks(text)
    return "\n".join(
        part.text if part.is_code else _with_broken_marked(part.text, sources) for part in parts
    )


def _with_broken_marked(prose: str, sources: Sources) -> str:
    for span in reversed(list(cited_spans(prose))):
        if not any(is_broken(sources, citation) for citation in span.citations):
            continue
        end = span.end
        is_in_code_span = prose.count("`", prose.rfind("\n", 0, end) + 1, end) % 2
        if is_in_code_span:
            end = prose.find("`", end) + 1 or end
        prose = f"{prose[:end]} (not found){prose[end:]}"
    return prose


def with_footnotes_inline(discussion: Discussion) -> str:
    """Return the discussion's text, with its footnotes inline.

    Every round numbers its footnotes from 1, so they would collide.
    """
    parts = [discussion.head, *(round_.text for round_ in discussion.rounds)]
    return "\n\n".join(with_notes_inline(part, find_notes(part)) for part in parts)


def cautions(snapshot: Snapshot, request: Request) -> Iterator[str]:
    """Yield what the user should know before promoting: open points, weak evidence, and gaps."""
    discussion = snapshot.discussion
    is_drafted = request.whole or request.outline  # a draft had to tag every open point
    still_open = [trail.point.number for trail in open_points(discussion)]
    if still_open and not is_drafted:
        yield f"These are still open: {id_list(still_open)}."
    facts = [fact for each in evidence_facts(snapshot).values() for fact in each]
    yield from facts[:_MOST_EVIDENCE_FACTS]
    if more := facts[_MOST_EVIDENCE_FACTS:]:
        yield f"`{command_line(snapshot, 'status')}` has {len(more)} more on the evidence."
    if request.with_answers and (names := _named_in_answers(discussion)):
        yield (
            f"Warning: your answer to a question names {', '.join(names)}, which a reader of the "
            "record cannot look up. --no-answers leaves your answers out."
        )
    has_own_list = request.applies_to or (request.whole and request.whole.applies_to)
    if not has_own_list and (others := files_only_in_context(snapshot)):
        yield (
            f"The context cites {', '.join(others)}, but no standing point does, so "
            '"Applies to" lacks that. To give the whole list, repeat --applies-to PATH.'
        )


def _named_in_answers(discussion: Discussion) -> list[str]:
    """Return the points and rounds that the user's answers refer to."""
    answers = "\n".join(question.answer for question in questions_to_user(discussion))
    points = sorted(mentioned_points(answers) & set(discussion.points))
    rounds = dict.fromkeys(re.findall(r"\b[Rr]ound \d+\b", answers))
    return [*(f"P{number}" for number in points), *rounds]


def records_left_standing(snapshot: Snapshot, request: Request, plan: Plan) -> Iterator[str]:
    """Yield a remark on the records that stay in force on the same files, unless only proposed.

    Those that the new one amends or supersedes are left out.
    """
    workspace = snapshot.workspace
    entries = applies_to(snapshot, request)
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
