"""Showing a discussion: in the terminal, as JSON, as a page."""
