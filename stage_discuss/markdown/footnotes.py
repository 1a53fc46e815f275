"""Putting each footnote where its mark stands, so that a sentence can be moved."""

import re
from urllib.parse import unquote

from stage_discuss.markdown.code import map_outside_code
from stage_discuss.markdown.escaping import link

_DEFINITION = re.compile(r"(?m)^ {0,3}\[(\^?[\w-]{1,30})\]:[ \t]*+(\S.*)\n?")
_ADDRESS = re.compile(r"<?(https?://[^\s<>]++)>?(?: ++\".*\")?\s*+")
_MARK = re.compile(
    r"(?P<space> ?)(?:\[(?P<words>[^\[\]\d^][^\[\]]{0,200}+)\])?"
    r"\[(?P<key>\^?[\w-]{1,30})\](?![(:])"
)

Notes = dict[str, str]  # from a key such as `^1` or `1` to its text or address


def find_notes(text: str) -> Notes:
    """The footnotes that a text defines, and its link definitions that give a web address."""
    if "]:" not in text:
        return {}
    return {found[1]: found[2].strip() for found in _DEFINITION.finditer(text) if _is_note(found)}


def _is_note(definition: re.Match[str]) -> bool:
    return definition[1].startswith("^") or _ADDRESS.fullmatch(definition[2]) is not None


def with_notes_inline(text: str, notes: Notes) -> str:
    """Replace each mark outside code with its note, and drop the definitions that this uses up.

    A definition goes only when its mark is in the same text.
    """
    if not notes:
        return text

    def without_used(definition: re.Match[str]) -> str:
        is_used = re.search(rf"\[{re.escape(definition[1])}\](?!:)", text)
        return "" if is_used and definition[1] in notes else definition[0]

    def inline(prose: str) -> str:
        return _replace_marks(_DEFINITION.sub(without_used, prose), notes)

    return map_outside_code(text, inline).rstrip("\n")


def _replace_marks(prose: str, notes: Notes) -> str:
    def replace(mark: re.Match[str]) -> str:
        note = notes.get(mark["key"])
        if note is None:
            return mark[0]
        address = _ADDRESS.fullmatch(note)
        if address and mark["words"]:
            return f"{mark['space']}[{mark['words']}]({_with_encoded_parentheses(address[1])})"
        words = f"{mark['space']}[{mark['words']}]" if mark["words"] else ""
        return f"{words} ({address_link(address[1]) if address else note})"

    return _MARK.sub(replace, prose)


def address_link(address: str) -> str:
    """A link that shows its address. Unlike `<https://…>`, it is valid in MDX too."""
    label = link(unquote(address).partition("://")[2], "").removesuffix("()")
    return f"{label}({_with_encoded_parentheses(address)})"


def _with_encoded_parentheses(address: str) -> str:
    return address.replace("(", "%28").replace(")", "%29")
