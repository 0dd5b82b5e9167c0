"""Labelling rules, which name one class or abstain. An annotator counts as one by degrees."""

import numpy as np

from . import _priors as priors
from ._tables import Tables
from ._vote_matrix import VoteMatrix, normalize, total


def rule_likeness(votes: VoteMatrix, extra_votes: float) -> np.ndarray:
    """How far each annotator keeps to one answer, from 0 to 1, in the shape (n_annotators + 1, n_questions).

    `extra_votes` at the usual shares allow for chance.
    """
    shares = normalize(_answers_given(votes) + extra_votes * votes.voted)
    variety = 1 - total(shares**2)
    usual_variety = 1 - total(votes.voted**2)
    return (1 - variety / (usual_variety + 1e-300)).clip(0, 1) ** priors.RULE_POWER


def catch_all_share(votes: VoteMatrix) -> np.ndarray:
    """For each response, the share of its votes that say nothing, because a rule fires on too many items.

    A rule that fires on three times as many items as an average class has is taken to be idle on two thirds.
    """
    excess = 1 - 1 / (votes.n_answers * _reach(votes)).clip(1)
    share = rule_likeness(votes, priors.PRIOR_VOTES) * excess
    return share[votes.responses.annotator, votes.responses.question]


def firing_evidence(votes: VoteMatrix, tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood ratio of each annotator's voting at all, and the log-likelihood of nobody's voting.

    They count as far as someone is like a rule, whose evidence is whether it fires.
    """
    likeness = rule_likeness(votes, priors.PRIOR_VOTES)[..., None]
    reach = _reach(votes)[..., None]
    ratio = tables.seen / tables.shares
    # Given each truth, the odds of its voting are those overall times the ratio.
    abstains = -np.log1p(reach / (1 - reach) * ratio)
    return np.exp(likeness * (np.log(ratio) - abstains)), (likeness * abstains).sum(axis=0)


def _reach(votes: VoteMatrix) -> np.ndarray:
    """The share of the items on which each annotator answers each question."""
    return total(_answers_given(votes)) / (votes.n_voted + 1)


def _answers_given(votes: VoteMatrix) -> np.ndarray:
    """The number of votes by annotator, question and answer."""
    counts = np.zeros((votes.n_annotators + 1, *votes.voted.shape))
    counts[votes.responses] = votes.response_counts
    return counts
