"""Decision records: reading those of a repository, and writing the next one from a draft."""
