"""Why rounds are not protected just now. A notice is no finding, so it fails no hook.

They are collected while a command works, since the command may itself remove their cause.
"""

_MOST_SHOWN = 3

_notices: dict[str, str] = {}  # by what each is about


def set_notice(subject: object, text: str) -> None:
    """An empty text takes the subject's notice back."""
    _notices[str(subject)] = text


def notice_on(subject: object) -> str:
    return _notices.get(str(subject), "")


def take_notices() -> list[str]:
    """All of them as one line, or no line. They are then forgotten."""
    texts = list(dict.fromkeys(filter(None, _notices.values())))
    _notices.clear()
    if len(texts) > _MOST_SHOWN:
        texts[_MOST_SHOWN:] = [f"{len(texts) - _MOST_SHOWN} more follow when these are dealt with."]
    return [f"Notice: {' '.join(texts)}"] if texts else []
