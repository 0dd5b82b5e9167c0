"""The three steps in order: evidence, caution and gold."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._caution import discount_related, group_numbers, related_correlation
from ._evidence import Evidence, fit_evidence, fixed_evidence
from ._gold_step import learn_from_gold
from ._guessing import Guessing, fit_guessing
from ._likeness import Likeness
from ._noise_prior import NoiseForm
from ._vote_matrix import VoteMatrix, softmax
from ._vote_model import VoteModel


@dataclass(frozen=True)
class Fit:
    """What the core found."""

    model: VoteModel
    belief: np.ndarray
    independent: np.ndarray  # the belief without caution, which rates the annotators more fairly
    guessing: Guessing
    evidence: Evidence
    gold_problem: str | None
    suspicion: np.ndarray | None  # with gold: how far each item's votes were doubted before it was seen

    @property
    def facts(self) -> dict[str, Any]:
        """The fields of a result that come from here, beside the belief."""
        return {"independent": self.independent, "suspicion": self.suspicion}

    def warn_of_gold(self, stacklevel: int) -> None:
        if self.gold_problem:
            warnings.warn(
                f"{self.gold_problem}, so it hardly corrects other rows. Pass every label that was checked, "
                "whatever was found.",
                stacklevel=stacklevel + 1,
            )


def fit_core(
    votes: VoteMatrix,
    scores: Any = (),
    *,
    likeness: Likeness | None = None,
    related: Sequence[np.ndarray] = (),
    form: NoiseForm | None = None,
    is_cautious: bool = True,
    **em_options: Any,
) -> Fit:
    """Estimate the true answers.

    `scores` are classifiers' held-out logits, each in the shape of a belief. With the items' `likeness`, the
    gold also corrects the items that are like the checked ones. `related` holds disjoint groups of
    annotators' positions. A `form` of the noise holds for all annotators.
    """
    scores = np.reshape(scores, (-1, *votes.shape))
    group = group_numbers(related, votes)
    correlation = related_correlation(votes, group)
    votes = discount_related(votes, group, correlation)
    guessing = fit_guessing(votes, scores, form or NoiseForm())
    is_pooled = form is not None or votes.n_annotators == 1
    evidence = fixed_evidence(votes, guessing) if is_pooled else fit_evidence(votes, guessing, **em_options)
    plain = VoteModel(evidence.tables, None, group, correlation)
    models = [replace(plain, skill=evidence.skill), plain] if is_cautious else [plain]

    if votes.n_annotators == 1:  # caution does not discount a lone vote
        beliefs = [guessing.lone_belief(votes)] * len(models)
    else:
        beliefs = [softmax(model.logits(votes, guessing.scores)) for model in models]
    if (votes.gold < 0).all():
        return Fit(models[0], beliefs[0], beliefs[-1], guessing, evidence, None, None)
    gold = learn_from_gold(votes, models, beliefs, guessing.scores, scores, likeness)
    return Fit(
        gold.models[0], gold.beliefs[0], gold.beliefs[-1], guessing, evidence, gold.problem, gold.suspicion
    )
