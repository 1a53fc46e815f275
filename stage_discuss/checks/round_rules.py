"""Rules about each round as a whole: its heading and signer, and whether it is all there."""

from collections.abc import Iterator

from stage_discuss.checks.rule import Fault, RuleContext, rule
from stage_discuss.markdown.text import has_words, shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.headings import section_name
from stage_discuss.protocol.model import Round, RoundHeading
from stage_discuss.protocol.participants import near_duplicate
from stage_discuss.protocol.questions import prose_of, says_no_findings, unanswered_messages

_HIDDEN_MESSAGES = {
    "fence": ("This code fence is never closed, so it hides what follows.", "Close it."),
    "html": (
        "This comment or HTML block is never closed, so it hides what follows.",
        "Close it, or put it in backticks.",
    ),
    "tag": ("This HTML tag hides the lines under it.", "Put a blank line after the tag."),
    "indent": (
        "This round heading is indented, so it is part of the list item above.",
        "Remove the indent.",
    ),
}


@rule("missing-section", "error")
def check_missing_section(context: RuleContext) -> Iterator[Fault]:
    """A model's round lacks a section that the discussion's mode requires.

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
    discussion = context.discussion
    mode = discussion.header.mode
    for round_ in discussion.rounds:
        if round_.number < mode.first_round or round_.signer.is_user:
            continue
        required = context.required_sections
        missing = [name for name in required if not _has_section(discussion, round_, name)]
        if not missing:
            continue
        names = ", ".join(missing)
        problem = f"Round {round_.number} lacks {names}, which {mode.name} mode requires."
        headings = ", ".join(f"`### {name}`" for name in missing)
        yield Fault(round_.start, problem, f"Add {headings}, with text.", round_.position)


def _has_section(discussion: Discussion, round_: Round, name: str) -> bool:
    """Tell whether a round has a section of this name, with text.

    The text may stand in the heading itself, as in `### Verdict: merge it`.
    """
    wanted = section_name(name)
    for section in round_.sections:
        title = section_name(section.title)
        if title != wanted and not title.startswith((f"{wanted} ", f"{wanted}:")):
            continue
        has_text_in_heading = ":" in section.title.rstrip(":*")
        if has_text_in_heading or has_words(discussion.body(section)):
            return True
    return False


@rule("round-number", "error", blocks_recording=True, needs_whole_round=True)
def check_round_number(context: RuleContext) -> Iterator[Fault]:
    """The rounds are not numbered 1, 2, 3, or a `Seen through` line names no earlier round.

    Bad:
        ## Round 3 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    expected = 1
    for round_ in context.discussion.rounds:
        number = round_.heading.number
        if number is None:
            problem = "This round has no number."
            yield Fault(round_.start, problem, f"Number it {expected}.", round_.position)
        elif number not in (expected, round_.position):
            problem = f"This is Round {number}, but Round {expected} comes next."
            yield Fault(round_.start, problem, f"Number it {expected}.", round_.position)
        if round_.has_invalid_seen_line and round_.seen_line:
            problem = "`Seen through` does not name an earlier round."
            fix = "Name one, as in `Round 1`, or write `none`."
            yield Fault(round_.seen_line, problem, fix, round_.position)
        expected = round_.number + 1


