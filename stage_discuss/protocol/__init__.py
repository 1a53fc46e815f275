"""What a discussion is, how it is read, and what follows from it. No disk, git or clock.

To add a stance, add a row to `STANCES` in `vocabulary.py`, and its name to the schemas.
"""
