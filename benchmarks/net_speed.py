"""The network's time beside MLPClassifier's and stock skorch's, and its memory on sparse X.

All have one hidden layer of 256 units, Adam, and the same batch size and epochs. The last column adds our
default dropout, which MLPClassifier lacks.
"""

import resource
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from skorch import NeuralNet
from torch import nn, optim

from sklearn_noisyml import RobustMultiLabelNet

from ._common import best_time, show
from ._multilabel import load


def fits(name: str, batch_size: int, epochs: int) -> dict[str, Callable[[], object]]:
    X, Y = load(name)[:2]
    X = X.astype(np.float32)
    shared = {"hidden_layer_sizes": (256,), "batch_size": batch_size, "max_iter": epochs}
    ours = partial(RobustMultiLabelNet, early_stopping=False, **shared)
    layers = nn.Linear(X.shape[1], 256), nn.ReLU(), nn.Linear(256, Y.shape[1])
    stock = NeuralNet(
        nn.Sequential(*layers),
        nn.BCEWithLogitsLoss,
        optimizer=optim.Adam,
        lr=0.001,
        batch_size=batch_size,
        max_epochs=epochs,
        train_split=None,
        iterator_train__shuffle=True,
        verbose=0,
    )
    return {
        "ours": partial(ours(dropout=0.0, input_dropout=0.0).fit, X, Y),
        "with dropout": partial(ours().fit, X, Y),
        "MLPClassifier": partial(MLPClassifier(n_iter_no_change=epochs, **shared).fit, X, Y),
        "skorch": partial(stock.fit, X.toarray() if sparse.issparse(X) else X, Y.astype(np.float32)),
    }


def sparse_memory() -> None:
    """Print how far a fit raises this process's peak memory."""
    rng, (n_rows, n_columns, per_row) = np.random.default_rng(0), (150_000, 2000, 100)
    columns = np.tile(np.arange(0, n_columns, n_columns // per_row, dtype=np.int32), (n_rows, 1))
    columns += rng.integers(n_columns // per_row, size=(n_rows, 1), dtype=np.int32)
    starts = np.arange(0, columns.size + 1, per_row, dtype=np.int32)
    X = sparse.csr_matrix((rng.random(columns.size), columns.ravel(), starts), shape=(n_rows, n_columns))
    Y = rng.integers(2, size=(n_rows, 5), dtype=np.int8)
    net = RobustMultiLabelNet("bce", hidden_layer_sizes=(32,), max_iter=1)
    net.fit(X[:1000], Y[:1000])  # loads torch
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    net.fit(X, Y)
    added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * (
        1 if sys.platform == "darwin" else 1024
    )
    size = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    print(f"\nA fit adds {added / size:.2f} times a sparse X of {size / 1e6:.0f} MB.")


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    rows = {}
    for case in [
        ("emotions", 32, 60),
        ("scene", 32, 20),
        ("scene", 200, 40),
        ("yeast", 32, 20),
        ("tmc2007-500", 256, 3),
    ]:
        runs = fits(*case).values()  # in turns, so that a slow spell of the machine hits all alike
        ours, dropout, mlp, stock = np.min([[best_time(fit, 1) for fit in runs] for _ in range(4)], axis=0)
        rows[case] = {
            "seconds": ours,
            "/ MLPClassifier": ours / mlp,
            "/ skorch": ours / stock,
            "with dropout / MLPClassifier": dropout / mlp,
        }
    show("Our time", pd.DataFrame(rows).T.rename_axis(["data", "batch", "epochs"]))
    subprocess.run([sys.executable, "-c", f"import {__spec__.name} as m; m.sparse_memory()"], check=True)


if __name__ == "__main__":
    main()
