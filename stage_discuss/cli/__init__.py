"""The command line. Each command's module is loaded on demand."""
