"""What was taken out of a reply and why, and the check that nothing else was."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from stage_discuss.markdown.text import first_few, has_words, shorten, words

_FORMATTING = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z~]|&#x20;|&nbsp;|&#xA0;")
_SHOWN_CHARACTERS = 70
_SHOWN_SPANS = 3  # for each reason


class Removal(NamedTuple):
    text: str
    reason: str  # empty for structure that is written anew, such as a heading


class Removals:
    """The spans that were taken out of a reply, starting with those of any `others`."""

    def __init__(self, *others: "Removals") -> None:
        self.spans: list[Removal] = [span for other in others for span in other.spans]

    def add(self, text: str, reason: str) -> None:
        if has_words(text):
            self.spans.append(Removal(text, reason))

    def add_structure(self, text: str) -> None:
        """Note text that is written anew, and so needs no remark."""
        self.add(text, "")

    def remarks(self) -> Iterator[str]:
        """Tell the user each reason for a removal, with the first few spans that it removed."""
        by_reason: dict[str, list[str]] = {}
        for text, reason in self.spans:
            if reason:
                by_reason.setdefault(reason, []).append(shorten(text, _SHOWN_CHARACTERS))
        for reason, texts in by_reason.items():
            distinct = list(map(repr, dict.fromkeys(texts)))
            yield f"Removed {reason}: {first_few(distinct, _SHOWN_SPANS)}"

    def lost_words(self, reply: str, kept: str) -> list[str]:
        """List the words of a reply that are neither in what is kept nor in a removed span."""
        remaining = _words(" ".join([kept, *(span.text for span in self.spans)]))
        counts = Counter(remaining)
        missing = Counter(_words(reply)) - counts
        if not missing:
            return []
        # Joining a wrapped path, or taking a mark out of a word, moves the borders between words.
        letters_lost = Counter("".join(_words(reply))) - Counter("".join(remaining))
        run_together = "".join(remaining)
        lost = []
        for word in missing:
            if letters_lost or word not in run_together or (word in counts and len(word) > 3):
                lost.append(word)
        return lost


def _words(text: str) -> list[str]:
    return words(_FORMATTING.sub(" ", text))
