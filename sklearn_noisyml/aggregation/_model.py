"""The model behind `Consensus`, and its fit.

An item has a true answer, drawn by the class shares or by classifiers' scores (`_scores`). An annotator
votes by their confusion matrix (`_confusions`, `_rules`), unless they fall for the item's lure (`_lures`).
EM fits all that. The votes on one item are then discounted for their correlation (`_discount`), and gold
corrects what is left (`_correction`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp

from .._result import Result
from .._stored import part
from ._accelerate import fixed_point
from ._ballots import (
    Ballots,
    Marks,
    class_shares,
    count_marks,
    impose_gold,
    panels,
    softmax,
    total,
    vote_shares,
)
from ._confusions import PRIOR_VOTES, Confusions, measure_confusions, shrink_confusions
from ._correction import Correction, Terms, fit_correction, no_correction
from ._discount import estimate_discount, worth
from ._em import TOL, dawid_skene
from ._lures import Tables, claims_in_blocks, lure_chances, make_tables
from ._rules import find_rules, mark_chances
from ._scores import clarity, improve_prior, prior_from_scores, standardize
from ._shares import checked_share, identified_shares, trust_in_shares
from ._start import without_picked_gold

_WARM_UP = 10  # steps on the scores' slopes alone
_MAX_CYCLES = 100  # of three EM steps each
# Where EM starts, and the means of weak priors. Pairs are for the crowd at large and for related annotators.
_HARDNESS = 0.3
_GULLIBILITY = (0.3, 0.9)
_PRIOR_LURES = 10  # the weight of the panel's gullibility in each annotator's
_HARDEST = 0.5
# A lure that most people prefer to the truth could not be told from it. Only related annotators, whom
# the others can outvote, may fall for theirs almost always.
_MOST_GULLIBLE = (2 / 3, 0.99)


@part("crowd model")
@dataclass(frozen=True)
class CrowdModel:
    """All that it takes to judge votes. Arrays by annotator end in one more, of whom nothing is known."""

    shares: np.ndarray  # (n_questions, n_answers)
    voted: np.ndarray  # the shares of the votes, likewise
    checked: np.ndarray  # (n_questions,): the share of the items whose votes could be checked
    confusions: Confusions  # of the votes that follow no lure
    rules: np.ndarray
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
        chances = mark_chances(marks, self.confusions, self.rules, self.shares)
        return make_tables(
            marks, chances, self.gullibility[marks.annotator], lure_chances(self.hardness, self.shares)
        )

    def evidence(self, ballots: Ballots) -> np.ndarray:
        """The log-likelihood of each item's votes given each truth, in the shape of a belief."""
        tables = self.tables(ballots.marks)
        blocks = [claims.weigh(tables).evidence for _, claims in claims_in_blocks(ballots, self.panel)]
        return np.concatenate(blocks).reshape(ballots.shape)

    def terms(self, ballots: Ballots, evidence: np.ndarray, log_prior: np.ndarray | None = None) -> Terms:
        """Discount the votes, and with them what they taught about the class shares."""
        each = worth(ballots.n_votes, self.discount)[:, None, None]
        if log_prior is None:
            log_prior = each * np.log(self.shares) + (1 - each) * np.log(self.voted)
            log_prior *= trust_in_shares(ballots, self.checked)
        return Terms(evidence * each, log_prior, each.ravel())

    def belief(self, ballots: Ballots, terms: Terms | None = None) -> np.ndarray:
        """The belief about any votes, whose annotators are numbered as in the fit."""
        terms = terms or self.terms(ballots, self.evidence(ballots))
        return impose_gold(softmax(self.correction.logits(ballots, terms)), ballots.gold)


@dataclass(frozen=True)
class ConsensusFit:
    model: CrowdModel
    ballots: Ballots
    belief: np.ndarray
    log_likelihood: float  # of an item's votes and gold, on average; only with scores
    n_iter: int

    @cached_property
    def confusion(self) -> np.ndarray:
        """The confusion matrices, of shape (n_annotators, n_questions, n_answers, n_answers)."""
        return np.asarray(measure_confusions(self.ballots, self.belief, self.ballots.checked))


