"""Reading the lines of a Requests section. Chats add reasons and labels, so go by what resolves.

    - `src/auth.py`, to see who checks the token
    - src/client.py, lines 440 to 560
    - search: `build_redirect` in `src/`

One request too many is harmless. One that is dropped in silence costs the user a trip.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from stage_discuss.markdown.blocks import fence_marks, split_heading
from stage_discuss.markdown.lists import read_marker, strip_marker
from stage_discuss.markdown.marks import unescape
from stage_discuss.markdown.text import DASHES, has_words
from stage_discuss.protocol.entries import has_placeholder, says_nothing

T = TypeVar("T")
LineRange = tuple[int, int]  # the first and the last line, from 1


class PathRequest(NamedTuple):
    """A file, some lines of it, or a folder. The path may turn out to name nothing."""

    path: str
    ranges: tuple[LineRange, ...] = ()


class SearchRequest(NamedTuple):
    texts: tuple[str, ...]  # as it was written; then its beginnings, for when nothing has it all
    within: str = ""  # a path


@dataclass(frozen=True)
class WholeDiscussion:
    """The chat lacks the earlier rounds."""


class Unread(NamedTuple):
    """An item in which no request was found."""

    text: str


Request = PathRequest | SearchRequest | WholeDiscussion | Unread
IsPath = Callable[[str], bool]

_LONGEST_LINE = 1_000  # characters; the rest is a reason

_SEARCH_LABEL = r"(?i)[*_]*+search(?:es)?(?: for)?[*_]*+(?: ?(?P<colon>[:：])\**+|(?=\s)|$)\s*+"
_LATER_SEARCH = r"(?i)(?<=[,;.|] )(?:and |also |then )*(?=[*_`]*+search ?[:：])"
_WHOLE_DISCUSSION = r"(?i)\W*+(?:the )?whole discussion\b"
_QUOTED = (
    r"``(?P<double>.+?)``|`(?P<code>[^`]++)`"
    r"""|(?<![\w(=\[])(?:(?:["“]|« ?)(?P<quote>[^"“”»]+?)(?:["”]| ?»)"""
    r"""|['‘](?P<single>[^'‘’]++)['’])(?!\w)"""
)
_TOKEN = rf"{_QUOTED}|(?P<word>[^\s`;，、]++)"
_NUMBERS = rf"~?L?\d{{1,9}}+(?: ?(?:[{DASHES}]|to|through|\.\.) ?~?L?\d{{1,9}}+)?"
_RANGES = rf"{_NUMBERS}(?:(?:, ?|,? and ){_NUMBERS})*(?![\w/]|\.\w)"
_CITED_LINES = rf"(?::|: (?=\d++[{DASHES}])|#(?=L)| \(?(?=L\d))(?P<ranges>{_RANGES})"
_LINES_IN_WORDS = rf"(?i:\blines):? (?P<ranges>{_RANGES})"
# Two numbers with a dash or a word between them, as in "Zeilen 40 bis 60".
_TWO_NUMBERS = rf"(?<![\w./-])(\d{{1,9}}+)(?: ?[{DASHES}] ?| \w+ )(\d{{1,9}}+)(?![\w/-]|\.\d)"
_FEWEST_UNLABELLED_LINES = 10  # "2 of 3" is no range
_JOINER = r"(?i)(?:[\W_]|\b(?:and|or|also)\b)*+"  # what stands between the items of a list
_IN = r"(?i)[\s,(*]*+(?:(?:only )?in(?: the)?|(?!and|or|also|plus)[^\W\d]++) [\s*]*+"
_BEFORE_A_REASON = rf" [{DASHES}]{{1,2}} |—| \(| # | to | because "


class _Token(NamedTuple):
    """A code span, a quoted text or a word, and its place in the line."""

    text: str
    is_quoted: bool
    start: int
    end: int


def read_requests(lines: Sequence[str], is_path: IsPath) -> list[Request]:
    """Read the requests in some lines, each once. `is_path` knows the files and the folders."""
    requests: list[Request] = []
    is_list = any(map(read_marker, lines))
    search_label_depth = None  # set while the lines stand under a label such as `Searches:`
    request_depth = None  # that of the last line with a request
    for line in lines:
        text = _plain_text(line)
        if not text or fence_marks(line) or has_placeholder(line):
            continue
        depth = _depth(line)
        if re.fullmatch(_SEARCH_LABEL, text):
            search_label_depth = depth
            request_depth = None
            continue
        if search_label_depth is not None and (depth <= search_label_depth or _is_label(text)):
            search_label_depth = None
        is_prose = depth < 0 and (is_list or line.startswith(("|", "#")))
        is_remark = is_prose or (request_depth is not None and depth > request_depth >= 0)

        if search_label_depth is not None and not is_remark and not says_nothing(text):
            text = text if re.match(_SEARCH_LABEL, text) else f"search: {text}"
        parts = re.split(_LATER_SEARCH, text)
        found = [request for part in parts for request in _read_item(part, is_path, is_remark)]
        if found in ([], [Unread(text)]) and _add_lines_to_last(requests, text):
            continue
        if found and not is_remark and not _is_label(text):
            request_depth = depth
        requests += found
    return list(dict.fromkeys(requests))


def _add_lines_to_last(requests: list[Request], text: str) -> bool:
    """Read an item such as "lines 40-60" as more of the path above it. False if it is none."""
    last = requests[-1] if requests else None
    ranges = [lines for _, _, lines in _ranges_in_prose(text)]
    if not ranges or not isinstance(last, PathRequest):
        return False
    requests[-1] = last._replace(ranges=(*last.ranges, *ranges))
    return True


def is_requests_label(line: str) -> bool:
    return re.fullmatch(r"(?i)\W*+requests?\W*+", line[:40]) is not None


def is_search_line(line: str) -> bool:
    """Tell whether a line has the taught form of a search: `search:` and a text."""
    text = _plain_text(line).lstrip("`")
    label = re.match(_SEARCH_LABEL, text)
    return bool(label and label["colon"] and has_words(text[label.end() :]))


def is_clearly_a_request(line: str, is_path: IsPath) -> bool:
    """Tell whether a line is a `search:`, asks for the whole discussion, or begins with a path."""
    text = _plain_text(line)
    if is_search_line(line) or re.match(_WHOLE_DISCUSSION, text):
        return True
    first = next(_tokens(text), None)
    return bool(first and _is_marked_as_path(first) and _resolve(first, is_path))


def _plain_text(line: str) -> str:
    """Take the marker, the escapes and the links' addresses off a line."""
    text = unescape(strip_marker(split_heading(line[:_LONGEST_LINE].strip())[1]))
    text = re.sub(r"^-(?=[\w./`])", "", text)  # a marker without its space
    text = re.sub(r"(?<![\w/\]])\[([^\[\]]++)\]\([^()]*+\)", r"\1", text)
    return text.replace("\xa0", " ").replace("\u2011", "-").strip()


def _depth(line: str) -> int:
    """Return a list item's indent; -1 for a line that is no item."""
    return len(line) - len(line.lstrip()) if read_marker(line) else -1


def _is_label(text: str) -> bool:
    return re.fullmatch(r".*[:：][*_]*|\*\*[^*]++\*\*", text) is not None


def _tokens(text: str) -> Iterator[_Token]:
    for found in re.finditer(_TOKEN, text):
        assert found.lastgroup
        yield _Token(found[found.lastgroup], found.lastgroup != "word", *found.span())


def _read_item(text: str, is_path: IsPath, is_remark: bool) -> list[Request]:
    """Read one item. A remark is prose or a nested reason: only what resolves in it counts."""
    if re.match(_WHOLE_DISCUSSION, text):
        return [WholeDiscussion()]
    if in_one_span := re.match(r"(?i)`(search ?:[^`]++)`(?!\w)", text):
        text = in_one_span[1]  # what follows is its reason
    if label := re.match(_SEARCH_LABEL, text):
        requests = _read_searches(text[label.end() :], bool(label["colon"]), is_path)
    else:
        requests = _read_paths(text, is_path)
    if requests or is_remark or says_nothing(text) or _is_label(text):
        return requests

    # In "the callers of `total`", a span that names no file can only be a text to look for.
    spans = [token.text for token in _tokens(text) if token.is_quoted and token.text.strip()]
    return [SearchRequest((span,)) for span in spans] or [Unread(text)]


# Paths


def _read_paths(text: str, is_path: IsPath) -> list[Request]:
    """Read each path on a line, with the lines that are asked of it."""
    unquoted = re.split(f"{_BEFORE_A_REASON}|:", text)[0].strip()
    if " " in unquoted and is_path(unquoted):
        text = text.replace(unquoted, f"`{unquoted}`", 1)
    tokens = list(_tokens(text))

    paths: dict[_Token, str] = {}
    is_in_opening_list = True
    for token in tokens:
        path = _resolve(token, is_path) if _is_marked_as_path(token) else ""
        if not path and _is_missing_path(token, is_in_opening_list):
            path = _spellings(token)[0]
        if path:
            paths[token] = path
        elif not re.fullmatch(_JOINER, token.text):
            is_in_opening_list = False
    if not paths:  # only now does a word such as "tests" count, or a path in the middle
        for token in tokens:
            if path := _resolve(token, is_path):
                paths[token] = path
            elif _is_missing_path(token, is_in_opening_list=not token.is_quoted):
                paths[token] = _spellings(token)[0]

    ranges = _ranges_by_path(text, list(paths))
    requests: list[Request] = [
        PathRequest(path, _unique(*ranges[at])) for at, path in paths.items()
    ]
    return requests + _searches_in_path(tokens, paths, is_path)


def _searches_in_path(
    tokens: list[_Token], paths: dict[_Token, str], is_path: IsPath
) -> list[Request]:
    """Read "uses of `total` in `src/`" in any language: a span before a path or by a folder."""
    if len(paths) != 1:
        return []
    ((place, path),) = paths.items()
    spans = [token for token in tokens if token.is_quoted and token != place and token.text.strip()]
    wanted = [span for span in spans if span.start < place.start or path.endswith("/")]
    return [SearchRequest((span.text,), path) for span in wanted if is_path(path)]


def _is_marked_as_path(token: _Token) -> bool:
    return token.is_quoted or re.search(r"[./\\]\w|[\w.]/", token.text) is not None


def _is_missing_path(token: _Token, is_in_opening_list: bool) -> bool:
    """Tell whether a token that names nothing was meant as a path, and is no part of a reason."""
    path = _spellings(token)[0]
    if re.fullmatch(r"(?i)\w/\w|and/or|e\.g|i\.e", path) or re.search(r"[ (=]", path):
        return False
    if is_in_opening_list:
        return re.search(r"[\w*]/|/\w|\.[A-Za-z]\w{0,9}$", path) is not None
    return token.is_quoted and re.search(r"\w/", path) is not None


def _resolve(token: _Token, is_path: IsPath) -> str:
    """Return the spelling of a token that names a file or a folder; empty if none does."""
    return next(filter(is_path, filter(None, _spellings(token))), "")


def _spellings(token: _Token) -> list[str]:
    """List the paths that a token may mean, without its lines and the marks around it."""
    path = re.sub(r"(?<=.)(?::|#L).*", "", token.text.strip()).replace("\\", "/")
    mended = re.sub(r"\*\*(\w++)\*\*(?=\.)", r"__\1__", path)  # a chat shows `__init__` in bold
    bare = mended
    if not token.is_quoted and mended != "./":
        bare = mended.lstrip("*(<[\"“'").rstrip("*)>]\"”'.,:!?")
    folder_of_pattern = posixpath.dirname(bare.partition("*")[0]) if "*" in bare else ""
    return [bare, path, bare.strip("_"), bare.lstrip("/"), folder_of_pattern]


def _ranges_by_path(text: str, paths: list[_Token]) -> dict[_Token, list[LineRange]]:
    """Find the lines that are asked of each path: as in a citation, or in words."""
    ranges: dict[_Token, list[LineRange]] = {token: [] for token in paths}
    for token in paths:
        after_name = re.search(r":|#L|`?$", text[token.start : token.end])
        assert after_name
        rest = text[token.start + after_name.start() :].removeprefix("`")
        if cited := re.match(_CITED_LINES, rest):
            ranges[token] += _read_ranges(cited["ranges"])

    for start, end, lines in _ranges_in_prose(text):
        before = [token for token in paths if token.start < start]
        after = [token for token in paths if token.start >= end]
        points_ahead = after and re.fullmatch(r" (?:of|in|from) ", text[end : after[0].start])
        for token in after[:1] if points_ahead or not before else before[-1:]:
            ranges[token].append(lines)
    return ranges


def _ranges_in_prose(text: str) -> list[tuple[int, int, LineRange]]:
    """Find ranges of lines, each with the place of its words in the text."""
    ranges = []
    for found in re.finditer(_LINES_IN_WORDS, text):
        ranges += [(*found.span(), lines) for lines in _read_ranges(found["ranges"])]
    for found in re.finditer(_TWO_NUMBERS, text):
        first, last = int(found[1]), int(found[2])
        is_known = any(start <= found.start() < end for start, end, _ in ranges)
        if last - first >= _FEWEST_UNLABELLED_LINES and not is_known:
            ranges.append((*found.span(), (first, last)))
    return ranges


def _read_ranges(text: str) -> Iterator[LineRange]:
    for one_range in re.findall(_NUMBERS, text):
        numbers = [int(number) for number in re.findall(r"\d+", one_range)]
        yield min(numbers), max(numbers)


# Searches


def _read_searches(text: str, has_colon: bool, is_path: IsPath) -> list[Request]:
    """Read what follows the word "search": bare text, quoted texts, and paths after "in"."""
    turned = re.fullmatch(r"(?:in )?(\S++) for (?P<texts>[`\"“].*)", text)  # `src/` for `total`
    if turned and (folders := _read_limit(f" in {turned[1]}", 0, is_path)[0]):
        return _limit(_read_searches(turned["texts"], has_colon, is_path), folders)

    requests: list[Request] = []
    unlimited, rest = _split_off_bare_text(text, has_colon, is_path)
    is_in_opening_list = not unlimited
    position = 0
    for token in (token for token in _tokens(rest) if token.is_quoted):
        folders, end = _read_limit(rest, position, is_path)
        if folders and unlimited:
            requests += _limit(unlimited, folders)
            unlimited, position = [], end
        if token.start < position:
            continue
        is_in_opening_list &= re.fullmatch(_JOINER, rest[position : token.start]) is not None
        position = token.end
        path = "" if is_in_opening_list else _resolve(token, is_path)
        if re.search("[./]", path):
            requests.append(PathRequest(path))  # the reason names it
        elif token.text.strip():
            unlimited.append(SearchRequest(_unique(token.text, token.text.removesuffix("()"))))
    folders, _ = _read_limit(rest, position, is_path)
    return [*requests, *_limit(unlimited, folders or [""])]


def _split_off_bare_text(text: str, has_colon: bool, is_path: IsPath) -> tuple[list[Request], str]:
    """Read the unquoted text that opens a search, and return the rest of the line too."""
    quoted = re.search(_QUOTED, text)
    bare = text[: quoted.start() if quoted else None]
    reason = re.search(_BEFORE_A_REASON, bare)
    for word in re.finditer(r"[ ,(]++(?i:only |in |under |within |inside )", bare):
        is_in_reason = reason and reason.start() < word.start()
        if not is_in_reason and _read_limit(text, word.start(), is_path)[0]:
            bare, reason = text[: word.start()], None
            break
    else:
        if quoted and not (reason and has_colon):  # as in "all callers of `total`"
            return [], text
    rest = text[len(bare) :]
    bare = bare.strip().strip("*")
    if not bare:
        return [], rest

    beginning = re.split(_BEFORE_A_REASON, bare)[0].rstrip(",;.") or bare
    items = re.split(r",(?: and| or)? | and | or | \| | / ", beginning)
    if len(items) > 1 and all(re.fullmatch(r"[\w.-]++", item) for item in items):
        return [SearchRequest((item,)) for item in items], rest
    first_word = bare.split()[0].rstrip(",;:.")
    return [SearchRequest(_unique(bare, beginning, first_word))], rest


def _read_limit(text: str, start: int, is_path: IsPath) -> tuple[list[str], int]:
    """Read the paths of an "in `a/` and `b/`" at some place, and return where they end."""
    opening = re.compile(_IN).match(text, start)
    paths: list[str] = []
    end = start
    if opening is None:
        return paths, end
    for token in _tokens(text[opening.end() :]):
        path = _resolve(token, is_path)
        if not re.search(r"(?i)\bin\b", opening[0]) and not re.search("[./]", path):
            break  # after a word that may not mean "in", only a plain path is a limit
        if not path and not paths and token.is_quoted and re.search(r"[/*.]", token.text):
            path = token.text  # the answer will say that it names nothing
        if path and (not paths or _is_marked_as_path(token)):
            paths.append(path)
            end = opening.end() + token.end
        elif not paths or not re.fullmatch(_JOINER, token.text) or re.search("[—–(]", token.text):
            break
    return paths, end


def _limit(requests: Iterable[Request], paths: list[str]) -> list[Request]:
    return [
        request._replace(within=path) if isinstance(request, SearchRequest) else request
        for request in requests
        for path in paths
    ]


def _unique(*items: T) -> tuple[T, ...]:
    return tuple(dict.fromkeys(filter(None, items)))
