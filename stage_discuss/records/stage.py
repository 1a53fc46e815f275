"""A record in the Stage harness, which has its own counter, audit and gate."""

import contextlib
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.escaping import escape_inline, link
from stage_discuss.markdown.tables import is_delimiter_row, table_cells
from stage_discuss.markdown.text import comparable, split_lines, strip_emphasis
from stage_discuss.records import record, supersede
from stage_discuss.records.card import Card, with_value
from stage_discuss.records.content import Content
from stage_discuss.records.form import Numbering, Sample
from stage_discuss.records.plan import Marker, Plan, Request, created, edited, relative
from stage_discuss.records.prose import inline
from stage_discuss.store import files, resources
from stage_discuss.store.repository import lines_on_branches
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

_COUNTED = r"^(id|reserved_ids):|^ *- *.?DE?-[0-9]+.?\s*$"


class Harness:
    def __init__(self, snapshot: Snapshot, request: Request, stage: Path) -> None:
        self.snapshot, self.request, self.stage = snapshot, request, stage
        self.official = stage / "official" / "decisions"
        self.pending = stage / "decisions" / "pending"
        paths = [
            path for path in sorted(stage.rglob("*.md")) if path.is_file() and not path.is_symlink()
        ]
        self.cards = list(_readable_cards(paths))
        self.records = [
            path
            for path in paths
            if re.match(r"DE?-\d+", path.name) and path.parent.name != "transcripts"
        ]

    def plan(self) -> Plan:
        card, principles = self._checked()
        unfinished = Marker.of(self.snapshot, self.request).find(self.records)
        name = unfinished.stem if unfinished else self._free_id(card)
        target, index = self.official / "records" / f"{name}.md", self.official / "index.md"
        is_allowed = self.request.status == "accepted" and self._allows(card, target, index)
        path = unfinished or (target if is_allowed else self.pending / target.name)
        content = Content(self.snapshot, self.request, path.parent)
        transcript = self.stage / "decisions" / "transcripts" / path.name
        content.transcript = transcript if self.request.transcript else None
        olds = [supersede.pick(wanted, self.records) for wanted in self.request.supersedes]
        content.links = [f"Supersedes {link(old.stem, relative(old, path.parent))}" for old in olds]
        status = (
            "promoted"
            if path == target
            else "open"
            if self.request.status == "proposed"
            else "decided"
        )
        metadata = {"id": name, "work_item": card.value("id"), "status": status}
        metadata |= {"supersedes": ", ".join(old.stem for old in olds)} if olds else {}
        text = f"{record.front_matter(metadata)}\n\n{self._body(content, name, principles)}"
        writes = created(path, text)
        writes += edited(card.path, partial(with_value, key="decision_refs", value=name))
        remarks = []
        for old in olds:
            if old.is_relative_to(self.stage / "official") and not self._allows(card, old):
                remarks.append(
                    f"{old.stem} has no link back: {card.value('id')} does not list it "
                    f"under `promotes`."
                )
            else:
                writes += edited(old, partial(with_value, key="superseded_by", value=name))
        if path == target:
            row = partial(_with_row, name=name, title=content.title, user=content.user)
            writes += edited(index, row) if index.exists() else created(index, row(_EMPTY_INDEX))
        return Plan(
            path,
            text,
            writes,
            transcript,
            remarks=[*remarks, self._remaining(card, path, target, index)],
        )

    def _checked(self) -> tuple[Card, list[str]]:
        """The work card and the principles, or one error that lists the choices for both."""
        work = self.stage / "work"
        cards = {
            card.value("id"): card
            for card in self.cards
            if card.path.is_relative_to(work) and re.fullmatch(r"W-0*[1-9]\d*", card.value("id"))
        }
        known = {comparable(name): name for name in self._principles()}
        digits = re.fullmatch(r"(?i)(?:W-)?(\d{1,9})", self.request.work_item)
        card = next((c for i, c in cards.items() if digits and int(i[2:]) == int(digits[1])), None)
        problems = []
        if card is None:
            given = (
                f"no work card is {self.request.work_item}"
                if self.request.work_item
                else "it needs --work-item"
            )
            choices = "".join(
                f"\n  {key}  {each.value('title')}".rstrip() for key, each in cards.items()
            )
            problems.append(f"{given}. The cards are:{choices or ' none yet'}")
        wrong = [name for name in self.request.principles if comparable(name) not in known]
        if wrong or not self.request.principles:
            given = f"no principle is named {wrong[0]!r}" if wrong else "it needs --principle"
            choices = "".join(f"\n  {name}" for name in known.values())
            problems.append(f"{given}. The principles are:{choices or ' none yet'}")
        if problems or card is None:
            raise DiscussError("\n".join(f"the Stage harness: {problem}" for problem in problems))
        return card, [known[comparable(name)] for name in self.request.principles]

    def _principles(self) -> list[str]:
        path = self.stage / "official" / "canon" / "principles.md"
        lines = split_lines(files.read_text(path).text) if path.exists() else []
        rulers = {number for number in range(len(lines)) if is_delimiter_row(lines, number)}
        rows = (
            line for n, line in enumerate(lines) if line.startswith("|") and not {n, n + 1} & rulers
        )
        return [name for row in rows if (name := strip_emphasis("".join(table_cells(row)[:1])))]

    def _allows(self, card: Card, *paths: Path) -> bool:
        granted = {self.stage.parent / name for name in card.values("promotes")}
        return card.value("promotion") in ("approved", "promoted") and granted.issuperset(paths)

    def _free_id(self, card: Card) -> str:
        """The ID that the card reserved and may promote; else the next of the one counter."""
        workspace = self.snapshot.workspace
        names = {path.stem for path in self.records} | {each.value("id") for each in self.cards}
        elsewhere = ""
        if workspace.is_git:
            elsewhere = lines_on_branches(workspace.root, _COUNTED, [workspace.name(self.stage)])
            names |= set(re.findall(r"(?m)^id:\W*(DE?-\d+)", elsewhere))
        for reserved in card.values("reserved_ids"):
            is_meant = any(Path(name).stem == reserved for name in card.values("promotes"))
            if is_meant and reserved not in names and re.fullmatch(r"DE-\d+", reserved):
                return reserved
        text = " ".join([*names, elsewhere, *(each.value("reserved_ids") for each in self.cards)])
        last = max(map(int, re.findall(r"\bDE?-(\d{1,9})\b", text)), default=0)
        return f"DE-{last + 1:08}"

    def _body(self, content: Content, name: str, principles: list[str]) -> str:
        own = self.pending / "_template.md"  # the one in `records/` is outdated
        form = Sample(files.read_text(own).text).form() if own.exists() else None
        if form is None or not any(heading.role == "principles" for heading in form.headings):
            form = Sample(resources.source(self.snapshot.settings, "records/stage.md")).form()
        if self.request.status == "rejected":
            content.links.append("The proposal was rejected.")
        component = self.snapshot.workspace.name(component_of(self.snapshot.path))
        extra = {
            "principles": "\n".join(f"- {inline(principle)}" for principle in principles),
            "scope": "The whole repository." if component == "." else f"`{component}/`",
        }
        form = form._replace(
            front={}, fields=[], bullet="-", has_title=True, numbering=Numbering("DE-", 8, " ")
        )
        return record.render(form, content, int(name.partition("-")[2]), extra)

    def _remaining(self, card: Card, path: Path, target: Path, index: Path) -> str:
        name = card.value("id")
        if path == target:
            is_done = card.value("promotion") == "promoted"
            return (
                "No step of the harness remains."
                if is_done
                else f"What remains: set `promotion: promoted` on {name}."
            )
        paths = " and ".join(relative(p, self.stage.parent) for p in (target, index))
        return (
            "The record is pending. What remains: run "
            "stage/scripts/refresh_decision_index.py; then "
            f"set `promotion: approved` on {name}, list {paths} under `promotes`, and "
            f"promote it with the harness."
        )


def _readable_cards(paths: list[Path]) -> Iterator[Card]:
    for path in paths:
        with contextlib.suppress(DiscussError):  # a file that is not text is not a card
            yield Card(path, files.read_text(path).text)


_EMPTY_INDEX = (
    "# Decisions\n\n| Decision | Title | Status | Owner | Link |\n|---|---|---|---|---|\n"
)


def _with_row(text: str, name: str, title: str, user: str) -> str:
    """The columns may be in any language, so they go by their number."""
    lines = split_lines(text)
    ruler = next((n for n in range(len(lines)) if is_delimiter_row(lines, n)), None)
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
    has_title = len(table_cells(lines[ruler])) > 4
    cells = [name, *[title.replace("|", "\\|")] * has_title, "promoted", escape_inline(user)]
    cells.append(link(f"records/{name}.md", f"records/{name}.md"))
    return apply_edits(text, [Edit(end, end, f"| {' | '.join(cells)} |")])
