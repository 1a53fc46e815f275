"""Masking secrets in whatever leaves a discussion: prompts, MCP, the page and the record.

The discussion keeps its words. A secret is known by its shape, or by the name that it is assigned
to, so one that stands in plain prose is not found.
"""

import dataclasses
import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import plural
from stage_discuss.protocol.parse import parse
from stage_discuss.store import resources
from stage_discuss.store.settings import Settings
from stage_discuss.store.snapshot import Snapshot

MASK = "[secret removed]"


class _Pattern(NamedTuple):
    """One kind of secret. The last group that matched is masked, or else the whole match."""

    needs: str  # lower-case fragments; a text with none of them is not searched
    regex: str
    in_settings: bool | None = None  # true or false when it is only for such files, or for others


_PASSWORD = r"(?i:pass(?:word|wd|phrase)|(?<=[_.;-])(?:pass|pwd))"
_KEY = r"(?i:(?:api|access|account|auth|encryption|private|secret|signing)[_.-]?key|secret|token)"
_STAGE = r"(?:(?i:[_-]?(?:\d++|prod|production|live|staging|dev|test|base|value))(?!\w))?"
_SUFFIX = rf"(?:(?!{_PASSWORD}|{_KEY})\w){{0,20}}+"  # in `token_secret`, the last word counts
_NAME = rf"(?=[AEPSTaepst])(?P<name>{_PASSWORD}|{_KEY}){_STAGE}(?P<suffix>{_SUFFIX})"

# What stands between a name and its value: `=`, `": `, `: str = `, `"] = `, ` := ` or ` => `.
_ASSIGNS = r"""
    (?: (?:\\?["']\]?|:\ ?[\w\[\]|&?\ ]{1,30}?|\ string)? [ \t]{0,40}+ (?::=|=>|=(?!=))
      | (?:\\?["'][ \t]?)? :
    ) [ \t]{0,40}+
"""
# A string. The quote in `input("Password: ")` or `log("token:", token)` ends one instead.
_STRING = r"""
    [bru]? (?P<quote>\\?["']|(?<==\ )`) (?! [\s,)\];] | [+.%]\s )
    (?P<secret> (?: (?!(?P=quote)) (?:\\.|[^\\\r\n]) ){1,4000}+ ) (?P=quote)
"""
# What may follow a name, to give it a value. They share one pass over the text.
_VALUES = rf"""
    {_ASSIGNS} {_STRING}                                # `password = "hunter2"`
  | > (?P<in_xml>[^\s<>]{{1,4000}}+) </                 # `<password>hunter2</password>`
  | (?: (?<=[A-Z_\d]{{3}}) | (?<=;Password) | (?<=;Pwd) | (?<=AccountKey) | (?<=AccessKey) )
    = (?P<in_shell>[^\s"'`;(\[]++) (?<![,)]) (?![(\[])  # `DB_PASS=hunter2`, `;Password=hunter2;`
  | {_ASSIGNS}                                          # a long, random value needs no quotes
    (?P<random> (?=(?:[A-Za-z/+_-]{{0,30}}+\d++){{3}}) [A-Za-z0-9/+_-]{{20,}}+ =*+ ) (?!\(|\.\w)
"""
_REST_OF_LINE = r"""
    [ \t]{0,40}+ (?:=|:(?=[ \t])) [ \t]{0,40}+
    (?P<unquoted> [^\s"'] (?:\S|[ \t]{1,9}+(?=[^\s\#]))*+ )
"""
# What may stand between the lines of a key that is in a string, a comment, a diff or a listing.
_GAP = r"(?:\\[rn]|\d{1,6}[:→\t]|(?!-----)[^A-Za-z0-9]){0,200}+"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\]{0,200}+"
_BASE64 = "[A-Za-z0-9+/=]"

