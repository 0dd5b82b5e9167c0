"""Stock classifiers and cleanlab, each tuned on a held-out quarter of the noisy training labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_recall_curve
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

PENALTIES = [0.001, 0.01, 0.1, 1.0]


def clean_learning(estimator: Any, seed: int) -> Any:
    from cleanlab.classification import CleanLearning

    return CleanLearning(clone(estimator), seed=seed, find_label_issues_kwargs={"n_jobs": 1})


class CleanLearningPerLabel(OneVsRestClassifier):
    """cleanlab's `CleanLearning` around `estimator`, once for each label."""

    def fit(self, X: Any, Y: np.ndarray) -> "CleanLearningPerLabel":
        self.models_ = [clean_learning(self.estimator, 0).fit(X, y) for y in Y.T]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        return np.column_stack([model.clf.decision_function(X) for model in self.models_])


def logistic(C: float) -> LogisticRegression:
    return LogisticRegression(C=C, max_iter=500)


def scores(model: Any, X: Any) -> np.ndarray:
    """Scores that the model itself cuts at 0."""
    if hasattr(model, "decision_function"):
        return model.decision_function(X)
    proba = model.predict_proba(X)
    return (np.column_stack([part[:, -1] for part in proba]) if isinstance(proba, list) else proba) - 0.5


def tune(candidates: list[Any], X: Any, Y: np.ndarray, seed: int) -> tuple[Any, float]:
    """The candidate with the best held-out average precision, and its threshold of best held-out micro-F1."""
    X_fit, X_held, Y_fit, Y_held = train_test_split(X, Y, test_size=0.25, random_state=seed)
    held = [scores(clone(candidate).fit(X_fit, Y_fit), X_held).ravel() for candidate in candidates]
    best = int(np.argmax([average_precision_score(Y_held.ravel(), s) for s in held]))
    precision, recall, thresholds = precision_recall_curve(Y_held.ravel(), held[best])
    return candidates[best], thresholds[np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])]


def tuned_peers(X: Any, Y: np.ndarray, seed: int) -> Iterator[tuple[str, Any, float]]:
    """Each peer's name, its best settings and its threshold. Large sparse data gets the linear ones only."""
    linear, threshold = tune([OneVsRestClassifier(logistic(C)) for C in PENALTIES], X, Y, seed)
    yield "logistic regression", linear, threshold
    families = {"cleanlab": [CleanLearningPerLabel(linear.estimator)]}
    if not sparse.issparse(X):
        families |= {
            "MLP": [MLPClassifier(alpha=a, max_iter=100, random_state=seed) for a in (1, 10)],
            "random forest": [RandomForestClassifier(min_samples_leaf=n, random_state=seed) for n in (1, 8)],
            "SVC": [OneVsRestClassifier(SVC(C=C)) for C in (0.3, 1, 3)],
        }
    for name, candidates in families.items():
        yield name, *tune(candidates, X, Y, seed)
