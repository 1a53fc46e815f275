"""Planning a whole draft's record: where it may go, what it must not hold, what needs consent."""

import contextlib
import datetime
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stage_discuss.errors import Refused
from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.escaping import escape_controls, shell_word
from stage_discuss.markdown.front_matter import (
    InvalidFrontMatter,
    find_front_matter,
    split_front_matter,
)
from stage_discuss.markdown.text import has_wording, one_line, shorten, wording
from stage_discuss.records.compose import active
from stage_discuss.records.compose.check import MOST_WORDS, find_warnings, whole_draft_faults
from stage_discuss.records.compose.whole import WholeDraft
from stage_discuss.records.plan import Guide, Plan, Request
from stage_discuss.records.read.find import Finder
from stage_discuss.records.read.markup import MARKDOWN, MARKER_WORDS, MARKUPS, MDX, Markup
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.targets import supersede
from stage_discuss.records.targets.closing import Closing
from stage_discuss.records.targets.destination import require_fitting_options
from stage_discuss.records.targets.document import DesignDocument
from stage_discuss.records.targets.folder import Folder
from stage_discuss.records.targets.places import Place, Undecided, find_place
from stage_discuss.store import files
from stage_discuss.store.acting import current_user
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER

_LONGEST_QUOTE = 400  # characters
_SUFFIXES = (".md", ".mdx", ".rst", ".adoc")


class Faulty(Refused):
    """A refusal of a draft, with the faults that its writer must fix."""

    def __init__(self, *faults: str) -> None:
        super().__init__(
            "the draft was refused, and nothing was written:", cause="draft", details=faults
        )


class NeedsConsent(Faulty):
    """The draft does what only the user may allow.

    `options` are those of `promote` that allow it, and `fault` asks the writer to give it up.
    """

    def __init__(self, question: str, options: dict[str, Any], advice: str, fault: str) -> None:
        super().__init__(fault)
        self.question = question
        self.options = options
        self.add_note(advice)


def plan_whole(snapshot: Snapshot, request: Request, draft: WholeDraft) -> Plan:
    """Check a whole draft and plan its record. Raises `Faulty`, or `NeedsConsent`."""
    return _Planner(snapshot, request, draft).plan()


