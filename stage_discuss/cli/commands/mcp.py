from importlib.util import find_spec

import click

from stage_discuss.errors import DiscussError


@click.command()
def command() -> None:
    """Serve this repository's discussions to an agent, as MCP tools over stdio."""
    if find_spec("mcp") is None:
        raise DiscussError(
            "this needs the extra stage-discuss[mcp]. In a clone of stage-discuss, run: "
            'pip install ".[mcp]"'
        )
    from stage_discuss.cli.mcp_server import make_server

    make_server().run()
