"""The words that every screen uses: for a standing, a response, a turn and the next command."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from stage_discuss.checks.engine import RULES, lint_of
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.hints import command_line
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.lists import join_prose
from stage_discuss.markdown.text import first_few, hanging, plural, shorten
from stage_discuss.prompts.reviewing import open_findings, why_not_passed
from stage_discuss.prompts.schedule import carrier_of, gets_short_prompt, reason_to_stop, schedule
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Point, Response, id_list
from stage_discuss.protocol.participants import Participant, name_list
from stage_discuss.protocol.questions import questions_to_user
from stage_discuss.protocol.standings import Standing, Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import left_to_decide, open_points, settlement_candidate
from stage_discuss.protocol.turns import Turn, owed_points
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import linked_path

Side = Literal["for", "against", "ruling"]

_RULINGS = {"agree": "uphold", "refute": "reject"}


def meaning(trail: Trail, response: Response) -> str:
    """Return the stance, unless its verb misleads: an author's `refute` maintains their point."""
    stance = response.stance or ""
    if response.who.is_user:
        return _RULINGS.get(stance, stance)
    if response is trail.withdrawal:
        return "withdraw"
    if response.who != trail.point.author:
        return stance
    if stance == "refute" and not trail.was_challenged:
        return "hold"
    if stance in ("refute", "maintain"):
        return "maintain"
    return stance


def side_of(trail: Trail, response: Response) -> Side:
    """Sort a response as a ruling, for the point, or against it. An author is always for it."""
    if response.who.is_user:
        return "ruling"
    if response.who == trail.point.author or response.stance == "agree":
        return "for"
    return "against"


def latest_words(trail: Trail, side: Side) -> list[Response]:
    """List the last response of each participant on one side."""
    return [response for response in trail.latest.values() if side_of(trail, response) == side]


def own_words(trail: Trail, response: Response) -> str:
    """Quote the response as written, but without a verb that would mislead."""
    is_plain_verb = " " not in response.phrase
    if is_plain_verb and response.reason and meaning(trail, response) != response.stance:
        return response.reason
    return response.text


def words_after_verb(trail: Trail, response: Response) -> str:
    """Quote the response without its verb, for a place that shows the verb by itself."""
    words = own_words(trail, response)
    if words != response.text or not response.reason:
        return words
    verb = re.match(rf"(?i){meaning(trail, response)}(?:d|ed|n)?\b[:,]?[ \t]*+\n?", words)
    if verb:
        return words[verb.end() :]
    return words if " " in response.phrase else response.reason


if TYPE_CHECKING:
    from stage_discuss.agents.wait import Waited

ANSWER_IS_QUOTED = "A model that drafts the record will see your answer, so it may be committed."
STANDINGS: dict[Standing, str] = {
    "agreed": "All the others agree. That does not make it verified.",
    "waiting": "Someone has not answered it yet.",
    "held": "Someone is undecided, or agrees only in part.",
    "disputed": "Someone refutes it.",
    "conceded": "Its author gave it up.",
    "upheld": "The user ruled for it.",
    "rejected": "The user ruled against it.",
}


def standing(trail: Trail) -> str:
    """Word a point's standing as people read it, and whether it is stalled."""
    if trail.is_stalled:
        return f"{trail.standing_word}, stalled"
    return trail.standing_word


def byline(discussion: Discussion, statement: Point | Response) -> str:
    """Name the round and the writer of a point or a response: `Round 2, Critic (chat)`."""
    who = statement.author if isinstance(statement, Point) else statement.who
    return f"Round {discussion.number_of(statement.round)}, {who}"


def tally(discussion: Discussion) -> str:
    """Count the points by standing: `3 agreed, 1 disputed`."""
    counts = Counter(trail.standing_word for trail in discussion.trails.values())
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "no points yet"


