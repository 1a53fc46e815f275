"""A record without a draft: a short extract, in the words of the discussion."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.markdown.footnotes import find_notes, with_notes_inline
from stage_discuss.markdown.lists import MARKER, list_item, run_on
from stage_discuss.markdown.paragraphs import opening, sentences, unwrapped
from stage_discuss.markdown.text import has_words, one_line, shorten, strip_emphasis, wording
from stage_discuss.protocol.citations import has_evidence, is_unverified
from stage_discuss.protocol.claims import after_evidence, before_evidence, without_closing_evidence
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import Point, Response
from stage_discuss.protocol.parse.labels import without_label
from stage_discuss.protocol.questions import questions_to_user
from stage_discuss.protocol.stances import DOUBTS
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.vocabulary import BARE_RULING
from stage_discuss.records.read.naming import is_question

# Only a reader can tell whether the decision adopts a proposal, so these get a neutral place.
PROPOSALS = "proposals"
PROPOSALS_HEADING = "Proposed in the discussion"

_HOW_IT_STOOD = {
    "upheld": "Upheld by the decider.",
    "agreed": "The models agreed on it.",
    "waiting": "Not every model answered it.",
    "held": "It was left in doubt.",
    "disputed": "It was left disputed.",
}
_MOST_SENTENCES = 2
_LONGEST_BARE_AGREEMENT = 4  # words
_LONGEST_GIST = 160  # characters
_LONGEST_SUBJECT = 50  # characters


class _Item(NamedTuple):
    """One list item of an extract."""

    number: int  # of its point; 0 if it is never named by one
    purpose: str
    label: str  # such as `Set aside`
    text: str
    notes: Sequence[str] = ()  # each becomes an item below it


class Extract:
    """Sorts a discussion's points into the parts of a record, by their standings."""

    def __init__(self, discussion: Discussion, decision: str) -> None:
        self.discussion = discussion
        self.decision = decision
        self.succession = succession_of(discussion)

    def parts(self) -> dict[str, str]:
        """Return the Markdown for each purpose, and for `PROPOSALS`. The decision is left out."""
        items = [item for trail in self.discussion.trails.values() for item in self._items(trail)]
        context = self._context()

        texts = [context, self.decision]
        texts += [text for item in items for text in (item.text, *item.notes)]
        mentioned = mentioned_points(" ".join(texts))
        lines: dict[str, list[str]] = {"open": []}
        for item in items:
            lines.setdefault(item.purpose, []).append(_as_list_item(item, item.number in mentioned))
        for question in questions_to_user(self.discussion):
            if not question.answer:
                lines["open"].append(list_item(f"Not answered: {unwrapped(question.text)}"))
        return {"context": context} | {purpose: "\n".join(each) for purpose, each in lines.items()}

    def _context(self) -> str:
        discussion = self.discussion
        text = discussion.body(discussion.context)
        if not text and discussion.rounds:
            # What follows the first paragraph there is its writer's own position.
            sections = discussion.rounds[0].sections
            own = next((section for section in sections if section.kind == "context"), None)
            text = discussion.body(own).partition("\n\n")[0]
        asked = discussion.header.title
        if is_question(asked) and not re.search("[?？]", text):
            text = f"{text}\n\n{asked}".strip()
        return unwrapped(with_notes_inline(text, find_notes(text)))

    def _items(self, trail: Trail) -> Iterator[_Item]:
        """Yield what the extract says of one point, which may be nothing."""
        number = trail.point.number
        is_proposal = self.succession.kind[number] != "finding"
        if self.succession.is_outdated(trail):
            if is_proposal:
                yield _Item(number, PROPOSALS, "Later reworded", self._gist(trail.point))
            return
        if trail.is_dropped:
            yield self._dropped(trail)
            return
        objections = list(self._objections(trail))
        if is_proposal and self._is_the_decision(trail.point):
            if objections:
                yield _Item(number, "open", "", "The decision was doubted.", objections)
            return
        if is_proposal:
            yield self._proposed(trail, objections)
        elif trail.is_open:
            yield self._open(trail, objections)
        else:
            yield self._established(trail, objections)
        yield from self._unverified(trail)

    def _is_the_decision(self, point: Point) -> bool:
        """Whether the decision is the point's very text."""
        text = without_closing_evidence(without_label(point.text))
        return wording(text) == wording(self.decision)

    def _proposed(self, trail: Trail, objections: Sequence[str]) -> _Item:
        item = (
            self._open(trail, objections) if trail.is_open else self._established(trail, objections)
        )
        notes = [_HOW_IT_STOOD[trail.standing], *item.notes]
        return item._replace(purpose=PROPOSALS, label="Proposed", notes=notes)

    def _established(self, trail: Trail, objections: Sequence[str]) -> _Item:
        """Make a point into one of the extract's reasons, with its evidence and challenges."""
        point = trail.point
        text = self._claim(point)
        evidence = self._evidence(point)
        needs_evidence = not point.author.is_user and not has_evidence(text)
        if evidence:
            text = _followed_by(text, f"Evidence:{evidence}")
        elif needs_evidence and not self._unchecked_sentences(trail):
            text = _followed_by(text, "(Unverified.)")
        notes = [
            _labelled("After a challenge", self._reason_of(each))
            for each in _end_of_challenge(trail)
        ]
        if reason := self._ruling_reason(trail):
            notes.append(_labelled("Upheld", reason))
        return _Item(point.number, "reasons", "", text, [*notes, *objections])

    def _dropped(self, trail: Trail) -> _Item:
        """Make a withdrawn or rejected point into an alternative, with the reason."""
        point = trail.point
        reason = self._ruling_reason(trail)
        if not reason and (ending := _why_it_was_dropped(trail)):
            reason = self._reason_of(ending)
        notes = [_labelled("Why", reason)] if reason else []
        if trail.is_backed:
            backing = [each for each in trail.supporters if not each.who.is_user]
            notes += [_labelled("Dissent", self._reason_of(each)) for each in backing[-1:]]

        if trail.standing == "rejected":
            label = "Rejected"
        elif self.succession.kind[point.number] == "finding":
            label = "Set aside"
        else:
            label = "Dropped"
        return _Item(point.number, "alternatives", label, self._claim(point), notes)

    def _open(self, trail: Trail, objections: Sequence[str]) -> _Item:
        point = trail.point
        text = self._claim(point)
        evidence = self._evidence(point)
        if evidence.startswith("\n"):  # the list says what the claim is about
            text += evidence
        doubts = [each for each in trail.latest.values() if each.stance in DOUBTS]
        if not objections and doubts:
            objections = [_labelled("Doubt", self._reason_of(doubts[-1]))]
        if not objections:
            text = _followed_by(text, "(Unconfirmed.)")
        return _Item(point.number, "open", "", text, objections)

    def _objections(self, trail: Trail) -> Iterator[str]:
        """Yield the latest challenge that stands; a refutation goes before a doubt."""
        ranked = sorted(trail.challengers, key=lambda each: (each.stance == "refute", each.round))
        for challenge in ranked[-1:]:
            label = "Doubt" if challenge.stance == "hold" else "Objection"
            yield _labelled(label if trail.is_open else "Dissent", self._reason_of(challenge))

    def _unverified(self, trail: Trail) -> Iterator[_Item]:
        """Yield an item on what was not checked. Standing apart from its claim, it names that."""
        if unchecked := self._unchecked_sentences(trail):
            subject = shorten(strip_emphasis(run_on(self._claim(trail.point))), _LONGEST_SUBJECT)
            yield _Item(0, "unverified", f"On “{subject}”", " ".join(unchecked))

    def _unchecked_sentences(self, trail: Trail) -> list[str]:
        """Return the sentences of a point's evidence that say what was not checked."""
        evidence = after_evidence(self._flowing_text(trail.point))
        unchecked = []
        for sentence in sentences(run_on(evidence)):
            rest = re.sub(r"(?i)^\W*unverified\W+(?=presumed)", "", sentence)
            if is_unverified(sentence) and len(rest.split()) > 2:
                unchecked.append(_as_sentence(rest))
        return unchecked

    def _ruling_reason(self, trail: Trail) -> str:
        rulings = [each for each in trail.responses if each.who.is_user]
        if trail.standing not in ("upheld", "rejected") or rulings[-1].reason == BARE_RULING:
            return ""
        return self._reason_of(rulings[-1])

    def _flowing_text(self, statement: Point | Response, text: str | None = None) -> str:
        """Return a statement's text, or `text` from it, unwrapped and with its footnotes inline."""
        notes = find_notes(self.discussion.rounds[statement.round - 1].text)
        return unwrapped(with_notes_inline(statement.text if text is None else text, notes))

    def _claim(self, point: Point) -> str:
        claim = before_evidence(without_label(self._flowing_text(point)))
        return _as_sentence(opening(claim, _MOST_SENTENCES))

    def _gist(self, point: Point) -> str:
        return shorten(run_on(self._claim(point)), _LONGEST_GIST)

    def _evidence(self, point: Point) -> str:
        """Return what was checked for a point, after a space or a line end; or else nothing."""
        evidence = after_evidence(self._flowing_text(point))
        if evidence.startswith("\n"):
            return "\n" + opening(evidence, _MOST_SENTENCES).strip("\n")
        checked = [
            each
            for each in sentences(opening(evidence, _MOST_SENTENCES))
            if not is_unverified(each)
        ]
        text = " ".join(checked)
        return f" {_with_full_stop(text)}" if has_words(text) else ""

    def _reason_of(self, response: Response) -> str:
        """Return a response's reason, with the stance phrase if that says more than a verb."""
        has_plain_verb = response.stance != "mixed" or " " not in response.phrase
        text = response.reason if has_plain_verb and response.reason else response.text
        text = opening(self._flowing_text(response, text), _MOST_SENTENCES)
        if re.match(MARKER, text):  # a list of reasons, with nothing to introduce it
            return "\n".join(" ".join(sentences(line)[:1]) for line in text.split("\n"))
        return _with_full_stop(text)


