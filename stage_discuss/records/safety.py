"""What in a record would act when its page is shown, or would be hidden from its reader.

The rule is the same for every markup: a draft may have such a thing only if the place's own files
have it. For an element, a directive or an image, one of that kind will do. All else must be there
word for word.
"""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.text import one_line, shorten
from stage_discuss.records.markup import Markup, mask_code

# Controls, direction marks, zero-width spaces, tag characters and spare variation selectors.
INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\U000e0000-\U000e01ef]+"
)


class _Pattern(NamedTuple):
    """One kind of active content. With a group `name`, others of that name are a precedent."""

    kind: str
    regex: str
    markup: Markup | None = None  # when only that one reads it
    in_code_too: bool = False


_TAG_END = r"""(?:"[^"]*+"|'[^']*+'|[^<>])*+"""
_PATTERNS = (
    _Pattern("an invisible character", INVISIBLE.pattern, in_code_too=True),
    # Liquid, MkDocs, VitePress, MyST and mdBook read these before they look for code.
    _Pattern(
        "an include",
        r"\{%-?\s*+(?:include|render|import)\w*+\s.*|--8<--.*|\{!\s*+\S+\.\w+.*!\}|<<< ++@.*"
        r"|(?:```|:::)\{(?:raw|include|literalinclude|eval-rst|code-cell)\}.*(?:\n.+)*|\{\{#include.*",
        in_code_too=True,
    ),
    _Pattern("the component", r"\{\{[<%]\s*+/?(?P<name>[\w./-]++)"),
    _Pattern("the template tag", r"\{%-?\s*+(?:end)?(?P<name>\w++)"),
    _Pattern("a template expression", r"\{\{(?![<%]).{0,200}"),
    _Pattern(
        "a list of attributes", r"(?<!\\)\{(?::|[^{}\n]{0,200}?(?:\bon\w+|style|hidden)\b ?[=}]).*"
    ),
    _Pattern("a script", r"(?is)<(script|style)\b.*?(?:</\1|\Z)"),
    _Pattern("a script", rf"(?i)<(?:iframe|object|embed|link|meta|base|form)\b{_TAG_END}"),
    _Pattern(
        "an element that acts or hides",
        rf"""(?i)<[a-z](?=(?:"[^"]*+"|'[^']*+'|[^<>]){{0,500}}?"""
        rf"""[\s/"'](?:(?:on\w++|srcdoc|style)\s*+=|hidden\b)){_TAG_END}""",
    ),
    # An address in angle brackets is no element, and nor is the target of a link in Sphinx.
    _Pattern("the HTML element", r"(?<!\\)</?(?P<name>[A-Za-z][\w.-]*+)(?![:@]|[^\s<>]*+>`)"),
    _Pattern("a comment", r"(?s)(?<!\\)<!--.*?(?:-->|\Z)|(?<!\\)<[!?][^>]*+"),
    _Pattern("a comment", r"(?m)^[ >*-]*+\[[^\[\]\n]++\]:\s*+(?:#(?!\w)|<>).*"),
    _Pattern(
        "a comment", r"(?m)^ *+\.\.(?: (?![_\[|]|\S+ ?::).*)?$(?:\n +.*)*", "reStructuredText"
    ),
    _Pattern("a comment", r"(?m)^//.*", "AsciiDoc"),
    _Pattern("an image", r"(?<!\\)!\[[^\]]*+\](?!\(\s*+<?(?:\w+:)?//)(?P<name>)"),
    _Pattern(
        "an image from another site",
        r"(?:!\[[^\]]*+\](?:\(|\[)|<img\b[^<>]{0,500}?|(?:image|figure)::? ?)"
        r"\s*+<?(?:\w+:)?//(?P<name>)",
    ),
    _Pattern(
        "an import or an export", r"(?m)(?:\A|(?<=\n\n))(?:import|export)[\s{*].*(?:\n.+)*", "MDX"
    ),
    _Pattern("an MDX expression or a bare `{`", r"(?<!\\)(?:\\\\)*+\{[^\n}]{0,200}+", "MDX"),
    _Pattern("a bare `<`", r"(?<!\\)<(?!/?[A-Za-z][\w.-]*+[\s/>]|/?>|\s).{0,30}", "MDX"),
    _Pattern(
        "an include",
        r"(?i)\.\. ++(?:\|[^|\n]++\| ++)?(?:raw|include|literalinclude|role|ifconfig) ?::"
        r".*(?:\n+[ \t].*)*|:(?:file|url): .*",
        "reStructuredText",
    ),
    _Pattern(
        "the directive",
        r"\.\. ++(?:\|[^|\n]++\| ++)?(?!code|sourcecode)(?P<name>[\w:+.-]+?) ?::",
        "reStructuredText",
    ),
    _Pattern(
        "an include or raw HTML",
        r"(?m)^include::.*|^(\+{4,})\n(?s:.*?)(?:^\1$|\Z)|\+\+\+(?s:.+?)\+\+\+|\bpass:[\w,]*+\[.*"
        r"|^\[(?:pass\b|.*\bsubs\s*=).*(?:\n.+)*|^:docinfo.*",
        "AsciiDoc",
        in_code_too=True,
    ),
    _Pattern("the macro", r"(?m)(?P<name>^\w++(?=::)|\bimage(?=:)):{1,2}[^\s\[]*+\[", "AsciiDoc"),
)
_ADDRESS = re.compile(
    r"""(?:\]\(|\]:|<|link:|=|^\.\. _[^:\n]*+:)\s*+[<"']?(?=(\S{1,200}+))""", re.M
)
_SCRIPT_ADDRESS = re.compile(r"(?i)(?:javascript|vbscript):\S|data:\w+/")


