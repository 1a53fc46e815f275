"""The floor for `discuss lint`: import click and markdown-it, and block-parse the given files."""

import sys

import click  # noqa: F401
from markdown_it import MarkdownIt

parser = MarkdownIt("commonmark").disable("inline")
for name in sys.argv[1:]:
    with open(name, encoding="utf-8") as file:
        parser.parse(file.read())
