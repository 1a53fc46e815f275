"""What `run` prints as it goes: a line for each event, and at a terminal who is working."""

import sys
from collections.abc import Iterator
from typing import Self

from rich import progress
from rich.console import Console

from stage_discuss.cli import console
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.sessions.agents.call import RunEvent
from stage_discuss.sessions.run import StopReason

_ENDINGS: dict[StopReason, str] = {
    "agreed": "Nothing is open.",
    "waiting": "The agents have nothing more to answer.",
    "limit": "The agents have used up their rounds.",
    "stalled": "Stopped: nothing moved in the last round.",
    "cost": "Stopped:",
    "stopped": "Stopped, as you asked.",
    "failed": "Stopped: an agent failed. Finished rounds are saved; run it again to continue.",
    "interrupted": "Interrupted. Finished rounds are saved; run it again to continue.",
    "changed": "Stopped:",
}


class Progress:
    """Prints a run's events, with a spinner for each agent that is working."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.spinners = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not sys.stderr.isatty(),
        )
        self.working: dict[str, progress.TaskID] = {}
        self.includes: list[str] = []  # the files in the last prompt

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.spinners.live.stop()

    def show(self, event: RunEvent) -> None:
        """Print an event, and start or stop its agent's spinner."""
        self.spinners.live.stop()
        if self.as_json:
            console.out_json(event, indent=None)
        console.err(*self._lines(event))

        kind = event["event"]
        who = event.get("who", "")
        if kind == "start":
            self.working[who] = self.spinners.add_task(escape_controls(who))
        elif kind not in ("repair", "requests") and who in self.working:
            self.spinners.remove_task(self.working.pop(who))
        if self.working and kind != "end":
            self.spinners.start()

    def _lines(self, event: RunEvent) -> Iterator[str]:
        """Describe an event of the run, in lines for stderr."""
        who = event.get("who")
        message = event.get("message", "")
        match event["event"]:
            case "start":
                is_new = event["includes"] != self.includes
                self.includes = event["includes"]
                if self.includes and is_new:
                    yield f"{who} is working, with {', '.join(event['includes'])}."
                else:
                    yield f"{who} is working."
                yield from (f"Warning: {warning}." for warning in event["warnings"])
            case "requests":
                yield f"{who} asked for files, and gets: {', '.join(event['includes']) or 'none'}."
                yield from (f"Warning: {warning}." for warning in event["warnings"])
            case "repair":
                yield f"{who} is asked to fix its reply: {message}"
            case "round":
                spent = f"{event['seconds']:.0f} s, {_usage(event)}"
                yield f"Round {event['round']} by {who}: {message} ({spent})"
                yield from (f"  {remark}" for remark in event["remarks"])
            case "draft":
                yield f"{who} wrote a draft ({event['seconds']:.0f} s, {_usage(event)})"
                yield from event["remarks"]
            case "failure":
                yield f"{event['agent']} failed ({event['failure']}): {message}"
                if "raw" in event:
                    yield f"  Its output is in {console.relative_path(event['raw'])}"
            case "end":
                yield f"{_ENDINGS[event['reason']]} {message}".rstrip()
                took_part = ", ".join(event["took_part"]) or "nobody"
                yield f"Took part: {took_part}. Reported in all: {_usage(event)}."


def _usage(event: RunEvent) -> str:
    tokens = "tokens unknown" if event["tokens"] is None else f"{event['tokens']:,} tokens"
    cost = "cost unknown" if event["cost"] is None else f"${event['cost']:.4f}"
    return f"{tokens}, {cost}"
