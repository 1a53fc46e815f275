"""What a record says. It must stand alone, since the discussion may be deleted."""

import datetime
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from stage_discuss.evidence.changes import changed_citations
from stage_discuss.markdown.escaping import as_quote, link
from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import join_lines, one_line, shorten
from stage_discuss.protocol import filenames
from stage_discuss.protocol.citations import has_evidence, is_unverified
from stage_discuss.protocol.model import Response, id_list
from stage_discuss.protocol.questions import prose_of
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import open_points
from stage_discuss.records.plan import Marker, Request, relative
from stage_discuss.records.prose import Prose, inline
from stage_discuss.store.repository import head_commit
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.user import current_user
from stage_discuss.store.workspace import component_of

HEADINGS = {
    "question": "The question",
    "why": "Why",
    "rejected": "Rejected, and why",
    "dissent": "Dissent and open points",
    "unverified": "What stayed unverified",
    "source": "Source",
}
_STANDINGS = {
    "agreed": "agreed",
    "upheld": "upheld by the user",
    "rejected": "rejected by the user",
    "conceded": "conceded: given up by its author",
    "disputed": "still open: disputed",
    "held": "still open: held",
    "waiting": "still open: not everyone answered",
}
_GLANCE = {
    "upheld": "Upheld by the user",
    "agreed": "Agreed",
    "rejected": "Rejected by the user",
    "conceded": "Given up by their authors",
    "open": "Still open",
}
_FOR, _AGAINST = ("agreed", "upheld"), ("conceded", "rejected")