@rule(
    "signature",
    "error",
    blocks_recording=True,
    needs_whole_round=True,
    hides=("unanswered-point", "missing-section"),
)
def check_signature(context: RuleContext) -> Iterator[Fault]:
    """A round's heading has no name, no host or no real date.

    Bad:
        ## Round 2 — Critic — 2026-02-30
        - P1 agree: the key holds no version.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    for round_ in context.discussion.rounds:
        if flaws := list(_flaws(round_.heading)):
            problem = f"Round {round_.number} has {' and '.join(flaws)}."
            fix = f"Write the heading as `## Round {round_.number} — Name (host) — YYYY-MM-DD`."
            yield Fault(round_.start, problem, fix, round_.position)


def _flaws(heading: RoundHeading) -> Iterator[str]:
    if not has_words(heading.who.name):
        yield "no name"
    if not heading.who.host:
        yield "no host"
    if heading.date is None and heading.date_text:
        yield f"an invalid or ambiguous date ({shorten(heading.date_text, 30)})"
    elif heading.date is None:
        yield "no date"


@rule(
    "hidden-round", "error", blocks_new_rounds=True, blocks_recording=True, needs_whole_round=True
)
def check_hidden_round(context: RuleContext) -> Iterator[Fault]:
    """An unclosed code fence or comment, an HTML tag or an indent hides what follows.

    Bad:
        ## Round 2 — Critic (web chat) — 2026-03-02
        <!-- check this first
        - P1 agree: the key holds no version.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        <!-- check this first -->
        - P1 agree: the key holds no version.
    """
    if hidden := context.discussion.hidden:
        problem, fix = _HIDDEN_MESSAGES[hidden.cause]
        yield Fault(hidden.line, problem, fix, context.discussion.round_at(hidden.line))


@rule("empty-round", "error", needs_whole_round=True, hides=("unanswered-point", "missing-section"))
def check_empty_round(context: RuleContext) -> Iterator[Fault]:
    """A model's round has no point, response or question, and answers no message of the user's.

    Bad:
        ## Round 2 — Critic (web chat) — 2026-03-02
        Looks good to me.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    for round_ in context.discussion.rounds:
        if round_.entries or round_.has_questions or round_.signer.is_user:
            continue
        may_be_a_review = any(map(context.discussion.header.get, ("review", "references")))
        if may_be_a_review and says_no_findings(prose_of(round_)):
            continue
        if has_words(prose_of(round_)) and unanswered_messages(context.discussion, round_.seen):
            continue
        problem = f"Round {round_.number} has no point, response or question."
        fix = "Write each as a list item that starts with its ID: `- P1 agree: reason`."
        yield Fault(round_.start, problem, fix, round_.position)


@rule("placeholder", "error", hides=("empty-round",))
def check_placeholder(context: RuleContext) -> Iterator[Fault]:
    """Template text is left in a round that is otherwise filled in.

    Bad:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: <your reason>
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    for round_ in context.discussion.rounds:
        for line in round_.placeholders:
            text = shorten(context.discussion.lines[line], 60)
            problem = f"Round {round_.number} still has template text: `{text}`."
            yield Fault(line, problem, "Fill it in, or delete the line.", round_.position)


@rule("blank-round", "warning", waivable=False)
def check_blank_round(context: RuleContext) -> Iterator[Fault]:
    """The file ends with an untouched blank round. It does not count, and `add` replaces it.

    Bad:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 <agree, refute or hold>: <your reason>
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    discussion = context.discussion
    if discussion.blank and discussion.is_open:
        problem = f"Round {discussion.next_round} is still blank."
        fix = f"Fill it in, or let {context.command('add')} replace it."
        yield Fault(discussion.blank.start, problem, fix)


@rule("date-order", "warning")
def check_date_order(context: RuleContext) -> Iterator[Fault]:
    """A round is dated before the one above it.

    Bad:
        ## Round 2 — Critic (web chat) — 2025-03-02
        - P1 agree: the key holds no version.
    Good:
        ## Round 2 — Critic (web chat) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    for round_ in context.rounds_to_warn_about:
        if round_.position == 1:
            continue
        above = context.discussion.rounds[round_.position - 2]
        if round_.date and above.date and round_.date < above.date:
            problem = f"Round {round_.number} is dated before Round {above.number} ({above.date})."
            yield Fault(round_.start, problem, "Use the day it was written.", round_.position)


@rule("unlisted-participant", "warning", waivable=False, fixable=True)
def check_unlisted_participant(context: RuleContext) -> Iterator[Fault]:
    """A signer is missing from the header. Another spelling of a listed one needs an alias.

    Bad:
        ## Round 2 — Tester (editor) — 2026-03-02
        - P1 agree: the key holds no version.
    Good:
        - Participants: Proposer (terminal), Tester (editor)
        ## Round 2 — Tester (editor) — 2026-03-02
        - P1 agree: the key holds no version.
    """
    discussion = context.discussion
    if not discussion.header.all("participants"):
        return  # the header rule reports that
    first_round = {round_.signer: round_ for round_ in reversed(discussion.rounds)}
    listed = [who for who in discussion.participants if who in discussion.listed]
    for who in discussion.participants:
        if who in listed:
            continue
        fix = "Run `discuss lint --fix` to add them."
        if twin := near_duplicate(who, listed):
            fix = f"If that is {twin}, add `- Alias: {who} = {twin}`. If not, list them."
        yield Fault(first_round[who].start, f"{who} is not in the header.", fix)