def answered_questions(discussion: Discussion) -> list[str]:
    """Write a paragraph for each answer of the user's, with the questions that it answers."""
    asked: dict[str, list[str]] = {}
    for question in questions_to_user(discussion):
        if question.answer:
            asked.setdefault(question.answer, []).append(f"“{one_line(question.text)}”")
    paragraphs = []
    for answer, questions in asked.items():
        lead_in = f"Asked {' and '.join(questions)}, the decider answered:"
        gap = "\n\n" if "\n" in answer else " "
        paragraphs.append(f"{lead_in}{gap}{answer}")
    return paragraphs


def _end_of_challenge(trail: Trail) -> list[Response]:
    """Return the author's answer to a challenge that ended, and the challenger's agreement."""
    challenges = [each for each in trail.responses if trail.is_challenge(each)]
    if not challenges or trail.challengers:
        return []
    last = challenges[-1]
    later = [each for each in trail.responses if each.round > last.round]
    defences = [each for each in later if each.who == trail.point.author][-1:]
    agreement = next(each for each in later if each.who == last.who)
    if defences and not _gives_a_reason(agreement):
        return defences
    return [*defences, agreement]


def _why_it_was_dropped(trail: Trail) -> Response | None:
    """Return the response that best says why a point was dropped: a refutation, if any.

    A hold only doubts, so the author's own reason for withdrawing goes before it.
    """
    challenges = [each for each in trail.responses if trail.is_challenge(each)]
    if refutations := [each for each in challenges if each.stance == "refute"]:
        return refutations[-1]
    if trail.withdrawal and _gives_a_reason(trail.withdrawal):
        return trail.withdrawal
    if challenges:
        return challenges[-1]
    return trail.withdrawal


