"""DenoisedClassifierCV(threshold="f1") beside tuned peers: predictions, rates, and finding wrong tags."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import scale

from sklearn_noisyml import DenoisedClassifierCV

from ._cells import run_cells, summary
from ._common import show
from ._multilabel import DENSE_SETS, NOISE, RARE, Split, corrupt, load
from ._peers import scores, tuned_peers

BINS = [0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 1.000001]


def run_ours(data: str, condition: str, seed: int) -> dict[str, Any]:
    X, Y, X_test, Y_test = load(data)
    noisy = corrupt(Y, condition, seed)
    model = DenoisedClassifierCV(threshold="f1", random_state=seed).fit(X, noisy)
    decision, doubt, wrong = (
        model.decision_function(X_test),
        model.label_error_proba_.ravel(),
        (noisy != Y).ravel(),
    )
    return {
        "f1": f1_score(Y_test, decision > 0, average="micro"),
        "precision": average_precision_score(Y_test, decision, average="micro"),
        "finding": average_precision_score(wrong, doubt) if wrong.any() else None,
        "fp": model.false_positive_rate_.mean(),
        "fn": model.false_negative_rate_.mean(),
        "bins": [np.histogram(doubt, BINS, weights=w)[0].tolist() for w in (None, doubt, wrong * 1.0)],
    }


def cleanlab_doubt(linear: Any, X: Any, noisy: np.ndarray, seed: int) -> np.ndarray:
    from cleanlab.multilabel_classification.rank import get_label_quality_scores_per_class

    proba = cross_val_predict(
        linear, X, noisy, cv=KFold(5, shuffle=True, random_state=seed), method="predict_proba"
    )
    return 1 - get_label_quality_scores_per_class([np.flatnonzero(row).tolist() for row in noisy], proba)


def run_peers(data: str, condition: str, seed: int) -> dict[str, Any]:
    X, Y, X_test, Y_test = load(data)
    noisy, peers = corrupt(Y, condition, seed), {}
    for name, model, threshold in tuned_peers(X, noisy, seed):
        decision = scores(clone(model).fit(X, noisy), X_test)
        peers[name] = {
            "tuned": f1_score(Y_test, decision >= threshold, average="micro"),
            "stock": f1_score(Y_test, decision > 0, average="micro"),
            "precision": average_precision_score(Y_test, decision, average="micro"),
        }
        if name == "logistic regression":
            linear = model
    if condition != "clean":
        doubt = cleanlab_doubt(linear, X, noisy, seed)
        peers["cleanlab"]["finding"] = average_precision_score((noisy != Y).ravel(), doubt.ravel())
    return {"peers": peers}


def peer_rows(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each peer. Its F1 is with the tuned or the stock threshold, whichever does better on test."""
    rows = pd.DataFrame(
        {"data": cell.data, "condition": cell.condition, "model": name, **values}
        for cell in results.itertuples()
        for name, values in cell.peers.items()
    )
    means = rows.groupby(["data", "condition", "model"])[["tuned", "stock"]].transform("mean")
    return rows.assign(f1=rows["tuned"].where(means["tuned"] > means["stock"], rows["stock"]))


def reliability(results: pd.DataFrame) -> pd.DataFrame:
    tables = {}
    for data, group in results[results["condition"] != "clean"].groupby("data", sort=False):
        count, said, wrong = np.sum(group["bins"].tolist(), axis=0)
        tables[data] = pd.DataFrame(
            {"said": said / count, "wrong": wrong / count}, index=np.round(BINS[1:], 2)
        )
    return pd.concat(tables, axis=1).rename_axis("up to")


def flips(sets: list[str] = DENSE_SETS, name: str = "labels_flips") -> None:
    cells = [
        {"data": data, "condition": condition, "seed": seed}
        for data in sets
        for seed in range(5 if data in DENSE_SETS else 1)
        for condition in (["clean", "20% flipped", *["30% flipped"] * (data in DENSE_SETS), "half missing"])
    ]
    ours = run_cells(name, cells, run_ours).assign(model="ours")
    results = pd.concat([ours, peer_rows(run_cells(f"{name}_peers", cells, run_peers))])
    results = results.sort_values("condition", key=lambda names: names.map(list(NOISE).index), kind="stable")
    print("5 seeds, or 1 on the sparse sets.")
    for title, value in [
        ("Micro-F1 on the clean test split", "f1"),
        ("Micro-averaged average precision on the clean test split", "precision"),
        ("Average precision of finding the wrong training entries", "finding"),
    ]:
        show(title, summary(results, value, ["condition", "model"]))
    show("Mean estimated false positive rate", summary(ours, "fp", ["condition"]))
    show("Mean estimated false negative rate", summary(ours, "fn", ["condition"]))
    show("label_error_proba_ against the share that is wrong, over all noisy conditions", reliability(ours))


def sparse_flips() -> None:
    flips(["tmc2007-500", RARE], "labels_sparse_flips")


def simulate_rare_tags(seed: int, n_rows: int = 330) -> Split:
    """Twenty tags that follow 60 correlated features, on one item in six down to one in a hundred."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2 * n_rows, 12)) @ rng.normal(size=(12, 60)) / 3 + rng.normal(size=(2 * n_rows, 60))
    merit = scale(X @ rng.normal(size=(60, 20))) + 0.7 * rng.normal(size=(2 * n_rows, 20))
    Y = (rankdata(-merit, axis=0) <= 2 * n_rows / np.linspace(6, 100, 20)).astype(int)
    return Split(X[:n_rows], Y[:n_rows], X[n_rows:], Y[n_rows:])


def run_rare(seed: int) -> dict[str, float]:
    X, Y, X_test, Y_test = simulate_rare_tags(seed)
    noisy = corrupt(Y, "20% flipped", seed)
    model = DenoisedClassifierCV(threshold="f1", random_state=seed).fit(X, noisy)
    told = clone(model).set_params(noise={"noise_rate": 0.2}).fit(X, noisy)
    return {
        "rate": model.false_positive_rate_.mean(),
        "f1": f1_score(Y_test, model.predict(X_test), average="micro"),
        "f1, told the rate": f1_score(Y_test, told.predict(X_test), average="micro"),
    }


def rare_flips() -> None:
    """Flips that outnumber the true tags, on seeds that were not seen while the priors were set."""
    results = run_cells("labels_rare_flips", [{"seed": seed} for seed in range(100, 120)], run_rare)
    results["ratio"] = results["f1"] / results["f1, told the rate"]
    show("Rare tags with 20% flips", results.drop(columns="seed").agg(["mean", "min", "max"]))
