"""Each module has one click command, named `command`."""
