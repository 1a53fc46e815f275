"""The part of `lint` that reads one discussion: check it, record what is new, fix what can be."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stage_discuss.protocol import edits
from stage_discuss.protocol.citations import Citation, citations_in
from stage_discuss.protocol.participants import Participant, near_duplicate
from stage_discuss.rules.check import check
from stage_discuss.store import transaction
from stage_discuss.store.state import State
from stage_discuss.store.workspace import Workspace


def summarise(
    path: Path, workspace: Workspace, commits: Mapping[str, bytes], show_all: bool, fix: bool
) -> tuple[State, tuple[Any, ...]]:
    """The state, and the values of a `lint.Summary`."""
    action = _list_signers if fix else lambda state: state
    state = transaction.change(path, action, workspace=workspace, commits=commits)
    subject, header = state.subject._replace(show_all=show_all), state.discussion.header
    findings = check(subject, state.settings.levels) if show_all else state.findings
    record = None
    if header.status == "settled" and header.record:
        record = (header.all("promoted to") or header.all("status"))[0].start, header.record
    waived = {waiver.round for waiver in header.waivers if waiver.rule == "broken-evidence"}
    citations: list[Citation] = []
    context = state.discussion.context
    if context and (show_all or not subject.sealed):
        citations += citations_in(state.discussion, context)
    for round_ in () if subject.breaches else subject.advised:
        citations += [] if round_.number in waived else state.citations(round_)
    return state, ([*state.troubles(), *findings], state.discussion.is_open, record, citations)


def _list_signers(state: State) -> State:
    """List the signers who are missing, but never one who may be a listed one misspelled."""
    discussion = state.discussion
    if not any(finding.rule == "unlisted-participant" for finding in state.findings):
        return state
    listed = [who for who in discussion.participants if who in discussion.listed]
    new: list[Participant] = []
    for who in discussion.participants:
        if who not in listed and not near_duplicate(who, listed + new):
            new.append(who)
    changes = edits.list_participants(discussion, new)
    return transaction.save(state, state.edited(*changes)) if changes else state
