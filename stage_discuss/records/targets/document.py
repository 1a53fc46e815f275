"""A record as a new section of a design document or a log. Every byte that is there stays."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from stage_discuss.errors import Refused
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.lines import table_cells
from stage_discuss.markdown.text import (
    comparable,
    content_end,
    join_lines,
    split_lines,
    strip_emphasis,
)
from stage_discuss.records.compose.content import Content, prose_for
from stage_discuss.records.compose.prose import inline, labelled
from stage_discuss.records.compose.whole import WholeDraft
from stage_discuss.records.conventions import rst
from stage_discuss.records.conventions.form import Example, Form, learn, usual_bullet, usual_width
from stage_discuss.records.conventions.header import Header, Identity, Links
from stage_discuss.records.conventions.layout import Layout
from stage_discuss.records.plan import (
    NAME_COUNT,
    SAMPLE_COUNT,
    Changes,
    Guide,
    Marker,
    Plan,
    Request,
    Sample,
)
from stage_discuss.records.read import log
from stage_discuss.records.read.document import Document, Heading, anchor_of, as_markdown
from stage_discuss.records.read.find import TRANSCRIPTS, Finder
from stage_discuss.records.read.markup import (
    ASCIIDOC,
    MARKER_WORDS,
    RST,
    adornments,
    markup_of,
    without_our_comments,
)
from stage_discuss.records.read.naming import read_title
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.read.vocabulary import PARTS, heading_for
from stage_discuss.records.targets import supersede
from stage_discuss.records.targets.closing import Closing
from stage_discuss.records.targets.link_back import Successor
from stage_discuss.store import files, resources
from stage_discuss.store.snapshot import Snapshot

_LINES_OF_A_PLAIN_LOG = 40  # the sample of a log without headings
_VERBS = {"accepted": "Decided", "proposed": "Proposed", "rejected": "Rejected"}


class DesignDocument:
    """A design document or a log as the destination of a record. It need not exist yet."""

    def __init__(self, snapshot: Snapshot, request: Request, path: Path, finder: Finder) -> None:
        self.snapshot = snapshot
        self.request = request
        self.path = path
        self.document = Document("")
        if path.exists():
            self.document = Document.read_within_limits(path, finder.purposes)
        self.entries = log.find_entries(self.document)
        self.is_log = path in finder.logs
        self.form = self._form_of_entries()

    def _form_of_entries(self) -> Form | None:
        """Learn the form of other people's entries; None if they show none.

        Our own entries get the template's form.
        """
        theirs = [each for each in self.entries if MARKER_WORDS not in _text_of(each)]
        if len(theirs) < len(self.entries) / 2 or not theirs:
            return None
        if log.is_newest_first(self.entries):
            theirs.reverse()
        form = learn(theirs)
        is_keyed_log = self.is_log and form.title.has_key
        return form if form.has_text_slots or is_keyed_log else None

    def plan(self) -> Plan:
        """Plan an outline or an extract as a new section."""
        path = self.path
        self._require_no_open_block()
        prose = prose_for(
            self.snapshot, path.parent, usual_bullet([self.document]), usual_width([self.document])
        )
        content = Content(self.snapshot, self.request, prose, path.suffix)
        if self.request.transcript:
            content.transcript = self._transcript

        earlier = supersede.find_earlier(self.snapshot, self.request, self.pick, path)
        content.title = self._free_title(content)
        text = self._section(content, earlier.links(path))
        if path.suffix == ".rst":
            text = rst.convert(text, adornments("\n".join(self._written_lines)))
        return self._with_entry(
            text, [self._insertion(text, among_entries=bool(self.form))], earlier
        )

    def _free_title(self, content: Content) -> str:
        """Return a title whose anchor no other heading has, adding the date if it must."""
        if self.form and "{number}" in self.form.title.pattern:
            return content.title
        taken = self._anchors
        title = content.title
        count = 1
        while anchor_of(self._heading(title, content)) in taken:
            note = f"{content.date}" if count == 1 else f"{content.date}, {count}"
            title = f"{content.title} ({note})"
            count += 1
        return title

    def _heading(self, title: str, content: Content) -> str:
        return self.form.title.filled(title, None, content.date) if self.form else title

    def _section(self, content: Content, links: Links) -> str:
        """Lay the new section out like the other entries, or else by the template."""
        if self.form is None:
            return self._from_template(content, links)
        number = max((each.number or 0 for each in self.entries), default=0) + 1
        form = self.form
        if not form.has_text_slots:
            form = form._replace(
                slots=learn([], Document("**Decision:** x\n\n**Context:** x")).slots
            )
        text = Layout(Header(form, content, Identity(number, "")), links).record().rstrip("\n")
        model = form.model
        has_no_gap = model.start + 1 < model.end and model.lines[model.start + 1].strip()
        return text.replace("\n\n", "\n", 1) if has_no_gap else text

    def _from_template(self, content: Content, links: Links) -> str:
        texts = content.parts()
        sections = [(heading_for(purpose), texts[purpose]) for purpose in PARTS if purpose in texts]
        sections += [(inline(title), text) for title, text in content.other_sections.items()]
        source = "\n\n".join([*links.lines, content.footer(with_label=False)])
        title = inline(content.title)
        text = self._rendered(title, content.status, sections, links, content.footer(), source)
        return f"{text}\n\n{content.marker_comment}"

    def _rendered(
        self,
        title: str,
        status: str,
        sections: Sequence[tuple[str, str]],
        links: Links,
        footer: str,
        source: str,
    ) -> str:
        """Fill in `records/design.md`. `decision`, `outcome` and `parts` are for users' own."""
        return resources.render(
            self.snapshot.settings,
            "records/design.md",
            title=title,
            status=status,
            supersedes=links.superseded,
            amends=links.amended,
            sections=sections,
            labelled=labelled,
            footer=footer,
            decision=labelled(f"**{_VERBS[status]}:**", dict(sections)["Decision"]),
            outcome="",
            parts=[*(each for each in sections if each[0] != "Decision"), ("Source", source)],
        )

    def plan_whole(self, path: Path, draft: WholeDraft, closing: Closing) -> Plan:
        """Plan a whole draft as the next entry, or as the next row of a table."""
        self._require_no_open_block()
        comments = closing.comments(self._transcript)
        if self._table:
            return self._plan_row(draft, comments, closing.earlier)
        text, tagged = (
            "\n".join([self._fitted(each, draft), "", *comments])
            for each in (draft.text, draft.tagged)
        )
        insertion = self._insertion(text, among_entries=bool(self.entries))
        plan = self._with_entry(text, [insertion], closing.earlier)
        return plan._replace(
            tagged=tagged, remarks=[*plan.remarks, *self._topic_remarks(insertion.start)]
        )

    def _plan_row(self, draft: WholeDraft, comments: list[str], earlier: supersede.Earlier) -> Plan:
        """Plan a row. Its comments go below the table, which a line of their own would end."""
        end = self._table.stop
        line = self._table.start + 2 if self._has_newest_row_first else end
        below = "\n".join(["", draft.markup.comment(f"row: {_first_cell(draft.text)}"), *comments])
        gap = "\n" if "".join(self._written_lines[end : end + 1]).strip() else ""
        edits = [Edit(line, line, draft.text), Edit(end, end, below + gap)]
        plan = self._with_entry(f"{draft.text}\n{below}", edits, earlier)
        return plan._replace(tagged=f"{draft.tagged}\n{below}")

    def _topic_remarks(self, line: int) -> Iterator[str]:
        """Say which of a log's topics the entry goes under, since only a reader can choose."""
        level = self._sections[-1].level if self._sections else 0
        topics = [
            heading
            for heading in self.document.sections
            if heading.level == level - 1
            and any(heading.line < entry.line < heading.end for entry in self._sections)
        ]
        above = [topic for topic in topics if topic.line < line]
        if len(topics) > 1 and above:
            yield f"It goes under “{above[-1].title}”. If it belongs elsewhere, move it."

    def _fitted(self, text: str, draft: WholeDraft) -> str:
        """Put an entry's headings at the level of the others, and take off a rule around it."""
        if not self.path.exists() or draft.markup is RST:
            return text
        lines = text.split("\n")
        if self.entries and log.insertion_point(self.document, self.entries).has_rule:
            lines = re.sub(r"\A([-*_])\1\1\n+|\n\n([-*_])\2\2\Z", "", text).split("\n")
        headings = Document(as_markdown("\n".join(lines), draft.suffix)).headings
        level = self._sections[-1].level if self._sections else 2
        for heading in headings:
            line = lines[heading.line].lstrip()
            if line[0] in "#=":
                marks = line[0] * min(max(heading.level + level - headings[0].level, 1), 6)
                lines[heading.line] = marks + line.lstrip(line[0])
        return "\n".join(lines)

    def _require_no_open_block(self) -> None:
        unclosed = self.document.block_map.unclosed
        if unclosed and self.path.suffix != ".rst":
            raise Refused(
                f"{self.path}:{unclosed.start + 1}: this block is never closed and would hide the "
                "record; close it"
            )

    def _insertion(self, text: str, among_entries: bool) -> Edit:
        """Make the edit that adds a text: beside the entries, or else at the end of the file."""
        lines = self.document.lines
        position = log.InsertionPoint(len(lines))
        if among_entries:
            position = log.insertion_point(self.document, self.entries)
        line = content_end(lines, position.line) if position.line < len(lines) else position.line
        if self.path.suffix == ".rst" and line < len(lines):
            line += 1  # past an underline, which was read as a blank line
        text = "\n\n".join(filter(None, [position.before, text, position.after]))
        if line and (line < len(lines) or lines[line - 1].strip()):
            text = f"\n{text}"
        if line < len(lines) and lines[line].strip():
            text += "\n"
        return Edit(line, line, text)

    def _with_entry(self, text: str, edits: Sequence[Edit], earlier: supersede.Earlier) -> Plan:
        """Plan the new entry, and the links back to it."""
        path = self.path
        entry = Document(as_markdown(text, path.suffix))
        title = entry.headings[0].title if entry.headings else ""
        marker = Marker.of(self.snapshot, self.request)
        changes = Changes()
        if not path.exists():
            changes.create(path, f"{self._page_title(entry)}{text}\n")
        elif marker.is_in(path):
            title = title and self._title_above(str(marker))
        else:
            changes.edit(path, lambda old: apply_edits(old, edits))

        stored = StoredRecord(path, anchor_of(title))
        identity = Identity(None, path.stem, path.name)
        remarks = earlier.link_back(changes, Successor(stored, title or path.name, identity))
        return Plan(
            path,
            text,
            changes.writes,
            self._transcript,
            anchor=stored.anchor,
            remarks=remarks,
            earlier=earlier.records,
        )

    def _page_title(self, entry: Document) -> str:
        """Return what goes above a new document's first entry, unless that is a page by itself."""
        markup = markup_of(self.path.suffix)
        if markup is RST:
            return f"{rst.convert('# Design')}\n\n"
        if entry.start or (entry.headings and entry.headings[0].level == 1):
            return ""
        return "= Design\n\n" if markup is ASCIIDOC else "# Design\n\n"

    def _title_above(self, marker: str) -> str:
        """Return the title of the section that an unfinished promotion wrote."""
        line = next(number for number, text in enumerate(self.document.lines) if marker in text)
        headings: list[Heading] = [
            each.document.within for each in self.entries if each.document.within
        ]
        above = [each for each in headings or self.document.headings if each.line < line]
        return above[-1].title if above else ""

    def guide(self) -> Guide:
        """What the drafting prompt shows of this document: its last entries and the next number."""
        name = self.snapshot.workspace.name(self.path)
        lines = self._written_lines
        if self._table:
            header, rows = lines[self._table.start :][:2], self._rows
            newest = rows[:NAME_COUNT] if self._has_newest_row_first else rows[-NAME_COUNT:]
            texts = ["\n".join([*header, *newest])]
        else:
            texts = [join_lines(lines[each.line : each.end]) for each in self._sections]
        is_plain_log = self.is_log and not self.document.sections and len(lines) > 2
        if not texts and is_plain_log:
            texts = [join_lines(lines[-_LINES_OF_A_PLAIN_LOG:])]
        numbers = [each.number for each in self.entries if each.number is not None]
        return Guide(
            samples=[Sample(name, without_our_comments(text)) for text in texts[-SAMPLE_COUNT:]],
            own_form="" if texts else self._own_form(),
            names=[each.title for each in self._sections[-NAME_COUNT:]],
            next_number=str(max(numbers) + 1) if numbers else "",
            file=name,
            unknown_headings=self.form.unknown_headings if self.form else (),
        )

    def _own_form(self) -> str:
        """Return an empty entry of ours, in the document's markup."""
        sections = [(heading_for(purpose), "…") for purpose in PARTS if purpose != "unverified"]
        text = self._rendered("TITLE", self.request.status, sections, Links(), "", "")
        if self.path.suffix == ".rst":
            return rst.convert(text, adornments("\n".join(self._written_lines)))
        return text.replace("## ", "== ", 1) if markup_of(self.path.suffix) is ASCIIDOC else text

    def pick(self, wanted: str) -> StoredRecord:
        """Find the section with a title, an anchor or a number."""
        headings = [each.document.within for each in self.entries if each.document.within]
        headings = headings or self.document.sections
        name = wanted.rpartition("#")[2]
        digits = re.fullmatch(r"[A-Za-z_ -]*(\d{1,9})", name)
        found = [each for each in headings if anchor_of(each.title) == anchor_of(name)]
        if not found and digits:
            found = [each for each in headings if read_title(each.title).number == int(digits[1])]
        elif not found:
            found = [each for each in headings if comparable(name) in comparable(each.title)]
        if len(found) != 1:
            names = [each.title for each in found or headings]
            raise supersede.UnclearChoice(wanted, names, fits_several=bool(found))
        return StoredRecord(self.path, anchor_of(found[0].title))

    def texts(self) -> Iterator[str]:
        """Yield the document's text, as the precedent for a draft's markup."""
        yield without_our_comments("\n".join(self._written_lines))

    def holds(self, path: Path) -> bool:
        return path == self.path

    def faults_of_file(self, path: Path, draft: WholeDraft) -> Iterator[str]:
        """Yield the reasons why a draft's text cannot be this document's next entry."""
        if not path.exists() or Marker.of(self.snapshot, self.request).is_in(path):
            return
        name = self.snapshot.workspace.name(path)
        if self._table:
            if "\n" in draft.text or "|" not in draft.text:
                yield f"An entry of {name} is one row of its table. Send that row alone."
            elif _first_cell(draft.text) in filter(_is_a_key, map(_first_cell, self._rows)):
                yield f"{name} already has the row {_first_cell(draft.text)}. Use the next number."
            return
        headings = draft.document.headings
        if draft.document.start or (self.document.sections and not headings):
            yield f"Send one entry for {name}, which starts with its heading, and nothing else."
            return
        taken = {anchor_of(each.title) for each in self._sections}
        repeated = [each.title for each in headings if anchor_of(each.title) in taken]
        if headings and anchor_of(headings[0].title) in self._anchors:
            repeated.append(headings[0].title)
        number = read_title(headings[0].title).number if headings else None
        if repeated:
            yield (
                f'{name} already has the heading "{repeated[0]}". '
                "Send the new entry alone, under a title of its own."
            )
        elif number is not None and number in {each.number for each in self.entries}:
            yield f"The number {number} is taken. The next free one is {self.guide().next_number}."

    @cached_property
    def _written_lines(self) -> list[str]:
        """The file's own lines. Those of `document` have Markdown's headings."""
        return split_lines(files.read_text(self.path).text) if self.path.exists() else []

    @cached_property
    def _sections(self) -> list[Heading]:
        """The entries, the oldest first; or the top sections of a log that has no other."""
        entries = self.entries[::-1] if log.is_newest_first(self.entries) else self.entries
        if all(each.number is not None for each in entries):
            entries = sorted(entries, key=lambda each: each.number or 0)
        headings = [each.document.within for each in entries if each.document.within]
        if headings or not self.is_log:
            return headings
        level = min((each.level for each in self.document.sections), default=0)
        return [each for each in self.document.sections if each.level == level]

    @property
    def _anchors(self) -> set[str]:
        return {anchor_of(heading.title) for heading in self.document.headings}

    @cached_property
    def _table(self) -> range:
        return log.table_of_decisions(self.document) if self.is_log else range(0)

    @property
    def _rows(self) -> list[str]:
        return self._written_lines[self._table.start + 2 : self._table.stop]

    @property
    def _has_newest_row_first(self) -> bool:
        keys = [list(map(int, re.findall(r"\d{1,9}", _first_cell(row)))) for row in self._rows]
        return bool(keys) and keys[0] > keys[-1]

    @property
    def _transcript(self) -> Path:
        return self.path.parent / TRANSCRIPTS / self.snapshot.path.name


def _text_of(entry: Example) -> str:
    record = entry.document
    return join_lines(record.lines[record.start : record.end])


def _first_cell(row: str) -> str:
    return strip_emphasis("".join(table_cells(row)[:1]))


def _is_a_key(cell: str) -> bool:
    """Whether a cell holds a number. Two rows may share a date."""
    return re.fullmatch(r"\D*\d+", cell) is not None
