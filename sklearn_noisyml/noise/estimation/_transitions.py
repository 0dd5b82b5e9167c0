"""Estimate how classes are confused, from held-out scores.

P(given class = k) is the sum over true classes c of softmax(slopes @ scores + offsets)[c] * T[c, k], fitted
by EM with the true class hidden.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, log_softmax, softmax

from .._rates import even_transitions

_MAX_STEPS = 200
_RATE_STRENGTH = 30.0  # the pooled error rate counts as this many items of each class
_CONCENTRATIONS = np.geomspace(0.02, 200, 13)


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
    """Fit the noise model to one-hot labels. Also returns each item's posterior over the true classes."""
    n_sources, _, n_classes = scores.shape
    scores = scores - scores.mean(axis=2, keepdims=True)
    scale = np.sqrt(np.average(scores**2, axis=1, weights=weight).mean(axis=1)) + 1e-9
    scores = scores / scale[:, None, None]
    # Start as if the scores were always right. From the other end, "the labels are right and the scores
    # unsure", EM does not move.
    coef = np.concatenate([np.full(n_sources, 3 / n_sources), np.zeros(n_classes)])
    belief = softmax(10 * scores.mean(axis=0), axis=1)
    if isinstance(noise, np.ndarray):
        belief = given
    last = -np.inf
    for _ in range(_MAX_STEPS):
        matrix = (
            noise if isinstance(noise, np.ndarray) else _update_matrix((belief.T * weight) @ given, noise)
        )
        coef = _update_softmax(coef, scores, belief, weight)
        joint = softmax(_logits(coef, scores), axis=1) * (given @ matrix.T) + 1e-300
        chance = joint.sum(axis=1)
        belief = joint / chance[:, None]
        value = weight @ np.log(chance)
        if abs(value - last) < 1e-6 * weight.sum():
            break
        last = value
    plain = np.zeros_like(coef)
    for _ in range(8):
        plain = _update_softmax(plain, scores, given, weight)
    support = value - weight @ (given * log_softmax(_logits(plain, scores), axis=1)).sum(axis=1)
    return Transitions(matrix, coef[:n_sources] / scale, coef[n_sources:], support), belief


def one_sided_rates(matrix: np.ndarray, prevalence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's false positive and false negative rate against the rest."""
    kept = np.diag(matrix)
    return np.maximum(prevalence @ matrix - prevalence * kept, 0) / (1 - prevalence + 1e-12), 1 - kept


def _logits(coef: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.tensordot(coef[: len(scores)], scores, 1) + coef[len(scores) :]


def _update_softmax(
    coef: np.ndarray, scores: np.ndarray, belief: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """One Newton step of the softmax regression on `belief`, with a weak normal prior."""
    prior = np.concatenate([np.full(len(scores), 1 / 10**2), np.ones(belief.shape[1])])

    def value(coef: np.ndarray) -> float:
        return (
            weight @ (belief * log_softmax(_logits(coef, scores), axis=1)).sum(axis=1) - prior @ coef**2 / 2
        )

    proba = softmax(_logits(coef, scores), axis=1)
    mass, residual = weight[:, None] * proba, weight[:, None] * (belief - proba)
    centred = scores - (scores * proba).sum(axis=2, keepdims=True)
    cross = (centred * mass).sum(axis=1)
    hessian = np.block(
        [
            [np.tensordot(centred * mass, centred, ((1, 2), (1, 2))), cross],
            [cross.T, np.diag(mass.sum(axis=0)) - mass.T @ proba],
        ]
    )
    gradient = np.concatenate([np.tensordot(scores, residual, 2), residual.sum(axis=0)]) - prior * coef
    step, before = np.linalg.solve(hessian + np.diag(prior), gradient), value(coef)
    return next((coef + step / 2**k for k in range(20) if value(coef + step / 2**k) >= before), coef)


def _update_matrix(counts: np.ndarray, noise: str) -> np.ndarray:
    """The transition matrix from expected counts of (true, given), shrunk toward even noise."""
    n_classes = len(counts)
    wrong = counts[~np.eye(n_classes, dtype=bool)].reshape(n_classes, -1)
    errors = wrong.sum(axis=1, keepdims=True)
    pooled = errors.sum() / counts.sum()
    if noise == "symmetric":
        return even_transitions(pooled, n_classes)
    rate = (errors + _RATE_STRENGTH * pooled) / (counts.sum(axis=1, keepdims=True) + _RATE_STRENGTH)
    # Where a class's errors go has a Dirichlet prior, as tight as the counts allow.
    each = _CONCENTRATIONS[:, None, None]
    whole = each * (n_classes - 1)
    evidence = (gammaln(wrong + each) - gammaln(each)).sum(axis=(1, 2))
    evidence -= (gammaln(errors + whole) - gammaln(whole)).sum(axis=(1, 2))
    concentration = np.exp(softmax(evidence) @ np.log(_CONCENTRATIONS))
    matrix = np.diag(1 - rate[:, 0])
    matrix[~np.eye(n_classes, dtype=bool)] = (
        rate * (wrong + concentration) / (errors + concentration * (n_classes - 1))
    ).ravel()
    return matrix
