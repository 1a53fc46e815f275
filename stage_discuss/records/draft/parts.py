"""A checked draft as the parts of a record."""

from stage_discuss.markdown.footnotes import find_notes, with_notes_inline
from stage_discuss.markdown.paragraphs import unwrapped
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.records.draft.read import Draft, Statement, joined
from stage_discuss.records.vocabulary import PARTS, unconfirmed_note


def parts_of_draft(draft: Draft, discussion: Discussion, language: str) -> dict[str, str]:
    parts = {}
    for role in PARTS:
        statements = [_with_sources(statement, discussion) for statement in draft.under(role)]
        if role == "reasons":
            statements = _with_unconfirmed_marked(statements, discussion, language)
        parts[role] = unwrapped(joined(statements))
    return parts


def _with_sources(statement: Statement, discussion: Discussion) -> Statement:
    """A footnote that was copied from a point gets its address from that point's round."""
    text = statement.text
    for number in statement.points:
        round_ = discussion.rounds[discussion.points[number].round - 1]
        text = with_notes_inline(text, find_notes(round_.text))
    return statement._replace(text=text)


def _with_unconfirmed_marked(
    statements: list[Statement], discussion: Discussion, language: str
) -> list[Statement]:
    def is_unconfirmed(statement: Statement) -> bool:
        return any(discussion.trails[number].is_open for number in statement.points)

    note = unconfirmed_note(language)
    if len(statements) > 1 and all(map(is_unconfirmed, statements)):
        return [*statements, statements[-1]._replace(text=note, kind="paragraph")]
    marked = []
    for statement in statements:
        if is_unconfirmed(statement):
            ends_in_a_block = statement.text.endswith(("```", "~~~", "|"))
            gap = "\n\n" if ends_in_a_block else " "
            statement = statement._replace(text=f"{statement.text}{gap}({note})")
        marked.append(statement)
    return marked
