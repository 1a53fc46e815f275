"""Rules about the header."""

from collections.abc import Iterator

from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.header import STATUSES, Header, status_word
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.rule import Fault, TextRule

_REQUIRED_LINES = {
    "status": "- Status: open",
    "participants": "- Participants: Name (host)",
    "settle criterion": "- Settle criterion: user confirmation",
}


class HeaderRule(TextRule):
    """The title or a required header line is missing, or the status is unknown.

    Bad:
        - Status: pending
    Good:
        - Status: open
    """

    name = "header"
    level = "error"
    waivable = False
    blocks_file = True

    def check(self, context: RuleContext) -> Iterator[Fault]:
        yield from self._missing_lines(context.discussion.header)
        yield from self._wrong_statuses(context.discussion.header)

    def _missing_lines(self, header: Header) -> Iterator[Fault]:
        missing = {}
        if not header.title:
            missing["title"] = "# Topic"
        for key, sample in _REQUIRED_LINES.items():
            if not header.all(key):
                missing[key] = sample
        if missing:
            problem = f"The header has no {' and no '.join(missing)} line."
            samples = ", ".join(f"`{sample}`" for sample in missing.values())
            yield Fault(header.title_line or 0, problem, f"Add {samples} at the top.")

    def _wrong_statuses(self, header: Header) -> Iterator[Fault]:
        for field in header.all("status"):
            status = status_word(field.value)
            if status not in STATUSES:
                problem = f"The status {shorten(field.value, 40)!r} is unknown."
                yield Fault(field.start, problem, "Use open, settled or closed.")
            elif header.status in STATUSES and status != header.status:
                problem = f"The status is given twice, as {header.status} and {status}."
                yield Fault(field.start, problem, "Keep one of the lines.")
