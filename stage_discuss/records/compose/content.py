"""What a record is called and what it says, as Markdown for one folder; and its transcript.

The record must stand without the discussion.
"""

import datetime
import re
from functools import cached_property
from pathlib import Path

from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.lists import run_on
from stage_discuss.markdown.paragraphs import unwrapped, wrapped
from stage_discuss.markdown.text import strip_emphasis
from stage_discuss.protocol import filenames
from stage_discuss.protocol.claims import summary
from stage_discuss.records.compose import sources
from stage_discuss.records.compose.extract import (
    PROPOSALS,
    PROPOSALS_HEADING,
    Extract,
    answered_questions,
)
from stage_discuss.records.compose.outline import parts_of_outline
from stage_discuss.records.compose.prose import Prose, inline
from stage_discuss.records.compose.sources import with_footnotes_inline
from stage_discuss.records.plan import Marker, Request, relative
from stage_discuss.records.read.markup import MARKDOWN, MDX
from stage_discuss.records.read.naming import is_question
from stage_discuss.store.acting import current_user
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

_OWN_WIDTH = 80  # of the lines that we compose; markdownlint's default
_LONGEST_TITLE = 70
_FEWEST_TITLE_WORDS = 3
_UNBREAKABLE = "\ue000"  # stands for a space while a line is wrapped


class Content:
    """The facts and texts of a record made from an outline or an extract, before its layout."""

    def __init__(self, snapshot: Snapshot, request: Request, prose: Prose, suffix: str) -> None:
        self.snapshot = snapshot
        self.request = request
        self.prose = prose
        self.suffix = suffix
        names = Names(snapshot, request)
        self.title = names.title
        self.choice = names.choice
        self.summary = names.summary
        self.status = request.status
        self.date = datetime.date.today()
        self.decider = current_user(snapshot.workspace).name
        self.models = [str(who) for who in sources.models(snapshot.discussion)]
        self.applies_to = sources.applies_to(snapshot, request)
        self.marker = Marker.of(snapshot, request)
        self.transcript: Path | None = None

    def parts(self, language: str = "en") -> dict[str, str]:
        """Return the text for each purpose that has any."""
        snapshot = self.snapshot
        if self.request.outline:
            raw = parts_of_outline(self.request.outline, snapshot.discussion, language)
        else:
            raw = {purpose: text for purpose, text in self._extract.items() if purpose != PROPOSALS}
        answers = answered_questions(snapshot.discussion) if self.request.with_answers else []
        raw["context"] = "\n\n".join(filter(None, [raw.get("context"), *answers]))
        parts = {purpose: self._block(text) for purpose, text in raw.items() if text}
        return parts | {"decision": "\n\n".join(filter(None, [self.decision, self._steps()]))}

    def _steps(self) -> str:
        """Return what the outline has below the statement that the user's own decision replaces."""
        draft = self.request.outline
        if draft is None or self.request.is_drafted_decision:
            return ""
        steps = draft.below_decision(self.request.decision)
        return self._block(unwrapped(steps)) if steps else ""

    @cached_property
    def other_sections(self) -> dict[str, str]:
        """What goes under further headings: an outline's own, or an extract's proposals."""
        if self.request.outline:
            sections = self.request.outline.others
        else:
            sections = {PROPOSALS_HEADING: self._extract.get(PROPOSALS, "")}
        return {title: self._block(text) for title, text in sections.items() if text}

    @cached_property
    def _extract(self) -> dict[str, str]:
        return Extract(self.snapshot.discussion, self.request.decision).parts()

    def _block(self, text: str) -> str:
        return self.prose.block(sources.with_citations_checked(self.snapshot, text))

    @property
    def decision(self) -> str:
        """The decision, word for word. The user's own keeps its line breaks."""
        bases = (Path.cwd(), *self.prose.bases)
        width = self.prose.width if self.request.is_drafted_decision else 0
        return self.prose._replace(bases=bases, width=width).block(self.request.decision)

    @property
    def applies_to_list(self) -> str:
        paths = (f"`{path.replace('`', '')}`" for path in self.applies_to)
        return inline(", ".join(paths))

    def footer(self, *, applies_to: bool = True, with_label: bool = True) -> str:
        """Write the files that the record bears on, and the line that says where it came from."""
        source = self._source()
        lines = [f"Source: {source[0].lower()}{source[1:]}" if with_label else source]
        if applies_to and self.applies_to:
            lines.insert(0, f"Applies to: {self.applies_to_list}")
        return wrapped("\n\n".join(lines), _OWN_WIDTH).replace(_UNBREAKABLE, " ")

    def _source(self) -> str:
        line = sources.source_line(self.snapshot, self.status, _unbroken)
        line = re.sub(r"at commit (\w+)", rf"at commit{_UNBREAKABLE}`\1`", line)
        if self.transcript:
            line += f". See the {link('transcript', relative(self.transcript, self.prose.folder))}"
        return f"{line}."

    @property
    def marker_comment(self) -> str:
        """The marker as a comment in Markdown or MDX. reStructuredText is converted afterwards."""
        markup = MDX if self.suffix == ".mdx" else MARKDOWN
        return markup.comment(str(self.marker))


