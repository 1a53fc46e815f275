"""A record in the Stage harness, which has its own counter, audit and gate; and its work cards.

The draft gives the text. The ID, the front matter, the indexes and the card are the tool's work.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.blocks import is_delimiter_row, table_cells
from stage_discuss.markdown.escaping import escape_inline, link
from stage_discuss.markdown.front_matter import front_matter_end, read_keys
from stage_discuss.markdown.text import (
    Edit,
    apply_edits,
    comparable,
    join_lines,
    split_lines,
    strip_emphasis,
)
from stage_discuss.records.draft import Draft, DraftRefused
from stage_discuss.records.link_back import relative_name
from stage_discuss.records.record import Record
from stage_discuss.records.target import CANON, Target
from stage_discuss.store import revisions
from stage_discuss.store.acting import current_user

FORM = """\
# ID TITLE

## Question

## Options

## Principles applied

## Chosen direction

## Where this applies

## Reason

## Follow-up
"""
# The lines that may hold a record's ID, for `git grep`.
_ID_LINES = r"^(id|reserved_ids):|^# +DE?-[0-9]|^ *- *.?DE?-[0-9]+.?\s*$"
_OFFICIAL_INDEX = (
    "# Decisions\n\n| Decision | Title | Status | Owner | Link |\n|---|---|---|---|---|\n"
)
_PENDING_INDEX = "# Decisions\n\n| Decision | Status | Owner | Link |\n|---|---|---|---|\n"


class NeedsCard(DiscussError):
    """The user must name the work card. The draft's own checks have passed."""


class Card:
    """The front matter of a work card or a record, which the harness does not keep valid YAML."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.lines = split_lines(text)
        self.keys = read_keys(self.lines)

    def values(self, key: str) -> list[str]:
        """Read a key as a list, whether it has brackets, commas, semicolons or lines of its own."""
        written = self.keys[key].text.partition(":")[2] if key in self.keys else ""
        parts = (part.strip().removeprefix("- ") for part in re.split(r"[,;\n]", written))
        return [value for part in parts if (value := part.strip("[]\"' "))]

    def value(self, key: str) -> str:
        return ", ".join(self.values(key))

    def text_with(self, key: str, value: str) -> str:
        """Return the card's text with one more value under a key, written as the others are."""
        found = self.keys.get(key)
        end = front_matter_end(self.lines)
        if value in self.values(key) or not end:
            return self.text
        if found is None:
            edit = Edit(end - 1, end - 1, f"{key}: {value}")
        elif found.end - found.start > 1:
            indent = self.lines[found.end - 1].partition("-")[0]
            edit = Edit(found.end, found.end, f"{indent}- {value}")
        else:
            listed = ("; " if ";" in found.text else ", ").join([*self.values(key), value])
            edit = Edit(
                found.start,
                found.end,
                f"{key}: [{listed}]" if "[" in found.text else f"{key}: {listed}",
            )
        return apply_edits(self.text, [edit])


