"""This process: its cores, and how it ends, with one line for a failure and no traceback."""

import errno
import gc
import os
import sys
from collections.abc import Callable, Container, Iterable
from typing import NoReturn

from nbexact.errors import NbexactError, describe, printable

FAILED, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def finish(main: Callable[[], int | None]) -> NoReturn:
    """Run a program and exit with its status."""
    try:
        status = main()
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except (NbexactError, OSError) as error:
        if isinstance(error, BrokenPipeError):
            status = BROKEN_PIPE
        else:
            status = FAILED
            print(describe(error), file=sys.stderr)
        if getattr(error, "errno", None) in (errno.EPIPE, errno.ENOSPC):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes again as it exits.
    except MemoryError:
        print("ran out of memory; give it more, or a smaller input", file=sys.stderr)
        status = FAILED
    except ModuleNotFoundError as error:
        advice = "run `pip install .` in nbexact's folder"
        print(f"{error.name} is not installed; {advice}", file=sys.stderr)
        status = FAILED
    sys.exit(status)


def script(usage: str, arities: Container[int], output: Callable[..., Iterable[str]]) -> NoReturn:
    """Print what a handout's program makes of the arguments: all of it, or nothing."""

    def main() -> None:
        arguments = sys.argv[1:]
        if arguments in (["-h"], ["--help"]):
            print(f"usage: python {usage}")
        elif len(arguments) in arities:
            sys.stdout.writelines(list(output(*arguments)))
        else:
            raise NbexactError(f"usage: python {usage}")

    try:
        finish(main)
    finally:
        gc.freeze()  # Spares the interpreter a last collection as it exits.


def tell(message: str) -> None:
    """Report progress, apart from the results."""
    print(printable(message), file=sys.stderr, flush=True)


def cores() -> int:
    """Return how many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
