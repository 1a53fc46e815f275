"""The command `mcp`."""

import os
from importlib.util import find_spec
from pathlib import Path

import click

from stage_discuss.errors import DiscussError


@click.command()
@click.option(
    "--root",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="The project to serve. By default, the current folder.",
)
def mcp_command(root: str | None) -> None:
    """Serve this repository's discussions to an agent, as MCP tools over stdio."""
    if find_spec("mcp") is None:
        raise DiscussError(
            "this needs the extra stage-discuss[mcp]. In a clone of stage-discuss, run: "
            'pip install ".[mcp]"'
        )
    from stage_discuss.cli.mcp_server import make_server

    if root:
        os.chdir(root)
    make_server(has_project=bool(root) or _is_in_a_project()).run()


def _is_in_a_project() -> bool:
    """Tell whether this is neither the home folder nor `/`, where desktop clients start servers."""
    here = Path.cwd().resolve()
    return here not in (Path(here.anchor), Path(os.path.expanduser("~")).resolve())
