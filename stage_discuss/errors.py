"""The errors and notices that reach the user. Each names the place, the cause and what to do.

A notice says why rounds are not protected just now. It fails no hook, and waits until the command
ends, since the command may itself remove its cause.
"""


class DiscussError(Exception):
    """Bad usage, or input that cannot be read."""

    exit_code = 2

    @property
    def lines(self) -> list[str]:
        """List the message, and the notes that were added for the user."""
        return [str(self), *getattr(self, "__notes__", ())]


class Refused(DiscussError):
    """An action that the protocol does not allow.

    `cause` names the kind of refusal, for callers that must tell them apart. `prompt`, when set,
    asks the model that caused the refusal to fix its round. `details` are the separate faults,
    which follow the message. `can_force` says that `--force` accepts them. `advice` is for a
    person alone. It becomes a note, so a model is never shown it.
    """

    exit_code = 1

    def __init__(
        self,
        message: str,
        *,
        cause: str = "protocol",
        prompt: str = "",
        details: tuple[str, ...] = (),
        can_force: bool = False,
        advice: str = "",
    ) -> None:
        super().__init__("\n  ".join([message, *details]))
        self.cause = cause
        self.prompt = prompt
        self.details = details
        self.can_force = can_force
        if advice:
            self.add_note(advice)


def cannot_encode(error: UnicodeEncodeError) -> str:
    """Explain that the locale has no way to write a name or an argument."""
    return (
        f"{error.object[:200]!r} cannot be written in the encoding {error.encoding}; "
        "set PYTHONUTF8=1, or use a UTF-8 locale such as LC_ALL=C.UTF-8"
    )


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
