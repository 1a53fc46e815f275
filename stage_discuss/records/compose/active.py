"""What in a model's record would act when its page is shown: HTML, images, scripts, includes.

A record may use an element, a component or an image if another record has that kind. It may
have a script, an import, an include or an expression only if another has it word for word.
"""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from stage_discuss.markdown.code import masked_code
from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.front_matter import split_front_matter
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import one_line, shorten
from stage_discuss.records.read.markup import ASCIIDOC, MDX, RST, Markup

_ELEMENT = lazy_pattern(
    r"(?<!\\)</?(?P<name>[A-Za-z][\w.:-]*+)(?:\"[^\"]*+\"|'[^']*+'|\{[^{}]*+\}|[^<>])*+>?"
)
_RUNNING_ELEMENTS = ("script", "style", "iframe", "object", "embed", "link", "meta", "base", "form")
_EVENT_HANDLER = lazy_pattern(r"(?i)[\s/\"']on\w+\s*=|srcdoc\s*=")
_SCRIPT_ADDRESS = lazy_pattern(r"(?i)(?:javascript|vbscript):\S|data:\w+/")
_ADDRESS_START = r"(?:\]\(|\]:|<|link:|=)\s*+[<\"']?"
_IMAGE = lazy_pattern(r"(?<!\\)!\[[^\]]*+\](?:\(\s*+<?(?P<address>[^\s)]*+))?")

_MDX_IMPORT = lazy_pattern(r"(?m)^(?:import|export)[\s{*].*(?:\n.+)*")
# Liquid, Hugo, MkDocs and MyST read these in code too.
_INCLUDE = lazy_pattern(
    r"\{%-?\s*(?:include|render|import)\w*\s.*|--8<--.*|\{!\s*\S+\.\w+.*!\}|<<< +@.*"
    r"|(?:`{3,}|:{3,})\{(?:raw|include|literalinclude|eval-rst|code-cell)\}.*(?:\n.+)*"
    r"|\{\{#include.*"
)
_SHORTCODE = lazy_pattern(r"\{\{[<%]\s*+/?(?P<name>[\w./-]++)|\{%-?\s*+(?:end)?(?P<tag>\w++)")

_RST_DIRECTIVE = lazy_pattern(
    r"(?m)(?:^|(?<=[\s|]))\.\. ++(?:\|[^|\n]++\| ++)?(?P<name>[\w:+.-]+?) ?::(?P<rest>.*+)"
    r"(?P<body>(?:\n[ \t].*+|\n(?=\n*[ \t]))*+)"
)
_RST_CODE = ("code", "code-block", "sourcecode")
_RST_INCLUDES = ("raw", "include", "literalinclude", "role", "ifconfig")

_ASCIIDOC_MACRO = lazy_pattern(
    r"(?m)(?:^(?P<name>\w++)::|\b(?P<image>image):)(?P<target>[^\s\[]*+)\[.*"
)
_ASCIIDOC_PASSTHROUGH = lazy_pattern(
    r"(?m)^(\+{4,})\n(?s:.*?)(?:^\1$|\Z)|\+\+\+(?s:.+?)\+\+\+|\bpass:[\w,]*+\[.*"
    r"|^\[(?:pass\b|.*\bsubs\s*=).*(?:\n.+)*|^:docinfo.*"
)


class Active(NamedTuple):
    """One piece of a record that would act."""

    kind: str  # as a repair prompt calls it
    text: str
    word_for_word: bool = False

    @property
    def key(self) -> str:
        """What another record must have for this to be allowed."""
        return one_line(self.text) if self.word_for_word else self.kind


def find_faults(text: str, markup: Markup, others: Iterable[str]) -> list[str]:
    """List what acts in `text` and has no precedent.

    `others` are the records and the template, which are read only if needed.
    """
    if not renders_quickly(text):
        return ["A paragraph or a table is too long or too deeply nested to check. Split it up."]
    unknown = {each.key: each for each in _active_parts(text, markup)}
    if not unknown:
        return []
    for other in others:
        if renders_quickly(other):
            for known in _active_parts(other, markup):
                unknown.pop(known.key, None)
        if not unknown:
            break
    return [_fault(each, markup) for each in unknown.values()]


def _fault(active: Active, markup: Markup) -> str:
    shown = shorten(active.text, 60)
    marks = "double backticks" if markup is RST else "backticks"
    advice = f"If it is meant as text, put it in {marks}; otherwise remove it."
    if active.word_for_word:
        return f'It has {active.kind}, "{shown}", which the other records lack. {advice}'
    return f'It has {active.kind}, "{shown}", and no other record has that kind. {advice}'


def _active_parts(text: str, markup: Markup) -> Iterator[Active]:
    """Find what would act when the page is shown, by the rules of its markup."""
    front_matter, body = split_front_matter(text)
    yield from (Active("an include", found, word_for_word=True) for found in _INCLUDE.findall(text))
    yield from _scripts(front_matter)
    if markup is RST:
        yield from _in_rst(body)
    elif markup is ASCIIDOC:
        yield from _in_asciidoc(body)
    else:
        # Some renderers take an indented block for prose, so it is checked as prose.
        prose = masked_code(body, has_indented_code=False)
        yield from _in_mdx(body, prose) if markup is MDX else _in_markdown(body)
        yield from _script_links(prose)
        for found in _SHORTCODE.finditer(prose):
            yield Active(f"the component {found['name'] or found['tag']}", found[0])


