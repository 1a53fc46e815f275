"""From a finished process to an answer, or to a named failure."""

import re

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import has_words, shorten
from stage_discuss.sessions.agents.formats import READERS, Answer, Output
from stage_discuss.sessions.agents.process import MOST_OUTPUT, Outcome
from stage_discuss.store import files

_LOGIN = lazy_pattern(
    r"(?i)\b(?:log ?in|sign ?in|logged (?:in|out)|authenticat\w+|unauthori[sz]ed|api.key|"
    r"credentials)\b"
)
_LONGEST_NOTICE = 2000  # characters; anything longer is not a login notice


def read_answer(output_format: str, outcome: Outcome) -> Answer:
    if outcome.stopped == "endless":
        return Answer().failed("endless", f"it wrote more than {MOST_OUTPUT // 1024**2} MiB")
    if outcome.stopped:
        return Answer().failed("timeout", f"it gave no answer in {outcome.seconds:.0f} s")
    stderr = outcome.stderr.decode(errors="replace").strip()
    try:
        answer = _read(output_format, outcome, stderr)
    except limits.TooLarge as error:
        return Answer().failed("endless", f"its reply is {error}")

    if answer.failure in ("login", "refused"):
        return answer
    stderr = stderr[-_LONGEST_NOTICE:]
    explanation = answer.message or answer.text.strip() or stderr
    if _asks_for_login(answer, explanation, stderr if outcome.code else ""):
        return answer.failed("login", f"it asks for a login: {shorten(explanation, 160)}")
    if outcome.code and answer.failure:
        return answer.failed("exit", answer.message)
    if outcome.code:
        why = shorten(stderr[-300:] or explanation, 300)
        return answer.failed("exit", f"it exited with {outcome.code}: {why}".rstrip(": "))
    if not answer.failure and not has_words(answer.text):
        return answer.failed("empty", "it printed no reply")
    return answer


def _read(output_format: str, outcome: Outcome, stderr: str) -> Answer:
    try:
        stdout = files.decode(outcome.stdout, "its output").text
        answer = READERS[output_format](Output(stdout, stderr, outcome.code))
        size = len(files.Text(answer.text).encode())
    except (DiscussError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        start = shorten(outcome.stdout[:_LONGEST_NOTICE].decode(errors="replace"), 160)
        if not start:
            return Answer()
        return Answer().failed("error", f"its output cannot be read: {start}")
    limits.check_size(size)
    return answer


def _asks_for_login(answer: Answer, explanation: str, error_output: str) -> bool:
    """For a tool that gave no code. Where it reported an error, its warnings do not count."""
    is_a_round = re.search(r"\bP\d|\bRound \d", answer.text)
    if answer.has_error_code or is_a_round or len(explanation) >= _LONGEST_NOTICE:
        return False
    if answer.failure:
        error_output = ""
    return _LOGIN.search(f"{explanation} {error_output}") is not None
