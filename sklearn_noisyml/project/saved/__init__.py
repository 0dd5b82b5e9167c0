"""The hidden folder: a run as Parquet, JSON and arrays under a version number. Opening it runs no code."""

from ._attempts import AttemptsFile
from ._inputs import earlier_inputs
from ._release_0_3 import EarlierRun, earlier_run
from ._run import LaterVersionError, keep_run, load_run, run_stamp
from ._written import Written

__all__ = [
    "AttemptsFile",
    "EarlierRun",
    "LaterVersionError",
    "Written",
    "earlier_inputs",
    "earlier_run",
    "keep_run",
    "load_run",
    "run_stamp",
]