def _unbroken(name: str) -> str:
    return inline(name).replace(" ", _UNBREAKABLE)


class Names:
    """What a record is called. That does not depend on where it goes."""

    def __init__(self, snapshot: Snapshot, request: Request) -> None:
        self.asked = snapshot.discussion.header.title
        self.topic = filenames.topic_of(snapshot.path.name)
        first_sentence = summary(unwrapped(request.decision))
        self.summary = strip_emphasis(run_on(first_sentence))
        self.opens_a_list = "\n" in first_sentence
        drafted = request.outline.title if request.outline else ""
        self.given = request.title or ("" if is_question(drafted) else drafted)

    @property
    def title(self) -> str:
        """The record's title: the one that was given, or else one that is no question."""
        if self.given:
            return self.given
        if self.asked and not is_question(self.asked):
            return self.asked
        return self._short_decision() or self._topic_as_title()

    @property
    def choice(self) -> str:
        """The words for MADR's `Chosen option`: a given title, a short decision, or the title."""
        return self.given or self._short_decision() or self.title

    @property
    def slug(self) -> str:
        """The words of the file's name."""
        is_named_by_question = is_question(self.asked) and self._is_topic_the_title()
        if self.given or is_named_by_question:
            return filenames.slug(self.title)
        return filenames.slug(self.topic)

    def _is_topic_the_title(self) -> bool:
        return filenames.slug(self.asked).startswith(self.topic)

    def _short_decision(self) -> str:
        """Return the decision's first sentence or first clause, if that can serve as a title."""
        if self.opens_a_list:
            return ""
        sentence = self.summary.rstrip(".。!")
        clause = re.split(r"[,;:] | [—–] |[，；：]", sentence)[0]
        is_condition = re.match(r"(?i)(?:if|when|unless|for|after|before|since|as)\b", clause)
        for text in (sentence, "" if is_condition else clause):
            says_enough = len(text.split()) >= _FEWEST_TITLE_WORDS or not text.isascii()
            if says_enough and len(text) <= _LONGEST_TITLE and not is_question(text):
                return text[0].upper() + text[1:]
        return ""

    def _topic_as_title(self) -> str:
        if self.asked and self._is_topic_the_title():
            return f"Decision on: {self.asked.strip('¿?？ ')}"
        return self.topic.replace("-", " ").capitalize()


def transcript_text(snapshot: Snapshot, folder: Path) -> str:
    """Return the whole discussion, made safe to keep beside a record in `folder`."""
    return prose_for(snapshot, folder).safe(with_footnotes_inline(snapshot.discussion)) + "\n"


def prose_for(snapshot: Snapshot, folder: Path, bullet: str = "-", width: int = 0) -> Prose:
    """Make the `Prose` that moves a discussion's text into `folder`."""
    root = snapshot.workspace.root
    bases = (snapshot.path.parent, component_of(snapshot.path), root, Path.cwd(), folder)
    return Prose(folder, root, bases, bullet, width)
