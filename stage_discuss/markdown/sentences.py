"""Where the sentences of a text end."""

import re
from collections.abc import Iterator

from stage_discuss.markdown.lists import MARKER
from stage_discuss.markdown.patterns import lazy_pattern

_SENTENCE_END = lazy_pattern(
    # A full stop in code, in a list's number or in an abbreviation ends nothing.
    rf"(?P<skip>`[^`]{{0,500}}+`|^[ \t]*+{MARKER}|(?<=[:;] )\d\d?\. |\b(?:e\.g|i\.e|vs|cf)\.)"
    r"|[.!?][*_)\"”]*+(?=\s++[^\sa-z]|\s*+\Z)"
    r"|[。！？]",
    re.MULTILINE,
)


def sentence_ends(text: str) -> Iterator[int]:
    """The index past each sentence that ends in a punctuation mark."""
    for found in _SENTENCE_END.finditer(text):
        if not found["skip"]:
            yield found.end()


def sentences(text: str) -> list[str]:
    starts = [0, *sentence_ends(text)]
    parts = (
        text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)
    )
    return [part for part in parts if part]


def opening(text: str, count: int) -> str:
    """The first sentences of an unwrapped text, with the list or the code that they open."""
    if re.match(rf"\s*+{MARKER}", text):
        return text.strip("\n").split("\n\n")[0]
    first, _, rest = text.partition("\n")
    ends = list(sentence_ends(first))
    if len(ends) >= count and first[ends[count - 1] :].strip():
        return first[: ends[count - 1]]
    following = rest.strip("\n").split("\n\n")[0]
    opens_a_list = re.match(rf"[ \t]*+{MARKER}", following)
    opens_code = first.endswith(":") and re.match("```|~~~", following)
    if opens_a_list or opens_code:
        return f"{first}\n{following}"
    return first
