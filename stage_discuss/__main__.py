"""The `discuss` command's entry point, and its one error handler."""

import gc
import sys

from stage_discuss.errors import DiscussError, Refused, cannot_encode

# With Python's default, collecting takes a tenth of a short command's time.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_COMMANDS_OF_A_TURN = (["status"], ["handoff"], ["add"])


def main() -> None:
    """Run a command, and turn any expected error into a message and an exit code."""
    # The hook's call bypasses click, whose import alone would use up most of the hook's time.
    is_hook = sys.argv[1:] == ["lint"]
    if is_hook or sys.argv[1:2] in _COMMANDS_OF_A_TURN:
        from stage_discuss.store.git import start_listing

        gc.disable()  # these commands make many objects and few cycles, and soon end
        start_listing(of_all_files=not is_hook)
    else:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from stage_discuss.cli import console

    console.prepare()
    try:
        if is_hook:
            from stage_discuss.cli.hook import check

            sys.exit(check())
        from stage_discuss.cli.main import discuss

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
        from stage_discuss.store.notices import take_notices

        console.err(*take_notices())
        gc.freeze()  # spares the interpreter a last collection


# CPython keeps frames in chunks of 16 KB, and maps and unmaps one for every call that crosses a
# chunk's end (python/cpython#142183). Nested imports did that 2,000 times in the hook, which was a
# sixth of its time. One frame of over 128 KB gets a chunk of 256 KB, with room for all the others.
main.__code__ = main.__code__.replace(co_stacksize=17_000)

if __name__ == "__main__":
    main()
