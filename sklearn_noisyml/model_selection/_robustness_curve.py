"""Scores against the rate of added label noise."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.model_selection import KFold, validation_curve

from .._random import RandomState, draw_seed, make_rng
from ..meta._noisy_label import NoisyLabelClassifier
from ..noise import NoisyLabelTransformer
from ..noise._rates import per_label


def robustness_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    noise_rates: Any = (0.0, 0.1, 0.2, 0.3),
    groups: Any = None,
    cv: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    random_state: RandomState = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Cross-validate a classifier while more and more of its training labels are corrupted.

    Only the labels that the classifier is fitted on are corrupted. The training and the test scores are both
    computed against the unchanged `y`.

    Parameters
    ----------
    estimator : classifier
        The classifier to evaluate. It is cloned for each fit.
    X : array-like of shape (n_samples, n_features)
        The features.
    y : array-like of shape (n_samples,) or (n_samples, n_labels)
        A vector of classes, or a 0/1 matrix.
    noise_rates : array-like of shape (n_rates,), default=(0, 0.1, 0.2, 0.3)
        The shares of labels to corrupt, with :class:`~sklearn_noisyml.NoisyLabelTransformer`. A label that is
        corrupted at one rate is also corrupted at every higher rate.
    groups : array-like of shape (n_samples,), default=None
        The group of each row, for a splitter such as :class:`~sklearn.model_selection.GroupKFold`.
    cv : int, splitter or iterable, default=None
        As in :func:`~sklearn.model_selection.validation_curve`.
    scoring : str or callable, default=None
        The score to compute. None uses the estimator's ``score`` method.
    n_jobs : int, default=None
        How many fits run at once.
    verbose : int, default=0
        How much joblib reports.
    random_state : int, RandomState instance or None, default=None
        Seeds the noise. To compare estimators on the same wrong labels, pass the same integer for each.

    Returns
    -------
    train_scores, test_scores : ndarray of shape (n_rates, n_folds)
        The scores on the training folds and on the test folds.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_noisyml.model_selection import robustness_curve
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> X, y = load_iris(return_X_y=True)
    >>> train, test = robustness_curve(tree, X, y, noise_rates=[0, 0.4], random_state=0)
    >>> test.mean(axis=1).round(1)
    array([1. , 0.5])
    """
    if np.ndim(noise_rates) != 1 or len(noise_rates) == 0:
        raise ValueError(
            f"noise_rates must be a sequence of rates, such as [0, 0.1, 0.2]; got {noise_rates!r}."
        )
    y = y.toarray() if sparse.issparse(y) else y
    if np.ndim(y) == 2 and (cv is None or isinstance(cv, Integral)):
        cv = KFold(cv or 5)  # scikit-learn's choice too, but it refuses unknown labels on the way there
    noise = NoisyLabelTransformer(random_state=draw_seed(make_rng(random_state)))
    is_routed = groups is not None and get_config()["enable_metadata_routing"]
    grouping = {"params": {"groups": groups}} if is_routed else {"groups": groups}
    return validation_curve(
        NoisyLabelClassifier(estimator, noise),
        X,
        y,
        param_name="noise__noise_rate",
        param_range=per_label(noise_rates, "noise_rates", len(noise_rates)),
        **grouping,
        cv=cv,
        scoring=scoring,
        n_jobs=n_jobs,
        verbose=verbose,
        error_score="raise",
    )
