"""Finding points in nearly the same words, without comparing every pair."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence

from stage_discuss.protocol.model import Point

_ALIKE = 0.75  # the share of their words that two claims have in common
_CANDIDATES = 10  # for each word; this keeps the time linear


def claim_words(text: str) -> frozenset[str]:
    """The words of a claim. Chinese and Japanese have no spaces, so their characters count."""
    claim = text[:1000].casefold().partition("evidence:")[0]
    # The second form is slow to compile.
    form = r"[a-z0-9]+" if claim.replace("—", "").isascii() else r"[぀-鿿]|[^\W_぀-鿿]+"
    return frozenset(re.findall(form, claim)) - {"a", "an", "the"}


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def restatements(points: Sequence[Point], new: Container[int]) -> Iterator[tuple[Point, Point]]:
    """Each of the `new` points that restates an earlier one, with that one."""
    if not any(point.number in new for point in points):
        return
    claims = [claim_words(point.text) for point in points]
    frequency = Counter(word for claim in claims for word in claim)
    index: dict[str, list[int]] = {}
    for at, (point, claim) in enumerate(zip(points, claims, strict=True)):
        # Two claims this alike must share one of the rarest few words of each.
        rarest = sorted(sorted(claim), key=frequency.__getitem__)
        rarest = rarest[: min(int(len(claim) * (1 - _ALIKE)) + 2, 6)]
        if point.number in new and len(claim) >= 3:
            candidates = sorted({n for word in rarest for n in index.get(word, [])[-_CANDIDATES:]})
            twin = next((n for n in candidates if overlap(claim, claims[n]) >= _ALIKE), None)
            if twin is not None:
                yield point, points[twin]
        for word in rarest:
            index.setdefault(word, []).append(at)
