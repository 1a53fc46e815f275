"""Facts about a record's place, as the drafting chat sees them. It draws the conclusions itself."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from stage_discuss.evidence.excerpts import Excerpt
from stage_discuss.markdown.text import first_few, plural, shorten
from stage_discuss.records.markup import SUFFIXES, strip_our_comments
from stage_discuss.records.names import TRANSCRIPTS, read_name
from stage_discuss.records.place import taken_numbers
from stage_discuss.records.record import Record, mention_pattern
from stage_discuss.records.shown import show_record
from stage_discuss.records.target import YAML_SUFFIXES, Target
from stage_discuss.store import git

_MOST_NAMES = 40
_MOST_FOLDERS = 15
_SAMPLE_COUNT = 2
_SHORTEST_SAMPLE = 500  # characters; a shorter record may be a mere redirect
_LONGEST_SAMPLE = 12_000  # characters
_LONGEST_DOCUMENT = 45_000  # characters
_LINES_OF_A_HEAD = 25
_LAST_RECORDS = 5  # whose mentions in other files are shown
_LINES_AROUND = 3  # each mention
_LONGEST_MENTIONS = 3_000  # characters, of one file
_MOST_MENTIONING_FILES = 12


class PlaceFacts:
    """Shows the files around a place through the view, each text once."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.view = target.view
        self.sizes: dict[str, int] = {}  # of what was shown, by its location
        self.warnings: list[str] = []
        self._shown_whole: set[str] = set()  # files and sections
        self._shown_lines: dict[str, set[int]] = defaultdict(set)  # of the files that were cut

    def show(self, record: Record | None, longest: int = _LONGEST_SAMPLE) -> Excerpt | None:
        """Show a record or a file; None if the prompt has it already."""
        if record is None or self.has(record):
            return None
        shown = show_record(self.view, record)
        if shown is None:
            return Excerpt(
                record.name, f"[Not shown, since {self.view.why_not_shown(record.name)}.]"
            )
        text = shown.text
        if len(text) > longest:
            text, numbers = _head_headings_and_tail(shown, longest)
            self._shown_lines[record.name] |= numbers
        else:
            self._shown_whole.add(record.location)
        if record in self.target.records and record not in self._to_edit:
            text = strip_our_comments(text)  # or the chat would copy them
        self.sizes[record.location] = len(text)
        return Excerpt(record.location, text)

    def show_all(self, records: Iterable[Record], longest: int = _LONGEST_SAMPLE) -> list[Excerpt]:
        return [shown for record in records if (shown := self.show(record, longest))]

    def show_document(self, document: Record | None) -> Excerpt | None:
        if document and len(document.text) > _LONGEST_DOCUMENT:
            self.warnings.append(
                f"{document.name} has over {_LONGEST_DOCUMENT:,} characters, so the prompt has its "
                "head, headings and tail. The chat may ask for the rest"
            )
        return self.show(document, _LONGEST_DOCUMENT)

    def has(self, record: Record) -> bool:
        if record.within and self._shown_lines[record.name] >= set(range(record.start, record.end)):
            return True
        return not self._shown_whole.isdisjoint([record.name, record.location])

    @property
    def _to_edit(self) -> list[Record]:
        return [*self.target.to_supersede("accepted"), *self.target.amended]

    def newest_records(self) -> list[Record]:
        records = self.target.records
        long_enough = [record for record in records if len(record.text) >= _SHORTEST_SAMPLE]
        return (long_enough or records)[-_SAMPLE_COUNT:]

    def head_of_a_superseded_record(self) -> Excerpt | None:
        superseded = [record for record in self.target.records if record.status == "superseded"]
        shown = show_record(self.view, superseded[-1]) if superseded else None
        if shown is None or self.has(superseded[-1]):
            return None
        lines = strip_our_comments(shown.text).split("\n")
        text = _with_gaps(lines, range(_LINES_OF_A_HEAD))
        self.sizes[shown.location] = len(text)
        return Excerpt(shown.location, text)

    def names(self) -> list[str]:
        """List the folder's last names, each with its size and any title."""
        prefix = _as_prefix(self.target.place.name)
        records = [record for record in self.target.records if record.name.startswith(prefix)]
        record_names = {record.name for record in records}
        others = [
            f"{prefix}{entry.name} ({entry.size:,} bytes)"
            for entry in self.view.list_folder(prefix)
            if not entry.name.endswith("/") and prefix + entry.name not in record_names
        ]
        lines = [self._describe(record) for record in records[-_MOST_NAMES:]]
        if len(records) > _MOST_NAMES:
            lines.insert(0, f"({plural(len(records) - _MOST_NAMES, 'older record')} left out)")
        if others and prefix:
            lines.append(f"Other files there: {first_few(others, _MOST_FOLDERS)}")
        return lines

    def _describe(self, record: Record) -> str:
        shown = show_record(self.view, record, is_sent=False)
        if shown is None:
            return f"{record.name} (not shown)"
        return (
            f"{shown.location} ({len(shown.source.encode()):,} bytes): {shorten(shown.title, 200)}"
        )

    def folders(self) -> list[str]:
        """List the folders of documents in the place and beside it, with their last names."""
        place = self.target.place.name
        parents = (place, posixpath.dirname(place) or ".")
        names_by_folder = defaultdict(list)
        for name in filter(None, map(read_name, self.view.names)):
            is_near = (posixpath.dirname(name.folder) or ".") in parents
            if is_near and name.folder not in (place, "."):
                names_by_folder[name.folder].append(name)
        lines = []
        numbered_first = sorted(names_by_folder.items(), key=lambda item: not item[1][-1].key)
        for folder, names in numbered_first[:_MOST_FOLDERS]:
            last = sorted(names, key=lambda name: name.age)[-3:]
            listed = ", ".join(name.path.removeprefix(f"{folder}/") for name in last)
            lines.append(f"{folder}/ ({plural(len(names), 'document')}), the last: {listed}")
        if left_out := numbered_first[_MOST_FOLDERS:]:
            lines.append(f"({plural(len(left_out), 'more folder')} left out)")
        return lines

    def highest_number(self) -> str:
        """Say which is the highest number in use, and where; empty if names have none."""
        target = self.target
        like = read_name(target.records[-1].name if target.records else "0000-first.md")
        if like is None or like.number is None:
            return ""
        taken = taken_numbers(target.snapshot, target.catalogue, target.place, like)
        return f"{max(taken)}, {target.where_used(taken[max(taken)])}" if taken else ""

    def mentions(self) -> tuple[list[Excerpt], list[str]]:
        """Show other files' lines that name the last records, and name the files without room."""
        target = self.target
        named = [*target.records[-_LAST_RECORDS:], *self._to_edit]
        pattern = mention_pattern(named)
        found = {}
        for name in self._files_that_may_name(named):
            numbers = _matching_lines(self.view.lines(name), pattern)
            if numbers:
                found[name] = sorted({*numbers, *self._lines_that_name_the_place(name)})
        may_be_edited = (*SUFFIXES, *YAML_SUFFIXES)
        names = sorted(
            found, key=lambda name: (not name.endswith(may_be_edited), -len(found[name]))
        )
        excerpts = [self._lines_of(name, found[name]) for name in names[:_MOST_MENTIONING_FILES]]
        return excerpts, names[_MOST_MENTIONING_FILES:]

    def _files_that_may_name(self, records: Sequence[Record]) -> Iterator[str]:
        workspace = self.target.snapshot.workspace
        stems = [record.stem.partition(" ")[0] for record in records if not record.is_row]
        if not stems:
            return
        names = git.files_containing(workspace.root, stems) if workspace.is_git else self.view.names
        own = {record.name for record in self.target.records if not record.within}
        for name in names:
            is_kept_by_tool = self.target.place.kind == "harness" and "/.stage/" in f"/{name}"
            is_ours = name in own or f"/{TRANSCRIPTS}/" in f"/{name}" or is_kept_by_tool
            if not is_ours and name not in self._shown_whole:
                yield name

    def rules_at_the_top(self) -> list[Excerpt]:
        """Show the lines that name the place, unless the prompt has that file already."""
        return [
            self._lines_of(name, numbers)
            for name in self.view.names
            if name not in self.sizes and (numbers := self._lines_that_name_the_place(name))
        ]

    def _lines_that_name_the_place(self, name: str) -> list[int]:
        """Find them in the top README or CONTRIBUTING; any other file has none."""
        place = self.target.place.name
        is_guide = re.fullmatch(r"(?i)(?:readme|(?:\.github/)?contributing)(?:\.\w+)?", name)
        if not is_guide or place == ".":
            return []
        pattern = re.compile(rf"(?<![\w-]){re.escape(place)}(?![\w-])")
        return _matching_lines(self.view.lines(name), pattern)

    def _lines_of(self, name: str, matches: Sequence[int]) -> Excerpt:
        """Show a short file whole, and of another the last matches that fit, among their lines."""
        passage = self.view.read(name)
        lines = [shorten(line, 500) if len(line) > 500 else line for line in passage.lines]
        numbers = set(range(len(lines)))
        if sum(map(len, lines)) > _LONGEST_MENTIONS:
            numbers = set()
            for match in reversed(matches):
                around = range(
                    max(match - _LINES_AROUND, 0), min(match + _LINES_AROUND + 1, len(lines))
                )
                numbers.update(around)
                if sum(len(lines[number]) for number in numbers) > _LONGEST_MENTIONS:
                    break
        self.view.note_sent(passage, {number + 1 for number in numbers})
        text = _with_gaps(lines, numbers)
        self.sizes[name] = self.sizes.get(name, 0) + len(text)
        return Excerpt(name, text)


