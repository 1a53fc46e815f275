"""Keeping someone's text mere text: in a terminal, inside other Markdown, or in a shell command."""

import re
import shlex
from collections.abc import Callable

from stage_discuss.markdown.text import one_line, split_lines

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def _python_escape(character: str) -> str:
    return ascii(character).strip("'")


def escape_controls(text: str, escape: Callable[[str], str] = _python_escape) -> str:
    """Spell out escape codes and bidi controls, so that they do nothing where they are shown."""
    return _CONTROL.sub(lambda found: escape(found[0]), text)


def escape_inline(text: str) -> str:
    """Turn a text into one line in which nothing is a link, a tag or the end of a table cell."""
    return re.sub(r"([\\\[\]<|])", r"\\\1", escape_controls(one_line(text)))


def link(label: str, target: str) -> str:
    """Write a Markdown link that neither part can break out of."""
    target = re.sub(r"[\s()<>%\\|\"]", _percent_encoded, target)
    return f"[{escape_inline(label)}]({target})"


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode())


def as_code_block(text: str, language: str = "text") -> str:
    """Put `text` in a fence that nothing inside it can close."""
    longest = max(map(len, re.findall("`{3,}", text)), default=2)
    fence = "`" * (longest + 1)
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def as_quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in split_lines(text))


def shell_word(text: str) -> str:
    """Quote one argument of a suggested command, if it needs quotes.

    Double quotes are used where they are safe, because cmd.exe knows no others.
    """
    quoted = shlex.quote(text)
    if quoted == text or re.search(r'["$`\\!%\n\r“”„]', text):
        return quoted
    return f'"{text}"'
