"""Moving someone's Markdown into a record: it stays text, and its links still work."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.code import map_outside_code, split_code_blocks
from stage_discuss.markdown.escaping import as_code_block, escape_controls
from stage_discuss.markdown.footnotes import address_link
from stage_discuss.markdown.lines import FENCE, fence_marks
from stage_discuss.markdown.lists import MARKER
from stage_discuss.markdown.paragraphs import wrapped
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import join_lines, one_line, split_lines
from stage_discuss.records.plan import relative

_LINK = lazy_pattern(r"\]\((<[^<>\n]{1,500}+>|[^()\s]{1,500}+)")
_ITEM = lazy_pattern(rf" *+{MARKER}")
_HOME = lazy_pattern(r"(?<![\w.:/-])(?:/home/|/Users/|[A-Z]:[\\/]Users[\\/])[\w.-]++(?=[\\/])")
_NOT_ESCAPED = r"(?<!\\)((?:\\\\)*+)"
_MOST_PASSES = 10


class Prose(NamedTuple):
    """Rewrites Markdown for a record in one folder."""

    folder: Path  # where the record goes
    root: Path  # of the repository
    bases: Sequence[Path]  # what a relative link may be relative to, the likeliest first
    bullet: str = "-"
    width: int = 0  # at which to wrap; 0 for not at all

    def block(self, text: str) -> str:
        """Tidy a text so that it adds no heading, HTML or image, and leaves no fence open."""
        parts = []
        for part in split_code_blocks(_with_fence_closed(self.safe(text))):
            if part.is_code:
                parts.append(_with_language(part.text))
            else:
                parts.append(join_lines(self._spaced(part.text.split("\n"))))
        tidy = "\n\n".join(filter(None, parts))
        return wrapped(tidy, self.width) if self.width else tidy

    def safe(self, text: str) -> str:
        """Return a text with nothing in it that runs, and no local path."""
        text = "\n".join(split_lines(escape_controls(text.replace("\r\n", "\n"))))
        text = _without_html_blocks(text)
        if "](" in text:
            text = map_outside_code(text, lambda prose: _LINK.sub(self._moved_link, prose))
        text = self._without_local_paths(text)
        # Escaping a tag can change which lines are code, so go on until nothing changes.
        for _ in range(_MOST_PASSES):
            safer = map_outside_code(_with_fences(text), inert)
            if safer == text:
                return text
            text = safer
        return inert(text)

    def _without_local_paths(self, text: str) -> str:
        root = re.escape(str(self.root))
        text = re.sub(rf"(?<![\w.:/-])(?:file://)?{root}[\\/](?=[\w.])", "", text)
        text = re.sub(rf"(?<![\w.:/-]){root}(?![\w-]|\.\w)[\\/]?", "./", text)
        return _HOME.sub("~", text)

    def _moved_link(self, link: re.Match[str]) -> str:
        """Make a link's target work from the record's folder. `file.py:4` becomes `file.py#L4`."""
        target, mark, anchor = link[1].strip("<>").removeprefix("file://").partition("#")
        is_elsewhere = re.match(r"[a-zA-Z][\w+.-]*:(?!\d)|/", target)
        if not target or (is_elsewhere and not Path(target).is_relative_to(self.root)):
            return link[0]
        if line := re.search(r":(\d+)(?:-(\d+))?$", target):
            target = target[: line.start()]
            mark = "#"
            anchor = "-".join(f"L{number}" for number in line.groups() if number)
        paths = [Path(os.path.normpath(base / unquote(target))) for base in self.bases]
        path = next(filter(os.path.exists, paths), paths[0])
        return f"]({quote(relative(path, self.folder))}{mark}{anchor}"

    def _spaced(self, lines: Sequence[str]) -> Iterator[str]:
        """Yield the lines tidied, with one blank line around each list and table, and never two."""
        above = ""
        kind = ""
        for line in map(self._tidied_line, lines):
            kind_above, kind = kind, _kind_of_line(line, kind)
            continues_an_item = kind_above == "list" and kind == "text"
            if above and line and kind != kind_above and not continues_an_item:
                yield ""
            if line or above:
                yield line
            above = line

    def _tidied_line(self, line: str) -> str:
        """Make a heading bold text, escape a rule or a definition, and use the record's bullet."""
        heading = rf"^((?: *+(?:>|{MARKER}))*+ *+)#{{1,6}} +(.+)"
        line = re.sub(heading, r"\1**\2**:", line.rstrip())
        underline_or_definition = r"^( *+)(?=(?:=++|-++|\*{3,}+|_{3,}+)$|\[[^\]]*+\]:)"
        line = re.sub(underline_or_definition, r"\1\\", line)
        if re.fullmatch(r" *+\|[ :|-]++", line):  # a table's ruler, spaced as its rows are
            return re.sub(r"(?<=\|) *+([:-]++) *+", r" \1 ", line)
        return re.sub(r"^( *+)[-*+] ++", rf"\1{self.bullet} ", line)


