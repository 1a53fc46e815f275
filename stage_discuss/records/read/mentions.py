"""The files and folders that a text names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote

from stage_discuss.records.read.document import Document
from stage_discuss.records.read.markup import comment_value

# How surely a record is about a path; the lowest is the surest.
DECLARED, IN_TEXT, BY_NAME = range(3)

_HOSTED = re.compile(r"https?://[^\s/]++/(?:[^\s/]++/){2,4}?(?:blob|tree)/[^\s/]++/([^\s#?)>`]++)")
_PATH = re.compile(
    r"(?<![\w./@%\]-])(?:[\w@%-]|\[\w++\](?=/))*+[./](?:[\w./@%-]|\[\w++\](?=[/.]))++"
)
_DECLARES = re.compile(r"(?im)applies.to|where this applies|affected files|^(?:files|affects):")


class Mention(NamedTuple):
    written: str
    is_declared: bool = False
    line: str = ""  # on which it stands


def declared_patterns(record: Document) -> Iterator[str]:
    """From front matter, a section, or an `Applies to:` paragraph."""
    if key := record.key("applies-to"):
        items = key.value if isinstance(key.value, list) else str(key.value or "").split(",")
        for item in items:
            pattern = item.get("pattern") if isinstance(item, dict) else item
            if isinstance(pattern, str) and pattern.strip():
                yield pattern.strip()
    own_text = "\n".join(record.lines[record.start : record.end])
    if listed := comment_value(own_text, "applies to"):
        yield from split_list(listed)
        return
    texts = [record.text_under(heading) for heading in filter(None, [record.heading("applies-to")])]
    texts += re.findall(r"(?im)^\W{0,4}applies to\W{0,2}:((?:.+\n?)+)", own_text)
    for text in texts:
        yield from re.findall(r"`+([^`\n]+)`", text) or _PATH.findall(text)


def split_list(text: str) -> list[str]:
    """Split at the commas, except those in a glob's braces, and take off code marks."""
    items = re.findall(r"(?:\{[^{}]*+\}|[^,，、])++", text)
    return [name for item in items if (name := item.strip().strip("`").strip())]


def may_declare(text: str) -> bool:
    return _DECLARES.search(text) is not None


def mentions_in(text: str) -> Iterator[Mention]:
    for line in text.split("\n"):
        if re.search("[├└]─", line):
            continue  # a drawn tree shows names without their folders, often as mere examples
        rest = line[:5000]
        if "://" in rest:
            yield from (Mention(f"/{unquote(path)}", line=line) for path in _HOSTED.findall(rest))
            rest = re.sub(r"\w++://[^\s)>`]++", "", rest)
        for path in _PATH.findall(rest):
            yield Mention(unquote(path.rstrip(".")), line=line)


class FileIndex:
    """The files of one tree. Folders end in a slash."""

    def __init__(self, names: Iterable[str]) -> None:
        self.files = set(names)
        self.folders: set[str] = set()
        self.by_base_name: dict[str, list[str]] = defaultdict(list)
        for name in self.files:
            folder, _, base_name = name.rpartition("/")
            self.by_base_name[base_name].append(name)
            while folder and f"{folder}/" not in self.folders:
                self.folders.add(f"{folder}/")
                folder = folder.rpartition("/")[0]

    def resolve(self, mention: Mention, bases: Iterable[str]) -> Iterator[tuple[str, int]]:
        """What a mention means, with how sure that is. `bases` are folders; the root is ""."""
        written = mention.written
        if mention.is_declared and written not in self.files and re.search(r"[*?]", written):
            yield from ((name, DECLARED) for name in self.files if _matches_glob(name, written))
            return
        rank = DECLARED if mention.is_declared else IN_TEXT
        if "/" in written or mention.is_declared:
            for base in bases:
                path = posixpath.normpath(posixpath.join(base, written.lstrip("/")))
                # A record that says `src/` in passing is not about everything in there.
                is_narrow = mention.is_declared or "/" in posixpath.relpath(path, base or ".")
                if path in self.files:
                    yield path, rank
                    return
                if f"{path}/" in self.folders and is_narrow:
                    yield f"{path}/", rank
                    return
        same_name = self.by_base_name.get(written.rpartition("/")[2], ())
        ending_so = [name for name in same_name if f"/{name}".endswith(f"/{written}")]
        if len(ending_so) == 1:
            yield ending_so[0], rank if "/" in written else BY_NAME


def _matches_glob(name: str, pattern: str) -> bool:
    """`*` stays inside one folder, and `**` crosses any number."""
    pattern = pattern.removeprefix("./")
    if "**" in pattern:
        return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("**/", ""))
    if "/" not in pattern:
        return fnmatchcase(name.rpartition("/")[2], pattern)
    return name.count("/") == pattern.count("/") and fnmatchcase(name, pattern)
