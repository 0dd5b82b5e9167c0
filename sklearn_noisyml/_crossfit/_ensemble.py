"""A user's classifier beside cheap auxiliary models, so that a poor classifier does not spoil its labels."""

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

_MAX_ROWS = 4000  # that the auxiliary models learn from


@dataclass(frozen=True)
class Ensemble:
    """The models of one fold. The auxiliary ones see the numbers that the classifier's last step sees."""

    scorer: Scorer
    auxiliary: list[Any]
    scaling: Scaling | None = None

    def scores(self, X: Any) -> np.ndarray:
        """Scores of shape (n_samples, 3, n_outputs). A model that cannot be fitted gives 0 throughout."""
        own = self.scorer.scores(X)
        if self.scaling is None:
            return np.stack([own, np.zeros_like(own), np.zeros_like(own)], axis=1)
        features = self.scaling.transform(_numbers_seen(self.scorer, X))
        return np.stack([own, *(model.scores(features) for model in self.auxiliary)], axis=1)


def fit_ensemble(
    trainer: Trainer, belief: np.ndarray, rows: np.ndarray, seed: int, *, steady: bool = False
) -> Ensemble:
    """If `steady`, only the classifier gets `seed`, and the auxiliary models are the same in every run."""
    scorer, seed = trainer.fit(belief, rows, seed), 0 if steady else seed
    n_scored = len(belief)
    if len(rows) > _MAX_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _MAX_ROWS, replace=False))
    X = _numbers_seen(scorer, _safe_indexing(trainer.X, rows))
    if X is None:
        return Ensemble(scorer, [])
    scaling = fit_scaling(X, trainer.weight[rows])
    data = scaling.transform(X), belief[rows], trainer.weight[rows], np.arange(len(rows)), seed
    auxiliary = [fit_smoother(*data, quick=True), fit_neighbours(*data, n_scored=n_scored)]
    return Ensemble(scorer, auxiliary, scaling)


def scaled_features(scorer: Scorer, X: Any, weight: np.ndarray) -> Any:
    """The numbers that the classifier's last step sees, on one scale; None if there are none."""
    X = _numbers_seen(scorer, X)
    return None if X is None else fit_scaling(X, weight).transform(X)


def _numbers_seen(scorer: Scorer, X: Any) -> Any:
    if scorer.kernel_rows is not None or not scorer.models:
        return None
    return numbers(last_step_input(scorer.models[0], X))
