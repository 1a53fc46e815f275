"""One self-contained HTML page, for one discussion or for several under an index."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from stage_discuss.actions.end import SUMMARY_TITLE
from stage_discuss.evidence.citations import Locator, trail_citations
from stage_discuss.evidence.excerpts import (
    Excerpt,
    frozen_excerpts,
    live_excerpts,
)
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.evidence.references import references_of
from stage_discuss.evidence.shown_change import view_for
from stage_discuss.evidence.view import View
from stage_discuss.markdown.blocks import MASK, masked_code
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.paragraphs import sentence_ends
from stage_discuss.markdown.text import plural
from stage_discuss.protocol.header import first_link
from stage_discuss.protocol.ids import ID
from stage_discuss.protocol.model import Round, Section
from stage_discuss.protocol.standings import Trail, standing_word
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import left_to_decide, open_points, proposed_decision
from stage_discuss.protocol.vocabulary import BARE_RULING
from stage_discuss.records.catalogue import Catalogue
from stage_discuss.records.shown import show_record
from stage_discuss.store import files
from stage_discuss.store.find import Found, discussions_in
from stage_discuss.store.resources import TEMPLATES
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, linked_path
from stage_discuss.views import wording
from stage_discuss.views.card import Part, other_parts
from stage_discuss.views.markup import Renderer
from stage_discuss.views.stances import LOOKS

# Each mark in the map, with its sign and its meaning.
_MARKS: dict[str, tuple[str, str]] = {
    "raised": ("●", "The round that raised it."),
    **{str(name): (look.sign, look.meaning) for name, look in LOOKS.items()},
    "uphold": ("§", "The user rules for it."),
    "reject": ("§", "The user rules against it."),
}
_WIDEST_CELL = 1000  # HTML ignores a larger colspan

# How a long text is folded, in characters.
_LONGEST_UNFOLDED = 600
_SHORTEST_OPENING = 400
_SHORTEST_REST = 100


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


def render_page(snapshots: Sequence[Snapshot], page_folder: Path, view: View) -> str:
    """Render the page. Its links are relative to `page_folder`."""
    neighbours_in = cache(discussions_in)
    prefixes = {
        snapshot.path: _anchor_prefix(snapshot.name) if len(snapshots) > 1 else ""
        for snapshot in snapshots
    }
    articles = [
        Article(snapshot, prefixes, page_folder, neighbours_in(snapshot.path.parent), view)
        for snapshot in snapshots
    ]

    folder = TEMPLATES / "view"
    script = files.read_text(folder / "page.js").text
    html = (
        _environment(folder)
        .get_template("page.html")
        .render(
            articles=articles,
            wording=wording,
            bare_ruling=BARE_RULING,
            signs={word: sign for word, (sign, _) in _MARKS.items()},
            marks=_MARKS,
            style=Markup(files.read_text(folder / "style.css").text),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    return html + "\n"


def _anchor_prefix(name: str) -> str:
    """Start a discussion's anchors with its file's name, so that a link outlives a rebuild."""
    short = name.replace(f"{FOLDER}/", "").removesuffix(".md")
    return quote(short, errors="surrogateescape") + "-"


def _environment(folder: Path) -> Environment:
    """Set up Jinja for the page, so that every value is escaped."""
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_escape_value,
    )
    environment.filters |= {
        "opening": _opening,
        "plural": plural,
        "standing_word": standing_word,
    }
    return environment


def _opening(text: str) -> str:
    """Return a short text whole, and of a long one its first whole sentences."""
    if len(text) <= _LONGEST_UNFOLDED:
        return text
    prose = masked_code(text)
    breaks = (
        found.start() for found in re.finditer(r"\n\n", text) if prose[found.start() - 1] != MASK
    )
    ends = (end for end in sorted([*sentence_ends(prose), *breaks]) if end >= _SHORTEST_OPENING)
    end = next(ends, len(text))
    return text[:end] if len(text) - end > _SHORTEST_REST else text


def _escape_value(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return escape_controls(str(value))


class Article:
    """What the page shows of one discussion."""

    def __init__(
        self,
        snapshot: Snapshot,
        prefixes: Mapping[Path, str],
        page_folder: Path,
        neighbours: Sequence[Found],
        view: View,
    ) -> None:
        view = view_for(snapshot, view)
        snapshot = view.masker.mask_discussion(snapshot)
        self.view = view
        self.snapshot = snapshot
        self.discussion = snapshot.discussion
        self.prefixes = prefixes  # of the element IDs, for each discussion on the page
        self.prefix = prefixes[snapshot.path]
        self.page_folder = page_folder
        self.neighbours = neighbours
        renderer = Renderer(self.discussion.points, self.prefix)
        self.render = renderer.render
        self.render_in_card = renderer.render_in_card
        self.render_round = renderer.render_round
        self.render_line = renderer.render_line
        self.facts = evidence_facts(snapshot, view)
        self.locator = Locator(snapshot)
        self.signers = list(dict.fromkeys(round_.signer for round_ in self.discussion.rounds))
        self.signer_key = {who: index for index, who in enumerate(self.signers)}
        self.references = references_of(snapshot)
        self.succession = succession_of(self.discussion)
        self.to_decide = left_to_decide(self.discussion)
        self.proposed_decision = proposed_decision(self.discussion)
        self.left_open = open_points(self.discussion)

    @cached_property
    def decision(self) -> str:
        link = self.discussion.header.record
        record = Catalogue(self.snapshot.workspace).linked(self.snapshot, link)
        shown = show_record(self.view, record) if record else None
        return shown.decision if shown else ""

    @property
    def closing_summary(self) -> Section | None:
        """Find the summary that `close` wrote. Its list is shown as the points left open."""
        is_closed = self.discussion.header.status == "closed"
        titled = (section for section in self.discussion.sections if section.title == SUMMARY_TITLE)
        return next(titled, None) if is_closed else None

    def closing_words(self) -> str:
        """Say when and why it was closed, without the summary's list."""
        text = self.discussion.body(self.closing_summary)
        text = re.sub(rf"(?m)^(?:Points still open:|- {ID} \(Round .*)$", "", text)
        text = re.sub(r"\\([\\\[\]<|])", r"\1", text)  # `close` escaped these
        return re.sub(r"^Closed on ", "On ", text.strip())

    @property
    def has_hangul(self) -> bool:
        """Detect Korean, in which a browser breaks lines inside words unless it is told not to."""
        return any(re.search("[가-힣]", round_.text) for round_ in self.discussion.rounds)

    @cached_property
    def other_parts(self) -> list[Part]:
        return list(other_parts(self.discussion))

    def filter_keys(self, trail: Trail) -> str:
        """List the values of the Standing filter under which a point is visible."""
        is_left_open = trail.is_open and not self.succession.is_outdated(trail)
        return f"{trail.standing} open" if is_left_open else trail.standing

    def filter_choices(self) -> list[tuple[str, str]]:
        """List each standing that some point has, with its word."""
        words = {trail.standing: trail.standing_word for trail in self.discussion.trails.values()}
        return sorted(words.items(), key=lambda choice: choice[1])

    def cells(self, trail: Trail) -> Iterator[Cell]:
        """Yield a point's row in the map."""
        changed_in = {change.response.round for change in trail.changes}
        word_at = {response.round: wording.meaning(trail, response) for response in trail.responses}
        word_at[trail.point.round] = "raised"

        rounds = self.discussion.rounds
        filled = 0
        for position in sorted(word_at):
            yield from _empty_cells(position - filled - 1)
            yield Cell(1, word_at[position], rounds[position - 1], position in changed_in)
            filled = position
        yield from _empty_cells(len(rounds) - filled)

    def speakers(self, trail: Trail) -> str:
        """List the keys of those who raised or answered a point, for the filters."""
        people = dict.fromkeys([trail.point.author, *trail.latest])
        return " ".join(str(self.signer_key[who]) for who in people)

    def points_of(self, round_: Round) -> str:
        """List the numbers of the points that a round raises or answers, for the filters."""
        raised = [point.number for point in round_.points]
        answered = [response.point for response in round_.responses]
        return " ".join(map(str, raised + answered))

    def excerpts(self, trail: Trail) -> list[Excerpt]:
        """Show the cited lines: from the attached copies, then from the repository as it is now."""
        citations = trail_citations(trail)
        live = live_excerpts(self.locator, citations, self.references, self.view)
        return frozen_excerpts(self.references, citations, self.view) + live.included

    def cost(self, rounds: Sequence[Round]) -> str:
        """Sum up what agents reported for some rounds; empty when nothing is known."""
        added = self.snapshot.history.added
        recorded = {key: event["usage"] for key, event in added.items() if event.get("usage")}
        if not recorded:
            return ""
        usages = [
            recorded.get(self.snapshot.round_digest(round_.position), {}) for round_ in rounds
        ]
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
        """Yield the links to the records, the parent and the branches."""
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
            if path in self.prefixes:  # it is on this page
                return Link(label, workspace.name(path), self._address(path))
            _, hash_sign, anchor = target.partition("#")
            return Link(label, workspace.name(path), self._address(path) + hash_sign + anchor)
        if target.startswith(("https://", "http://")):
            return Link(label, target, target)
        return Link(label, target, "")

    def _address(self, path: Path) -> str:
        if path in self.prefixes:
            return f"#{self.prefixes[path]}top"
        if path.anchor != self.page_folder.anchor:  # another drive
            return path.as_uri()
        relative = Path(os.path.relpath(path, self.page_folder)).as_posix()
        return "./" + quote(relative, errors="surrogateescape")


def _empty_cells(count: int) -> Iterator[Cell]:
    for remaining in range(count, 0, -_WIDEST_CELL):
        yield Cell(min(remaining, _WIDEST_CELL))
