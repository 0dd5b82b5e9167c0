"""Time and peak memory of from_long, DawidSkene and the linear SVM on up to a million items."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sklearn_noisyml import DawidSkene, MultiLabelerOvASVC, Votes
from sklearn_noisyml.datasets import make_votes

from ._common import best_time, show


def measure(n_items, n_annotators):
    """Five classes, 20 features, and 5 votes an item in shuffled rows."""
    rng = np.random.default_rng(0)
    y, rates = rng.integers(5, size=n_items), rng.uniform(0.05, 0.6, n_annotators)
    X = rng.normal(size=(n_items, 20)) + 0.5 * rng.normal(size=(5, 20))[y]
    frame = (
        make_votes(y, error_rates=rates, votes_per_item=5, random_state=0)
        .to_frame()
        .sample(frac=1, random_state=0)
    )

    def read():
        return Votes.from_long(frame, item="item", annotator="annotator", label="label", items=range(n_items))

    votes = read()
    with threadpool_limits(1):
        times = {
            "from_long, s": best_time(read),
            "DawidSkene, s": best_time(lambda: DawidSkene().fit(votes)),
            "SVM, s": best_time(lambda: MultiLabelerOvASVC().fit(X, votes)),
        }
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes
    return {**times, "total, s": sum(times.values()), "peak of the process, GB": peak}


def main():
    table = {}
    for n_items, n_annotators in ((100_000, 1000), (100_000, 10_000), (1_000_000, 10_000)):
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
            row = fresh.submit(measure, n_items, n_annotators).result()
        table[f"{n_items:,} items, {n_annotators:,} annotators"] = row
    table = pd.DataFrame(table).T
    table["time of the largest / this"] = table["total, s"].iloc[-1] / table["total, s"]
    show("Scale (the SVM's time includes its own Dawid-Skene fit)", table)


if __name__ == "__main__":
    main()
