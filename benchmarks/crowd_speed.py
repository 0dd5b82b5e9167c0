"""The time of DawidSkene beside crowd-kit's for the same number of iterations, on one thread."""

import warnings

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene as PeerDawidSkene
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from sklearn_noisyml import DawidSkene, Votes
from sklearn_noisyml.datasets import make_votes

from ._common import best_time, show
from ._crowd import crowd_kit_frame, load_crowd

N_ITER = 20


def simulate(n_items, n_annotators):
    rng = np.random.default_rng(0)
    rates = rng.uniform(0.05, 0.6, n_annotators)
    return make_votes(rng.integers(5, size=n_items), error_rates=rates, votes_per_item=5, random_state=0)


def compare(votes):
    frame = crowd_kit_frame(votes)
    model, peer = DawidSkene(max_iter=N_ITER, tol=0), PeerDawidSkene(n_iter=N_ITER, tol=-np.inf)
    reading = best_time(lambda: Votes.from_long(frame, item="task", annotator="worker", label="label"))
    ours, theirs = best_time(lambda: model.fit(votes)), best_time(lambda: peer.fit(frame), 2)
    assert model.n_iter_ == len(peer.loss_history_) == N_ITER
    return {
        "ours, s": ours,
        "crowd-kit, s": theirs,
        "speed-up": theirs / ours,
        "with from_long": theirs / (ours + reading),
    }


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    sets = {
        "dog, 8,070 votes": load_crowd("dog")[0],
        "simulated, 50,000 votes": simulate(10_000, 100),
        "simulated, 500,000 votes": simulate(100_000, 1000),
    }
    show(
        f"{N_ITER} iterations of Dawid-Skene", pd.DataFrame({name: compare(v) for name, v in sets.items()}).T
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
