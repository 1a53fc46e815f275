"""Undoing what a chat, a browser or a terminal did to a model's Markdown."""
