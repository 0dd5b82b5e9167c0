"""Gold: one penalised softmax regression from the evidence to the checked labels, centred on the evidence.

It is conditional on the votes, the scores and the features, so it holds for gold that was picked by those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._stored import part
from . import _priors as priors
from ._regression import Term, fit_softmax
from ._vote_matrix import VoteMatrix, impose_gold, indicator, softmax

_DOUBTS = np.linspace(0, 1, 101)  # at which the reach of the gold is tabulated


class Clue(NamedTuple):
    """Values in the shape of a belief, which the regression adds to the logits with a slope of their own."""

    values: np.ndarray
    spread: float  # of the slope's prior
    expected: float = 0.0  # the centre of that prior
    lowest: float = -np.inf


@part("gold regression")
@dataclass(frozen=True)
class Correction:
    """What the gold taught about the votes. It holds for new votes too."""

    slopes: np.ndarray  # of the votes' shares, and of the parts of the evidence
    power: float  # of an item's number of votes, by which its annotators' terms are multiplied
    columns: list[np.ndarray]  # of each of `_designs`, those that met gold
    coefficients: list[np.ndarray]
    reach: np.ndarray  # how much of it holds for an item, by the item's doubt without gold

    def logits(
        self, votes: VoteMatrix, parts: Sequence[np.ndarray], more: np.ndarray | int = 0
    ) -> np.ndarray:
        """The corrected sum of `parts`. `more` is the rest of the shift, which new votes lack."""
        shift = more + self.slopes[0] * votes.shares.toarray().reshape(votes.shape)
        # New votes have no scores, so the last part may be missing.
        for slope, values in zip(self.slopes[1:], parts, strict=False):
            shift += slope * values
        designs = _designs(votes, self.power)
        for design, columns, found in zip(designs, self.columns, self.coefficients, strict=True):
            coefficients = np.zeros((design.shape[1], found.shape[1]))
            coefficients[columns] = found
            shift += (design @ coefficients).reshape(votes.shape)
        logits = sum(parts[1:], parts[0])
        reach = reach_at(_doubt(logits), self.reach)
        # Being sure of a lone label proves little, as the scores were learnt from such labels.
        reach += (1 - reach) / votes.n_votes.clip(1) ** 2
        return logits + shift * reach[..., None]


def fit_correction(
    votes: VoteMatrix,
    parts: Sequence[np.ndarray],
    scores: np.ndarray | None,
    clues: Sequence[Clue],
    *,
    trust: float,
    power: float,
) -> tuple[Correction, np.ndarray]:
    """What the gold teaches about the votes, and every item's corrected logits.

    `parts` add up to the logits without gold. `scores` are a classifier's, held out and standardised. `trust`
    is the chance that every check was recorded.
    """
    rows = checked_rows(votes)
    checked = votes.take(rows)
    of_votes = [
        Clue(checked.shares.toarray(), priors.GOLD_TRUST_SPREAD),
        *(Clue(values[rows], priors.GOLD_SPREAD) for values in parts),
    ]
    slope_term = _slope_term([*of_votes, *(clue._replace(values=clue.values[rows]) for clue in clues)])
    vote_terms, columns = _vote_terms(checked, power)
    terms = [slope_term, *vote_terms]
    if scores is not None:
        # What the classifier takes for one class may truly be another, as when all labels confuse the two.
        spread = priors.GOLD_SPREAD / np.sqrt(votes.n_answers)
        terms.append(Term(scores[rows].reshape(-1, votes.n_answers), spread))

    logits = np.sum([values[rows] for values in parts], axis=0)
    expected = logits + sum(clue.expected * clue.values[rows] for clue in clues)
    target = impose_gold(np.zeros(checked.shape), checked.gold)
    weight = checked.weight[:, None] * (checked.gold >= 0)
    found, _ = fit_softmax(expected, terms, target, weight * worth_of_check(votes, trust))

    vote_slopes, clue_slopes = np.split(found[0][:, 0], [len(of_votes)])
    reach = tabulate_reach(_doubt(logits), weight)
    correction = Correction(vote_slopes, power, columns, found[1 : 1 + len(vote_terms)], reach)
    more = sum((clue.expected + slope) * clue.values for clue, slope in zip(clues, clue_slopes, strict=True))
    if scores is not None:
        more += (scores.reshape(-1, votes.n_answers) @ found[-1]).reshape(votes.shape)
    return correction, correction.logits(votes, parts, more)


def checked_rows(votes: VoteMatrix) -> np.ndarray:
    """The items whose gold is learnt from."""
    return np.flatnonzero((votes.gold >= 0).any(axis=1) & (votes.weight > 0))


def worth_of_check(votes: VoteMatrix, trust: float) -> float:
    """What each check counts for, between 0 and 1. A handful should change little.

    `trust` is squared, since gold that was picked by its value does more harm than fair gold does good.
    """
    n_checks = votes.weight[checked_rows(votes)].sum()
    return trust**2 * n_checks / (n_checks + priors.GOLD_DOUBT)


def _slope_term(clues: Sequence[Clue]) -> Term:
    """One coefficient for each clue, which is its slope less the expected one."""
    design = np.column_stack([clue.values.ravel() for clue in clues])
    spread = np.array([clue.spread for clue in clues])
    lowest = np.array([clue.lowest - clue.expected for clue in clues])
    return Term(design, spread, lowest, priors.HEAVY_TAILS)


def _vote_terms(checked: VoteMatrix, power: float) -> tuple[list[Term], list[np.ndarray]]:
    """A term for each of `_designs`, cut down to the columns that meet gold, and those columns."""
    designs = _designs(checked, power)
    spreads = [priors.GOLD_SPREAD, priors.GOLD_SPREAD, priors.GOLD_TRUST_SPREAD, priors.GOLD_SPREAD]
    columns = [np.unique(design.indices) for design in designs]
    terms = [
        Term(design[:, seen], spread, freedom=priors.HEAVY_TAILS)
        for design, seen, spread in zip(designs, columns, spreads, strict=True)
    ]
    return terms, columns


def _designs(votes: VoteMatrix, power: float) -> list[sparse.csr_array]:
    """Terms by class, by answer and class, by annotator, and by annotator, answer and class."""
    n_items, n_questions, n_answers = votes.shape
    n_rows = n_items * n_questions
    n_cells = n_questions * n_answers

    # These have one entry for each vote.
    each = votes.matrix.tocoo()
    row = each.row.astype(np.int64)
    annotator, question, answer = (codes[each.col] for codes in votes.responses)
    cell = question * n_answers + answer
    n_votes = votes.matrix.sum(axis=1)[row].clip(1)
    scaled = each.data * n_votes**power

    named_logit = row * n_answers + answer
    return [
        indicator(np.tile(np.arange(n_questions), n_items), n_questions),
        sparse.csr_array((each.data / n_votes, (row, cell)), (n_rows, n_cells)),
        sparse.csr_array((scaled, (named_logit, annotator)), (n_rows * n_answers, votes.n_annotators)),
        sparse.csr_array((scaled, (row, annotator * n_cells + cell)), (n_rows, votes.n_annotators * n_cells)),
    ]


def _doubt(logits: np.ndarray) -> np.ndarray:
    return 1 - softmax(logits.copy()).max(axis=-1)


def tabulate_reach(doubt: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Checks of doubtful items say little of sure ones. So each item counts the checks as sure as it."""
    nearest = np.rint(doubt.ravel() * (len(_DOUBTS) - 1)).astype(int)
    checks = np.bincount(nearest, weight.ravel(), len(_DOUBTS))
    doubts = _DOUBTS + priors.REACH_LEAST_DOUBT
    n_alike = np.minimum(doubts[:, None] / doubts, 1) ** priors.CHECK_FOCUS @ checks
    return n_alike / (n_alike + priors.REACH_CHECKS) * (1 + priors.REACH_CHECKS / checks.sum())


def reach_at(doubt: np.ndarray, table: np.ndarray) -> np.ndarray:
    return np.interp(doubt, _DOUBTS, table)
