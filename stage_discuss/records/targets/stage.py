"""A record in the Stage harness, which has its own counter, audit and gate; and its work cards."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.escaping import escape_inline, link
from stage_discuss.markdown.front_matter import front_matter_end, read_keys
from stage_discuss.markdown.lines import is_delimiter_row, table_cells
from stage_discuss.markdown.text import comparable, split_lines, strip_emphasis
from stage_discuss.records.compose.content import Content, prose_for
from stage_discuss.records.compose.prose import inline
from stage_discuss.records.conventions.form import Form, learn
from stage_discuss.records.conventions.header import Header, Identity, Links, yaml_line
from stage_discuss.records.conventions.layout import Layout
from stage_discuss.records.plan import Changes, Guide, Marker, Plan, Request, Sample, relative
from stage_discuss.records.read.document import Document
from stage_discuss.records.read.find import records_among
from stage_discuss.records.read.naming import TitleForm
from stage_discuss.records.read.stored import StoredRecord
from stage_discuss.records.targets import supersede
from stage_discuss.store import files, git, resources
from stage_discuss.store.repository import lines_on_branches, paths_on_branches
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

# The lines that may hold a record's ID, for `git grep`.
_ID_LINES = r"^(id|reserved_ids):|^# +DE?-[0-9]|^ *- *.?DE?-[0-9]+.?\s*$"
_EMPTY_INDEX = (
    "# Decisions\n\n| Decision | Title | Status | Owner | Link |\n|---|---|---|---|---|\n"
)
_SKELETON = """\
# TITLE

## Question

## Options

## Principles applied

## Chosen direction

## Where this applies

## Reason

## Follow-up
"""


class _Card:
    """The front matter of a work card or a record, which the harness does not keep valid YAML."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.lines = split_lines(text)
        self.keys = read_keys(self.lines)

    def values(self, name: str) -> list[str]:
        """Read a key as a list, whether it has brackets, commas or lines of its own."""
        if name not in self.keys:
            return []
        parts = re.split(r"[,\n]", self.keys[name].text.partition(":")[2])
        values = (part.strip().removeprefix("- ").strip("[]\"' ") for part in parts)
        return [value for value in values if value]

    def value(self, name: str) -> str:
        return ", ".join(self.values(name))

    def adding(self, name: str, value: str) -> Edit:
        """Make the edit that adds a value under a key, in the way that the others are written."""
        key = self.keys.get(name)
        if key is None:
            closing_line = front_matter_end(self.lines) - 1
            return Edit(closing_line, closing_line, f"{name}: {value}")
        if key.end - key.start > 1:
            indent = self.lines[key.end - 1].partition("-")[0]
            return Edit(key.end, key.end, f"{indent}- {value}")
        listed = ", ".join([*self.values(name), value])
        if "[" in key.text:
            listed = f"[{listed}]"
        return Edit(key.start, key.end, f"{name}: {listed}")


