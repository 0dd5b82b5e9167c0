"""The last step of a fit: correct the beliefs by what the gold teaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import _priors as priors
from ._gold import Clue, Correction, checked_rows, fit_correction
from ._likeness import Likeness
from ._scores import standardized
from ._selection import selection_trust
from ._vote_matrix import VoteMatrix, impose_gold, softmax
from ._vote_model import VoteModel


@dataclass(frozen=True)
class GoldStep:
    """The models and their beliefs once the gold is seen."""

    models: list[VoteModel]
    beliefs: list[np.ndarray]
    problem: str | None = None  # why the gold is hardly learnt from
    suspicion: np.ndarray | None = None  # how far each item's votes were doubted before the gold was seen


def learn_from_gold(
    votes: VoteMatrix,
    models: list[VoteModel],
    beliefs: list[np.ndarray],
    score_evidence: np.ndarray | None,
    scores: np.ndarray,
    likeness: Likeness | None,
) -> GoldStep:
    """Correct each of the `models`, whose `beliefs` know nothing of the gold yet. The first is the main one.

    `score_evidence` is the log-likelihood of the held-out `scores`, as the beliefs have weighed it.
    """
    if len(checked_rows(votes)) == 0:
        return GoldStep(models, [impose_gold(belief, votes.gold) for belief in beliefs])
    trust, problem = selection_trust(votes, beliefs[0])
    right = votes.shares.multiply(beliefs[0].reshape(votes.shares.shape)).sum(axis=1)
    suspicion = ((votes.n_votes > 0) - right.reshape(votes.gold.shape)).sum(axis=1)
    pooled = mean_scores(votes, scores)
    corrected_models = []
    corrected_beliefs = []
    for model in models:
        parts = model.parts(votes, score_evidence)
        is_cautious = model.skill is not None
        correction, belief = correct_belief(
            votes, parts, pooled, likeness, trust=trust, is_cautious=is_cautious
        )
        corrected_models.append(replace(model, correction=correction))
        corrected_beliefs.append(belief)
    return GoldStep(corrected_models, corrected_beliefs, problem, suspicion)


def mean_scores(votes: VoteMatrix, scores: np.ndarray) -> np.ndarray | None:
    """The mean of several classifiers' standardised scores, or None if there are none."""
    if len(scores) == 0:
        return None
    return standardized(scores, votes.weight[:, None] * np.ones(votes.gold.shape)).mean(axis=0)


def correct_belief(
    votes: VoteMatrix,
    parts: Sequence[np.ndarray],
    scores: np.ndarray | None,
    likeness: Likeness | None,
    *,
    trust: float,
    is_cautious: bool,
) -> tuple[Correction, np.ndarray]:
    """What the gold teaches about the votes, and the belief about every item once it is seen.

    `parts` add up to the logits without gold, and `scores` come from `mean_scores`. No classifier is fitted
    again, so this is quick enough to follow every answer of a reviewer.
    """
    # Evidence that is not discounted grows with the votes, and so must what corrects it.
    power = -priors.GOLD_VOTE_POWER if is_cautious else priors.GOLD_VOTE_POWER
    correction, logits = fit_correction(votes, parts, scores, [], trust=trust, power=power)
    if likeness is not None:
        belief = softmax(logits)
        nearby = _spread_surprises(votes, belief, likeness, trust)
        smoothed = _smooth_beliefs(votes, belief, likeness)
        # A model without signal scores its held-out rows the wrong way round, so no slope may be negative.
        clues = [
            Clue(nearby, priors.GOLD_SPREAD, expected=1, lowest=0),
            Clue(smoothed, priors.GOLD_TRUST_SPREAD, expected=trust * _expected_slope(votes), lowest=0),
        ]
        # The first correction is kept, as it is the one that holds for votes without features.
        _, logits = fit_correction(votes, parts, smoothed, clues, trust=trust, power=power)
    return correction, impose_gold(softmax(logits), votes.gold)


def _expected_slope(votes: VoteMatrix) -> float:
    """That of the smoothed beliefs. It grows with the checks, without which they say nothing new."""
    n_checks = votes.weight[checked_rows(votes)].sum()
    return priors.SMOOTHING_SLOPE * n_checks / (n_checks + priors.GOLD_DOUBT)


def _spread_surprises(votes: VoteMatrix, belief: np.ndarray, likeness: Likeness, trust: float) -> np.ndarray:
    """Logits that say how the checks of like items departed from `belief`."""
    rows = checked_rows(votes)
    surprise = impose_gold(belief[rows], votes.gold[rows]) - belief[rows]
    worth = trust * votes.weight[rows] + 1e-12
    # Less is known of an item that has no label, so there is more to learn about it.
    room = np.where(votes.n_votes.any(axis=1), 1, priors.UNLABELLED_ROOM)
    return likeness.spread(rows, surprise.reshape(len(rows), -1), worth, room).reshape(votes.shape)


def _smooth_beliefs(votes: VoteMatrix, belief: np.ndarray, likeness: Likeness) -> np.ndarray:
    """Scores that stand in for a classifier that is trained again, on the labels as they are now believed."""
    known = impose_gold(belief.copy(), votes.gold).reshape(len(belief), -1)
    smoothed = likeness.smooth(known, votes.weight > 0).reshape(1, *votes.shape)
    return standardized(smoothed, votes.weight[:, None] * np.ones(votes.gold.shape))[0]
