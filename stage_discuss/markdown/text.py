"""Plain text: splitting it into lines, comparing and shortening it, and replacing whole lines."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# These are for use inside a character class.
UNSPACED = "\u3040-\u9fff"  # Chinese and Japanese put no spaces between words
DASHES = "\\-‐‑‒–—―−﹘﹣－"
INVISIBLE = "\u200b\u2060\ufeff"

_EMPHASIS_MARKS = re.compile(f"[*`{INVISIBLE}]")

_CODE_OR_BOLD = (
    r"`[^`]{1,500}+`"
    r"|(?<![^\s(\[])\*\*(?P<words>[^\s*](?:[^*]|\*(?!\*)){0,500}+)(?<![\s/])\*\*(?![A-Za-z0-9])"
)


def normalize_newlines(text: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Split lines as Markdown counts them. `str.splitlines` also splits on form feeds and more."""
    lines = normalize_newlines(text).split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def join_lines(lines: Iterable[str]) -> str:
    """Join lines, without the blank ones at either end. The first line keeps its indent."""
    text = "\n".join(lines).rstrip()
    first_character = len(text) - len(text.lstrip())
    first_line = text.rfind("\n", 0, first_character) + 1
    return text[first_line:]


def line_end(text: str) -> str:
    """Find the line end that `text` uses most."""
    crlf = text.count("\r\n")
    counts = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    return max(counts, key=lambda end: counts[end])


def content_end(lines: Sequence[str], end: int, start: int = 0) -> int:
    """Move `end` up past the blank lines above it."""
    while end > start and not lines[end - 1].strip():
        end -= 1
    return end


def dedent(line: str, width: int) -> str:
    """Take at most `width` columns of indent off a line."""
    if width and line.startswith("\t"):
        return line[1:]
    return line[:width].lstrip(" ") + line[width:]


def one_line(text: str) -> str:
    """Turn each run of white space into one space, and drop it at either end."""
    return " ".join(text.split())


def hanging(text: str) -> str:
    """Indent all lines but the first, so that the text can follow a label."""
    return text.replace("\n", "\n    ")


def strip_emphasis(text: str) -> str:
    """Put a text on one line, without emphasis or code marks."""
    text = _EMPHASIS_MARKS.sub("", text)
    if "_" in text:
        text = re.sub(r"(?<!\w)_++|(?<!_)_++(?!\w)", "", text)
    return one_line(text)


def strip_bold(text: str) -> str:
    """Take off pairs of `**` around words. Code, `2**3**4` and a lone `**kwargs` stay."""
    return re.sub(_CODE_OR_BOLD, lambda found: found["words"] or found[0], text)


def title_text(title: str) -> str:
    """Put a title on one line, without the emphasis around it. All else stays as it was written."""
    title = one_line(strip_bold(title))
    if wrapped := re.fullmatch(r"([*_])([^*_]+)\1", title):
        return wrapped[2]
    return re.sub(r"^\*\*|\*\*$", "", title)  # a lone `**`, whose partner was cut off


def comparable(text: str) -> str:
    """Put a name or a label into a form in which its different spellings are equal."""
    if not text.isascii():
        text = re.sub(f"[{DASHES}]", "-", unicodedata.normalize("NFKC", text))
    return one_line(text).casefold()


def words(text: str) -> list[str]:
    """List the runs of letters and digits in a text, case-folded."""
    return re.findall(r"[^\W_]+", text.casefold())


def has_words(text: str) -> bool:
    """Tell whether a text has any letter or digit."""
    return re.search(r"[^\W_]", text) is not None


def wording(text: str) -> str:
    """Reduce a text to its words, so that wrapping, case, emphasis and punctuation do not count."""
    return " ".join(words(space_characters(comparable(text))))


def space_characters(text: str) -> str:
    """Put spaces around each Chinese or Japanese character, so that it counts as a word."""
    if max(text, default="") < UNSPACED[0]:  # skip the pattern, which is slow to compile
        return text
    return re.sub(f"[{UNSPACED}]", r" \g<0> ", text)


def has_wording(text: str, part: str) -> bool:
    """Tell whether all the words of `part` stand in `text`, in a row."""
    return f" {wording(part)} " in f" {wording(text)} "


def is_unspaced(character: str) -> bool:
    """Tell whether a character is in `UNSPACED`, without compiling its slow pattern."""
    return UNSPACED[0] <= character <= UNSPACED[-1]


def shorten(text: str, width: int) -> str:
    """Return the start of a text, as one line of at most `width` characters."""
    line = one_line(strip_bold(text[: width * 8]))
    if len(line) <= width:
        return line
    return cut_at_word(line, width - 1)


def first_few(names: Sequence[str], most: int) -> str:
    """List the first names, as in `a, b and 3 more`."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def cut_at_word(line: str, length: int) -> str:
    """Cut a line after a word, not at a dash or a list's number, and add `…`."""
    start = line[:length]
    last_space = start.rfind(" ")
    splits_a_word = line[length : length + 1].strip()
    if splits_a_word and last_space > length * 0.6:
        start = start[:last_space]
    return re.sub(rf"(?: (?:[{DASHES}*]|\(?\d\d?[.)]|\([a-z]\)))+$", "", start.rstrip()) + "…"


def plural(count: int, noun: str) -> str:
    """Write a count with its noun: `1 round`, or `2 rounds`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def digest(data: str | bytes) -> str:
    """Return the SHA-256 of some text or bytes, in hexadecimal."""
    if isinstance(data, str):
        data = data.encode("utf-8", "backslashreplace")
    return hashlib.sha256(data).hexdigest()


_LINE_WITH_ITS_END = r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++"


class Edit(NamedTuple):
    """Put `text` in place of the lines from `start` up to `end`. None deletes them."""

    start: int
    end: int
    text: str | None


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits, given in any order. Their line numbers all refer to the original `text`.

    New lines get the line end that the text uses most.
    """
    newline = line_end(text)
    lines = re.findall(_LINE_WITH_ITS_END, text)
    parts: list[str] = []
    copied_to = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        parts += lines[copied_to : edit.start]
        copied_to = max(copied_to, edit.end)
        if edit.text is None:
            continue
        new = (edit.text + "\n").replace("\n", newline)
        if parts and _would_run_together(parts[-1], new):
            parts.append(newline)
        parts.append(new)
    return "".join(parts + lines[copied_to:])


def _would_run_together(above: str, below: str) -> bool:
    if above.endswith("\r"):
        return below.startswith("\n")  # CR and then LF would be read as one line end
    return not above.endswith("\n")