def _as_prefix(folder: str) -> str:
    return "" if folder == "." else f"{folder}/"


def _matching_lines(lines: Sequence[str], pattern: re.Pattern[str]) -> list[int]:
    return [number for number, line in enumerate(lines) if pattern.search(line)]


def _head_headings_and_tail(record: Record, room: int) -> tuple[str, set[int]]:
    """Cut a long text to its beginning, its end and its headings. Also return the kept lines."""
    first = record.start if record.within else 0
    lines = record.written_lines[first : record.end]
    numbers = {heading.start - first for heading in record.headings[: room // 200]}
    for order, share in ((range(len(lines)), room // 2), (range(len(lines))[::-1], room // 4)):
        for number in order:
            share -= len(lines[number]) + 1
            if share < 0:
                break
            numbers.add(number)
    return _with_gaps(lines, numbers, first), {first + number for number in numbers}


def _with_gaps(lines: Sequence[str], shown: Collection[int], first: int = 0) -> str:
    """Join the lines that are shown, and name the lines of the file in each gap."""
    parts = []
    for is_shown, group in groupby(range(len(lines)), key=lambda number: number in shown):
        numbers = list(group)
        if is_shown:
            parts += [lines[number] for number in numbers]
        else:
            parts.append(f"[… lines {first + numbers[0] + 1}-{first + numbers[-1] + 1} left out …]")
    return "\n".join(parts)
