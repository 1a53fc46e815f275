"""One self-contained HTML page, for one discussion or for several under an index."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from stage_discuss.evidence.changes import Locator, trail_citations
from stage_discuss.evidence.excerpts import (
    Excerpt,
    frozen_excerpts,
    live_excerpts,
)
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.evidence.references import references_of
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.lists import run_on
from stage_discuss.markdown.text import plural, shorten
from stage_discuss.protocol.append_only import fingerprint
from stage_discuss.protocol.header import first_link
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import left_to_decide, open_points
from stage_discuss.protocol.vocabulary import BARE_RULING
from stage_discuss.records.plan import relative
from stage_discuss.records.read.stored import recorded_decision
from stage_discuss.store import files
from stage_discuss.store.find import Found, discussions_in
from stage_discuss.store.resources import TEMPLATES
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import linked_path
from stage_discuss.views import sides, wording
from stage_discuss.views.markup import Renderer

_SIGNS = {
    "raised": "●", "agree": "✓", "refute": "✕", "hold": "?", "mixed": "±",
    "maintain": "!", "withdraw": "↩", "uphold": "§", "reject": "§",
}  # fmt: skip
_WIDEST_CELL = 1000  # HTML ignores a larger colspan


class Cell(NamedTuple):
    """A stance in the map; or, without a word, a run of rounds that say nothing of the point."""

    span: int
    word: str = ""
    round: Round | None = None
    is_change: bool = False


class Link(NamedTuple):
    label: str
    name: str
    address: str  # empty when it leads nowhere


class Article:
    """What the page shows of one discussion."""

    def __init__(
        self, snapshot: Snapshot, prefix: str, page_folder: Path, neighbours: Sequence[Found]
    ) -> None:
        self.snapshot = snapshot
        self.discussion = snapshot.discussion
        self.prefix = prefix  # of its element IDs
        self.page_folder = page_folder
        self.neighbours = neighbours
        self.render = Renderer(self.discussion.points, prefix).render
        self.facts = evidence_facts(snapshot)
        self.locator = Locator(snapshot)
        self.signers = list(dict.fromkeys(round_.signer for round_ in self.discussion.rounds))
        self.signer_key = {who: index for index, who in enumerate(self.signers)}
        self.references = references_of(snapshot)
        self.succession = succession_of(self.discussion)
        self.to_decide = left_to_decide(self.discussion)
        self.left_open = open_points(self.discussion)

    def decision(self) -> str:
        return recorded_decision(self.snapshot)

    def cells(self, trail: Trail) -> Iterator[Cell]:
        """A point's row in the map."""
        changed_in = {change.response.round for change in trail.changes}
        word_at = {each.round: sides.meaning(trail, each) for each in trail.responses}
        word_at[trail.point.round] = "raised"

        rounds = self.discussion.rounds
        filled = 0
        for position in sorted(word_at):
            yield from _empty_cells(position - filled - 1)
            yield Cell(1, word_at[position], rounds[position - 1], position in changed_in)
            filled = position
        yield from _empty_cells(len(rounds) - filled)

    def speakers(self, trail: Trail) -> str:
        people = dict.fromkeys([trail.point.author, *trail.latest])
        return " ".join(str(self.signer_key[who]) for who in people)

    def excerpts(self, trail: Trail) -> list[Excerpt]:
        citations = trail_citations(trail)
        live = live_excerpts(self.locator, citations, self.references)
        return frozen_excerpts(self.references, citations) + live.included

    def cost(self, rounds: Sequence[Round]) -> str:
        """What agents reported for some rounds; empty when nothing is known."""
        recorded = self.snapshot.history.usage
        if not recorded:
            return ""
        usages = [recorded.get(fingerprint(round_.text), {}) for round_ in rounds]
        costs = [cost for usage in usages if (cost := usage.get("cost")) is not None]
        parts = []
        if tokens := sum(usage.get("tokens") or 0 for usage in usages):
            parts.append(plural(tokens, "token"))
        if costs:
            parts.append(f"${sum(costs):.4f}")
        if 0 < len(costs) < len(rounds):
            return ", ".join(parts) + " where known"
        return ", ".join(parts)

    def links(self) -> Iterator[Link]:
        """To the records, the parent and the branches."""
        header = self.discussion.header
        targets = []
        if header.status == "settled":
            targets.append(("Record", header.record))
        for field in header.all("earlier record"):
            targets.append(("Earlier record", first_link(field.value)))
        targets.append(("Branched from", first_link(header.get("branched from"))))
        for label, target in targets:
            if target:
                yield self._link(label, target)

        workspace = self.snapshot.workspace
        for other in self.neighbours:
            if linked_path(workspace, other.path, other.parent_link) == self.snapshot.path:
                yield Link("Branch", workspace.name(other.path), self._address(other.path))

    def _link(self, label: str, target: str) -> Link:
        workspace = self.snapshot.workspace
        if path := linked_path(workspace, self.snapshot.path, target):
            _, hash_sign, anchor = target.partition("#")
            return Link(label, workspace.name(path), self._address(path) + hash_sign + anchor)
        if target.startswith(("https://", "http://")):
            return Link(label, target, target)
        return Link(label, target, "")

    def _address(self, path: Path) -> str:
        return "./" + quote(relative(path, self.page_folder), errors="surrogateescape")


def _empty_cells(count: int) -> Iterator[Cell]:
    for remaining in range(count, 0, -_WIDEST_CELL):
        yield Cell(min(remaining, _WIDEST_CELL))


def render_page(snapshots: Sequence[Snapshot], page_folder: Path) -> str:
    """Links in the page are relative to `page_folder`."""
    neighbours_in = cache(discussions_in)
    articles = []
    for number, snapshot in enumerate(snapshots, 1):
        prefix = f"d{number}-" if len(snapshots) > 1 else ""
        articles.append(Article(snapshot, prefix, page_folder, neighbours_in(snapshot.path.parent)))

    folder = TEMPLATES / "view"
    script = files.read_text(folder / "filters.js").text
    html = (
        _environment(folder)
        .get_template("page.html")
        .render(
            articles=articles,
            wording=wording,
            sides=sides,
            bare_ruling=BARE_RULING,
            signs=_SIGNS,
            style=Markup(files.read_text(folder / "style.css").text),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    return html + "\n"


def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_without_controls,
    )
    environment.filters |= {"shorten": shorten, "run_on": run_on, "plural": plural}
    return environment


def _without_controls(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return escape_controls(str(value))
