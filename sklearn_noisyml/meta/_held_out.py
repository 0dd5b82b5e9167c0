"""The held-out scores of `DenoisedClassifierCV`, from models that did not train on the row they score.

By default the smoother, the neighbours and a shrunk linear discriminant give first rates, with which a
network trains on the corrected loss. For tags the default is the smoother and the network alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from .._crossfit import (
    Folding,
    Scaling,
    Scorer,
    Trainer,
    fill,
    finite_range,
    fit_discriminant,
    fit_ensemble,
    fit_neighbours,
    fit_scaling,
    fit_smoother,
    frozen_scorer,
    reach_of,
    scaled_features,
    suits_discriminant,
)
from ..neural_network import RobustMultiLabelNet
from ..noise._estimate import Estimate

Source = tuple[list[Any], np.ndarray]  # the folds' models of one kind, and their held-out scores


@dataclass(frozen=True)
class HeldOutScores:
    """Sources of scores, and what they said of the training rows."""

    models: list[list[Any]]  # each source's; empty where they are not kept
    scores: np.ndarray  # (n_sources, n_samples, n_outputs)
    limits: np.ndarray  # each source's range of scores
    reach: np.ndarray  # and the bounds that they are clipped to
    scaling: Scaling | None = None  # what X passes before the default models see it
    reader: Scorer | None = None  # a copy of the user's estimator, which may turn X into numbers

    @classmethod
    def of(cls, sources: list[Source], weight: np.ndarray, **facts: Any) -> Self:
        limits = np.array([finite_range(scores[weight > 0]) for _, scores in sources])
        reach = np.array([reach_of(scores[weight > 0]) for _, scores in sources])
        scores = bounded([scores for _, scores in sources], limits, reach)
        return cls([models for models, _ in sources], scores, limits, reach, **facts)

    def features(self, trainer: Trainer) -> Any:
        """The items as numbers on one scale, or None."""
        if self.reader is not None:
            return scaled_features(self.reader, trainer.X, trainer.weight)
        return None if self.scaling is None else self.scaling.transform(trainer.X)

    @property
    def sources(self) -> list[Source]:
        return list(zip(self.models, self.scores, strict=True))


def bounded(scores: list[np.ndarray], limits: np.ndarray, reach: np.ndarray | None) -> np.ndarray:
    """Stack the sources' scores, made finite and clipped."""
    stacked = np.array([fill(part, limit) for part, limit in zip(scores, limits, strict=True)])
    if reach is not None:
        for source, (lowest, highest) in zip(stacked, reach, strict=True):
            source.clip(lowest, highest, out=source)
    return stacked


def frozen_scores(trainer: Trainer) -> HeldOutScores:
    scorer = frozen_scorer(trainer.estimator, trainer.classes, trainer.kind)
    return HeldOutScores.of([([scorer], scorer.scores(trainer.X))], trainer.weight, reader=scorer)


def estimator_scores(trainer: Trainer, labels: np.ndarray, folding: Folding, *, alone: bool) -> HeldOutScores:
    """The user's estimator, with the auxiliary models unless it is to score `alone`."""
    if alone:
        scorers, scores = folding.run(partial(trainer.fit, labels), trainer.X, "Folds")
        return HeldOutScores.of([(scorers, scores)], trainer.weight, reader=scorers[0])
    ensembles, scores = folding.run(partial(fit_ensemble, trainer, labels), trainer.X, "Folds")
    n_sources = 1 + max(len(ensemble.auxiliary) for ensemble in ensembles)
    sources = scores.swapaxes(0, 1)[:n_sources]
    return HeldOutScores.of([([], part) for part in sources], trainer.weight, reader=ensembles[0].scorer)


def default_scores(
    trainer: Trainer, labels: np.ndarray, folding: Folding, estimate_from: Callable[[np.ndarray], Estimate]
) -> HeldOutScores:
    """Simple models, whose means noise only shifts, and a network that undoes the noise that they find."""
    scaling = fit_scaling(trainer.X, trainer.weight)
    trainer = replace(trainer, X=scaling.transform(trainer.X))
    simple = simple_sources(trainer, labels, folding)
    estimate = estimate_from(HeldOutScores.of(simple, trainer.weight).scores)
    nets = folding.run(partial(_fit_corrected_net, trainer, labels, estimate), trainer.X, "Folds")
    return HeldOutScores.of([nets, *simple], trainer.weight, scaling=scaling)


def simple_sources(trainer: Trainer, belief: np.ndarray, folding: Folding) -> list[Source]:
    """The smoother and, for a vector of classes, the neighbours and the discriminant."""
    fits: dict[str, Callable] = {"Smoothing": fit_smoother}
    if trainer.kind != "multilabel":
        fits["Neighbours"] = fit_neighbours
        if suits_discriminant(trainer.X):
            fits["Discriminant"] = fit_discriminant
    data = trainer.X, belief.astype(np.float32), trainer.weight
    return [folding.run(partial(fit, *data), trainer.X, name) for name, fit in fits.items()]


def default_net(loss: str = "bce") -> RobustMultiLabelNet:
    return RobustMultiLabelNet(loss, input_dropout=0.4, alpha=8.0)


def _fit_corrected_net(
    trainer: Trainer, Y: np.ndarray, estimate: Estimate, rows: np.ndarray, seed: int
) -> Scorer:
    net = default_net("corrected")
    seen = Y[rows].any(axis=0)
    # Rounding keeps the last bits of the estimate from changing the course of the training.
    if estimate.matrix is None or trainer.kind == "binary":
        net.set_params(
            false_positive_rate=np.floor(1e4 * estimate.fp) / 1e4,
            false_negative_rate=np.floor(1e4 * estimate.fn) / 1e4,
        )
    elif seen.sum() > 2:
        matrix = np.ceil(1e4 * estimate.matrix[np.ix_(seen, seen)])
        net.set_params(transition_matrix=matrix / matrix.sum(axis=1, keepdims=True))
    else:
        net = default_net()
    return replace(trainer, estimator=net).fit(Y, rows, seed)
