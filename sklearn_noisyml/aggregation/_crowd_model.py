"""The fitted parameters of `Consensus`, and the belief that they give about any votes."""

from dataclasses import dataclass

import numpy as np

from .._stored import part
from ._ballots import Ballots, Marks, impose_gold, softmax, summing
from ._confusions import Confusions
from ._correction import Correction, Terms
from ._discount import joint_worth, worth
from ._lures import Tables, claims_in_blocks, lure_chances, make_tables
from ._rules import Rules, mark_chances
from ._scores import Opinion
from ._shares import trust_in_shares


@part("crowd model")
@dataclass(frozen=True)
class CrowdModel:
    """All that it takes to judge votes. Arrays by annotator end in one more, of whom nothing is known."""

    shares: np.ndarray  # (n_questions, n_answers)
    voted: np.ndarray  # the shares of the votes, likewise
    checked: np.ndarray  # (n_questions,): the share of the items whose votes could be checked
    confusions: Confusions  # of the votes that follow no lure
    rules: Rules
    panel: np.ndarray
    gullibility: np.ndarray
    hardness: np.ndarray  # (n_panels,)
    correction: Correction
    discount: float = 0.0

    @property
    def dependence(self) -> float:
        """How far the votes on one item err together, by lures and beyond them."""
        n_votes = self.confusions.totals.sum(axis=(1, 2)) + 1e-9
        return self.discount + float(
            np.average(self.hardness[self.panel] * self.gullibility, weights=n_votes)
        )

    def tables(self, marks: Marks) -> Tables:
        chances = mark_chances(marks, self.confusions, self.rules)
        return make_tables(
            marks, chances, self.gullibility[marks.annotator], lure_chances(self.hardness, self.shares)
        )

    def evidence(self, ballots: Ballots) -> np.ndarray:
        """The log-likelihood of each item's votes given each truth, in the shape of a belief."""
        tables = self.tables(ballots.marks)
        blocks = [claims.weigh(tables).evidence for _, claims in claims_in_blocks(ballots, self.panel)]
        return np.concatenate(blocks).reshape(ballots.shape)

    def own_evidence(self, ballots: Ballots, rows: np.ndarray) -> np.ndarray:
        """How much evidence the gold rows `rows` would lose if each were left out of the confusions."""
        votes = ballots.matrix[rows].tocoo()
        marks, row = Marks(*(field[votes.col] for field in ballots.marks)), rows[votes.row]
        each, truth, falls = np.arange(len(row)), ballots.gold.ravel()[row], self.gullibility[marks.annotator]
        lure = lure_chances(self.hardness, self.shares)[
            self.panel[marks.annotator], marks.question, marks.answer
        ]
        lured = (falls * lure / (1 - falls))[:, None] * (
            marks.answer[:, None] != np.arange(ballots.n_answers)
        )
        chance = self.confusions.table(marks)
        # A vote was counted as far as it followed no lure.
        counted = np.minimum(ballots.weight[row // ballots.shape[1]], 1) * (
            self.rules.answer[marks.annotator] < 0
        )
        counted *= (chance / (chance + lured))[each, truth]
        without = self.confusions.table_without(marks, truth, counted)
        return summing(votes.row, len(rows)) @ np.log((chance + lured) / (without + lured))

    def terms(self, ballots: Ballots, evidence: np.ndarray, opinion: Opinion | None = None) -> Terms:
        """Discount the votes, and with them what they taught about the class shares."""
        each = worth(ballots.n_votes, self.discount)[:, None, None]
        evidence, unlearnt = evidence * each, (1 - each) * np.log(self.voted / self.shares)
        if opinion is None:
            log_prior = (np.log(self.shares) + unlearnt) * trust_in_shares(ballots, self.checked)
            return Terms(evidence, log_prior, each.ravel())
        log_prior = opinion.log_prior + unlearnt
        correlation = self.discount * opinion.clarity * (ballots.n_votes > 0)[:, None]
        both = joint_worth(evidence + log_prior, self.shares, correlation)[..., None]
        return Terms(both * evidence, both * log_prior, each.ravel())

    def belief(self, ballots: Ballots, terms: Terms | None = None) -> np.ndarray:
        """The belief about any votes, whose annotators are numbered as in the fit."""
        terms = terms or self.terms(ballots, self.evidence(ballots))
        return impose_gold(softmax(self.correction.logits(ballots, terms)), ballots.gold)
