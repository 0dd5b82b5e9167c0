"""Run a command, and turn whatever goes wrong into one line."""

import re
import sys
import warnings
from collections.abc import Sequence

from sklearn.exceptions import ConvergenceWarning

from .._startup import INTERRUPTED, PROGRAM, end_startup
from . import _commands
from ._arguments import parse_arguments
from ._console import as_options, print_summary
from ._tour import run_tour

_COMMANDS = {"labels": _commands.run, "votes": _commands.run, "review": _commands.review}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command ``sklearn-noisyml``. Read more in :ref:`command`.

    Parameters
    ----------
    argv : list of str, default=None
        The arguments, without the program's name. By default those of the process.

    Returns
    -------
    status : int
        0 on success, 1 for bad input, and 130 after an interrupt.
    """
    options = parse_arguments(argv)
    try:
        end_startup()
        if options.command is None:
            run_tour()
            return 0
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", UserWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)  # no option could act on it
            warnings.simplefilter("ignore", DeprecationWarning)  # some libraries' are user warnings too
            lines = _COMMANDS[options.command](options)
    except KeyboardInterrupt:
        return _fail(*INTERRUPTED)
    except MemoryError:
        return _fail("Out of memory. Take fewer rows, or leave out columns with --ignore.")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (ValueError, ImportError) as error:
        return _fail(as_options(str(error)))
    print_summary(lines, notes=[as_options(str(warning.message)) for warning in caught])
    return 0


def _fail(message: str, status: int = 1) -> int:
    one_line = re.sub(r"\s*\n\s*", " ", message)
    print(f"{PROGRAM}: {one_line}", file=sys.stderr)
    return status
