"""Spotting what looks like a key or a token, before a prompt takes it to a service."""

import re

_PATTERNS = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    r"\b(?:AKIA|ASIA)[0-9A-Z]{16}",  # AWS
    r"\bgh[pousr]_\w{20}|\bgithub_pat_\w{20}",  # GitHub
    r"\bglpat-[\w-]{16}",  # GitLab
    r"\b[sr]k[-_](?=[\w-]{0,60}\d)[\w-]{20}",  # many APIs
    r"\bxox[abprs]-[\w-]{10}",  # Slack
    r"\bAIza[\w-]{30}",  # Google
    r"\bhf_[A-Za-z]{30}",  # Hugging Face
    r"\beyJ[\w-]{10,200}\.eyJ",  # a JSON Web Token
    r"://[\w.-]{1,60}:[^\s/@]{6,100}@",  # a password in a URL
    # A long value with a digit, under a telling name.
    r"(?i:api.?key|secret|token|passw(?:or)?d|bearer)\w{0,20}[\"']?\s?[:= ]\s?[\"']?"
    r"(?=[\w/+-]{0,60}\d)[A-Za-z0-9/+_-]{20}",
)
_SHOWN = 6  # characters; enough to search for, and too few to give it away


def start_of_secret(text: str) -> str:
    """How the first likely secret begins; empty when there is none."""
    matches = filter(None, (re.search(pattern, text) for pattern in _PATTERNS))
    first = min(matches, key=re.Match.start, default=None)
    return first[0][:_SHOWN] if first else ""
