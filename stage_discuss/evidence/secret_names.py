"""Secrets that are known by the name that they are given, as in `password = "hunter2"`."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from stage_discuss.evidence.secret_shapes import Span
from stage_discuss.evidence.secret_values import (
    SHORTEST_RANDOM,
    is_address,
    is_location,
    is_placeholder,
    is_random,
    looks_like_a_password,
)

# A value without quotes is a literal in settings, an expression in code, and either in prose.
Kind = Literal["settings", "code", "prose"]

_SETTINGS = {
    "env", "dotenv", "yml", "yaml", "ini", "cfg", "conf", "cnf", "properties", "credentials",
    "npmrc", "pypirc", "netrc", "_netrc", "s3cfg", "htpasswd", "pgpass", "xcconfig", "service",
}  # fmt: skip
_CODE = {
    "c", "cc", "cjs", "cpp", "cs", "csharp", "css", "dart", "ex", "exs", "go", "h", "hpp", "java",
    "javascript", "js", "json", "jsx", "kt", "lua", "mjs", "php", "py", "pyi", "python", "rb", "rs",
    "ruby", "rust", "scala", "svelte", "swift", "ts", "tsx", "typescript", "vue",
}  # fmt: skip
_FENCE = r"(?m)^[ \t>]*+(?:```|~~~)[`~]*+ ?(?P<language>\w*+)"

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_PART_OF_A_NAME = r"(?:pass|pw|psk|secret|token|key|cred|salt|pepper|auth|webhook|cookie)[\w.-]*+"
_LONGEST_NAME = 80
_LONGEST_READ_TWICE = 300  # a longer word that is no secret is not searched for further names
_PASSWORD_WORDS = ("password", "passwd", "passphrase", "passcode", "storepass", "keypass", "secret")
_SHORT_PASSWORD_WORDS = ("pass", "pwd", "pw", "psk", "salt", "pepper")
_KINDS_OF_KEY = (
    "api", "access", "account", "app", "auth", "encryption", "hmac", "jwt", "license", "master",
    "private", "secret", "signing",
)  # fmt: skip
_STAGES = ("prod", "production", "live", "staging", "dev", "test", "base", "value", "default")
_HINTS = (
    *_PASSWORD_WORDS, *_SHORT_PASSWORD_WORDS,
    "token", "key", "keys", "secrets", "tokens", "credential", "credentials", "creds", "auth",
    "authorization", "webhook", "cookie",
)  # fmt: skip
_HARMLESS_ENDINGS = ("id", "name", "hash", "sha", "fingerprint", "checksum", "alg", "algorithm")
_VARIABLE = r"[A-Z]++\d?(?:_[A-Z]++\d?)++"
_TYPES = (
    r"(?i)str(?:ing)?|bytes|int|bool(?:ean)?|text|any|secretstr|required|optional|missing|invalid"
)

_CLOSES = r"""(?:\\?["'`])?"""  # the quote around a name
# What stands between a name and its value: `=`, `": `, `: str = `, `"] = `, ` := ` or ` => `.
_ASSIGNS = rf"""
    (?: (?: {_CLOSES}\]? | \[\] | :\ ?[\w\[\]|&?'\ ]{{1,30}}? | \ [sS]tring | \ As\ String )
        [ \t]{{0,40}}+ (?: [:?]= | => | <- | =(?!=) )
      | {_CLOSES} \*{{0,2}} \ ? :(?!:) \*{{0,2}}
    ) [ \t]{{0,40}}+
"""
_NEXT_LINE = r"(?: \(? \\? [ \t]{0,9}+ \r?\n [ \t]{1,80}+ )?"
# A string. The quote in `input("Password: ")` or `log("token:", token)` ends one instead.
_STRING = r"""
    [bru@]? (?P<quote>\"\"\"|\\?["']|(?<==\ )`) (?! [\s,)\];] | [+.%]\s )
    (?P<string> (?: (?!(?P=quote)) (?:\\.|[^\\\r\n]) ){1,4000}+ ) (?P=quote)
"""
# What may stand between a name and a string. The group's name says how sure a sign it is.
_BEFORE_A_STRING = rf"""
    (?P<assigned>
        {_ASSIGNS} {_NEXT_LINE} (?: (?:\[\]byte|SecretStr|String::from|Buffer\.from)\( )?
      | (?: {_CLOSES}[\])]? | {_ASSIGNS}[\w.]{{1,60}}+ ) \s{{1,40}}+
        (?:\|\||\?\?|\?:|or) \s{{1,40}}+
      | {_CLOSES}\) (?: \.unwrap_or(?:_else)?\((?:\|_\|\ )? | \ \{{\ )
      | (?: {_CLOSES},\s{{0,40}}+ | {_ASSIGNS}\w{{1,20}}+\( ) default\ ?=\ ?
      | "\ \{{ [^{{}}]{{0,300}}? \bdefault\ *+=\ *+                       # Terraform's variable
      | {_CLOSES},? \s{{1,80}}+ ["']?(?:\w{{1,9}}:)?(?:Parameter)?[vV]alue["']?\ *+[:=]\ *+
    )
  | (?P<beside> {_CLOSES},\s{{0,40}}+ | \( | [ \t]{{1,40}}+(?:is\ |===?\ )? )
  | (?P<in_a_call> {_ASSIGNS} (?:new\ )?[\w.:]{{1,40}}+[(\[]\s{{0,40}}+ )
"""
_VALUES = rf"""(?x)
    (?:{_BEFORE_A_STRING}) {_STRING}
  | (?: "? | </(?:key|name)>\s{{0,80}}+<(?:string|value) ) (?:\ \w++="\w*+")*+ >
    (?:<!\[CDATA\[)? (?P<in_xml>[^\s<>\]]{{1,4000}}+) (?:\]\]>)?</
  | : [ \t]{{0,9}}+ (?:[|>][+-]?)? [ \t]{{0,9}}+ \r?\n [ \t]{{1,80}}+
    (?P<below>[^\s\#-]\S*+) \r?(?=\n|\Z)
  | {_CLOSES} \s{{1,80}}+ value:\ ++ (?P<field>[^\s"']++)
  | (?: = | :- ) (?P<attached>[^\s"'`=](?:[^\s"'`;&]|[;&](?![\w ]{{1,40}}+=))*+)
  | {_ASSIGNS} (?!(?<=\ )\#\ ) (?P<unquoted>[^\s"'`]{{1,4000}}+)
  | [ \t]{{1,40}}+ (?:is\ )? `? (?P<after_space>[^\s"'`]{{1,200}}+)
"""
_REST_OF_LINE = r"(?:\S|[ \t]{1,9}+(?=[^\s#]))*+"  # up to a comment
_SECRETS_BY_FILE = (  # a pattern for a file's name, and one for the secrets in it
    (r"\.pgpass$", r"(?m)^(?:[^:\n]*+:){4}(\S++)"),
    (r"key|token|secret|pass", r"\A\s*+((?=[A-Za-z+/_-]*+\d)[\w+/=-]{20,}+)\s*+\Z"),
)
_KUBERNETES_DATA = r"(?m)^( *+)(?:data|stringData):\r?\n(?P<entries>(?:\1 ++.*+\n?)++)"


class _Name(NamedTuple):
    text: str
    words: tuple[str, ...]
    is_sure: bool  # it is a secret's name, such as `db_password`, and not only about one
    is_hint: bool  # a random value for it is a secret, as for `MAPS_KEY`


def find_by_name(text: str, lower: str, file_name: str) -> Iterator[Span]:
    """Find the values that are given to a secret's name. `lower` is the text in lower case."""
    starts, kinds = _kinds_of_parts(text, file_name)
    is_netrc = file_name.endswith("netrc")
    searched_to = 0
    values = None
    for part in re.finditer(_PART_OF_A_NAME, lower, re.ASCII):
        if part.start() < searched_to or len(part[0]) > _LONGEST_NAME:
            continue
        before = text[max(part.start() - _LONGEST_NAME, 0) : part.start()]
        start = part.start() - (len(before) - len(before.rstrip(_NAME_CHARACTERS)))
        name = _read_name(text[start : part.end()])
        if not name.is_hint:
            continue
        values = values or re.compile(_VALUES)  # slow, and most texts never need it
        found = values.match(text, part.end())
        if found is None or (not name.is_sure and len(found[0]) < SHORTEST_RANDOM):
            continue
        kind = kinds[bisect_right(starts, start) - 1]
        if span := _secret_in(found, name, start, kind, is_netrc):
            yield span
            searched_to = span[1]
        elif found.end() - found.start() > _LONGEST_READ_TWICE and found.lastgroup != "string":
            searched_to = found.end()
    yield from _find_by_file(text, file_name)


def _kinds_of_parts(text: str, file_name: str) -> tuple[list[int], list[Kind]]:
    """Say where each kind of text starts. In prose, a code block is of its language's kind."""
    parts = PurePosixPath(file_name.lower()).name.split(".")
    if parts[-1] in _CODE:
        return [0], ["code"]
    if _SETTINGS.intersection(parts):  # also `app.yml.dist` and `.env.local`
        return [0], ["settings"]
    starts = [0]
    kinds: list[Kind] = ["prose"]
    for fence in re.finditer(_FENCE, text):
        starts.append(fence.start())
        if fence["language"].lower() in _SETTINGS:
            kinds.append("settings")
        else:
            kinds.append("code" if fence["language"].lower() in _CODE else "prose")
    return starts, kinds


def _words(name: str) -> list[str]:
    return [
        word.lower() for word in re.findall(r"[A-Z]++(?![a-z])|[A-Z]+(?=[A-Z])|[A-Z]?[a-z]++", name)
    ]


@lru_cache(maxsize=4096)
def _read_name(text: str) -> _Name:
    words = _words(text.removesuffix(".equals"))
    while len(words) > 1 and words[-1] in _STAGES:
        words.pop()
    joined = "".join(words)
    is_sure = joined.endswith(
        (*_PASSWORD_WORDS, "token", *(f"{kind}key" for kind in _KINDS_OF_KEY))
    ) or (words[-1] in _SHORT_PASSWORD_WORDS and (len(words) > 1 or text not in ("PWD", "PASS")))
    is_public = "public" in words or "pub" in words or words[-1] in _HARMLESS_ENDINGS
    is_hint = not is_public and any(word in _HINTS for word in words)
    return _Name(text, tuple(words), is_sure, is_sure or is_hint)


def _secret_in(
    found: re.Match[str], name: _Name, name_start: int, kind: Kind, is_netrc: bool
) -> Span | None:
    """Return the place of the value that follows a name, if that value is a secret."""
    form = found.lastgroup or ""
    text = found.string
    start, end = found.span(form)
    if form in ("string", "in_xml"):
        is_literal = _is_given_to(name, found)
        is_list_item = "," in (found["beside"] or "") and not text.startswith(")", found.end())
        may_be_literal = not found["in_a_call"] and not is_list_item
    else:
        line_start = text[max(name_start - _LONGEST_NAME, 0) : name_start].rpartition("\n")[2]
        end, is_literal, may_be_literal = _read_bare_value(found, name, line_start, kind, is_netrc)

    value = text[start:end]
    if not (is_literal or may_be_literal or form == "string") or not value:
        return None
    if not name.is_sure and not is_random(value):
        return None
    if is_placeholder(value) or is_location(value) or re.fullmatch(_VARIABLE, value):
        return None
    if not name.is_sure and "webhook" not in name.words and is_address(value):
        return None
    if is_random(value):
        return start, end
    is_secret = is_literal or (may_be_literal and looks_like_a_password(value))
    return (start, end) if is_secret and not _is_label(value, name) else None


def _is_given_to(name: _Name, found: re.Match[str]) -> bool:
    """Tell whether a string is surely a name's value, and does not merely stand beside it."""
    if found["in_xml"]:
        return not found[0].startswith('"') or "_" in name.text  # `<a href="/password">Change</a>`
    if found["beside"] is None:
        return found["assigned"] is not None
    is_setter = found["beside"] == "(" and name.text.rpartition(".")[2].startswith(("set", "with"))
    return is_setter or name.text.isupper()  # `define("DB_PASSWORD", "plum")`, `PASSWORD 'plum'`


def _read_bare_value(
    found: re.Match[str], name: _Name, line_start: str, kind: Kind, is_netrc: bool
) -> tuple[int, bool, bool]:
    """Read a value without quotes: where it ends, and whether it is or may be a literal."""
    form = found.lastgroup or ""
    text = found.string
    start, end = found.span(form)
    if form == "below":
        return end, kind == "settings" and text[end - 1] != ":", text[end - 1] != ":"
    if form == "field":
        return end, True, True

    is_in_a_list = line_start.endswith(("?", "&", ";", "{"))  # a query, or `${PASSWORD:-plum}`
    if kind == "settings" and form != "after_space" and not is_in_a_list:
        is_setting = re.fullmatch(r"""[\s#;/-]*+(?:export |\S*:)?["']?""", line_start) is not None
        is_setting = is_setting and len(line_start) < _LONGEST_NAME  # or else it is cut
        if is_setting and (rest := re.compile(_REST_OF_LINE).match(text, start)):
            return rest.end(), text[start - 1] != ":", True

    value = re.split(r"[&;}]" if is_in_a_list else r";$|;(?=\w+\()", text[start:end], maxsplit=1)[0]
    value = value.removesuffix("\\n").rstrip(",.:)]}\\")
    is_expression = re.search(
        r"^[\w.:&*$!-]*+[(\[<{]|^[a-z_]\w*+(?:\??\.[A-Za-z_]\w*+)++$|->", value
    )
    if is_expression or (form == "after_space" and value.startswith(("-", "("))):
        return start + len(value), False, False
    end = start + len(value)

    if form == "after_space":
        is_option = name.text.startswith("--") or line_start.strip() in ("ENV", "setenv")
        is_literal = is_netrc or (is_option and not value.isupper() and "=" not in value)
        # Prose says "the token sha256" and "password bcrypt2", so much more is asked of it.
        is_mixed = all(re.search(sort, value) for sort in ("[a-z]", "[A-Z]", r"\d"))
        may_be_literal = is_random(value) or (is_mixed and name.words[-1].startswith("pass"))
        return end, is_literal, is_literal or (kind != "code" and may_be_literal)
    if form == "attached":
        is_argument = text[end : end + 1] in (",", ")") or line_start.endswith("(")
        is_variable = name.text.isupper() or name.text.startswith("-") or is_in_a_list
        if is_variable and not is_argument:
            return end, True, True
        is_in_string = line_start.count('"') % 2 == 1 or line_start.count("'") % 2 == 1
        return (
            end,
            kind == "prose" and _stands_alone(found, line_start),
            kind != "code" or is_in_string,
        )
    if kind == "code":
        is_comment_or_string = re.search(r"""[#"'*]|//""", line_start) is not None
        return end, False, is_comment_or_string and not re.fullmatch(r"[a-z_]\w*", value)
    return end, ":" in found[0][:3] and _stands_alone(found, line_start), True


def _stands_alone(found: re.Match[str], line_start: str) -> bool:
    """Tell whether a name and one plain word fill a line or a code span, as settings do."""
    value = found[found.lastgroup or ""]
    if not value.isalnum() or re.fullmatch(_TYPES, value):
        return False
    following = found.string[found.end() : found.end() + 1]
    if line_start.endswith("`"):
        return following == "`"
    return not line_start.strip(" \t>") and following in ("", "\r", "\n")


def _is_label(value: str, name: _Name) -> bool:
    """Recognise a value that names or describes a secret, such as "Enter your password"."""
    words = _words(value[:200])
    is_plain = re.fullmatch(r"[A-Za-z_. :/-]++", value) is not None
    if is_plain and (_repeats_the_end_of(name, words) or re.fullmatch(_TYPES, value)):
        return True
    is_sentence = not value[0].islower() and not re.search(r"[\d!#$%^*+~=@]", value)
    if is_sentence and name.text.count(".") > 1:
        return True  # a translation, such as `"form.user.password": "Passwort"`
    if " " in value or not value.isascii():
        return is_sentence or name.words[-1] == "token" or name.text.count(".") > 1
    if name.words[-1] == "token":  # parsers have tokens too, and protocols name theirs
        is_one_word = value.isalpha() and (value.isupper() or name.words == ("token",))
        return (
            is_one_word
            or (is_plain and "token" in words)
            or (len(value) < 6 and not re.search(r"\d", value))
        )
    if len(name.words) == 1 and name.words[0] in _SHORT_PASSWORD_WORDS:
        return not looks_like_a_password(value)  # `pass: "first"`, in a compiler
    return False


def _repeats_the_end_of(name: _Name, words: list[str]) -> bool:
    """Recognise `GrantRefreshToken = "refresh-token"`, also in the plural."""
    endings = {"".join(name.words[start:]) for start in range(len(name.words))}
    value = "".join(words)
    return value in endings or value.removesuffix("s") in endings


def _find_by_file(text: str, file_name: str) -> Iterator[Span]:
    """Find the values that their file marks as secret: `master.key`, or a Kubernetes Secret."""
    for name_pattern, pattern in _SECRETS_BY_FILE:
        if re.search(name_pattern, PurePosixPath(file_name.lower()).name):
            yield from (found.span(1) for found in re.finditer(pattern, text))
    if "kind: Secret" not in text:
        return
    for document in re.finditer(r"(?ms).+?(?:^---|\Z)", text):
        if not re.search(r"(?m)^ *+kind: Secret\b", document[0]):
            continue
        for data in re.compile(_KUBERNETES_DATA).finditer(text, *document.span()):
            values = re.compile(r"""(?m)^ ++[\w.-]++: ++["']?([^\s"']++)["']?\r?$""")
            for entry in values.finditer(text, *data.span("entries")):
                if not is_placeholder(entry[1]):
                    yield entry.span(1)