class Harness:
    """The Stage harness as the place of a record."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.stage = target.place.name
        self.official_index = f"{self.stage}/official/decisions/index.md"
        names = (name for name in target.catalogue.files_below(self.stage) if name.endswith(".md"))
        pages = filter(None, map(target.catalogue.read, names))
        self.cards = [Card(page.name, page.source) for page in pages]

    @cached_property
    def card(self) -> Card:
        """Find the work card that `--work-item` names."""
        wanted = self.target.request.work_item
        cards = {}
        for card in self.cards:
            digits = re.fullmatch(r"W-0*([1-9]\d{0,8})", card.value("id"))
            if digits and card.name.startswith(f"{self.stage}/work/"):
                cards[digits[1]] = card
        planned = f"{self.stage}/work/planned/"
        found = cards.get(re.sub(r"(?i)^(?:W-)?0*", "", wanted))
        if found is None:
            problem = f"no work card is {wanted}" if wanted else "it needs --work-item"
            started = (card for card in cards.values() if not card.name.startswith(planned))
            choices = _listed([f"{card.value('id')}  {card.value('title')}" for card in started])
            raise NeedsCard(f"the Stage harness: {problem}. The cards are:{choices}")
        if found.name.startswith(planned):
            raise DiscussError(
                f"the Stage harness: {found.value('id')} is only planned, and its audit rejects a "
                "record on such a card. Start that work, or give another --work-item."
            )
        return found

    @cached_property
    def principles(self) -> list[str]:
        """List the principles in the canon's tables, or only those that the user chose."""
        canon = self.target.catalogue.read(f"{self.stage}/{CANON}")
        lines = canon.lines if canon else []
        names: list[str] = []
        for number, line in enumerate(lines):
            is_header = is_delimiter_row(lines, number) or is_delimiter_row(lines, number + 1)
            if line.startswith("|") and not is_header:
                names += filter(None, map(strip_emphasis, table_cells(line)[:1]))
        by_key = {_principle_key(name): name for name in names}
        for given in self.target.request.principles:
            if _principle_key(given) not in by_key:
                raise DiscussError(
                    f"the Stage harness: no principle is named {given!r}. "
                    f"The principles are:{_listed(names)}"
                )
        return [by_key[_principle_key(given)] for given in self.target.request.principles] or names

    @property
    def shown_principles(self) -> list[str]:
        """List the principles that a prompt may show. The user's own choice is always shown."""
        is_chosen = bool(self.target.request.principles)
        is_withheld = self.target.view.why_withheld(f"{self.stage}/{CANON}")
        return self.principles if is_chosen or not is_withheld else []

    @cached_property
    def record_id(self) -> str:
        """Take an ID that the card has reserved, or else the next of the harness's counter."""
        if self.target.unfinished:
            return self.target.unfinished.stem
        workspace = self.target.snapshot.workspace
        paths = [card.name for card in self.cards]
        elsewhere = ""
        if workspace.is_git:
            paths += revisions.paths_on_branches(workspace.root, self.stage)
            for worktree in revisions.other_worktrees(workspace.root):
                paths += map(Path.as_posix, Path(worktree, self.stage).rglob("D*.md"))
            elsewhere = revisions.lines_on_branches(workspace.root, _ID_LINES, [self.stage])
        taken = {PurePosixPath(path).stem for path in paths if re.search(r"/DE?-\d[^/]*$", path)}
        taken.update(card.value("id") for card in self.cards)
        taken.update(re.findall(r"(?m)^(?:id:|#)\W*(DE?-\d+)", elsewhere))

        if self.target.request.work_item:
            promoted = {PurePosixPath(name).stem for name in self.card.values("promotes")}
            for reserved in sorted(
                self.card.values("reserved_ids"), key=lambda reserved: reserved not in promoted
            ):
                if reserved not in taken and re.fullmatch(r"DE-\d+", reserved):
                    return reserved
        # The harness reserves an ID as a ref on the remote, which no plain fetch brings here.
        refs = [name for name in revisions.ref_names(workspace.root) if "/stage-ids/" in name]
        refs.append(revisions.remote_refs(workspace.root, "refs/stage-ids/*"))
        text = " ".join(
            [*taken, elsewhere, *refs, *(card.value("reserved_ids") for card in self.cards)]
        )
        last = max(map(int, re.findall(r"\bDE?-(\d{1,9})\b", text)), default=0)
        return f"DE-{last + 1:08}"

    def _official_path(self) -> str:
        return f"{self.stage}/official/decisions/records/{self.record_id}.md"

    def path(self, status: str) -> str:
        """Place the record among the official ones if the card allows it, or else the pending."""
        if self.target.unfinished:
            return self.target.unfinished.name
        is_ready = status == "accepted" and bool(self.target.request.work_item)
        if is_ready and self._gate_allows(self._official_path(), self.official_index):
            return self._official_path()
        return f"{self.stage}/decisions/pending/{self.record_id}.md"

    def _gate_allows(self, *names: str) -> bool:
        """Tell whether the card's promotion is approved or done, and lists all these paths."""
        folder = posixpath.dirname(self.stage)
        granted = {
            posixpath.normpath(posixpath.join(folder, path))
            for path in self.card.values("promotes")
        }
        return self.card.value("promotion") in ("approved", "promoted") and granted.issuperset(
            names
        )

    def may_change(self, name: str) -> bool:
        return not name.startswith(f"{self.stage}/official/") or self._gate_allows(name)

    def check_text(self, draft: Draft) -> Iterator[str]:
        """Yield what the harness's audit would find in a draft's text."""
        record = Record(draft.file, draft.body, self.target.catalogue.headings)
        heading = record.heading("principles")
        section = comparable(" ".join(record.lines[heading.start : heading.end])) if heading else ""
        missing = [name for name in self.principles if _principle_key(name) not in section]
        if missing and self.target.request.principles:
            yield f"Its section Principles applied must name {', '.join(missing)}."
        elif missing and missing == self.principles:
            choices = ", ".join(self.shown_principles) or "ask the user, since they are not shown"
            yield f"Its section Principles applied must name one of these: {choices}."
        if record.title_heading is None or "|" in record.title:
            yield "It must open with its title, as a heading without a `|`."

    def complete(self, draft: Draft, status: str, superseded: Sequence[Record]) -> Draft:
        """Give the draft the harness's path, its front matter, and the ID in the title."""
        card_status = self.card.value("status").lower()
        if status == "proposed" and card_status in ("completed", "rejected"):
            raise DiscussError(
                f"the Stage harness: {self.card.value('id')} is {card_status}, and its audit "
                "rejects an open record on such a card. Leave out --status proposed, or give "
                "another --work-item."
            )
        path = self.path(status)
        state = "open" if status == "proposed" else "decided"
        values = {
            "id": self.record_id,
            "work_item": self.card.value("id"),
            "status": "promoted" if path == self._official_path() else state,
            "supersedes": ", ".join(
                old.stem for old in superseded if old.name.startswith(self.stage)
            ),
        }
        front_matter = []
        for key, value in values.items():
            if re.fullmatch(r"[A-Za-z][\w, -]*", value):
                front_matter.append(f"{key}: {value}")
            elif value:
                front_matter.append(f"{key}: {json.dumps(value)}")
        record = Record(draft.file, draft.body, {})
        if record.title_heading is None:
            raise DraftRefused("It must open with its title, as a heading.")
        title = re.sub(r"^(?:DE?-\d+|ID)\b[.:]?\s*", "", record.title_heading.title)
        start = record.title_heading.start
        body = apply_edits(
            draft.body,
            [Edit(0, record.start, None), Edit(start, start + 1, f"# {self.record_id} {title}")],
        )
        text = "\n".join(["---", *front_matter, "---", "", join_lines([body])])
        return draft._replace(file=path, body=text)

    def link(
        self,
        planned: dict[str, str],
        new: Record,
        superseded: Sequence[Record],
        amended: Sequence[Record],
    ) -> Iterator[str]:
        """Plan the card's link, the index's row and the links back. Yields what is left to do."""
        catalogue = self.target.catalogue
        card_id = self.card.value("id")
        planned[self.card.name] = self.card.text_with("decision_refs", self.record_id)
        for key, records in (("superseded_by", superseded), ("amended_by", amended)):
            for old in records:
                if self.may_change(old.name):
                    card = Card(old.name, planned.get(old.name, old.source))
                    planned[old.name] = card.text_with(key, self.record_id)
                else:
                    yield f"{old.stem} has no link back: {card_id} lacks it under `promotes`."

        is_official = new.name == self._official_path()
        name = self.official_index if is_official else f"{self.stage}/decisions/index.md"
        index = catalogue.read(name)
        text = index.source if index else _OFFICIAL_INDEX if is_official else _PENDING_INDEX
        planned[name] = text if f"{self.record_id}.md" in text else self._add_row(name, text, new)

        if not is_official:
            paths = " and ".join(
                relative_name(path, self.stage)
                for path in (self._official_path(), self.official_index)
            )
            yield (
                f"The record is pending. What remains: set `promotion: approved` on {card_id}, "
                f"list {paths} under `promotes`, and promote it with the harness."
            )
        elif self.card.value("promotion") != "promoted":
            yield f"What remains: set `promotion: promoted` on {card_id}."

    def _add_row(self, name: str, text: str, new: Record) -> str:
        """Add the record to an index. Columns go by position, as they may be in any language."""
        lines = split_lines(text)
        ruler = next(
            (number for number in range(len(lines)) if is_delimiter_row(lines, number)), None
        )
        if ruler is None:
            raise Refused(f"the harness's {name} has no table; restore it first")
        end = ruler + 1
        for number in range(ruler + 1, len(lines)):
            if lines[number].startswith("|"):
                end = number + 1
            elif lines[number].strip():
                break

        columns = len(table_cells(lines[ruler]))
        state = Card(new.name, new.source).value("status")
        owner = escape_inline(current_user(self.target.snapshot.workspace).name)
        cells = [state, owner]
        if columns > 4 and name == self.official_index:
            assert new.title_heading, "`complete` gave it one"
            cells.insert(0, new.title_heading.title.removeprefix(self.record_id).strip())
        elif columns > 4:
            card = link(self.card.value("id"), relative_name(self.card.name, name))
            cells = [state, card, self.card.value("status"), "active"][: columns - 2]
        path = relative_name(new.name, name)
        row = " | ".join([self.record_id, *cells, link(path, path)])
        return apply_edits(text, [Edit(end, end, f"| {row} |")])


def _principle_key(name: str) -> str:
    """Drop a principle's parenthesis: `SSOT (one source of truth)` is known as `ssot`."""
    return comparable(re.sub(r"\s*\(.*?\)", "", name))


def _listed(choices: Sequence[str]) -> str:
    return "".join(f"\n  {choice}".rstrip() for choice in choices) or " none yet"
