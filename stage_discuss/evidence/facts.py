"""What can be said for certain about each point's evidence. Never a score."""

import re
from collections.abc import Iterator

from stage_discuss.evidence.citations import Locator, broken_citations, trail_citations
from stage_discuss.evidence.secret_values import MASK
from stage_discuss.evidence.view import View
from stage_discuss.protocol.citations import Citation, cited_spans, has_evidence
from stage_discuss.protocol.ids import ID
from stage_discuss.protocol.model import Point, Response, after_evidence
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.store.snapshot import Snapshot

_CODE_BEFORE = re.compile(r"`([^`\n]{4,200})`(?: (?:at|in|on) | \()`?$")
_CODE_AFTER = re.compile(r"`?(?::| reads| has| is| says| shows)? `([^`\n]{4,200})`")
_MAY_BE_EVIDENCE = r"`|://|(?<!\d)(?<!Round )\d"


def evidence_facts(
    snapshot: Snapshot, view: View | None = None, *, only_citations: bool = False
) -> dict[int, list[str]]:
    """List the facts about each point that has any, as sentences that start with its ID."""
    locator = Locator(snapshot)
    view = view or View(snapshot.workspace)
    succession = succession_of(snapshot.discussion)
    facts = {}
    for number, trail in snapshot.discussion.trails.items():
        found = list(_about_citations(trail, locator))
        for statement in trail.statements:
            found += _about_quotations(statement, locator, view)
        is_left_out = only_citations or succession.is_outdated(trail)
        if not is_left_out and _was_withdrawn_without_evidence(trail):
            found.append("was withdrawn after a refutation that cited no evidence.")
        if found:
            facts[number] = [f"P{number} {fact}" for fact in dict.fromkeys(found)]
    return facts


def _about_citations(trail: Trail, locator: Locator) -> Iterator[str]:
    changed = []
    for citation in trail_citations(trail):
        now, state = locator.locate(citation)
        _, problem = next(broken_citations(locator.sources, [now]), (0, ""))
        if problem:
            yield f"has broken evidence: {problem}"
        elif state == "changed":
            changed.append(str(citation))
    if changed:
        yield f"cites lines that have changed since: {', '.join(dict.fromkeys(changed))}"


def _about_quotations(statement: Point | Response, locator: Locator, view: View) -> Iterator[str]:
    """Report quoted code that the cited file lacks.

    A point's claim may well name code that is yet to be written, so only its evidence counts.
    """
    text = after_evidence(statement.text) if isinstance(statement, Point) else statement.text
    if "`" not in text:
        return
    for span in cited_spans(text, statement.line):
        before = _CODE_BEFORE.search(text[max(span.start - 220, 0) : span.start])
        quoted = before or _CODE_AFTER.match(text, span.end)
        if quoted and _is_nowhere_in(quoted[1], span.citations[0], locator, view):
            yield f"quotes `{quoted[1]}`, which is nowhere in {span.citations[0].path}."


def _is_nowhere_in(code: str, citation: Citation, locator: Locator, view: View) -> bool:
    """Tell whether quoted code has a name that the whole cited file lacks.

    Models shorten what they quote, so an inexact quote proves nothing.
    """
    name = locator.sources.resolve(citation.path)
    if name is None or view.why_withheld(name):
        return False
    if locator.locate(citation).state == "changed" or any(cited_spans(code)) or MASK in code:
        return False
    if view.read(name).secret_lines:  # the name may be in what is masked
        return False
    content = "\n".join(view.lines(name))
    last_parts = re.findall(r"[A-Za-z_]\w{3,}+(?![./\w])", code)
    looks_like_code = re.search(r"[=(_\[]", code) is not None
    return looks_like_code and any(word not in content for word in last_parts)


def _was_withdrawn_without_evidence(trail: Trail) -> bool:
    withdrawal = trail.withdrawal
    if trail.standing != "conceded" or withdrawal is None:
        return False
    earlier = [response for response in trail.responses if response.round <= withdrawal.round]
    if not any(
        trail.is_challenge(response) and response.stance == "refute" for response in earlier
    ):
        return False
    texts = [response.text for response in earlier]
    return not any(
        has_evidence(text) or re.search(_MAY_BE_EVIDENCE, re.sub(ID, "", text)) for text in texts
    )
