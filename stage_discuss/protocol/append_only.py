"""Sealed rounds never change: comparing a discussion with what was recorded, and putting it back.

What a Markdown formatter would change does not count. Git's conflict markers are seen through.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.text import Edit, apply_edits, digest, line_end, one_line
from stage_discuss.protocol.citations import find_citations
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.headings import read_round_heading, renumber_heading
from stage_discuss.protocol.ids import strip_ids
from stage_discuss.protocol.model import Round, Section
from stage_discuss.protocol.parse import parse, parse_body
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.stances import read_verdict

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_OURS = r"<{7}(?: |$)"
_ANCESTOR = r"\|{7}(?: |$)"
_DIVIDER = "======="
_THEIRS = r">{7}(?: (.*)|$)"
# Git labels the incoming side like this when it is the user's own work: a stash, or a rebase.
_REPLAYED = r"Stashed changes|[0-9a-f]{7,}\b(?:\.\.\.| \()"


class Conflict(NamedTuple):
    """The whole file as each side of a merge has it."""

    line: int  # of the first marker
    ours: str
    theirs: str
    ours_is_upstream: bool  # in a rebase or after a stash, `theirs` is the user's own work


def find_conflict(lines: Sequence[str], code_lines: set[int]) -> Conflict | None:
    """Split a file at its conflict markers; None when it has no complete conflict.

    Markers that only stand in code are a quotation.
    """
    starts = [
        number for number, line in enumerate(lines) if line[:1] == "<" and re.match(_OURS, line)
    ]
    if code_lines.issuperset(starts):
        return None
    sides: dict[str, list[str]] = {"ours": [], "ancestor": [], "theirs": []}
    side = ""
    labels = []
    for line in lines:
        if not side and re.match(_OURS, line):
            side = "ours"
        elif side == "ours" and re.match(_ANCESTOR, line):
            side = "ancestor"
        elif side in ("ours", "ancestor") and line == _DIVIDER:
            side = "theirs"
        elif side == "theirs" and (end := re.match(_THEIRS, line)):
            side = ""
            labels.append(end[1] or "")
        elif side:
            sides[side].append(line)
        else:
            sides["ours"].append(line)
            sides["theirs"].append(line)
    if not labels or side:
        return None
    ours, theirs = ("\n".join(sides[name]) + "\n" for name in ("ours", "theirs"))
    return Conflict(starts[0], ours, theirs, re.match(_REPLAYED, labels[0]) is not None)


_LAYOUT_ONLY = ("bullet_list", "ordered_list", "em", "strong")
# In `__init__.py` and `__call__()` the underscores are code, although Markdown reads emphasis.
_UNDERSCORED_NAME = r"__\w+__(?=\.\w|\()"


@lru_cache(maxsize=64)
def says_the_same(one: str, other: str) -> bool:
    """Whether two texts differ only in blank lines, bullets, wrapping, emphasis and escapes."""
    if _letters(one) != _letters(other) or not renders_quickly(f"{one}\n\n{other}"):
        return False
    return all(
        list(read(one)) == list(read(other)) for read in (_content, _code_names, _entries_as_read)
    )


def _letters(text: str) -> str:
    """A text's letters alone, for a quick test that most real changes fail.

    Entities are left out, because a formatter may spell one out.
    """
    return "".join(re.findall(r"[^\W\d_]+", re.sub(r"&#?\w+;", "", text)))


def _content(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each block, without what is only layout."""
    for token in _parser().parse(text):
        if token.type == "inline":
            yield "text", one_line("".join(map(_inline_content, token.children or ())))
        elif token.type in ("fence", "code_block"):
            yield (
                f"code {token.info.strip()}",
                re.sub(r"(?m)[ \t]+$", "", token.content).strip("\n"),
            )
        elif token.type.rpartition("_")[0] not in _LAYOUT_ONLY:
            yield f"{token.type} {token.tag}", one_line(token.content)


def _inline_content(token: "Token") -> str:
    if token.type in ("softbreak", "hardbreak"):
        return " "
    if token.type == "text":
        return token.content
    if token.type.rpartition("_")[0] in _LAYOUT_ONLY:
        return ""
    return f"\0{token.type} {token.content.replace(' ', '␣')} {token.attrs}\0"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": 200}).enable("table").disable("reference")


def _code_names(text: str) -> Iterator[str]:
    """The citations and the names such as `__init__.py`, which must keep their spelling."""
    text = text.replace("\\_", "_")
    yield from map(str, find_citations(text))
    yield from re.findall(_UNDERSCORED_NAME, text)


