"""What every benchmark needs: the data folder, timing, and tables."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parent / "results"


def data_dir() -> Path:
    if "NOISYML_DATA" not in os.environ:
        raise SystemExit("Set NOISYML_DATA to the folder of the public data sets (see doc/benchmarks.rst).")
    return Path(os.environ["NOISYML_DATA"])


def best_time(run: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def mean_and_error(values: Sequence[float]) -> str:
    """The mean and its standard error."""
    if len(values) < 2:
        return f"{np.mean(values):.3f}"
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)


def run_parts(
    parts: Sequence[Callable[[], None]], *, only_by_name: Sequence[Callable[[], None]] = ()
) -> None:
    """Run the parts that the command line names, or else all, on one thread per process."""
    by_name = {part.__name__: part for part in (*parts, *only_by_name)}
    if unknown := set(sys.argv[1:]) - set(by_name):
        raise SystemExit(f"There is no part {sorted(unknown)}. The parts are {', '.join(by_name)}.")
    with threadpool_limits(1):
        for name in sys.argv[1:] or [part.__name__ for part in parts]:
            by_name[name]()
