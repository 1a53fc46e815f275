"""Rules about the header and the frame of each round."""

import datetime
from collections.abc import Iterator

from stage_discuss.markdown.text import has_words, shorten
from stage_discuss.protocol.header import STATUSES, status_word
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.protocol.participants import near_duplicate
from stage_discuss.rules.registry import Fault
from stage_discuss.rules.subject import Subject

_REQUIRED = {
    "status": "- Status: open",
    "participants": "- Participants: Name (host)",
    "settle criterion": "- Settle criterion: user confirmation",
}
_HIDDEN = {
    "fence": ("This code fence is never closed, so it swallows what follows.", "Close it."),
    "html": (
        "This comment or HTML block is never closed, so it swallows what follows.",
        "Close it, or put it in a code span.",
    ),
    "tag": ("This HTML tag hides the lines under it.", "Put a blank line after the tag."),
    "indent": (
        "This round heading is indented, so it is part of the list item above.",
        "Take the indent off.",
    ),
}


def header(subject: Subject) -> Iterator[Fault]:
    """A missing title, status, participants or settle criterion line; an unknown status.

    Bad:
        - Status: pending
    Good:
        - Status: open
    """
    head = subject.discussion.header
    missing = {} if head.title else {"title": "# Topic"}
    missing |= {key: sample for key, sample in _REQUIRED.items() if not head.all(key)}
    if missing:
        samples = ", ".join(f"`{sample}`" for sample in missing.values())
        problem = f"The header has no {' and no '.join(missing)} line."
        yield Fault(head.title_line or 0, problem, f"Add {samples} at the top.")
    for field in head.all("status"):
        if status_word(field.value) not in STATUSES:
            problem = f"The status {shorten(field.value, 40)!r} is unknown."
            yield Fault(field.start, problem, "Use open, settled or closed.")
        elif head.status in STATUSES and status_word(field.value) != head.status:
            problem = f"The status is given twice, as {head.status} and {status_word(field.value)}."
            yield Fault(field.start, problem, "Keep one of the lines.")


def round_number(subject: Subject) -> Iterator[Fault]:
    """Rounds that do not run 1, 2, 3, or a `Seen through` line that names no earlier round.

    Bad:
        ## Round 3 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    previous = 0
    for round_ in subject.discussion.rounds:
        number, at = round_.heading.number, round_.position
        if number not in (previous + 1, at):
            name = "A round without a number" if number is None else f"Round {number}"
            problem = f"{name} stands where Round {previous + 1} should."
            yield Fault(round_.start, problem, f"Number it {previous + 1}.", at)
        if round_.has_invalid_seen_line and round_.seen_line:
            problem = "`Seen through` names no earlier round."
            yield Fault(round_.seen_line, problem, "Name one, as in `Round 1`, or `none`.", at)
        previous = round_.number


def signature(subject: Subject) -> Iterator[Fault]:
    """A round without a name, a host or a real date.

    Bad:
        ## Round 2 — Critic — 2026-02-30
        - P1 agree: the key holds no version.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    for round_ in subject.discussion.rounds:
        heading = round_.heading
        lacks = [] if has_words(heading.who.name) else ["no name"]
        lacks += [] if heading.who.host else ["no host"]
        if heading.date is None:
            unreadable = f"no real date with one meaning ({shorten(heading.date_text, 30)})"
            lacks.append(unreadable if heading.date_text else "no date")
        if lacks:
            problem = f"Round {round_.number} has {' and '.join(lacks)}."
            fix = f"Head it `## Round {round_.number} — Name (host) — YYYY-MM-DD`."
            yield Fault(round_.start, problem, fix, round_.position)


def hidden_round(subject: Subject) -> Iterator[Fault]:
    """An unclosed fence, comment or the like that swallows what follows.

    Bad:
        ## Round 2 — Critic (web chat) — 2026-03-02
        <!-- check this first
        - P1 agree: the key holds no version.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        <!-- check this first -->
        - P1 agree: the key holds no version.
    """
    if hidden := subject.discussion.hidden:
        problem, fix = _HIDDEN[hidden.cause]
        yield Fault(hidden.line, problem, fix, subject.discussion.round_at(hidden.line))


