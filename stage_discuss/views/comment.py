"""A discussion as a comment for a pull request. Nothing in it acts: no HTML, image or mention."""

import contextlib
import re
from collections.abc import Iterator

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.review import current_change, is_review, uncommitted_remark
from stage_discuss.evidence.shown_change import show_change, view_for
from stage_discuss.markdown.blocks import split_code_blocks
from stage_discuss.markdown.escaping import as_code_block, escape_controls
from stage_discuss.markdown.lists import join_prose
from stage_discuss.markdown.text import one_line, plural, shorten
from stage_discuss.prompts.reviewing import open_findings, why_not_passed
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.to_decide import left_to_decide, open_points, settlement_candidate
from stage_discuss.protocol.vocabulary import BARE_RULING
from stage_discuss.records.catalogue import Catalogue
from stage_discuss.records.shown import open_view, show_record
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views import wording

_MOST_CHARACTERS = 59_000  # GitHub takes 65,536
_LONGEST_TEXT = 4_000  # characters
_MOST_FILES = 100


def pull_request_comment(snapshot: Snapshot) -> str:
    """Write the outcome, and each open point or finding with each side's last word."""
    view = open_view(snapshot.workspace)
    masked = view.masker.mask_discussion(snapshot)
    discussion = masked.discussion
    parts = [f"## {_inline(discussion.header.title)}"]
    if is_review(snapshot):
        reasons = why_not_passed(snapshot) or ["No finding is open.", uncommitted_remark(snapshot)]
        parts += [_inline(" ".join(reasons)), *_files_not_reviewed(snapshot)]
        parts += _overruled(discussion)
        trails = [discussion.trails[trail.point.number] for trail in open_findings(snapshot)]
    else:
        parts.append(_inline(wording.where_it_stands(masked).replace("Your turn", "To decide")))
        candidate = settlement_candidate(discussion) if discussion.is_open else None
        trails = [trail for trail in open_points(discussion) if trail is not candidate]
        trails[:0] = filter(None, [candidate])
    if not discussion.is_open:
        record = Catalogue(snapshot.workspace).linked(snapshot, discussion.header.record)
        if record and (shown := show_record(view, record)):
            parts += ["### The decision", _block(shown.decision or shown.title)]
    for question in left_to_decide(discussion).questions:
        parts.append(f"**{_inline(str(question.who))} asks:**\n\n{_block(question.text)}")
    parts += ("\n\n".join(_point(trail)) for trail in trails)

    kept: list[str] = []
    room = _MOST_CHARACTERS
    for part in parts:
        room -= len(part) + 2
        if room < 0:
            kept.append(f"… and {plural(len(parts) - len(kept), 'more item')}, without room here.")
            break
        kept.append(part)
    return "\n\n".join([*kept, "What models write is opinion, and verifies nothing."])


def _files_not_reviewed(snapshot: Snapshot) -> Iterator[str]:
    with contextlib.suppress(DiscussError):  # the verdict says why
        if change := current_change(snapshot):
            view = view_for(snapshot, open_view(snapshot.workspace))
            not_shown = show_change(view, change).not_shown
            items = [f"- {_inline(f'`{name}`: {why}.')}" for name, why in not_shown.items()]
            if items[_MOST_FILES:]:
                items[_MOST_FILES:] = [f"- … and {len(items) - _MOST_FILES} more."]
            if items:
                yield "\n".join(["The reviewer was not shown these changes:", "", *items])


def _overruled(discussion: Discussion) -> Iterator[str]:
    for trail in discussion.trails.values():
        if trail.standing == "rejected":
            ruling = wording.latest_words(trail, "ruling")[-1]
            reason = "" if ruling.reason == BARE_RULING else f" Their reason: {ruling.reason}"
            line = f"The user overruled {trail.point.id}: {join_prose(trail.point.claim)}{reason}"
            yield _inline(shorten(line, _LONGEST_TEXT))


def _point(trail: Trail) -> Iterator[str]:
    standing = "open" if trail.standing == "waiting" else wording.standing(trail)
    yield f"### {trail.point.id} ({standing}), by {_inline(str(trail.point.author))}"
    yield _block(trail.point.text)
    for response in trail.latest.values():
        yield f"**{_inline(str(response.who))}, {wording.meaning(trail, response)}:**"
        yield _block(wording.words_after_verb(trail, response))


def _block(text: str) -> str:
    """Write a text as paragraphs of plain words, with its code kept."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[:_LONGEST_TEXT]} …"
    blocks = []
    for part, is_code in split_code_blocks(escape_controls(text)):
        if is_code:
            blocks.append(
                as_code_block(
                    re.sub(r"(?m)\A *(```|~~~).*\n|^ *(```|~~~)\W*\Z", "", part).strip("\n")
                )
            )
        else:
            blocks += filter(None, map(_inline, re.split(r"\n\s*\n|\n(?= *(?:[-*]|\d+\.) )", part)))
    return "\n\n".join(blocks)


def _inline(text: str) -> str:
    """Escape all of a line but its code spans. A mention becomes code, which notifies nobody."""

    def escape(found: re.Match[str]) -> str:
        if found["code"]:
            return f"`{found['code']}`" + ("&#8203;" if found["adjoins"] is not None else "")
        if found["mention"]:
            return f"`{found[0]}`&#8203;" if found["follows"] is not None else f"`{found[0]}`"
        return {"<": "&lt;", "&": "&amp;"}.get(found[0], f"\\{found[0]}")

    code = r"`(?P<code>[^`]++)`(?P<adjoins>(?=[`@]))?"
    mention = r"(?P<mention>@[\w/-]++)(?P<follows>(?=[`@]))?"
    return re.sub(rf"{code}|{mention}|[\\`<&\[\]~|#]|^[>=]", escape, one_line(text))
