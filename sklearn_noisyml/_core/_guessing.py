"""Evidence, part one: weigh held-out scores against the votes, as if one annotator had cast them all.

A vote is either the truth or a guess. The scores' slopes and the odds of a guess are fitted together.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from . import _priors as priors
from ._regression import Term, minimise, sample_rows
from ._scores import ScoreTerms, with_other_tags
from ._vote_matrix import VoteMatrix, indicator, match_margins, normalize, softmax, total, weighted_sum


@dataclass(frozen=True)
class NoiseForm:
    """What the caller knows: P(answer | truth) is `known`, plus guesses of the `free` answers in the rest."""

    known: np.ndarray = field(default_factory=lambda: np.zeros((1, 1, 1)))  # by question, answer and truth
    free: np.ndarray | bool = True  # by answer
    is_symmetric: bool = False


@dataclass(frozen=True)
class Guessing:
    """The fitted noise, and what the scores say."""

    noise: np.ndarray  # (n_questions, n_answers, n_answers): P(answer | truth), with the answer in the rows
    shares: np.ndarray  # (n_questions, n_answers): of the true answers
    scores: np.ndarray | None = None  # the log-likelihood of each item's scores, in the shape of a belief
    gain: float = 0.0  # in log-likelihood, over scores that say nothing
    resolution: float = 1.0

    @property
    def precision(self) -> np.ndarray:
        """P(truth | answer), with the answer in the rows."""
        return normalize(self.noise * self.shares[:, None])

    def belief(self, shares: sparse.csr_array) -> np.ndarray:
        """The mean over an item's votes of the posterior that each gives by itself; 0 without votes."""
        (n_questions, n_answers), votes = self.shares.shape, shares.tocoo()
        joint = self.precision[votes.row % n_questions, votes.col]
        if self.scores is not None:
            joint = softmax(np.log(joint, out=joint) + self.scores.reshape(-1, n_answers)[votes.row])
        by_row = sparse.csr_array(
            (votes.data, np.arange(votes.nnz), shares.indptr), (shares.shape[0], votes.nnz)
        )
        return (by_row @ joint).reshape(-1, n_questions, n_answers)


def prior_guessing(votes: VoteMatrix) -> Guessing:
    """Guesses that are drawn by the answers' shares leave those as they are, so no class is explained away."""
    noise = priors.GUESS_RATE * votes.voted[..., None] + (1 - priors.GUESS_RATE) * np.eye(votes.n_answers)
    return Guessing(noise, votes.voted)


def fit_guessing(votes: VoteMatrix, scores: np.ndarray, form: NoiseForm) -> Guessing:
    """Without `scores`, nothing tells guesses from the truth, and the result is the prior."""
    n_answers = votes.n_answers
    if not len(scores) or not len(rows := sample_rows(total(votes.voted_weight), n_answers)):
        return prior_guessing(votes)
    resolution = _resolution(scores[:, rows], votes.voted_weight[rows])
    expected = priors.GUESS_RATE / (1 - priors.GUESS_RATE) * votes.voted * resolution * form.free
    if form.is_symmetric:
        expected = expected.min(axis=1, keepdims=True) * np.ones(n_answers)
    scores, sample = with_other_tags(votes, scores), votes.take(rows)
    # The model is only roughly right, so the priors keep some weight however many items there are. Each tag
    # is a further test of it.
    firmness = np.sqrt(
        (1 + votes.n_voted / priors.RELIABLE_ITEMS) * sample.n_voted / votes.n_voted
    ) / np.sqrt(votes.shape[1])
    link = ScoreTerms.of(
        scores[:, rows], sample.voted_weight, votes.voted, 1, priors.SOURCE_SPREAD / firmness
    )
    likelihood = _Likelihood(sample, link, expected, form)
    noise_terms = _noise_terms(votes.voted, priors.NOISE_SPREAD / firmness, form.is_symmetric)
    weight, n_link = sample.voted_weight[..., None], len(link.terms)
    curvature = [weight * votes.voted * (1 - votes.voted) / 4] * n_link
    curvature += [weight.sum(axis=0) * expected / 4] * len(noise_terms)
    found = minimise(link.terms + noise_terms, likelihood, curvature)
    cost, _ = likelihood(
        [term.design @ part for term, part in zip(link.terms + noise_terms, found, strict=True)]
    )

    slopes, offsets = link.link(found[:n_link])
    shares = normalize(weighted_sum(sample.voted_weight, likelihood.prior) + votes.voted * 1e-9)
    logits = np.einsum("mq,miqk->iqk", slopes, scores)
    logits += offsets - np.log(shares)
    by_chance = -likelihood.weight @ np.log(votes.voted.ravel()[likelihood.cell])
    return Guessing(likelihood.noise, shares, logits, by_chance - cost, resolution)


