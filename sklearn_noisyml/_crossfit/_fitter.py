"""Fit copies of any estimator on some of the rows, with their weights."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from .._rows import distinct_rows
from .._sklearn import _check_method_params, _safe_indexing
from ._metadata import Params, takes_weights, weighted
from ._nesting import seeded, tags_of


@dataclass(frozen=True)
class Fitter:
    """An estimator with all that it is fitted on, apart from the target."""

    estimator: Any
    X: Any
    weight: np.ndarray
    params: Params = field(default_factory=dict)
    # Whether to merge equal rows, which makes a fit the same in any order. It misleads whatever counts rows.
    merge: bool = False

    def fit_copy(
        self, rows: np.ndarray, y: np.ndarray, weight: np.ndarray, rng: np.random.Generator, codes: Any = None
    ) -> Any:
        """A fitted copy. `y` and `weight` are those of `rows`. `codes` are `y` as numbers if it is not."""
        if isinstance(self.estimator, FrozenEstimator):
            return self.estimator
        X = self.X
        if tags_of(self.estimator).input_tags.pairwise:
            X = _safe_indexing(X, rows, axis=1)
        if self.merge:
            kept, weight = distinct_rows(
                X[rows], (y if codes is None else codes).reshape(len(y), -1), weight=weight
            )
            rows, y = rows[kept], y[kept]
        is_weighted = (weight != 1).any()
        if is_weighted and not takes_weights(self.estimator):
            repeats, is_weighted = self._as_repeats(weight), False
            rows, y = np.repeat(rows, repeats), np.repeat(y, repeats, axis=0)
        model, params = seeded(self.estimator, rng), _check_method_params(X, self.params, rows)
        with weighted(model, weight if is_weighted else None, params) as params:
            model.fit(_safe_indexing(X, rows), y, **params)
        return model

    def _as_repeats(self, weight: np.ndarray) -> np.ndarray:
        if not np.allclose(weight, weight.round()):
            raise ValueError(
                f"{type(self.estimator).__name__} takes no sample_weight, so the weights must be whole "
                "numbers, by which the items are repeated. Round them, or use another estimator."
            )
        return weight.round().astype(int)
