"""The errors that reach the user. Each message names the place, the cause and the way out."""


class DiscussError(Exception):
    """Bad usage, or input that cannot be read."""

    exit_code = 2


class Refused(DiscussError):
    """An action that the protocol does not allow.

    `prompt`, when set, asks the model that caused the refusal to mend its round.
    """

    exit_code = 1

    def __init__(self, message: str, *, cause: str = "protocol", prompt: str = "") -> None:
        super().__init__(message)
        self.cause = cause
        self.prompt = prompt
