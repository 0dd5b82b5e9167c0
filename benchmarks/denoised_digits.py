"""Wrong classes in scikit-learn's digits: finding them, and learning despite them, beside cleanlab."""

import warnings

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict, train_test_split

from sklearn_noisyml import DenoisedClassifierCV, NoisyLabelTransformer

from ._cells import run_cells, summary
from ._common import show
from ._peers import logistic

MATRICES = {
    "20% even": np.where(np.eye(10), 0.8, 0.2 / 9),
    "20% pairwise": 0.8 * np.eye(10) + 0.2 * np.roll(np.eye(10), 1, axis=1),
}
MODELS = ["ours", "ours around cleanlab's classifier", "cleanlab"]


def run(noise: str, model: str, seed: int) -> dict[str, float]:
    from cleanlab.classification import CleanLearning
    from cleanlab.rank import get_label_quality_scores

    X, y = load_digits(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X / 16, y, stratify=y, random_state=seed)
    noisy = NoisyLabelTransformer(transition_matrix=MATRICES[noise], random_state=1000 + seed).fit_transform(
        y
    )
    linear = None
    if model != "ours":
        search = GridSearchCV(logistic(1), {"C": [0.03, 0.1, 0.3, 1, 3]}, scoring="neg_log_loss", cv=3)
        linear = search.fit(X, noisy).best_estimator_
    if model == "cleanlab":
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        proba = cross_val_predict(linear, X, noisy, cv=folds, method="predict_proba")
        fitted = CleanLearning(linear, seed=seed, find_label_issues_kwargs={"n_jobs": 1})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "When X and pred_probs")
            fitted.fit(X, noisy, pred_probs=proba)
        doubts = [
            1 - get_label_quality_scores(noisy, proba, method=m)
            for m in ("self_confidence", "normalized_margin")
        ]
        matrix = fitted.noise_matrix.T
    else:
        fitted = DenoisedClassifierCV(linear, random_state=seed).fit(X, noisy)
        doubts, matrix = [fitted.label_error_proba_], fitted.transition_matrix_
    return {
        "finding": max(average_precision_score(noisy != y, doubt) for doubt in doubts),
        "accuracy": fitted.score(X_test, y_test),
        "matrix": np.abs(matrix - MATRICES[noise]).sum(axis=1).mean() / 2,
    }


def main() -> None:
    cells = [
        {"noise": noise, "model": model, "seed": seed}
        for noise in MATRICES
        for model in MODELS
        for seed in range(5)
    ]
    results = run_cells("denoised_digits", cells, run)
    for title, value in [
        ("Average precision of finding the wrong labels (cleanlab: the better of two scores)", "finding"),
        ("Accuracy on clean test labels", "accuracy"),
        ("Error of the transition matrix: the mean total variation of a row", "matrix"),
    ]:
        show(title, summary(results, value, ["model"], "noise"))


if __name__ == "__main__":
    main()
