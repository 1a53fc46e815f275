"""How a folder names and titles its records: reading a name or a title, and making the next."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.records.read.document import ASCIIDOC_SUFFIXES, WRITABLE_SUFFIXES
from stage_discuss.records.read.fields import ISO_DATE

SUFFIXES = (*WRITABLE_SUFFIXES, *ASCIIDOC_SUFFIXES)
INDEX_STEMS = ("readme", "index", "_index", "toc", "log", "summary")

# The names of files.
_INNER_STEMS = ("readme", "index", "adr", "decision")  # of a record that has a folder to itself
_DATED_NAME = lazy_pattern(
    r"(?P<prefix>(?:[A-Za-z]{1,12}[-_])?)(?:19|20)\d\d(?P<gap>-?)(?:0[1-9]|1[0-2])(?P=gap)"
    r"(?:0[1-9]|[12]\d|3[01])(?P<separator>[-_]).+"
)
_NUMBERED_NAME = lazy_pattern(
    # A prefix of several words needs a padded number, or `move-to-python-3` would have one.
    r"(?P<prefix>(?:[A-Za-z]{1,12}[-_]?)??|(?:[A-Za-z]{1,12}[-_]){2,4}(?=\d{3}))"
    r"(?P<number>\d{1,9})(?:(?P<separator>[-_. ]).*)?"
)
_TEMPLATE_NAME = lazy_pattern(
    r"(?:[a-z_-]*?(?:0++|x++|n++)[-_]?)?[_.]?(?:(?:adr|madr|decision|record)[-_])*template"
)

# The parts of a title.
_TITLE_NUMBER = lazy_pattern(
    r"(?P<prefix>\[?(?:[^\W\d_]{1,12}[-_ #]{0,2}){0,3}?)"
    r"(?P<number>\d{1,9}+|NUMBER|N{2,}+|X{2,}+|[{<\[]++ ?(?i:number|num|id|n++|x++) ?[}>\]]++)"
    r"(?P<gap>\]?(?:[.:)]? [-–—·|] |[.:)] ++|：| ))(?=\S)"
)
_LEADING_DATE = lazy_pattern(
    rf"(?P<prefix>[\[(]?){ISO_DATE.pattern}(?P<gap>[\])]?:?(?: [-–—·|])? ++)"
)
_TRAILING_DATE = lazy_pattern(rf"(?P<gap> (?:[-–—·|] |[(\[])){ISO_DATE.pattern}(?P<end>[)\]]?)$")
_LEADING_WORDS = lazy_pattern(r"[^{}]{2,40}?(?:: | [-–—] )")


class Naming(NamedTuple):
    """The pattern of a record's file name."""

    prefix: str = ""
    width: int = 4  # 0 when names have no number
    separator: str = "-"  # empty when a name is only its number
    suffix: str = ".md"
    date_format: str = ""  # set when names begin with a date, which is no number
    inner_stem: str = ""  # set when each record is a folder; the name of the file in it

    def name(self, number: int | None, slug: str, today: datetime.date) -> str:
        """Return the path of a new record, from its folder."""
        if self.separator == "_":
            slug = slug.replace("-", "_")
        if self.date_format:
            stem = f"{self.prefix}{today.strftime(self.date_format)}{self.separator}{slug}"
        elif not self.width:
            stem = slug
        elif self.separator:
            stem = f"{self.prefix}{number:0{self.width}}{self.separator}{slug}"
        else:
            stem = f"{self.prefix}{number:0{self.width}}"
        if self.inner_stem:
            return f"{stem}/{self.inner_stem}{self.suffix}"
        return stem + self.suffix


class RecordFile(NamedTuple):
    """A record's file, with what its name tells."""

    path: Path
    naming: Naming
    number: int | None = None

    @property
    def stem(self) -> str:
        """The record's name: that of its folder if it has one to itself, else its file's."""
        return self.path.parent.name if self.naming.inner_stem else self.path.stem

    @property
    def folder(self) -> Path:
        """The folder of records that it is in."""
        return self.path.parent.parent if self.naming.inner_stem else self.path.parent

    @property
    def has_key(self) -> bool:
        """Whether its name has a number or a date."""
        return bool(self.number is not None or self.naming.date_format)

    @property
    def age(self) -> tuple[int, str]:
        """A key that sorts the oldest record first."""
        return self.number or 0, self.stem

    def has_stem_in(self, text: str) -> bool:
        """Whether a text has its name, also URL-encoded, other than as part of a longer name."""
        spellings = "|".join(map(re.escape, (self.stem, quote(self.stem))))
        return re.search(rf"(?<![\w-])(?:{spellings})(?![\w-])", text) is not None


