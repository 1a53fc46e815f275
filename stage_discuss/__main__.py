"""The `discuss` command's entry point, and its one error handler."""

import sys

from stage_discuss.cli import console
from stage_discuss.cli.main import discuss
from stage_discuss.errors import DiscussError, Refused, cannot_encode, take_notices


def main() -> None:
    """Run a command, and turn any expected error into a message and an exit code."""
    console.prepare()
    try:
        # On Windows, click would expand `$PATH`, `%OS%` and `*` even inside a note.
        discuss(prog_name="discuss", windows_expand_args=False)
    except DiscussError as error:
        console.error(error)
        if isinstance(error, Refused) and error.prompt:
            console.err("\nGive this to the same chat, and add its answer:\n")
            console.out(error.prompt)
        sys.exit(error.exit_code)
    except OSError as error:
        if console.is_closed_pipe(error):  # while click printed the help
            console.silence(sys.stdout)
            return
        console.err(f"Error: {error.filename or 'the output'}: {error.strerror or error}")
        sys.exit(2)
    except UnicodeEncodeError as error:
        console.err(f"Error: {cannot_encode(error)}")
        sys.exit(2)
    except KeyboardInterrupt:
        console.err("Interrupted.")
        sys.exit(130)
    finally:
        console.err(*take_notices())


if __name__ == "__main__":
    main()
