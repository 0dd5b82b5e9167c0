"""Classifiers' held-out scores as each item's prior: softmax(Σ slope · scores + log base).

The slopes make any scores usable, however over- or underconfident, and are near zero for those that say
nothing. They are never negative, so the classes keep their meaning.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._ballots import Ballots, class_shares, normalize, softmax, total

_RIDGE = 0.1  # only keeps a slope finite where the scores separate the classes
_CLEAR = 1 / 3  # of the way from chance to certainty; slopes that are fitted to noisy votes stay modest
_CLEAR_ENOUGH = 0.15  # the mean clarity of flawless scores beside a hundred or so noisy, lone votes
_LONGEST_STEP = 0.5  # Newton's method overshoots there


class Opinion(NamedTuple):
    """What the scores say of the items."""

    log_prior: np.ndarray  # in the shape of a belief
    clarity: np.ndarray  # (n_questions,): the mean over the items


def standardize(ballots: Ballots, scores: Sequence[np.ndarray]) -> np.ndarray:
    """Stack scores that have the shape of a belief on a new first axis, centred and with a spread of 1."""
    share = ballots.informed_weight / ballots.informed_weight.sum(axis=0)
    stacked = np.array(scores, dtype=np.float64).reshape(-1, *ballots.shape)
    stacked -= stacked.mean(axis=-1, keepdims=True)
    stacked -= np.einsum("iq,miqk->mqk", share, stacked)[:, None]
    spread = np.sqrt(np.einsum("iq,miqk,miqk->mq", share, stacked, stacked) / ballots.n_answers)
    stacked /= np.where(spread > 1e-12, spread, np.inf)[:, None, :, None]
    return stacked


def prior_from_scores(scores: np.ndarray, slopes: np.ndarray, base: np.ndarray) -> np.ndarray:
    """The log-prior, up to a constant per row. `slopes` has shape (n_questions, n_scores)."""
    return np.einsum("miqk,qm->iqk", scores, slopes) + np.log(base)


def clarity(scores: np.ndarray, slopes: np.ndarray, base: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """From 0 where the scores know no more than the class shares, to 1 where they can judge a vote.

    It is squared, because with enough items even scores of no use would add up to a judge.
    """
    sure, by_chance = total(softmax(prior_from_scores(scores, slopes, base)) ** 2), total(shares**2)
    return np.clip((sure - by_chance) / np.maximum(1 - by_chance, 1e-12) / _CLEAR, 0, 1) ** 2


def say_of_scores(mean_clarity: np.ndarray) -> np.ndarray:
    """By question, how far the scores may shape the confusions, from 0 to 1."""
    return np.minimum(mean_clarity / _CLEAR_ENOUGH, 1)


def improve_prior(
    ballots: Ballots,
    scores: np.ndarray,
    belief: np.ndarray,
    shares: np.ndarray,
    slopes: np.ndarray,
    base: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Lower the prior's cross-entropy with `belief`: a Newton step on the slopes, then match `shares`."""
    weight, prior = ballots.informed_weight, softmax(prior_from_scores(scores, slopes, base))
    centred = scores - np.einsum("iqk,miqk->miq", prior, scores)[..., None]
    gradient = np.einsum("iqk,miqk->qm", weight[..., None] * belief, centred) - _RIDGE * slopes
    curvature = np.einsum("miqk,niqk->qmn", centred * (weight[..., None] * prior), centred)
    is_free = (slopes > 0) | (gradient > 0)
    curvature = curvature * is_free[:, None] * is_free[..., None] + _RIDGE * np.eye(len(scores))
    step = np.linalg.solve(curvature, (gradient * is_free)[..., None])[..., 0]
    step *= _LONGEST_STEP / np.maximum(np.abs(step).max(axis=1, keepdims=True), _LONGEST_STEP)
    slopes = np.maximum(slopes + step, 0)
    predicted = class_shares(ballots, softmax(prior_from_scores(scores, slopes, base)))
    return slopes, normalize(base * shares / predicted)
