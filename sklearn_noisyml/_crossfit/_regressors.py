"""A user's regressor beside kernel smoothers, which also learn how far the numbers scatter."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._sklearn import _safe_indexing
from ._features import last_step_input, numbers
from ._fitter import Fitter
from ._nesting import tags_of
from ._scaling import Scaling, fit_scaling
from ._smoother import Smoother, fit_smoother

_MAX_ROWS = 4000  # that the smoothers learn from


@dataclass(frozen=True)
class Regressors:
    """The models of one fold. The smoothers see the numbers that the regressor's last step sees."""

    model: Any
    kernel_rows: np.ndarray | None  # the training rows, if X is a precomputed kernel
    scaling: Scaling | None
    smoothers: list[Smoother]
    n_smoothed: int

    def scores(self, X: Any) -> np.ndarray:
        """The regressor's prediction and then the smoothers', which are NaN where X holds no numbers."""
        own = self.model.predict(
            X if self.kernel_rows is None else _safe_indexing(X, self.kernel_rows, axis=1)
        )
        own = np.asarray(own, dtype=float).reshape(-1, 1)
        if not np.isfinite(own).all():
            raise ValueError(f"{type(self.model).__name__} predicts NaN or infinity. Check its settings.")
        if self.scaling is None:
            return np.hstack([own, np.full((len(own), self.n_smoothed), np.nan)])
        features = self.features(X)
        return np.hstack([own, *(smoother.scores(features) for smoother in self.smoothers)])

    def features(self, X: Any) -> Any:
        """The items as numbers on one scale, or None."""
        return self.scaling and self.scaling.transform(numbers(last_step_input(self.model, X)))


def fit_regressors(
    fitter: Fitter,
    target: np.ndarray,
    smoothed: list[np.ndarray],
    is_kept: np.ndarray,
    rows: np.ndarray,
    seed: int,
) -> Regressors:
    """Fit the regressor to `target`, and a smoother to each of `smoothed`, whose rows may be NaN.

    Before those comes a linear model of the first smoothed column, since kernels extrapolate poorly.
    """
    rows = rows[is_kept[rows]] if is_kept[rows].any() else rows
    model = fitter.fit_copy(rows, target[rows], fitter.weight[rows], np.random.default_rng(seed))
    smoothed = [smoothed[0][:, :1], *smoothed]
    n_smoothed = sum(part.shape[1] for part in smoothed)
    if tags_of(fitter.estimator).input_tags.pairwise:
        return Regressors(model, rows, None, [], n_smoothed)
    if len(rows) > _MAX_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _MAX_ROWS, replace=False))
    X = numbers(last_step_input(model, _safe_indexing(fitter.X, rows)))
    if X is None:
        return Regressors(model, None, None, [], n_smoothed)
    weight, scaling = fitter.weight[rows], fit_scaling(X, fitter.weight[rows])
    X, smoothers = scaling.transform(X), []
    for position, part in enumerate(smoothed):
        is_known = ~np.isnan(part[rows, 0])
        known = np.flatnonzero(is_known if is_known.any() else ~is_known)
        Y = np.nan_to_num(part[rows])
        smoothers.append(fit_smoother(X, Y, weight, known, seed, quick=True, linear=position == 0))
    return Regressors(model, None, scaling, smoothers, n_smoothed)
