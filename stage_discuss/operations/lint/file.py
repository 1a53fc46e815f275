"""The part of `lint` that needs the parser: checking one discussion, and fixing its header."""

from stage_discuss.operations.lint.cache import CheckedFile
from stage_discuss.protocol.citations import Citation, citations_in
from stage_discuss.protocol.header import Header
from stage_discuss.protocol.participants import Participant, near_duplicate
from stage_discuss.rules.check import lint_discussion
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.rounds import UnlistedParticipant
from stage_discuss.rules.surroundings import BrokenEvidence, RecordLink
from stage_discuss.store import transaction
from stage_discuss.store.checks import check_warnings
from stage_discuss.store.snapshot import Snapshot


def check_file(snapshot: Snapshot, *, show_all: bool) -> CheckedFile:
    """Run the rules on one discussion's text, and gather what the other rules need of it."""
    lint = snapshot.lint
    if show_all:
        lint = lint_discussion(lint.context._replace(show_all=True), snapshot.settings.levels)
    return CheckedFile(
        findings=[*check_warnings(snapshot), *lint.findings],
        citations=[*_citations_to_check(lint.context)],
        is_open=snapshot.discussion.is_open,
        record=_record_link(snapshot.discussion.header),
    )


def _record_link(header: Header) -> RecordLink | None:
    if header.status != "settled" or not header.record:
        return None
    fields = header.all("promoted to") or header.all("status")
    return RecordLink(fields[0].start, header.record)


def _citations_to_check(context: RuleContext) -> list[Citation]:
    """The citations in those parts of the file that `lint` still warns about."""
    discussion = context.discussion
    citations = []
    if discussion.context and (context.show_all or context.sealed_count == 0):
        citations += citations_in(discussion, discussion.context)
    if context.violations:
        return citations
    waivers = discussion.header.waivers
    waived = {waiver.round for waiver in waivers if waiver.rule == BrokenEvidence.name}
    for round_ in context.rounds_to_warn_about:
        if round_.number not in waived:
            citations += citations_in(discussion, round_)
    return citations


def list_signers(snapshot: Snapshot) -> Snapshot:
    """Add the missing signers to the header, but never one who may be a listed one misspelled."""
    if not any(finding.rule == UnlistedParticipant.name for finding in snapshot.lint.findings):
        return snapshot
    discussion = snapshot.discussion
    listed = [who for who in discussion.participants if who in discussion.listed]
    new: list[Participant] = []
    for who in discussion.participants:
        if who not in listed and not near_duplicate(who, listed + new):
            new.append(who)
    if not new:
        return snapshot
    from stage_discuss.protocol import edits

    return transaction.save(
        snapshot, snapshot.with_edits(*edits.list_participants(discussion, new))
    )
