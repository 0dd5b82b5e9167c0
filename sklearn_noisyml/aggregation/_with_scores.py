"""Dawid-Skene's EM with a classifier's held-out scores as each item's prior."""

import numpy as np
from scipy.special import log_softmax, logsumexp

from ._em import (
    TOL,
    Ballots,
    anchor_shares,
    class_shares,
    count_confusions,
    log_likelihoods,
    posterior,
    shrink_confusions,
    softmax,
    vote_shares,
)

_MAX_STEPS = 100  # a round need not converge: the next goes on from its belief
_RIDGE = 0.1
# Some items mislead everyone, so votes on one item are not independent, and the features deserve more say
# than the model gives them. Votes cannot measure by how much. This is the largest value at which the
# intervals of annotator_report still cover 90% on simulated crowds whose errors are independent.
_CORRELATION = 0.15


def weigh_votes_and_scores(
    ballots: Ballots, scores: np.ndarray, belief: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Run EM from `belief` with the prior softmax(slope · scores + bias), fitting both on the way.

    The slope makes any classifier's scores usable, however over- or underconfident, and is near zero if
    they say nothing. Returns the belief, the confusion matrices, and the mean log-likelihood of an item.
    """
    weight = ballots.informed_weight
    scores, voted = _standardize(scores, weight), class_shares(ballots, vote_shares(ballots))
    slope, bias = np.zeros((scores.shape[1], 1)), np.log(voted)
    counts = count_confusions(ballots, belief, weight)
    for step in range(_MAX_STEPS):
        shares = anchor_shares(class_shares(ballots, belief), voted)
        for _ in range(1 if step else 10):
            slope += _slope_step(scores, belief, weight, slope, bias)
            bias += np.log(shares / class_shares(ballots, softmax(slope * scores + bias)))
        # Lone votes cannot tell a confusion that all annotators share from a weak classifier.
        confusion = shrink_confusions(counts, count_confusions(ballots, belief, weight * ballots.checked))
        log_prior = slope * scores + bias
        belief = posterior(ballots, confusion, log_prior)
        previous, counts = counts, count_confusions(ballots, belief, weight)
        if np.abs(counts - previous).sum() <= 10 * TOL * counts.sum():
            break
    joint = log_likelihoods(ballots, confusion) + log_softmax(log_prior, axis=-1)
    known = np.take_along_axis(joint, np.maximum(ballots.gold, 0)[..., None], axis=-1)[..., 0]
    evidence = np.where(ballots.gold >= 0, known, logsumexp(joint, axis=-1))
    # Discounting the votes inside the loop would blur the confusion matrices a little more at every step.
    belief = posterior(ballots, confusion, log_prior, _CORRELATION)
    return belief, confusion, float(np.average(evidence, weights=weight))


def _standardize(scores: np.ndarray, weight: np.ndarray) -> np.ndarray:
    share = weight / weight.sum(axis=0)
    scores = scores - scores.mean(axis=-1, keepdims=True)
    scores -= np.einsum("iq,iqk->qk", share, scores)
    spread = np.sqrt(np.einsum("iq,iqk,iqk->q", share, scores, scores) / scores.shape[-1])
    return scores / np.where(spread > 1e-12, spread, np.inf)[:, None]


def _slope_step(
    scores: np.ndarray, belief: np.ndarray, weight: np.ndarray, slope: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """A Newton step on the prior's cross-entropy with the belief.

    A light ridge keeps the slope finite where the scores separate the classes. The step is bounded, as
    Newton's overshoots there, and never makes the slope negative.
    """
    prior = softmax(slope * scores + bias)
    mean = np.einsum("iqk,iqk->iq", prior, scores)
    gradient = np.einsum("iq,iqk,iqk->q", weight, belief - prior, scores)
    curvature = (weight * (np.einsum("iqk,iqk,iqk->iq", prior, scores, scores) - mean**2)).sum(axis=0)
    step = (gradient[:, None] - _RIDGE * slope) / (curvature[:, None] + _RIDGE)
    return np.clip(step, np.maximum(-slope, -0.5), 0.5)
