"""Small operations on plain text, shared by every layer."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

DASHES = "\\-‐‑‒–—―−﹘﹣－"  # for use inside a character class
INVISIBLE = "\u200b\u2060\ufeff"

_MARKS = re.compile(f"[*`{INVISIBLE}]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines as Markdown counts them: `str.splitlines` also splits on form feeds and more."""
    lines = unix(text).split("\n")
    return lines if lines[-1] else lines[:-1]


def line_end(text: str) -> str:
    """The line end that `text` uses most."""
    both = text.count("\r\n")
    counts = {"\n": text.count("\n") - both, "\r\n": both, "\r": text.count("\r") - both}
    return max(counts, key=lambda end: counts[end])


def one_line(text: str) -> str:
    return " ".join(text.split())


def plain(text: str) -> str:
    """One line, without emphasis or code marks."""
    text = _MARKS.sub("", text)
    if "_" in text:
        text = re.sub(r"(?<!\w)_++|(?<!_)_++(?!\w)", "", text)
    return one_line(text)


def fold(text: str) -> str:
    """The form in which two spellings of a name or a label are equal."""
    if not text.isascii():
        text = re.sub(f"[{DASHES}]", "-", unicodedata.normalize("NFKC", text))
    return one_line(text).casefold()


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def has_words(text: str) -> bool:
    return re.search(r"[^\W_]", text) is not None


def first_words(text: str, width: int) -> str:
    line = one_line(text[: width * 8].replace("**", ""))
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def visible(text: str, spell: Callable[[str], str] = lambda char: ascii(char)[1:-1]) -> str:
    """Spell out escape codes and bidi controls, so that they do nothing where it is shown."""
    return _CONTROL.sub(lambda found: spell(found[0]), text)


def digest(data: str | bytes) -> str:
    if isinstance(data, str):
        data = data.encode("utf-8", "backslashreplace")
    return hashlib.sha256(data).hexdigest()


def fenced(text: str, language: str = "text") -> str:
    """`text` in a fence that nothing inside it can close."""
    longest = max(map(len, re.findall("`{3,}", text)), default=2)
    fence = "`" * (longest + 1)
    return f"{fence}{language}\n" + text.removesuffix("\n") + f"\n{fence}"


def quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in split_lines(text))


def bullet(text: str, mark: str = "-") -> str:
    """`text` as one list item."""
    first, *rest = text.split("\n")
    return "\n".join([f"{mark} {first}", *(f"  {line}" if line else "" for line in rest)])


def dedent(line: str, width: int) -> str:
    """Take at most `width` columns of indent off a line."""
    if line[:1] == "\t":
        return line[1:] if width else line
    return line[:width].lstrip(" ") + line[width:]


def trim(lines: Iterable[str]) -> str:
    """Join lines, without the blank ones at either end."""
    text = "\n".join(lines).rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def content_end(lines: Sequence[str], end: int, start: int = 0) -> int:
    """`end`, moved up past the blank lines above it."""
    while end > start and not lines[end - 1].strip():
        end -= 1
    return end


def id_list(numbers: Iterable[int]) -> str:
    return ", ".join(f"P{number}" for number in numbers)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