def _entries_as_read(text: str) -> Iterator[object]:
    """The IDs and the verb of each entry.

    Wrapping can move a response to the start of a line, or away from it.
    """
    for entry in parse_body(text, ()).entries:
        verdict = read_verdict(entry.text)
        yield entry.ids and entry.ids.ranges, verdict.verb, verdict.is_qualified


APPEND_ONLY = "append-only"  # the rule's name, as it stands in a waiver


class RecordedRound(NamedTuple):
    """A round as the history or a commit holds it."""

    number: int
    text: str
    digest: str
    sealed: bool
    protected: bool = False  # sealed by a release that protects uncommitted rounds

    @property
    def signer(self) -> Participant | None:
        heading = read_round_heading(self.text.partition("\n")[0])
        return heading.who if heading else None


class Baseline(NamedTuple):
    """What a discussion is compared with: its history, or its last commit."""

    rounds: Mapping[int, RecordedRound]  # by position; a damaged history may lack some
    head: str = ""  # everything above the rounds
    context: str | None = None  # None until it is sealed
    ended_after: int | None = None  # the number of rounds when it was settled or closed
    committed_count: int = 0  # how many of the rounds a commit holds
    # Rounds of a tracked file that no commit holds, and that are gone. Git may only be hiding them.
    vanished: Mapping[int, RecordedRound] = {}

    @property
    def last_position(self) -> int:
        return max(self.rounds, default=0)

    def conflict(self, discussion: Discussion) -> Conflict | None:
        """The file's merge conflict, if any. Markers that were recorded in a round are text."""
        if "<<<<<<<" not in discussion.text:
            return None
        conflict = find_conflict(discussion.lines, discussion.code_lines)
        if conflict is None:
            return None
        recorded = self.rounds.get(discussion.round_at(conflict.line))
        if recorded and "<<<<<<<" in recorded.text:
            return None
        return conflict

    def sealed_count(self, discussion: Discussion) -> int:
        """How many of the rounds can no longer change."""
        count = len(discussion.rounds)
        last = self.rounds.get(count)
        if count == 0 or not discussion.is_open or (last and last.sealed):
            return count
        return count - 1


class Violation(NamedTuple):
    """One difference from the baseline. The Context counts as a part of Round 1."""

    kind: Literal["changed", "gone", "moved", "context"]
    position: int
    recorded: RecordedRound
    now: Round | None = None

    @property
    def shifts_rounds(self) -> bool:
        """Whether it leaves rounds at other positions than the baseline has."""
        return self.kind in ("gone", "moved")


def find_violations(discussion: Discussion, baseline: Baseline) -> list[Violation]:
    """The differences from the baseline. Of rounds that have moved, only the first is reported."""
    matches = match_rounds(discussion, baseline)
    violations = []
    for position, recorded in sorted(baseline.rounds.items()):
        now = matches.get(position)
        if now is None:
            violations.append(Violation("gone", position, recorded))
        elif not _may_still_change(discussion, recorded, now) and not is_unchanged(recorded, now):
            violations.append(Violation("changed", position, recorded, now))

    if len(matches) == len(baseline.rounds):
        for position, now in sorted(matches.items()):
            if now.position != position:
                violations.append(Violation("moved", position, baseline.rounds[position], now))
                break

    if baseline.context is not None:
        context = discussion.body(discussion.context)
        if not is_same_text(baseline.context, context):
            recorded = RecordedRound(1, baseline.context, digest="", sealed=True)
            violations.append(Violation("context", 1, recorded))
    return violations


def _may_still_change(discussion: Discussion, recorded: RecordedRound, now: Round) -> bool:
    """Whether a round is the last, is unsealed and has kept its signer, who may then change it."""
    is_last = now.position == len(discussion.rounds)
    return is_last and not recorded.sealed and now.heading.who == recorded.signer


def committed_baseline(committed: Discussion, now: Discussion) -> Baseline:
    """The baseline that a commit gives. A waiver written since then accepts the edited round."""
    waived = _newly_waived_rounds(committed, now)
    rounds = {round_.position: as_recorded(round_, sealed=True) for round_ in committed.rounds}
    context = None
    if rounds and 1 not in waived:
        context = committed.body(committed.context)
    ended_after = None if committed.is_open or waived else len(rounds)
    baseline = Baseline(rounds, committed.head, context, ended_after, committed_count=len(rounds))

    violations = find_violations(now, baseline)
    if any(each.shifts_rounds and each.recorded.number in waived for each in violations):
        # Positions mean nothing from there on. The rounds above still have to match the commit.
        first_shifted = min(each.position for each in violations if each.kind != "changed")
        rounds = {position: rounds[position] for position in rounds if position < first_shifted}
    rounds = {at: recorded for at, recorded in rounds.items() if recorded.number not in waived}
    return baseline._replace(rounds=rounds)