class Harness:
    """The Stage harness as the destination of a record."""

    def __init__(self, snapshot: Snapshot, request: Request, stage: Path) -> None:
        self.snapshot = snapshot
        self.request = request
        self.stage = stage
        self.index = stage / "official" / "decisions" / "index.md"
        self.pending = stage / "decisions" / "pending"
        paths = [path for path in sorted(stage.rglob("*.md")) if files.is_inside(path, stage)]
        self.cards = list(_readable_cards(paths))
        self.records = records_among(path for path in paths if re.match(r"DE?-\d+", path.name))

    def plan(self) -> Plan:
        """Plan the record, official or pending, with the links to it and any row in the index."""
        card, principles = self._card_and_principles()
        self._require_card_to_accept_record(card)
        marker = Marker.of(self.snapshot, self.request)
        unfinished = marker.find(record.path for record in self.records)
        name = unfinished.stem if unfinished else self._free_id(card)
        official = self.index.parent / "records" / f"{name}.md"
        if unfinished:
            path = unfinished
        elif self.request.status == "accepted" and self._gate_allows(card, official, self.index):
            path = official
        else:
            path = self.pending / official.name

        content = Content(self.snapshot, self.request, prose_for(self.snapshot, path.parent), ".md")
        transcript = self.stage / "decisions" / "transcripts" / path.name
        if self.request.transcript:
            content.transcript = transcript
        earlier = supersede.find_earlier(self.snapshot, self.request, self.pick, path)
        superseded, amended = (self._own_paths(records) for records in earlier)
        front_matter = self._front_matter(name, card, superseded, is_official=path == official)
        text = f"{front_matter}\n\n{self._body(content, name, principles, superseded, amended)}"

        changes = Changes()
        changes.create(path, text)
        changes.edit(card.path, partial(_with_value, key="decision_refs", value=name))
        remarks = list(self._link_back(changes, superseded, "superseded_by", name, card))
        remarks += self._link_back(changes, amended, "amended_by", name, card)
        if path == official:
            changes.create(self.index, _EMPTY_INDEX)
            changes.edit(self.index, partial(_with_row, name=name, content=content))
        remarks.append(self._remaining_steps(card, official, is_official=path == official))
        return Plan(
            path, text, changes.writes, transcript, remarks=remarks, earlier=earlier.records
        )

    def guide(self) -> Guide:
        paths = [record.path for record in self.records[-1:]]
        name = self.snapshot.workspace.name
        samples = [Sample(name(path), files.read_text(path).text) for path in paths]
        return Guide(samples, unknown_headings=self._form().unknown_headings)

    def pick(self, wanted: str) -> StoredRecord:
        return StoredRecord(supersede.pick(wanted, self.records).path)

    def _own_paths(self, records: Sequence[StoredRecord]) -> list[Path]:
        return [record.path for record in records if record.path.is_relative_to(self.stage)]

    def _front_matter(
        self, name: str, card: _Card, superseded: Sequence[Path], is_official: bool
    ) -> str:
        if is_official:
            status = "promoted"
        elif self.request.status == "proposed":
            status = "open"
        else:
            status = "decided"
        values = {"id": name, "work_item": card.value("id"), "status": status}
        if superseded:
            values["supersedes"] = ", ".join(old.stem for old in superseded)
        return "\n".join(["---", *(yaml_line(key, value) for key, value in values.items()), "---"])

    def _link_back(
        self, changes: Changes, olds: Sequence[Path], key: str, name: str, card: _Card
    ) -> Iterator[str]:
        """Name the new record in the old ones. Yield a remark for each that the gate keeps shut."""
        for old in olds:
            if old.is_relative_to(self.stage / "official") and not self._gate_allows(card, old):
                card_id = card.value("id")
                yield f"{old.stem} has no link back: {card_id} does not list it under `promotes`."
            else:
                changes.edit(old, partial(_with_value, key=key, value=name))

    def _card_and_principles(self) -> tuple[_Card, list[str]]:
        """Find the card and the principles, or raise one error that lists the choices for both."""
        cards = self._work_cards()
        digits = re.fullmatch(r"(?i)(?:W-)?(\d{1,9})", self.request.work_item)
        card = cards.get(int(digits[1])) if digits else None
        known = {comparable(name): name for name in self._principles()}
        wrong = [name for name in self.request.principles if comparable(name) not in known]

        problems = []
        if card is None:
            problem = "it needs --work-item"
            if self.request.work_item:
                problem = f"no work card is {self.request.work_item}"
            choices = [
                f"{each.value('id')}  {each.value('title')}"
                for each in cards.values()
                if not self._is_planned(each)
            ]
            problems.append(f"{problem}. The cards are:{_listed(choices)}")
        if wrong or not self.request.principles:
            problem = f"no principle is named {wrong[0]!r}" if wrong else "it needs --principle"
            problems.append(f"{problem}. The principles are:{_listed(list(known.values()))}")
        if problems or card is None:
            raise DiscussError("\n".join(f"the Stage harness: {problem}" for problem in problems))
        return card, [known[comparable(name)] for name in self.request.principles]

    def _is_planned(self, card: _Card) -> bool:
        return card.path.is_relative_to(self.stage / "work" / "planned")

    def _require_card_to_accept_record(self, card: _Card) -> None:
        """Refuse what Stage's audit would: a planned card, or a proposal on a completed one."""
        card_id = card.value("id")
        if self._is_planned(card):
            raise DiscussError(
                f"the Stage harness: {card_id} is only planned, and its audit rejects a record on "
                "such a card. Start that work in the harness, or give another --work-item."
            )
        if self.request.status == "proposed" and card.value("status").lower() == "completed":
            raise DiscussError(
                f"the Stage harness: {card_id} is completed, and its audit rejects an open record "
                "on such a card. Leave out --status proposed, or give another --work-item."
            )

    def _work_cards(self) -> dict[int, _Card]:
        cards = {}
        for card in self.cards:
            digits = re.fullmatch(r"W-0*([1-9]\d{0,8})", card.value("id"))
            if digits and card.path.is_relative_to(self.stage / "work"):
                cards[int(digits[1])] = card
        return cards

    def _principles(self) -> Iterator[str]:
        """Yield the principles' names, from the first column of the canon's tables."""
        path = self.stage / "official" / "canon" / "principles.md"
        lines = split_lines(files.read_text(path).text) if path.exists() else []
        for number, line in enumerate(lines):
            is_header = is_delimiter_row(lines, number) or is_delimiter_row(lines, number + 1)
            if line.startswith("|") and not is_header:
                yield from filter(None, map(strip_emphasis, table_cells(line)[:1]))

    def _gate_allows(self, card: _Card, *paths: Path) -> bool:
        """Whether the card's promotion is approved or done, and it lists all of these paths."""
        granted = {self.stage.parent / name for name in card.values("promotes")}
        return card.value("promotion") in ("approved", "promoted") and granted.issuperset(paths)

    def _free_id(self, card: _Card) -> str:
        """Return the ID that the card reserved and may promote; or else the one counter's next."""
        workspace = self.snapshot.workspace
        taken = {record.stem for record in self.records} | {each.value("id") for each in self.cards}
        on_branches = ""
        if workspace.is_git:
            name = workspace.name(self.stage)
            on_branches = lines_on_branches(workspace.root, _ID_LINES, [name])
            taken |= set(re.findall(r"(?m)^(?:id:|#)\W*(DE?-\d+)", on_branches))
            taken |= {path.stem for path in self._records_elsewhere(name)}
            # The harness reserves an ID as a ref on the remote, which is here once it is fetched.
            on_branches += " ".join(
                f" {ref}" for ref in git.ref_names(workspace.root) if "/stage-ids/" in ref
            )
        for reserved in card.values("reserved_ids"):
            is_meant = any(Path(name).stem == reserved for name in card.values("promotes"))
            if is_meant and reserved not in taken and re.fullmatch(r"DE-\d+", reserved):
                return reserved
        text = " ".join([*taken, on_branches, *(each.value("reserved_ids") for each in self.cards)])
        last = max(map(int, re.findall(r"\bDE?-(\d{1,9})\b", text)), default=0)
        return f"DE-{last + 1:08}"

    def _records_elsewhere(self, stage_name: str) -> Iterator[Path]:
        """Return the decisions on every branch and in other worktrees, by their file names."""
        root = self.snapshot.workspace.root
        paths = list(map(Path, paths_on_branches(root, stage_name)))
        for worktree in git.other_worktrees(root):
            paths += Path(worktree, stage_name).rglob("D*.md")
        return (path for path in paths if re.match(r"DE?-\d", path.name))

    def _form(self) -> Form:
        """Learn the form from the template in `pending/`, or else from ours.

        The template in `records/` is outdated.
        """
        own = resources.find(self.snapshot.settings, "records/stage.md")
        template = Document.read(own) if own else Document(_SKELETON)
        if (path := self.pending / "_template.md").exists():
            theirs = Document.read(path)
            template = theirs if theirs.heading("principles") else template
        return learn([], template)._replace(
            model=Document("# TITLE"), bullet="-", title=TitleForm("DE-{number} {title}", 8)
        )

    def _body(
        self,
        content: Content,
        name: str,
        principles: Sequence[str],
        superseded: Sequence[Path],
        amended: Sequence[Path],
    ) -> str:
        """Lay out the text of a Stage record, with its principles, scope and links."""
        component = self.snapshot.workspace.name(component_of(self.snapshot.path))
        scope = "The whole repository." if component == "." else f"`{component}/`"
        extra = {
            "principles": "\n".join(f"- {inline(principle)}" for principle in principles),
            "applies-to": content.applies_to_list or scope,
        }
        form = self._form()
        header = Header(form, content, Identity(int(name.partition("-")[2]), name))

        def links_to(paths: Sequence[Path]) -> list[str]:
            return [link(path.stem, relative(path, content.prose.folder)) for path in paths]

        links = Links(links_to(superseded), links_to(amended))
        return Layout(header, links, [slot.purpose for slot in form.slots], extra).record()

    def _remaining_steps(self, card: _Card, official: Path, is_official: bool) -> str:
        card_id = card.value("id")
        if is_official and card.value("promotion") == "promoted":
            return "No step of the harness remains."
        if is_official:
            return f"What remains: set `promotion: promoted` on {card_id}."
        paths = " and ".join(relative(path, self.stage.parent) for path in (official, self.index))
        return (
            "The record is pending. What remains: run stage/scripts/refresh_decision_index.py; "
            f"then set `promotion: approved` on {card_id}, list {paths} under `promotes`, and "
            "promote it with the harness."
        )


