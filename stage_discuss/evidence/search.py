"""The answer to a search: every matching line first, then the code around them as room allows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from stage_discuss.evidence.view import Match, Search, View
from stage_discuss.markdown.text import first_few, plural, shorten

MOST_CHARACTERS = 8_000
FEWEST_CHARACTERS = 1_500  # with less room, a search is not begun

_ROOM_FOR_THE_REST = 350  # the sentence on the matches that are not listed
_LONGEST_LINE = 200
_LINES_AROUND = 3
_LONGEST_BLOCK = 120  # lines
_MOST_NAMED = 3  # unsearched files, for each reason
_TESTS = re.compile(r"(?i:(?<![^/_.-])(?:tests?|specs?|testdata|fixtures)[/_.-])|Tests?\.\w+$")
_DOCUMENTS = (
    ".md",
    ".mdx",
    ".rst",
    ".adoc",
    ".txt",
    ".po",
    ".lock",
    "/changelog",
    "/changes",
    "/news",
    "/readme",
)


def answer_search(view: View, texts: Sequence[str], within: str, room: int) -> str:
    """Answer a search for the first of `texts` that a file has, in at most `room` characters."""
    text, search = _first_found(view, texts, within)
    unsearched = _name_unsearched(search)[: room // 3]
    searched = "the files that were searched" if unsearched else "the files that git tracks"
    searched += f" in {within}" if within else ""
    instead = ""
    if text != texts[0]:
        instead = f"None of {searched} has that whole text. These have {shorten(text, 120)!r}:"
    room -= len(unsearched) + len(instead) + _ROOM_FOR_THE_REST
    names = sorted(search.counts, key=lambda name: (_rank(name), name))

    listed: list[Match] = []
    lines = []
    for match in (match for name in names for match in view.matches(name, text)):
        line = f"{match.passage.name}:{match.number}: {_shorten(match.line.strip(), text)}"
        if len(line) >= room and listed:
            lines.append(_name_the_rest(search, names, listed, match))
            room = 0
            break
        room -= len(line) + 1
        listed.append(match)
        lines.append(line)
        view.note_sent(match.passage, [match.number])

    if not listed:
        lines.append(f"None of {searched} has that text.")
        if re.search(r"[|\\^$]|\.[*+]", text):
            lines.append("A search is for a fixed text, and not a pattern.")
    parts = [instead, "\n".join(lines), *_surroundings(view, listed, text, room), unsearched]
    return "\n\n".join(filter(None, parts))


def _first_found(view: View, texts: Sequence[str], within: str) -> tuple[str, Search]:
    """Search for each text until one has a match. If none has, return the first."""
    searches = []
    for text in texts:
        searches.append(search := view.search(text, within))
        if any(match for name in search.counts for match in view.matches(name, text)):
            return text, search
    return texts[0], searches[0]


def _rank(name: str) -> int:
    """Put code first, then tests, then documents."""
    if f"/{name.lower()}".endswith(_DOCUMENTS):
        return 2
    return 1 if _TESTS.search(name) else 0


def _shorten(line: str, text: str) -> str:
    """Cut a long line down to the part around a text."""
    if len(line) <= _LONGEST_LINE:
        return line
    start = max(line.lower().find(text.lower()) - _LONGEST_LINE // 2, 0)
    end = start + _LONGEST_LINE
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"


def _name_unsearched(search: Search) -> str:
    names_by_reason = defaultdict(list)
    for name, reason in search.unsearched.items():
        names_by_reason[reason].append(name)
    groups = [
        f"{first_few(names, _MOST_NAMED)} ({reason})" for reason, names in names_by_reason.items()
    ]
    if search.untracked_count:
        groups.append(f"{search.untracked_count:,} that git does not track")
    count = len(search.unsearched) + search.untracked_count
    return f"Not searched: {plural(count, 'file')}. {'; '.join(groups)}." if count else ""


def _name_the_rest(
    search: Search, names: Sequence[str], listed: Sequence[Match], first_unlisted: Match
) -> str:
    """Say how many matches the list has no room for, and in which files."""
    cut_file = first_unlisted.passage.name
    left = {name: search.counts[name] for name in names[names.index(cut_file) :]}
    left[cut_file] -= sum(match.passage.name == cut_file for match in listed)
    files = [f"{name} ({count:,})" for name, count in left.items()]
    most = len(files)
    while most > 1 and len(first_few(files, most)) > _ROOM_FOR_THE_REST - 120:
        most = min(most - 1, 20)
    return (
        f"… and {plural(sum(left.values()), 'more matching line')}, in {first_few(files, most)}. "
        "Search for a longer text, or in one folder."
    )


def _surroundings(view: View, matches: Sequence[Match], text: str, room: int) -> Iterator[str]:
    """Show the block that a match opens, or else the lines around it, while there is room."""
    # A definition is indented less than most of its uses, so it comes before them.
    ordered = sorted(matches, key=lambda match: (_rank(match.passage.name), _indent(match.line)))
    wanted = [(match, _block(match)) for match in ordered]
    wanted += [(match, _around(match)) for match in matches]

    shown: dict[str, dict[int, str]] = {match.passage.name: {} for match in matches}
    for match, numbers in wanted:
        passage = match.passage
        if len(numbers) < 2 or match.number in shown[passage.name]:
            continue
        new = {
            number: f"{number}: {_shorten(passage.lines[number - passage.first], text)}".rstrip()
            for number in numbers
            if number not in shown[passage.name]
        }
        size = len(passage.name) + 5 + sum(len(line) + 1 for line in new.values())
        if size <= room:
            room -= size
            shown[passage.name] |= new
            view.note_sent(passage, numbers)
    return (f"{name}\n{_join_runs(lines)}" for name, lines in shown.items() if lines)


def _join_runs(lines: Mapping[int, str]) -> str:
    parts: list[str] = []
    for number in sorted(lines):
        if parts and number - 1 not in lines:
            parts.append("…")
        parts.append(lines[number])
    return "\n".join(parts)


def _around(match: Match) -> range:
    passage = match.passage
    end = min(match.number + _LINES_AROUND + 1, passage.first + len(passage.lines))
    return range(max(match.number - _LINES_AROUND, passage.first), end)


def _block(match: Match) -> range:
    """Find the indented block that a line opens, with the brackets that close it; if any."""
    below = match.passage.lines[match.number - match.passage.first + 1 :][: _LONGEST_BLOCK - 1]
    indent = _indent(match.line)
    length = 0
    for count, line in enumerate(below, 1):
        if not line.strip():
            continue
        # `):` ends a long signature, and `{` may open a body on a line of its own.
        is_bracket = _indent(line) == indent and re.match(r"[)\]}{]|end\b", line.lstrip())
        if _indent(line) <= indent and not (is_bracket and (length or "{" in line)):
            break
        length = count
    return range(match.number, match.number + length + 1)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
