"""Citation marks and escapes. A mark that holds words or evidence leaves them behind."""

import json
import re

from stage_discuss.markdown.code import map_outside_code
from stage_discuss.markdown.fences import FENCE
from stage_discuss.markdown.text import split_lines
from stage_discuss.replies.paste.lines import is_structure, round_heading

_TURN = r"turn\d++[a-z]++\d++"
_JUNK = re.compile(
    r" ?(?::contentReference\[oaicite:\d++\](?:\{index=\d++\})?"
    rf"|(?:file)?cite(?:{_TURN}(?:L\d++-L\d++)?)++"
    r"|【\d++(?::\d++)?†[^【】\n]{0,200}+】"
    r"|\[cite:\s{0,9}\d[\d,\s-]{0,200}+\]|\[(?:citation|reference): ?\d++\]|\[cite_end\])"
    r"|\[cite_start\]|\[span_\d++\]\((?:start|end)_span\)"
)
_PRIVATE = re.compile("( ?)\ue200(\\w{1,30})\ue202([^\ue200\ue201]{0,2000}+)\ue201")
_FILE = re.compile(r"( ?)【F:([^†【】\n]{1,300}+)(?:†L(\d++)(?:-L(\d++))?)?】")
_DEFINITION = re.compile(r"\s*+\[(\d{1,3})\]: ++(https?://\S++)(?: ++\".*\")?\s*+")
_ESCAPED_STRUCTURE = re.compile(r"^\s*+(?:\\#|\\[-*+] |\d++\\\. |(?:[-*] )?\\\*\\\*)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#x20;|&nbsp;|&#xA0;")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z~]")


def without_citation_marks(text: str) -> str:
    return (
        map_outside_code(text, _clean) if re.search("cit|\\[(?:span|ref)|【|\ue200", text) else text
    )


def _clean(text: str) -> str:
    text = _PRIVATE.sub(_private_words, text)
    text = _FILE.sub(_file_citation, text)
    return _JUNK.sub("", text)


def _private_words(mark: re.Match[str]) -> str:
    space, kind, items = mark[1], mark[2], mark[3].split("\ue202")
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
    return space + " ".join(items)


def _file_citation(mark: re.Match[str]) -> str:
    lines = "-".join(dict.fromkeys(filter(None, (mark[3], mark[4]))))
    following = mark.string[mark.end() : mark.end() + 1]
    return f" {mark[2]}" + (f":{lines}" if lines else "") + (" " if following.isalnum() else "")


def take_definitions(lines: list[str]) -> tuple[list[str], dict[str, str]]:
    """Split off the `[1]: https://…` lines at the very end."""
    end, addresses = len(lines), {}
    while end and (not lines[end - 1].strip() or _DEFINITION.fullmatch(lines[end - 1])):
        end -= 1
        if found := _DEFINITION.fullmatch(lines[end]):
            addresses[found[1]] = found[2]
    text = "\n".join(lines[:end])
    is_used = all(f"][{number}]" in text for number in addresses)
    return lines[:end] if is_used else lines, addresses


def with_addresses(text: str, addresses: dict[str, str]) -> str:
    """Put addresses into their links: every round numbers its definitions from 1."""

    def inline(found: re.Match[str]) -> str:
        address = addresses.get(found[1], "")
        return f"]({address.replace('(', '%28').replace(')', '%29')})" if address else found[0]

    return (
        map_outside_code(text, lambda run: re.sub(r"\]\[(\d{1,3})\]", inline, run))
        if addresses
        else text
    )


def is_escaped(lines: list[str]) -> bool:
    """Whether a rich-text editor's escapes have hit the structure itself."""
    return any(
        _ESCAPED_STRUCTURE.match(line) and re.search(r"P\d|Round|Responses|oints", line[:40])
        for line in lines
    )


def unescaped(text: str, everything: bool) -> str:
    """Undo an editor's escapes; unless `everything`, only its spaces, which nobody types."""
    if everything:
        return map_outside_code(text, lambda run: _ESCAPE.sub(lambda escape: escape[1] or " ", run))
    return (
        map_outside_code(text, lambda run: run.replace("&#x20;", " ")) if "&#x20;" in text else text
    )


def uncoloured(text: str) -> list[str]:
    """Split into lines, without the colour codes of a terminal that painted the structure."""
    lines = split_lines(text.removeprefix("\ufeff"))
    for number, line in enumerate(lines) if "\x1b" in text else ():
        bare = _TERMINAL_CODE.sub("", line)
        is_painted = re.match(r"[\s#*-]*+(?:P\d++\W*+)?\x1b\[", line)
        if is_painted and (is_structure(bare) or round_heading(bare) or FENCE.match(bare)):
            lines[number] = bare
    return lines
