"""Maps from scores to the clean labels' logits, fitted to a belief about those labels."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import log_softmax

from ..._stored import part
from ..._targets import Kind
from ._flips import Flips, flips_link
from ._softmax import sample_rows, standardize

_SLOPE_SPREAD = 10.0  # of the weak normal prior, which keeps the slopes finite where no row is misclassified


@part("slopes")
@dataclass(frozen=True)
class Slopes:
    """A weighted sum of the sources. With one source it is a temperature, and changes no prediction."""

    slopes: np.ndarray
    offsets: np.ndarray

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """From scores of shape (n_sources, n_samples, n_outputs) to (n_samples, n_outputs)."""
        return np.tensordot(self.slopes, scores, 1) + self.offsets


def fit_link(
    scores: np.ndarray, belief: np.ndarray, weight: np.ndarray, kind: Kind, *, shift: bool = True
) -> Flips | Slopes:
    """Calibrate held-out scores. Unless they may `shift`, they are only rescaled."""
    scores = scores.astype(np.float32).astype(np.float64)  # the last bits depend on a row's place in a batch
    if kind == "multilabel" and shift:
        return flips_link(scores, belief, weight)
    if kind != "multiclass":  # every entry is a row of two classes
        weight = weight.repeat(belief.shape[1])
        scores, belief = scores.reshape(len(scores), -1, 1), belief.reshape(-1, 1)
        scores, belief = np.concatenate([0 * scores, scores], axis=2), np.hstack([1 - belief, belief])
    rows = sample_rows(weight * ~np.isnan(belief[:, 0]), scores.shape[2])
    n_sources, n_classes = len(scores), scores.shape[2]
    if len(rows) == 0:
        return Slopes(np.ones(n_sources), np.zeros(1))
    (scores, scale), belief, weight = standardize(scores[:, rows], weight[rows]), belief[rows], weight[rows]

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, offsets = np.split(parameters, [n_sources])
        log_proba = log_softmax(np.tensordot(slopes, scores, 1) + offsets, axis=1)
        residual = weight[:, None] * (np.exp(log_proba) - belief)
        prior = np.append(slopes / _SLOPE_SPREAD**2, offsets)
        gradient = np.append(np.tensordot(scores, residual, 2), residual.sum(axis=0)) + prior
        return prior @ parameters / 2 - weight @ (belief * log_proba).sum(axis=1), gradient

    reach = np.full(n_classes, np.inf if shift else 0)
    bounds = Bounds(np.append(np.full(n_sources, 1e-3), -reach), np.append(np.full(n_sources, np.inf), reach))
    start = np.append(np.ones(n_sources), np.zeros(n_classes))
    found = minimize(cost, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-14).x
    slopes, offsets = np.split(found, [n_sources])
    return Slopes(slopes / scale, offsets if kind == "multiclass" else np.diff(offsets))
