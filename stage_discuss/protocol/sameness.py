"""Whether two texts differ only as a Markdown formatter would make them differ."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import one_line
from stage_discuss.protocol.citations import find_citations
from stage_discuss.protocol.parse.discussion import parse_body
from stage_discuss.protocol.parse.verdicts import read_verdict

_LAYOUT_ONLY = ("bullet_list", "ordered_list", "em", "strong")
# In `__init__.py` and `__call__()` the underscores are code, although Markdown reads emphasis.
_UNDERSCORED_NAME = lazy_pattern(r"__\w+__(?=\.\w|\()")


@lru_cache(maxsize=64)
def says_the_same(one: str, other: str) -> bool:
    """Blank lines, bullets, wrapping, emphasis marks and escapes may differ, and nothing else."""
    if _letters(one) != _letters(other) or not renders_quickly(f"{one}\n\n{other}"):
        return False
    return all(list(read(one)) == list(read(other)) for read in (_content, _code_names, _reading))


def _letters(text: str) -> str:
    """A quick test that most real changes fail. A formatter may spell out an entity."""
    return "".join(re.findall(r"[^\W\d_]+", re.sub(r"&#?\w+;", "", text)))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": 200}).enable("table").disable("reference")


def _content(text: str) -> Iterator[tuple[str, str]]:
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


def _inline_content(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return " "
    if token.type == "text":
        return token.content
    if token.type.rpartition("_")[0] in _LAYOUT_ONLY:
        return ""
    return f"\0{token.type} {token.content.replace(' ', '␣')} {token.attrs}\0"


def _code_names(text: str) -> Iterator[str]:
    text = text.replace("\\_", "_")
    yield from map(str, find_citations(text))
    yield from _UNDERSCORED_NAME.findall(text)


def _reading(text: str) -> Iterator[object]:
    """Wrapping can move a response to the start of a line, or away from it."""
    for entry in parse_body(text, ()).entries:
        verdict = read_verdict(entry.text)
        yield entry.ids and entry.ids.ranges, verdict.verb, verdict.is_qualified
