"""The command `wait`. An agent calls it at every turn, so it loads nothing of `run`."""

import sys

import click

from stage_discuss.agents.wait import DEFAULT_TIMEOUT, next_timeout, wait
from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.hints import command_line
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.views import wording
from stage_discuss.views.to_decide import FOR_AN_AGENT, closing_lines

_EXIT_CODES = {"turn": 0, "repair": 0, "not-yet": 3, "stop": 4}


@click.command()
@file_argument()
@click.option("--as", "who", required=True, metavar="WHO", help="Whose turn to wait for.")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    help=f"When to give up, with exit code 3. By default {DEFAULT_TIMEOUT:.0f}.",
)
def wait_command(file: str | None, who: str, timeout: float) -> None:
    """Hand on WHO's round, and block until their next turn. It is for an agent in a terminal.

    Exit 0: do what the prompt on stdout says, a turn or a repair. Exit 3: not yet, so run the
    command that stderr gives. Exit 4: stop, and stderr says why.
    """
    waited = wait(file, who=who, timeout=timeout)
    console.err(*waited.remarks)
    if waited.prompt:
        console.out(waited.prompt)
    else:
        again = ["--as", shell_word(who), f"--timeout {next_timeout(timeout):g}"]
        console.err(wording.after_waiting(waited, command_line(waited.state, "wait", *again)))
    if waited.outcome == "stop":
        console.err(*closing_lines(waited.state, FOR_AN_AGENT))
    sys.exit(_EXIT_CODES[waited.outcome])
