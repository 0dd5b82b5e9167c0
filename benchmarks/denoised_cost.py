"""What DenoisedClassifierCV costs: the noise estimate, parallel folds, and ten times the rows."""

import time
import tracemalloc
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd

from sklearn_noisyml import DenoisedClassifierCV, RobustMultiLabelNet
from sklearn_noisyml.meta import _denoised

from ._common import best_time, show
from ._multilabel import DENSE_SETS, corrupt, load


def shares(name: str) -> dict[str, object]:
    X, Y = load(name)[:2]
    noisy, spent, estimate = corrupt(Y, "20% flipped", 0), [], _denoised.estimate_noise

    def timed(*args: object, **kwargs: object) -> object:
        start = time.perf_counter()
        result = estimate(*args, **kwargs)
        spent.append(time.perf_counter() - start)
        return result

    serial, parallel = (DenoisedClassifierCV(n_jobs=n_jobs, random_state=0) for n_jobs in (1, 2))
    with mock.patch.object(_denoised, "estimate_noise", timed):
        total = best_time(partial(serial.fit, X, noisy), repeats=1)
    return {
        "seconds": total,
        "estimates / fold fits": sum(spent) / (total - sum(spent)),
        "speed-up with n_jobs=2": total / best_time(partial(parallel.fit, X, noisy), repeats=2),
        "same result": np.array_equal(serial.predict_proba(X), parallel.predict_proba(X)),
    }


def one_epoch(n_rows: int) -> dict[str, float]:
    X = np.random.default_rng(0).normal(size=(n_rows, 50)).astype(np.float32)
    model = DenoisedClassifierCV(RobustMultiLabelNet("bce", max_iter=1), random_state=0)
    fit = partial(model.fit, X, corrupt((X[:, :10] > 0.5).astype(int), "20% flipped", 0))
    seconds = best_time(fit, repeats=2)
    tracemalloc.start()  # sees NumPy's arrays; torch holds only the weights and a batch
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"seconds": seconds, "peak MB": peak / 1e6}


def main() -> None:
    RobustMultiLabelNet("bce", max_iter=1).fit([[0], [1]], [0, 1])  # loads torch
    show(
        "The default model at 20% flips, workers already started",
        pd.DataFrame(map(shares, DENSE_SETS), DENSE_SETS),
    )
    small, large = (pd.Series(one_epoch(n_rows)) for n_rows in (10_000, 100_000))
    table = pd.DataFrame({"10,000 rows": small, "100,000 rows": large, "ratio": large / small})
    show("A whole fit with one epoch a fold, 50 features and 10 labels", table)


if __name__ == "__main__":
    main()
