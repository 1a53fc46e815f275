"""What a chat asks to see of the repository, and the answers. Nothing is ever run.

    ### Requests
    - src/auth.py
    - src/client.py:440-560
    - src/transports/
    - search: build_redirect

Each kind of request is a branch of `answer_requests`, and a line in the template `requests.md`.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from pathlib import PurePosixPath

from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.excerpts import Excerpt, cut_base64, number_lines
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.blocks import fence_marks
from stage_discuss.markdown.lists import strip_marker
from stage_discuss.markdown.marks import unescape
from stage_discuss.markdown.text import DASHES, plural, shorten
from stage_discuss.protocol.citations import Citation, requests_section
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.entries import says_nothing
from stage_discuss.protocol.model import Round
from stage_discuss.store import git

_MOST_REQUESTS = 30
_MOST_NAMES = 200  # of a folder
_MOST_FILES_FOUND = 20
_MOST_LINE_NUMBERS = 5  # that are listed for each of them
_ROOM_FOR_A_SEARCH = 12_000  # characters
_LINES_AROUND = (10, 3)  # a match; the first that fits
_LONGEST_LINE = 240  # characters, of what a search shows

_SEARCH = r"(?i)[*`]*search[*`]* ?[:：]\**\s*(?P<text>.*)"
_PATH = rf"""(?x)(?P<path> .+? )
    (?: (?: :\ ?L? | \#L ) (?P<first>\d{{1,9}}) (?: \ ?[{DASHES}]\ ?L? (?P<last>\d{{1,9}}) )? )?
    """
_TESTS = r"(?i)(?:^|[/_.-])(?:tests?|specs?|__tests__|testdata|fixtures)[/_.-]"
_DOCUMENTS = (".md", ".mdx", ".rst", ".adoc", ".txt", ".po", ".lock")


def read_requests(lines: Iterable[str]) -> list[str]:
    """The requests under a Requests heading, each without its bullet."""
    items = (
        unescape(strip_marker(line.strip())).strip() for line in lines if not fence_marks(line)
    )
    return list(dict.fromkeys(each for each in items if each == "./" or not says_nothing(each)))


def requests_in(discussion: Discussion, round_: Round) -> list[str]:
    section = requests_section(round_.sections)
    return read_requests(discussion.lines[section.start + 1 : section.end]) if section else []


class Answers:
    """Collects what a prompt says to some requests, within a number of characters."""

    def __init__(self, sources: Sources, masker: Masker, room: int) -> None:
        self.sources = sources
        self.masker = masker
        self.room = room
        self.listings: list[Excerpt] = []  # of folders and searches
        self.shown: dict[str, set[int]] = defaultdict(set)  # line numbers, by file
        self.unanswered: list[str] = []  # each with why, and how to narrow it
        self.untracked: list[str] = []  # the files that `git add` would let in
        self.named: list[str] = []  # the files that were asked for by name
        self._shortened: dict[tuple[str, int], str] = {}  # long lines that only a search shows
        self._lines: dict[str, list[str]] = {}

    @property
    def excerpts(self) -> list[Excerpt]:
        """The listings, then each file's lines, once and in order."""
        excerpts = list(self.listings)
        for name, numbers in self.shown.items():
            self._mask(name, shown=numbers)  # so that the user hears of the secrets in them
            lines = self._masked_lines(name)
            runs: list[list[int]] = []
            for number in sorted(numbers):
                if runs and runs[-1][-1] == number - 1:
                    runs[-1].append(number)
                else:
                    runs.append([number])
            texts = [
                number_lines([self._shortened.get((name, at), lines[at - 1]) for at in run], run[0])
                for run in runs
            ]
            ranges = ",".join(str(Citation("", run[0], run[-1]))[1:] for run in runs)
            title = name if len(numbers) == len(lines) else f"{name}:{ranges}"
            excerpts.append(Excerpt(title, "\n…\n".join(texts)))
        return excerpts

    def _masked_lines(self, name: str) -> list[str]:
        """A file as a prompt may show it."""
        if name not in self._lines:
            self._lines[name] = cut_base64(self._mask(name, shown=()).split("\n"))
        return self._lines[name]

    def _mask(self, name: str, shown: Container[int]) -> str:
        return self.masker.mask("\n".join(self.sources.lines(name) or []), name, shown=shown)

    def _size(self, name: str, numbers: Iterable[int], longest: int | None = None) -> int:
        lines = self._masked_lines(name)
        new = set(numbers).difference(self.shown.get(name, ()))
        return sum(len(lines[number - 1][:longest]) + 6 for number in new)

    def _refuse(self, request: str, why: str) -> None:
        self.unanswered.append(f"{shorten(request, 120)}: {why}")

    def add_path(self, request: str, room: int) -> None:
        """Answer a request for a file, some lines of one, or a folder. A remark may follow it."""
        plain = re.sub(r"^\[([^\[\]]++)\]\([^()]*+\)", r"\1", request).replace("\\", "/")
        quoted = re.match(r"\**[`\"“']([^`\"”']++)[`\"”'](:[\d-]++)?", plain)
        first_word = plain.split()[0].strip("*").rstrip(",;:")
        spellings = [quoted[1] + (quoted[2] or "")] if quoted else [plain, first_word]
        spellings.append(re.sub(r"\*\*(\w+)\*\*", r"__\1__", plain.split()[0]))  # `**init**.py`
        for spelling in spellings:
            found = re.fullmatch(_PATH, spelling)
            if found and (self._add_file(found, room) or self._add_folder(found["path"], room)):
                return
        if not quoted and " " in plain and not re.search(r"\w[./]\w|/$", first_word):
            self._refuse(request, "that is no request. Give a path, or `search:` and a text")
        else:
            self._refuse(request, "git tracks no such file or folder. Search, or list its folder")

    def _add_file(self, request: re.Match[str], room: int) -> bool:
        """False when the path means no file."""
        path = request["path"]
        matches = [
            name for name in self.sources.matches(path) if name.endswith(posixpath.basename(path))
        ]
        tracked = [name for name in matches if name in self.sources.workspace.shareable_files]
        if not matches or path.endswith("/"):
            return False
        if path in tracked:
            tracked = [path]
        if len(tracked) > 1:
            self._refuse(request[0], f"several files have that name: {', '.join(tracked[:10])}")
        elif not tracked:
            self.untracked += matches[:1]
            self._refuse(request[0], "git does not track it, so only the user can share it")
        elif not self.sources.lines(tracked[0]):
            self._refuse(request[0], "it is empty, binary, very large, or a symlink")
        else:
            self._add_lines(request, tracked[0], room)
        return True

    def _add_lines(self, request: re.Match[str], name: str, room: int) -> None:
        count = len(self._masked_lines(name))
        first, last = sorted(
            [int(request["first"] or 1), int(request["last"] or request["first"] or count)]
        )
        numbers = range(max(first, 1), min(last, count) + 1)
        size = self._size(name, numbers)
        if not numbers:
            self._refuse(request[0], f"{name} has only {plural(count, 'line')}")
        elif size > room:
            fewer = Citation(name, numbers[0], numbers[len(numbers) // 4])
            self._refuse(
                request[0],
                f"its {plural(len(numbers), 'line')} take {size:,} characters, and {room:,} are "
                f"left. Ask for fewer lines, as in {fewer}",
            )
        else:
            self.room -= size
            self.shown[name].update(numbers)
            self.named.append(name)

    def _add_folder(self, path: str, room: int) -> bool:
        """List the names in a folder, with sizes. False when the path means no folder."""
        workspace = self.sources.workspace
        folder = posixpath.normpath(self.sources.inside(path))
        tracked = workspace.shareable_files
        prefix = "" if folder in (".", "/") else f"{folder}/"
        if not any(name.startswith(prefix) for name in tracked):
            ends = {name[: name.find(f"/{prefix}") + 1] for name in tracked if f"/{prefix}" in name}
            if len(ends) != 1:
                return False
            prefix = ends.pop() + prefix
        inside = (name.removeprefix(prefix) for name in tracked if name.startswith(prefix))
        counts = Counter("".join(name.partition("/")[:2]) for name in inside)
        lines = []
        for name in sorted(counts, key=lambda name: (not name.endswith("/"), name))[:_MOST_NAMES]:
            file = workspace.root / prefix / name
            if name.endswith("/"):
                lines.append(f"{name} ({plural(counts[name], 'file')})")
            elif file.is_file():
                lines.append(f"{name} ({file.lstat().st_size:,} bytes)")
        if len(counts) > _MOST_NAMES:
            lines.append(f"… and {len(counts) - _MOST_NAMES:,} more. Search for a name.")
        self._add_listing(prefix or "./", lines, room)
        return True

    def _add_listing(self, title: str, lines: Sequence[str], room: int) -> None:
        text = "\n".join(lines)
        if len(text) > room:
            self._refuse(title, "there is no room left for it. Ask again")
        else:
            self.room -= len(text)
            self.listings.append(Excerpt(title, text))

    def add_search(self, text: str, room: int) -> None:
        """List the files that hold a fixed text, in any case, and show the lines around it."""
        title = f"search: {shorten(text, 120)}"
        workspace = self.sources.workspace
        counts = dict.fromkeys(workspace.shareable_files, 0)
        if workspace.is_git:
            counts = git.count_matches(workspace.root, text)
        candidates = sorted(
            workspace.shareable_files.intersection(counts),
            key=lambda name: (_rank(name), -counts[name], name),
        )
        # Git only finds candidates. What is masked must not be found, or it could be spelled out.
        found: dict[str, list[int]] = {}
        lines = []
        for name in candidates:
            numbered = enumerate(self._masked_lines(name), 1)
            numbers = [number for number, line in numbered if text.lower() in line.lower()]
            if numbers and len(found) == _MOST_FILES_FOUND:
                lines.append("… and more files. Search for a longer text.")
                break
            if numbers:
                found[name] = numbers
                first = ", ".join(map(str, numbers[:_MOST_LINE_NUMBERS]))
                more = ", …" if len(numbers) > _MOST_LINE_NUMBERS else ""
                lines.append(f"{name}: {plural(len(numbers), 'line')} ({first}{more})")
        if not found:
            self._refuse(
                title, "no tracked file has that text. It is no pattern; try a shorter one"
            )
            return

        best = min(map(_rank, found))
        found = {name: numbers for name, numbers in found.items() if _rank(name) == best}
        room_for_lines = room - sum(map(len, lines))
        if not any(self._show_matches(text, found, each, room_for_lines) for each in _LINES_AROUND):
            lines.append("There are too many to show. Ask for lines, or search for a longer text.")
        self._add_listing(title, lines, self.room)

    def _show_matches(self, text: str, found: dict[str, list[int]], around: int, room: int) -> bool:
        """Show so many lines around every match, if they all fit."""
        wanted = {}
        for name, numbers in found.items():
            count = len(self._masked_lines(name))
            ranges = (range(max(at - around, 1), min(at + around, count) + 1) for at in numbers)
            wanted[name] = set().union(*ranges).difference(self.shown.get(name, ()))
        size = sum(self._size(name, numbers, _LONGEST_LINE) for name, numbers in wanted.items())
        if size > room:
            return False
        self.room -= size
        for name, new in wanted.items():
            self.shown[name].update(new)
            for number in new:
                line = self._masked_lines(name)[number - 1]
                if len(line) > _LONGEST_LINE:
                    start = max(line.lower().find(text.lower()) - _LONGEST_LINE // 2, 0)
                    part = line[start : start + _LONGEST_LINE]
                    self._shortened[name, number] = f"{'…' if start else ''}{part}…"
        return True


def answer_requests(
    requests: Sequence[str], sources: Sources, masker: Masker, room: int
) -> Answers:
    """Answer from the files that git tracks. Paths go first, but leave room for the searches."""
    answers = Answers(sources, masker, room)
    searches = []
    paths = []
    for request in requests[:_MOST_REQUESTS]:
        if search := re.fullmatch(_SEARCH, request):
            quoted = re.match(r"`([^`]++)`|[\"“](.+)[\"”]$", search["text"])
            searches.append(
                quoted[quoted.lastindex or 0] if quoted else search["text"].removesuffix("`")
            )
        else:
            paths.append(request)

    reserved = min(len(searches) * _ROOM_FOR_A_SEARCH // 2, room // 2)
    for request in paths:
        answers.add_path(request, answers.room - reserved)
    searches = [text for text in searches if text.strip()]
    for done, text in enumerate(searches):
        answers.add_search(text, min(answers.room // (len(searches) - done), _ROOM_FOR_A_SEARCH))
    if len(requests) > _MOST_REQUESTS:
        answers.unanswered.append(f"Only the first {_MOST_REQUESTS} requests were read. Ask again")
    return answers


def _rank(name: str) -> int:
    """Code is 0, a test 1, and a document 2."""
    path = PurePosixPath(name.lower())
    if path.suffix in _DOCUMENTS or path.name in ("changelog", "changes", "news", "readme"):
        return 2
    return 1 if re.search(_TESTS, name) or re.search(r"Tests?\.\w+$", name) else 0