def inert(text: str) -> str:
    """Escape tags and what MDX would run, and make images and script links mere text."""
    text = re.sub(r"(?<![\\(])<(https?://[^\s<>]{1,500}+)>", lambda url: address_link(url[1]), text)
    text = re.sub(_NOT_ESCAPED + r"(<(?!\s)|\{)", r"\1\\\2", text)
    text = re.sub(r"(?i)\]([(:])(?=\s*+(?:javascript|data|vbscript):)", r"]\\\1", text)
    text = re.sub(r"(?m)^([ie])(?=(?<=i)mport |(?<=e)xport )", _as_entity, text)
    return text.replace("![", "!\\[")


def _as_entity(letter: re.Match[str]) -> str:
    return f"&#{ord(letter[0])};"


def inline(text: str) -> str:
    """Make one line that stays text, for use after other words."""
    return map_outside_code(f"x {escape_controls(one_line(text))}", inert)[2:]


def labelled(label: str, text: str) -> str:
    """Join a label and a text: on one line, unless a list, fence, table or quote opens it."""
    if re.match(rf"{MARKER}|```|~~~|[|>]", text):
        return f"{label}\n\n{text}"
    return f"{label} {text}".rstrip()


def _without_html_blocks(text: str) -> str:
    """Escape the openings of HTML blocks.

    They go one at a time, because each can hide code that must not change.
    """
    lines = text.split("\n")
    for _ in range(_MOST_PASSES):
        html = next((block for block in read_blocks(lines).blocks if block.kind == "html"), None)
        if html is None:
            break
        lines[html.start] = lines[html.start].replace("<", "\\<", 1)
    return "\n".join(lines)


def _with_fences(text: str) -> str:
    """Put indented code in fences, since MDX has no indented code and would run it."""
    if not re.search(r"(?m)^(?: {4}|\t)", text):
        return text
    parts = []
    for part in split_code_blocks(text):
        if part.is_code and not re.search("```|~~~", part.text):
            lines = part.text.expandtabs(4).split("\n")
            depth = min(len(line) - len(line.lstrip()) for line in lines if line.strip())
            fenced = as_code_block("\n".join(line[depth:] for line in lines))
            margin = " " * max(depth - 4, 0)
            parts.append("\n".join(margin + line for line in fenced.split("\n")))
        else:
            parts.append(part.text)
    return "\n".join(parts)


def _with_fence_closed(text: str) -> str:
    lines = text.split("\n")
    unclosed = read_blocks(lines).unclosed
    if unclosed is None:
        return text
    return f"{text}\n{fence_marks(lines[unclosed.start])}"


def _with_language(code: str) -> str:
    """Give a fence that names no language the language `text`."""
    first, newline, rest = code.partition("\n")
    fence = FENCE.match(first)
    if fence and not fence[3].strip():
        return f"{first.rstrip()}text{newline}{rest}"
    return code


def _kind_of_line(line: str, above: str) -> str:
    if not line.strip():
        return above if above == "list" else ""
    if line.lstrip().startswith("|"):
        return "table"
    if _ITEM.match(line) or (above == "list" and line.startswith(" ")):
        return "list"
    return "text"
