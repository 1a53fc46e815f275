"""The commands init, new, branch, round, note, undo, waive, close and reopen."""
