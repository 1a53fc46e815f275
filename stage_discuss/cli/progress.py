"""What `run` prints as it goes: a line for each event, and at a terminal who is working."""

import sys
from typing import Self

from rich import progress
from rich.console import Console

from stage_discuss.agents.turn import Event
from stage_discuss.cli import console
from stage_discuss.markdown.escaping import escape_controls

_ENDINGS = {
    "agreed": "Nothing is open.",
    "waiting": "The agents owe nothing more.",
    "limit": "The limit of rounds is reached.",
    "stalled": "Stopped: nothing moved in the last round.",
    "cost": "Stopped: the cost has reached --max-cost.",
    "stopped": "Stopped, as you asked.",
    "failed": "Stopped: an agent failed. Finished rounds are saved; run it again to go on.",
    "interrupted": "Interrupted. Finished rounds are saved; run it again to go on.",
    "changed": "Stopped:",
}


class Progress:
    def __init__(self, as_json: bool, counts_cost: bool) -> None:
        self.as_json, self.counts_cost = as_json, counts_cost
        columns = (
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeElapsedColumn(),
        )
        self.live = progress.Progress(
            *columns,
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not sys.stderr.isatty(),
        )
        self.working: dict[str, progress.TaskID] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.live.live.stop()

    def show(self, event: Event) -> None:
        self.live.live.stop()
        kind, who = event["event"], event.get("who", "")
        if self.as_json:
            console.say_json(event, None)
        console.tell(*self._lines(event))
        if kind == "start":
            self.working[who] = self.live.add_task(escape_controls(who))
        elif kind != "repair" and who in self.working:
            self.live.remove_task(self.working.pop(who))
        if self.working and kind != "end":
            self.live.start()

    def _lines(self, event: Event) -> list[str]:
        who, message = event.get("who"), event.get("message", "")
        match event["event"]:
            case "start":
                includes = f", with {', '.join(event['includes'])}" * bool(event["includes"])
                return [
                    f"{who} is working{includes}.",
                    *(f"Warning: {w}." for w in event["warnings"]),
                ]
            case "repair":
                return [f"{who} is asked to mend its reply: {message}"]
            case "round":
                uncounted = ["Its cost is unknown, so --max-cost cannot count it."] * (
                    self.counts_cost and event["cost"] is None
                )
                line = (
                    f"Round {event['round']} by {who}: {message} ({event['seconds']:.0f} s, "
                    f"{_spent(event)})"
                )
                return [line, *(f"  {remark}" for remark in event["remarks"] + uncounted)]
            case "failure":
                raw = (
                    [f"  Its output is in {console.from_here(event['raw'])}"]
                    if "raw" in event
                    else []
                )
                return [f"{event['agent']} failed ({event['failure']}): {message}", *raw]
        took_part = ", ".join(event["took_part"]) or "nobody"
        return [
            f"{_ENDINGS[event['reason']]} {message}".rstrip(),
            f"Took part: {took_part}. Reported in all: {_spent(event)}.",
        ]


def _spent(event: Event) -> str:
    tokens = "tokens unknown" if event["tokens"] is None else f"{event['tokens']:,} tokens"
    return f"{tokens}, " + ("cost unknown" if event["cost"] is None else f"${event['cost']:.4f}")
