"""The `discuss` command's entry point, and its one error handler."""

import sys

from stage_discuss.cli import console
from stage_discuss.errors import DiscussError, Refused


def main() -> None:
    console.prepare()
    try:
        if sys.argv[1:] == ["lint"]:  # the hook's call: importing click would double its time
            from stage_discuss.cli.hook import check

            sys.exit(check())
        from stage_discuss.cli.main import discuss

        discuss(prog_name="discuss")
    except DiscussError as error:
        console.tell(f"Error: {error}")
        if isinstance(error, Refused) and error.prompt:
            console.tell("\nGive this to the same chat, and add its answer:\n")
            console.say(error.prompt)
        sys.exit(error.exit_code)
    except OSError as error:
        console.tell(f"Error: {error.filename or 'the output'}: {error.strerror or error}")
        sys.exit(2)
    except KeyboardInterrupt:
        console.tell("Interrupted.")
        sys.exit(130)


if __name__ == "__main__":
    main()
