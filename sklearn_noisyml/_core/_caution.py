"""Caution: real errors are shared, so the evidence counts for less than independence would make it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from . import _priors as priors
from ._vote_matrix import VoteMatrix, median_logits, total


def cautious_parts(
    votes: VoteMatrix, skill: np.ndarray, shares: np.ndarray, evidence: np.ndarray, scores: np.ndarray | None
) -> list[np.ndarray]:
    """Logits to be added up: the discounted evidence of the votes, a weighted vote, and the scores' evidence.

    The more votes an item has, the more the weighted vote takes over. A lone vote is not discounted.
    """
    weight = skill[votes.responses.annotator]
    counts = votes.count_answers(weight)
    # Kish's effective number of votes, to which annotators without skill add nothing.
    n_votes = total(counts) ** 2 / ((votes.matrix @ weight**2).reshape(votes.gold.shape) + 1e-300)
    kept = 1 / (1 + priors.DISCOUNT * np.maximum(n_votes - 1, 0))[..., None]
    vote = median_logits(counts, 1 / 2) if votes.is_ordinal else np.log(counts + shares)
    parts = [kept * evidence, (1 - kept) * priors.COUNT_WEIGHT * vote]
    return parts if scores is None else [*parts, kept**priors.SCORE_POWER * scores]


def group_numbers(related: Sequence[np.ndarray], votes: VoteMatrix) -> np.ndarray:
    """For each annotator and one more, the number of their group, or 0."""
    group = np.zeros(votes.n_annotators + 1, dtype=np.intp)
    for number, members in enumerate(related, start=1):
        group[members] = number
    return group


def related_correlation(votes: VoteMatrix, group: np.ndarray) -> np.ndarray:
    """The correlation of each annotator's errors with their group's, or 0.

    It counts only as far as the group's votes meet votes from outside it, so a group of everyone has none.
    """
    if not group.any():
        return np.zeros(len(group))
    row, number, n_alike = _group_sizes(votes, group)
    weight = votes.voted_weight.ravel()[row]
    meets = np.bincount(number, weight * (n_alike < votes.n_votes.ravel()[row]), group.max() + 1)
    overlap = meets / (np.bincount(number, weight, len(meets)) + 1e-300)
    return priors.RELATED_CORRELATION * overlap[group] * (group > 0)


def discount_related(votes: VoteMatrix, group: np.ndarray, correlation: np.ndarray) -> VoteMatrix:
    """Let m votes of one group on one item count as m / (1 + (m - 1) · correlation)."""
    if not group.any():
        return votes
    matrix = votes.matrix
    _, _, n_alike = _group_sizes(votes, group)
    data = 1 / (1 + (n_alike - 1) * correlation[votes.responses.annotator[matrix.indices]])
    return replace(votes, matrix=sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape))


def _group_sizes(votes: VoteMatrix, group: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each vote: its row, its annotator's group, and the number of that group's votes in that row."""
    row = np.repeat(np.arange(votes.gold.size), votes.n_votes.ravel())
    number = group[votes.responses.annotator[votes.matrix.indices]]
    _, kind, sizes = np.unique(row * len(group) + number, return_inverse=True, return_counts=True)
    return row, number, sizes[kind]