_PATTERNS = (
    # A private key: lines of base64 up to the end mark, or long ones where that is missing.
    _Pattern(
        "private",
        rf"""-----BEGIN\ [A-Z0-9\ ]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?----- (?:(?![+/]\w){_GAP})
        (?P<secret>
            (?: {_GAP} (?:{_KEY_HEADER} | {_BASE64}{{16,}}+ | {_BASE64}++(?![ \t]++\w)) )++
            (?={_GAP}-----END)
          | (?: {_GAP} (?:{_KEY_HEADER} | {_BASE64}{{40,}}+) )++
        )""",
    ),
    _Pattern("akia asia", r"(?<![A-Z0-9])(?:AKIA|ASIA)[0-9A-Z]{16,}+"),  # AWS
    _Pattern("ghp_ gho_ ghu_ ghs_ ghr_", r"(?<![A-Za-z])gh[pousr]_[A-Za-z0-9]{20,}+"),  # GitHub
    _Pattern("github_pat_", r"github_pat_\w{20,}+"),
    _Pattern("glpat-", r"glpat-[\w-]{16,}+"),  # GitLab
    _Pattern("sk- sk_ rk_", r"\b(?:sk-|[sr]k_)(?=[\w-]{0,60}\d)[\w-]{20,}+"),  # OpenAI, Stripe
    _Pattern("whsec_", r"whsec_[A-Za-z0-9+/=]{20,}+"),  # a webhook's signing key
    _Pattern("xox xapp-", r"\b(?:xox[abeprs]|xapp)-[\w-]{10,}+"),  # Slack
    _Pattern("hooks.slack", r"hooks\.slack\.com/\w{1,20}/(?P<secret>[\w/]{20,}+)"),
    _Pattern("/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d++/(?P<secret>[\w-]{20,}+)"),
    _Pattern("aiza gocspx-", r"\b(?:AIza[\w-]{30,}+|GOCSPX-[\w-]{20,}+)"),  # Google
    _Pattern("sg.", r"\bSG\.[\w-]{16,100}+\.[\w-]{16,}+"),  # SendGrid
    _Pattern("hf_ npm_", r"\b(?:hf|npm)_[A-Za-z0-9]{30,}+"),  # Hugging Face, npm
    _Pattern("pypi-age", r"pypi-AgE[\w-]{30,}+"),
    _Pattern("eyj", r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]++(?:\.[\w-]++)?"),  # a JSON Web Token
    _Pattern("sig=", r"[?&;]sig=(?P<secret>[\w%+/=]{30,}+)"),  # a signed address, as Azure's
    # `Authorization: Bearer 4f9a…`
    _Pattern(
        "bearer basic",
        r"\b(?:Bearer|(?<=[:\"']\ )Basic|(?<=[\"'])Basic)\ (?P<secret>(?=[\w.~+/-]{0,60}[\d=])"
        r"[\w.~+/-]{16,}+=*+)",
    ),
    # `postgres://app:hunter2@db`
    _Pattern("://", r"""://[^\s:/"'`]{0,100}+:(?P<secret>[^\s/"'`]{1,200})@(?=[\w\[${%])"""),
    # The default in `getenv("DB_PASSWORD", "hunter2")`.
    _Pattern("env", rf"""(?:[eE]nv|environ\.get)\(["']\w{{0,60}}?{_NAME}["'],\ ?{_STRING}"""),
    _Pattern("pass pwd secret token key", rf"{_NAME} (?:{_VALUES})", in_settings=False),
    _Pattern(
        "pass pwd secret token key", rf"{_NAME} (?:{_REST_OF_LINE}|{_VALUES})", in_settings=True
    ),
)

# Values that stand for a secret, or for none.
_PLACEHOLDER = r"""(?x)
    \W*+                                        # `***`, `...`
  | (?:\$?\{|\$\(|%\(|\#\{).*[})]s? | \$[A-Z\d_]++ | \$[a-z_]++ | %\w++%? | <.*> | \[.*\]
  | .*\$?\{[\w.\[\]()]*\}.*                     # a template such as `Bearer {token}`
  | [+.]\s*\$?\w++\s*[+.]                       # the middle of `"token="+token+"&"`
  | [!*&][a-z][\w-]*+(?:\ .*)? | [|>][+-]?      # YAML's tags, anchors and blocks
  | [~^]\d[\d.]*+ | \d++\.\d++\.\d++           # a version, as of the package `jsonwebtoken`
  | (?i:true|false|yes|no|on|off|null|none|nil|read|write|inherit)
"""
_SETTINGS_SUFFIXES = {".env", ".yml", ".yaml", ".ini", ".cfg", ".conf", ".cnf", ".properties"}
_SETTINGS_NAMES = (".env", ".npmrc", ".pypirc", "credentials", "stdin")
_RANDOM = r"(?=(?:\D*+\d++){3})[\w+/=-]{16,}"
_SHORTEST_TOKEN = 6
_MOST_LINES_NAMED = 20  # of one file


def mask_secrets(text: str, file_name: str = "") -> str:
    """Replace each secret with `MASK`. Every line keeps its number."""
    return _mask(text, file_name)[0]


