"""Finding, reading, locking and writing files; the history; git; settings."""
