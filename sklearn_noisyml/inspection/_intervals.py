"""Intervals for annotators' accuracy when the truth is itself an estimate."""

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from ..aggregation._em import PRIOR_VOTES

_MAX_COUPLED = 200  # annotators whose estimates are treated jointly


def accuracy_intervals(
    question: np.ndarray, annotator: np.ndarray, answer: np.ndarray, right: np.ndarray, n_annotators: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each annotator's accuracy and its 95% limits; NaN for someone without votes.

    The arrays have one entry a vote; `right` is the probability that it is right. Where that is always
    0 or 1, this is the Jeffreys interval of a proportion. Doubt lowers the number of votes that count,
    by Louis's identity: the information at hand is the complete information less the missing.
    """
    n_votes = np.bincount(annotator, minlength=n_annotators)
    n_right = np.bincount(annotator, right, minlength=n_annotators)
    accuracy = n_right / np.where(n_votes, n_votes, np.nan)
    crowd = (n_right.sum() + 1) / (n_votes.sum() + 2)
    shrunk = (n_right + PRIOR_VOTES * crowd) / (n_votes + PRIOR_VOTES)
    variance = shrunk * (1 - shrunk)
    n_missing = np.minimum(np.bincount(annotator, right * (1 - right), n_annotators) / variance, n_votes)
    # The model filled the missing votes in at the shrunk accuracy. Take them out again.
    n_clear = n_votes - n_missing
    n_clear_right = np.clip(n_right - shrunk * n_missing, 0, n_clear)

    inflation = _variance_inflation(question, annotator, answer, right, (n_clear + PRIOR_VOTES) * variance)
    shape = (n_clear_right / inflation + 0.5, (n_clear - n_clear_right) / inflation + 0.5)
    low, high = betaincinv(*shape, 0.025), betaincinv(*shape, 0.975)
    return accuracy, np.minimum(low, accuracy), np.maximum(high, accuracy)


def _variance_inflation(
    question: np.ndarray, annotator: np.ndarray, answer: np.ndarray, right: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """How much each variance grows because the others' accuracy is unknown too.

    `own` is the diagonal of the information matrix. Off it stands minus the covariance of two people
    being right. That matters only among a few who share many items, so only the busiest are coupled.
    """
    inflation = np.ones(len(own))
    n_votes = np.bincount(annotator, minlength=len(own))
    busy = np.flatnonzero(n_votes > (np.sort(n_votes)[-_MAX_COUPLED - 1] if len(own) > _MAX_COUPLED else 0))
    kept = np.isin(annotator, busy)
    if not kept.any():
        return inflation
    question, right, column = question[kept], right[kept], np.searchsorted(busy, annotator[kept])
    _, claim = np.unique(question * (int(answer.max()) + 1) + answer[kept], return_inverse=True)
    by_claim = sparse.csr_array((np.sqrt(right), (claim, column)))
    by_question = sparse.csr_array((right, (question, column)))
    covariance = (by_claim.T @ by_claim - by_question.T @ by_question).toarray()
    information = -covariance / np.sqrt(np.outer(own[busy], own[busy]))
    np.fill_diagonal(information, 1)
    values, vectors = np.linalg.eigh(information)
    inflation[busy] = vectors**2 @ (1 / np.maximum(values, 1e-3))
    return np.maximum(inflation, 1)
