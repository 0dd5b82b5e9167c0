"""A softmax regression with one slope per source of scores and one offset per class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import log_softmax

_SLOPE_PRECISION, _OFFSET_PRECISION = 1 / 10**2, 1.0  # of their weak normal priors
# The slopes are also drawn toward each other, by this much per row. Left free, they put all weight on the
# source that has best learnt the labels' own errors, and find no noise.
_ALIKE = 0.003
_MAX_ENTRIES, _MIN_ROWS = 100_000, 400  # a fit of so few parameters needs no more


@dataclass(frozen=True)
class Softmax:
    """The regression at one point. `scores` has shape (n_sources, n_samples, n_classes)."""

    scores: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray

    @cached_property
    def log_proba(self) -> np.ndarray:
        return log_softmax(np.tensordot(self.slopes, self.scores, 1) + self.offsets, axis=1)

    @cached_property
    def proba(self) -> np.ndarray:
        return np.exp(self.log_proba)

    def log_likelihood(self, belief: np.ndarray, weight: np.ndarray) -> float:
        return float(weight @ np.einsum("ik,ik->i", belief, self.log_proba))

    def _slope_precision(self, weight: np.ndarray) -> np.ndarray:
        identity = np.eye(len(self.slopes))
        return _SLOPE_PRECISION * identity + _ALIKE * weight.sum() * (identity - 1 / len(identity))

    def _objective(self, belief: np.ndarray, weight: np.ndarray) -> float:
        penalty = (
            self.slopes @ self._slope_precision(weight) @ self.slopes
            + _OFFSET_PRECISION * self.offsets @ self.offsets
        )
        return self.log_likelihood(belief, weight) - penalty / 2

    def improved(self, belief: np.ndarray, weight: np.ndarray) -> Self:
        """One Newton step toward `belief`. The offsets get a diagonal block, to keep the cost linear."""
        mass, residual = weight[:, None] * self.proba, weight[:, None] * (belief - self.proba)
        centred = self.scores - np.einsum("sik,ik->si", self.scores, self.proba)[..., None]
        weighted = centred * mass
        cross, diagonal = (
            weighted.sum(axis=1),
            np.einsum("ik,ik->k", mass, 1 - self.proba) + _OFFSET_PRECISION,
        )
        # Twice the diagonal bounds the block, and so keeps the whole positive definite.
        diagonal *= 2
        curvature = np.tensordot(weighted, centred, ((1, 2), (1, 2))) + self._slope_precision(weight)
        by_slope = np.tensordot(self.scores, residual, 2) - self._slope_precision(weight) @ self.slopes
        by_offset = residual.sum(axis=0) - _OFFSET_PRECISION * self.offsets
        slope_step = np.linalg.solve(
            curvature - cross / diagonal @ cross.T, by_slope - cross @ (by_offset / diagonal)
        )
        offset_step = (by_offset - slope_step @ cross) / diagonal
        before = self._objective(belief, weight)
        for size in 0.5 ** np.arange(20):
            trial = type(self)(
                self.scores, self.slopes + size * slope_step, self.offsets + size * offset_step
            )
            if trial._objective(belief, weight) >= before - 1e-9:
                return trial
        return self


def fit_softmax(scores: np.ndarray, belief: np.ndarray, weight: np.ndarray) -> Softmax:
    """Fit the regression on standardised scores."""
    model = Softmax(scores, np.zeros(len(scores)), np.zeros(scores.shape[2]))
    for _ in range(12):
        model = model.improved(belief, weight)
    return model


def standardize(scores: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre each row and give each source a spread of 1. Also returns what each source was divided by."""
    scores = scores - scores.mean(axis=2, keepdims=True, dtype=np.float64)
    scale = np.sqrt(np.average(scores**2, axis=1, weights=weight).mean(axis=1)) + 1e-9
    return scores / scale[:, None, None], scale


def sample_rows(weight: np.ndarray, n_columns: int) -> np.ndarray:
    """The rows that have weight, or a fixed random sample of them that is large enough to fit on."""
    rows, enough = np.flatnonzero(weight), max(_MIN_ROWS, _MAX_ENTRIES // n_columns)
    return (
        rows if len(rows) <= enough else np.sort(np.random.default_rng(0).choice(rows, enough, replace=False))
    )