def _newly_waived_rounds(committed: Discussion, now: Discussion) -> set[int]:
    waivers = [waiver for waiver in now.header.waivers if waiver.rule == APPEND_ONLY]
    for waiver in committed.header.waivers:
        if waiver in waivers:
            waivers.remove(waiver)
    return {waiver.round for waiver in waivers}


def extend_baseline(
    baseline: Baseline, uncommitted: Mapping[int, RecordedRound], now: Discussion
) -> Baseline:
    """Add to a commit's baseline the later rounds that only the history holds.

    Commits protect what they hold, and the history protects the rest. A round that is gone is only
    listed as vanished.
    """
    if not uncommitted:
        return baseline
    matches = match_rounds(now, Baseline({**baseline.rounds, **uncommitted}))
    vanished = {at: recorded for at, recorded in uncommitted.items() if at not in matches}
    in_place = {position for position, round_ in matches.items() if round_.position == position}
    guarded = {
        position: recorded
        for position, recorded in uncommitted.items()
        if recorded.protected and position in in_place
    }
    return baseline._replace(rounds={**baseline.rounds, **guarded}, vanished=vanished)


def as_recorded(round_: Round, sealed: bool) -> RecordedRound:
    """A round in the form in which it is recorded."""
    return RecordedRound(round_.number, round_.text, fingerprint(round_.text), sealed)


def text_as_recorded(text: str) -> RecordedRound:
    """A round's text as a sealed, recorded round. Its number is 0 when the heading has none."""
    heading = read_round_heading(text.partition("\n")[0])
    return RecordedRound((heading and heading.number) or 0, text, fingerprint(text), sealed=True)


def fingerprint(text: str) -> str:
    """A digest that ignores line ends and trailing white space."""
    return digest("\n".join(map(str.rstrip, text.split("\n"))))


def is_unchanged(recorded: RecordedRound, round_: Round) -> bool:
    """Whether a round says what was recorded of it, apart from formatting."""
    return round_.text == recorded.text or is_same_text(recorded.text, round_.text)


def is_same_text(recorded: str, now: str) -> bool:
    """Whether two texts differ at most in formatting, which is not rewriting."""
    if fingerprint(recorded) == fingerprint(now):
        return True
    return says_the_same(recorded, now)


def missing_from(
    recorded_rounds: Iterable[RecordedRound], rounds: Sequence[Round]
) -> list[RecordedRound]:
    """The recorded rounds that are not among `rounds`, even with another number or other IDs."""
    recorded_rounds = list(recorded_rounds)
    if not recorded_rounds:
        return []
    in_file: Counter[object] = Counter(
        (each.heading.who, words_without_ids(each.text)) for each in rounds
    )
    lacking = []
    for recorded in recorded_rounds:
        key = (recorded.signer, words_without_ids(recorded.text))
        in_file[key] -= 1
        if in_file[key] < 0:
            lacking.append(recorded)
    return lacking


def words_without_ids(round_text: str) -> tuple[str, ...]:
    """What stays of a round when it is merged in elsewhere: its words, without any IDs."""
    body = re.sub(r"(?m)^\W*Seen through:.*", "", round_text.partition("\n")[2])
    return tuple(re.findall(r"[^\W_]+", strip_ids(body)))


def match_rounds(discussion: Discussion, baseline: Baseline) -> dict[int, Round]:
    """For each recorded position, the round of the file that it has become."""
    matches: dict[int, Round] = {}
    unmatched = {round_.position: round_ for round_ in discussion.rounds}
    for position, recorded in baseline.rounds.items():
        if position in unmatched and unmatched[position].text == recorded.text:
            matches[position] = unmatched.pop(position)

    for key_of in _MATCH_KEYS:
        if len(matches) == len(baseline.rounds) or not unmatched:
            break
        candidates: dict[Hashable, list[Round]] = {}
        for round_ in unmatched.values():
            candidates.setdefault(key_of(as_recorded(round_, sealed=False)), []).append(round_)
        for position, recorded in baseline.rounds.items():
            if position in matches:
                continue
            if same := candidates.get(key_of(recorded)):
                matches[position] = unmatched.pop(same.pop(0).position)
    return matches


