"""Moving a model's Markdown into a record: it stays text, and its links still work."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from stage_discuss.markdown.blocks import outline
from stage_discuss.markdown.code import map_outside_code
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.fences import FENCE, closes_fence
from stage_discuss.markdown.text import join_lines, one_line, split_lines
from stage_discuss.records.plan import relative

_LINK = re.compile(r"\]\((<[^<>\n]{1,500}+>|[^()\s]{1,500}+)")
_ITEM = re.compile(r"( *+)(?:[-*+]|(\d{1,9})[.)]) ")


class Prose(NamedTuple):
    folder: Path  # where the record goes
    bases: Sequence[Path]  # what a relative link may be relative to, the likeliest first
    bullet: str = "-"

    def block(self, text: str) -> str:
        """Text that adds no heading, HTML or image to a record, and leaves no fence open."""
        lines = split_lines(escape_controls(self.links(map_outside_code(text, inert))))
        code, tidy, opener, kind = outline(lines).code_lines, list[str](), "", ""
        for number, line in enumerate(lines):
            fence = FENCE.match(line) if number in code else None
            if opener:
                tidy.append(line)
                opener, kind = ("" if closes_fence(opener, line) else opener), "code"
                continue
            before, kind = kind, "code" if fence else _kind(line, kind)
            if fence:
                opener, line = fence[2], line if fence[3].strip() else f"{line.rstrip()}text"
            elif number not in code:
                line = self._line(line)
            if (
                tidy
                and tidy[-1]
                and line
                and (kind != before or fence)
                and not _nests(before, line)
            ):
                tidy.append("")
            if line or (tidy and tidy[-1]):
                tidy.append(line)
        return join_lines([*tidy, opener] if opener and outline(lines).unclosed else tidy)

    def _line(self, line: str) -> str:
        line = re.sub(
            r"^((?: *+(?:>|[-*+] |\d{1,9}[.)] ))*+ *+)#{1,6} +(.+)", r"\1**\2**:", line.rstrip()
        )
        line = re.sub(r"^( *+)(?=(?:=++|-++|\*{3,}+|_{3,}+)$|\[[^\]]*+\]:)", r"\1\\", line)
        if re.fullmatch(r" *+\|[ :|-]++", line):  # a table's ruler, spaced as its rows are
            return re.sub(r"(?<=\|) *+([:-]++) *+", r" \1 ", line)
        return re.sub(r"^( *+)[-*+] ++", rf"\1{self.bullet} ", line)

    def links(self, text: str) -> str:
        return (
            map_outside_code(text, lambda run: _LINK.sub(self._moved, run))
            if "](" in text
            else text
        )

    def _moved(self, link: re.Match[str]) -> str:
        target, mark, anchor = link[1].strip("<>").partition("#")
        if not target or re.match(r"[a-zA-Z][\w+.-]*:|/", target):
            return link[0]
        paths = [Path(os.path.normpath(base / unquote(target))) for base in self.bases]
        path = next(filter(os.path.exists, paths), paths[0])
        return f"]({quote(relative(path, self.folder))}{mark}{anchor}"


def inert(text: str) -> str:
    """Escape tags, and make images and script links mere text."""
    text = re.sub(
        r"(?<!\\)((?:\\\\)*+)<(?!https?://[^\s<>]{1,500}>)(?=[A-Za-z/!?])", r"\1\\<", text
    )
    text = re.sub(r"(?i)\]\((?=\s*+(?:javascript|data|vbscript):)", r"]\\(", text)
    return text.replace("![", "!\\[")


def inline(text: str) -> str:
    return map_outside_code(f"x {escape_controls(one_line(text))}", inert)[2:]


def _kind(line: str, above: str) -> str:
    if not line.strip():
        return above if above == "list" else ""
    if line.lstrip().startswith("|"):
        return "table"
    if _ITEM.match(line) or (above == "list" and line.startswith(" ")):
        return "list"
    return "text"


def _nests(above: str, line: str) -> bool:
    """Whether a line only wraps the list item above it."""
    return above == "list" and not FENCE.match(line) and not line.lstrip().startswith("|")
