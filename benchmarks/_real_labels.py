"""One label per item on all the real sets with features or text, around a logistic regression."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, cross_val_predict

from sklearn_noisyml import DenoisedClassifierCV, LabelDenoiser
from sklearn_noisyml.inspection import share_wrong

from ._cells import run_cells
from ._common import data_dir, show
from ._labels_real import N_DRAWS, draw, tuned
from ._peers import clean_learning
from ._real import WITH_FEATURES, load_labels, text_sets


def label_sets() -> list[str]:
    return WITH_FEATURES + text_sets()


@cache
def held_out(name: str, is_clean: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and the held-out probabilities of the tuned regression, with a column for every class."""
    X, noisy, truth, *_ = load_labels(name)
    y, folds = truth if is_clean else noisy, KFold(5, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # a class may have fewer items than there are folds
        return y, cross_val_predict(tuned(X, y), X, y, cv=folds, method="predict_proba")


def score_denoiser(name: str) -> dict[str, float]:
    """What `LabelDenoiser` does to the share of wrong labels: to the given labels, and to the true ones."""
    truth, scores = load_labels(name)[2], {}
    for key, is_clean in {"change": False, "change to clean labels": True}.items():
        y, proba = held_out(name, is_clean)
        with warnings.catch_warnings(action="ignore"):
            model = LabelDenoiser().fit(y, proba)
        scores[key] = np.mean(model.labels_ != truth) - np.mean(y != truth)
        if not is_clean:
            scores["AP"] = average_precision_score(y != truth, model.label_error_proba_)
    return scores


def labels_cell(name: str, seed: int | None) -> dict[str, float]:
    """`seed` draws the gold, and None is for no gold. The peers get the gold in place of those labels."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    X, noisy, truth, X_test, y_test = load_labels(name)
    checked, wrong = draw(len(X), seed or 0) & (seed is not None), noisy != truth
    y = np.where(checked, truth, noisy)
    with warnings.catch_warnings(action="ignore"):
        linear, (seen, code) = tuned(X, y), np.unique(y, return_inverse=True)
        model = DenoisedClassifierCV(linear, random_state=0).fit(
            X, noisy, gold=np.where(checked, truth, np.nan)
        )
        proba = cross_val_predict(
            linear, X, y, cv=KFold(5, shuffle=True, random_state=0), method="predict_proba"
        )
        flagged = find_label_issues(code, proba, n_jobs=1) & ~checked
        models = {"ours": model, "alone": linear, "cleanlab": clean_learning(linear, 0)}
        if len(y_test):
            models["cleanlab"].fit(X, y)
    return {
        **{f"test, {name}": one.score(X_test, y_test) for name, one in models.items() if len(y_test)},
        "given": wrong.mean(),
        "left, overwritten": np.mean(y != truth),
        "left": np.mean(model.labels_ != truth),
        "left, cleanlab": np.mean(np.where(flagged, seen[proba.argmax(axis=1)], y) != truth),
        "AP": average_precision_score(wrong[~checked], model.label_error_proba_[~checked]),
        "AP, cleanlab": average_precision_score(
            wrong[~checked], -get_label_quality_scores(code, proba)[~checked]
        ),
        **share_wrong(model)._asdict(),
    }


def labels() -> None:
    cells = [{"name": name, "seed": seed} for name in label_sets() for seed in (None, *range(N_DRAWS))]
    results = run_cells("real_labels", cells, labels_cell)
    results["held"] = (results["low"] <= results["given"]) & ~(results["high"] < results["given"])
    for has_gold, part in results.groupby(results["seed"].notna()):
        table = part.drop(columns="seed").groupby("name", sort=False).mean()
        means = {
            "mean, features": table.loc[WITH_FEATURES].mean(),
            "mean, text": table.loc[text_sets()].mean(),
        }
        show("200 random gold" if has_gold else "No gold", pd.concat([table, pd.DataFrame(means).T]))


def scores() -> None:
    """Published held-out probabilities, with the suspects that people checked."""
    rows = {}
    for name in ("cifar10", "20news"):
        data = np.load(data_dir() / "scores" / f"{name}.npz")
        doubt = LabelDenoiser().fit(data["y"], data["proba"]).label_error_proba_[data["checked"]]
        rows[name] = {"checked": len(doubt), "confirmed": data["wrong"].sum(), "expected": doubt.sum()}
    show("Errors among the checked rows", pd.DataFrame(rows).T)
