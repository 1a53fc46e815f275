"""The rules of `discuss lint`. They take a discussion and facts about it, and give findings."""
