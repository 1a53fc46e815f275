"""Judging a value by its looks: a placeholder, an address, a password, or something random."""

import re

MASK = "[secret removed]"

_PLACEHOLDER = re.compile(
    r"""(?x)
    \W*+ | [xX]{3,}+                            # `***`, `...`
  | (?:\$?\{|\$\(|%\(|\#\{).*[})]s? | \$[A-Z\d_]++ | \$[a-z_]++ | %\w++%? | <.*> | \[.*\]
  | .*\{[\w.\[\]()]*\}.* | .*(?:\{\{|\$\{|\$\(|\#\{).*     # a template such as `Bearer {token}`
  | \$env:\w++ | \$[a-z]++(?:[A-Z][a-z]++)++ | \\\(.*\)    # variables of PowerShell, PHP and Swift
  | [+.]\s*\$?\w++\s*[+.]                       # the middle of `"token="+token+"&"`
  | [!*&][a-z][a-z_-]*+(?:\ .*)? | [|>][+-]?    # YAML's tags, anchors and blocks
  | [~^]\d[\d.]*+ | \d++\.\d++\.\d++ | \d{1,3}  # a version or a count
  | \#[0-9a-fA-F]{3,8} | (?:rgb|hsl)a?\(.*      # a colour
  | (?i:true|false|yes|no|on|off|null|none|nil|undefined|string!|read|write|inherit)
  | (?i:your[\ _-].*|.*[\ _-]here)
    """
)
_ADDRESS = r"(?:[a-z][a-z0-9+.:-]{0,30}://|urn:|arn:)\S*"
_PATH = r"""(?x)
    (?: ~?/ | \.\.?/ | [A-Z]:\\ | \$\w++/ ) [\w./\\:@{}$-]*+
  | [\w./\\-]+ \. (?: pem|key|crt|cer|p12|pfx|jks|txt|json|ya?ml|toml|ini|env|conf|xml|html?|md
                    | py|[jt]sx?|go|rs|rb|php|java|sh|css|png|svg ) (?::[\d,-]++)?
"""
_SHORTEST_PASSWORD = 6
SHORTEST_RANDOM = 16


def is_placeholder(value: str) -> bool:
    """Recognise what stands for a secret, or for none: `${TOKEN}`, `<yours>`, `false`."""
    return MASK in value or _PLACEHOLDER.fullmatch(value[:200]) is not None


def is_location(value: str) -> bool:
    """Recognise an address, a path or a file's name that has no random part."""
    if not is_address(value) and not re.fullmatch(_PATH, value[:300]):
        return False
    return not any(map(is_random, re.split(r"[/?&=#.:]", value)))


def is_address(value: str) -> bool:
    return ":" in value and re.fullmatch(_ADDRESS, value) is not None


def is_random(value: str) -> bool:
    """Recognise a generated value, by how often it changes between digits and kinds of letter."""
    if len(value) < SHORTEST_RANDOM or " " in value or not value.isascii():
        return False
    value = value[:200]
    if len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) >= 3:
        return True
    capitals = sum(map(str.isupper, value))
    small = sum(map(str.islower, value))
    return min(capitals, small) > len(value) * 0.3 and "_" not in value[:12]


def looks_like_a_password(value: str) -> bool:
    """Recognise one word that mixes letters with digits or signs, as no ordinary name does."""
    if len(value) < _SHORTEST_PASSWORD or " " in value or is_location(value):
        return False
    has_letter = re.search("[A-Za-z]", value)
    has_digit_or_sign = re.search(r"\d|.[!#$%^&*+~=]|@(?!\w+\.)", value)
    return bool(has_letter and has_digit_or_sign) or is_random(value)
