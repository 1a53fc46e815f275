"""Finding a repository's decision records and reading them: all that `why` needs."""
