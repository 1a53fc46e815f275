"""Agent CLIs take the turns: `run` calls them, and with `wait` they follow the file themselves."""
