"""Gold: one penalised softmax regression from the evidence to the checked labels, centred on the evidence.

It is conditional on the votes and scores, so it holds for gold that was picked by those.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._stored import part
from . import _priors as priors
from ._regression import Term, fit_softmax
from ._vote_matrix import VoteMatrix, impose_gold, indicator


@part("gold regression")
@dataclass(frozen=True)
class Correction:
    """What the gold taught."""

    slopes: np.ndarray  # of the votes' shares, of the parts of the evidence, and of further scores
    columns: list[np.ndarray]  # of each of `_designs`, those that met gold
    coefficients: list[np.ndarray]

    def shift(self, votes: VoteMatrix, features: Sequence[np.ndarray]) -> np.ndarray:
        """What to add to the logits. New votes have no scores, so the last `features` may be left out."""
        shift = self.slopes[0] * votes.shares.toarray().reshape(votes.shape)
        for slope, feature in zip(self.slopes[1:], features, strict=False):
            shift += slope * feature
        for design, columns, values in zip(_designs(votes), self.columns, self.coefficients, strict=True):
            shift += (design[:, columns] @ values).reshape(votes.shape)
        return shift


def fit_correction(
    votes: VoteMatrix,
    parts: Sequence[np.ndarray],
    scores: Sequence[np.ndarray],
    opinions: Sequence[np.ndarray],
    trust: float,
) -> Correction:
    """`parts` add up to the logits without gold. `opinions` are held-out scores of models of the gold alone."""
    rows = np.flatnonzero((votes.gold >= 0).any(axis=1) & (votes.weight > 0))
    checked = votes.take(rows)
    features = [checked.shares.toarray(), *(feature[rows] for feature in (*parts, *scores, *opinions))]
    sizes, narrow, wide = (
        [1, len(parts) + len(scores), len(opinions)],
        priors.GOLD_SPREAD,
        priors.GOLD_TRUST_SPREAD,
    )
    slopes = Term(
        np.column_stack([feature.ravel() for feature in features]),
        np.repeat([wide, narrow, wide], sizes),
        # A model without signal scores its held-out rows the wrong way round, which must not pass for a signal.
        np.repeat([-np.inf, -np.inf, 0], sizes),
    )
    designs = _designs(checked)
    columns = [np.unique(design.indices) for design in designs]
    spreads = [narrow, narrow, wide, narrow]
    terms = [
        Term(design[:, seen], spread) for design, seen, spread in zip(designs, columns, spreads, strict=True)
    ]
    n_checks = trust * checked.weight.sum()
    found, _ = fit_softmax(
        np.sum([part[rows] for part in parts], axis=0),
        [slopes, *terms],
        impose_gold(np.zeros(checked.shape), checked.gold),
        trust * n_checks / (n_checks + priors.GOLD_DOUBT) * checked.weight[:, None] * (checked.gold >= 0),
    )
    return Correction(found[0][:, 0], columns, found[1:])


def _designs(votes: VoteMatrix) -> list[sparse.csr_array]:
    """Terms by class, by answer and class, by annotator, and by annotator, answer and class."""
    (annotator, question, answer), (n_items, n_questions, n_answers) = votes.responses, votes.shape
    n_votes = votes.matrix.sum(axis=1).clip(1)
    scaled, n_cells = votes.weighted(n_votes**-priors.GOLD_VOTE_POWER).tocoo(), n_questions * n_answers
    row, cell, who = (
        scaled.row.astype(np.int64),
        (question * n_answers + answer)[scaled.col],
        annotator[scaled.col],
    )
    n_rows, n_annotators = votes.gold.size, votes.n_annotators
    return [
        indicator(np.tile(np.arange(n_questions), n_items), n_questions),
        sparse.csr_array((votes.matrix.data / n_votes[row], (row, cell)), (n_rows, n_cells)),
        sparse.csr_array(
            (scaled.data, (row * n_answers + cell % n_answers, who)), (n_rows * n_answers, n_annotators)
        ),
        sparse.csr_array((scaled.data, (row, who * n_cells + cell)), (n_rows, n_annotators * n_cells)),
    ]
