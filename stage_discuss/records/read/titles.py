"""How records write their titles: `12. Title`, `ADR-012: Title`, `2026-03-02 — Title`."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.records.read.fields import ISO_DATE

_NUMBER = lazy_pattern(
    r"(?P<prefix>\[?(?:[^\W\d_]{1,12}[-_ #]{0,2}){0,3}?)"
    r"(?P<number>\d{1,9}+|NUMBER|N{2,}+|X{2,}+|[{<\[]++ ?(?i:number|num|id|n++|x++) ?[}>\]]++)"
    r"(?P<gap>\]?(?:[.:)]? [-–—·|] |[.:)] ++|：| ))(?=\S)"
)
_LEADING_DATE = lazy_pattern(
    rf"(?P<prefix>[\[(]?){ISO_DATE.pattern}(?P<gap>[\])]?:?(?: [-–—·|])? ++)"
)
_TRAILING_DATE = lazy_pattern(rf"(?P<gap> (?:[-–—·|] |[(\[])){ISO_DATE.pattern}(?P<end>[)\]]?)$")
_LEADING_WORDS = lazy_pattern(r"[^{}]{2,40}?(?:: | [-–—] )")


class TitleForm(NamedTuple):
    pattern: str = "{title}"  # for `str.format`, with `number` and `date` too
    width: int = 1

    @property
    def has_key(self) -> bool:
        return "{number}" in self.pattern or "{date}" in self.pattern

    def filled(self, title: str, number: int | None, date: datetime.date) -> str:
        if number is None and "{number}" in self.pattern:
            return title
        return self.pattern.format(title=title, number=f"{number or 0:0{self.width}}", date=date)


class ReadTitle(NamedTuple):
    form: TitleForm
    words: str
    number: int | None = None


def is_question(title: str) -> bool:
    return re.search(r"[?？]\W*$|^¿", title) is not None


def read_title(title: str, own_number: int | None = None) -> ReadTitle:
    """When the file has a number, only that counts as the title's."""
    before = ""
    after = ""
    if dated := _LEADING_DATE.match(title):
        before = f"{dated['prefix']}{{date}}{dated['gap']}"
        title = title[dated.end() :]

    number = None
    width = 1
    found = _NUMBER.match(title)
    if found and _is_own_number(found["number"], own_number):
        digits = found["number"]
        number = int(digits) if digits.isdigit() else None
        width = len(digits) if re.fullmatch(r"0\d+|N{2,}|X{2,}", digits) else 1
        before += f"{found['prefix']}{{number}}{found['gap']}"
        title = title[found.end() :]
        if dated := _LEADING_DATE.match(title):
            before += f"{dated['prefix']}{{date}}{dated['gap']}"
            title = title[dated.end() :]

    if dated := _TRAILING_DATE.search(title):
        after = f"{dated['gap']}{{date}}{dated['end']}"
        title = title[: dated.start()]
    return ReadTitle(TitleForm(f"{before}{{title}}{after}", width), title, number)


def _is_own_number(digits: str, own_number: int | None) -> bool:
    return own_number is None or (digits.isdigit() and int(digits) == own_number)


def usual_title_form(titles: Sequence[ReadTitle]) -> TitleForm:
    """The form that most titles have; of two as common, the later one's."""
    if not titles:
        return TitleForm()
    keyed = [title.form for title in titles if title.form.has_key]
    if len(keyed) * 2 >= len(titles):
        pattern = Counter(form.pattern for form in reversed(keyed)).most_common(1)[0][0]
        return TitleForm(pattern, max(form.width for form in keyed if form.pattern == pattern))

    openings = Counter(found[0] for each in titles if (found := _LEADING_WORDS.match(each.words)))
    for opening, count in openings.most_common(1):
        if count > 1 and count * 2 > len(titles):
            return TitleForm(f"{opening}{{title}}")
    return TitleForm()
