from typing import Any

import click

from stage_discuss.cli import console, shared
from stage_discuss.errors import DiscussError
from stage_discuss.operations.handoff import handoff


@click.command()
@shared.file_argument()
@click.option(
    "--to",
    multiple=True,
    metavar="WHO",
    help="Who gets it, if not whoever's turn it is. Repeat it for side-by-side chats.",
)
@click.option(
    "--inline",
    is_flag=True,
    help="Put the rules, the discussion and the cited lines in the prompt.",
)
@shared.prompt_options
@click.option("--copy", is_flag=True, help="Put the prompt on the clipboard.")
def command(file: str | None, to: tuple[str, ...], copy: bool, **options: Any) -> None:
    """Print the prompt for the next participant, and seal the rounds so far.

    The short prompt is for an agent that has the repository, and --inline for a chat that has
    nothing. --new-only, --blind, --anonymous and a second --to all imply --inline.
    """
    if copy and len(to) > 1 and not console.has_terminal():
        raise DiscussError(
            "--copy takes several prompts in turn, which needs a terminal; leave it out"
        )
    state, prompts, remarks = handoff(file, to=to, **options)
    for number, prompt in enumerate(prompts):
        if copy and number:
            click.prompt(
                f"Press Enter for the prompt for {prompt.who}", "", show_default=False, err=True
            )
        if copy:
            shared.copy(prompt.text)
        else:
            divider = f"======== The prompt for {prompt.who} ========\n" * (len(prompts) > 1)
            console.say("\n" * bool(number) + divider + prompt.text)
        shared.describe(state, prompt)
    shared.report(state, remarks, go_on=False)
    then = state.command("add", "--paste") if prompts[0].inline else state.command("status")
    console.tell(f"Give it to {' and '.join(str(prompt.who) for prompt in prompts)}. Next: {then}")
