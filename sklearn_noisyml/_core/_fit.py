"""The three steps in order: evidence, caution and gold."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._stored import part
from . import _priors as priors
from ._caution import cautious_parts, discount_related, group_numbers, overlap_with_others
from ._evidence import Evidence, fit_evidence, fixed_evidence
from ._gold import Correction, fit_correction
from ._guessing import Guessing, NoiseForm, fit_guessing
from ._scores import standardized
from ._selection import selection_trust
from ._tables import Tables
from ._vote_matrix import VoteMatrix, impose_gold, softmax


@part("vote model")
@dataclass(frozen=True)
class VoteModel:
    """All it takes to aggregate new votes. Arrays by annotator end in one more, for an unknown annotator."""

    tables: Tables
    skill: np.ndarray | None  # None if the evidence is taken at its word
    group: np.ndarray  # 0, or the number of the annotator's group of related ones
    correlation: np.ndarray  # within that group
    correction: Correction | None = None

    def parts(self, votes: VoteMatrix, scores: np.ndarray | None) -> list[np.ndarray]:
        evidence = self.tables.evidence(votes)
        if self.skill is not None:
            return cautious_parts(votes, self.skill, self.tables.shares, evidence, scores)
        return [evidence] if scores is None else [evidence, scores]

    def belief(self, votes: VoteMatrix) -> np.ndarray:
        """The belief from any votes alone, whose annotators are numbered as in the fit."""
        votes = discount_related(votes, self.group, self.correlation)
        parts = self.parts(votes, None)
        logits = _add(parts) if self.correction is None else self.correction.logits(votes, parts, [])
        return impose_gold(softmax(logits), votes.gold)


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
    opinions: Any = (),
    related: Sequence[np.ndarray] = (),
    form: NoiseForm | None = None,
    is_cautious: bool = True,
    **em_options: Any,
) -> Fit:
    """Estimate the true answers.

    `scores` are classifiers' held-out logits, and `opinions` those of models of the gold alone, each in the
    shape of a belief. `related` holds disjoint groups of annotators' positions. A `form` of the noise holds
    for all annotators.
    """
    scores, opinions = (np.reshape(part, (-1, *votes.shape)) for part in (scores, opinions))
    group = group_numbers(related, votes)
    correlation = priors.RELATED_CORRELATION * overlap_with_others(votes, group)
    votes = discount_related(votes, group, correlation)
    guessing = fit_guessing(votes, scores, form or NoiseForm())
    is_pooled = form is not None or votes.n_annotators == 1
    evidence = fixed_evidence(votes, guessing) if is_pooled else fit_evidence(votes, guessing, **em_options)
    plain = VoteModel(evidence.tables, None, group, correlation)
    models = [replace(plain, skill=evidence.skill), plain] if is_cautious else [plain]

    beliefs = [softmax(_add(model.parts(votes, guessing.scores))) for model in models]
    problem = suspicion = None
    if (votes.gold[votes.weight > 0] >= 0).any():
        trust, problem = selection_trust(votes, beliefs[0])
        right = votes.shares.multiply(beliefs[0].reshape(votes.shares.shape)).sum(axis=1)
        suspicion = ((votes.n_votes > 0) - right.reshape(votes.gold.shape)).sum(axis=1)
        weight = votes.weight[:, None] * np.ones(votes.gold.shape)
        scores, opinions = standardized(scores, weight), standardized(opinions, weight)
        for position, model in enumerate(models):
            parts = model.parts(votes, guessing.scores)
            # Evidence that is not discounted grows with the votes, and so must what corrects it.
            power = priors.GOLD_VOTE_POWER * (1 if model.skill is None else -1)
            correction = fit_correction(votes, parts, scores, opinions, trust=trust, power=power)
            models[position] = replace(model, correction=correction)
            beliefs[position] = softmax(correction.logits(votes, parts, [*scores, *opinions]))
    beliefs = [impose_gold(belief, votes.gold) for belief in beliefs]
    return Fit(models[0], beliefs[0], beliefs[-1], guessing, evidence, problem, suspicion)


def _add(parts: list[np.ndarray]) -> np.ndarray:
    """Their sum, in place of the first."""
    for other in parts[1:]:
        parts[0] += other
    return parts[0]
