"""The history of a discussion: its log file, its typed events, and what they add up to."""
