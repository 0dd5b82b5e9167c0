"""Maps from scores to the clean labels' logits, fitted to a belief about those labels."""

from dataclasses import dataclass

import numpy as np

from .._core import _priors as priors
from .._core._regression import Term, fit_softmax, sample_rows
from .._core._scores import ScoreTerms
from .._core._vote_matrix import class_shares, total
from .._stored import part
from .._target import Kind, by_answer


@part("slopes")
@dataclass(frozen=True)
class Slopes:
    """A weighted sum of the sources. One slope without offsets is a temperature."""

    slopes: np.ndarray  # by source, and perhaps by tag
    offsets: np.ndarray

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """From scores of shape (n_sources, n_samples, n_outputs) to (n_samples, n_outputs)."""
        return (self.slopes.reshape(len(scores), 1, -1) * scores).sum(axis=0) + self.offsets


def fit_link(
    scores: np.ndarray, belief: np.ndarray, weight: np.ndarray, kind: Kind, *, shift: bool = True
) -> Slopes:
    """Calibrate held-out scores to `belief`, NaN where unknown. Unless they may `shift`, only rescale."""
    scores, target = (
        by_answer(scores, kind),
        belief[:, None] if kind == "multiclass" else np.stack([1 - belief, belief], axis=-1),
    )
    (_, n_questions, n_answers), weight = target.shape, weight[:, None] * ~np.isnan(target[..., 0])
    target, rows = np.nan_to_num(target), sample_rows(weight.ravel(), n_questions, n_answers)
    if len(rows) == 0:
        return Slopes(np.ones(len(scores)), np.zeros(1))
    shares, weight, target = (
        class_shares(weight, target),
        weight.ravel()[rows],
        target.reshape(-1, n_answers)[rows],
    )
    scores = scores.reshape(len(scores), -1, n_answers)[:, rows]
    if not shift:
        source = (
            scores[0].astype(np.float32).astype(np.float64)
        )  # the last bits depend on a row's place in a batch
        source -= source.mean(axis=1, keepdims=True)
        scale = np.sqrt(np.average(total(source**2), weights=weight)) + 1e-9
        [slope], _ = fit_softmax(
            0 * target, [Term(source.reshape(-1, 1) / scale, priors.SLOPE_SPREAD, 1e-3)], target, weight
        )
        return Slopes(slope[0] / scale, np.zeros(1))
    link = ScoreTerms.of(scores, rows % n_questions, weight, shares, 1)
    slopes, offsets = link.link(fit_softmax(link.base, link.terms, target, weight)[0])
    return Slopes(slopes, offsets[0] if kind == "multiclass" else offsets[:, 1] - offsets[:, 0])
