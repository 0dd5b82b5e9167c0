"""How `DenoisedClassifierCV` predicts: with the refitted estimator, or with the folds' models.

For the refit a row gets its likeliest class, and is left out if that is below 0.7 and below its class's mean.
Tags are trained on as probabilities where the classifier takes weights. One more fit, on a fold, gives the
temperature; for F1 thresholds, all folds give each tag a curve.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core import _priors as priors
from .._crossfit import Folding, Scaling, Scorer, Trainer, mean_scores, scorable_labels
from .._sklearn import _safe_indexing
from .._stored import part
from .._target import Kind
from ..noise._estimate import Estimate
from ._held_out import HeldOutScores, bounded, simple_sources
from ._link import fit_link

_ENOUGH_ROWS = 50  # held out, for one temperature

Fit = Callable[[np.ndarray, int], Scorer]


@part("predictor")
@dataclass(frozen=True)
class Predictor:
    """Models, and the map from their scores to the clean labels' logits."""

    models: list[list[Any]]
    limits: np.ndarray
    link: Any
    scaling: Scaling | None = None
    reach: np.ndarray | None = None

    def logits(self, X: Any) -> np.ndarray:
        X = X if self.scaling is None else self.scaling.transform(X)
        scores = [mean_scores(models, X) for models in self.models]
        return self.link.logits(bounded(scores, self.limits, self.reach))


@dataclass(frozen=True)
class Calibrated:
    """A predictor, with the logits that models like its own gave the training rows `rows` out of fold."""

    predictor: Predictor
    logits: np.ndarray
    rows: Any

    @classmethod
    def of(cls, held_out: HeldOutScores, link: Any, rows: Any = slice(None)) -> "Calibrated":
        return cls(
            Predictor(held_out.models, held_out.limits, link, held_out.scaling, held_out.reach),
            link.logits(held_out.scores),
            rows,
        )


def refit(trainer: Trainer, belief: np.ndarray, given: np.ndarray, rows: np.ndarray, seed: int) -> Scorer:
    """Train on the corrected labels of `rows`.

    The corrections may leave a class or tag too small for an estimator that needs several rows of each. Then
    the rarest ones keep their `given` labels: first one, then two, then four, until the estimator takes them.
    """
    corrected = _by_class(belief, trainer.kind)
    rarest_first = np.argsort(np.sum(corrected[rows] > 0.5, axis=0), kind="stable")
    n_kept = 0
    while n_kept < len(rarest_first):
        try:
            return _fit_keeping(rarest_first[:n_kept], trainer, belief, given, rows, seed)
        except ValueError:
            n_kept = max(1, 2 * n_kept)
    return trainer.fit(given, rows, seed)


def _fit_keeping(
    kept: np.ndarray, trainer: Trainer, belief: np.ndarray, given: np.ndarray, rows: np.ndarray, seed: int
) -> Scorer:
    """Train on the corrected labels, but on the `given` ones of the classes or tags `kept`."""
    if trainer.kind == "multilabel":
        is_kept = np.isin(np.arange(given.shape[1]), kept) & ~np.isnan(given)
        return replace(trainer, soft=True).fit(np.where(is_kept, given, belief), rows, seed)
    is_kept = (_by_class(given, trainer.kind)[:, kept] == 1).any(axis=1, keepdims=True)
    belief = np.where(is_kept, given, belief)
    is_sure = _is_sure_enough(_by_class(belief[rows], trainer.kind), trainer.weight[rows])
    return trainer.fit(belief, rows[is_sure], seed)


def _by_class(matrix: np.ndarray, kind: Kind) -> np.ndarray:
    """A target's matrix with a column for each class or tag, even if there are only two classes."""
    return np.hstack([1 - matrix, matrix]) if kind == "binary" else matrix


def _is_sure_enough(proba: np.ndarray, weight: np.ndarray) -> np.ndarray:
    label = proba.argmax(axis=1)
    sureness = proba.max(axis=1)
    # A class that is in doubt throughout keeps its surer rows.
    usual = np.bincount(label, weight * sureness)[label] / np.bincount(label, weight)[label]
    return sureness >= np.minimum(priors.SURE_ENOUGH, usual - 1e-6)


def calibrate_temperature(
    scorer: Scorer, fit: Fit, trainer: Trainer, belief: np.ndarray, folding: Folding
) -> Calibrated:
    """Rescale a refitted estimator's scores, by the held-out scores of as few others like it as will do."""
    held = []
    scores = []
    scorable = []
    for train, test in folding.folds:
        held.append(test)
        scores.append(fit(train, folding.seed).scores(_safe_indexing(trainer.X, test)))
        # A model that never saw a class says nothing of how sure it should be on that class's rows.
        is_blind = np.isinf(scores[-1])
        if trainer.kind == "multiclass":
            is_blind = np.sum(is_blind * belief[test], axis=1, keepdims=True) > 0.5
        scorable.append(np.where(is_blind, np.nan, belief[test]))
        rows = np.concatenate(held)
        is_scored = ~np.isnan(np.vstack(scorable)).all(axis=1)
        if trainer.weight[rows] @ is_scored >= _ENOUGH_ROWS:
            break
    held_out = HeldOutScores.of([([scorer], np.vstack(scores))], trainer.weight[rows])
    link = fit_link(held_out.scores, np.vstack(scorable), trainer.weight[rows], trainer.kind, shift=False)
    return Calibrated.of(held_out, link, rows)


def calibrate_tags(
    scorer: Scorer, fit: Fit, trainer: Trainer, belief: np.ndarray, folding: Folding
) -> Calibrated:
    """Give each tag of a refitted estimator a curve of its own, which takes all folds."""
    _, scores = folding.run(fit, trainer.X, "Calibration")
    held_out = HeldOutScores.of([([scorer], scores)], trainer.weight)
    scorable = _scorable_belief(belief, trainer, folding)
    return Calibrated.of(held_out, fit_link(held_out.scores, scorable, trainer.weight, trainer.kind))


def calibrate_ensemble(
    held_out: HeldOutScores, trainer: Trainer, estimate: Estimate, folding: Folding | None, *, has_gold: bool
) -> Calibrated:
    """Predict with the folds' models. The default ones are joined by simple models of the gold's lessons."""
    if has_gold and trainer.estimator is None and folding is not None:
        taught = simple_sources(replace(trainer, X=held_out.features(trainer)), estimate.posterior, folding)
        held_out = HeldOutScores.of(held_out.sources + taught, trainer.weight, scaling=held_out.scaling)
    belief = estimate.posterior if folding is None else _scorable_belief(estimate.posterior, trainer, folding)
    return Calibrated.of(held_out, fit_link(held_out.scores, belief, trainer.weight, trainer.kind))


def _scorable_belief(belief: np.ndarray, trainer: Trainer, folding: Folding) -> np.ndarray:
    """The belief, with NaN where a fold never saw the like of the likeliest label."""
    likeliest = (belief > 0.5).astype(np.float32)
    return np.where(np.isnan(scorable_labels(likeliest, trainer.kind, folding.folds)), np.nan, belief)