def where_it_stands(snapshot: Snapshot) -> str:
    """Say whose turn it is or how it ended, with a record's path from the root."""
    discussion = snapshot.discussion
    header = discussion.header
    is_settled = header.status == "settled"
    if is_settled and (record := linked_path(snapshot.workspace, snapshot.path, header.record)):
        _, mark, anchor = header.record.partition("#")
        return (
            f"Settled: {snapshot.workspace.name(record)}{mark}{anchor}{since_superseded(snapshot)}"
        )
    turn, writers, _ = schedule(snapshot)
    sentence = _describe_turn(discussion, turn)
    if turn is None and discussion.is_open and header.get("review"):
        reasons = why_not_passed(snapshot)
        sentence = " ".join(["Your turn.", *reasons]) if reasons else "The review has passed."
    if writers[1:]:
        sentence += f" It is also awaited from {name_list(writers[1:])}."
    return sentence


def since_superseded(snapshot: Snapshot) -> str:
    """Say that a discussion's record no longer holds, as the end of a sentence; or nothing."""
    from stage_discuss.records.why import successors_of_record

    successors = successors_of_record(snapshot)
    if successors is None:
        return ""
    return f", which has been superseded{f' by {first_few(successors, 3)}' if successors else ''}"


def _describe_turn(discussion: Discussion, turn: Turn | None) -> str:
    header = discussion.header
    if header.status == "settled":
        return f"Settled: {header.record or 'no link'}"
    if header.status == "closed":
        return "Closed."
    if turn and turn.who:
        return _goes_to(turn.round, str(turn.who), turn.owes)
    if turn and turn.owes:
        return f"Round {turn.round} needs another participant, to answer {id_list(turn.owes)}."
    if turn:
        return f"Round {turn.round} needs a participant, and none is named yet."
    if still_open := id_list(trail.point.number for trail in open_points(discussion)):
        return f"Your turn: nobody owes an answer, and these stay open: {still_open}."
    return "Your turn: nobody owes an answer, and nothing is open."


def turn_sentence(discussion: Discussion, who: Participant) -> str:
    """Say that the next round goes to someone, and what they owe."""
    return _goes_to(discussion.next_round, str(who), owed_points(discussion, who))


def _goes_to(number: int, name: str, owes: list[int]) -> str:
    if owes:
        return f"Round {number} goes to {name}, who owes {id_list(owes)}."
    return f"Round {number} goes to {name}."


def turn_lines(snapshot: Snapshot) -> Iterator[str]:
    """Say where the discussion stands, and how the next writer comes by their prompt."""
    yield where_it_stands(snapshot)
    turn, _, has_prompt = schedule(snapshot)
    if turn is None:
        return
    if carrier_of(snapshot, turn.who) != "wait":
        if has_prompt:
            yield "They have been given the prompt."
    elif turn.who is None:
        yield "The other agent joins with `discuss new --pair`."
    elif reason_to_stop(snapshot):
        yield "The agents have stopped, and go on after your `discuss note`."
    else:
        yield "That agent uses `discuss wait`. If it has stopped, tell it to go on."


def after_waiting(waited: "Waited", again: str) -> str:
    """Tell an agent why `wait` has no prompt for it. `again` says how to wait on."""
    if waited.outcome == "not-yet":
        return f"Not yet: {waited.reason} Wait again with: {again}"
    lines = [f"Stop: {waited.reason}"]
    discussion = waited.state.discussion
    if not discussion.is_open:
        return lines[0]
    lines.append(f"The points: {tally(discussion)}.")
    if candidate := settlement_candidate(discussion):
        lines.append(
            f"The settlement candidate is {candidate.point.id}, which is {standing(candidate)}."
        )
    note = command_line(waited.state, "note", "-m TEXT")
    promote = command_line(waited.state, "promote")
    lines.append(f"Tell the user. They go on with `{note}`, or decide with `{promote}`.")
    return "\n".join(lines)


def to_decide_in_brief(discussion: Discussion) -> str:
    """Sum up in one line what is left to decide; empty when nothing is."""
    questions, points, _ = left_to_decide(discussion)
    parts = [item.trail.point.id for item in points]
    if questions:
        parts.insert(0, plural(len(questions), "question"))
    return ", ".join(parts)


def open_questions(discussion: Discussion) -> Iterator[str]:
    """Write a line for each question that the user has not answered, and how to answer."""
    questions = [question for question in questions_to_user(discussion) if not question.answer]
    for question in questions:
        yield f"{question.who} asks you: {hanging(question.text)}"
    if questions:
        yield ANSWER_IS_QUOTED


