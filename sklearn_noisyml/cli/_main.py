"""Run a command, and turn whatever goes wrong into one line."""

import os
import re
import signal
import sys
import threading
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ._arguments import PROGRAM, parse_arguments
from ._console import as_options, print_summary

_INTERRUPTED = 128 + signal.SIGINT


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command ``sklearn-noisyml``. Read more in :ref:`command`.

    Parameters
    ----------
    argv : list of str, default=None
        The arguments, without the program's name. By default those of the process.

    Returns
    -------
    status : int
        0 on success, 1 for bad input, 3 for a batch that fails its check, and 130 after an interrupt.
    """
    options = parse_arguments(argv)
    try:
        return _run(options)
    except KeyboardInterrupt:
        return _fail("Interrupted.", _INTERRUPTED)
    except MemoryError:
        return _fail("Out of memory. Take fewer rows, or leave out columns with --leave-out.")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (ValueError, ImportError) as error:
        return _fail(as_options(error))


def _run(options: Namespace) -> int:
    if options.command is None:
        with _leaving_on_interrupt():
            from ._tour import run_tour
        run_tour()
        return 0
    with _leaving_on_interrupt():
        from sklearn.exceptions import ConvergenceWarning

        from ._commands import COMMANDS
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)  # No option could act on it.
        warnings.simplefilter("ignore", DeprecationWarning)  # Some libraries' are user warnings too.
        outcome = COMMANDS[options.command](options)
    notes = [as_options(warning.message) for warning in caught]
    if getattr(options, "json", False):  # Then stdout holds nothing but the JSON.
        print_summary([], notes, file=sys.stderr)
        notes = []
    print_summary(outcome.lines, notes)
    return outcome.status


@contextmanager
def _leaving_on_interrupt() -> Iterator[None]:
    """While libraries are imported. Half imported, they would turn KeyboardInterrupt into other errors."""

    def leave(*_: object) -> None:
        os._exit(_fail("Interrupted.", _INTERRUPTED))

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _fail(message: str, status: int = 1) -> int:
    one_line = re.sub(r"\s*\n\s*", " ", message)
    print(f"{PROGRAM}: {one_line}", file=sys.stderr, flush=True)
    return status
