"""What a chat adds to any text that it hands over: citation marks, footnotes, escapes, colours."""

import json
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote

from stage_discuss.markdown.blocks import map_outside_code
from stage_discuss.markdown.escaping import link

_TURN = r"turn\d++[a-z]++\d++"
_MAY_HAVE_MARKS = "cit|\\[(?:span|ref|web)|【|\ue200|<grok|<span|⁂"
_EMPTY_MARK = (
    r" ?(?::contentReference\[oaicite:\d++\](?:\{index=\d++\})?"
    rf"|(?:file)?cite(?:{_TURN}(?:L\d++-L\d++)?)++"
    r"|【\d++(?::\d++)?†[^【】\n]{0,200}+】"
    r"|\[cite:\s{0,9}\d[\d,\s-]{0,200}+\]|\[(?:citation|reference|web): ?\d++\]|\[cite_end\]"
    r"|<grok:render\b[^<>]{0,300}+>(?:\s*+<argument\b[^<>]{0,99}+>\d*+</argument>)*+\s*+"
    r"</grok:render>)"
    r"|\[cite_start\]|\[span_\d++\]\((?:start|end)_span\)"
    r"|<span style=\"display: ?none\">(?:\[\^\w++\])*+</span>"
    r"|(?:<div align=\"center\">)?⁂(?:</div>)?"
)
_PRIVATE_USE_MARK = "( ?)\ue200(\\w{1,30})\ue202([^\ue200\ue201]{0,2000}+)\ue201"
_FILE_MARK = r"( ?)【F:([^†【】\n]{1,300}+)(?:†L(\d++)(?:-L(\d++))?)?】"
_FILE_DIRECTIVE = r"( ?):codex-file-citation\{([^{}\n]{0,600}+)\}"

_ESCAPE = r"\\([!-/:-@\[-`{-~])|&#x20;|&nbsp;|&#xA0;"
_TERMINAL_CODE = r"\x1b\[[0-9;?]{0,30}[A-Za-z~]"

_Replacement = Callable[[re.Match[str]], str]


def strip_citation_marks(text: str) -> tuple[str, list[str]]:
    """Take a chat's citation marks out of prose, and also return them.

    A mark that carries words, a link or a citation is replaced by that content.
    """
    if not re.search(_MAY_HAVE_MARKS, text):
        return text, []
    removed = []
    replacements: list[tuple[str, _Replacement]] = [
        (_PRIVATE_USE_MARK, _words_of_private_use_mark),
        (_FILE_MARK, _file_citation),
        (_FILE_DIRECTIVE, _directive_citation),
        (_EMPTY_MARK, lambda mark: ""),
    ]

    def replace(replacement: _Replacement, mark: re.Match[str]) -> str:
        removed.append(mark[0])
        return replacement(mark)

    def clean(prose: str) -> str:
        for pattern, replacement in replacements:
            prose = re.sub(pattern, partial(replace, replacement), prose)
        return prose

    return map_outside_code(text, clean), removed


def _words_of_private_use_mark(mark: re.Match[str]) -> str:
    """Extract the words or the link from a mark made of Unicode's private-use characters."""
    space, kind, content = mark.groups()
    items = content.split("\ue202")
    if kind.endswith("cite"):
        return ""
    if kind == "entity":
        try:
            return f"{space}{json.loads(items[0])[1]}"
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
    items = [item for item in items if not re.fullmatch(_TURN, item)]
    if kind == "url" and len(items) == 2 and "://" in items[1]:
        return f"{space}[{items[0]}]({items[1]})"
    return f"{space}{' '.join(items)}"


def _file_citation(mark: re.Match[str]) -> str:
    return _citation(mark, mark[2], [mark[3], mark[4]])


def _directive_citation(mark: re.Match[str]) -> str:
    path = re.search(r'\bpath="([^"]*)"|\bpath=(\S+)', mark[2])
    if path is None:
        return ""
    return _citation(mark, path[1] or path[2] or "", re.findall(r'line\w*="?(\d+)', mark[2])[:2])


def _citation(mark: re.Match[str], path: str, numbers: list[str]) -> str:
    citation = f" {path}"
    if lines := "-".join(dict.fromkeys(filter(None, numbers))):
        citation += f":{lines}"
    if mark.string[mark.end() : mark.end() + 1].isalnum():
        citation += " "
    return citation


def unescape(text: str) -> str:
    """Undo a rich-text editor's backslashes and space entities, outside code."""
    return map_outside_code(
        text, lambda prose: re.sub(_ESCAPE, lambda found: found[1] or " ", prose)
    )


def strip_colours(text: str) -> str:
    return re.sub(_TERMINAL_CODE, "", text)


_DEFINITION = r"(?m)^ {0,3}\[(\^?[\w-]{1,30})\]:[ \t]*+(\S.*)\n?"
_ADDRESS = r"<?(https?://[^\s<>]++)>?(?: ++\".*\")?\s*+"
_MARK = (
    r"(?P<space> ?)(?:\[(?P<words>[^\[\]\d^][^\[\]]{0,200}+)\])?"
    r"\[(?P<key>\^?[\w-]{1,30})\](?![(:])"
)

Notes = dict[str, str]  # from a key such as `^1` or `1` to its text or address


def find_notes(text: str) -> Notes:
    """Find the footnotes that a text defines, and its link definitions that give a web address."""
    if "]:" not in text:
        return {}
    return {
        found[1]: found[2].strip() for found in re.finditer(_DEFINITION, text) if _is_note(found)
    }


def _is_note(definition: re.Match[str]) -> bool:
    return definition[1].startswith("^") or re.fullmatch(_ADDRESS, definition[2]) is not None


def inline_footnotes(text: str, notes: Notes) -> str:
    """Replace each mark outside code with its note, and drop the definitions that this uses up.

    A definition goes only when its mark is in the same text.
    """
    if not notes:
        return text

    def drop_if_used(definition: re.Match[str]) -> str:
        is_used = re.search(rf"\[{re.escape(definition[1])}\](?!:)", text)
        return "" if is_used and definition[1] in notes else definition[0]

    def inline(prose: str) -> str:
        return _replace_marks(re.sub(_DEFINITION, drop_if_used, prose), notes)

    return map_outside_code(text, inline).rstrip("\n")


def _replace_marks(prose: str, notes: Notes) -> str:
    def replace(mark: re.Match[str]) -> str:
        note = notes.get(mark["key"])
        if note is None:
            return mark[0]
        address = re.fullmatch(_ADDRESS, note)
        if address and mark["words"]:
            return f"{mark['space']}[{mark['words']}]({_encode_parentheses(address[1])})"
        words = f"{mark['space']}[{mark['words']}]" if mark["words"] else ""
        return f"{words} ({address_link(address[1]) if address else note})"

    return re.sub(_MARK, replace, prose)


def address_link(address: str) -> str:
    """Write a link that shows its address. Unlike `<https://…>`, it is valid in MDX too."""
    label = link(unquote(address).partition("://")[2], "").removesuffix("()")
    return f"{label}({_encode_parentheses(address)})"


def _encode_parentheses(address: str) -> str:
    return address.replace("(", "%28").replace(")", "%29")