def _noise_terms(voted: np.ndarray, spread: float, is_symmetric: bool) -> list[Term]:
    """The log-odds of a guess, less those expected: for all, by answer, by the answer's share, and by tag."""
    n_questions, n_answers = voted.shape
    # From little noise, the search would not find a floor of flips beneath rare tags.
    overall = Term(np.ones((voted.size, 1)), spread, start=2)
    if is_symmetric:
        by_tag = indicator(np.arange(n_questions).repeat(n_answers), n_questions)
        return [overall, Term(by_tag, priors.TAG_SPREAD)]
    terms = [overall, Term(np.ones((n_questions, 1)), spread)]
    if n_questions == 1:
        return terms
    size = np.log(voted) - np.log(voted).mean(axis=0)
    return [
        *terms,
        Term(size.reshape(-1, 1)),
        Term(sparse.eye_array(n_questions, format="csr"), priors.TAG_SPREAD),
    ]


def _resolution(scores: np.ndarray, weight: np.ndarray) -> float:
    """The share of the items on which the finest source is less than as sure as it ever gets.

    A full-grown tree is always certain, so its own errors cannot be told from noise, and none is expected.
    """
    gap = np.ptp(scores, axis=-1)
    is_lower = gap < gap.max(axis=(1, 2), keepdims=True) * (1 - 1e-6)
    return float(np.tensordot(is_lower, weight, 2).max() / weight.sum()) + 1e-6


class _Likelihood:
    """The negative log-likelihood of the votes and its gradient. It keeps the last `prior` and `noise`."""

    def __init__(self, votes: VoteMatrix, link: ScoreTerms, expected: np.ndarray, form: NoiseForm) -> None:
        shares, (_, n_questions, n_answers) = votes.shares.tocoo(), votes.shape
        self.link, self.expected, self.known = link, expected, form.known
        self.row, self.cell = shares.row, shares.row % n_questions * n_answers + shares.col
        self.weight, self.item_weight = shares.data * votes.voted_weight.ravel()[self.row], votes.voted_weight
        self.by_row, self.by_cell = (
            indicator(self.row, votes.gold.size).T,
            indicator(self.cell, expected.size).T,
        )
        self.affinity: np.ndarray | float = 1.0
        if n_answers > 2 and not form.is_symmetric:
            # A guess favours the classes that are given where the scores name the true one.
            named = indicator(link.mean.argmax(axis=-1).ravel()[self.row], n_answers)
            confused = (self.by_cell * self.weight @ named).toarray() * (1 - np.eye(n_answers))
            self.affinity = (confused + 1) / (match_margins(1 - np.eye(n_answers), confused) + 1)

    def __call__(self, values: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        n_link, n_answers = len(self.link.terms), self.expected.shape[1]
        shape = self.link.mean.shape
        self.prior = softmax(sum((part.reshape(shape) for part in values[:n_link]), self.link.size))
        odds = self.expected * np.exp(sum(part.reshape(self.expected.shape) for part in values[n_link:]))
        guesses = odds[..., None] * self.affinity
        whole = 1 + guesses.sum(axis=1, keepdims=True)
        rest = (1 - self.known.sum(axis=1, keepdims=True)).clip(0) / whole
        unscaled = guesses + np.eye(n_answers)
        self.noise = self.known + rest * unscaled + 1e-12

        joint = self.prior.reshape(-1, n_answers)[self.row] * self.noise.reshape(-1, n_answers)[self.cell]
        chance = total(joint)
        joint *= (self.weight / chance)[:, None]
        by_logit = self.item_weight[..., None] * self.prior - (self.by_row @ joint).reshape(shape)
        by_noise = rest * (self.by_cell @ joint).reshape(self.noise.shape) / self.noise
        by_odds = total(guesses * ((by_noise * unscaled).sum(axis=1, keepdims=True) / whole - by_noise))
        return -self.weight @ np.log(chance), [by_logit] * n_link + [by_odds] * (len(values) - n_link)
