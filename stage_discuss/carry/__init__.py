"""Prompts out, replies in, and the evidence that goes with them."""
