"""A section of a document that a decision revised in place. Only our comments make it a record.

    ## Prices

    A price is cached by its id and the build.

    <!-- section: prices -->
    <!-- applies to: src/cache.py -->
    <!-- promoted by discuss: … -->

A section may hold several such blocks. One that has ended gains `superseded by:`.
"""

from collections.abc import Iterator, Sequence

from stage_discuss.markdown.text import Edit, apply_edits, content_end
from stage_discuss.protocol.model import Section
from stage_discuss.records.markup import MARKER_WORDS, read_comments, write_comment
from stage_discuss.records.record import Record, Revision

_MOST_COMMENTS = 12  # in one block


def revised_sections(document: Record) -> list[Record]:
    """Read the sections that have our `section:` comment. Each ends at the heading below that."""
    if MARKER_WORDS not in document.source:
        return []
    by_heading: dict[Section, list[Revision]] = {}
    for revision in _revisions(document):
        around = headings_around(document, revision.lines.start)
        named = [above for above in around if document.section(above).anchor == revision.anchor]
        if around:  # if the heading was renamed since, the nearest one is taken
            by_heading.setdefault((named or around)[-1], []).append(revision)

    sections = []
    for heading, revisions in by_heading.items():
        end = _next_heading(document, revisions[-1].lines.start)
        sections.append(document.section(heading._replace(end=end)))
        sections[-1].revisions = revisions
    return sections


def _revisions(document: Record) -> Iterator[Revision]:
    lines = document.written_lines
    for start, line in enumerate(lines):
        anchors = read_comments(line, "section") if " section: " in line else []
        if not anchors or line[:1].isspace():
            continue
        below = range(start, min(start + _MOST_COMMENTS * 2, len(lines)))  # a formatter spaces them
        end = next((at + 1 for at in below if MARKER_WORDS in lines[at]), None)
        if end:
            successors = read_comments("\n".join(lines[start:end]), "superseded by")
            yield Revision(range(start, end), anchors[0].removeprefix("#"), bool(successors))


def headings_around(document: Record, line: int) -> list[Section]:
    """List the headings of the sections that hold a line, the outermost first."""
    return [heading for heading in document.headings if heading.start <= line < heading.end]


def _next_heading(document: Record, line: int) -> int:
    starts = (heading.start for heading in document.headings if heading.start > line)
    return next(starts, document.end)


def add_comments(document: Record, heading: Section, is_new: bool, comments: Sequence[str]) -> str:
    """Put comments at the end of a new section, or else below a section's own text."""
    end = heading.end if is_new else _next_heading(document, heading.start)
    line = content_end(document.lines, end)
    if document.lines[line - 1].strip() == "---" and not document.lines[line - 2].strip():
        line = content_end(document.lines, line - 1)
    block = "".join(f"\n{write_comment(comment, document.markup)}" for comment in comments)
    if line < document.end and document.written_lines[line].strip():
        block += "\n"
    return apply_edits(document.source, [Edit(line, line, block)])


def mark_superseded(old: Record, successor: str, own_marker: str, only: Sequence[str]) -> str:
    """Add `superseded by:` to a section's earlier decisions, and return its file.

    If some of them have a marker that starts like one in `only`, the others stay in force.
    """
    markers = {revision: old.written_lines[revision.lines[-1]] for revision in old.revisions}
    earlier = [revision for revision, marker in markers.items() if own_marker not in marker]
    meant = [revision for revision in earlier if any(start in markers[revision] for start in only)]
    comment = write_comment(f"superseded by: {successor}", old.markup)
    in_force = [revision for revision in meant or earlier if not revision.is_superseded]
    edits = [Edit(revision.lines[-1], revision.lines[-1], comment) for revision in in_force]
    return apply_edits(old.source, edits)
