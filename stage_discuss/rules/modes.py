"""Rules about what a discussion's mode requires."""

from collections.abc import Iterator

from stage_discuss.markdown.text import has_words
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.parse.sections import section_name
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.rule import Fault, TextRule


class MissingSection(TextRule):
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

    name = "missing-section"
    level = "error"

    def check(self, context: RuleContext) -> Iterator[Fault]:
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
    """Its text may stand in the heading itself, as in `### Verdict: merge it`."""
    wanted = section_name(name)
    for section in round_.sections:
        title = section_name(section.title)
        if title != wanted and not title.startswith((f"{wanted} ", f"{wanted}:")):
            continue
        if ":" in section.title.rstrip(":*") or has_words(discussion.body(section)):
            return True
    return False
