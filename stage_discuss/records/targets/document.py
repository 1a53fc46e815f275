"""A record as a new section of a design document or a log. Every byte that is there stays."""

import re
from collections.abc import Sequence
from pathlib import Path

from stage_discuss.errors import Refused
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import comparable, content_end, join_lines
from stage_discuss.records.compose.content import Content, prose_for
from stage_discuss.records.compose.prose import inline, labelled
from stage_discuss.records.conventions import rst
from stage_discuss.records.conventions.form import Example, Form, learn, usual_bullet, usual_width
from stage_discuss.records.conventions.header import Header, Identity
from stage_discuss.records.conventions.layout import Layout
from stage_discuss.records.plan import Changes, Guide, Plan, Request
from stage_discuss.records.read import log
from stage_discuss.records.read.document import Document, Heading, anchor_of
from stage_discuss.records.read.find import TRANSCRIPTS, Finder
from stage_discuss.records.read.rst import adornments
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.read.titles import read_title
from stage_discuss.records.read.vocabulary import PARTS, heading_for
from stage_discuss.records.targets import supersede
from stage_discuss.store import files, resources
from stage_discuss.store.snapshot import Snapshot

_VERBS = {"accepted": "Decided", "proposed": "Proposed", "rejected": "Rejected"}


class DesignDocument:
    def __init__(self, snapshot: Snapshot, request: Request, path: Path, finder: Finder) -> None:
        self.snapshot = snapshot
        self.request = request
        self.path = path
        self.document = Document("")
        if path.exists():
            with files.errors_at(path):
                self.document = Document.read(path, finder.roles).parsed()
        self.entries = log.find_entries(self.document)
        self.form = self._form_of_entries(is_named_a_log=path in finder.logs)

    def _form_of_entries(self, is_named_a_log: bool) -> Form | None:
        """None unless other people's entries show a form. Ours get the template's."""
        theirs = [each for each in self.entries if "promoted by discuss" not in _text_of(each)]
        if len(theirs) < len(self.entries) / 2 or not theirs:
            return None
        if log.is_newest_first(self.entries):
            theirs.reverse()
        form = learn(theirs)
        return form if form.has_text_slots or (is_named_a_log and form.title.has_key) else None

    def guide(self) -> Guide:
        records = [each for each in self.entries if each.document.decision]
        if not records:
            return Guide()
        latest = records[0] if log.is_newest_first(self.entries) else records[-1]
        return Guide(self.path, _text_of(latest), self.form.unknown_headings if self.form else ())

    def plan(self) -> Plan:
        path = self.path
        self._require_no_open_block()
        prose = prose_for(
            self.snapshot, path.parent, usual_bullet([self.document]), usual_width([self.document])
        )
        content = Content(self.snapshot, self.request, prose, path.suffix)
        transcript = path.parent / TRANSCRIPTS / self.snapshot.path.name
        if self.request.transcript:
            content.transcript = transcript

        olds = [self._pick(name) for name in self.request.supersedes]
        olds += supersede.earlier_record(self.snapshot, self.request, path)
        olds = list(dict.fromkeys(olds))
        content.title = self._free_title(content)
        text = self._section(content, supersede.links_to(olds, path))
        title = Document(text).headings[0].title if Document(text).headings else content.title

        changes = Changes()
        if path.suffix == ".rst":
            text = rst.convert(
                text, adornments(files.read_text(path).text if path.exists() else "")
            )
        if not path.exists():
            page_title = rst.convert("# Design") if path.suffix == ".rst" else "# Design"
            changes.create(path, f"{page_title}\n\n{text}\n")
        elif content.marker.is_in(path):
            title = self._title_above(str(content.marker)) or title
        else:
            changes.edit(path, lambda old: apply_edits(old, [self._insertion(text)]))

        stored = StoredRecord(path, anchor_of(title))
        successor = supersede.Successor(stored, title, Identity(None, path.stem, path.name))
        for old in olds:
            supersede.mark_superseded(changes, old, successor)
        return Plan(path, text, changes.writes, transcript, anchor=stored.anchor)

    def _require_no_open_block(self) -> None:
        unclosed = self.document.outline.unclosed
        if unclosed and self.path.suffix != ".rst":
            raise Refused(
                f"{self.path}:{unclosed.start + 1}: this block is never closed and would hide the "
                "record; close it"
            )

    def _pick(self, wanted: str) -> StoredRecord:
        """The section with a title, an anchor or a number."""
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
            raise supersede.unclear_choice(wanted, names, fits_several=bool(found))
        return StoredRecord(self.path, anchor_of(found[0].title))

    def _free_title(self, content: Content) -> str:
        """A title whose anchor no other heading has."""
        if self.form and "{number}" in self.form.title.pattern:
            return content.title
        taken = {anchor_of(heading.title) for heading in self.document.headings}
        title = content.title
        count = 1
        while anchor_of(self._heading(title, content)) in taken:
            note = f"{content.date}" if count == 1 else f"{content.date}, {count}"
            title = f"{content.title} ({note})"
            count += 1
        return title

    def _heading(self, title: str, content: Content) -> str:
        return self.form.title.filled(title, None, content.date) if self.form else title

    def _title_above(self, marker: str) -> str:
        """The title of the section that an unfinished promotion wrote."""
        line = next(number for number, text in enumerate(self.document.lines) if marker in text)
        headings: list[Heading] = [
            each.document.within for each in self.entries if each.document.within
        ]
        above = [each for each in headings or self.document.headings if each.line < line]
        return above[-1].title if above else ""

    def _section(self, content: Content, links: Sequence[str]) -> str:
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

    def _from_template(self, content: Content, links: Sequence[str]) -> str:
        """`decision`, `outcome` and `parts` are for users' own templates."""
        texts = content.parts()
        sections = [(heading_for(role), texts[role]) for role in PARTS if role in texts]
        sections += [(inline(title), text) for title, text in content.other_sections.items()]
        supersedes = [f"Supersedes {link}" for link in links]
        source = "\n\n".join([*supersedes, content.footer(with_label=False)])
        text = resources.render(
            self.snapshot.settings,
            "records/design.md",
            title=inline(content.title),
            status=content.status,
            supersedes=links,
            sections=sections,
            labelled=labelled,
            footer=content.footer(),
            decision=labelled(f"**{_VERBS[content.status]}:**", texts["decision"]),
            outcome="",
            parts=[*(each for each in sections if each[0] != "Decision"), ("Source", source)],
        )
        return f"{text}\n\n{content.marker_comment}"

    def _insertion(self, text: str) -> Edit:
        lines = self.document.lines
        position = log.Position(len(lines))
        if self.form:
            position = log.next_position(self.document, self.entries)
        line = content_end(lines, position.line) if position.line < len(lines) else position.line
        if self.path.suffix == ".rst" and line < len(lines):
            line += 1  # past an underline, which was read as a blank line
        text = "\n\n".join(filter(None, [position.before, text, position.after]))
        if line and (line < len(lines) or lines[line - 1].strip()):
            text = f"\n{text}"
        if line < len(lines) and lines[line].strip():
            text += "\n"
        return Edit(line, line, text)


def _text_of(entry: Example) -> str:
    record = entry.document
    return join_lines(record.lines[record.start : record.end])
