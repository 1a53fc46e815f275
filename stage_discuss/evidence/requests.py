"""The answers to what a chat asks to see of the repository. Nothing is ever run.

Each kind of request is a case in `answer_requests`, and a line in the template `requests.md`.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from stage_discuss.evidence import search
from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.excerpts import Excerpt, cut_base64, number_lines
from stage_discuss.evidence.request_lines import (
    LineRange,
    PathRequest,
    Request,
    SearchRequest,
    Unread,
    read_requests,
)
from stage_discuss.evidence.view import View
from stage_discuss.markdown.text import first_few, plural, shorten
from stage_discuss.protocol.citations import Citation
from stage_discuss.store.snapshot import Snapshot

_MOST_REQUESTS = 30
_MOST_LINES = 200  # of one Requests section
_MOST_NAMES = 200  # of a folder


class Paths:
    """Finds the files and the folders that a chat's paths mean. The end of a path is enough."""

    def __init__(self, sources: Sources, view: View) -> None:
        self.sources = sources
        self.view = view

    def read(self, lines: Sequence[str]) -> list[Request]:
        return read_requests(lines[:_MOST_LINES], self.is_path)

    def is_path(self, path: str) -> bool:
        return bool(self.files(path) or self.folders(path))

    def is_tracked(self, path: str) -> bool:
        return any(map(self.view.is_listed, self.files(path))) or bool(self.folders(path))

    def files(self, path: str) -> list[str]:
        """List the files that a path may mean; untracked ones only if no tracked one fits."""
        if path.endswith("/"):
            return []
        path = posixpath.normpath(self.sources.relative_to_root(path))
        matches = [name for name in self.sources.matches(path) if f"/{name}".endswith(f"/{path}")]
        tracked = [name for name in matches if self.view.is_listed(name)]
        return [path] if path in tracked else tracked or matches[:1]

    def folders(self, path: str) -> list[str]:
        """List the folders that a path may mean. Each ends in a slash, but the top one is empty."""
        folder = posixpath.normpath(self.sources.relative_to_root(path))
        if folder in (".", "/"):
            return [""]
        same_name = self._folders_by_name.get(posixpath.basename(folder), set())
        if folder in same_name:
            return [f"{folder}/"]
        return sorted(f"{name}/" for name in same_name if name.endswith(f"/{folder}"))

    @cached_property
    def _folders_by_name(self) -> dict[str, set[str]]:
        by_name = defaultdict(set)
        for folder in {name.rpartition("/")[0] for name in self.view.names}:
            while folder:
                parent, _, name = folder.rpartition("/")
                by_name[name].add(folder)
                folder = parent
        return by_name


def paths_of(snapshot: Snapshot, view: View | None = None) -> Paths:
    return Paths(Sources(snapshot.workspace, snapshot.path), view or View(snapshot.workspace))