class Masker:
    """Masks all that one command sends out, and remembers where the secrets were."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.is_on = settings.mask_secrets
        self._lines_by_name: dict[str, set[int]] = {}
        self._masked: dict[tuple[str, str], tuple[str, list[int]]] = {}

    def mask(
        self,
        text: str,
        name: str,
        *,
        first_line: int = 1,
        shown: Container[int] | None = None,
        like: str = "",
    ) -> str:
        """Mask a text that starts at `first_line` of the file `name`, and is `like` another file.

        Give a file whole even when only some of its lines are `shown`, since a private key is
        known by its first line.
        """
        if not self.is_on:
            return text
        if (text, name) not in self._masked:
            self._masked[text, name] = _mask(text, like or name)
        masked, lines = self._masked[text, name]
        for line in lines:
            if shown is None or first_line + line in shown:
                self._lines_by_name.setdefault(name, set()).add(first_line + line)
        return masked

    def mask_lines(self, lines: Sequence[str], name: str, shown: range) -> list[str]:
        """The lines of a file that have the numbers `shown`, masked."""
        masked = self.mask("\n".join(lines), name, shown=shown)
        return masked.split("\n")[shown.start - 1 : shown.stop - 1]

    def mask_discussion(self, snapshot: Snapshot, shown: Container[int] | None = None) -> Snapshot:
        """A snapshot to show, never to save. Whatever is cut from it holds no part of a secret."""
        text = "\n".join(snapshot.discussion.lines)
        masked = self.mask(text, snapshot.name, shown=shown)
        if masked == text:
            return snapshot
        return dataclasses.replace(snapshot, discussion=parse(masked), unmasked=snapshot.discussion)

    def render(self, template: str, /, **values: object) -> str:
        """Fill in a prompt's template. Every prompt passes here, so none leaves with a secret.

        Mask a file or the discussion beforehand too, so that the user hears where the secret is.
        """
        text = resources.render(self.settings, template, **values)
        return escape_controls(self.mask(text, "the prompt"))

    @property
    def warnings(self) -> list[str]:
        """A sentence for the user that names each file and line; none if nothing was masked."""
        places = []
        for name, numbers in self._lines_by_name.items():
            listed = ",".join(map(str, sorted(numbers)[:_MOST_LINES_NAMED]))
            if len(numbers) > _MOST_LINES_NAMED:
                listed += f" and {plural(len(numbers) - _MOST_LINES_NAMED, 'more line')}"
            places.append(f"{name}:{listed}")
        if not places:
            return []
        return [f"what looks like a secret was replaced with {MASK}, from {', '.join(places)}"]


def _mask(text: str, file_name: str) -> tuple[str, list[int]]:
    """The masked text, and the line on which each secret starts, from 0."""
    spans = sorted(_find_secrets(text, file_name))
    if not spans:
        return text, []
    line_ends = [found.start() for found in re.finditer("\n", text)]
    parts = []
    lines: list[int] = []
    copied_to = 0
    for start, end in spans:
        if start >= copied_to:
            parts.append(text[copied_to:start])
            parts.append(re.sub(r"[^\s>][^\r\n]*+", MASK, text[start:end]))
            lines += range(bisect_left(line_ends, start), bisect_left(line_ends, end) + 1)
        copied_to = max(copied_to, end)
    return "".join([*parts, text[copied_to:]]), lines


def _find_secrets(text: str, file_name: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each secret. They may overlap."""
    path = PurePosixPath(file_name.lower())
    is_settings = path.name.startswith(_SETTINGS_NAMES) or path.suffix in _SETTINGS_SUFFIXES
    lower = text.lower()
    for pattern in _PATTERNS:
        if pattern.in_settings not in (None, is_settings):
            continue
        if not any(fragment in lower for fragment in pattern.needs.split()):
            continue
        for found in re.finditer(pattern.regex, text, re.VERBOSE | re.ASCII):
            if found.lastgroup is None:
                yield found.span()
            elif _is_secret(found[found.lastgroup], found):
                yield found.span(found.lastgroup)


def _is_secret(value: str, found: re.Match[str]) -> bool:
    """Whether a value is more than a placeholder, a label, or a setting that is about a secret."""
    if MASK in value or re.fullmatch(_PLACEHOLDER, value[:200]):
        return False
    if "name" not in found.re.groupindex:
        return True
    if found["suffix"]:  # `PASSWORD_FIELD` and `token_url` are no secrets, `TOKEN_EU` may be
        return re.fullmatch(_RANDOM, value) is not None
    name = found["name"].lower()
    if value.lower() == name or re.fullmatch(r"[A-Z]++(?:_[A-Z]++)++", value):
        return False  # a label, or the name of a variable
    is_words = " " in value or not value.isascii()
    is_message = value[0].isupper() and name[-3:] in value.lower()
    line_start = found.string[max(found.start() - 80, 0) : found.start()]
    is_translation = re.search(r'"\w++\.\w++\.[\w.]*+$', line_start) is not None
    if is_words and (is_message or is_translation):
        return False
    if name == "token":  # parsers have tokens too
        return not is_words and (
            len(value) >= _SHORTEST_TOKEN or re.search(r"\d", value) is not None
        )
    return True
