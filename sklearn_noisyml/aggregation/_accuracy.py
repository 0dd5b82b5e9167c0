"""How accurate each annotator is, when the truth is itself an estimate. doc/math/ has the formulas.

The model of independent errors is right about how accurate the crowd is, and about how much its members
differ. But it can be talked into ranking them backwards, by a group who err together. So it sets only the
scale. The order comes from each annotator's agreement with the others, and from the cautious belief.
"""

from collections.abc import Sequence

import numpy as np

from .._core import VoteMatrix
from .._core import _priors as priors
from .._core._caution import group_numbers, related_correlation
from .._core._evidence import fit_evidence
from .._core._guessing import prior_guessing
from .._core._vote_matrix import total


def estimate_accuracy(
    votes: VoteMatrix,
    counted: np.ndarray,
    cautious: np.ndarray,
    independent: np.ndarray,
    *,
    related: Sequence[np.ndarray],
    has_features: bool,
) -> np.ndarray:
    """Each annotator's share of right votes on the `counted` items and questions; NaN if they have none.

    `cautious` and `independent` are the beliefs with caution and without.
    """
    n_votes = count_votes(votes, counted)
    if not n_votes.any():
        return np.full(votes.n_annotators, np.nan)
    by_model = sum_over_votes(votes, independent, counted) / n_votes.clip(1)
    by_belief = sum_over_votes(votes, cautious, counted) / n_votes.clip(1)
    accuracy = _on_scale_of(by_model, by_belief, n_votes)

    compared = counted & (votes.n_votes > 1) & (votes.gold < 0)
    n_compared = count_votes(votes, compared)
    if n_compared.any():
        by_agreement = _on_scale_of(by_model, _agreement(votes, compared, by_model), n_compared)
        # Agreement knows nothing of the features, and says little of someone with few votes.
        share = n_compared / (n_votes + priors.PRIOR_VOTES)
        if has_features:
            share *= 1 - priors.FEATURE_SHARE
        accuracy += share * (by_agreement - accuracy)

    # The model deserves more trust as far as it knows which errors are shared: from gold, or from the caller.
    n_checks = np.count_nonzero((counted & (votes.gold >= 0)).any(axis=1))
    gold_share = n_checks**2 / (n_checks**2 + priors.AGREEMENT_CHECKS**2)
    accuracy += gold_share * (by_model - accuracy)
    correlation = related_correlation(votes, group_numbers(related, votes))[:-1]
    related_share = np.average(correlation, weights=n_votes) / priors.RELATED_CORRELATION
    accuracy += related_share * (by_model - accuracy)
    return np.where(n_votes > 0, accuracy.clip(0, 1), np.nan)


def count_votes(votes: VoteMatrix, counted: np.ndarray) -> np.ndarray:
    """Each annotator's number of votes on the `counted` items and questions."""
    return np.bincount(votes.responses.annotator, votes.matrix.T @ counted.ravel(), votes.n_annotators)


def sum_over_votes(votes: VoteMatrix, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """By annotator, the sum of `values`, which are shaped as a belief, at the answers that they gave."""
    annotator, _, answer = votes.responses
    sums = votes.count_truths(values, counted)
    return np.bincount(annotator, sums[np.arange(len(sums)), answer], votes.n_annotators)


def _agreement(votes: VoteMatrix, compared: np.ndarray, accuracy: np.ndarray) -> np.ndarray:
    """How much more often than by chance the other votes agree with each annotator's, weighted by skill."""
    skill = fit_evidence(votes, prior_guessing(votes), max_iter=1).skill

    each = votes.matrix.tocoo()
    kept = compared.ravel()[each.row]
    row = each.row[kept]
    annotator, question, answer = (field[each.col[kept]] for field in votes.responses)
    weight = skill[annotator]
    counts = votes.count_answers(skill[votes.responses.annotator]).reshape(-1, votes.n_answers)
    agreeing = (counts[row, answer] - weight) / (total(counts)[row] - weight)
    chance = total(votes.voted**2)
    n_votes = np.bincount(annotator, minlength=votes.n_annotators)
    beyond_chance = np.bincount(annotator, agreeing - chance[question], votes.n_annotators) / n_votes.clip(1)

    # In a small crowd, the best annotator is compared with worse ones than the others are.
    influence = np.bincount(annotator, weight, votes.n_annotators)
    merit = influence * (accuracy - chance.mean()).clip(priors.LEAST_KAPPA)
    return beyond_chance * (influence.sum() - influence) / (merit.sum() - merit)


def _on_scale_of(accuracy: np.ndarray, merit: np.ndarray, n_votes: np.ndarray) -> np.ndarray:
    """`merit`, shifted and stretched to the mean and the spread that `accuracy` has over all votes."""
    mean = np.average(accuracy, weights=n_votes)
    variance = np.average((accuracy - mean) ** 2, weights=n_votes)
    centred = merit - np.average(merit, weights=n_votes)
    return mean + centred * np.sqrt(variance / (np.average(centred**2, weights=n_votes) + 1e-18))
