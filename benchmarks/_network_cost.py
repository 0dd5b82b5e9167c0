"""The network's time on a CPU and on a GPU, and its memory on sparse data."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.neural_network import MLPClassifier
from skorch import NeuralNet
from threadpoolctl import threadpool_limits
from torch import nn, optim

from sklearn_noisyml import NoisyLabelTransformer, RobustMultiLabelNet

from ._common import best_time, show
from ._multilabel import load

CASES = [
    ("emotions", 32, 60),
    ("scene", 32, 20),
    ("scene", 200, 40),
    ("yeast", 32, 20),
    ("tmc2007-500", 256, 3),
]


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
        "ours": partial(ours().fit, X, Y),
        "MLPClassifier": partial(MLPClassifier(n_iter_no_change=epochs, **shared).fit, X, Y),
        "skorch": partial(stock.fit, X.toarray() if sparse.issparse(X) else X, Y.astype(np.float32)),
    }


def cpu_seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def speed() -> None:
    """All have one hidden layer of 256 units, Adam, one thread, and the same batch size and epochs.

    Only ours has dropout.
    """
    rows = {}
    for case in CASES:
        runs = fits(*case).values()  # in turns, so that a slow spell of the machine hits all alike
        with threadpool_limits(1):
            ours, mlp, stock = np.min([[cpu_seconds(fit) for fit in runs] for _ in range(3)], axis=0)
        rows[case] = {
            "seconds": ours,
            "over MLPClassifier": mlp / ours,
            "over skorch": stock / ours,
        }
    show("Our time and speed-up", pd.DataFrame(rows).T.rename_axis(["data", "batch", "epochs"]))


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def spread_columns(n_rows: int, n_columns: int, per_row: int) -> sparse.csr_array:
    """A matrix with `per_row` ones in each row, built without a larger temporary."""
    step = n_columns // per_row
    columns = np.random.default_rng(0).integers(step, size=(n_rows, per_row), dtype=np.int32)
    columns += np.arange(0, n_columns, step, dtype=np.int32)
    starts = np.arange(0, columns.size + 1, per_row, dtype=np.int32)
    return sparse.csr_array((np.ones(columns.size), columns.ravel(), starts), shape=(n_rows, n_columns))


def sparse_features() -> str:
    X, Y = spread_columns(150_000, 2000, 100), np.random.default_rng(0).integers(2, size=(150_000, 5))
    net = RobustMultiLabelNet("bce", hidden_layer_sizes=(32,), max_iter=1)
    net.fit(X[:1000], Y[:1000])  # what a first fit loads is not counted
    before, size = peak_bytes(), X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    net.fit(X, Y)
    return f"A fit adds {(peak_bytes() - before) / size:.2f} times a sparse X of {size / 1e6:.0f} MB."


def sparse_tags() -> str:
    X = np.random.default_rng(0).standard_normal((200_000, 100), dtype=np.float32)
    start = time.process_time()
    Y = NoisyLabelTransformer(0, false_negative_rate=0.3).fit_transform(spread_columns(200_000, 5000, 5))
    noised = time.process_time()
    RobustMultiLabelNet("corrected", false_negative_rate=0.3, max_iter=1).fit(X, Y)
    return (
        f"200,000 x 5,000 with a million tags: the process peaks at {peak_bytes() / 1e9:.2f} GB; the noise "
        f"takes {noised - start:.0f} CPU s, and an epoch {time.process_time() - noised:.0f}."
    )


def memory() -> None:
    """Each case has a process of its own, whose peak is read."""
    for case in (sparse_features, sparse_tags):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(f"\n{process.submit(case).result()}", flush=True)


def plain_loop(X: np.ndarray, Y: np.ndarray, batch_size: int, device: str, epochs: int) -> float:
    """The same network and dropout in the loop that a torch user writes, with the data on the device."""
    features, tags = torch.from_numpy(X).to(device), torch.from_numpy(Y).to(device)
    hidden = nn.Dropout(0.2), nn.Linear(X.shape[1], 256), nn.ReLU(), nn.Dropout(0.5)
    module = nn.Sequential(*hidden, nn.Linear(256, Y.shape[1])).to(device)
    optimizer = optim.Adam(module.parameters(), fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(X), device=device).split(batch_size):
            optimizer.zero_grad()
            loss = nn.functional.binary_cross_entropy_with_logits(module(features[rows]), tags[rows])
            loss.backward()
            optimizer.step()
    return loss.item()  # waits for the device


def our_loop(X: np.ndarray, Y: np.ndarray, batch_size: int, device: str, epochs: int) -> None:
    settings = {"batch_size": batch_size, "max_iter": epochs, "early_stopping": False, "device": device}
    RobustMultiLabelNet("bce", **settings).fit(X, Y)


def gpu(device: str = "cuda", n_rows: int = 200_000) -> None:
    """Seconds per epoch on 768 features and 100 tags, from the difference of a long and a short fit."""
    if device == "cuda" and not torch.cuda.is_available():
        print("\nThe part 'gpu' needs a CUDA device.")
        return
    X = np.random.default_rng(0).standard_normal((n_rows, 768), dtype=np.float32)
    Y = (X[:, :100] > 1).astype(np.float32)
    rows = {}
    for batch_size in (256, 4096):
        for loop in (our_loop, plain_loop):
            short, long = (best_time(partial(loop, X, Y, batch_size, device, n), 2) for n in (1, 21))
            epoch = (long - short) / 20
            rows[batch_size, loop.__name__] = {"per epoch": epoch, "once per fit": short - epoch}
    show(f"Seconds on {device}", pd.DataFrame(rows).T.rename_axis(["batch", "loop"]))
