"""The likelihood of single votes given held-out scores, if each vote is the truth or a guess."""

import numpy as np
from scipy import sparse

from . import _priors as priors
from ._noise_prior import LARGEST_LOG, NoiseForm, NoiseLevel
from ._regression import add_values
from ._scores import ScoreTerms
from ._vote_matrix import indicator, softmax, total
from ._vote_sample import VoteSample

_NEVER = 1e-12  # keeps the logarithm of an impossible error finite


class Likelihood:
    """The negative log-likelihood of the votes, and its gradient. It keeps the last `truth`.

    A vote is a guess with odds that depend on the answer and the annotator. The odds are multiplied by the
    `affinity` of the answer with the truth, and by the scores' `resolution`.
    """

    def __init__(
        self,
        sample: VoteSample,
        link: ScoreTerms,
        voted: np.ndarray,
        form: NoiseForm,
        affinity: np.ndarray,
        resolution: float,
    ) -> None:
        n_questions, n_answers = voted.shape
        self.sample = sample
        self.link = link
        self.affinity = affinity
        # Among many classes nearly every affinity is 1, so products with the rest are quick.
        self.excess = sparse.csr_array(affinity - 1)
        self.allowed = resolution * form.free
        self.least_odds = priors.LEAST_GUESSES * form.guessed_shares(voted)
        self.known = np.broadcast_to(form.known, (n_questions, n_answers, n_answers))
        self.rest = (1 - self.known.sum(axis=1)).clip(0)
        self.cell = sample.question * n_answers + sample.answer
        self.by_question = indicator(sample.question, n_questions).T.tocsr()
        # Each vote's rows of those tables, in columns: NumPy is slow along a short last axis.
        self.own = _in_columns(indicator(sample.answer, n_answers).toarray())
        self.own_affinity = _in_columns(affinity[sample.answer])
        self.own_known = _in_columns(self.known[sample.question, sample.answer] + _NEVER)
        self.own_rest = _in_columns(self.rest[sample.question])

    def noise(self, odds: np.ndarray) -> np.ndarray:
        """P(answer | truth) for a usual annotator, whose fitted odds of a guess are `odds`."""
        odds = self.allowed * (odds + self.least_odds)
        guesses = odds[..., None] * self.affinity + np.eye(len(self.affinity))
        return guesses * (self.rest / guesses.sum(axis=1))[:, None] + self.known + _NEVER

    def curvature(self, expected: np.ndarray, n_noise_terms: int) -> list[np.ndarray]:
        """Rough second derivatives in each term's values, which serve only to scale the search."""
        weight = self.sample.weight
        shares = softmax(self.link.base.copy())
        by_logit = weight[:, None] * shares * (1 - shares) / 3
        guessed = expected / (1 + expected.sum(axis=1, keepdims=True)) / 4
        # A guess shows only on the items whose true answer is another.
        by_odds = guessed * (self.by_question @ (weight[:, None] * (1 - shares)))
        by_annotator = guessed.sum(axis=1).mean() * weight
        return [by_logit] * len(self.link.terms) + [by_odds] * n_noise_terms + [by_annotator]

    def __call__(self, level: NoiseLevel, values: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        """`values` are those of the scores' terms, then of the noise's, and last of the annotators' term."""
        n_link = len(self.link.terms)
        weight = self.sample.weight
        self.truth = softmax(add_values(self.link.base, values[:n_link], self.link.base.shape))
        fitted = level.fitted_odds(values[n_link:-1])
        odds = self.allowed * (fitted + self.least_odds)
        log_factor = values[-1][:, 0] - weight @ values[-1][:, 0] / weight.sum()
        factor = np.exp(log_factor.clip(max=LARGEST_LOG))

        # From here on, arrays have a row for each truth and a column for each vote.
        truth = _in_columns(self.truth)
        guess = self.own_affinity * (factor * odds.ravel()[self.cell])
        whole = 1 + (total(odds) + self.excess.T @ odds.T).take(self.sample.question, axis=1) * factor
        unit = truth * self.own_rest / whole
        free = unit * (self.own + guess)
        joint = free + truth * self.own_known
        chance = joint.sum(axis=0)

        # The gradients, by the chain rule.
        scale = weight / chance
        by_logit = _in_columns(weight * truth - joint * scale)
        guessed = (unit * guess).sum(axis=0) * scale
        free *= scale
        by_whole = free / whole
        by_factor = (free - by_whole).sum(axis=0) - guessed
        by_factor -= weight * by_factor.sum() / weight.sum()
        by_truth = self.by_question @ (by_whole * factor).T
        by_odds = total(by_truth)[:, None] + (self.excess @ by_truth.T).T
        by_odds -= np.bincount(self.cell, guessed, odds.size).reshape(odds.shape) / (odds + 1e-300)
        by_log_odds = by_odds * self.allowed * fitted * (1 - fitted / level.highest)
        gradients = [by_logit] * n_link + [by_log_odds] * (len(values) - n_link - 1) + [by_factor]
        return -weight @ np.log(chance), gradients


def _in_columns(table: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(table.T)
