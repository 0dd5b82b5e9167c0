"""The last step of a fit: correct the beliefs by what the gold teaches."""

from dataclasses import dataclass, replace

import numpy as np

from . import _priors as priors
from ._gold import fit_correction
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
    opinions: np.ndarray,
) -> GoldStep:
    """Correct each of the `models`, whose `beliefs` know nothing of the gold yet. The first is the main one.

    `score_evidence` is the log-likelihood of the held-out `scores`, as the beliefs have weighed it.
    """
    if not (votes.gold[votes.weight > 0] >= 0).any():
        return GoldStep(models, [impose_gold(belief, votes.gold) for belief in beliefs])
    trust, problem = selection_trust(votes, beliefs[0])
    right = votes.shares.multiply(beliefs[0].reshape(votes.shares.shape)).sum(axis=1)
    suspicion = ((votes.n_votes > 0) - right.reshape(votes.gold.shape)).sum(axis=1)
    weight = votes.weight[:, None] * np.ones(votes.gold.shape)
    scores = standardized(scores, weight)
    opinions = standardized(opinions, weight)
    corrected_models = []
    corrected_beliefs = []
    for model in models:
        parts = model.parts(votes, score_evidence)
        # Evidence that is not discounted grows with the votes, and so must what corrects it.
        power = priors.GOLD_VOTE_POWER * (1 if model.skill is None else -1)
        correction = fit_correction(votes, parts, scores, opinions, trust=trust, power=power)
        belief = softmax(correction.logits(votes, parts, [*scores, *opinions]))
        corrected_models.append(replace(model, correction=correction))
        corrected_beliefs.append(impose_gold(belief, votes.gold))
    return GoldStep(corrected_models, corrected_beliefs, problem, suspicion)
