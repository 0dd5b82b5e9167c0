"""Make Ctrl-C print one line while the command is still importing its libraries, which takes seconds.

The package imports this module first. In any other program it does nothing.
"""

import os
import signal
import sys
import threading
from pathlib import Path

PROGRAM = "sklearn-noisyml"
INTERRUPTED = "Interrupted.", 128 + signal.SIGINT


def _leave(*_: object) -> None:
    # An exception would not do: libraries that are half imported turn it into other errors.
    os.write(2, f"{PROGRAM}: {INTERRUPTED[0]}\n".encode())
    os._exit(INTERRUPTED[1])


def _is_the_command() -> bool:
    if sys.argv[:1] == ["-m"]:  # so it is while Python looks for the module that follows -m
        return sys.orig_argv[-len(sys.argv)].removeprefix("-m") == __package__
    return bool(sys.argv) and Path(sys.argv[0]).stem == PROGRAM


def end_startup() -> None:
    """From now on, Ctrl-C raises KeyboardInterrupt, so that files are left in order."""
    if signal.getsignal(signal.SIGINT) is _leave:
        signal.signal(signal.SIGINT, signal.default_int_handler)


if _is_the_command() and threading.current_thread() is threading.main_thread():
    signal.signal(signal.SIGINT, _leave)
