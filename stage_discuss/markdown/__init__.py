"""Markdown and plain text: blocks, lists, tables, front matter. It knows nothing of discussions."""
