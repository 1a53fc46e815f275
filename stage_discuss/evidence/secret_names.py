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
# In `.netrc`, it follows its name after a mere space.
Kind = Literal["settings", "code", "prose", "netrc"]
# How surely a value is assigned to the name. "given": any word is a secret. "possible": only one
# that looks like a password. "quoted": only a random one. "no": none.
_Sureness = Literal["given", "possible", "quoted", "no"]

_SETTINGS = {
    "env", "dotenv", "yml", "yaml", "ini", "cfg", "conf", "cnf", "properties", "credentials",
    "npmrc", "pypirc", "s3cfg", "htpasswd", "pgpass", "xcconfig", "service",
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
_EXPRESSION = r"^[\w.:&*$!-]*+[(\[<{]|^[a-z_]\w*+(?:\??\.[A-Za-z_]\w*+)++$|->"
_BEFORE_A_KEY = r"""[\s#;/-]*+(?:export |\S*:)?["']?"""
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
        if found.lastgroup in ("string", "in_xml"):
            value = _read_string(found, name)
        else:
            line_start = text[max(start - _LONGEST_NAME, 0) : start].rpartition("\n")[2]
            value = _read_bare_value(
                found, name, line_start, kinds[bisect_right(starts, start) - 1]
            )
        if _is_secret(text[value.start : value.end], value, name):
            yield value.start, value.end
            searched_to = value.end
        elif found.end() - found.start() > _LONGEST_READ_TWICE and found.lastgroup != "string":
            searched_to = found.end()
    yield from _find_by_file(text, file_name)


def _kinds_of_parts(text: str, file_name: str) -> tuple[list[int], list[Kind]]:
    """Say where each kind of text starts. In prose, a code block is of its language's kind."""
    parts = PurePosixPath(file_name.lower()).name.split(".")
    if parts[-1].endswith("netrc"):
        return [0], ["netrc"]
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


class _Value(NamedTuple):
    """What follows a name, and how sure it is to be a literal and no expression or prose."""

    start: int
    end: int
    literal: _Sureness


def _is_secret(text: str, value: _Value, name: _Name) -> bool:
    if not text or value.literal == "no":
        return False
    if not name.is_sure and not is_random(text):
        return False
    if is_placeholder(text) or is_location(text) or re.fullmatch(_VARIABLE, text):
        return False
    if not name.is_sure and "webhook" not in name.words and is_address(text):
        return False
    if is_random(text):
        return True
    if value.literal == "given" or (value.literal == "possible" and looks_like_a_password(text)):
        return not _is_label(text, name)
    return False


def _read_string(found: re.Match[str], name: _Name) -> _Value:
    """Read a value in quotes or in XML, which may be the name's, or may just stand beside it."""
    start, end = found.span(found.lastgroup or "")
    beside = found["beside"] or ""
    if found["in_xml"]:
        is_given = not found[0].startswith('"') or "_" in name.text  # not `<a href="/token">Go</a>`
    elif beside:
        is_setter = beside == "(" and name.text.rpartition(".")[2].startswith(("set", "with"))
        is_given = is_setter or name.text.isupper()  # `define("DB_PASSWORD", "plum")`
    else:
        is_given = found["assigned"] is not None
    if is_given:
        return _Value(start, end, "given")
    is_list_item = "," in beside and not found.string.startswith(")", found.end())
    return _Value(start, end, "quoted" if found["in_a_call"] or is_list_item else "possible")


def _read_bare_value(found: re.Match[str], name: _Name, line_start: str, kind: Kind) -> _Value:
    """Read a value without quotes. `line_start` is what stands before the name on its line."""
    form = found.lastgroup or ""
    text = found.string
    start, end = found.span(form)
    if form == "field":
        return _Value(start, end, "given")
    if form == "below":  # a line that ends in a colon is a nested key
        is_key = text[end - 1] == ":"
        return _Value(start, end, "no" if is_key else "given" if kind == "settings" else "possible")

    is_in_a_list = line_start.endswith(("?", "&", ";", "{"))  # a query, or `${PASSWORD:-plum}`
    if (
        kind == "settings"
        and form != "after_space"
        and not is_in_a_list
        and _opens_line(line_start)
    ):
        rest = re.compile(_REST_OF_LINE).match(text, start)
        return _Value(start, rest.end() if rest else end, "given")

    word = re.split(r"[&;}]" if is_in_a_list else r";$|;(?=\w+\()", text[start:end], maxsplit=1)[0]
    word = word.removesuffix("\\n").rstrip(",.:)]}\\")
    end = start + len(word)
    if re.search(_EXPRESSION, word):
        return _Value(start, end, "no")
    if form == "after_space":
        return _Value(start, end, _judge_after_space(word, name, line_start, kind))
    if form == "attached" and (is_in_a_list or name.text.isupper() or name.text.startswith("-")):
        is_argument = text[end : end + 1] in (",", ")") or line_start.endswith("(")
        if not is_argument:  # `DB_PASSWORD=plum` and `--password=plum`, but not `f(TOKEN=TOKEN)`
            return _Value(start, end, "given")
    return _Value(start, end, _judge_assigned(found, word, line_start, kind))


def _opens_line(line_start: str) -> bool:
    """Tell whether a name is the key of its line in a file of settings."""
    is_cut = len(line_start) >= _LONGEST_NAME
    return not is_cut and re.fullmatch(_BEFORE_A_KEY, line_start) is not None


def _judge_after_space(word: str, name: _Name, line_start: str, kind: Kind) -> _Sureness:
    """Judge `--password plum`, `ENV TOKEN plum`, or prose such as "the token sha256"."""
    if word.startswith(("-", "(")):
        return "no"
    is_option = name.text.startswith("--") or line_start.strip() in ("ENV", "setenv")
    if kind == "netrc" or (is_option and not word.isupper() and "=" not in word):
        return "given"
    is_mixed = all(re.search(sort, word) for sort in ("[a-z]", "[A-Z]", r"\d"))
    is_odd = is_random(word) or (is_mixed and name.words[-1].startswith("pass"))
    return "possible" if is_odd and kind != "code" else "no"


def _judge_assigned(found: re.Match[str], word: str, line_start: str, kind: Kind) -> _Sureness:
    """Judge `password=word` or `password: word`. In code, only a string or a comment counts."""
    is_attached = found.lastgroup == "attached"
    if kind != "code":
        is_setting = kind == "prose" if is_attached else ":" in found[0][:3]
        return "given" if is_setting and _stands_alone(found, line_start) else "possible"
    if is_attached:
        is_text = line_start.count('"') % 2 == 1 or line_start.count("'") % 2 == 1
    else:
        is_variable = re.fullmatch(r"[a-z_]\w*", word)
        is_text = not is_variable and re.search(r"""[#"'*]|//""", line_start) is not None
    return "possible" if is_text else "no"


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
