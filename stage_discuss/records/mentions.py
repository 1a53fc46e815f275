"""The paths that a text names, and the files and folders of a tree that they mean."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from stage_discuss.markdown.text import has_words
from stage_discuss.records.markup import read_comments, strip_our_comments
from stage_discuss.records.record import Record

# How surely a record is about a path; the lowest is the surest.
DECLARED, IN_TEXT, BY_NAME = range(3)

_HOSTED_PATH = r"https?://[^\s/]++/(?:[^\s/]++/){2,4}?(?:blob|tree)/[^\s/]++/([^\s#?)>`]++)"
_PATH = r"(?<![\w./@%$\]-])(?:[\w@%$-]|\[\w++\](?=/))*+[./](?:[\w./@%$-]|\[\w++\](?=[/.]))++"
_MAY_BE_IN_A_PATH = re.compile(r"[./]\S")  # far quicker than `_PATH`, and rules out most lines
_PATH_OR_GLOB = r"[\w@%*?\[\]-]*+[./][\w./@%*?\[\]-]*+"
_DECLARES = r"(?im)applies.to|where this applies|affected files|^(?:files|affects):"
_SECTION = r"(?im)^(?!<!--|\.\.|//).{0,20}(?:applies|affect|files)"  # spares a parse
_GLOB_IN_CODE = r"`((?=[^`\s]*[./])[\w./@%\[\]{},?-]*+\*[\w./@%*\[\]{},?-]*+)`"


class Mention(NamedTuple):
    """A path or a glob as a text has it. It is declared if a record says that it applies to it."""

    written: str
    is_declared: bool = False
    line: str = ""  # on which it stands


def mentions_of(record: Record) -> Iterator[Mention]:
    """Yield what a record declares that it applies to, then the paths in the rest of its text."""
    text = record.text
    if re.search(_DECLARES, text):
        listed = list(_listed_patterns(record))
        yield from (Mention(pattern, is_declared=True) for pattern in listed)
        if re.search(_SECTION, text) and (heading := record.heading("applies-to")):
            in_section = _patterns_in(
                "\n".join(record.lines[at] for at in record.lines_under(heading))
            )
            yield from (Mention(pattern, is_declared=True) for pattern in in_section)
        # An entry of the list is anchored at the root, so it must not count as a looser mention.
        for pattern in sorted(listed, key=len, reverse=True):
            text = re.sub(rf"(?<![\w./-]){re.escape(pattern)}(?![\w/-])", "", text)
    yield from mentions_in(strip_our_comments(text))


def _listed_patterns(record: Record) -> Iterator[str]:
    """Yield the paths and globs in front matter, our comment or an `Applies to:` paragraph."""
    if key := record.key("applies-to"):
        items = key.value if isinstance(key.value, list) else split_list(str(key.value or ""))
        for item in items:
            pattern = item.get("pattern") if isinstance(item, dict) else item
            if isinstance(pattern, str) and pattern.strip():
                yield pattern.strip()
    own_text = "\n".join(record.lines[record.start : record.end])
    for listed in read_comments(record.text, "applies to"):
        yield from split_list(listed)
    paragraphs = r"(?im)^\W{0,4}applies to\W{0,2}:((?:.+\n?)+)"
    for paragraph in re.findall(paragraphs, strip_our_comments(own_text)):
        yield from _patterns_in(paragraph)


def _patterns_in(text: str) -> list[str]:
    """Return the code spans of a text, or else what looks like a path or a glob in it."""
    paths = (path.rstrip(".") for path in re.findall(_PATH_OR_GLOB, text.replace("** ", " ")))
    return re.findall(r"`+([^`\n]+)`", text) or list(filter(has_words, paths))


def split_list(text: str) -> list[str]:
    """Split at the commas, except those in a glob's braces, and take off code marks."""
    items = re.findall(r"(?:\{[^{}]*+\}|[^,，、])++", text)
    return [name for item in items if (name := item.strip().strip("`").strip())]


def mentions_in(text: str) -> Iterator[Mention]:
    """Yield what looks like a path in a text, also in a link to a hosted repository."""
    for line in text.split("\n"):
        if not _MAY_BE_IN_A_PATH.search(line):
            continue
        if re.search("[├└]─", line):
            continue  # a drawn tree shows names without their folders, often as mere examples
        globs = re.findall(_GLOB_IN_CODE, line[:5000])
        # `/**` and `**/*.py` have no name in them, and would make a record govern everything.
        named = (glob for glob in globs if has_words(re.sub(r"\*\.[\w{},]*$", "", glob)))
        yield from (Mention(glob, line=line) for glob in named)
        rest = re.sub(_GLOB_IN_CODE, "", line[:5000])
        if "://" in rest:
            yield from (
                Mention(f"/{unquote(path)}", line=line) for path in re.findall(_HOSTED_PATH, rest)
            )
            rest = re.sub(r"\w++://[^\s)>`]++", "", rest)
        for path in re.findall(_PATH, rest):
            yield Mention(unquote(path.rstrip(".")), line=line)


class FileIndex:
    """The files of one tree. Folders end in a slash."""

    def __init__(self, names: Iterable[str]) -> None:
        self.files = set(names)
        self.folders: set[str] = set()
        self.by_base_name: dict[str, list[str]] = defaultdict(list)
        self._globs: dict[str, list[str]] = {}
        for name in self.files:
            folder, _, base_name = name.rpartition("/")
            self.by_base_name[base_name].append(name)
            while folder and f"{folder}/" not in self.folders:
                self.folders.add(f"{folder}/")
                folder = folder.rpartition("/")[0]

    def resolve(self, mention: Mention, bases: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Yield the paths that a mention means, each with how sure that is.

        `bases` are the folders that it may be relative to. The root is the empty string.
        """
        written = mention.written
        if mention.is_declared or "*" in written:
            rank = DECLARED if mention.is_declared else IN_TEXT
            yield from ((name, rank) for name in self.matching(written))
            return
        if "/" in written:
            for base in bases:
                path = posixpath.normpath(posixpath.join(base, written.lstrip("/")))
                # A record that says `src/` in passing is not about everything in there.
                is_narrow = "/" in posixpath.relpath(path, base or ".")
                if path in self.files:
                    yield path, IN_TEXT
                    return
                if f"{path}/" in self.folders and is_narrow:
                    yield f"{path}/", IN_TEXT
                    return
        same_name = self.by_base_name.get(written.rpartition("/")[2], ())
        same_ending = [name for name in same_name if f"/{name}".endswith(f"/{written}")]
        if len(same_ending) == 1:
            yield same_ending[0], IN_TEXT if "/" in written else BY_NAME

    def matching(self, entry: str) -> list[str]:
        """Return what a declared entry means, from the root: itself, or what fits it as a glob."""
        path = posixpath.normpath(entry.lstrip("/"))
        if path == ".":
            return sorted(self.files)
        if path in self.files:
            return [path]
        if f"{path}/" in self.folders:
            return [f"{path}/"]
        if not re.search(r"[*?\[{]", path):
            return []
        if entry.endswith("/"):
            path += "/**"
        # In `app/[id]/**`, the brackets are a folder's name.
        if path not in self._globs:
            self._globs[path] = self._glob(re.sub(r"[\[\]]", r"\\\g<0>", path)) or self._glob(path)
        return self._globs[path]

    def _glob(self, pattern: str) -> list[str]:
        from wcmatch import glob

        flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
        try:
            return glob.globfilter(sorted(self.files), pattern, flags=flags)
        except Exception:  # braces with over 1,000 expansions; that error has no public name
            return []
