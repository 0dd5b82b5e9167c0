"""What the review is measured against. The peers get the features that the project has made."""

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

REFIT_EVERY = 50  # answers
_FOLDS = KFold(5, shuffle=True, random_state=0)
_STRENGTHS = [0.1, 1, 10, 100]  # of a logistic regression's inverse penalty


def _held_out(model: LogisticRegression, X: np.ndarray, y: np.ndarray, n_classes: int) -> np.ndarray:
    proba = np.full((len(y), n_classes), 1e-6)
    for train, test in _FOLDS.split(X):
        fitted = clone(model).fit(X[train], y[train])
        proba[np.ix_(test, fitted.classes_)] = fitted.predict_proba(X[test])
    return proba / proba.sum(axis=1, keepdims=True)


def cleanlab_orders(
    X: np.ndarray, given: np.ndarray, answers: np.ndarray, n_refitted: int
) -> dict[str, np.ndarray]:
    """The rows by cleanlab's label quality, from one fit, and with the answers put in after every 50.

    The labels are positions in the classes. The penalty is the one with the best held-out likelihood.
    """
    from cleanlab.rank import get_label_quality_scores

    n_classes = max(given.max(), answers.max()) + 1
    models = [LogisticRegression(C=strength, tol=1e-3, max_iter=300) for strength in _STRENGTHS]
    probas = [_held_out(model, X, given, n_classes) for model in models]
    best = np.argmax([np.log(proba[np.arange(len(given)), given]).mean() for proba in probas])
    fixed = np.argsort(get_label_quality_scores(given, probas[best]), kind="stable")

    refitted = fixed.copy()
    labels = given.copy()
    for n_asked in range(REFIT_EVERY, min(n_refitted, len(given)), REFIT_EVERY):
        asked, rest = refitted[:n_asked], refitted[n_asked:]
        labels[asked] = answers[asked]
        quality = get_label_quality_scores(labels, _held_out(models[best], X, labels, n_classes))
        refitted[n_asked:] = rest[np.argsort(quality[rest], kind="stable")]
    return {"cleanlab, fixed": fixed, "cleanlab, refitted": refitted}


def by_margin(
    X: np.ndarray, has_label: np.ndarray, truth: np.ndarray, n_answers: int, strength: float
) -> float:
    """The accuracy on the other rows of a logistic regression that asks, ten at a time, where it is torn."""
    is_known = has_label.copy()
    while True:
        model = LogisticRegression(C=strength, max_iter=300).fit(X[is_known], truth[is_known])
        if is_known.sum() >= has_label.sum() + n_answers:
            return model.score(X[~is_known], truth[~is_known])
        second, first = np.sort(model.predict_proba(X), axis=1)[:, -2:].T
        is_known[np.argsort(np.where(is_known, np.inf, first - second))[:10]] = True
