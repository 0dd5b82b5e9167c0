"""What `DenoisedClassifierCV` and `LabelDenoiser` share: from held-out scores to the fitted attributes."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._crossfit import Folding, fit_smoother, make_folds
from .._result import HoldsResult, Result
from .._sklearn import StrOptions, _safe_indexing
from .._stored import Stored
from .._target import Labels, Target, read_labels
from ..noise._estimate import Estimate, estimate_noise
from ..noise._forms import Noise, known_noise
from ..votes import Votes

_MAX_ENTRIES = 100_000_000  # of a matrix of tags, each of which gets its own belief
_GOLD_FOLDS = 10
_MAX_GOLD_ROWS = 2000  # that a model of the gold alone learns from in each fold


class Denoiser(HoldsResult, Stored):
    """The base of the estimators that estimate the noise in one label per item."""

    noise: str | dict[str, Any]
    _parameter_constraints: dict = {
        "noise": [StrOptions({"auto", "symmetric", "asymmetric", "missing"}), dict]
    }

    def _read_labels(self, y: Any, gold: Any, table: Any, classes: Any = ()) -> tuple[Labels, Noise]:
        if sparse.issparse(y) and np.prod(y.shape, dtype=float) > _MAX_ENTRIES:
            raise ValueError(
                f"y has shape {y.shape}, and {type(self).__name__} holds a belief about every entry; the "
                f"limit is {_MAX_ENTRIES:,} entries. Take fewer tags or rows at a time, or train "
                "RobustMultiLabelNet, which keeps the tags sparse."
            )
        labels = read_labels(y, gold, table, classes)
        if isinstance(y, Votes) and len(y.codes.item) > y.answered.sum():
            warnings.warn(
                f"{type(self).__name__} uses only the majority of each item's votes. CrowdClassifier and "
                "Consensus use them all.",
                stacklevel=4,
            )
        kind, n_outputs = labels.given.kind, labels.given.matrix.shape[1]
        if isinstance(self.noise, dict):
            return labels, known_noise(self.noise, kind, n_outputs)
        if self.noise == "missing" and kind == "multiclass":
            raise ValueError(
                f"noise='missing' is for tags or two classes, but y holds {n_outputs} classes. Use 'auto'."
            )
        return labels, self.noise

    def _store_estimate(self, estimate: Estimate, labels: Labels, weight: np.ndarray) -> None:
        kind, given, proba = labels.given.kind, labels.given.answers, estimate.posterior
        self.classes_ = labels.given.classes
        self.false_positive_rate_, self.false_negative_rate_ = estimate.fp, estimate.fn
        self.transition_matrix_ = estimate.matrix
        if kind == "binary":
            proba = np.hstack([1 - proba, proba])
        is_tags = kind == "multilabel"
        self._result = Result(
            items=labels.items,
            classes=labels.names,
            is_tags=is_tags,
            proba=proba,
            gold=labels.gold,
            counted=weight > 0,
            given=given,
            has_features=True,
            suspicion=estimate.suspicion,
        )
        self.label_proba_ = proba
        self.labels_ = (proba > 0.5).astype(int) if is_tags else self.classes_[proba.argmax(axis=1)]
        self.label_error_proba_ = self._result.doubt if is_tags else self._result.doubt[:, 0]


def denoise(
    scores: np.ndarray, scorable: Target, features: Any, labels: Labels, weight: np.ndarray, noise: Noise
) -> Estimate:
    """Estimate the noise in the labels `scorable`, which are the given ones that have usable scores.

    `scores` has shape (n_sources, n_samples, n_outputs). `features` are the items as numbers, or None.
    """
    opinion = None if features is None else gold_alone(features, labels.gold_matrix, weight)
    opinions = [] if opinion is None else [opinion]
    estimate = estimate_noise(scores, scorable, weight, noise, gold=labels.gold, opinions=opinions)
    if scorable is not labels.given:  # where no fold could score a label, it stands
        unscored = np.isnan(scorable.matrix) & ~np.isnan(labels.overwritten.matrix)
        estimate.posterior[unscored] = labels.overwritten.matrix[unscored]
    return estimate


def gold_alone(X: Any, gold: np.ndarray, weight: np.ndarray) -> np.ndarray | None:
    """Every row's scores by a smoother of the gold; on the gold rows, by one that did not see them."""
    rows = np.flatnonzero(~np.isnan(gold).all(axis=1) & (weight > 0))
    if len(rows) < _GOLD_FOLDS:
        return None
    known = _safe_indexing(X, rows)
    fit = partial(fit_smoother, known, gold[rows], weight[rows], quick=True)
    order = np.random.default_rng(0).permutation(len(rows))
    folds = [
        (train[:_MAX_GOLD_ROWS], test)
        for train, test in make_folds(_GOLD_FOLDS, known, None, weight[rows], order)
    ]
    scores = fit(np.arange(len(rows)), 0).scores(X)
    scores[rows] = Folding(folds, seed=0).run(fit, known, "Gold")[1]
    return scores
