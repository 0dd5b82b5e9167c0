"""Estimate how classes are confused, from held-out scores.

P(given class = k) is the sum over true classes c of softmax(slopes @ scores + offsets)[c] * T[c, k], fitted
by EM with the true class hidden. A step is linear in the size of the scores.

T is shrunk toward even noise as far as the counts allow, and the slopes are drawn slightly toward equal
weights. On large data EM fits on a sample, and ends with a step on all rows.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln, softmax

from ..._stored import part
from .._rates import even_transitions
from ._softmax import Softmax, fit_softmax, sample_rows, standardize

_MAX_STEPS = 200
_RATE_STRENGTH = 30.0  # the pooled error rate counts as this many items of each class
_CONCENTRATIONS = np.geomspace(0.02, 200, 13)
_BLOCK = 1 << 15  # entries worked on at once, so that they stay in the processor's cache


@part("transitions")
@dataclass(frozen=True)
class Transitions:
    """The transition matrix, and the map from scores to the clean classes' logits."""

    matrix: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    support: float  # the log-likelihood gained over no noise at all

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """From scores of shape (n_sources, n_samples, n_classes) to (n_samples, n_classes)."""
        return np.tensordot(self.slopes, scores, 1) + self.offsets


def estimate_transitions(
    scores: np.ndarray, given: np.ndarray, weight: np.ndarray, noise: str | np.ndarray
) -> tuple[Transitions, np.ndarray]:
    """Fit the noise model to class positions, which are -1 where unknown. Also returns the posterior."""
    rows = sample_rows(weight, scores.shape[2])
    model = _fit(scores[:, rows], given[rows], weight[rows], noise)
    if len(rows) < np.count_nonzero(weight) and isinstance(noise, str):  # one more step, on all rows
        model = replace(
            model, matrix=count_transitions(_posterior(model, scores, given), given, weight, noise)
        )
    return model, _posterior(model, scores, given)


def _fit(scores: np.ndarray, given: np.ndarray, weight: np.ndarray, noise: str | np.ndarray) -> Transitions:
    n_sources, _, n_classes = scores.shape
    scores, scale = standardize(scores, weight)
    seen = (given[:, None] == np.arange(n_classes)).astype(float)
    # Start as if the scores were always right. From the other end, "the labels are right and the scores
    # unsure", EM does not move.
    prior = Softmax(scores, np.full(n_sources, 3 / n_sources), np.zeros(n_classes))
    belief = seen if isinstance(noise, np.ndarray) else softmax(10 * scores.mean(axis=0), axis=1)
    last = -np.inf
    for _ in range(_MAX_STEPS):
        matrix = noise if isinstance(noise, np.ndarray) else count_transitions(belief, given, weight, noise)
        prior = prior.improved(belief, weight)
        joint = prior.proba * matrix.T[given] + 1e-300
        chance = joint.sum(axis=1)
        belief = joint / chance[:, None]
        value = weight @ np.log(chance)
        if abs(value - last) < 1e-6 * weight.sum():
            break
        last = value
    support = value - fit_softmax(scores, seen, weight).log_likelihood(seen, weight)
    return Transitions(matrix, prior.slopes / scale, prior.offsets, support)


def _posterior(model: Transitions, scores: np.ndarray, given: np.ndarray) -> np.ndarray:
    _, n_rows, n_classes = scores.shape
    # By given class, and last for an unknown one.
    by_given = np.log(np.vstack([model.matrix.T, np.ones(n_classes)]) + 1e-300, order="C") + model.offsets
    belief, step = np.empty((n_rows, n_classes)), max(1, _BLOCK // n_classes)
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        logits = by_given.take(given[rows], axis=0, out=belief[rows], mode="wrap")
        for slope, source in zip(model.slopes, scores[:, rows], strict=True):
            logits += slope * source
        # argmax and products are several times faster along a short axis than max and sum.
        logits -= np.take_along_axis(logits, logits.argmax(axis=1)[:, None], axis=1)
        np.exp(logits, out=logits)
        logits /= (logits @ np.ones(n_classes))[:, None]
    return belief


def _count(belief: np.ndarray, given: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The expected counts of (true, given)."""
    rows = np.arange(len(given) + 1)
    seen = sparse.csr_array((weight * (given >= 0), np.maximum(given, 0), rows), shape=belief.shape)
    return (seen.T @ belief).T


def count_transitions(belief: np.ndarray, given: np.ndarray, weight: np.ndarray, noise: str) -> np.ndarray:
    """The transition matrix that a belief about the true classes implies."""
    return _update_matrix(_count(belief, given, weight), noise)


def one_sided_rates(matrix: np.ndarray, prevalence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's false positive and false negative rate against the rest."""
    kept = np.diag(matrix)
    return np.maximum(prevalence @ matrix - prevalence * kept, 0) / (1 - prevalence + 1e-12), 1 - kept


def _update_matrix(counts: np.ndarray, noise: str) -> np.ndarray:
    """The transition matrix from expected counts of (true, given), shrunk toward even noise."""
    n_classes, right, wrong = len(counts), counts.diagonal(), counts.copy()
    np.fill_diagonal(wrong, 0)
    errors = wrong.sum(axis=1)
    pooled = errors.sum() / (errors.sum() + right.sum())
    if noise == "symmetric":
        return even_transitions(pooled, n_classes)
    rate = (errors + _RATE_STRENGTH * pooled) / (errors + right + _RATE_STRENGTH)
    concentration = _concentration(wrong, errors)
    wrong += concentration
    wrong *= (rate / (errors + concentration * (n_classes - 1)))[:, None]
    np.fill_diagonal(wrong, 1 - rate)
    return wrong


def _concentration(wrong: np.ndarray, errors: np.ndarray) -> float:
    """Where a class's errors go has a Dirichlet prior, as tight as the counts allow."""
    each = _CONCENTRATIONS[:, None]
    whole = each * (len(wrong) - 1)
    large = wrong[wrong > 1e-2]  # the many others enter by a first-order expansion
    evidence = (gammaln(large + each) - gammaln(each)).sum(axis=1)
    evidence += digamma(_CONCENTRATIONS) * (errors.sum() - large.sum())
    evidence -= (gammaln(errors + whole) - gammaln(whole)).sum(axis=1)
    return float(np.exp(softmax(evidence) @ np.log(_CONCENTRATIONS)))