def fit_consensus(
    ballots: Ballots,
    *,
    related: Sequence[np.ndarray] | None = None,
    scores: Sequence[np.ndarray] | None = None,
) -> ConsensusFit:
    """`related` holds disjoint groups of annotators' positions, and `scores` logits shaped as a belief."""
    gold = ballots.gold
    ballots = ballots if scores else without_picked_gold(ballots)
    model, log_prior, evidence, n_iter = _Estimation(ballots, related or [], scores or []).run()
    belief = impose_gold(softmax(evidence + log_prior), ballots.gold)
    discount = estimate_discount(ballots, model.tables(ballots.marks), model.panel, log_prior, belief)
    model = replace(model, discount=discount)
    terms = model.terms(ballots, evidence, log_prior if scores else None)
    model = replace(model, correction=fit_correction(ballots, terms))
    belief = impose_gold(model.belief(ballots, terms), gold)
    likelihood = _log_likelihood(ballots, evidence, log_prior) if scores else np.nan
    return ConsensusFit(model, replace(ballots, gold=gold), belief, likelihood, n_iter)


def belief_and_dependence(result: Result, ballots: Ballots) -> tuple[np.ndarray, float]:
    """The result's own if they come from this model, and otherwise this model's on the same votes."""
    if result.dependence is not None:
        return result.belief, result.dependence
    fit = fit_consensus(ballots)
    return fit.belief, fit.model.dependence


def _log_likelihood(ballots: Ballots, evidence: np.ndarray, log_prior: np.ndarray) -> float:
    joint = evidence + log_softmax(log_prior, axis=-1)
    known = np.take_along_axis(joint, np.maximum(ballots.gold, 0)[..., None], axis=-1)[..., 0]
    by_question = np.where(ballots.gold >= 0, known, logsumexp(joint, axis=-1))
    return float(np.average(by_question, weights=ballots.informed_weight))


def _weights(ballots: Ballots, clarity: np.ndarray | float) -> np.ndarray:
    """How much each item teaches about the annotators.

    Lone votes must count: further votes are often bought where the first is doubtful, so the items with
    several are no fair sample. But they fit any error rate, and if they prevailed nothing would hold the
    estimate. So together they count for no more than the others, or else by the `clarity` of their scores.
    """
    checked = checked_share(ballots)
    lone = checked / np.maximum(1 - checked, np.maximum(checked, 1e-12))
    return ballots.informed_weight * np.where(ballots.checked, 1, np.maximum(lone, clarity))


class _State(NamedTuple):
    """The expected counts, and the prior of the items."""

    counts: np.ndarray  # (n_marks, n_answers): of the votes that follow no lure, by truth
    fell: np.ndarray  # (n_annotators + 1,): the lures that each annotator followed
    met: np.ndarray  # (n_annotators + 1,): those that they met
    shares: np.ndarray
    slopes: np.ndarray
    base: np.ndarray


