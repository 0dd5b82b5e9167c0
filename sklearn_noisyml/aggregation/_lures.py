"""Errors that annotators share: some items look like a class that they are not.

An item has, with the chance `hardness`, a *lure*: one wrong answer that tempts everyone. An annotator falls
for it with their own `gullibility`, and otherwise votes by their confusion matrix. Annotators who meet the
same lures form a *panel*. Panel 0 is the crowd at large, and each group of related annotators is another.

Only a class that somebody voted for is a lure worth summing over, so the work is linear in the votes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ._ballots import Ballots, Marks, summing, total

_BLOCK = 1 << 18
_MAX_EXPONENT = 600  # beyond this exp overflows, and the item is beyond doubt anyway


class Tables(NamedTuple):
    """A model's terms for some marks. The first two have one column per truth."""

    log_chance: np.ndarray  # of the mark, by the confusion matrix
    log_pull: np.ndarray  # how much likelier it is if its answer is the lure than if another answer is
    log_resist: np.ndarray  # the chance of not falling for a lure
    lure: np.ndarray  # (n_panels, n_questions, n_answers): the chance that a wrong answer is the lure


def make_tables(marks: Marks, chance: np.ndarray, gullibility: np.ndarray, lure: np.ndarray) -> Tables:
    """`chance` is overwritten. `gullibility` has one entry per mark."""
    log_pull = (gullibility / (1 - gullibility))[:, None] / chance
    np.log1p(log_pull, out=log_pull)
    log_pull[np.arange(len(chance)), marks.answer] = 0  # the truth is no lure
    return Tables(np.log(chance, out=chance), log_pull, np.log1p(-gullibility), lure)


def lure_chances(hardness: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Spread each panel's hardness over the wrong answers.

    No answer is more often a lure than it is true. Otherwise lures would explain a rare class away.
    """
    return np.minimum(hardness[:, None, None] / max(shares.shape[1] - 1, 1), shares)


class Weighing(NamedTuple):
    """What the votes say about each truth, and the terms from which `Claims.count` goes on."""

    evidence: np.ndarray  # (n_rows, n_answers): the log-likelihood
    factor: np.ndarray  # (n_sittings, n_answers): by how much lures change the likelihood
    easy: np.ndarray  # (n_sittings, n_answers): the part of it in which there is no lure
    lured: np.ndarray  # (n_claims, n_answers): the part in which the claim is the lure


@dataclass(frozen=True)
class Claims:
    """Rows of votes, grouped twice.

    A *sitting* is one panel's votes in one row. A *claim* is those of them that give the same answer.
    """

    matrix: sparse.csr_array  # (n_rows, n_marks)
    by_claim: sparse.csr_array  # (n_claims, n_marks)
    to_sitting: sparse.csr_array  # (n_sittings, n_claims)
    to_row: sparse.csr_array  # (n_rows, n_sittings)
    sitting: np.ndarray  # of each claim
    answer: np.ndarray  # of each claim
    row: np.ndarray  # of each sitting
    kind: np.ndarray  # of each sitting: its panel and question, as one position

    def weigh(self, tables: Tables) -> Weighing:
        lure = tables.lure.reshape(-1, tables.lure.shape[-1])
        has_lure = (total(lure)[:, None] - lure).take(self.kind, axis=0)
        log_resist = self.to_sitting @ (self.by_claim @ tables.log_resist)
        chance = lure[self.kind[self.sitting], self.answer]
        lured = self.by_claim @ tables.log_pull
        lured += (log_resist[self.sitting] + np.log(chance))[:, None]
        np.exp(np.minimum(lured, _MAX_EXPONENT, out=lured), out=lured)
        factor = has_lure - (self.to_sitting @ chance)[:, None]  # the lures for which nobody voted
        factor *= np.exp(log_resist)[:, None]
        factor += self.to_sitting @ lured
        factor += (easy := 1 - has_lure)
        return Weighing(self.matrix @ tables.log_chance + self.to_row @ np.log(factor), factor, easy, lured)

    def count(self, weighing: Weighing, belief: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often each mark's answer was the lure, by truth, and how often the mark met any lure."""
        share = belief.take(self.row, axis=0) / weighing.factor
        met = np.maximum(total(share * (weighing.factor - weighing.easy)), 0)
        lured = share.take(self.sitting, axis=0)
        lured *= weighing.lured
        return self.by_claim.T @ lured, self.by_claim.T @ met[self.sitting]


def group_claims(matrix: sparse.csr_array, ballots: Ballots, panel: np.ndarray) -> Claims:
    """Group the rows `matrix`, whose columns are the marks of `ballots`. `panel` is by annotator."""
    votes, marks, (_, n_questions, n_answers) = matrix.tocoo(), ballots.marks, ballots.shape
    n_kinds = (int(panel.max()) + 1) * n_questions
    kind = panel[marks.annotator[votes.col]] * n_questions + marks.question[votes.col]
    keys = (votes.row.astype(np.int64) * n_kinds + kind) * n_answers + marks.answer[votes.col]
    claims, claim = np.unique(keys, return_inverse=True)
    sittings, sitting = np.unique(claims // n_answers, return_inverse=True)
    row, kind = np.divmod(sittings, n_kinds)
    shape = (len(claims), matrix.shape[1])
    by_claim = sparse.csr_array((votes.data, (claim.astype(votes.col.dtype), votes.col)), shape)
    to_sitting, to_row = summing(sitting, len(sittings)), summing(row, matrix.shape[0])
    return Claims(matrix, by_claim, to_sitting, to_row, sitting, claims % n_answers, row, kind)


def claims_in_blocks(ballots: Ballots, panel: np.ndarray) -> Iterator[tuple[slice, Claims]]:
    """Split the rows, so that no temporary array outgrows the processor's cache or the tables."""
    matrix, n_rows = ballots.matrix, ballots.matrix.shape[0]
    votes_per_block = max(_BLOCK // ballots.n_answers, matrix.shape[1])
    step = max(1, votes_per_block * n_rows // max(matrix.nnz, 1))
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        yield rows, group_claims(matrix[rows], ballots, panel)
