"""The line that opens or closes a code fence. `blocks.outline` says which lines are code."""

from stage_discuss.markdown.patterns import lazy_pattern

# The groups are the indent, the marks and the info string.
FENCE = lazy_pattern(r"([ \t]*+)(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")


def fence_marks(line: str) -> str:
    """The backticks or tildes of a fence line; empty for any other line."""
    found = FENCE.match(line)
    return found[2] if found else ""


def closes_fence(opening_marks: str, line: str) -> bool:
    found = FENCE.match(line)
    if not found or found[3].strip():
        return False
    return found[2].startswith(opening_marks)
