"""Telling a Markdown formatter's changes, which a sealed round may have, from rewriting."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.text import one_line
from stage_discuss.protocol.citations import find_citations
from stage_discuss.protocol.parse import parse_body
from stage_discuss.protocol.stances import read_verdict

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LAYOUT_ONLY = ("bullet_list", "ordered_list", "em", "strong")
# In `__init__.py` and `__call__()` the underscores are code, although Markdown reads emphasis.
_UNDERSCORED_NAME = r"__\w+__(?=\.\w|\()"


@lru_cache(maxsize=64)
def says_the_same(one: str, other: str) -> bool:
    """Tell whether two texts differ only in spacing, bullets, wrapping, emphasis and escapes."""
    if _letters(one) != _letters(other) or not renders_quickly(f"{one}\n\n{other}"):
        return False
    return all(
        list(read(one)) == list(read(other)) for read in (_content, _code_names, _entries_as_read)
    )


def _letters(text: str) -> str:
    """Keep a text's letters alone, for a quick test that most real changes fail.

    Entities are left out, because a formatter may spell one out.
    """
    return "".join(re.findall(r"[^\W\d_]+", re.sub(r"&#?\w+;", "", text)))


def _content(text: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each block, without what is only layout."""
    for token in _parser().parse(text):
        if token.type == "inline":
            yield "text", one_line("".join(map(_inline_content, token.children or ())))
        elif token.type in ("fence", "code_block"):
            yield (
                f"code {token.info.strip()}",
                re.sub(r"(?m)[ \t]+$", "", token.content).strip("\n"),
            )
        elif token.type.rpartition("_")[0] not in _LAYOUT_ONLY:
            yield f"{token.type} {token.tag}", one_line(token.content)


def _inline_content(token: "Token") -> str:
    if token.type in ("softbreak", "hardbreak"):
        return " "
    if token.type == "text":
        return token.content
    if token.type.rpartition("_")[0] in _LAYOUT_ONLY:
        return ""
    return f"\0{token.type} {token.content.replace(' ', '␣')} {token.attrs}\0"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": 200}).enable("table").disable("reference")


def _code_names(text: str) -> Iterator[str]:
    """Yield the citations and the names such as `__init__.py`, which must keep their spelling."""
    text = text.replace("\\_", "_")
    yield from map(str, find_citations(text))
    yield from re.findall(_UNDERSCORED_NAME, text)


def _entries_as_read(text: str) -> Iterator[object]:
    """Yield the IDs and the verb of each entry.

    Wrapping can move a response to the start of a line, or away from it.
    """
    for entry in parse_body(text, ()).entries:
        verdict = read_verdict(entry.text)
        yield entry.ids and entry.ids.ranges, verdict.verb, verdict.is_qualified