def _gives_a_reason(response: Response) -> bool:
    return len(response.reason.split()) > _LONGEST_BARE_AGREEMENT


def _as_list_item(item: _Item, is_mentioned: bool) -> str:
    label = item.label
    if is_mentioned:
        label = f"{label} (P{item.number})" if label else f"P{item.number}"
    text = _labelled(label, item.text) if label else item.text
    return list_item("\n".join([text, *map(list_item, item.notes)]))


def _labelled(label: str, text: str) -> str:
    gap = "\n" if re.match(rf"{MARKER}|```", text) else " "
    return f"{label}:{gap}{text}"


def _followed_by(text: str, more: str) -> str:
    """Add a sentence to a text. After a list or code, it becomes an item of its own."""
    if "\n" in text:
        return f"{text}\n{list_item(more)}"
    return f"{text} {more}"


def _with_full_stop(text: str) -> str:
    is_finished = re.search(r"[.!?:。！？][*_)\"”]*$", text) or "\n" in text
    return text if is_finished or not text else f"{text}."


def _as_sentence(text: str) -> str:
    """Add a full stop, and capitalise an ordinary first word, but not `dumps()` or `load_all`."""
    if re.match(r"[a-z]+[ ,]", text):
        text = text[0].upper() + text[1:]
    return _with_full_stop(text)
