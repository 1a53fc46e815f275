"""The markups that records are written in: code, links, comments, and underlined headings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.markdown.code import masked, masked_code
from stage_discuss.markdown.front_matter import split_front_matter
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import split_lines

MARKER_WORDS = "promoted by discuss"  # they open the last comment of each record that we write
_OUR_COMMENT = lazy_pattern(
    rf"(?m)^(?:<!--|\{{/\*|\.\.|//) "
    rf"(?:{MARKER_WORDS}:|applies to:|supersedes:|amends:|transcript:|row:"
    r"|(?:decided|proposed) by .* on \d{4}-\d\d-\d\d).*\n?"
)

# What `Markup.prose` masks.
_MARKDOWN_LINK = lazy_pattern(r"\[(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,600}+\]\([^()\n]{0,2000}+\)")
_LINK_DEFINITION = lazy_pattern(r"(?m)^ {0,3}\[([^\[\]\n]{1,200}+)\]:(?= *+\S++ *+(?:[\"'(].*)?$)")
_MARKDOWN_REFERENCE = lazy_pattern(r"(?:\[[^\[\]]{0,600}+\])?\[([^\[\]\n]{1,200}+)\]")
_RST_CODE_BLOCK = lazy_pattern(
    r"(?m)^(?P<opener>( *+)(?:\.\. (?:code|code-block|sourcecode)::.*|(?!\.\. ).*::)\n)"
    r"(?P<code>(?:\2 +\S.*\n| *\n)++)"
)
_RST_SPAN = lazy_pattern(r"(?m)``.{1,500}?``|`[^`]{1,500}+`|\[\w{1,30}+\]_|^\.\. \[\w{1,30}+\]")
_ASCIIDOC_CODE_OR_LINK = lazy_pattern(
    r"(?m)^(-{4,}|\.{4,}|```).*+\n(?s:.*?)^\1 *$|`[^`\n]{1,500}+`"
    r"|(?<![\w:])\w++:[^\s\[]{0,2000}+\[[^\[\]]{0,600}+\]|\[\[[^\[\]]{1,200}+\]\]"
)

# The adornment of a heading in reStructuredText: the character of its underline, twice when there
# is a line above as well.
Adornment = str
USUAL_ADORNMENTS = ("=", "-", "~", "^", '"', "+", "'")
_ADORNMENT_LINE = lazy_pattern(r"([=\-~^\"#*+'`:.])\1{2,}\s*")


class Markup(NamedTuple):
    """A markup language, with the marks of its comments."""

    name: str
    comment_start: str
    comment_end: str = ""

    def comment(self, text: str) -> str:
        """Make a comment of one line, which nothing in `text` can end."""
        if self.comment_end:
            ending = r"\*(?=/)" if self is MDX else r"--!?(?=>)"
            text = re.sub(ending, r"\g<0>\\", text)
        return f"{self.comment_start} {text} {self.comment_end}".rstrip()

    def prose(self, text: str) -> str:
        """Mask the front matter, the code and the links. The rest keeps its position."""
        front_matter, body = split_front_matter(text)
        if self is RST:
            body = _RST_CODE_BLOCK.sub(
                lambda found: found["opener"] + masked(found["code"]), f"{body}\n"
            )
            body = _RST_SPAN.sub(_masked_match, body[:-1])
        elif self is ASCIIDOC:
            body = _ASCIIDOC_CODE_OR_LINK.sub(_masked_match, body)
        else:
            body = _masked_links(masked_code(body, has_indented_code=self is MARKDOWN))
        return masked(front_matter) + body


MARKDOWN = Markup("Markdown", "<!--", "-->")
MDX = Markup("MDX", "{/*", "*/}")
RST = Markup("reStructuredText", "..")
ASCIIDOC = Markup("AsciiDoc", "//")

MARKUPS = {
    ".md": MARKDOWN,
    ".markdown": MARKDOWN,
    ".mdx": MDX,
    ".rst": RST,
    ".adoc": ASCIIDOC,
    ".asciidoc": ASCIIDOC,
}


def markup_of(suffix: str) -> Markup:
    """Return the markup of files with a suffix; Markdown for an unknown one."""
    return MARKUPS.get(suffix.lower(), MARKDOWN)


def comment_value(text: str, label: str) -> str:
    """Return what follows `label:` in a comment that we wrote; empty when there is none."""
    found = re.search(rf"(?m)(?:<!--|\{{/\*|^\.\.|^//) {label}: (.+?)(?: -->| \*/\}}|\s*$)", text)
    return re.sub(r"\\(?=[/>])", "", found[1]) if found else ""


def without_our_comments(text: str) -> str:
    return _OUR_COMMENT.sub("", text).rstrip() if MARKER_WORDS in text else text


def rst_as_markdown(text: str) -> str:
    """Mark underlined headings as Markdown does, so that one reader serves. No line moves."""
    lines = split_lines(text)
    levels = adornments(text)
    for number, adornment in list(_rst_headings(lines)):
        lines[number] = f"{'#' * (levels.index(adornment) + 1)} {lines[number].strip()}"
        lines[number + 1] = ""
        if len(adornment) == 2:
            lines[number - 1] = ""
    return "\n".join(lines)


def adornments(text: str) -> list[Adornment]:
    """Return the adornment of each level: those that a text uses, then the usual others."""
    used = [adornment for _, adornment in _rst_headings(split_lines(text))]
    return list(dict.fromkeys([*used, *USUAL_ADORNMENTS]))


def _rst_headings(lines: Sequence[str]) -> Iterator[tuple[int, Adornment]]:
    """Yield the line of each heading's text, and its adornment."""
    for number in range(len(lines) - 1):
        text = lines[number]
        under = _ADORNMENT_LINE.fullmatch(lines[number + 1])
        if under and text.strip() and not _ADORNMENT_LINE.fullmatch(text):
            is_boxed = number and lines[number - 1].rstrip() == under[0].rstrip()
            character = under[1]
            yield number, character + character if is_boxed else character


def _masked_links(text: str) -> str:
    defined = {label.lower() for label in _LINK_DEFINITION.findall(text)}
    text = _MARKDOWN_LINK.sub(_masked_match, text)
    if not defined:
        return text
    return _MARKDOWN_REFERENCE.sub(
        lambda found: masked(found[0]) if found[1].lower() in defined else found[0], text
    )


def _masked_match(found: re.Match[str]) -> str:
    return masked(found[0])
