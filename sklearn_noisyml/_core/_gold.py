"""Gold: one penalised softmax regression from the evidence to the checked labels, centred on the evidence.

It is conditional on the votes and scores, so it holds for gold that was picked by those.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._stored import part
from . import _priors as priors
from ._regression import HEAVY_TAILS, Term, fit_softmax
from ._vote_matrix import VoteMatrix, impose_gold, indicator, softmax

_DOUBTS = np.linspace(0, 1, 101)  # at which the reach of the gold is tabulated


@part("gold regression")
@dataclass(frozen=True)
class Correction:
    """What the gold taught."""

    slopes: np.ndarray  # of the votes' shares, of the parts of the evidence, and of further scores
    power: float  # of an item's number of votes, by which its annotators' terms are multiplied
    columns: list[np.ndarray]  # of each of `_designs`, those that met gold
    coefficients: list[np.ndarray]
    reach: np.ndarray  # how much of it holds for an item, by the item's doubt without gold

    def logits(
        self, votes: VoteMatrix, parts: Sequence[np.ndarray], more: Sequence[np.ndarray]
    ) -> np.ndarray:
        """The corrected sum of `parts`. New votes have no scores, so the last features may be left out."""
        shift, logits = self.slopes[0] * votes.shares.toarray().reshape(votes.shape), sum(parts[1:], parts[0])
        for slope, feature in zip(self.slopes[1:], [*parts, *more], strict=False):
            shift += slope * feature
        designs = _designs(votes, self.power)
        for design, columns, values in zip(designs, self.columns, self.coefficients, strict=True):
            shift += (design[:, columns] @ values).reshape(votes.shape)
        # Being sure of a lone label proves little, as the scores were learnt from such labels.
        reach, n_votes = reach_at(_doubt(logits), self.reach), votes.n_votes.clip(1)
        return logits + shift * (reach + (1 - reach) / n_votes**2)[..., None]


def fit_correction(
    votes: VoteMatrix,
    parts: Sequence[np.ndarray],
    scores: Sequence[np.ndarray],
    opinions: Sequence[np.ndarray],
    *,
    trust: float,
    power: float,
) -> Correction:
    """`parts` add up to the logits without gold. `opinions` are held-out scores of models of the gold."""
    rows = np.flatnonzero((votes.gold >= 0).any(axis=1) & (votes.weight > 0))
    checked, narrow, wide = votes.take(rows), priors.GOLD_SPREAD, priors.GOLD_TRUST_SPREAD
    features = [checked.shares.toarray(), *(feature[rows] for feature in (*parts, *scores, *opinions))]
    sizes = [1, len(parts) + len(scores), len(opinions)]
    # A model without signal scores its held-out rows the wrong way round, which must not pass for a signal.
    spread, lowest = np.repeat([wide, narrow, wide], sizes), np.repeat([-np.inf, -np.inf, 0], sizes)
    terms = [Term(np.column_stack([feature.ravel() for feature in features]), spread, lowest, HEAVY_TAILS)]
    designs = _designs(checked, power)
    columns = [np.unique(design.indices) for design in designs]
    for design, seen, each in zip(designs, columns, [narrow, narrow, wide, narrow], strict=True):
        terms.append(Term(design[:, seen], each, freedom=HEAVY_TAILS))

    logits = np.sum([part[rows] for part in parts], axis=0)
    weight = checked.weight[:, None] * (checked.gold >= 0)
    n_checks, target = trust * checked.weight.sum(), impose_gold(np.zeros(checked.shape), checked.gold)
    found, _ = fit_softmax(logits, terms, target, weight * trust * n_checks / (n_checks + priors.GOLD_DOUBT))
    return Correction(found[0][:, 0], power, columns, found[1:], tabulate_reach(_doubt(logits), weight))


def _doubt(logits: np.ndarray) -> np.ndarray:
    return 1 - softmax(logits.copy()).max(axis=-1)


def tabulate_reach(doubt: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Checks of doubtful items say little of sure ones. So each item counts the checks as sure as it."""
    nearest = np.rint(doubt.ravel() * (len(_DOUBTS) - 1)).astype(int)
    checks = np.bincount(nearest, weight.ravel(), len(_DOUBTS))
    doubts = _DOUBTS + priors.GUESS_RATE / 3
    n_alike = np.minimum(doubts[:, None] / doubts, 1) ** priors.CHECK_FOCUS @ checks
    return n_alike / (n_alike + priors.PRIOR_VOTES) * (1 + priors.PRIOR_VOTES / checks.sum())


def reach_at(doubt: np.ndarray, table: np.ndarray) -> np.ndarray:
    return np.interp(doubt, _DOUBTS, table)


def _designs(votes: VoteMatrix, power: float) -> list[sparse.csr_array]:
    """Terms by class, by answer and class, by annotator, and by annotator, answer and class."""
    (annotator, question, answer), (n_items, n_questions, n_answers) = votes.responses, votes.shape
    each, n_rows, n_cells = votes.matrix.tocoo(), votes.gold.size, n_questions * n_answers
    row, cell = each.row.astype(np.int64), (question * n_answers + answer)[each.col]
    who, n_votes = annotator[each.col], votes.matrix.sum(axis=1)[row].clip(1)
    scaled, own = each.data * n_votes**power, row * n_answers + answer[each.col]
    return [
        indicator(np.tile(np.arange(n_questions), n_items), n_questions),
        sparse.csr_array((each.data / n_votes, (row, cell)), (n_rows, n_cells)),
        sparse.csr_array((scaled, (own, who)), (n_rows * n_answers, votes.n_annotators)),
        sparse.csr_array((scaled, (row, who * n_cells + cell)), (n_rows, votes.n_annotators * n_cells)),
    ]
