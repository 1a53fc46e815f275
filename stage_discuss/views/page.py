"""One self-contained HTML page, for one discussion or for several under an index."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from stage_discuss.evidence import excerpts as evidence
from stage_discuss.evidence import references
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import plural, shorten
from stage_discuss.protocol.header import first_link
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.standings import Trail
from stage_discuss.records.plan import relative
from stage_discuss.store import find
from stage_discuss.store.resources import TEMPLATES
from stage_discuss.store.state import State
from stage_discuss.store.workspace import record_path
from stage_discuss.views import wording
from stage_discuss.views.markup import Renderer

_SIGNS = {
    "raised": "●", "agree": "✓", "refute": "✕", "hold": "?", "mixed": "±",
    "maintain": "!", "withdraw": "↩", "concede": "↩",
}  # fmt: skip
_WIDEST = 1000  # HTML ignores a larger colspan


class Cell(NamedTuple):
    """A stance in the map; or, without a word, a run of rounds that say nothing of the point."""

    span: int
    word: str = ""
    round: Round | None = None
    is_change: bool = False


class Article:
    """What the page shows of one discussion. `folder` is where the page is written."""

    def __init__(self, state: State, prefix: str, folder: Path) -> None:
        self.state, self.prefix, self.folder = state, prefix, folder
        self.discussion = state.discussion
        self.render = Renderer(state.trails, prefix).block
        self.stale = evidence.changed(state)
        self.signers = list(dict.fromkeys(round_.signer for round_ in self.discussion.rounds))
        self.key = {who: number for number, who in enumerate(self.signers)}
        bundle = self.discussion.header.get("references")
        self.frozen = references.load(state.path.parent, bundle) if bundle else []

    def cells(self, trail: Trail) -> Iterator[Cell]:
        changes = {response.round for _, response in trail.changes}
        said = {
            r.round: "concede" if r is trail.concession else r.stance or "" for r in trail.responses
        }
        said[trail.point.round] = "raised"
        last = 0
        for position in [*sorted(said), len(self.discussion.rounds) + 1]:
            yield from (Cell(min(n, _WIDEST)) for n in range(position - last - 1, 0, -_WIDEST))
            if position in said:
                yield Cell(
                    1, said[position], self.discussion.rounds[position - 1], position in changes
                )
            last = position

    def speakers(self, trail: Trail) -> str:
        return " ".join(
            str(self.key[who]) for who in dict.fromkeys([trail.point.author, *trail.latest])
        )

    def cited(self, trail: Trail) -> list[evidence.Excerpt]:
        citations = [citation for _, citation in evidence.trail_citations(trail)]
        return (
            evidence.frozen_parts(self.frozen, citations)
            + evidence.excerpts(self.state, citations, self.frozen)[0]
        )

    def cost(self, rounds: Sequence[Round]) -> str:
        usage = self.state.history.usage
        known = [usage.get(self.state.digest_of(round_), {}) for round_ in rounds] if usage else []
        costs = [each["cost"] for each in known if each.get("cost") is not None]
        tokens = sum(each.get("tokens") or 0 for each in known)
        parts = [plural(tokens, "token")] * bool(tokens) + [f"${sum(costs):.4f}"] * bool(costs)
        return ", ".join(parts) + " where known" * (
            bool(parts) and len(costs) not in (0, len(rounds))
        )

    def links(self) -> Iterator[tuple[str, str, str]]:
        """The record, the parent and the branches: what each is, its name, and its address."""
        state, header = self.state, self.discussion.header
        named = [("Record", header.record)] * (header.status == "settled")
        named += [
            ("Earlier record", first_link(field.value)) for field in header.all("earlier record")
        ]
        named += [("Branched from", first_link(header.get("branched from")))]
        for label, link in named:
            if path := record_path(state.workspace, state.path, link):
                anchor = "".join(link.partition("#")[1:])
                yield label, state.workspace.name(path), self._address(path) + anchor
            elif link:
                yield label, link, link if link.startswith(("https://", "http://")) else ""
        for other in find.branches_of(state.workspace, state.path):
            yield "Branch", state.workspace.name(other), self._address(other)

    def _address(self, path: Path) -> str:
        return f"./{quote(relative(path, self.folder), errors='surrogateescape')}"


def page(states: Sequence[State], folder: Path) -> str:
    home = TEMPLATES / "view"
    environment = Environment(
        loader=FileSystemLoader(home),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else escape_controls(str(value)),
    )
    environment.filters |= {"brief": shorten, "counted": plural}
    script, style = ((home / name).read_text("utf-8") for name in ("filters.js", "style.css"))
    prefixes = [f"d{number}-" if len(states) > 1 else "" for number in range(1, len(states) + 1)]
    html = environment.get_template("page.html").render(
        articles=[
            Article(state, prefix, folder) for state, prefix in zip(states, prefixes, strict=True)
        ],
        words=wording,
        signs=_SIGNS,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return html + "\n"