def next_commands(snapshot: Snapshot, reply_option: str = "") -> list[str]:
    """List the commands that the user could run next, the likeliest first."""
    lint = lint_of(snapshot)
    if snapshot.violations or any(not RULES[error.rule].forceable for error in lint.errors):
        return [command_line(snapshot, "lint")]
    if not snapshot.discussion.is_open:
        return []
    commands = _commands_for_turn(snapshot, reply_option or "--paste")
    if reply_option == "--paste":
        commands = [
            f"{command} --copy" if command.startswith("discuss handoff ") else command
            for command in commands
        ]
    if any(not question.answer for question in questions_to_user(snapshot.discussion)):
        commands.insert(0, command_line(snapshot, "note", '-m "your answer"'))
    return commands


def _commands_for_turn(snapshot: Snapshot, reply_option: str) -> list[str]:
    """List the commands to suggest next, for the way in which this discussion is carried."""
    turn, _, has_prompt = schedule(snapshot)
    if turn is None and snapshot.discussion.header.get("review"):
        if findings := open_findings(snapshot):
            reject = command_line(snapshot, "note", f"--reject {findings[0].point.id} -m REASON")
            return [f"revise the change and run {command_line(snapshot, 'relay')},", reject]
        return [command_line(snapshot, "status", "--markdown"), command_line(snapshot, "close")]
    if turn is None:
        return [command_line(snapshot, "promote"), command_line(snapshot, "close")]
    match carrier_of(snapshot, turn.who):
        case "wait":
            return []
        case "relay":
            return [command_line(snapshot, "relay")]
        case "run":
            return [command_line(snapshot, "run", *_agent_options(snapshot))]
    has_begun = snapshot.history.sent_prompts or snapshot.discussion.rounds
    relay = [] if has_begun else [command_line(snapshot, "relay")]
    if turn.who is None:
        return [*relay, command_line(snapshot, "handoff", "--inline", '--to "Name (host)"')]
    sent = snapshot.history.last_prompt_to(turn.who)
    if has_prompt and sent and sent.includes is not None:
        return [command_line(snapshot, "add", reply_option)]
    if has_prompt or gets_short_prompt(snapshot, turn.who):
        return [command_line(snapshot, "handoff")]
    return [*relay, command_line(snapshot, "handoff", "--inline")]


def _agent_options(snapshot: Snapshot) -> list[str]:
    """List the options with which `run` calls the same agents again."""
    prompts = map(snapshot.history.last_prompt_to, snapshot.discussion.present)
    return [f"--agent {shell_word(sent.agent)}" for sent in prompts if sent and sent.agent]


def movements(before: Discussion, after: Discussion) -> Iterator[str]:
    """Say what a round changed in the standings."""
    for number, trail in after.trails.items():
        earlier = before.trails.get(number)
        if earlier is None:
            yield f"P{number} new: {shorten(join_prose(trail.point.claim), 60)}"
        elif earlier.standing != trail.standing:
            yield f"P{number} {earlier.standing_word} -> {trail.standing_word}"


def position_changes(discussion: Discussion) -> Iterator[str]:
    """Write a sentence for each time that someone changed their stance or withdrew a point."""
    current_version = succession_of(discussion).current_version
    for number, trail in discussion.trails.items():
        for before, response in trail.changes:
            if before:
                change = f"went from {before} to {response.stance} on P{number}"
            elif number in current_version:
                change = f"withdrew P{number}, which P{current_version[number]} replaces,"
            else:
                change = f"withdrew P{number}"
            yield f"{response.who} {change} in Round {discussion.number_of(response.round)}"


def cautions(snapshot: Snapshot) -> Iterator[str]:
    """Warn the user of stalled points, the evidence, and errors in the file."""
    open_trails = open_points(snapshot.discussion)
    if stalled := id_list(trail.point.number for trail in open_trails if trail.is_stalled):
        yield f"Both sides only repeat themselves on {stalled}. You can rule with `discuss note`."
    for facts in evidence_facts(snapshot).values():
        yield from facts
    if errors := lint_of(snapshot).errors:
        yield f"The file has {plural(len(errors), 'error')}."
