"""A user's classifier beside cheap second opinions, so that a poor judge does not spoil its own labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._sklearn import _safe_indexing
from ._features import last_step_input, numbers
from ._neighbours import fit_neighbours
from ._scaling import Scaling, fit_scaling
from ._scorer import Scorer
from ._smoother import fit_smoother
from ._trainer import Trainer

_MAX_ROWS = 4000  # that the second opinions learn from


@dataclass(frozen=True)
class Panel:
    """The judges of one fold. The second opinions see the numbers that the classifier's last step sees."""

    scorer: Scorer
    opinions: list[Any]
    scaling: Scaling | None = None

    def scores(self, X: Any) -> np.ndarray:
        """Scores of shape (n_samples, 3, n_outputs). An opinion that cannot be had is 0 throughout."""
        own = self.scorer.scores(X)
        if self.scaling is None:
            return np.stack([own, np.zeros_like(own), np.zeros_like(own)], axis=1)
        features = self.scaling.transform(_numbers_seen(self.scorer, X))
        return np.stack([own, *(opinion.scores(features) for opinion in self.opinions)], axis=1)


def fit_panel(
    trainer: Trainer, belief: np.ndarray, rows: np.ndarray, seed: int, *, steady: bool = False
) -> Panel:
    """If `steady`, only the classifier gets `seed`, and the second opinions are the same in every run."""
    scorer, seed = trainer.fit(belief, rows, seed), 0 if steady else seed
    n_scored = len(belief)
    if len(rows) > _MAX_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _MAX_ROWS, replace=False))
    X = _numbers_seen(scorer, _safe_indexing(trainer.X, rows))
    if X is None:
        return Panel(scorer, [])
    scaling = fit_scaling(X, trainer.weight[rows])
    data = scaling.transform(X), belief[rows], trainer.weight[rows], np.arange(len(rows)), seed
    opinions = [fit_smoother(*data, quick=True), fit_neighbours(*data, n_scored=n_scored)]
    return Panel(scorer, opinions, scaling)


def scaled_features(scorer: Scorer, X: Any, weight: np.ndarray) -> Any:
    """The numbers that the classifier's last step sees, on one scale; None if there are none."""
    X = _numbers_seen(scorer, X)
    return None if X is None else fit_scaling(X, weight).transform(X)


def _numbers_seen(scorer: Scorer, X: Any) -> Any:
    if scorer.kernel_rows is not None or not scorer.models:
        return None
    return numbers(last_step_input(scorer.models[0], X))
