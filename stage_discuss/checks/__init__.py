"""Checking a discussion against the protocol, and refusing to go on while it is broken.

To add a rule, write a function with `@rule` in `file_rules.py`, `round_rules.py` or
`point_rules.py`. Its docstring is its manual, with `Bad:` and `Good:` samples that the tests run.
For a fact outside the text, give it `on_surroundings=True` and add a field to `Surroundings`.
"""
