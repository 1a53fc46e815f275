"""One discussion as it was read, with everything that follows from it."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import join_lines, line_end
from stage_discuss.protocol import append_only, standings, turns
from stage_discuss.protocol.citations import Citation, citations_in
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.protocol.participants import Participant, choose_participant
from stage_discuss.rules.check import check, first_unrecordable
from stage_discuss.rules.registry import Finding
from stage_discuss.rules.subject import Subject
from stage_discuss.store import files, find, git, resources
from stage_discuss.store.history.log import Event
from stage_discuss.store.history.replay import History
from stage_discuss.store.sources import Sources
from stage_discuss.store.workspace import Workspace


class State:
    """`raw` is None for a deleted file; `commit` is its text at HEAD, when git tracks it."""

    def __init__(
        self,
        workspace: Workspace,
        path: Path,
        raw: bytes | None,
        history: History,
        commit: bytes | None,
        discussion: Discussion | None = None,
    ) -> None:
        self.workspace, self.path, self.raw = workspace, path, raw
        self.history, self.commit = history, commit
        self.name = workspace.name(path)
        self.settings = workspace.settings
        self.file = files.decode(raw or b"", self.name)
        with files.naming(self.name):
            self.discussion = discussion or parse(self.file.text)
        self.sources = Sources(workspace, path)

    def revised(self, text: str) -> "State":
        """How things would stand with other text."""
        encoding = self.file.encoding if self.raw else self.history.head.get("encoding", "utf-8")
        raw = files.Text(text, encoding).encode()
        with files.naming(self.name):
            limits.check_size(len(raw))
        same = self.discussion if text == self.file.text else None
        return State(self.workspace, self.path, raw, self.history, self.commit, same)

    def edited(self, *edits: Edit) -> "State":
        return self.revised(apply_edits(self.file.text, edits))

    def with_history(self, history: History) -> "State":
        return State(self.workspace, self.path, self.raw, history, self.commit, self.discussion)

    @cached_property
    def handle(self) -> str:
        return find.handle(self.workspace, self.path)

    @cached_property
    def user(self) -> Participant:
        """The person at the keyboard, by git's user name."""
        name = re.sub("[,，、=()（）]", " ", git.user_name(self.workspace.root))
        try:
            return choose_participant(f"{name} (user)")
        except DiscussError:
            return Participant("User", "user")

    def command(self, name: str, options: str = "") -> str:
        return f"discuss {name} {self.handle} {options}".rstrip()

    @cached_property
    def trails(self) -> dict[int, standings.Trail]:
        return self.discussion.trails

    @cached_property
    def turn(self) -> turns.Turn | None:
        return turns.next_turn(self.discussion)

    @property
    def open_trails(self) -> list[standings.Trail]:
        return [trail for trail in self.trails.values() if trail.is_open]

    @cached_property
    def mode(self) -> resources.Mode:
        return resources.mode(self.settings, self.discussion.header.mode[0])

    @cached_property
    def subject(self) -> Subject:
        if self.commit is None:
            baseline = self.history.baseline(self.discussion)
        else:
            with files.naming(f"{self.name}, as committed"):
                text = files.decode(self.commit, f"{self.name}, as committed").text
                old = self.discussion if text == self.file.text else parse(text)
            baseline = append_only.committed_baseline(old, self.discussion)
        breaches = append_only.find_violations(self.discussion, baseline)
        sections = () if self._mode_problem else self.mode.sections
        return Subject(self.name, self.discussion, self.trails, baseline, breaches, sections)

    @cached_property
    def _mode_problem(self) -> str:
        try:
            _ = self.mode
        except DiscussError as error:
            return str(error)
        return ""

    @cached_property
    def findings(self) -> list[Finding]:
        """What the rules about the text find."""
        return check(self.subject, self.settings.levels)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_error]

    @property
    def draft(self) -> Round | None:
        rounds = self.discussion.rounds
        return rounds[-1] if self.subject.sealed < len(rounds) else None

    @property
    def draft_errors(self) -> list[Finding]:
        draft = self.draft
        return [error for error in self.errors if draft and error.round == draft.position]

    def troubles(self) -> Iterator[Finding]:
        """Warnings that a check could not be made."""

        def warning(rule: str, problem: str, fix: str) -> Finding:
            return Finding(self.name, 1, 1, rule, "warning", problem, fix)

        log = self.history.log
        if log and log.problem:
            problem = f"The history {self.workspace.name(log.path)} {log.problem}."
            fix = "Upgrade discuss" if "later" in log.problem else "Make it a writable file"
            yield warning("append-only", problem, f"{fix}; until then, rounds are not protected.")
        elif log and log.damaged:
            lines = ", ".join(map(str, log.damaged[:10]))
            problem = f"The history {self.workspace.name(log.path)} is damaged at line {lines}."
            fix = f"The rest of it is used; {self.subject.command('restore')} ends this warning."
            yield warning("append-only", problem, fix)
        if self._mode_problem:
            yield warning(
                "missing-section", "The mode's sections are unchecked:", self._mode_problem
            )

    def citations(self, round_: Round) -> list[Citation]:
        return citations_in(self.discussion, round_)

    def digest_of(self, round_: Round) -> str:
        return append_only.fingerprint(self.discussion.source(round_))

    def round_event(self, round_: Round, sealed: bool) -> Event:
        record = append_only.record_of(round_, sealed)
        event = {"event": "round", "position": round_.position, **record._asdict()}
        if record.digest not in self.history.cited:
            event["cited"] = self.sources.marks(self.citations(round_))
        return event

    def head_event(self) -> Event:
        discussion = self.discussion
        ended = self.history.head.get("ended_after")
        if ended is None or self.commit is not None or not self._has_error("conclusion"):
            ended = len(discussion.rounds)
        return {
            "event": "head",
            "text": join_lines(discussion.lines[: discussion.head_end]),
            "context": discussion.body(discussion.context),
            "ended_after": None if discussion.is_open else ended,
            "encoding": self.file.encoding,
            "line_end": line_end(self.file.text),
        }

    def _has_error(self, rule: str) -> bool:
        return any(error.rule == rule and error.round for error in self.errors)

    def news(self, seal: bool = False) -> list[Event]:
        """The events that bring the history up to date. `seal` seals the last round too."""
        rewritten = self.subject.breaches and self.settings.levels.get("append-only") != "off"
        if rewritten or self.raw is None or self.history.log is None:
            return []
        rounds, known = self.discussion.rounds, self.history.rounds
        count = min(first_unrecordable(self.findings, len(rounds)) - 1, len(rounds))
        sealed = len(rounds) if seal else self.subject.sealed
        if count > sealed and any(error.round == count for error in self.errors):
            count -= 1  # a draft with errors
        if self._has_error("conclusion"):
            count = min(count, self.subject.baseline.ended_after or 0)
        head, events = self.head_event(), []
        if any(self.history.head.get(key) != head[key] for key in head) and (
            self.discussion.header.get("status") or not self.history.head
        ):
            events.append(head)
        if max(known, default=0) > len(rounds):
            events.append({"event": "drop", "keep": len(rounds)})
        for round_ in rounds[: max(count, 0)]:
            record, is_sealed = known.get(round_.position), round_.position <= sealed
            text = self.discussion.source(round_)
            if record is None or (
                record.text != text and record.digest != append_only.fingerprint(text)
            ):
                events.append(self.round_event(round_, is_sealed))
            elif is_sealed and not record.sealed:
                events.append({"event": "seal", "position": round_.position})
        return events
