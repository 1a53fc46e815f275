"""Putting the lines that a model sent as a repair into the round that they mend."""

from collections.abc import Container, Sequence

from stage_discuss.markdown.text import content_end, one_line, trim
from stage_discuss.protocol.edits import Edit, apply
from stage_discuss.protocol.parse.discussion import read_body
from stage_discuss.protocol.parse.entries import Entry, Section
from stage_discuss.protocol.parse.headings import section_name
from stage_discuss.protocol.parse.placeholders import has_placeholder, is_untouched
from stage_discuss.rules.similarity import claim_words, overlap


def _ids(entry: Entry) -> set[int]:
    refs = entry.lead.refs if entry.lead else ()
    return {n for ref in refs for n in range(ref.first, min(ref.last, ref.first + 1000) + 1)}


def is_whole_again(draft: str, reply: str, taken: Container[int], has_heading: bool) -> bool:
    """Whether a second reply looks like the whole round, rather than lines for the first."""
    old, new = (read_body(text.split("\n"), taken)[1] for text in (draft, reply))
    had_points, has_points = (any(e.kind == "point" for e in each) for each in (old, new))
    before, now = ({(e.kind, n) for e in each for n in _ids(e)} for each in (old, new))
    if had_points and not has_points:
        return False  # taken alone, it would lose them
    return not old or (bool(before & now) and (has_heading or "\n### " in reply))


def merged(draft: str, patch: str, taken: Container[int]) -> str:
    """The draft with the patch's entries in place of those they mend, and the rest added."""
    old, new = draft.split("\n"), patch.split("\n")
    sections, entries = read_body(old, taken)
    new_sections, new_entries = read_body(new, taken)
    mended = _mended(entries, new_entries, taken)
    edits = [Edit(entry.start, content_end(old, entry.end), None) for entry in mended]
    edits += [
        Edit(n, n + 1, None) for n, x in enumerate(old) if has_placeholder(x) and is_untouched(x)
    ]
    for kind, title in (("response", "Responses"), ("point", "New points")):
        items = [trim(new[e.start : e.end]) for e in new_entries if e.kind == kind]
        if items:
            edits.append(_insertion(old, sections, entries, kind, title, "\n".join(items)))
    rest = _other_text(new, new_sections, new_entries, draft)
    edits += [Edit(len(old), len(old), f"\n{rest}")] if rest else []
    return trim(apply(draft, edits).split("\n"))


def _mended(old: Sequence[Entry], new: Sequence[Entry], taken: Container[int]) -> list[Entry]:
    answered = {n for entry in new if entry.kind == "response" for n in _ids(entry)}
    points = [entry for entry in new if entry.kind == "point"]
    raised = {n for entry in points for n in _ids(entry)}
    mended = [e for e in old if e.kind == "response" and _ids(e) <= answered]
    claims = [claim_words(entry.text) for entry in points[:50]]
    used: set[int] = set()
    faulty = []
    for entry in (entry for entry in old if entry.kind == "point"):
        ids = _ids(entry)
        is_resent = any(overlap(claim_words(entry.text), claim) >= 0.5 for claim in claims)
        if not ids or any(n in taken or n in used for n in ids):
            faulty.append((entry, is_resent))
        elif ids & raised and (is_resent or has_placeholder(entry.text)):
            mended.append(entry)
        used |= ids
    all_replaced = len(raised - used) >= len(faulty)
    return mended + [entry for entry, is_resent in faulty if is_resent or all_replaced]


def _insertion(
    lines: Sequence[str],
    sections: Sequence[Section],
    entries: Sequence[Entry],
    kind: str,
    title: str,
    items: str,
) -> Edit:
    last = next((entry for entry in reversed(entries) if entry.kind == kind), None)
    heading = next((section for section in sections if section.kind == f"{kind}s"), None)
    if last or heading:
        at = content_end(lines, last.end) if last else heading.start + 1 if heading else 0
        return Edit(at, at, items)
    later = ("points", "questions") if kind == "response" else ("questions",)
    at = next((section.start for section in sections if section.kind in later), len(lines))
    return Edit(
        at, at, f"\n### {title}\n{items}" if at == len(lines) else f"### {title}\n{items}\n"
    )


def _other_text(
    lines: Sequence[str], sections: Sequence[Section], entries: Sequence[Entry], draft: str
) -> str:
    """What a patch holds besides its entries, section by section, unless the draft has it."""
    skipped = {line for entry in entries for line in range(entry.start, entry.end)}
    starts = [0, *(section.start for section in sections), len(lines)]
    known, kept = one_line(draft), []
    for section, start, end in zip([None, *sections], starts, starts[1:], strict=False):
        text = trim(lines[n] for n in range(start + bool(section), end) if n not in skipped)
        if text and one_line(text) not in known:
            is_own = section and section_name(section.title) not in ("responses", "new points")
            kept.append(f"{lines[start]}\n{text}" if is_own else text)
    return "\n\n".join(kept)