def _listed(choices: Sequence[str]) -> str:
    return "".join(f"\n  {choice}".rstrip() for choice in choices) or " none yet"


def _readable_cards(paths: Sequence[Path]) -> Iterator[_Card]:
    for path in paths:
        with contextlib.suppress(DiscussError):  # a file that is not text is not a card
            yield _Card(path, files.read_text(path).text)


def _with_row(text: str, name: str, content: Content) -> str:
    """Add the record's row to the index. Columns go by position, as they may be in any language."""
    lines = split_lines(text)
    ruler = next((number for number in range(len(lines)) if is_delimiter_row(lines, number)), None)
    if ruler is None:
        raise Refused("the harness's official/decisions/index.md has no table; restore it first")
    if f"{name}.md" in text:
        return text
    end = ruler + 1
    for number in range(ruler + 1, len(lines)):
        if lines[number].startswith("|"):
            end = number + 1
        elif lines[number].strip():
            break
    target = f"records/{name}.md"
    cells = [name, "promoted", escape_inline(content.decider), link(target, target)]
    if len(table_cells(lines[ruler])) > len(cells):
        cells.insert(1, escape_inline(content.title))
    return apply_edits(text, [Edit(end, end, f"| {' | '.join(cells)} |")])


def _with_value(text: str, key: str, value: str) -> str:
    """Add a value under a key of a card's text, unless it is there."""
    card = _Card(Path(), text)
    if value in card.values(key):
        return text
    return apply_edits(text, [card.adding(key, value)])
