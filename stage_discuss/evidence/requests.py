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
from collections import defaultdict
from collections.abc import Iterable, Sequence

from stage_discuss.evidence import search
from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.excerpts import Excerpt, cut_base64, number_lines
from stage_discuss.evidence.view import View
from stage_discuss.markdown.blocks import fence_marks
from stage_discuss.markdown.lists import strip_marker
from stage_discuss.markdown.marks import unescape
from stage_discuss.markdown.text import DASHES, plural, shorten
from stage_discuss.protocol.citations import Citation, requests_section
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.entries import says_nothing
from stage_discuss.protocol.model import Round

_MOST_REQUESTS = 30
_MOST_NAMES = 200  # of a folder

_SEARCH = r"(?i)[*`]*search[*`]* ?[:：]\**\s*(?P<text>.*)"
_PATH = rf"""(?x)(?P<path> .+? )
    (?: (?: :\ ?L? | \#L ) (?P<first>\d{{1,9}}) (?: \ ?[{DASHES}]\ ?L? (?P<last>\d{{1,9}}) )? )?
    """


def read_requests(lines: Iterable[str]) -> list[str]:
    """Read the requests under a Requests heading, each without its bullet."""
    items = (
        unescape(strip_marker(line.strip())).strip() for line in lines if not fence_marks(line)
    )
    return list(dict.fromkeys(item for item in items if item == "./" or not says_nothing(item)))


def requests_in(discussion: Discussion, round_: Round) -> list[str]:
    section = requests_section(round_.sections)
    return read_requests(discussion.lines[section.start + 1 : section.end]) if section else []


class AnswerBuilder:
    """Collects what a prompt says to some requests, within a number of characters."""

    def __init__(self, sources: Sources, view: View, room: int) -> None:
        self.sources = sources
        self.view = view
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
            missing = "git tracks no such file or folder. Search, or list its folder"
            self._refuse(request, self.view.problem or missing)

    def _add_file(self, request: re.Match[str], room: int) -> bool:
        """False when the path means no file."""
        path = request["path"]
        matches = [
            name for name in self.sources.matches(path) if name.endswith(posixpath.basename(path))
        ]
        tracked = [name for name in matches if self.view.is_listed(name)]
        if not matches or path.endswith("/"):
            return False
        if path in tracked:
            tracked = [path]
        if len(tracked) > 1:
            self._refuse(request[0], f"several files have that name: {', '.join(tracked[:10])}")
        elif reason := self.view.why_not_shown((tracked or matches)[0]):
            self._refuse(request[0], f"it is not shown, since {reason}")
        elif not self.view.lines(tracked[0]):
            self._refuse(request[0], "it is empty")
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
        folder = posixpath.normpath(self.sources.relative_to_root(path))
        tracked = self.view.names
        prefix = "" if folder in (".", "/") else f"{folder}/"
        if not any(name.startswith(prefix) for name in tracked):
            ends = {name[: name.find(f"/{prefix}") + 1] for name in tracked if f"/{prefix}" in name}
            if len(ends) != 1:
                return False
            prefix = ends.pop() + prefix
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
        return True

    def _add_listing(self, title: str, lines: Sequence[str], room: int) -> None:
        text = "\n".join(lines)
        if len(text) > room:
            self._refuse(title, "there is no room left for it. Ask again")
        else:
            self.room -= len(text)
            self.listings.append(Excerpt(title, text))

    def add_search(self, text: str, room: int) -> None:
        title = f"search: {shorten(text, 120)}"
        if self.view.problem:
            self._refuse(title, self.view.problem)
        elif room < search.FEWEST_CHARACTERS:
            self._refuse(title, "there is no room left for it. Ask again")
        else:
            answer = search.answer_search(self.view, text, "", room)
            self._add_listing(title, [answer], self.room)


def answer_requests(
    requests: Sequence[str], sources: Sources, view: View, room: int
) -> AnswerBuilder:
    """Answer from the files that git tracks. Paths go first, but leave room for the searches."""
    answers = AnswerBuilder(sources, view, room)
    searches = []
    paths = []
    for request in requests[:_MOST_REQUESTS]:
        if found := re.fullmatch(_SEARCH, request):
            quoted = re.match(r"`([^`]++)`|[\"“](.+)[\"”]$", found["text"])
            searches.append(
                quoted[quoted.lastindex or 0] if quoted else found["text"].removesuffix("`")
            )
        else:
            paths.append(request)

    reserved = min(len(searches) * search.MOST_CHARACTERS, room // 2)
    for request in paths:
        answers.add_path(request, answers.room - reserved)
    searches = [text for text in searches if text.strip()]
    for done, text in enumerate(searches):
        answers.add_search(
            text, min(answers.room // (len(searches) - done), search.MOST_CHARACTERS)
        )
    if len(requests) > _MOST_REQUESTS:
        answers.unanswered.append(f"Only the first {_MOST_REQUESTS} requests were read. Ask again")
    return answers


def is_plain_request(request: str, sources: Sources) -> bool:
    """Tell whether an item is a search, or begins with a tracked path, unlike a private note."""
    if re.fullmatch(_SEARCH, request):
        return True
    first_word = re.match(r"[`*\"“'\[]*+([^\s`*\"”'\],;:#]*+)", request)
    path = sources.relative_to_root(first_word[1]) if first_word else ""
    tracked = sources.workspace.tracked_files
    if path == "./" or tracked.intersection(sources.matches(path)):
        return True
    folder = path.removeprefix("./")
    return "/" in folder and any(name.startswith(f"{folder.rstrip('/')}/") for name in tracked)
