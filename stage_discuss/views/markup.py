"""A model's Markdown as HTML that can do nothing: no tags, no images, no scripts."""

import re
from collections.abc import Container, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from markupsafe import Markup, escape

from stage_discuss.markdown.cost import renders_quickly
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.lists import MARKER
from stage_discuss.markdown.text import plural
from stage_discuss.protocol.ids import map_mentions, mentioned_points, read_leading_ids


class _Parser(MarkdownIt):
    """A parser that makes links only of web and mail addresses."""

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


def _emphasis_around_words(state: StateInline, silent: bool) -> bool:
    """Parse emphasis, but only stars around whole words: `2*3*4` and `__init__` are text."""
    if state.src[state.pos] != "*":
        return False
    end = state.pos
    while state.src[end : end + 1] == "*":
        end += 1
    before = state.src[state.pos - 1] if state.pos else " "
    after = state.src[end : end + 1] or " "
    may_open = before.isspace() and after not in " \n./,)"
    may_close = (
        not before.isspace() and before not in "/(" and not (after.isascii() and after.isalnum())
    )
    if not (may_open or may_close):
        if not silent:
            state.pending += state.src[state.pos : end]
        state.pos = end
        return True
    first = len(state.delimiters)
    is_taken = emphasis.tokenize(state, silent)
    for delimiter in state.delimiters[first:]:
        delimiter.open, delimiter.close = may_open, may_close
    return is_taken


def _new_parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "maxNesting": 200})
    parser.enable("table").disable(["image", "reference", "lheading", "escape", "entity"])
    parser.inline.ruler.at("emphasis", _emphasis_around_words)
    return parser


class Renderer:
    """Renders the text of one discussion, in which each `P<n>` links to `#<prefix>P<n>`."""

    def __init__(self, points: Container[int], prefix: str) -> None:
        self.points = points
        self.prefix = prefix
        self.in_link = False
        self.marks_entries = False
        self.parser = _new_parser()
        self.line_parser = _new_parser().disable(["link", "autolink"])
        rules: dict[str, Any] = self.parser.renderer.rules  # type: ignore[attr-defined]
        rules["text"] = self._text
        rules["list_item_open"] = self._item_open
        rules["link_open"] = self._link_open
        rules["link_close"] = self._link_close
        rules["heading_open"] = _heading_open
        rules["heading_close"] = _heading_close

    def render(self, text: str) -> Markup:
        """Render markdown as HTML; as preformatted text if parsing it would be slow."""
        text = escape_controls(text)
        if not renders_quickly(text):
            return Markup("<pre>{}</pre>").format(text)
        return Markup(self.parser.render(text))

    def render_in_card(self, text: str) -> Markup:
        """Render a text with each code block folded into one line."""

        def fold(block: re.Match[str]) -> str:
            size = plural(block[1].rstrip("\n").count("\n") + 1, "line")
            return f"<details><summary>Code, {size}</summary>{block[0]}</details>"

        # Every `<` of the text is escaped by now, so these tags are our own.
        return Markup(
            re.sub(r"(?s)<pre>(?:<code[^>]*>)?(.*?)(?:</code>)?</pre>", fold, self.render(text))
        )

    def render_round(self, text: str) -> Markup:
        """Render a round, with each point and response marked by its points, for the filters."""
        self.marks_entries = True
        try:
            return self.render(text)
        finally:
            self.marks_entries = False

    def render_line(self, text: str) -> Markup:
        """Render a claim or a title to stand inside a link: its own links stay as written.

        A list keeps its markers and its lines, and `…` stands for a code block and what follows.
        """
        prose, *code = re.split(r"(?m)^[ \t]*+(?:```|~~~)", escape_controls(text), maxsplit=1)
        if code:
            prose = f"{prose.rstrip()} …"
        if not renders_quickly(prose):
            return escape(prose)
        lines = re.split(rf"\n\s*\n|\n(?=[ \t]*+{MARKER})", prose)
        return Markup("<br>".join(self.line_parser.renderInline(line.strip()) for line in lines))

    def _item_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        is_outermost = self.marks_entries and tokens[index].level == 1
        first_text = next(
            (token for token in tokens[index : index + 3] if token.type == "inline"), None
        )
        ids = read_leading_ids(first_text.content) if is_outermost and first_text else None
        if ids is None:
            return "<li>"
        numbers = " ".join(map(str, sorted(mentioned_points(ids.label))))
        return f'<li data-points="{numbers}">'

    def _text(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        html = str(escape(tokens[index].content))
        if self.in_link:
            return html
        return map_mentions(html, self._point_link)

    def _point_link(self, number: int, mention: str) -> str:
        if number not in self.points:
            return mention
        return f'<a href="#{self.prefix}P{number}">{mention}</a>'

    def _link_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        self.in_link = True
        return f'<a href="{escape(tokens[index].attrs["href"])}" rel="noreferrer">'

    def _link_close(self, *_: object) -> str:
        self.in_link = False
        return "</a>"


def _heading_open(tokens: Sequence[Token], index: int, *_: object) -> str:
    return f"<h{_heading_level(tokens[index])}>"


def _heading_close(tokens: Sequence[Token], index: int, *_: object) -> str:
    return f"</h{_heading_level(tokens[index])}>\n"


def _heading_level(token: Token) -> int:
    """Shift a heading's level below the page's own, which take levels 1 to 3."""
    level = int(token.tag.removeprefix("h")) + 1
    return min(max(level, 4), 6)