class Content:
    """The parts of a record, as Markdown for a file in `folder`."""

    def __init__(self, snapshot: Snapshot, request: Request, folder: Path, mark: str = "-") -> None:
        self.snapshot, self.request, self.discussion = snapshot, request, snapshot.discussion
        root = snapshot.workspace.root
        bases = (snapshot.path.parent, component_of(snapshot.path), root, Path.cwd(), folder)
        self.prose = Prose(folder, bases, mark)
        self.title = inline(request.title or self.discussion.header.title)
        self.marker = Marker.of(snapshot, request)
        self.date = datetime.date.today()
        self.user = current_user(snapshot.workspace).name
        signers = dict.fromkeys(round_.signer for round_ in self.discussion.rounds)
        self.models = [str(who) for who in signers if not who.is_user]
        self.succession = succession_of(self.discussion)
        # An outdated point is set out under its successor, and has no outcome of its own.
        self.current_trails = [
            trail
            for trail in self.discussion.trails.values()
            if not self.succession.is_outdated(trail)
        ]
        self.transcript: Path | None = None
        self.links: list[str] = []  # lines such as `Supersedes …`, when the form has no place

    @property
    def slug(self) -> str:
        return filenames.slug(self.request.title or filenames.topic_of(self.snapshot.path.name))

    def _trails(self, *standings: str) -> list[Trail]:
        return [trail for trail in self.current_trails if trail.standing in standings]

    def _list(self, items: Iterable[str], gap: str = "\n") -> str:
        return gap.join(list_item(item, self.prose.bullet) for item in items)

    def _round(self, position: int) -> str:
        return f"Round {self.discussion.number_of(position)}"

    @property
    def decision(self) -> str:
        return self.prose._replace(bases=(Path.cwd(), *self.prose.bases)).block(
            self.request.decision
        )

    def labelled(self, decision: str) -> str:
        label = {"accepted": "Decided", "proposed": "Proposed", "rejected": "Rejected"}
        return _joined(f"**{label[self.request.status]}:**", decision)

    @property
    def lead(self) -> str:
        """The decision's first paragraph, for a form that puts its own section for it late."""
        first = self.decision.partition("\n\n")[0]
        is_whole = not first.endswith(":") and not re.match("```|~~~", first)
        return self.labelled(first if is_whole else self.decision)

    def outcome(self) -> str:
        """How the points ended, at a glance."""
        groups: dict[str, list[int]] = {}
        for trail in self.current_trails:
            group = "open" if trail.is_open else trail.standing
            groups.setdefault(group, []).append(trail.point.number)
        lines = [
            f"{label}: {id_list(groups[key])}" for key, label in _GLANCE.items() if key in groups
        ]
        return f"The points, each set out in this record:\n\n{self._list(lines)}" if lines else ""

    def question(self) -> str:
        discussion, title = self.discussion, inline(self.discussion.header.title)
        background = self.prose.block(discussion.body(discussion.context))
        for round_ in () if background else discussion.rounds[:1]:
            if opening := next((s for s in round_.sections if s.kind == "context"), None):
                said = as_quote(self.prose.block(discussion.body(opening)))
                who = inline(str(round_.signer))
                background = f"As {who} put it, before any of it was argued:\n\n{said}"
        asked = f"The question: {title}" if title != self.title or not background else ""
        return "\n\n".join(filter(None, [asked, background]))

    def why(self) -> str:
        return (
            self._points(self._trails(*_FOR)) or "No point was agreed by all or upheld by the user."
        )

    def rejected(self) -> str:
        return self._points(self._trails(*_AGAINST))

    def dissent(self) -> str:
        overruled = [
            f"{inline(str(r.who))} still opposed the ruling on {trail.point.id}, in "
            f"{self._round(r.round)}."
            for trail in self._trails("upheld", "rejected")
            for r in (trail.challengers if trail.standing == "upheld" else trail.supporters)
            if not r.who.is_user and not trail.concession
        ]
        parts = [self._points(open_points(self.discussion)), *overruled]
        return "\n\n".join(filter(None, parts)) or "No point was left open."

    def options(self) -> str:
        """What was on the table, in brief, for a section that comes before the decision."""
        dropped = (
            f"Not taken ({trail.standing}), {trail.point.id}: {_claim(trail)}"
            for trail in self._trails(*_AGAINST)
        )
        return self._list(["The decision recorded here", *dropped])

    def drivers(self) -> str:
        return self._list(f"{t.point.id} ({t.standing}): {_claim(t)}" for t in self._trails(*_FOR))

    def _points(self, trails: list[Trail]) -> str:
        return self._list(map(self._point, trails), "\n\n")

    def _point(self, trail: Trail) -> str:
        point, standing = trail.point, _STANDINGS[trail.standing]
        if trail.standing == "agreed" and trail.was_challenged:
            standing = "agreed after a challenge, so read it with the exchange"
        if self.succession.is_outdated(trail):
            standing = f"replaced by P{self.succession.current_version[point.number]}"
        origin = f"{inline(str(point.author))}, {self._round(point.round)}"
        claim = _joined(f"**{point.id}** ({standing}; {origin}):", self.prose.block(point.text))
        exchange = "\n\n".join(self._response(trail, response) for response in trail.responses)
        earlier = filter(
            self.succession.is_outdated, self.succession.earlier_versions(point.number)
        )
        return "\n\n".join(filter(None, [claim, as_quote(exchange), self._points(list(earlier))]))

    def _response(self, trail: Trail, response: Response) -> str:
        conceding = ", conceding" if response is trail.concession else ""
        label = f"**{inline(str(response.who))}**, {self._round(response.round)}{conceding} —"
        return self.prose.block(f"{label} {response.text}")

    def unverified(self) -> str:
        stale = changed_citations(self.snapshot)
        items = []
        for number, trail in self.snapshot.discussion.trails.items():
            notes = [] if trail.standing in _AGAINST else list(dict.fromkeys(_doubts(trail)))
            if number in stale:
                notes.append(f"The cited lines have changed since: `{'`, `'.join(stale[number])}`.")
            items += [f"{trail.point.id}: {' '.join(notes)}"] * bool(notes)
        caveat = "Agreement between models verifies nothing."
        if not items:
            return f"No point that stands was marked unverified. {caveat}"
        return f"{caveat} These were left unchecked:\n\n{self._list(items)}"

    def source(self) -> str:
        snapshot = self.snapshot
        commit = head_commit(snapshot.workspace.root) if snapshot.workspace.is_git else ""
        verb = "Proposed" if self.request.status == "proposed" else "Decided"
        at = f", at commit `{commit}`" if commit else ""
        kept = (
            "The rest of it, such as any scripts and questions that the points refer to, is not "
            "kept here."
        )
        if self.transcript:
            kept = (
                f"The {link('transcript', relative(self.transcript, self.prose.folder))} "
                f"has all of it."
            )
        name = snapshot.path.name.replace("`", "'")
        summary = (
            f"{verb} by {inline(self.user)} on {self.date}{at}, after the discussion "
            f"`{one_line(name)}`. {kept}"
        )
        parts = [*self.links, summary, self._list(self._rounds()), *self._exhibits()]
        return "\n\n".join(filter(None, parts))

    def _rounds(self) -> Iterator[str]:
        for round_ in self.discussion.rounds:
            line = f"Round {round_.number}: {inline(str(round_.signer))}, {round_.date}"
            if round_.signer.is_user and (message := prose_of(round_)):
                line += f"\n\n{as_quote(self.prose.block(message))}\n"
            yield line

    def _exhibits(self) -> Iterator[str]:
        """Sections with a label, such as `E2`, that the points refer to."""
        trails = self.snapshot.discussion.trails.values()
        text = "\n".join(said.text for trail in trails for said in trail.statements)
        named = set(re.findall(r"\b[A-OQ-Z]\d{1,3}\b", text))
        for round_ in self.discussion.rounds:
            for section in round_.sections:
                if re.split(r"\W", section.title)[0] in named:
                    yield f"**{inline(section.title)}**, from Round {round_.number}:"
                    yield self.prose.block(self.discussion.body(section))


def _joined(label: str, text: str) -> str:
    """A label and a text, on one line unless the text begins with a list, a fence or a table."""
    is_block = re.match(r"[-*+] |\d+[.)] |```|~~~|[|>]| {4}", text)
    return join_lines([label, "", text]) if is_block else f"{label} {text}".rstrip()


def _claim(trail: Trail) -> str:
    brief = shorten(trail.point.claim, 160)
    return inline(brief if brief.count("`") % 2 == 0 else brief.replace("`", ""))


def _doubts(trail: Trail) -> Iterator[str]:
    """The sentences that carry the mark, or the lack of any evidence."""
    point = trail.point
    if not (has_evidence(point.text) or is_unverified(point.text) or point.author.is_user):
        yield "No evidence was given."
    for said in trail.statements:
        sentences = (
            re.split(r"(?<=[.!?]) (?:[-*+] |(?=[A-Z`]))", one_line(said.text))
            if is_unverified(said.text)
            else []
        )
        for above, sentence in zip(["", *sentences], sentences, strict=False):
            if is_unverified(sentence):
                is_bare = len(sentence.split()) < 6
                yield inline(f"{above} {sentence}" if is_bare else sentence).rstrip(".") + "."
