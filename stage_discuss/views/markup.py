"""A model's Markdown as HTML that can do nothing: no tags, no images, no scripts."""

import re
from collections.abc import Container, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.escaping import escape_controls


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


class Renderer:
    """Renders the text of one discussion, in which each `P<n>` links to `#<prefix>P<n>`."""

    def __init__(self, points: Container[int], prefix: str) -> None:
        self.points, self.prefix = points, prefix
        self.parser = _Parser("commonmark", {"html": False, "maxNesting": 200})
        self.parser.enable(["table", "strikethrough"]).disable(["image", "reference", "lheading"])
        rules: dict[str, Any] = self.parser.renderer.rules  # type: ignore[attr-defined]
        rules |= {"text": self._text, "link_open": self._link, "link_close": self._link}
        rules |= dict.fromkeys(("heading_open", "heading_close"), _heading)
        self.in_link = False

    def block(self, text: str) -> Markup:
        text = escape_controls(text)
        if not renders_quickly(text):
            return Markup("<pre>{}</pre>").format(text)
        return Markup(self.parser.render(text))

    def _text(self, tokens: Sequence[Token], at: int, *_: object) -> str:
        html = str(escape(tokens[at].content))
        return html if self.in_link else re.sub(r"\bP(\d{1,9})[a-z]?\b", self._point, html)

    def _point(self, found: re.Match[str]) -> str:
        number = int(found[1])
        return (
            f'<a href="#{self.prefix}P{number}">{found[0]}</a>'
            if number in self.points
            else found[0]
        )

    def _link(self, tokens: Sequence[Token], at: int, *_: object) -> str:
        self.in_link = tokens[at].nesting > 0
        if not self.in_link:
            return "</a>"
        return f'<a href="{escape(tokens[at].attrs["href"])}" rel="noreferrer">'


def _heading(tokens: Sequence[Token], at: int, *_: object) -> str:
    """Below the page's own headings."""
    level = min(max(int(tokens[at].tag[1]) + 1, 4), 6)
    return f"<h{level}>" if tokens[at].nesting > 0 else f"</h{level}>\n"
