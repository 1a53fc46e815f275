"""The date in a round's heading."""

import datetime
import re

from stage_discuss.markdown.text import DASHES

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NUMERIC = rf"\d{{1,4}} ?[{DASHES}/.年년] ?\d\d? ?[{DASHES}/.月월] ?\d{{1,4}}[日일]?"
_TIME = r"[ T]\d\d?:\d\d(?::\d\d)?(?: ?Z| UTC)?"
_MONTH_FIRST = r"[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
_DAY_FIRST = r"\d\d?(?:st|nd|rd|th)? [a-z]{3,9}\.?,? \d{4}"
_PLACEHOLDER = r"y{4}.mm.dd"

# Whatever is meant as a date, whether or not it can be read. Match it without regard to case.
DATE = rf"{_NUMERIC}(?:{_TIME})?|{_MONTH_FIRST}|{_DAY_FIRST}|{_PLACEHOLDER}"


def read_date(text: str) -> datetime.date | None:
    """None unless the date is real and has one meaning. `01/02/2026` has two."""
    numbers = _year_month_day(text)
    if len(numbers) < 3 or numbers[0] < 1000:
        return None
    try:
        return datetime.date(*numbers[:3])
    except ValueError:
        return None


def _year_month_day(text: str) -> list[int]:
    numbers = [int(part) for part in re.findall(r"\d{1,9}", text)]
    month = re.search(r"[a-z]{3}", text.lower())
    if month and month[0] in _MONTHS and len(numbers) == 2:
        day, year = numbers
        return [year, _MONTHS.index(month[0]) + 1, day]

    has_year_last = len(numbers) == 3 and numbers[2] >= 1000
    if not has_year_last:
        return numbers
    lower, higher = sorted(numbers[:2])
    if higher > 12 or lower == higher:
        return [numbers[2], lower, higher]
    return []
