"""Where the sentences of a text end."""

import re
from collections.abc import Iterator

from stage_discuss.markdown.lists import MARKER

_SENTENCE_END = re.compile(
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
