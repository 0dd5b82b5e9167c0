"""The experiment of Kumar, Manwani and Sastry (2020), and what its outcome hangs on.

The paper leaves these open; we standardise dense features, give the convolutions a width of 3 without
padding or pooling, and take the loss in use as the validation error.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import f1_score, jaccard_score
from torch import nn

from sklearn_noisyml import RobustMultiLabelNet

from ._cells import run_cells, summary
from ._common import RESULTS, show
from ._multilabel import DENSE_SETS, NOISE, SETS, corrupt, load

LOSSES = ["mae", "mse", "bce"]
CONDITIONS = ["clean", "10% flipped", "20% flipped", "30% flipped"]
METRICS = ["F1-macro", "F1-micro", "Jaccard"]
# One change to the recipe each, for the losses that it concerns.
CHANGES: dict[str, tuple[list[str], dict[str, Any]]] = {
    "constant rate": (["mae", "bce"], {"learning_rate": "constant"}),
    "constant rate, last epoch": (["mae", "bce"], {"learning_rate": "constant", "early_stopping": False}),
    "warm-up": (["mae"], {"warm_up": 20}),
}


def yeast_network() -> nn.Module:
    return nn.Sequential(
        nn.Unflatten(1, (1, 103)),
        *(layer for sizes in ((1, 8), (8, 16), (16, 32)) for layer in (nn.Conv1d(*sizes, 3), nn.ReLU())),
        nn.Flatten(),
        nn.Linear(32 * 97, 16),
        nn.BatchNorm1d(16),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(16, 14),
    )


RECIPE = {
    "warm_up": 0,
    "input_dropout": 0.0,
    "dropout": 0.5,
    "batch_norm": True,
    "solver": "rmsprop",
    "learning_rate": "adaptive",
    "learning_rate_init": 0.001,
    "alpha": 0.0,
    "batch_size": 64,
    "validation_fraction": 0.25,
    "average": False,
}
NETWORKS: dict[str, dict[str, Any]] = {
    "emotions": {"hidden_layer_sizes": (64, 16)},
    "scene": {"hidden_layer_sizes": (64, 32)},
    # This net is slow. After 60 epochs without progress its rate has been at the floor for 40.
    "yeast": {"module": yeast_network, "n_iter_no_change": 60},
    "tmc2007-500": {
        "hidden_layer_sizes": (1024, 512, 256, 32),
        "dropout": 0.0,
        "solver": "adam",
        "learning_rate": "constant",
        "batch_size": 1024,
    },
}


def run(data: str, condition: str, loss: str, change: str, epochs: int, seed: int) -> dict[str, float]:
    X, Y, X_test, Y_test = load(data)
    settings = (
        {"n_iter_no_change": epochs}
        | RECIPE
        | NETWORKS[data]
        | (CHANGES[change][1] if change in CHANGES else {})
    )
    net = RobustMultiLabelNet(loss, max_iter=epochs, random_state=seed, **settings)
    predicted = net.fit(X, corrupt(Y, condition, seed)).predict(X_test)
    return {
        "F1-macro": f1_score(Y_test, predicted, average="macro", zero_division=0),
        "F1-micro": f1_score(Y_test, predicted, average="micro", zero_division=0),
        "Jaccard": jaccard_score(Y_test, predicted, average="samples", zero_division=0),
        "labels never predicted": int((predicted.sum(axis=0) == 0).sum()),
    }


def cells(quick: bool) -> Iterator[dict[str, Any]]:
    plan = [(data, CONDITIONS, LOSSES, "none") for data in (DENSE_SETS if quick else SETS)]
    if not quick:
        ends = [CONDITIONS[0], CONDITIONS[-1]]
        plan += [
            (data, ends, losses, name) for data in DENSE_SETS[:2] for name, (losses, _) in CHANGES.items()
        ]
    for data, conditions, losses, change in plan:
        runs, epochs = (1, 40) if quick else (5, 500) if data in DENSE_SETS else (2, 20)
        for seed in range(runs):
            for condition in conditions:
                for loss in losses:
                    yield {
                        "data": data,
                        "condition": condition,
                        "loss": loss,
                        "change": change,
                        "epochs": epochs,
                        "seed": seed,
                    }


def plot(results: pd.DataFrame) -> Figure:
    names = results["data"].unique()
    figure = Figure(figsize=(3 * len(names), 7.5), layout="constrained")
    axes = figure.subplots(len(METRICS), len(names), sharex=True)
    results = results.assign(percent=[round(100 * NOISE[name][0]) for name in results["condition"]])
    for row, metric in zip(axes, METRICS, strict=True):
        for ax, name in zip(row, names, strict=True):
            for loss, marker in zip(LOSSES, "os^", strict=True):
                scores = results[(results["data"] == name) & (results["loss"] == loss)].groupby("percent")[
                    metric
                ]
                mean = scores.mean()
                ax.errorbar(
                    mean.index, mean, scores.std().fillna(0), marker=marker, capsize=3, label=loss.upper()
                )
        row[0].set_ylabel(metric)
    for top, bottom, name in zip(axes[0], axes[-1], names, strict=True):
        top.set_title(name)
        bottom.set(xlabel="training labels flipped (%)", xticks=[0, 10, 20, 30])
    axes[0, 0].legend()
    return figure


def claims(results: pd.DataFrame) -> pd.DataFrame:
    """Differences in micro-F1, paired by seed. Positive ones favour MAE."""
    f1 = results.pivot_table("F1-micro", ["data", "seed"], ["condition", "loss"], sort=False)
    clean, noisy = f1[CONDITIONS[0]], f1[CONDITIONS[-1]]
    drop = clean - noisy
    differences = {
        "clean: MAE - BCE": clean["mae"] - clean["bce"],
        "30%: MAE - BCE": noisy["mae"] - noisy["bce"],
        "BCE's drop - MAE's": drop["bce"] - drop["mae"],
        "MSE's drop - MAE's": drop["mse"] - drop["mae"],
    }
    return summary(pd.concat(differences, names=["claim"]).rename("gap").reset_index(), "gap", ["claim"])


def paper(quick: bool = False) -> None:
    name = "net_paper_quick" if quick else "net_paper"
    results = run_cells(name, cells(quick), run)
    unchanged = results[results["change"] == "none"]
    if not quick:
        print("5 runs of 500 epochs; yeast stops after 60 without progress; tmc2007-500 has 2 runs of 20.")
    for metric in [*METRICS, "labels never predicted"]:
        show(metric, summary(unchanged, metric, ["condition", "loss"]))
    show("The claims: level with BCE on clean labels, and the least drop at 30%", claims(unchanged))
    if not quick:
        changed = results[results["data"].isin(DENSE_SETS[:2]) & results["condition"].isin(CONDITIONS[::3])]
        show(
            "F1-micro with one change to the recipe",
            summary(changed, "F1-micro", ["change", "condition", "loss"]),
        )
    plot(unchanged).savefig(RESULTS / f"{name}.png", dpi=80)
    print(f"\nThe plot is {RESULTS / name}.png")


def paper_quick() -> None:
    """One run of 40 epochs, without tmc2007-500."""
    paper(quick=True)
