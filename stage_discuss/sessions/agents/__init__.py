"""Agent CLIs take the turns: the same prompts and the same reading, with no clipboard."""
