"""Notices, which say why rounds are not protected just now. Unlike findings, they fail no hook.

They are collected while a command works, since the command may itself remove their cause.
"""

_MOST_SHOWN = 3

_notices: dict[str, str] = {}  # by what each is about


def set_notice(subject: object, text: str) -> None:
    """Set the notice about a subject. An empty text takes it back."""
    _notices[str(subject)] = text


def notice_on(subject: object) -> str:
    return _notices.get(str(subject), "")


def take_notices() -> list[str]:
    """Return all the notices as one line, or no line, and forget them."""
    texts = list(dict.fromkeys(filter(None, _notices.values())))
    _notices.clear()
    if len(texts) > _MOST_SHOWN:
        texts[_MOST_SHOWN:] = [f"{len(texts) - _MOST_SHOWN} more follow when these are dealt with."]
    return [f"Notice: {' '.join(texts)}"] if texts else []
