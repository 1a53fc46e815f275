"""Finding points in nearly the same words, without comparing every pair."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from stage_discuss.protocol.model import Point

_ALIKE = 0.75  # the share of their words that two claims have in common
_FEWEST_WORDS = 3
_MOST_INDEXED_WORDS = 6  # of one claim
_MOST_CANDIDATES = 10  # for each word; this keeps the time linear


class Restatement(NamedTuple):
    """A point, and the earlier one that it repeats."""

    point: Point
    earlier: Point


def find_restatements(points: Sequence[Point], checked: Container[int]) -> Iterator[Restatement]:
    """Find those of the `checked` points that say what an earlier point says."""
    if not any(point.number in checked for point in points):
        return
    claims = [claim_words(point.text) for point in points]
    frequency = Counter(chain.from_iterable(claims))
    checked_words: set[str] = set()
    for point, claim in zip(points, claims, strict=True):
        if point.number in checked:
            checked_words |= claim
    claims_with: dict[str, list[int]] = {}  # from a word to indexes into `claims`

    for index, claim in enumerate(claims):
        if len(claim & checked_words) < _ALIKE * len(claim):
            continue
        rarest = _rarest_words(claim, frequency)
        if points[index].number in checked and len(claim) >= _FEWEST_WORDS:
            candidates: set[int] = set()
            for word in rarest:
                candidates.update(claims_with.get(word, [])[-_MOST_CANDIDATES:])
            for candidate in sorted(candidates):
                if overlap(claim, claims[candidate]) >= _ALIKE:
                    yield Restatement(points[index], points[candidate])
                    break
        for word in rarest:
            claims_with.setdefault(word, []).append(index)


def _rarest_words(claim: frozenset[str], frequency: Counter[str]) -> list[str]:
    """Pick the words to index a claim by. Two claims that are alike must share one of them."""
    count = min(int(len(claim) * (1 - _ALIKE)) + 2, _MOST_INDEXED_WORDS)
    return sorted(sorted(claim), key=frequency.__getitem__)[:count]


def claim_words(text: str) -> frozenset[str]:
    """Split a claim into words. Chinese and Japanese have no spaces, so characters count."""
    claim = text[:1000].casefold().partition("evidence:")[0]
    if claim.replace("—", "").isascii():
        words = re.findall(r"[a-z0-9]+", claim)  # the general pattern is slow to compile
    else:
        words = re.findall(r"[぀-鿿]|[^\W_぀-鿿]+", claim)
    return frozenset(words) - {"a", "an", "the"}


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """Compute the share of all their words that two claims have in common, from 0 to 1."""
    return len(one & other) / (len(one | other) or 1)
