"""What a chat adds to any text that it hands over: citation marks, escapes and colour codes."""

import json
import re
from collections.abc import Callable
from functools import partial

from stage_discuss.markdown.code import map_outside_code

_TURN = r"turn\d++[a-z]++\d++"
_MAY_HAVE_MARKS = re.compile("cit|\\[(?:span|ref|web)|【|\ue200|<grok|<span|⁂")
_EMPTY_MARK = re.compile(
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
_PRIVATE_USE_MARK = re.compile("( ?)\ue200(\\w{1,30})\ue202([^\ue200\ue201]{0,2000}+)\ue201")
_FILE_MARK = re.compile(r"( ?)【F:([^†【】\n]{1,300}+)(?:†L(\d++)(?:-L(\d++))?)?】")
_FILE_DIRECTIVE = re.compile(r"( ?):codex-file-citation\{([^{}\n]{0,600}+)\}")

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#x20;|&nbsp;|&#xA0;")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z~]")

_Replacement = Callable[[re.Match[str]], str]


def strip_citation_marks(text: str) -> tuple[str, list[str]]:
    """Take a chat's citation marks out of prose, and also return them.

    One that has words or evidence leaves those behind.
    """
    if not _MAY_HAVE_MARKS.search(text):
        return text, []
    removed = []
    replacements: list[tuple[re.Pattern[str], _Replacement]] = [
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
            prose = pattern.sub(partial(replace, replacement), prose)
        return prose

    return map_outside_code(text, clean), removed


def _words_of_private_use_mark(mark: re.Match[str]) -> str:
    """The words or the link in a mark that is written with Unicode's private-use characters."""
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
    return map_outside_code(text, lambda prose: _ESCAPE.sub(lambda found: found[1] or " ", prose))


def strip_colours(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)
