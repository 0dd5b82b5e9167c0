"""Fit any classifier to a belief."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._core import _priors as priors
from .._random import make_rng
from .._target import Kind
from ._fitter import Fitter
from ._metadata import declares_weights
from ._nesting import check_classifier, last_step, settings, tags_of
from ._scorer import Scorer


@dataclass(frozen=True)
class Trainer(Fitter):
    """A classifier, and the kind of labels that it is to learn."""

    _: KW_ONLY
    kind: Kind
    classes: np.ndarray
    # Whether doubt may be spelled as one weighted row per answer. Otherwise a row gets its likeliest.
    soft: bool = False

    def fit(self, belief: np.ndarray, rows: np.ndarray, seed: int) -> Scorer:
        """Fit copies of the estimator on `rows`: one for all columns if it can take them, else one each.

        `belief` holds probabilities, and NaN for an unknown tag.
        """
        tags, rng = tags_of(self.estimator), make_rng(seed)
        last = last_step(self.estimator)[1]
        check_classifier(self.estimator)
        abilities, Y = tags_of(last).classifier_tags, belief[rows]
        if tags.input_tags.pairwise and np.isnan(Y).any():
            raise ValueError("Unknown (NaN) labels do not work with a precomputed kernel. Pass the features.")
        kernel_rows = rows if tags.input_tags.pairwise else None
        answers = _likeliest(Y, self.kind)
        constant = np.where((answers == 1).any(axis=0), np.inf, -np.inf)
        varied = np.flatnonzero((answers == 1).any(axis=0) & (answers == 0).any(axis=0))
        takes_matrix = tags_of(last).target_tags.multi_output or (abilities and abilities.multi_label)
        takes_classes = Y.shape[1] <= 2 or not abilities or abilities.multi_class

        if self.kind != "multilabel" and takes_classes:
            fits = [self._fit_classes(Y, rows, self.classes, rng)] if len(varied) else []
        elif getattr(last, "_takes_unknown_labels", False) and (Y.shape[1] > 1 or np.isnan(Y).any()):
            fits = [(self.fit_copy(rows, answers, self.weight[rows], rng), np.arange(Y.shape[1]))]
        elif takes_matrix and len(varied) > 1 and not np.isnan(Y).any():
            fits = [(self.fit_copy(rows, answers[:, varied].astype(int), self.weight[rows], rng), varied)]
        else:
            fits = [(self._fit_column(Y[:, j], answers[:, j], rows, rng), np.array([j])) for j in varied]
        return Scorer([fit[0] for fit in fits], [fit[1] for fit in fits], constant, self.kind, kernel_rows)

    def _fit_column(self, belief: np.ndarray, answers: np.ndarray, rows: np.ndarray, rng: Any) -> Any:
        known = ~np.isnan(belief)
        if not tags_of(last_step(self.estimator)[1]).target_tags.single_output:
            return self.fit_copy(rows[known], answers[known, None].astype(int), self.weight[rows[known]], rng)
        column = belief if self.kind == "multilabel" else answers
        return self._fit_classes(column[known, None], rows[known], np.arange(2), rng)[0]

    def _fit_classes(
        self, belief: np.ndarray, rows: np.ndarray, classes: np.ndarray, rng: np.random.Generator
    ) -> tuple[Any, np.ndarray]:
        """A model of a vector of classes, and the columns that it knows."""
        proba = np.hstack([1 - belief, belief]) if belief.shape[1] == 1 else belief
        if self.soft and _rows_may_be_split(self.estimator):
            proba = proba * (proba >= np.minimum(priors.NEGLIGIBLE_ANSWER, proba.max(axis=1, keepdims=True)))
            position, codes = np.nonzero(proba)
            rows, weight = (
                rows[position],
                (self.weight[rows] / proba.sum(axis=1))[position] * proba[position, codes],
            )
        else:
            codes, weight = _first_best(proba), self.weight[rows]
        seen, compact = np.unique(codes, return_inverse=True)
        try:
            model = self.fit_copy(rows, classes[codes], weight, rng, compact)
            seen = seen[np.argsort(classes[seen])]  # an ordinal scale's classes need not be sorted
        except ValueError as error:
            if classes[seen].tolist() == list(range(len(seen))):
                raise
            try:  # XGBoost takes no other classes than 0, 1, 2, ...
                model = self.fit_copy(rows, compact, weight, rng, compact)
            except ValueError:
                raise error from None
        return model, seen if belief.shape[1] > 1 else np.array([0])


def _first_best(proba: np.ndarray) -> np.ndarray:
    """The likeliest columns. A tie goes to the first, and rounding does not break it."""
    return (proba >= proba.max(axis=1, keepdims=True) - 1e-10).argmax(axis=1)


def _likeliest(belief: np.ndarray, kind: Kind) -> np.ndarray:
    """The belief as 0 and 1, with NaN kept."""
    if kind == "multiclass":
        return (_first_best(belief)[:, None] == np.arange(belief.shape[1])).astype(np.float32)
    return np.where(np.isnan(belief), np.nan, belief > 0.5 + 1e-10).astype(np.float32)


def _rows_may_be_split(estimator: Any) -> bool:
    """Whether a row may stand once per answer. That would mislead inner folds and counts of the classes."""
    balances = any(isinstance(value, str) for value in settings(estimator, "class_weight").values())
    holds_out = settings(estimator, "cv") or True in settings(estimator, "oob_score").values()
    return declares_weights(estimator) and not (
        balances or holds_out or tags_of(estimator).input_tags.pairwise
    )
