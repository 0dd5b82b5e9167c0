"""How `DenoisedClassifierCV` predicts: with the refitted estimator, or with its judges."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._crossfit import Folding, Scaling, Scorer, Trainer, fill, judged_labels, mean_scores
from .._sklearn import _safe_indexing
from .._stored import part
from .._targets import Target
from ..noise.estimation import Estimate, fit_link
from ._jury import Jury, simple_sources

_SURE_ENOUGH = 0.7  # a row that is less sure of its class than this does more harm than good


@part("predictor")
@dataclass(frozen=True)
class Predictor:
    """Models, and the map from their scores to the clean labels' logits."""

    models: list[list[Any]]
    limits: np.ndarray
    link: Any
    scaling: Scaling | None = None

    def logits(self, X: Any) -> np.ndarray:
        X = X if self.scaling is None else self.scaling.transform(X)
        sources = zip(self.models, self.limits, strict=True)
        return self.link.logits(
            np.array([fill(mean_scores(models, X), limits) for models, limits in sources])
        )


@dataclass(frozen=True)
class Calibrated:
    """A predictor, with the logits that models like its own gave the training rows `rows` out of fold."""

    predictor: Predictor
    logits: np.ndarray
    rows: Any

    @classmethod
    def of(cls, jury: Jury, link: Any, rows: Any = slice(None)) -> "Calibrated":
        return cls(Predictor(jury.models, jury.limits, link, jury.scaling), link.logits(jury.scores), rows)


def refit(trainer: Trainer, belief: np.ndarray, rows: np.ndarray, seed: int) -> Scorer:
    """Train on those of `rows` whose class is not in doubt. Tags are trained on as probabilities."""
    if trainer.kind == "multilabel":
        return replace(trainer, soft=True).fit(belief, rows, seed)
    proba = (np.hstack([1 - belief, belief]) if trainer.kind == "binary" else belief)[rows]
    label, sureness, weight = proba.argmax(axis=1), proba.max(axis=1), trainer.weight[rows]
    # A class that is in doubt throughout keeps its surer rows.
    usual = np.bincount(label, weight * sureness)[label] / np.bincount(label, weight)[label]
    return trainer.fit(belief, rows[sureness >= np.minimum(_SURE_ENOUGH, usual - 1e-6)], seed)


def calibrate_refit(scorer: Scorer, trainer: Trainer, belief: np.ndarray, folding: Folding) -> Calibrated:
    """Calibrate a refitted estimator by the held-out scores of others like it.

    One fold is enough for a temperature, which leaves the predicted classes as they are. Each tag has a
    curve of its own, which takes all folds.
    """
    if trainer.kind == "multilabel":
        rows = np.arange(len(belief))
        scores = folding.run(partial(refit, trainer, belief), trainer.X, "Calibration")[1]
        belief = _judged(belief, trainer, folding)
    else:
        train, rows = folding.folds[0]
        scores = refit(trainer, belief, train, folding.seed).scores(_safe_indexing(trainer.X, rows))
    jury = Jury.of([([scorer], scores)], trainer.weight[rows])
    link = fit_link(jury.scores, belief[rows], trainer.weight[rows], trainer.kind, shift=False)
    return Calibrated.of(jury, link, rows)


def calibrate_jury(
    jury: Jury, trainer: Trainer, estimate: Estimate, folding: Folding | None, *, has_gold: bool
) -> Calibrated:
    """Predict with the judges. The default ones are joined by simple models of what the gold taught."""
    if not has_gold:
        return Calibrated.of(jury, estimate.model)
    if trainer.estimator is None and folding is not None:
        taught = simple_sources(replace(trainer, X=jury.features(trainer)), estimate.posterior, folding)
        jury = Jury.of(jury.sources + taught, trainer.weight, scaling=jury.scaling)
    belief = estimate.posterior if folding is None else _judged(estimate.posterior, trainer, folding)
    return Calibrated.of(jury, fit_link(jury.scores, belief, trainer.weight, trainer.kind))


def _judged(belief: np.ndarray, trainer: Trainer, folding: Folding) -> np.ndarray:
    """The belief, with NaN where a fold never saw the like of the likeliest label."""
    likeliest = Target((belief > 0.5).astype(np.float32), trainer.kind, trainer.classes)
    return np.where(np.isnan(judged_labels(likeliest, folding.folds)), np.nan, belief)
