"""Maps from scores to the clean labels' logits, fitted to a belief about those labels."""

from dataclasses import dataclass

import numpy as np

from .._core._regression import Term, fit_softmax, sample_rows
from .._core._scores import ScoreTerms
from .._core._vote_matrix import class_shares, total
from .._stored import part
from .._targets import Kind, by_answer

_FLAT = 10.0  # the spread of a prior that only keeps the slopes finite where no row is misclassified


@part("slopes")
@dataclass(frozen=True)
class Slopes:
    """A weighted sum of the sources. One slope without offsets is a temperature, and changes no prediction."""

    slopes: np.ndarray  # by source, and perhaps by tag
    offsets: np.ndarray

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """From scores of shape (n_sources, n_samples, n_outputs) to (n_samples, n_outputs)."""
        return (self.slopes.reshape(len(scores), 1, -1) * scores).sum(axis=0) + self.offsets


def fit_link(
    scores: np.ndarray, belief: np.ndarray, weight: np.ndarray, kind: Kind, *, shift: bool = True
) -> Slopes:
    """Calibrate held-out scores to `belief`, which is NaN where unknown. Unless they may `shift`, only rescale."""
    target = belief[:, None] if kind == "multiclass" else np.stack([1 - belief, belief], axis=-1)
    weight = weight[:, None] * ~np.isnan(target[..., 0])
    rows = sample_rows(total(weight), target.shape[2])
    if len(rows) == 0:
        return Slopes(np.ones(len(scores)), np.zeros(1))
    target, weight = np.nan_to_num(target[rows]), weight[rows]
    link = ScoreTerms.of(by_answer(scores[:, rows], kind), weight, class_shares(weight, target), _FLAT, 1)
    if not shift:
        uncentred = link.mean + link.centre[0] / link.scale[0]
        scale = np.sqrt(np.average(total(uncentred**2), weights=weight)) + 1e-9
        [slope] = fit_softmax(
            0 * target, [Term(uncentred.reshape(-1, 1) / scale, _FLAT, 1e-3)], target, weight
        )
        return Slopes(slope[0] / scale / min(link.scale[0], 1e9), np.zeros(1))
    slopes, offsets = link.link(fit_softmax(link.size + 0 * target, link.terms, target, weight))
    return Slopes(slopes, offsets[0] if kind == "multiclass" else offsets[:, 1] - offsets[:, 0])
