"""Secrets that are known by their own shape, or by their place in a command or an address."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stage_discuss.evidence.secret_values import is_placeholder, is_random, looks_like_a_password

Span = tuple[int, int]  # where a secret starts and ends, within one line


class _Shape(NamedTuple):
    """One kind of secret. The last group that matched is masked, or else the whole match.

    A group named `random` or `password` counts only if its text looks like one.
    """

    needs: str  # lower-case fragments; a text with none of them is not searched
    regex: str


_WORD = r"""(?P<secret>(?<=')[^'\r\n]{1,200}+|(?<=")[^"\r\n]{1,200}+|[^\s"'`]{1,200}+)"""
_OPTIONS = r"(?:\ (?:[^\s|;&]{1,200}+|\\\r?\n\ *+)){0,12}?\ "  # between a program and its option
_ARGUMENT = r"""(?:"[^"\r\n]{0,200}+"|'[^'\r\n]{0,200}+'|[\w$.]{1,60}+),\s{0,40}+"""

_SHAPES = (
    _Shape("akia asia", r"(?<![A-Z0-9])(?:AKIA|ASIA)[0-9A-Z]{16,}+"),  # AWS
    _Shape("ghp_ gho_ ghu_ ghs_ ghr_", r"(?<![A-Za-z])gh[pousr]_[A-Za-z0-9]{20,}+"),  # GitHub
    _Shape("github_pat_", r"github_pat_\w{20,}+"),
    _Shape("glpat- glrt- gldt-", r"gl(?:pat|rt|dt)-[\w-]{16,}+"),  # GitLab
    _Shape("sk- sk_ rk_", r"\b(?:sk-|[sr]k_)(?=[\w-]{0,60}\d)[\w-]{20,}+"),  # OpenAI, Stripe
    _Shape("whsec_", r"whsec_[A-Za-z0-9+/=]{20,}+"),  # a webhook's signing key
    _Shape("xox xapp-", r"\b(?:xox[abeprs]|xapp)-[\w-]{10,}+"),  # Slack
    _Shape("aiza gocspx- ya29.", r"\b(?:AIza[\w-]{30,}+|(?:GOCSPX-|ya29\.)[\w-]{20,}+)"),  # Google
    _Shape("sg.", r"\bSG\.[\w-]{16,100}+\.[\w-]{16,}+"),  # SendGrid
    _Shape("hf_ npm_", r"\b(?:hf|npm)_[A-Za-z0-9]{30,}+"),  # Hugging Face, npm
    _Shape("pypi-age", r"pypi-AgE[\w-]{30,}+"),
    _Shape("age-secret", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}+"),
    # Vault, DigitalOcean, Shopify, Docker Hub and Grafana
    _Shape(
        "hvs. dop_v1_ shpat_ dckr_pat_ glsa_",
        r"\b(?:hvs\.|dop_v1_|shpat_|dckr_pat_|glsa_)[\w-]{20,}+",
    ),
    _Shape(":aa", r"(?<!\d)\d{8,10}+:AA[\w-]{30,}+"),  # a Telegram bot
    _Shape("eyj", r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]++(?:\.[\w-]++)?"),  # a JSON Web Token
    _Shape("ls0tls1crudjti", r"LS0tLS1CRUdJTi(?!BDRVJU|BQVUJM)[A-Za-z0-9+/]{40,}+=*+"),  # as base64
    # The hash of a password, as in `.htpasswd`
    _Shape("$2a$ $2b$ $2y$ $6$ $apr1$", r"\$(?:2[aby]|6|apr1)\$[\w./$=]{28,}+"),
    # Addresses
    _Shape("hooks.slack", r"hooks\.slack\.com/\w{1,20}/(?P<secret>[\w/]{20,}+)"),
    _Shape("/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d++/(?P<secret>[\w-]{20,}+)"),
    _Shape("/incomingwebhook/", r"/IncomingWebhook/(?P<random>[\w/-]{20,}+)"),  # Teams
    _Shape("sig= signature=", r"(?:[?&;]sig|-Signature)=(?P<secret>[\w%+/=]{30,}+)"),
    _Shape("://", r"""://[^\s:/"'`]{0,100}+:(?P<secret>[^\s/"'`]{1,200})@(?=[\w\[${%])"""),
    _Shape("://", r"://(?P<random>[\w-]{16,200}+)@"),  # a token in place of a user
    _Shape("@tcp(", r""":(?P<secret>[^\s:"'`]{1,200})@tcp\("""),  # Go's MySQL driver
    _Shape(
        "sqlplus oracle:", r"""(?:sqlplus(?:\ -\w++)*+\ |oracle:\w++:)\w++/(?P<secret>[^\s@]++)@"""
    ),
    # `Authorization: Bearer 4f9a…`
    _Shape("bearer", r"\b[Bb]earer\ (?P<secret>(?=[\w.~+/-]{0,60}[\d=])[\w.~+/-]{16,}+=*+)"),
    _Shape("basic", r"""(?:(?<=[:"']\ )|(?<=["']))Basic\ (?P<password>[A-Za-z0-9+/]{8,}+=*+)"""),
    _Shape(
        "authorization", r"""(?i:authorization)\W{1,6}+[\w-]{2,12}+\ (?P<random>[\w.~+/=:-]++)"""
    ),
    # Commands
    _Shape("curl", rf"""curl{_OPTIONS}(?:-\w{{0,4}}u|--user)[\ =]?["']?[^\s:]{{0,60}}+:{_WORD}"""),
    _Shape("mysql maria", rf"""(?:mysql|mariadb)[\w-]{{0,10}}+{_OPTIONS}-p["']?{_WORD}"""),
    _Shape(
        "sshpass login mongo", rf"""(?:sshpass|login|mongo\w{{0,9}}+){_OPTIONS}-p\ ["']?{_WORD}"""
    ),
    _Shape("redis-cli", rf"""redis-cli{_OPTIONS}-a\ ["']?{_WORD}"""),
    _Shape("sqlcmd", rf"""sqlcmd{_OPTIONS}-P\ ["']?{_WORD}"""),
    _Shape("ldap", rf"""ldap[a-z]{{3,6}}+{_OPTIONS}-w\ ["']?{_WORD}"""),
    _Shape("securestring", r"""SecureString\ (?:-String\ )?["'](?P<secret>[^"'\r\n]++)"""),
    _Shape("pass:", r"""pass(?:in|out|word)?\ ["']?pass:(?P<secret>[^\s"'`]++)"""),  # openssl
    _Shape("chpasswd", r""":(?P<secret>[^\s:"']{1,200}+)["']?\ ?\|\ ?(?:sudo\ )?chpasswd"""),
    _Shape("-stdin", rf"""echo\ (?:-n\ )?["']?{_WORD}["']?\ ?\|[^|\n]{{1,200}}?--password-stdin"""),
    _Shape("identified", r"""(?i:identified\ (?:with\ \w++\ )?by)\ ["'](?P<secret>[^"'\r\n]++)"""),
    _Shape(
        "requirepass masterauth", r"""(?:requirepass|masterauth)\ ["']?(?P<secret>[^\s"'`]++)"""
    ),
    _Shape(
        "machine", r"machine\ \S{1,200}+\s++login\ \S{1,200}+\s++password\ (?P<secret>[^\s`]++)"
    ),
    # The argument after a user's name: `smtp.login("app", "hunter2!")`
    _Shape(
        "login auth credential connect pdo(",
        rf"""(?:[Ll]ogin|[Aa]uth\ ?=?\ ?|[Aa]uthenticate|Credentials?|[Cc]onnect(?:ion)?|PDO)
        \(\s{{0,40}}+ (?:{_ARGUMENT}){{1,2}} ["'](?P<password>[^\s"']{{1,200}}+)["']""",
    ),
)

_KEY_BEGINS = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d++"
_KEY_ENDS = "-----END "
# JSON writes a line end as `\n`, and may write a slash as `\/`.
_ROW = r"(?<!\\)(?:[A-Za-z0-9+/]|\\/){20,}+=*+"
_FULL_ROW = r"(?<![A-Za-z0-9+/])(?=(?P<row>[A-Za-z0-9+/]{60,80}+)(?![A-Za-z0-9+/]))"
_SHORT_ROW = r"(?<!\\)(?<![A-Za-z0-9+/]{2})(?:[A-Za-z0-9+/=]{4})++(?![A-Za-z0-9+/=])"
_LAST_ROW = r"(?m)^\W{0,40}?(?P<row>[A-Za-z0-9+/=]{4,80}+)\W{0,40}?-----END [A-Z0-9 ]{0,30}PRIVATE"
_LONGEST_GAP = 200  # characters between two rows: a margin, quotes, or a header
_SHORTEST_FIRST_ROW = 40


def find_by_shape(text: str, lower: str) -> Iterator[Span]:
    """Find the secrets that have a known shape. `lower` is the text in lower case."""
    for shape in _SHAPES:
        if not any(fragment in lower for fragment in shape.needs.split()):
            continue
        for found in re.finditer(shape.regex, text, re.VERBOSE | re.ASCII):
            if found.lastgroup is None:
                yield found.span()
            elif _is_secret(found.lastgroup, found[found.lastgroup]):
                yield found.span(found.lastgroup)


def _is_secret(group: str, value: str) -> bool:
    if is_placeholder(value):
        return False
    if group == "random":
        return is_random(value)
    if group == "password":
        return looks_like_a_password(value)
    return True


def find_private_keys(text: str, is_fragment: bool) -> Iterator[Span]:
    """Find the rows of each private key, whatever stands before and after them on their lines.

    A fragment, such as a hunk, may begin inside a key. There, every full row of base64 counts.
    """
    openings = [found.end() for found in re.finditer(_KEY_BEGINS, text)]
    if is_fragment:
        for found in re.finditer(_FULL_ROW, text):
            if _is_base64(found["row"]):
                openings.append(found.start())
        if _KEY_ENDS in text:
            yield from (found.span("row") for found in re.finditer(_LAST_ROW, text))

    searched_to = 0
    for opening in sorted(openings):
        if opening >= searched_to:
            rows = list(_rows_from(text, opening))
            yield from rows
            searched_to = rows[-1][1] if rows else opening


def _is_base64(run: str) -> bool:
    """Tell base64 from a digest in hexadecimal, a long path and a long name."""
    capitals = sum(map(str.isupper, run))
    return len(run) // 5 < capitals < len(run) and is_random(run)


def _rows_from(text: str, position: int) -> Iterator[Span]:
    """Follow rows of base64 to the key's end mark, or until they stop."""
    pattern = re.compile(_ROW)
    is_first = True
    while True:
        gap = text[position : position + _LONGEST_GAP].partition("-----")[0]
        near = pattern.search(gap)
        row = pattern.match(text, position + near.start()) if near else None
        if row is None or (is_first and len(row[0]) < _SHORTEST_FIRST_ROW):
            break
        yield row.span()
        position = row.end()
        is_first = False
    if not is_first and text.startswith(_KEY_ENDS, position + len(gap)):
        for short in re.finditer(_SHORT_ROW, gap):
            yield position + short.start(), position + short.end()
