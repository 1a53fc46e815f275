"""What a point claims, as opposed to the evidence that it gives."""

import re

from stage_discuss.markdown.lists import MARKER
from stage_discuss.markdown.paragraphs import sentence_ends
from stage_discuss.markdown.text import DASHES, has_words

_EVIDENCE_LABEL = r"(?<=[\s(])[*_]*+[Ee]vidence[*_]*+[:：]"
_DANGLING = " \t\n(" + DASHES.replace("\\", "")
_LIST_ITEM = rf"\n[ \t]*+{MARKER}"
_LONGEST_SUMMARY = 1000
_SHORTEST_SENTENCE = 13  # characters; `No.` and `Bug!` only lead into the next one


def summary(text: str) -> str:
    """The first sentence of a claim. One that opens a list comes with that list."""
    claim = before_evidence(text[:_LONGEST_SUMMARY])
    next_block = re.search(rf"{_LIST_ITEM}|\n\n|\n[ \t]*+(?:```|~~~)", claim)
    paragraph = claim[: next_block.start()] if next_block else claim
    for end in sentence_ends(paragraph):
        if end >= _SHORTEST_SENTENCE:
            return paragraph[:end]
    opens_what_follows = paragraph.rstrip("*_ ").endswith((":", "：")) or not has_words(paragraph)
    if opens_what_follows:
        return claim
    return paragraph.rstrip(_DANGLING)


def before_evidence(text: str) -> str:
    """The text up to `evidence:`, without the dash before that."""
    label = re.search(_EVIDENCE_LABEL, text)
    if label is None:
        return text
    claim = text[: label.start()].rstrip(_DANGLING)
    return claim if has_words(claim) else text


def without_closing_evidence(text: str) -> str:
    """The text up to `evidence:`, or all of it when list items or paragraphs follow that."""
    claim = before_evidence(text)
    if re.search(rf"{_LIST_ITEM}|\n\n", text[len(claim) :].lstrip()):
        return text
    return claim


def after_evidence(text: str) -> str:
    """The text after `evidence:`; empty when there is no such label."""
    label = re.search(_EVIDENCE_LABEL, text)
    if label is None or before_evidence(text) == text:
        return ""
    evidence = text[label.end() :].lstrip("*_").lstrip(" ")
    is_in_parentheses = text[label.start() - 1] == "("
    return re.sub(r"\)(?=\.?$)", "", evidence) if is_in_parentheses else evidence
