"""Choosing the reply among the rounds in a paste, and keeping what stood around it.

A chat may *echo* rounds that the file has already, or write the other side's round as well.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.evidence.secrets import mask_secrets
from stage_discuss.hints import command_line
from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.text import join_lines, wording, words
from stage_discuss.prompts.prompt import OPENINGS
from stage_discuss.protocol.anonymous import pseudonyms_for
from stage_discuss.protocol.edits import split_postscript
from stage_discuss.protocol.headings import split_seen_line
from stage_discuss.protocol.ids import has_id
from stage_discuss.protocol.model import Round
from stage_discuss.replies.intake import COPY_THE_ANSWER, attach_hint, prompt_refusal
from stage_discuss.replies.lines import is_structure
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.signer import Signers, heading_of
from stage_discuss.replies.split import ParsedReply, Paste, is_conversation
from stage_discuss.store.snapshot import Snapshot


class Echo(NamedTuple):
    """A round of the paste that repeats one in the file."""

    parsed: ParsedReply
    original: Round


class Choice(NamedTuple):
    parsed: ParsedReply
    remarks: list[str]


class RoundChooser:
    """Compares the rounds of one paste with those of the discussion."""

    def __init__(self, snapshot: Snapshot, text: str, paste: Paste, signers: Signers) -> None:
        self.snapshot = snapshot
        self.discussion = snapshot.discussion
        self.text = text
        self.paste = paste
        self.signers = signers
        self.by_number = {round_.number: round_ for round_ in self.discussion.rounds}

    def choose(self) -> Choice | Round:
        """Choose the new round. If the paste only repeats a round of the file, return that."""
        echoes = []
        new = []
        for parsed in self.paste.rounds:
            if original := self._original_of(parsed):
                echoes.append(Echo(parsed, original))
            else:
                new.append(parsed)
        if not new:
            self._require_a_round(echoes)
            if self._is_plain_repeat(echoes):
                return echoes[-1].original
            self._require_reason_to_repeat(echoes)
            new = [echoes.pop().parsed]

        # A round in a fence is only a sample when a real one stands outside.
        new = [parsed for parsed in new if not parsed.fenced and has_id(parsed.body)] or new
        own = self._last_version_of_expected(new)
        remarks = list(self._remarks_on_echoes(echoes))
        for other in new:
            if other.heading and _is_someone_elses(other, own):
                remarks.append(
                    f"It also wrote Round {other.heading.number} as {other.heading.who}; "
                    "that round belongs to someone else, so it was left out."
                )
        return Choice(own, remarks)

    def _last_version_of_expected(self, new: Sequence[ParsedReply]) -> ParsedReply:
        """Take the round of whoever was asked, or else the first. Refuse two versions of it."""
        headings = [heading_of(parsed) for parsed in new]
        expected = (heading for heading in headings if self.signers.is_expected(heading.who))
        own = next(expected, headings[0])
        versions = [parsed for parsed in new if heading_of(parsed)[:2] == own[:2]]
        wordings = {tuple(words(version.body)) for version in versions}
        if len(wordings) > 1 and not self.paste.has_unmarked_reasoning:
            message = "the reply holds two different versions of its round; keep one"
            raise Refused(message, cause="ambiguous")
        return versions[-1]

    def _original_of(self, parsed: ParsedReply) -> Round | None:
        """Find the round in the file that a round of the paste repeats, if any."""
        heading = heading_of(parsed)
        original = self.by_number.get(heading.number or 0)
        if original is None:
            return None
        pseudonym = pseudonyms_for(self.discussion).get(original.signer)
        signer = self.signers.participant_for(heading.who)
        if heading.who in (original.heading.who, original.signer, pseudonym):
            return original
        if signer:
            return original if signer == original.signer else None
        return original if self._says_the_same(Echo(parsed, original)) else None

    def _says_the_same(self, echo: Echo) -> bool:
        _, echoed = split_seen_line(echo.parsed.body)
        _, stored = split_seen_line(self.discussion.body(echo.original))
        # A prompt shows the round masked, and an anonymous one without its postscript.
        versions = (stored, split_postscript(stored)[0])
        return words(_masked(echoed)) in [words(_masked(version)) for version in versions]

    def _require_a_round(self, echoes: Sequence[Echo]) -> None:
        if any(opening in self.text for opening in OPENINGS):
            raise prompt_refusal()
        if not echoes:
            raise Refused(
                "no round was found in the reply: it has no round heading, point or response",
                cause="no-round",
                advice=self._advice_without_a_round(),
            )

    def _advice_without_a_round(self) -> str:
        if hint := attach_hint(self.snapshot, self.text):
            return hint
        if not is_conversation(self.text):
            return COPY_THE_ANSWER
        recap = command_line(self.snapshot, "handoff", "--recap")
        return f"If that is a chat under way, `{recap}` asks it to put its conclusions as a round."

    def _is_plain_repeat(self, echoes: Sequence[Echo]) -> bool:
        is_anothers_reply = len(echoes) == 1 and self._is_stated_as_anothers(echoes[0])
        return self._says_the_same(echoes[-1]) and not is_anothers_reply

    def _is_stated_as_anothers(self, echo: Echo) -> bool:
        return self.signers.stated not in (None, echo.original.signer)

    def _require_reason_to_repeat(self, echoes: Sequence[Echo]) -> None:
        """Refuse a new text under an old round's heading, unless it is a repair or misnumbered."""
        original = echoes[-1].original
        is_last = original.position == len(self.discussion.rounds)
        is_repair = original is self.snapshot.unsealed and (
            self.signers.asked_for_repair() == [original.signer]
        )
        was_asked = original.signer in self.signers.pending
        is_misnumbered = was_asked or not is_last or self._is_stated_as_anothers(echoes[-1])
        if is_repair or (is_misnumbered and len(echoes) == 1):
            return
        raise Refused(
            f"the reply has no new round, only another version of Round {original.number}, "
            "which is sealed. To replace the last round, "
            f"run `{command_line(self.snapshot, 'undo')}` first.",
            cause="ambiguous",
        )

    def _remarks_on_echoes(self, echoes: Sequence[Echo]) -> Iterator[str]:
        if echoes:
            numbers = ", ".join(str(echo.original.number) for echo in echoes)
            yield f"It echoed Round {numbers}; only the new round was taken."
        for echo in echoes:
            is_stub = len(echo.parsed.body) < 80 and not has_id(echo.parsed.body)  # "[unchanged]"
            if not is_stub and not self._says_the_same(echo):
                yield (
                    f"Warning: its echo of Round {echo.original.number} differs from the file, "
                    "which is unchanged. The model may have answered its own version."
                )

    def text_around(self, own: ParsedReply, removals: Removals) -> Iterator[str]:
        """Yield all that the paste holds besides its round, but for echoes and others' rounds."""
        titles = map(wording, self.paste.titles)
        echoes_the_head = wording(self.discussion.header.title) in titles
        for part in self.paste.parts:
            if isinstance(part, str):
                text = self._drop_echoed_head(part, removals) if echoes_the_head else part
            elif part is own:
                continue
            elif self._original_of(part) or _is_someone_elses(part, own):
                text = self._closing_words(part, removals)
            elif words(part.body) == words(own.body):
                removals.add(part.body, "a repetition of the round")
                continue
            else:  # a sample, or a version that was tried out
                text = part.body
            if text.strip():
                yield text

    def _drop_echoed_head(self, text: str, removals: Removals) -> str:
        """Take out the lines that repeat what stands above the discussion's rounds."""
        head = set(map(wording, _masked(self.discussion.head).split("\n"))) - {""}
        kept = []
        for line in text.split("\n"):
            if wording(_masked(line)) in head:
                removals.add(line, "an echo of the header")
            else:
                kept.append(line)
        return join_lines(kept)

    def _closing_words(self, other: ParsedReply, removals: Removals) -> str:
        """Keep the new paragraphs at the end of a dropped round: they may concern the reply."""
        lines = other.body.split("\n")
        known = wording(_masked(self.discussion.text))
        start = len(lines)
        for block in reversed(read_blocks(lines).blocks):
            text = lines[block.start : block.end]
            if block.kind not in ("paragraph", "rule") or any(map(is_structure, text)):
                break
            if block.kind == "paragraph" and wording(_masked(" ".join(text))) in known:
                break
            start = block.start
        removals.add("\n".join(lines[:start]), "another round")
        return join_lines(lines[start:])


def _is_someone_elses(other: ParsedReply, own: ParsedReply) -> bool:
    signed = heading_of(other).who
    return signed.name != "" and signed != heading_of(own).who


def _masked(text: str) -> str:
    return mask_secrets(text).text