def _in_markdown(body: str) -> Iterator[Active]:
    parser = MarkdownIt("commonmark", {"maxNesting": 200}).enable("table").disable("code")
    for token in _flattened(parser.parse(body)):
        if token.type == "image":
            yield _image(str(token.attrs["src"]), f"![{token.content}]({token.attrs['src']})")
        elif token.type in ("html_block", "html_inline"):
            yield from _elements(token.content)
            if opening := re.search(r"<[!?]", token.content):
                yield Active("an HTML comment", token.content[opening.start() :])


def _flattened(tokens: Iterable[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _flattened(token.children or ())


def _in_mdx(body: str, prose: str) -> Iterator[Active]:
    """Find the imports, expressions, elements and images in MDX."""
    prose = prose.replace("\\\\", "__")  # so that a backslash before a mark always escapes it
    for found in _MDX_IMPORT.finditer(prose):
        if _continues_a_paragraph(prose, found.start()):
            continue
        for line in body[found.start() : found.end()].split("\n"):
            yield Active("an import or an export", line, word_for_word=True)
    for start, end in _braces(prose):
        yield Active("an MDX expression or a bare `{`", body[start:end], word_for_word=True)
    yield from _elements(prose)
    for found in re.finditer(r"(?<!\\)<(?!/?[A-Za-z][\w.-]*+[\s/>]|/?>).{0,30}", prose):
        yield Active("a bare `<`", body[found.start() : found.end()], word_for_word=True)
    for found in _IMAGE.finditer(prose):
        yield _image(found["address"] or "", found[0])


def _continues_a_paragraph(prose: str, start: int) -> bool:
    """Whether a line goes on with the paragraph above.

    An import cannot interrupt one, so there its keyword is a word that was wrapped.
    """
    above = prose[: max(start - 1, 0)].rpartition("\n")[2]
    return re.fullmatch(r"[^\W\d_].*[^>}]", above) is not None


def _braces(prose: str) -> Iterator[tuple[int, int]]:
    """Yield where each outermost pair of braces starts and ends. An open one runs to the end."""
    depth = 0
    start = 0
    for brace in re.finditer(r"(?<!\\)[{}]", prose):
        if brace[0] == "{":
            start = start if depth else brace.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, brace.end()
    if depth:
        yield start, len(prose)


def _in_rst(body: str) -> Iterator[Active]:
    yield from _script_links(re.sub(r"(?m)^\.\. _[^:]*:", "=", body))
    starts = (found.start() for found in re.finditer(r"\.\. ", body))
    for found in filter(None, (_RST_DIRECTIVE.match(body, start) for start in starts)):
        name = found["name"].lower()
        if name in _RST_INCLUDES or re.search(r":(?:file|url):", found["body"]):
            yield Active("an include", found[0], word_for_word=True)
        elif name in ("image", "figure"):
            yield _image(found["rest"], found[0])
        elif name not in _RST_CODE:
            yield Active(f"the directive {name}", found[0])


def _in_asciidoc(body: str) -> Iterator[Active]:
    yield from _script_links(body)
    for found in _ASCIIDOC_PASSTHROUGH.finditer(body):
        yield Active("raw HTML", found[0], word_for_word=True)
    for found in _ASCIIDOC_MACRO.finditer(body):
        if found["name"] == "include":
            yield Active("an include", found[0], word_for_word=True)
        elif found["image"] or found["name"] == "image":
            yield _image(found["target"], found[0])
        else:
            yield Active(f"the macro {found['name']}", found[0])


def _elements(raw: str) -> Iterator[Active]:
    yield from _scripts(raw)
    for found in _ELEMENT.finditer(raw):
        name = found["name"]
        if name.lower() == "img":
            yield _image("//" if "//" in found[0] else "", found[0])
        kind = "the component" if name[0].isupper() and not name.isupper() else "the HTML element"
        yield Active(f"{kind} <{name}>", found[0])


def _scripts(raw: str) -> Iterator[Active]:
    for found in _ELEMENT.finditer(raw):
        name = found["name"].lower()
        if found[0].startswith("</"):
            continue
        if name in _RUNNING_ELEMENTS:
            with_content = re.split(f"(?i)</{name}", raw[found.start() :], maxsplit=1)[0]
            is_paired = name in ("script", "style")
            yield Active("a script", with_content if is_paired else found[0], word_for_word=True)
        elif _EVENT_HANDLER.search(found[0]) or _is_script_address(found[0]):
            yield Active("a script", found[0], word_for_word=True)


def _script_links(prose: str) -> Iterator[Active]:
    for found in re.finditer(rf"{_ADDRESS_START}(?=(\S{{1,200}}+))", prose):
        if _SCRIPT_ADDRESS.match(_decoded(found[1])):
            yield Active("a script", found[1], word_for_word=True)


def _is_script_address(text: str) -> bool:
    return _SCRIPT_ADDRESS.search(_decoded(text)) is not None


def _decoded(address: str) -> str:
    """Return an address as a browser gets it, without the escapes that could hide its scheme."""
    return re.sub(r"[\t\n\\]", "", html.unescape(address))


def _image(address: str, written: str) -> Active:
    return Active("an image from another site" if "//" in address else "an image", written)
