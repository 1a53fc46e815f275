"""reStructuredText: reading a record's outline, and writing Markdown as it."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.cells import cell_len

from stage_discuss.errors import Refused
from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.text import split_lines

# A heading's adornment: its character, twice when there is a line above as well.
Adornment = str

_RULE = re.compile(r"([=\-~^\"#*+'`:.])\1{2,}\s*")
_DEFAULTS = ("=", "-", "~", "^", '"', "+", "'")


def headings(lines: Sequence[str]) -> Iterator[tuple[int, Adornment]]:
    """The line of each heading's text, and its adornment."""
    for number in range(len(lines) - 1):
        text, under = lines[number], _RULE.fullmatch(lines[number + 1])
        if under and text.strip() and not _RULE.fullmatch(text):
            is_boxed = number and lines[number - 1].rstrip() == under[0].rstrip()
            yield number, under[1] * (2 if is_boxed else 1)


def adornments(text: str) -> list[Adornment]:
    """The adornment of each level: those that a text uses, then others."""
    used = [adornment for _, adornment in headings(split_lines(text))]
    return list(dict.fromkeys([*used, *_DEFAULTS]))


def as_markdown(text: str) -> str:
    """The same lines, with headings marked as Markdown has them, so that one reader serves."""
    lines, levels = split_lines(text), adornments(text)
    for number, adornment in list(headings(lines)):
        lines[number] = f"{'#' * (levels.index(adornment) + 1)} {lines[number].strip()}"
        lines[number + 1] = ""
        if len(adornment) == 2:
            lines[number - 1] = ""
    return "\n".join(lines)


def convert(markdown: str, levels: Sequence[Adornment] = _DEFAULTS) -> str:
    if not renders_quickly(markdown):
        raise Refused(
            "the record is too intricate for reStructuredText; promote it to a .md file with --to"
        )
    parser = MarkdownIt("commonmark", {"maxNesting": 200}).enable("table").disable("reference")
    return _Writer(levels).blocks(SyntaxTreeNode(parser.parse(markdown)))


class _Writer:
    def __init__(self, levels: Sequence[Adornment]) -> None:
        self.levels = levels

    def blocks(self, parent: SyntaxTreeNode) -> str:
        return "\n\n".join(filter(None, map(self._block, parent.children)))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "heading":
                text, adornment = _inline(node), self.levels[int(node.tag[1]) - 1]
                rule = adornment[0] * max(cell_len(text), 4)
                return "\n".join([rule, text, rule][2 - len(adornment) :])
            case "paragraph":
                text = _inline(node)
                is_field = re.match(r":[\w -]+: ", text) and node.level == 0
                return text if is_field else re.sub(r"^(?=[^\w*`\\]|\w{1,3}[.)] )", r"\\", text)
            case "bullet_list" | "ordered_list":
                first = int(node.attrs.get("start", 1))
                marks = (f"{n}. " if node.tag == "ol" else "- " for n in range(first, 10**9))
                items = zip(marks, node.children, strict=False)
                return "\n\n".join(m + _indented(self.blocks(i), len(m)).lstrip() for m, i in items)
            case "blockquote":
                return "..\n\n" + _indented(self.blocks(node), 3)
            case "fence" | "code_block":
                return _literal(node.content)
            case "table":
                rows = (row for part in node.children for row in part.children)
                cells = ((cell.children[0].content for cell in row.children) for row in rows)
                return _literal("\n".join(" | ".join(row) for row in cells))
            case "html_block":
                return f".. {node.content.strip().removeprefix('<!--').removesuffix('-->').strip()}"
        return ""


def _literal(text: str) -> str:
    return "::\n\n" + _indented(text.strip("\n"), 3) if text.strip() else ""


def _indented(text: str, width: int) -> str:
    return "\n".join(" " * width + line if line else "" for line in text.split("\n"))


def _inline(node: SyntaxTreeNode) -> str:
    parts = [_span(child) for child in node.children[0].children]
    text = ""
    for part, is_markup in parts:
        # Markup needs a boundary on each side; an escaped space is one that shows nothing.
        if text.endswith("\0"):
            text = text[:-1] + ("" if re.match(r"[\s.,:;!?)'\"/-]", part) else "\\ ")
        if is_markup and text and not re.search(r"[\s(]$", text):
            text += "\\ "
        text += part + "\0" * is_markup
    return re.sub("::$", r":\\:", text.rstrip("\0"))


def _span(node: SyntaxTreeNode) -> tuple[str, bool]:
    text = _words(node)
    if node.type == "code_inline" and text.strip():
        return f"``{text.strip()}``", True
    text = re.sub(r"[\\*`|]|_(?!\w)", r"\\\g<0>", text)
    if node.type == "link":
        label = text.replace("<", "\\<")
        return f"`{label} <{node.attrs['href']}>`__", True
    mark = {"strong": "**", "em": "*"}.get(node.type, "") if text.strip() else ""
    return f"{mark}{text.strip()}{mark}" if mark else text, bool(mark)


def _words(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return " "
    return "".join(map(_words, node.children)) if node.children else node.content
