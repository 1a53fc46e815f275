"""The command `lint`."""

import sys
from typing import Any

import click

from stage_discuss.cli.hook import check
from stage_discuss.cli.options import paths_argument


@click.command()
@paths_argument()
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="How to print the findings.",
)
@click.option("--strict", is_flag=True, help="Exit with 1 for warnings too.")
@click.option("--all", "show_all", is_flag=True, help="Also warn about what sealed rounds say.")
@click.option("--fix", is_flag=True, help="Add missing signers, and have git ignore .discuss/.")
@click.option(
    "--base", metavar="REF", help="Compare tracked files with the merge base of REF, not with HEAD."
)
def lint_command(**options: Any) -> None:
    """Check discussions: by default, those in every .discuss/. It prints nothing if all is well."""
    sys.exit(check(**options))