def empty_round(subject: Subject) -> Iterator[Fault]:
    """A model's round with no point, response or question.

    Bad:
        ## Round 2 — Critic (web chat) — 2026-03-02
        Looks good to me.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    for round_ in subject.discussion.rounds:
        if not (round_.entries or round_.has_questions or round_.signer.is_user):
            problem = f"Round {round_.number} has no point, response or question."
            fix = "Write each as a list item that starts with its ID: `- P1 agree: reason`."
            yield Fault(round_.start, problem, fix, round_.position)


def placeholder(subject: Subject) -> Iterator[Fault]:
    """Template text left in a round that was begun.

    Bad:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: <your reason>
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    for round_ in subject.discussion.rounds:
        for line in round_.placeholders:
            text = shorten(subject.discussion.lines[line], 60)
            problem = f"Round {round_.number} still has template text: `{text}`."
            yield Fault(line, problem, "Fill it in, or delete the line.", round_.position)


def missing_section(subject: Subject) -> Iterator[Fault]:
    """A model's round without a section that the discussion's mode requires.

    Bad:
        - Mode: decision
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    Good:
        - Mode: decision (from Round 2)
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
        ### Recommendation
        Put the build id in the key.
    """
    mode, since = subject.discussion.header.mode
    for round_ in subject.discussion.rounds if subject.sections else ():
        missing = [name for name in subject.sections if not _has_section(subject, round_, name)]
        if missing and round_.number >= since and not round_.signer.is_user:
            problem = f"Round {round_.number} lacks {', '.join(missing)}, which {mode} mode needs."
            headings = ", ".join(f"`### {name}`" for name in missing)
            yield Fault(round_.start, problem, f"Add {headings}, with text.", round_.position)


def _has_section(subject: Subject, round_: Round, name: str) -> bool:
    wanted = section_name(name)
    return any(
        f"{section_name(section.title)} ".startswith((f"{wanted} ", f"{wanted}:"))
        and (":" in section.title.rstrip(":*") or has_words(subject.discussion.body(section)))
        for section in round_.sections
    )


def blank_round(subject: Subject) -> Iterator[Fault]:
    """An untouched blank round at the end. It counts as no round, and `add` replaces it.

    Bad:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 <agree, refute or hold>: <your reason>
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    if subject.discussion.is_open and (blank := subject.discussion.blank):
        problem = f"Round {subject.discussion.next_round} is still blank."
        yield Fault(
            blank.start, problem, f"Fill it in, or let {subject.command('add')} replace it."
        )


def date_order(subject: Subject) -> Iterator[Fault]:
    """A round dated before the one above it.

    Bad:
        ## Round 2 — Critic (web chat) — 2025-03-02
        - P1 agree: the key holds no version.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    for round_ in subject.advised:
        above = subject.discussion.rounds[max(round_.position - 2, 0)]
        if (round_.date or datetime.date.max) < (above.date or datetime.date.min):
            problem = f"Round {round_.number} is dated before Round {above.number} ({above.date})."
            yield Fault(round_.start, problem, "Give the day it was written.", round_.position)


def unlisted_participant(subject: Subject) -> Iterator[Fault]:
    """A signer missing from the header. A near-duplicate of a listed one wants an alias.

    Bad:
        ## Round 2 — Tester (editor) — 2026-03-02
        - P1 agree: the key holds no version.
    Good:
        - Participants: Proposer (terminal), Tester (editor)
        ## Round 2 — Tester (editor) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    discussion = subject.discussion
    first_rounds = {round_.signer: round_ for round_ in reversed(discussion.rounds)}
    listed = [who for who in discussion.participants if who in discussion.listed]
    for who in discussion.participants if discussion.header.all("participants") else ():
        if who not in discussion.listed:
            fix = "`discuss lint --fix` lists them."
            if twin := near_duplicate(who, listed):
                fix = f"If that is {twin}, add `- Alias: {who} = {twin}`; if not, list them."
            yield Fault(first_rounds[who].start, f"{who} is not in the header.", fix)
