"""A user's classifier beside cheap second opinions, so that a poor judge does not spoil its own labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._sklearn import _safe_indexing
from ._features import last_step_input, numbers
from ._neighbours import fit_neighbours
from ._scorer import Scorer
from ._smoother import fit_smoother
from ._trainer import Trainer

_MAX_ROWS = 4000  # that the second opinions learn from


@dataclass(frozen=True)
class Panel:
    """The judges of one fold. The second opinions see the numbers that the classifier's last step sees."""

    scorer: Scorer
    opinions: list[Any]
    center: np.ndarray | None = None
    scale: np.ndarray | None = None

    def scores(self, X: Any) -> np.ndarray:
        """Scores of shape (n_samples, 3, n_outputs). An opinion that cannot be had is 0 throughout."""
        own = self.scorer.scores(X)
        features = self.features(X)
        others = [opinion.scores(features) for opinion in self.opinions] or [np.zeros_like(own)] * 2
        return np.stack([own, *others], axis=1)

    def features(self, X: Any) -> Any:
        """X as numbers on one scale, or None."""
        return None if self.scale is None else _scaled(_numbers_seen(self.scorer, X), self.center, self.scale)


def fit_panel(trainer: Trainer, belief: np.ndarray, rows: np.ndarray, seed: int) -> Panel:
    scorer = trainer.fit(belief, rows, seed)
    n_scored = len(belief)
    if len(rows) > _MAX_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _MAX_ROWS, replace=False))
    X = _numbers_seen(scorer, _safe_indexing(trainer.X, rows))
    if X is None:
        return Panel(scorer, [])
    center, scale = _center_and_scale(X)
    data = _scaled(X, center, scale), belief[rows], trainer.weight[rows], np.arange(len(rows)), seed
    opinions = [fit_smoother(*data, quick=True), fit_neighbours(*data, n_scored=n_scored)]
    return Panel(scorer, opinions, center, scale)


def _numbers_seen(scorer: Scorer, X: Any) -> Any:
    if scorer.kernel_rows is not None or not scorer.models:
        return None
    return numbers(last_step_input(scorer.models[0], X))


def _center_and_scale(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's midpoint and range. Unlike its deviation, the range does not magnify a rare value."""
    if sparse.issparse(X):
        top = abs(_finite(X)).max(axis=0).toarray().ravel()
        # Only columns of outlying size are scaled: the others may carry weights, as those of TF-IDF do.
        return np.zeros(len(top)), np.maximum(top, 3 * np.median(top[top > 0]) if top.any() else 1)
    X = np.ma.masked_invalid(X.astype(np.float64))
    low, high = X.min(axis=0).filled(0), X.max(axis=0).filled(0)
    return low / 2 + high / 2, np.where(high > low, high - low, np.inf)


def _finite(X: Any) -> Any:
    X = sparse.csr_array(X, dtype=np.float64, copy=True)
    X.data[~np.isfinite(X.data)] = 0
    return X


def _scaled(X: Any, center: Any, scale: np.ndarray) -> Any:
    """A missing value stands at its column's centre."""
    if sparse.issparse(X):
        return _finite(X) @ sparse.diags_array(1 / scale, format="csr")
    return np.nan_to_num((X - center) / scale, copy=False, posinf=0, neginf=0)
