"""Users' own classifiers inside DenoisedClassifierCV, beside cleanlab around the same ones."""

import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from sklearn_noisyml import DenoisedClassifierCV, LabelDenoiser, NoisyLabelTransformer

from ._cells import run_cells, summary
from ._common import show
from ._peers import clean_learning

ESTIMATORS = {
    "logistic regression": LogisticRegression(C=10, max_iter=500),
    "1-NN": KNeighborsClassifier(1),
    "tree": DecisionTreeClassifier(random_state=0),
    "forest of 60": RandomForestClassifier(60, random_state=0),
    "boosting, 25 rounds": HistGradientBoostingClassifier(max_iter=25, random_state=0),
}
MATRICES = {
    "even": np.where(np.eye(10), 0.7, 0.3 / 9),
    "next class": 0.7 * np.eye(10) + 0.3 * np.roll(np.eye(10), 1, axis=1),
}
OTHER_SETS = {
    "wine": partial(datasets.load_wine, return_X_y=True),
    "breast cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "overlapping": partial(
        datasets.make_classification, 1500, n_informative=5, n_classes=3, flip_y=0, random_state=0
    ),
    "moons": partial(datasets.make_moons, 1000, noise=0.3, random_state=0),
}


def digits_cell(noise, estimator, seed):
    X, y = datasets.load_digits(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X / 16, y, test_size=0.3, stratify=y, random_state=seed)
    models = {
        "alone": clone(ESTIMATORS[estimator]),
        "ours": DenoisedClassifierCV(ESTIMATORS[estimator], random_state=seed),
    }
    if noise in MATRICES:
        y = NoisyLabelTransformer(transition_matrix=MATRICES[noise], random_state=1000 + seed).fit_transform(
            y
        )
        models["cleanlab"] = clean_learning(ESTIMATORS[estimator], seed)
    return {name: model.fit(X, y).score(X_test, y_test) for name, model in models.items()}


def digits():
    cells = [
        {"noise": noise, "estimator": estimator, "seed": seed}
        for seed in range(5)
        for noise in [*MATRICES, "clean"]
        for estimator in ESTIMATORS
    ]
    results = run_cells("labels_digits", cells, digits_cell)
    results = results.melt(list(cells[0]), var_name="model", value_name="accuracy").dropna()
    show("Test accuracy on digits, 30% wrong", summary(results, "accuracy", ["noise", "estimator"], "model"))
    show("Mean", results.pivot_table("accuracy", "noise", "model", sort=False))


def clean_cell(data, estimator, seed):
    X, y = OTHER_SETS[data]()
    X, X_test, y, y_test = train_test_split(scale(X), y, test_size=0.5, stratify=y, random_state=seed)
    alone, ours = clone(ESTIMATORS[estimator]), DenoisedClassifierCV(ESTIMATORS[estimator], random_state=seed)
    return {"gain": ours.fit(X, y).score(X_test, y_test) - alone.fit(X, y).score(X_test, y_test)}


def clean():
    cells = [{"data": d, "estimator": e, "seed": s} for d in OTHER_SETS for e in ESTIMATORS for s in range(3)]
    results = run_cells("labels_clean", cells, clean_cell)
    show("Clean labels: our test accuracy less the estimator's own", summary(results, "gain", ["estimator"]))


def seconds(run):
    """Processor time, which other work on the machine distorts less than wall time."""
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        run()
    return time.process_time() - start


def cost():
    cases = {
        "forest, 3,000 × 50": (RandomForestClassifier(random_state=0), 3000, 50),
        "boosting, 10,000 × 30": (HistGradientBoostingClassifier(max_iter=40, random_state=0), 10_000, 30),
        "MLP, 2,000 × 100": (MLPClassifier(random_state=0), 2000, 100),
        "logistic regression, 60,000 × 300": (LogisticRegression(tol=1e-6), 60_000, 300),
    }
    rows = {}
    for name, (estimator, n_rows, n_features) in cases.items():
        X, y = datasets.make_classification(
            n_rows, n_features, n_informative=20, n_classes=5, flip_y=0.25, random_state=0
        )
        models = [
            clone(estimator),
            clean_learning(estimator, 0),
            DenoisedClassifierCV(estimator, random_state=0),
        ]
        alone, peer, ours = (seconds(partial(model.fit, X, y)) for model in models)
        rows[name] = {"alone": alone, "cleanlab": peer, "ours": ours, "ratio": ours / peer}
    show("Seconds per fit on one thread, with 5 folds", pd.DataFrame(rows).T)


def ready_made():
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    rows, rng = {}, np.random.default_rng(0)
    for n_rows, n_classes in [(1_000_000, 10), (10_000, 1000), (40_000, 1000)]:
        truth = rng.integers(n_classes, size=n_rows)
        logits = rng.normal(size=(n_rows, n_classes))
        logits[np.arange(n_rows), truth] += 3
        proba, y = softmax(logits, axis=1), np.where(rng.random(n_rows) < 0.2, rng.permutation(truth), truth)
        model = LabelDenoiser()
        # In turn, as whoever runs first pays for memory that the process has not touched yet.
        runs = {
            "ours": partial(model.fit, y, proba),
            "cleanlab": partial(find_label_issues, y, proba, n_jobs=1),
        }
        row = (
            pd.DataFrame([{name: seconds(run) for name, run in runs.items()} for _ in range(3)])
            .min()
            .to_dict()
        )
        tracemalloc.start()
        LabelDenoiser().fit(y, proba)
        row["our peak MB"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        row["our AP"] = average_precision_score(y != truth, model.label_error_proba_)
        row["cleanlab's AP"] = average_precision_score(y != truth, -get_label_quality_scores(y, proba))
        rows[f"{n_rows:,} × {n_classes:,}"] = row
    show(
        "Seconds of LabelDenoiser and of find_label_issues, on simulated probabilities", pd.DataFrame(rows).T
    )
