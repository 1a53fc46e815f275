"""How a folder names its records, and the next free name."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_DATED = re.compile(
    r"((?:19|20)\d\d(-?)(?:0[1-9]|1[0-2])\2(?:0[1-9]|[12]\d|3[01]))([-_]).+(\.md|\.rst)"
)
_NUMBERED = re.compile(r"((?:[A-Za-z]{1,8}[-_]?)?)(\d{1,9})(?:([-_. ]).*)?(\.md|\.rst)")


class Naming(NamedTuple):
    prefix: str = ""
    width: int = 4
    separator: str = "-"  # empty when a name is only its number
    suffix: str = ".md"
    date_format: str = ""  # set when names begin with a date, which is no number

    def name(self, number: int | None, slug: str, today: datetime.date) -> str:
        key = today.strftime(self.date_format) if self.date_format else f"{number:0{self.width}}"
        words = slug.replace("-", "_") if self.separator == "_" else slug
        return f"{self.prefix}{key}{self.separator}{words if self.separator else ''}{self.suffix}"


def is_template(name: str) -> bool:
    form = (
        r"(?:[a-z]*+[-_]?(?:0++|x++|n++)[-_]?)?_?(?:(?:adr|madr|decision|record)[-_])"
        r"?template\.(?:md|rst)"
    )
    return re.fullmatch(form, name.lower()) is not None


def read_name(name: str) -> tuple[Naming, int | None] | None:
    """A record's naming and number; None for any other file."""
    if dated := _DATED.fullmatch(name):
        return Naming("", 0, dated[3], dated[4], dated[2].join(("%Y", "%m", "%d"))), None
    found = _NUMBERED.fullmatch(name)
    return (
        (Naming(found[1], len(found[2]), found[3] or "", found[4]), int(found[2]))
        if found
        else None
    )


def usual(names: Iterable[str]) -> Naming | None:
    """The naming that most of these records have; of two as common, the later one's."""
    read = [found for found in map(read_name, sorted(names)) if found]
    kinds = Counter(naming._replace(width=0) for naming, _ in reversed(read))
    if not kinds:
        return None
    kind = kinds.most_common(1)[0][0]
    return kind._replace(width=min(n.width for n, _ in read if n._replace(width=0) == kind))


def next_number(naming: Naming, names: Iterable[str]) -> int | None:
    if naming.date_format:
        return None
    same = ("", naming.prefix.lower().rstrip("-_"))
    read = (found for found in map(read_name, names) if found)
    return 1 + max(
        (n or 0 for other, n in read if other.prefix.lower().rstrip("-_") in same), default=0
    )
