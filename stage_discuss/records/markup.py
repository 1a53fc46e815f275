"""The markups that records are written in: their headings, code, links and comments."""

import html
import re
from pathlib import PurePosixPath
from typing import Literal

from stage_discuss.markdown.blocks import map_outside_code, masked, masked_code
from stage_discuss.markdown.front_matter import split_front_matter
from stage_discuss.markdown.text import split_lines

Markup = Literal["Markdown", "MDX", "reStructuredText", "AsciiDoc"]
MARKUPS: dict[str, Markup] = {
    ".md": "Markdown",
    ".markdown": "Markdown",
    ".mdx": "MDX",
    ".rst": "reStructuredText",
    ".adoc": "AsciiDoc",
    ".asciidoc": "AsciiDoc",
}
SUFFIXES = tuple(MARKUPS)
MARKER_WORDS = "promoted by discuss"  # they open the last comment of each record that we write

_COMMENTS: dict[Markup, str] = {
    "Markdown": "<!-- {} -->",
    "MDX": "{{/* {} */}}",
    "reStructuredText": ".. {}",
    "AsciiDoc": "// {}",
}
_OUR_COMMENT = (
    rf"(?m)^(?:<!--|\{{/\*|\.\.|//) (?:{MARKER_WORDS}:|applies to:|supersedes:|amends:|transcript:"
    r"|row:|section:|superseded by:|(?:decided|proposed) by .* on \d{4}-\d\d-\d\d).*\n?"
)
_RST_CODE = r"""(?mx)
    # The indented lines below `.. code-block:: python`, or below a line that ends in `::`.
    ^(?P<opener>(\ *+) (?: \.\.\ (?:code|code-block|sourcecode)::.* | (?!\.\.\ ).*:: ) \n)
    (?P<code> (?: \2\ +\S.*\n | \ *\n )++ )
"""
_ASCIIDOC_CODE = r"(?m)^(-{4,}|\.{4,}|```).*+\n(?s:.*?)^\1 *$|`[^`\n]{1,500}+`"
_UNDERLINE = r"([=\-~^\"#*+'`:.])\1{2,}\s*"


def markup_of(name: str) -> Markup:
    """Tell a file's markup by its suffix; Markdown for an unknown one."""
    return MARKUPS.get(PurePosixPath(name).suffix.lower(), "Markdown")


def markdown_lines(text: str, markup: Markup) -> list[str]:
    """Split a text into lines, with every heading in Markdown's `#` form. No line moves."""
    if markup == "AsciiDoc":
        return split_lines(re.sub(r"(?m)^={1,6}(?= )", lambda marks: "#" * len(marks[0]), text))
    written = split_lines(text)
    if markup != "reStructuredText" and not re.match(r"\s*+[^\n#]++\r?\n={3,}\s", text):
        return written
    lines = list(written)
    levels: dict[tuple[str, bool], int] = {}  # by the underline, and whether one is above too
    for number, title in enumerate(written[:-1]):
        under = re.fullmatch(_UNDERLINE, written[number + 1])
        if not under or not title.strip() or re.fullmatch(_UNDERLINE, title):
            continue
        is_boxed = number > 0 and written[number - 1].rstrip() == under[0].rstrip()
        level = levels.setdefault((under[1], is_boxed), len(levels) + 1)
        lines[number : number + 2] = [f"{'#' * level} {title.strip()}", ""]
        if is_boxed:
            lines[number - 1] = ""
    return lines


def mask_code(text: str, markup: Markup) -> str:
    """Overwrite the code below any front matter. Everything else keeps its position."""
    front_matter, body = split_front_matter(text)
    if markup == "reStructuredText":
        body = re.sub(_RST_CODE, lambda found: found["opener"] + masked(found["code"]), f"{body}\n")
        body = re.sub(r"(?s)``.{1,500}?``", lambda found: masked(found[0]), body[:-1])
    elif markup == "AsciiDoc":
        body = re.sub(_ASCIIDOC_CODE, lambda found: masked(found[0]), body)
    else:  # MDX has no indented code, so such lines count as prose
        body = masked_code(body, has_indented_code=False)
    return front_matter + body


def as_typed(text: str) -> str:
    """Take off the escapes that keep a text mere text in Markdown."""
    if "\\" not in text and "&" not in text:
        return text
    escape = re.compile(r"\\([!-/:-@\[-`{-~])|&#\d{1,7};|&lt;")
    return map_outside_code(
        text, lambda prose: escape.sub(lambda found: found[1] or html.unescape(found[0]), prose)
    )


def write_comment(text: str, markup: Markup) -> str:
    """Write a comment of one line, which nothing in `text` can end."""
    ending = r"\*(?=/)" if markup == "MDX" else r"--!?(?=>)"
    text = re.sub(r"\{(?=[{%])", r"{\\", text)  # a site's templates run in comments too
    return _COMMENTS[markup].format(re.sub(ending, r"\g<0>\\", text))


def read_comments(text: str, label: str) -> list[str]:
    """Read what follows `label:` in each comment that we wrote."""
    pattern = rf"(?m)(?:<!--|\{{/\*|^\.\.|^//) {label}: (.+?)(?: -->| \*/\}}|\s*$)"
    return [re.sub(r"\\(?=[/>])", "", value) for value in re.findall(pattern, text)]


def our_comments(text: str) -> list[str]:
    if MARKER_WORDS not in text:
        return []
    return [line.rstrip() for line in re.findall(_OUR_COMMENT, text)]


def strip_our_comments(text: str) -> str:
    return re.sub(_OUR_COMMENT, "", text).rstrip() if MARKER_WORDS in text else text
