"""The single votes that the noise is fitted on. On large data, a part of them serves."""

from typing import NamedTuple

import numpy as np

from ._regression import sample_rows
from ._vote_matrix import VoteMatrix

_TAG_VOTES = 60_000  # that are kept in all, unless that would leave fewer than the next
_VOTES_PER_ANSWER = 100  # of each tag


class VoteSample(NamedTuple):
    """Single votes, each with its share of its item's weight."""

    row: np.ndarray
    annotator: np.ndarray
    question: np.ndarray
    answer: np.ndarray
    weight: np.ndarray

    def take(self, scores: np.ndarray) -> np.ndarray:
        """The scores of each vote's item and question, in the shape (n_sources, n_votes, n_answers)."""
        return scores.reshape(len(scores), -1, scores.shape[-1])[:, self.row]

    def only(self, kept: np.ndarray) -> "VoteSample":
        return VoteSample(*(field[kept] for field in self))


def sample_votes(votes: VoteMatrix, scores: np.ndarray) -> VoteSample:
    """All the votes that have weight, or as many as it takes to fit the slopes of the `scores`."""
    share = votes.voted_weight / (votes.matrix.sum(axis=1).reshape(votes.gold.shape) + 1e-300)
    each = votes.weighted(share).tocoo()
    _, n_questions, n_answers = votes.shape
    kept = sample_rows(each.data, 1, n_answers) if n_questions == 1 else np.flatnonzero(each.data)
    annotator, question, answer = (field[each.col[kept]] for field in votes.responses)
    sample = VoteSample(each.row[kept], annotator, question, answer, each.data[kept])
    if n_questions == 1 or len(kept) <= _TAG_VOTES:
        return sample
    return _thin_tags(sample, scores, max(_VOTES_PER_ANSWER, _TAG_VOTES // (2 * n_questions)))


def _thin_tags(sample: VoteSample, scores: np.ndarray, n_kept: int) -> VoteSample:
    """Keep `n_kept` votes for each tag and answer. Each stands for a run of votes with similar scores.

    A random sample would lose the rare tags, and the few votes that the scores contradict. So the votes are
    sorted, the most surprising first, and the runs grow longer along that order.
    """
    support = np.zeros(len(sample.row))
    for source in scores:
        for_tag = (source[..., 1] - source[..., 0]).ravel()[sample.row]
        support += np.where(sample.answer == 1, for_tag, -for_tag) / (for_tag.std() + 1e-12)
    cell = 2 * sample.question + sample.answer
    order = np.lexsort((support, cell))
    cell = cell[order]

    sizes = np.bincount(cell)
    rank = np.arange(len(cell)) - (np.cumsum(sizes) - sizes)[cell]
    run = np.minimum(rank, (n_kept * np.sqrt(rank / sizes[cell])).astype(int))
    _, first, length = np.unique(cell * n_kept + run, return_index=True, return_counts=True)
    weight = np.add.reduceat(sample.weight[order], first)
    return sample.only(order[first + length // 2])._replace(weight=weight)