def read_name(path: Path) -> RecordFile | None:
    """Read a file's name as a record's. Return None for an index or a file of another kind."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        return None
    if path.stem.lower() in _INNER_STEMS:
        record = _read_stem(path, path.parent.name, Naming(suffix=suffix, inner_stem=path.stem))
        is_a_year = re.fullmatch(r"(?:19|20)\d\d", path.parent.name)
        if record.has_key and (record.naming.separator or not is_a_year):
            return record
    if path.stem.lower() in INDEX_STEMS:
        return None
    return _read_stem(path, path.stem, Naming(suffix=suffix))


def _read_stem(path: Path, stem: str, naming: Naming) -> RecordFile:
    if dated := _DATED_NAME.fullmatch(stem):
        date_format = dated["gap"].join(("%Y", "%m", "%d"))
        naming = naming._replace(prefix=dated["prefix"], separator=dated["separator"], width=0)
        return RecordFile(path, naming._replace(date_format=date_format))
    if found := _NUMBERED_NAME.fullmatch(stem):
        naming = naming._replace(prefix=found["prefix"], separator=found["separator"] or "")
        return RecordFile(path, naming._replace(width=len(found["number"])), int(found["number"]))
    separator = "_" if "_" in stem and "-" not in stem else "-"
    return RecordFile(path, naming._replace(width=0, separator=separator))


def is_template(path: PurePath) -> bool:
    return _TEMPLATE_NAME.fullmatch(path.stem.lower()) is not None


def usual_naming(records: Iterable[RecordFile]) -> Naming | None:
    """Return the naming that most of these have; of two as common, the later one's."""
    namings = [record.naming for record in sorted(records, key=lambda record: record.age)]
    if not namings:
        return None
    kind = Counter(map(_without_width, reversed(namings))).most_common(1)[0][0]
    return kind._replace(width=min(each.width for each in namings if _without_width(each) == kind))


def _without_width(naming: Naming) -> Naming:
    return naming._replace(width=min(naming.width, 1))


def numbers_in_series(naming: Naming, paths: Iterable[Path]) -> set[int]:
    """Return the numbers of the files that are named with the same prefix, or with none."""
    same_series = ("", _bare_prefix(naming.prefix))
    records = [record for record in map(read_name, paths) if record]
    numbers = (each.number for each in records if _bare_prefix(each.naming.prefix) in same_series)
    return {number for number in numbers if number is not None}


def _bare_prefix(prefix: str) -> str:
    return prefix.lower().rstrip("-_")


class TitleForm(NamedTuple):
    """What stands around the words of a title, such as a number or a date."""

    pattern: str = "{title}"  # for `str.format`, with `number` and `date` too
    width: int = 1

    @property
    def has_key(self) -> bool:
        """Whether the form has a number or a date."""
        return "{number}" in self.pattern or "{date}" in self.pattern

    def filled(self, title: str, number: int | None, date: datetime.date) -> str:
        """Put a title into this form. It stays bare if the form needs a number and has none."""
        if number is None and "{number}" in self.pattern:
            return title
        return self.pattern.format(title=title, number=f"{number or 0:0{self.width}}", date=date)


class _ReadTitle(NamedTuple):
    form: TitleForm
    words: str
    number: int | None = None


def read_title(title: str, own_number: int | None = None) -> _ReadTitle:
    """Split a title into its form, its words and its number.

    With `own_number`, which is the file's, no other number counts as the title's.
    """
    before = ""
    after = ""
    if dated := _LEADING_DATE.match(title):
        before = f"{dated['prefix']}{{date}}{dated['gap']}"
        title = title[dated.end() :]

    number = None
    width = 1
    found = _TITLE_NUMBER.match(title)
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
    return _ReadTitle(TitleForm(f"{before}{{title}}{after}", width), title, number)


def _is_own_number(digits: str, own_number: int | None) -> bool:
    return own_number is None or (digits.isdigit() and int(digits) == own_number)


def usual_title_form(titles: Sequence[_ReadTitle]) -> TitleForm:
    """Return the form that most titles have; of two as common, the later one's."""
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


def is_question(title: str) -> bool:
    return re.search(r"[?？]\W*$|^¿", title) is not None
