"""The likelihood of single votes given held-out scores, if each vote is the truth or a guess."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from . import _priors as priors
from ._regression import add_values, sample_rows
from ._scores import ScoreTerms
from ._vote_matrix import VoteMatrix, indicator, softmax

_NEVER = 1e-12  # keeps the logarithm of an impossible error finite


class Sample(NamedTuple):
    """Single votes, each with its share of its item's weight."""

    row: np.ndarray
    annotator: np.ndarray
    question: np.ndarray
    answer: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, votes: VoteMatrix) -> "Sample":
        share = votes.voted_weight / (votes.matrix.sum(axis=1).reshape(votes.gold.shape) + 1e-300)
        each = votes.weighted(share).tocoo()
        kept = sample_rows(each.data, *votes.shape[1:])
        annotator, question, answer = (field[each.col[kept]] for field in votes.responses)
        return cls(each.row[kept], annotator, question, answer, each.data[kept])

    def take(self, scores: np.ndarray) -> np.ndarray:
        return scores.reshape(len(scores), -1, scores.shape[-1])[:, self.row]


class Likelihood:
    """The negative log-likelihood of the votes, and its gradient. It keeps the last `prior` and `odds`."""

    def __init__(
        self, sample: Sample, link: ScoreTerms, usual: np.ndarray, affinity: Any, known: np.ndarray
    ) -> None:
        n_answers = usual.shape[1]
        self.sample, self.link, self.usual = sample, link, usual
        self.affinity = affinity * np.ones((n_answers, n_answers))
        self.known = np.broadcast_to(known, (*usual.shape, n_answers))
        self.rest = (1 - self.known.sum(axis=1)).clip(0)
        self.cell = sample.question * n_answers + sample.answer
        self.by_question = indicator(sample.question, len(usual)).T.tocsr()
        # Each vote's rows of those tables, in columns: NumPy is slow along a short last axis.
        self.own, self.own_affinity, self.own_known, self.own_rest = (
            np.ascontiguousarray(table.T)
            for table in (
                indicator(sample.answer, n_answers).toarray(),
                self.affinity[sample.answer],
                self.known[sample.question, sample.answer] + _NEVER,
                self.rest[sample.question],
            )
        )

    def noise(self) -> np.ndarray:
        """P(answer | truth) for a usual annotator."""
        guesses = self.odds[..., None] * self.affinity + np.eye(len(self.affinity))
        return guesses * (self.rest / guesses.sum(axis=1))[:, None] + self.known + _NEVER

    def __call__(self, values: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        n_link, weight = len(self.link.terms), self.sample.weight
        self.prior = softmax(add_values(self.link.base, values[:n_link], self.link.base.shape))
        log_odds = add_values(logit(priors.GUESS_RATE), values[n_link:-1], self.usual.shape)
        fitted = self.usual * np.exp(log_odds.clip(max=30))
        self.odds = fitted + priors.LEAST_GUESSES * self.usual
        factor = np.exp((values[-1][:, 0] - weight @ values[-1][:, 0] / weight.sum()).clip(max=30))

        prior = np.ascontiguousarray(self.prior.T)
        guess = self.own_affinity * (factor * self.odds.ravel()[self.cell])
        whole = 1 + (self.odds @ self.affinity).T.take(self.sample.question, axis=1) * factor
        unit = prior * self.own_rest / whole
        free = unit * (self.own + guess)
        joint = free + prior * self.own_known
        chance = joint.sum(axis=0)
        scale = weight / chance

        by_logit = np.ascontiguousarray((weight * prior - joint * scale).T)
        guessed, free = (unit * guess).sum(axis=0) * scale, free * scale
        by_whole = free / whole
        by_factor = (free - by_whole).sum(axis=0) - guessed
        by_odds = (self.by_question @ (by_whole * factor).T) @ self.affinity.T
        by_odds -= np.bincount(self.cell, guessed, fitted.size).reshape(fitted.shape) / (self.odds + 1e-300)
        gradients = [by_logit] * n_link + [fitted * by_odds] * (len(values) - n_link - 1)
        return -weight @ np.log(chance), [*gradients, by_factor - weight * by_factor.sum() / weight.sum()]