class _Planner:
    def __init__(self, snapshot: Snapshot, request: Request, draft: WholeDraft) -> None:
        self.snapshot = snapshot
        self.workspace = snapshot.workspace
        self.request = request
        self.draft = draft
        self.finder = Finder(self.workspace)
        with files.errors_at("the draft's File:"):
            self.path = self._allowed_path()
        self.name = self.workspace.name(self.path)
        self.place, self.target = self._find_target()

    def plan(self) -> Plan:
        """Check the draft, require the user's consent where it is needed, and plan the writes."""
        if faults := list(self._faults()):
            raise Faulty(*faults)
        earlier = supersede.find_earlier(self.snapshot, self.request, self.target.pick, self.path)
        self._require_agreement_with_options()
        self._require_consent("supersedes", self.draft.supersedes, earlier.superseded)
        self._require_consent("amends", self.draft.amends, earlier.amended)

        closing = Closing(self.snapshot, self.request, self.draft, earlier)
        plan = self.target.plan_whole(self.path, self.draft, closing)
        warnings = [f"Warning: {warning}." for warning in self._warnings(closing)]
        remarks = [*warnings, *self._todo_remarks(plan), *plan.remarks]
        return plan._replace(why=self.place.why, remarks=remarks, statements=self.draft.statements)

    def _allowed_path(self) -> Path:
        """Return the file that the draft names. Refuse one that no option or answer could allow."""
        written = self.draft.file
        if not written:
            raise Faulty(
                "It names no file. Put `File:` and its path on the line below BEGIN RECORD."
            )
        root = self.workspace.root
        path = Path(os.path.normpath(root / written))
        if problem := self._problem_with(path):
            raise Faulty(
                f"File: {written} {problem}. Give the record's path from the repository's root, "
                "alone on its line."
            )
        return path

    def _problem_with(self, path: Path) -> str:
        """Why a record may never be written to a path; empty if it may."""
        root = self.workspace.root
        if not path.is_relative_to(root) or self.draft.file.startswith("~"):
            return "is outside the repository"
        name = self.workspace.name(path)
        if re.search(r'[<>:"|?*]', name) or escape_controls(name) != name:
            return "has a character that a file's name cannot have on every system"
        if {".git", FOLDER} & {part.lower().rstrip(". ") for part in name.split("/")}:
            return f"is inside .git or {FOLDER}"
        if not self._has_allowed_suffix(path):
            return f"does not end in {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]}"
        if not files.is_inside(path, root):
            return "is behind a symlink"
        if path.is_dir() or any(parent.is_file() for parent in path.parents):
            return "is a folder, or lies below a file"
        if self.workspace.ignores(path):
            return "is ignored by git"
        return ""

    def _has_allowed_suffix(self, path: Path) -> bool:
        """Whether a record may have this suffix.

        `.markdown` and `.asciidoc` count only beside a file that has them.
        """
        suffix = path.suffix.lower()
        return suffix in _SUFFIXES or (suffix in MARKUPS and any(path.parent.glob(f"*{suffix}")))

    def _find_target(self) -> tuple[Place, Folder | DesignDocument]:
        """Find the place of records that holds the draft's file, and its destination."""
        try:
            places: Sequence[Place] = [find_place(self.snapshot, self.request, self.finder)]
        except Undecided as undecided:
            places = undecided.places
        for place in places:
            if place.kind == "harness":
                raise Refused(
                    "the Stage harness takes an outline, not a whole record. Ask for one with "
                    "`discuss promote --prompt`, or name another place with --to."
                )
            target: Folder | DesignDocument
            if place.kind == "folder":
                target = Folder(self.snapshot, self.request, place, self.finder)
            else:
                target = DesignDocument(self.snapshot, self.request, place.path, self.finder)
            if target.holds(self.path):
                require_fitting_options(self.request, place)
                return place, target
        raise self._refusal_for_other_place(places)

    def _refusal_for_other_place(self, places: Sequence[Place]) -> Refused:
        """Refuse a `File:` outside the place of records, as a question if the user may allow it."""
        usual = " or ".join(self.workspace.name(place.path) for place in places)
        fault = f"File: {self.name} is outside the place of records. The record belongs in {usual}."
        records = (record.path for series in self.finder.series for record in series.records)
        if self.path in records:
            return Faulty(f"{self.name} exists, and is never written over. {fault}")
        headings = self.draft.document.headings
        is_an_entry = self.path.exists() or (bool(headings) and headings[0].level > 1)
        to = self.path if is_an_entry else self.path.parent
        return NeedsConsent(
            f"The draft goes to {self.name}, and not to {usual}. Write it there?",
            {"to": to},
            f"To write it there, give --to {shell_word(os.path.relpath(to))}.",
            fault,
        )

    def _faults(self) -> Iterator[str]:
        """Everything that the draft's writer must fix. Every such check is called from here."""
        draft = self.draft
        yield from self.target.faults_of_file(self.path, draft)
        yield from whole_draft_faults(draft, self.snapshot.discussion)
        yield from self._faults_of_text()
        yield from active.find_faults(draft.text, self._markup_of_site(), self.target.texts())
        for pattern in draft.applies_to:
            if re.match(r"[/~]|[A-Za-z]:", pattern) or ".." in pattern.split("/"):
                yield f"Applies to: {pattern} is not a path from the repository's root. Give one."
        for label, names in (("Supersedes", draft.supersedes), ("Amends", draft.amends)):
            for name in names:
                try:
                    self._find_record(name)
                except supersede.UnclearChoice as error:
                    yield f"{label}: {error}."
        if draft.supersedes and self.request.status != "accepted":
            yield f"A {self.request.status} record supersedes nothing. Remove `Supersedes:`."

    def _faults_of_text(self) -> Iterator[str]:
        """Find control characters, our own marker, broken front matter and an unclosed block."""
        text = self.draft.text
        lines = text.split("\n")
        for number, line in enumerate(lines, 1):
            if escape_controls(line) != line:
                yield f"Its line {number} has a control character. Remove it: {line[:200]}"
        if MARKER_WORDS in text:
            yield f"It has the words `{MARKER_WORDS}`, which the tool adds. Remove that line."
        if isinstance(self.target, Folder) and (problem := _front_matter_problem(text)):
            yield (
                f"Its front matter does not parse: {one_line(problem)}. "
                "Put a value that has a colon, such as a TODO, in quotes."
            )
        if self.draft.markup in (MARKDOWN, MDX):
            start = self.draft.document.start
            if unclosed := read_blocks(lines[start:]).unclosed:
                yield f"The block that opens on its line {start + unclosed.start + 1} never closes."

    def _markup_of_site(self) -> Markup:
        """Return the markup that the page will be read as. Docusaurus reads Markdown as MDX."""
        root = self.workspace.root
        above = (folder for folder in self.path.parents if folder.is_relative_to(root))
        is_docusaurus = any(any(folder.glob("docusaurus.config.*")) for folder in above)
        return MDX if self.draft.markup is MARKDOWN and is_docusaurus else self.draft.markup

    def _find_record(self, name: str) -> StoredRecord:
        return supersede.find_named(self.snapshot, name, self.target.pick)

    def _require_agreement_with_options(self) -> None:
        """Ask for consent if the draft differs from the given status, title or decision."""
        request = self.request
        document = self.draft.document
        if request.given_status and document.status not in ("", request.given_status):
            raise _disagreement("status", document.status, request.given_status)
        title = document.title or self.draft.text.partition("\n")[0]
        if request.title and not has_wording(title, request.title):
            raise _disagreement("title", title, request.title)
        is_new = wording(request.decision) != wording(self.snapshot.history.decision_in_prompt)
        if request.decision and is_new and not has_wording(self.draft.text, request.decision):
            raise NeedsConsent(
                "The draft lacks the words of your --decision, and its prompt did not carry them. "
                "Go on with the draft as it is?",
                {"decision": ""},
                "To take the draft as it is, leave out --decision.",
                f"It lacks the user's decision, which goes in word for word: {request.decision}",
            )

    def _require_consent(
        self, verb: str, names: Sequence[str], allowed: Sequence[StoredRecord]
    ) -> None:
        """Require that the draft and the options name the same records for `verb`.

        Only the user ends or changes an earlier decision, and the draft must say the same.
        """
        label = f"{verb.capitalize()}:"
        given = list(getattr(self.request, verb))
        in_draft = list(map(self._find_record, names))
        for record in in_draft:
            if record not in allowed:
                name = record.name(self.workspace)
                raise NeedsConsent(
                    f"The draft says that it {verb} {name}. Is that your decision?",
                    self._options_with(verb, record),
                    f"If it is your decision, give --{verb} {shell_word(name)}.",
                    f"The user did not ask for `{label} {name}`. Remove it, and any such claim.",
                )
        for option in given:
            record = self._find_record(option)
            if record not in in_draft:
                name = record.name(self.workspace)
                raise NeedsConsent(
                    f"The draft does not say that it {verb} {name}. Go on without that?",
                    {verb: [each for each in given if each != option]},
                    f"To take the draft as it is, leave out --{verb} {shell_word(option)}.",
                    f"It {verb} {name}. Add `{label} {name}` below File:, and say so in the text.",
                )

    def _options_with(self, verb: str, record: StoredRecord) -> dict[str, Any]:
        """Return the options that supersede a record and do not amend it, or the reverse."""
        options = {
            option: [
                name for name in getattr(self.request, option) if self._find_record(name) != record
            ]
            for option in ("supersedes", "amends")
        }
        options[verb].append(record.name(self.workspace))
        return options

    def _warnings(self, closing: Closing) -> Iterator[str]:
        """What the user should look at in a draft that passed its checks."""
        draft = self.draft
        decision = self.request.decision or self.snapshot.history.decision_in_prompt
        if decision and not has_wording(draft.text, decision):
            yield (
                "the draft does not have your decision word for word. In its place it has: "
                f"“{shorten(self._drafted_decision(), _LONGEST_QUOTE)}”"
            )
        guide = self.target.guide()
        word_counts = [len(sample.text.split()) for sample in guide.samples]
        twice_the_usual = 2 * sum(word_counts) // len(word_counts) if word_counts else 0
        most_words = max(MOST_WORDS, twice_the_usual)
        known_text = self._known_text(guide, decision, closing)
        yield from find_warnings(draft.text, self.snapshot.discussion, known_text, most_words)
        for verb, names in closing.unlinked().items():
            yield f"its text has no link to {', '.join(names)}, which it {verb}; a comment names it"

    def _drafted_decision(self) -> str:
        by_user = (
            each for each in self.draft.statements if any(not tag.point for tag in each.tags)
        )
        return self.draft.document.decision or " ".join(each.text for each in by_user)

    def _known_text(self, guide: Guide, decision: str, closing: Closing) -> str:
        """Return all that the draft's writer was given."""
        today = datetime.date.today()
        return "\n".join(
            [
                self.snapshot.discussion.text,
                decision,
                *(sample.text for sample in filter(None, [*guide.samples, guide.template])),
                *guide.names,
                *(record.name(self.workspace) for record in closing.earlier.records),
                *(record.text() for record in closing.earlier.records),
                *(
                    path
                    for path in self.workspace.source_files
                    if Path(path).name in self.draft.text
                ),
                guide.next_number,
                self.name,
                f"{today} {today:%Y%m%d %d.%m.%Y %Y.%m.%d}",
                current_user(self.workspace).name,
            ]
        )

    def _todo_remarks(self, plan: Plan) -> Iterator[str]:
        first_line = 1
        for write in plan.writes:
            if write.path == plan.record:
                lines = files.decode(write.after, write.path).text.splitlines()
                with contextlib.suppress(ValueError):
                    first_line += lines.index(plan.text.partition("\n")[0])
        for number, line in enumerate(plan.text.split("\n"), first_line):
            if blank := re.search(r"\bTODO\b[^|<\"]{0,80}", line):
                yield f"To fill in, at {self.name}:{number}: {blank[0].strip()}"


def _disagreement(option: str, in_draft: str, given: str) -> NeedsConsent:
    in_draft = shorten(in_draft, 100)
    return NeedsConsent(
        f"The draft's {option} is “{in_draft}”, and --{option} says “{given}”. Keep the draft's?",
        {option: ""},
        f"To take the draft as it is, leave out --{option}.",
        f"Its {option} is “{in_draft}”, and the user wants “{given}”. Change it.",
    )


def _front_matter_problem(text: str) -> str:
    """Why a record's YAML or TOML front matter does not parse; empty if it does or has none."""
    lines = text.split("\n")
    if lines[0] == "+++":
        try:
            tomllib.loads(split_front_matter(text)[0].strip("+\n") or text)
        except tomllib.TOMLDecodeError as error:
            return str(error)
    if lines[0].rstrip() != "---":
        return ""
    front_matter = find_front_matter(lines)
    if front_matter is None:
        return "it has no closing `---`"
    try:
        is_mapping = isinstance(front_matter.load(), dict)
    except InvalidFrontMatter as error:
        return str(error)
    return "" if is_mapping else "it is no list of keys and values"
