"""Agent CLIs take the turns: `run` calls them, and with `wait` they follow the file themselves.

To add a reason to stop, decide it in `prompts/schedule.py`, and word it in `wait.py`. For `run`,
which itself decides on cost and failure, add it to `StopReason` in `run.py`, to `cli/run.py` and to
`schemas/run.json`.
"""
