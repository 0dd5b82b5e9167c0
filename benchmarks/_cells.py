"""Run an untimed benchmark's cells on all cores, and save each finished one so that a run can resume."""

import hashlib
import json
import warnings
from collections.abc import Callable, Iterable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning

import sklearn_noisyml

from ._common import RESULTS, mean_and_error


def run_cells(name: str, cells: Iterable[dict[str, Any]], run: Callable[..., dict[str, Any]]) -> pd.DataFrame:
    """One row for each cell: its settings, and `run(**cell)`. A change of code measures afresh."""
    RESULTS.mkdir(exist_ok=True)
    path = RESULTS / f"{name}.{_fingerprint()}.jsonl"
    for stale in set(RESULTS.glob(f"{name}.*jsonl")) - {path}:
        stale.unlink()
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    lines = [line for line in lines if line.endswith("\n")]  # an interrupted run may leave half a line
    path.write_text("".join(lines))
    done = dict(map(json.loads, lines))
    if done:
        print(f"Resuming from the {len(done)} cells in {path}.", flush=True)
    by_key = {json.dumps(cell, sort_keys=True): cell for cell in cells}
    jobs = (delayed(_keyed)(run, key, cell) for key, cell in by_key.items() if key not in done)
    for key, result in Parallel(n_jobs=-1, return_as="generator_unordered", batch_size=1)(jobs):
        done[key] = result
        with path.open("a") as file:
            file.write(json.dumps([key, result]) + "\n")
    return pd.DataFrame([cell | done[key] for key, cell in by_key.items()])


def _fingerprint() -> str:
    """A hash of all that makes a cell: the package, the benchmarks and the versions of what is installed."""
    digest = hashlib.sha256(repr(sorted(f"{d.name} {d.version}" for d in distributions())).encode())
    for folder in (Path(sklearn_noisyml.__file__).parent, Path(__file__).parent):
        for file in sorted(folder.rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def _keyed(run: Callable[..., dict[str, Any]], key: str, cell: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    with warnings.catch_warnings():
        # Some cells are there to show a failure, and peers run with their stock iteration limits.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", ".*collapsed")
        return key, run(**cell)


def summary(results: pd.DataFrame, value: str, rows: list[str], columns: str = "data") -> pd.DataFrame:
    """The mean and standard error of `value` over the seeds, in the order of the cells."""
    results = results.dropna(subset=value)
    return results.pivot_table(value, rows, columns, aggfunc=mean_and_error, sort=False).fillna("")
