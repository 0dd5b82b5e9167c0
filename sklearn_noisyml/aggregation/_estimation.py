"""EM for the confusion matrices, the lures and the prior of the items.

Scores teach the confusion matrices, and let lone votes do so, only as far as they are clear. Otherwise the
annotators would take the blame for a poor classifier's errors, and it would grow ever surer.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ._accelerate import fixed_point
from ._ballots import (
    Ballots,
    class_shares,
    count_marks,
    impose_gold,
    panels,
    softmax,
    total,
    vote_shares,
)
from ._confusions import PRIOR_VOTES, shrink_confusions
from ._correction import no_correction
from ._crowd_model import CrowdModel
from ._em import TOL, dawid_skene
from ._lures import claims_in_blocks
from ._rules import find_rules
from ._scores import Opinion, clarity, improve_prior, prior_from_scores, say_of_scores, standardize
from ._shares import IdentifiedShares, checked_share, trust_in_shares

_WARM_UP = 10  # steps on the scores' slopes alone
_MAX_CYCLES = 100  # of three EM steps each
# Where EM starts, and the means of weak priors. Pairs are for the crowd at large and for related annotators.
_HARDNESS = 0.3
_GULLIBILITY = (0.3, 0.9)
_PRIOR_LURES = 10  # the weight of the panel's gullibility in each annotator's
_HARDEST = 0.5  # an item is at least as likely to have no lure
# A lure that most people prefer to the truth could not be told from it. Only related annotators, whom
# the others can outvote, may fall for theirs almost always.
_MOST_GULLIBLE = (2 / 3, 0.99)


def _weights(ballots: Ballots, clarity: np.ndarray | None) -> np.ndarray:
    """How much each item teaches about the annotators.

    Lone votes must count: further votes are often bought where the first is doubtful, so the items with
    several are no fair sample. But they fit any error rate, and if they prevailed nothing would hold the
    estimate. So their total is bounded by that of the others, unless the `clarity` of scores holds them.
    """
    if clarity is not None:  # gold may have been picked by the scores, so it must weigh like the rest
        ballots = replace(ballots, gold=np.where(ballots.n_votes[:, None], -1, ballots.gold))
    checked = checked_share(ballots)
    lone = np.minimum(checked / np.maximum(1 - checked, 1e-12), 1)
    lone = lone if clarity is None else np.maximum(lone, clarity)
    return ballots.informed_weight * np.where(ballots.checked, 1, lone)


def _pooling(ballots: Ballots, belief: np.ndarray, say: float) -> float:
    """How far the crowd's common pattern of errors can be told from the truth, from 0 to 1.

    Two votes per item fit it as well with the classes' names exchanged, so left free it drifts, and takes
    the labels along. It is held by clear scores, or by third votes and gold as far as they leave no doubt.
    """
    held = np.where(ballots.gold >= 0, 1, np.clip((ballots.n_votes[:, None] - 1) / 2, 0, 1))
    return max(say, float(np.average(held * total(belief**2), weights=ballots.informed_weight)))


class _State(NamedTuple):
    """The expected counts, and the prior of the items."""

    counts: np.ndarray  # (n_marks, n_answers): of the votes that follow no lure, by truth
    fell: np.ndarray  # (n_annotators + 1,): the lures that each annotator followed
    met: np.ndarray  # (n_annotators + 1,): those that they met
    believed: np.ndarray  # the class shares of the belief
    shares: np.ndarray  # as far as those are identified
    slopes: np.ndarray
    base: np.ndarray


class Estimation:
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
        self.identified = IdentifiedShares(ballots, self.rules)
        shares = self.identified.of(belief)
        slopes, base = np.zeros((len(shares), len(scores))), shares
        for _ in range(_WARM_UP if scores else 0):
            slopes, base = improve_prior(ballots, self.scores, belief, shares, slopes, base)
        by_item = clarity(self.scores, slopes, base, shares) if scores else None
        self.clarity = (
            None if by_item is None else np.average(by_item, axis=0, weights=ballots.informed_weight)
        )
        self.say = np.zeros(1) if self.clarity is None else say_of_scores(self.clarity)
        self.pools = _pooling(ballots, belief, self.say[0])
        self.weight = _weights(ballots, by_item)
        self.n_votes = self._by_annotator(ballots.matrix.T @ self.weight.ravel())
        met = _HARDNESS * self.n_votes
        fell = np.take(_GULLIBILITY, self.is_related) * met
        counts = count_marks(ballots, belief, self.weight)
        self.start = _State(counts, fell, met, class_shares(ballots, belief), shares, slopes, base)

    def run(self) -> tuple[CrowdModel, np.ndarray, np.ndarray, int]:
        """The model, the log-prior of the items, the evidence of their votes, and the number of steps."""
        state, n_iter = fixed_point(
            self._step, self.start, tol=TOL * self.n_votes.sum(), max_cycles=_MAX_CYCLES
        )
        model = self._maximize(state)
        tables = model.tables(self.ballots.marks)
        evidence = np.concatenate([claims.weigh(tables).evidence for _, claims in self.blocks])
        return model, self._log_prior(state), evidence.reshape(self.ballots.shape), n_iter

    def opinion(self, log_prior: np.ndarray, shares: np.ndarray) -> Opinion | None:
        """The scores' prior, in which the class shares overrule a lone vote only if the scores are clear."""
        if self.clarity is None:
            return None
        trust = trust_in_shares(self.ballots, np.maximum(self.checked, self.clarity))
        return Opinion(log_prior - (1 - trust) * np.log(shares), self.clarity)

    def _step(self, state: _State) -> _State:
        log_prior = self._log_prior(state)
        withheld = (1 - self.say[:, None]) * (log_prior - np.log(state.shares))
        belief, counts, fell, met = self._expect(self._maximize(state), log_prior - withheld)
        taught = counts, fell, met, class_shares(self.ballots, belief)
        if not len(self.scores):
            return _State(*taught, self.identified.of(belief), state.slopes, state.base)
        belief = impose_gold(softmax(np.log(belief + 1e-300) + withheld), self.ballots.gold)
        shares = self.identified.of(belief, has_scores=True)
        prior = improve_prior(self.ballots, self.scores, belief, shares, state.slopes, state.base)
        return _State(*taught, shares, *prior)

    def _log_prior(self, state: _State) -> np.ndarray:
        if len(self.scores):
            return prior_from_scores(self.scores, state.slopes, state.base)
        return np.log(state.shares)

    def _maximize(self, state: _State) -> CrowdModel:
        ballots, panel = self.ballots, self.panel
        fell, met, n_votes = (np.bincount(panel, counts) for counts in (state.fell, state.met, self.n_votes))
        typical = (fell[panel] + np.take(_GULLIBILITY, self.is_related)) / (met[panel] + 1)
        gullibility = (state.fell + _PRIOR_LURES * typical) / (state.met + _PRIOR_LURES)
        gullibility = np.minimum(gullibility, np.take(_MOST_GULLIBLE, self.is_related)) * (
            self.rules.answer < 0
        )
        return CrowdModel(
            shares=state.shares,
            voted=self.voted,
            checked=self.checked,
            confusions=shrink_confusions(ballots, state.counts, pools=self.pools),
            rules=self.rules.given(ballots, state.believed),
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
