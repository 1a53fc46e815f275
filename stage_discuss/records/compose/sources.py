"""Where a record's statements came from: the models, their stances, and the cited files."""

import datetime
import re
from collections.abc import Callable, Iterable

from stage_discuss.evidence.broken import is_broken
from stage_discuss.markdown.code import split_code_blocks
from stage_discuss.markdown.text import one_line
from stage_discuss.protocol.citations import cited_spans, find_citations
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.succession import succession_of
from stage_discuss.records.compose.prose import inline
from stage_discuss.records.plan import Request
from stage_discuss.store.modes import dealt_role
from stage_discuss.store.repository import head_commit
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.sources import Sources
from stage_discuss.store.user import current_user


def models(discussion: Discussion) -> list[Participant]:
    """Those who wrote a round."""
    signers = dict.fromkeys(round_.signer for round_ in discussion.rounds)
    return [who for who in signers if not who.is_user]


def assigned_stances(snapshot: Snapshot) -> dict[Participant, str]:
    """The models that were told to play a part, each with the rest of a sentence on that."""
    discussion = snapshot.discussion
    stances = {}
    for who in models(discussion):
        sent = [each.role for each in snapshot.history.sent_prompts if each.who == who]
        roles = dict.fromkeys(filter(None, sent or [dealt_role(snapshot, who)]))
        texts = (round_.text for round_ in discussion.rounds if round_.signer == who)
        if roles:
            stances[who] = f"was assigned the role of {' and '.join(roles)}"
        elif any(re.search(r"(?i)\b(?:an|my) assigned\s+(?:stance|role)", text) for text in texts):
            stances[who] = "argued an assigned stance"
    return stances


def source_line(snapshot: Snapshot, status: str, spelled: Callable[[str], str] = one_line) -> str:
    """Who decided, when, at which commit and with which models. `spelled` writes each name."""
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


def applies_to(snapshot: Snapshot, request: Request) -> list[str]:
    """The user's list, or a whole draft's, or else the files that the standing points cite."""
    in_draft = request.whole.applies_to if request.whole else []
    return list(request.applies_to or in_draft) or cited_files(snapshot)


def cited_files(snapshot: Snapshot) -> list[str]:
    """The files that the standing points cite, and that exist."""
    discussion = snapshot.discussion
    succession = succession_of(discussion)
    standing = (
        trail.point.text
        for trail in discussion.trails.values()
        if not trail.is_dropped and not succession.is_outdated(trail)
    )
    return _files_cited_in(snapshot, standing)


def files_only_in_context(snapshot: Snapshot) -> list[str]:
    """The files that exist, and that the context cites but no standing point does."""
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
    return "\n".join(part.text if part.is_code else _marked(part.text, sources) for part in parts)


def _marked(prose: str, sources: Sources) -> str:
    for span in reversed(list(cited_spans(prose))):
        if not any(is_broken(sources, citation) for citation in span.citations):
            continue
        end = span.end
        is_in_code_span = prose.count("`", prose.rfind("\n", 0, end) + 1, end) % 2
        if is_in_code_span:
            end = prose.find("`", end) + 1 or end
        prose = f"{prose[:end]} (not found){prose[end:]}"
    return prose