class AnswerBuilder:
    """Collects what a prompt says to some requests, within a number of characters."""

    def __init__(self, paths: Paths, room: int) -> None:
        self.paths = paths
        self.view = paths.view
        self.room = room
        self.listings: list[Excerpt] = []  # of folders and searches
        self.shown: dict[str, set[int]] = defaultdict(set)  # line numbers, by file
        self.unanswered: list[str] = []  # each with why, and how to narrow it
        self.named: list[str] = []  # the files that were asked for by name
        self._lines: dict[str, list[str]] = {}

    @property
    def excerpts(self) -> list[Excerpt]:
        """Return the listings, then each file's lines, once and in order."""
        excerpts = list(self.listings)
        for name, numbers in self.shown.items():
            self.view.note_sent(self.view.read(name), numbers)
            lines = self._masked_lines(name)
            runs: list[list[int]] = []
            for number in sorted(numbers):
                if runs and runs[-1][-1] == number - 1:
                    runs[-1].append(number)
                else:
                    runs.append([number])
            texts = [number_lines(lines[run[0] - 1 : run[-1]], run[0]) for run in runs]
            ranges = ",".join(str(Citation("", run[0], run[-1]))[1:] for run in runs)
            title = name if len(numbers) == len(lines) else f"{name}:{ranges}"
            excerpts.append(Excerpt(title, "\n…\n".join(texts)))
        return excerpts

    def _masked_lines(self, name: str) -> list[str]:
        """Read a file as a prompt may show it."""
        if name not in self._lines:
            self._lines[name] = cut_base64(self.view.lines(name))
        return self._lines[name]

    def _size(self, name: str, numbers: Iterable[int]) -> int:
        lines = self._masked_lines(name)
        new = set(numbers).difference(self.shown.get(name, ()))
        return sum(len(lines[number - 1]) + 6 for number in new)

    def refuse(self, request: str, why: str) -> None:
        self.unanswered.append(f"{shorten(request, 120)}: {why}")

    def add_path(self, request: PathRequest, room: int) -> None:
        """Answer a request for a file, some lines of one, or a folder."""
        files = self.paths.files(request.path)
        meanings = files or self.paths.folders(request.path)
        if not meanings:
            self._refuse_missing(request.path)
        elif len(meanings) > 1:
            kind = "files" if files else "folders"
            self.refuse(request.path, f"several {kind} have that name: {first_few(meanings, 10)}")
        elif not files:
            self._add_folder(meanings[0], room)
        elif reason := self.view.why_not_shown(files[0]):
            self.refuse(request.path, f"it is not shown, since {reason}")
        elif not self.view.lines(files[0]):
            self.refuse(request.path, "it is empty")
        else:
            reserved = self.room - room
            for lines in request.ranges or [(1, len(self.view.lines(files[0])))]:
                self._add_lines(files[0], lines, self.room - reserved)

    def _refuse_missing(self, path: str) -> None:
        why = "git tracks no such file or folder"
        namesakes = list(filter(self.view.is_listed, self.paths.files(posixpath.basename(path))))
        if namesakes:
            why += f". It has {first_few(namesakes, 5)}"
        else:
            why += ". List its folder, or use `search:` if it is a name in the code"
        self.refuse(path, self.view.problem or why)

    def _add_lines(self, name: str, lines: LineRange, room: int) -> None:
        count = len(self._masked_lines(name))
        numbers = range(max(lines[0], 1), min(lines[1], count) + 1)
        size = self._size(name, numbers)
        title = name if lines == (1, count) else str(Citation(name, *lines))
        if not numbers:
            self.refuse(title, f"{name} has only {plural(count, 'line')}")
        elif size > room:
            fewer = Citation(name, numbers[0], numbers[len(numbers) // 4])
            self.refuse(
                title,
                f"its {plural(len(numbers), 'line')} take {size:,} characters, and {room:,} are "
                f"left. Ask for fewer lines, as in {fewer}",
            )
        else:
            self.room -= size
            self.shown[name].update(numbers)
            self.named.append(name)

    def _add_folder(self, prefix: str, room: int) -> None:
        """List the names in a folder, with sizes."""
        entries = self.view.list_folder(prefix)
        lines = []
        for name, size, reason in entries[:_MOST_NAMES]:
            if name.endswith("/"):
                lines.append(f"{name} ({plural(size, 'file')})")
            else:
                lines.append(f"{name} ({f'not shown: {reason}' if reason else f'{size:,} bytes'})")
        if len(entries) > _MOST_NAMES:
            lines.append(f"… and {len(entries) - _MOST_NAMES:,} more. Search for a name.")
        self._add_listing(prefix or "./", lines, room)

    def _add_listing(self, title: str, lines: Sequence[str], room: int) -> None:
        text = "\n".join(lines)
        if len(text) > room:
            self.refuse(title, "there is no room left for it. Ask again")
        else:
            self.room -= len(text)
            self.listings.append(Excerpt(title, text))

    def add_search(self, request: SearchRequest, room: int) -> None:
        """Answer a search. If its path does not name one file or folder, search everywhere."""
        within = ""
        if request.within:
            files = list(filter(self.view.is_listed, self.paths.files(request.within)))
            meanings = files or self.paths.folders(request.within)
            if len(meanings) == 1:
                within = meanings[0]
            else:
                why = "it names no single tracked file or folder, so every file was searched"
                self.refuse(f"in {request.within}", why)
        title = f"search: {shorten(request.texts[0], 120)}{f' in {within}' if within else ''}"
        if self.view.problem:
            self.refuse(title, self.view.problem)
        elif room < search.FEWEST_CHARACTERS:
            self.refuse(title, "there is no room left for it. Ask again")
        else:
            answer = search.answer_search(self.view, request.texts, within, room)
            self._add_listing(title, [answer], self.room)


def answer_requests(requests: Sequence[Request], paths: Paths, room: int) -> AnswerBuilder:
    """Answer from the files that git tracks. Paths go first, but leave room for the searches."""
    answers = AnswerBuilder(paths, room)
    taken = requests[:_MOST_REQUESTS]
    searches = [request for request in taken if isinstance(request, SearchRequest)]
    reserved = min(len(searches) * search.MOST_CHARACTERS, room // 4)
    for request in taken:
        match request:
            case PathRequest():
                answers.add_path(request, answers.room - reserved)
            case Unread(text):
                answers.refuse(text, "it names no tracked path. Give one, or `search:` and a text")
    for done, request in enumerate(searches):
        share = max(answers.room // (len(searches) - done), search.FEWEST_CHARACTERS)
        answers.add_search(request, min(share, answers.room, search.MOST_CHARACTERS))
    if len(requests) > _MOST_REQUESTS:
        answers.unanswered.append(f"Only the first {_MOST_REQUESTS} requests were read. Ask again")
    return answers
