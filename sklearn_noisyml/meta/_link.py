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
    target = belief[:, None] if kind == "multiclass" else np.stack([1 - belief, belief], axis=-1)
    _, n_questions, n_answers = target.shape
    weight = weight[:, None] * ~np.isnan(target[..., 0])
    target = np.nan_to_num(target)
    rows = sample_rows(weight.ravel(), n_questions, n_answers)
    if len(rows) == 0:
        return Slopes(np.ones(len(scores)), np.zeros(1))
    shares = class_shares(weight, target)

    # From here on, a row is one question about one item.
    weight = weight.ravel()[rows]
    target = target.reshape(-1, n_answers)[rows]
    scores = by_answer(scores, kind).reshape(len(scores), -1, n_answers)[:, rows]
    if not shift:
        return _fit_temperature(scores[0], target, weight)
    link = ScoreTerms.of(scores, rows % n_questions, weight, shares, spread=1)
    coefficients, _ = fit_softmax(link.base, link.terms, target, weight)
    slopes, offsets = link.link(coefficients)
    return Slopes(slopes, offsets[0] if kind == "multiclass" else offsets[:, 1] - offsets[:, 0])


def _fit_temperature(scores: np.ndarray, target: np.ndarray, weight: np.ndarray) -> Slopes:
    # A score's last bits depend on its row's place in a batch. Without them, equal input gives equal fits.
    scores = scores.astype(np.float32).astype(np.float64)
    scores -= scores.mean(axis=1, keepdims=True)
    scale = np.sqrt(np.average(total(scores**2), weights=weight)) + 1e-9
    term = Term(scores.reshape(-1, 1) / scale, priors.SLOPE_SPREAD, lowest=1e-3)
    [slope], _ = fit_softmax(np.zeros_like(target), [term], target, weight)
    return Slopes(slope[0] / scale, np.zeros(1))
