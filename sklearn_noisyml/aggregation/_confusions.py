"""The annotators' confusions with a finished belief."""

from dataclasses import replace

import numpy as np

from .._core import VoteMatrix, fit_core, most_likely
from .._core import _priors as priors
from .._core._guessing import prior_guessing
from .._core._tables import Tables, count_tables
from .._core._vote_matrix import Responses, class_shares, normalize, total
from .._result import Result
from ._matrix import matrix_of


def _is_cautious(result: Result) -> bool:
    """Whether the result's own belief already allows for shared errors."""
    return result.independent is not None or result.has_features


def _independent_belief(result: Result) -> np.ndarray:
    return result.belief if result.independent is None else result.independent


def beliefs_of(result: Result, votes: VoteMatrix) -> tuple[np.ndarray, np.ndarray]:
    """The belief of `Consensus` with caution and without: the result's own, or else from its votes."""
    if _is_cautious(result):
        return result.belief, _independent_belief(result)
    fit = fit_core(votes)
    return fit.belief, fit.independent


def with_cautious_belief(result: Result) -> Result:
    """The result, with the belief of `Consensus` where the model's own is too sure of itself."""
    if result.votes is None or _is_cautious(result):
        return result
    belief = fit_core(matrix_of(result)).belief
    return replace(result, proba=belief[..., 1] if result.is_tags else belief[:, 0])


def measure_tables(votes: VoteMatrix, belief: np.ndarray, checked: np.ndarray) -> tuple[Tables, np.ndarray]:
    """The tables from the votes that could be `checked`, and the number of those for each response."""
    counts = votes.count_truths(belief, checked * votes.weight[:, None])
    shares = class_shares(votes.voted_weight, belief)
    return count_tables(votes, counts, shares, prior_guessing(votes).precision), total(counts)


def confusion_matrices(votes: VoteMatrix, belief: np.ndarray, checked: np.ndarray) -> np.ndarray:
    """P(vote | truth), of shape (n_annotators, n_questions, n_answers, n_answers), the truth in the rows."""
    tables, n_votes = measure_tables(votes, belief, checked)
    shape = (votes.n_annotators, *votes.voted.shape)
    given = np.tile(priors.PRIOR_VOTES * votes.voted, (votes.n_annotators, 1, 1))
    given[votes.responses] += n_votes
    joint = tables.of(Responses(*np.indices(shape).reshape(3, -1))) * given.reshape(-1, 1)
    return normalize(joint.reshape(*shape, -1).swapaxes(2, 3))


def confusions_of(result: Result) -> np.ndarray:
    """The matrices of a fitted model: by its belief or, if that only mirrors the votes, by its labels."""
    votes, belief = matrix_of(result), _independent_belief(result)
    if not result.is_posterior:
        belief = (most_likely(belief)[..., None] == np.arange(votes.n_answers)).astype(float)
    return confusion_matrices(votes, belief, result.checked)
