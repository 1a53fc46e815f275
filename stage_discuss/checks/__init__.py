"""Checking a discussion against the protocol, and refusing to go on while it is broken."""
