"""The last step of a fit: correct the beliefs by what the gold teaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._rows import row_hashes
from . import _priors as priors
from ._gold import Clue, Correction, checked_rows, fit_correction
from ._likeness import Likeness
from ._scores import standardized
from ._selection import selection_trust
from ._vote_matrix import VoteMatrix, impose_gold, most_likely, softmax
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
    opinions: np.ndarray,
) -> GoldStep:
    """Correct each of the `models`, whose `beliefs` know nothing of the gold yet. The first is the main one.

    `score_evidence` is the log-likelihood of the held-out `scores`, as the beliefs have weighed it.
    """
    if len(checked_rows(votes)) == 0:
        return GoldStep(models, [impose_gold(belief, votes.gold) for belief in beliefs])
    trust, problem = selection_trust(votes, beliefs[0])
    right = votes.shares.multiply(beliefs[0].reshape(votes.shares.shape)).sum(axis=1)
    suspicion = ((votes.n_votes > 0) - right.reshape(votes.gold.shape)).sum(axis=1)
    scores = np.concatenate([scores, opinions])
    corrected_models = []
    corrected_beliefs = []
    for model in models:
        parts = model.parts(votes, score_evidence)
        is_cautious = model.skill is not None
        correction, belief = correct_belief(votes, parts, scores, None, trust=trust, is_cautious=is_cautious)
        corrected_models.append(replace(model, correction=correction))
        corrected_beliefs.append(belief)
    return GoldStep(corrected_models, corrected_beliefs, problem, suspicion)


def correct_belief(
    votes: VoteMatrix,
    parts: Sequence[np.ndarray],
    scores: np.ndarray,
    likeness: Likeness | None,
    *,
    trust: float,
    is_cautious: bool,
) -> tuple[Correction, np.ndarray]:
    """What the gold teaches about the votes, and the belief about every item once it is seen.

    `parts` add up to the logits without gold, and `scores` are the classifiers' held-out ones. No classifier
    is fitted again, so this is quick enough to follow every answer of a reviewer.
    """
    scores = standardized(scores, votes.weight[:, None] * np.ones(votes.gold.shape))
    # Evidence that is not discounted grows with the votes, and so must what corrects it.
    power = priors.GOLD_VOTE_POWER if not is_cautious else -priors.GOLD_VOTE_POWER
    correction, logits = fit_correction(votes, parts, scores, [], trust=trust, power=power)
    if likeness is not None:
        clues = _clues_of_like_items(votes, softmax(logits), likeness, trust)
        # The first correction stays, as it is the one that holds for votes without features.
        _, logits = fit_correction(votes, parts, scores, clues, trust=trust, power=power)
    return correction, impose_gold(softmax(logits), votes.gold)


def _clues_of_like_items(
    votes: VoteMatrix, belief: np.ndarray, likeness: Likeness, trust: float
) -> list[Clue]:
    """How the checks of like items departed from `belief`, and what is believed of like items."""
    n_items = len(belief)
    known = impose_gold(belief.copy(), votes.gold)
    rows = checked_rows(votes)
    surprise = (known[rows] - belief[rows]).reshape(len(rows), -1)
    worth = trust * votes.weight[rows] + 1e-12
    nearby = likeness.spread(rows, surprise, worth, _given_labels(votes))

    # This stands in for a classifier that is trained again, on the labels as they are now believed to be.
    smoothed = likeness.smooth(known.reshape(n_items, -1), votes.weight > 0).reshape(votes.shape)
    [smoothed] = standardized(smoothed[None], votes.weight[:, None] * np.ones(votes.gold.shape))
    # A model without signal scores its held-out rows the wrong way round, which must not pass for a signal.
    return [
        Clue(nearby.reshape(votes.shape), priors.GOLD_SPREAD, expected=1, lowest=0),
        Clue(smoothed, priors.GOLD_TRUST_SPREAD, lowest=0),
    ]


def _given_labels(votes: VoteMatrix) -> np.ndarray:
    """One number for all items whose votes favour the same class or tags, and one for those without."""
    majority = most_likely(votes.shares.toarray().reshape(votes.shape))
    return row_hashes(np.where(votes.n_votes > 0, majority, -1))