def find_active_content(text: str, markup: Markup, precedents: Iterable[str]) -> list[str]:
    """List a fault for each thing in a text that acts or hides, unless a precedent has it."""
    if not renders_quickly(text):
        return ["A paragraph or a table is too long or too deeply nested to check. Split it up."]
    unknown = dict(_active_parts(text, markup))
    for other in precedents:
        if not unknown:
            break
        if renders_quickly(other):
            for key, _ in _active_parts(other, markup):
                unknown.pop(key, None)
    marks = "double backticks" if markup == "reStructuredText" else "backticks"
    return [
        f"It has {kind}, {shorten(written, 60)!r}, which the other files here lack. "
        f"If it is meant as text, put it in {marks}; otherwise remove it."
        for (kind, _), written in unknown.items()
    ]


def _active_parts(text: str, markup: Markup) -> Iterator[tuple[tuple[str, str], str]]:
    """Yield each active part: what a precedent must share with it, and how it is written."""
    prose = mask_code(text, markup)
    # Where renderers disagree on what is code, raw HTML by a full parser's reading counts too.
    raw_html = "\n".join(_raw_html(text)) if markup == "Markdown" and "<" in text else ""
    for pattern in _PATTERNS:
        if pattern.markup not in (None, markup):
            continue
        for searched, source in (
            (text if pattern.in_code_too else prose, text),
            (raw_html, raw_html),
        ):
            for found in re.finditer(pattern.regex, searched):
                written = source[found.start() : found.end()]
                if "name" in found.re.groupindex:
                    yield (f"{pattern.kind} {found['name']}".rstrip(), ""), written
                else:
                    yield (pattern.kind, one_line(written)), written
    for found in _ADDRESS.finditer(f"{prose}\n{raw_html}"):
        if _SCRIPT_ADDRESS.match(re.sub(r"[\t\n\\]", "", html.unescape(found[1]))):
            yield ("a script", found[1]), found[1]


def _raw_html(text: str) -> Iterator[str]:
    parser = MarkdownIt("commonmark", {"maxNesting": 200}).enable("table").disable("code")
    for block in parser.parse(text):
        for token in (block, *(block.children or ())):
            if token.type in ("html_block", "html_inline"):
                yield token.content