def _whole_text(recorded: RecordedRound) -> Hashable:
    return fingerprint(recorded.text)


def _number_and_signer(recorded: RecordedRound) -> Hashable:
    return recorded.number, recorded.signer


def _text_below_heading(recorded: RecordedRound) -> Hashable:
    return fingerprint(recorded.text.partition("\n")[2])


# The ways to recognise a round that was moved or edited, the surest first.
_MATCH_KEYS: tuple[Callable[[RecordedRound], Hashable], ...] = (
    _whole_text,
    _number_and_signer,
    _text_below_heading,
)


_MOST_HIDING_LINES = 5


def restored_text(discussion: Discussion, baseline: Baseline) -> str:
    """A discussion's text with all that differs from the baseline put back."""
    discussion = _uncover_hidden_rounds(discussion, baseline)
    violations = find_violations(discussion, baseline)
    if is_head_lost(discussion, baseline) or any(each.shifts_rounds for each in violations):
        return _rebuilt(discussion, baseline, violations)
    return apply_edits(discussion.text, [_put_back(discussion, each) for each in violations])


def is_head_lost(discussion: Discussion, baseline: Baseline) -> bool:
    """Whether the header has lost its status, so that the recorded head must take its place."""
    return bool(baseline.head) and not discussion.header.get("status")


def _uncover_hidden_rounds(discussion: Discussion, baseline: Baseline) -> Discussion:
    """Overwrite a line that hides later rounds, when it is in a round that will be replaced."""
    for _ in range(_MOST_HIDING_LINES):
        if not discussion.hidden:
            break
        line = discussion.hidden.line
        position = discussion.round_at(line)
        violations = find_violations(discussion, baseline)
        replaced = {violation.now.position for violation in violations if violation.now}
        if position > baseline.last_position or position not in replaced:
            break
        discussion = parse(apply_edits(discussion.text, [Edit(line, line + 1, "x")]))
    return discussion


def _put_back(discussion: Discussion, violation: Violation) -> Edit:
    """The edit that restores one changed round, or the Context."""
    text = violation.recorded.text
    if violation.now:
        return _replace_part(discussion, violation.now, text)
    if text:
        text = f"## Context\n\n{text}"
    if discussion.context:
        return _replace_part(discussion, discussion.context, text)
    return Edit(discussion.head_end, discussion.head_end, text + "\n")


def _replace_part(discussion: Discussion, part: Round | Section, text: str) -> Edit:
    line_count = discussion.source(part).count("\n") + 1
    return Edit(part.start, part.start + line_count, text or None)


def _rebuilt(discussion: Discussion, baseline: Baseline, violations: Sequence[Violation]) -> str:
    """The whole file anew: the head, the recorded rounds in order, then the newer ones."""
    if is_head_lost(discussion, baseline):
        head = baseline.head
    else:
        edits = [_put_back(discussion, each) for each in violations if each.kind == "context"]
        head = "\n".join([*discussion.lines[: discussion.head_end], ""])
        head = apply_edits(head, edits).rstrip()

    changed = {each.position for each in violations if each.kind == "changed"}
    parts = [head, *_rounds_in_order(discussion, baseline, changed)]
    if discussion.blank:
        parts.append(discussion.blank.text)
    text = "\n\n".join(parts) + "\n"
    return text.replace("\n", line_end(discussion.text))


def _rounds_in_order(discussion: Discussion, baseline: Baseline, changed: set[int]) -> list[str]:
    """The text of each recorded round, then of each newer one, numbered to follow them."""
    matches = match_rounds(discussion, baseline)
    matched = {round_.position for round_ in matches.values()}
    newer = [round_ for round_ in discussion.rounds if round_.position not in matched]

    texts = []
    for position in range(1, baseline.last_position + 1):
        if position in matches and position not in changed:
            texts.append(matches[position].text)
        elif position in baseline.rounds:
            texts.append(baseline.rounds[position].text)
        elif unrecorded := next((each for each in newer if each.number == position), None):
            newer.remove(unrecorded)  # the history's line for it is damaged
            texts.append(unrecorded.text)

    last_number = 0
    if baseline.rounds:
        last_number = baseline.rounds[baseline.last_position].number
    for number, round_ in enumerate(newer, last_number + 1):
        texts.append(renumber_heading(round_.text, number))
    return texts
