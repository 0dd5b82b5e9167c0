"""The last step of a fit: correct the beliefs by what the gold teaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import _priors as priors
from ._gold import Clue, Correction, checked_rows, fit_correction, worth_of_check
from ._like_items import fill_in, smooth_beliefs, spread_surprises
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
    scores = standardized(scores, votes.weight[:, None] * np.ones(votes.gold.shape))
    corrected_models = []
    corrected_beliefs = []
    for model in models:
        parts = model.parts(votes, score_evidence)
        is_cautious = model.skill is not None
        correction, belief = correct_belief(
            votes, parts, scores, likeness, trust=trust, is_cautious=is_cautious
        )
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

    `parts` add up to the logits without gold, and `scores` holds any classifiers' standardised ones. No
    classifier is fitted again, so this is quick enough to follow every answer of a reviewer.
    """
    # Evidence that is not discounted grows with the votes, and so must what corrects it.
    power = -priors.GOLD_VOTE_POWER if is_cautious else priors.GOLD_VOTE_POWER
    clues = [Clue(source, priors.GOLD_SOURCE_SPREAD) for source in scores]
    mean_scores = scores.mean(axis=0) if len(scores) else None
    correction, logits = fit_correction(votes, parts, mean_scores, clues, trust=trust, power=power)
    if likeness is not None:
        belief = softmax(logits)
        nearby = spread_surprises(votes, belief, likeness, trust)
        smoothed = smooth_beliefs(votes, belief, likeness)
        # With few checks, the smoothed beliefs say nothing that the held-out scores have not said.
        smoothed_slope = priors.SMOOTHING_SLOPE * worth_of_check(votes, trust)
        # A model without signal scores its held-out rows the wrong way round, so no slope may be negative.
        clues += [
            Clue(nearby, priors.GOLD_SPREAD, expected=1, lowest=0),
            Clue(smoothed, priors.GOLD_TRUST_SPREAD, expected=smoothed_slope, lowest=0),
        ]
        # The first correction is kept, as it is the one that holds for votes without features.
        _, logits = fit_correction(votes, parts, smoothed, clues, trust=trust, power=power)
        logits = fill_in(votes, logits, likeness, trust)
    return correction, impose_gold(softmax(logits), votes.gold)
