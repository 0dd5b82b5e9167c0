"""What a fit keeps in order to aggregate new votes."""

from dataclasses import dataclass

import numpy as np

from .._stored import part
from ._caution import cautious_parts, discount_related
from ._gold import Correction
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

    def logits(self, votes: VoteMatrix, scores: np.ndarray | None) -> np.ndarray:
        """The sum of the parts: the logits before any gold is seen."""
        logits, *others = self.parts(votes, scores)
        for other in others:
            logits += other
        return logits

    def belief(self, votes: VoteMatrix) -> np.ndarray:
        """The belief from any votes alone, whose annotators are numbered as in the fit."""
        votes = discount_related(votes, self.group, self.correlation)
        if self.correction is None:
            logits = self.logits(votes, None)
        else:
            logits = self.correction.logits(votes, self.parts(votes, None))
        return impose_gold(softmax(logits), votes.gold)
