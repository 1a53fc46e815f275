"""The click commands, each named `<command>_command`. `cli/main.py` says which module has which."""