class _Estimation:
    """The steps of EM on one set of ballots."""

    def __init__(self, ballots: Ballots, related: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> None:
        self.ballots, self.scores = ballots, standardize(ballots, scores)
        self.rules, self.checked = find_rules(ballots), checked_share(ballots)
        self.voted = class_shares(ballots, vote_shares(ballots))
        self.panel = panels(related, ballots.n_annotators)
        self.is_related = np.minimum(self.panel, 1)
        self.blocks = list(claims_in_blocks(ballots, self.panel))
        # From the vote shares, lures would capture a rare class before the class itself could.
        belief = dawid_skene(ballots, max_iter=_MAX_CYCLES, tol=10 * TOL, warn=False)[0]
        shares = identified_shares(ballots, belief)
        slopes, base = np.zeros((len(shares), len(scores))), shares
        for _ in range(_WARM_UP if scores else 0):
            slopes, base = improve_prior(ballots, self.scores, belief, shares, slopes, base)
        self.weight = _weights(ballots, clarity(self.scores, slopes, base, shares) if scores else 0)
        self.n_votes = self._by_annotator(ballots.matrix.T @ self.weight.ravel())
        met = _HARDNESS * self.n_votes
        fell = np.take(_GULLIBILITY, self.is_related) * met
        self.start = _State(count_marks(ballots, belief, self.weight), fell, met, shares, slopes, base)

    def run(self) -> tuple[CrowdModel, np.ndarray, np.ndarray, int]:
        """The model, the log-prior of the items, the evidence of their votes, and the number of steps."""
        state, n_iter = fixed_point(
            self._step, self.start, tol=TOL * self.n_votes.sum(), max_cycles=_MAX_CYCLES
        )
        model = self._maximize(state)
        tables = model.tables(self.ballots.marks)
        evidence = np.concatenate([claims.weigh(tables).evidence for _, claims in self.blocks])
        return model, self._log_prior(state), evidence.reshape(self.ballots.shape), n_iter

    def _step(self, state: _State) -> _State:
        belief, counts, fell, met = self._expect(self._maximize(state), self._log_prior(state))
        shares = identified_shares(self.ballots, belief, has_scores=bool(len(self.scores)))
        prior = state.slopes, state.base
        if len(self.scores):
            prior = improve_prior(self.ballots, self.scores, belief, shares, *prior)
        return _State(counts, fell, met, shares, *prior)

    def _log_prior(self, state: _State) -> np.ndarray:
        if len(self.scores):
            return prior_from_scores(self.scores, state.slopes, state.base)
        return np.log(state.shares)

    def _maximize(self, state: _State) -> CrowdModel:
        ballots, panel = self.ballots, self.panel
        fell, met, n_votes = (np.bincount(panel, counts) for counts in (state.fell, state.met, self.n_votes))
        typical = (fell[panel] + np.take(_GULLIBILITY, self.is_related)) / (met[panel] + 1)
        gullibility = (state.fell + _PRIOR_LURES * typical) / (state.met + _PRIOR_LURES)
        gullibility = np.minimum(gullibility, np.take(_MOST_GULLIBLE, self.is_related)) * (self.rules < 0)
        return CrowdModel(
            shares=state.shares,
            voted=self.voted,
            checked=self.checked,
            confusions=shrink_confusions(ballots, state.counts, pools=True),
            rules=self.rules,
            panel=panel,
            gullibility=gullibility,
            hardness=np.minimum((met + PRIOR_VOTES * _HARDNESS) / (n_votes + PRIOR_VOTES), _HARDEST),
            correction=no_correction(ballots),
        )

    def _expect(self, model: CrowdModel, log_prior: np.ndarray) -> tuple[np.ndarray, ...]:
        """The belief, and the first three fields of the state."""
        ballots, tables = self.ballots, model.tables(self.ballots.marks)
        belief = np.empty(ballots.shape)
        belief[:] = log_prior
        flat, weight = belief.reshape(-1, ballots.n_answers), self.weight.reshape(-1, 1)
        lured, met = np.zeros_like(tables.log_pull), np.zeros(len(tables.log_resist))
        for rows, claims in self.blocks:
            weighing = claims.weigh(tables)
            flat[rows] = impose_gold(softmax(flat[rows] + weighing.evidence), ballots.gold.ravel()[rows])
            block_lured, block_met = claims.count(weighing, flat[rows] * weight[rows])
            lured += block_lured
            met += block_met
        lured *= -np.expm1(-tables.log_pull)  # the others would have given that answer without the lure
        counts = np.maximum(count_marks(ballots, belief, self.weight) - lured, 0)
        return belief, counts, self._by_annotator(total(lured)), self._by_annotator(met)

    def _by_annotator(self, by_mark: np.ndarray) -> np.ndarray:
        return np.bincount(self.ballots.marks.annotator, by_mark, len(self.panel))
