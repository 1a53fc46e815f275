"""Writing Markdown as reStructuredText."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from stage_discuss.errors import Refused
from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.records.read.markup import USUAL_ADORNMENTS, Adornment


def convert(markdown: str, levels: Sequence[Adornment] = USUAL_ADORNMENTS) -> str:
    """Convert Markdown to reStructuredText. `levels` adorn its headings, the top level first."""
    if not renders_quickly(markdown):
        raise Refused(
            "the record is too intricate for reStructuredText; promote it to a .md file with --to"
        )
    parser = MarkdownIt("commonmark", {"maxNesting": 200}).enable("table").disable("reference")
    return _Writer(levels).blocks(SyntaxTreeNode(parser.parse(markdown)))


def with_sphinx_links(text: str, folder: Path) -> str:
    """In a Sphinx folder, link to documents with `:doc:`, since a plain link goes to the file."""
    signs = (each / name for each in (folder, folder.parent) for name in ("conf.py", "index.rst"))
    if not any(path.exists() for path in signs):
        return text
    return re.sub(r"`([^`]+) <([^<>:]+)\.rst>`__", r":doc:`\1 <\2>`", text)


class _Writer:
    def __init__(self, levels: Sequence[Adornment]) -> None:
        self.levels = levels

    def blocks(self, parent: SyntaxTreeNode) -> str:
        return "\n\n".join(filter(None, map(self._block, parent.children)))

    def _block(self, node: SyntaxTreeNode) -> str:
        """Convert one Markdown block to reStructuredText."""
        match node.type:
            case "heading":
                return _heading(_inline(node), self.levels[int(node.tag[1]) - 1])
            case "paragraph":
                text = _inline(node)
                is_field = re.match(r":[\w -]+: ", text) and node.level == 0
                return text if is_field else re.sub(r"^(?=[^\w*`\\]|\w{1,3}[.)] )", r"\\", text)
            case "bullet_list" | "ordered_list":
                return "\n\n".join(self._items(node))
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

    def _items(self, node: SyntaxTreeNode) -> Iterator[str]:
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            mark = f"{number}. " if node.tag == "ol" else "- "
            yield mark + _indented(self.blocks(item), len(mark)).lstrip()


def _heading(text: str, adornment: Adornment) -> str:
    from rich.cells import cell_len

    rule = adornment[0] * max(cell_len(text), 4)
    if len(adornment) == 2:
        return f"{rule}\n{text}\n{rule}"
    return f"{text}\n{rule}"


def _literal(text: str) -> str:
    return "::\n\n" + _indented(text.strip("\n"), 3) if text.strip() else ""


def _indented(text: str, width: int) -> str:
    return "\n".join(" " * width + line if line else "" for line in text.split("\n"))


def _inline(node: SyntaxTreeNode) -> str:
    """Convert the inline Markdown of a paragraph or a heading to reStructuredText."""
    text = ""
    follows_markup = False
    for part, is_markup in map(_span, node.children[0].children):
        if not part:
            continue
        # Markup needs a boundary on each side; an escaped space is one that shows nothing.
        lacks_end = follows_markup and not re.match(r"[\s.,:;!?)'\"/-]", part)
        lacks_start = is_markup and text and not re.search(r"[\s(]$", text)
        if lacks_end or lacks_start:
            text += "\\ "
        text += part
        follows_markup = is_markup
    return re.sub("::$", r":\\:", text)


def _span(node: SyntaxTreeNode) -> tuple[str, bool]:
    """Convert one inline node. Also return whether the result is markup."""
    text = _plain_text(node)
    if node.type == "code_inline" and text.strip():
        return f"``{text.strip()}``", True
    text = re.sub(r"[\\*`|]|_(?!\w)", r"\\\g<0>", text)
    if node.type == "link":
        label = text.replace("<", "\\<")
        return f"`{label} <{node.attrs['href']}>`__", True
    mark = {"strong": "**", "em": "*"}.get(node.type, "") if text.strip() else ""
    return f"{mark}{text.strip()}{mark}" if mark else text, bool(mark)


def _plain_text(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return " "
    return "".join(map(_plain_text, node.children)) if node.children else node.content
