"""Checking discussions. This is the hook's path, so the parser is loaded only when it is needed."""
