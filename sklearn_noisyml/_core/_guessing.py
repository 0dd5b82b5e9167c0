"""Evidence, part one: weigh held-out scores against single votes, each of which is the truth or a guess.

The scores' slopes and the odds of a guess are fitted together.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from . import _priors as priors
from ._likelihood import Likelihood
from ._noise_fit import fit_noise
from ._noise_prior import NoiseForm, noise_levels
from ._regression import Term, fit_softmax
from ._rules import rule_likeness
from ._scores import ScoreTerms, with_other_tags
from ._vote_matrix import VoteMatrix, blocks, indicator, normalize, softmax, total
from ._vote_sample import sample_votes


@dataclass(frozen=True)
class WeighedScores:
    """The sources' scores, with the slopes and offsets that turn them into a log-likelihood."""

    sources: np.ndarray  # (n_sources, n_items, n_questions, n_answers)
    slopes: np.ndarray  # (n_sources, n_questions)
    offsets: np.ndarray  # (n_questions, n_answers)

    def logits(self, items: slice) -> np.ndarray:
        first, *others = self.sources[:, items]
        slopes = self.slopes[..., None].astype(first.dtype)
        logits = slopes[0] * first
        for slope, source in zip(slopes[1:], others, strict=True):
            logits += slope * source
        logits += self.offsets.astype(first.dtype)
        return logits


@dataclass(frozen=True)
class Guessing:
    """The fitted noise, and what the scores say."""

    noise: np.ndarray  # (n_questions, n_answers, n_answers): P(answer | truth), with the answer in the rows
    shares: np.ndarray  # (n_questions, n_answers): of the true answers
    care: np.ndarray  # (n_annotators,): the log of the factor by which each guesses less than is usual
    weighed: WeighedScores | None = None
    gain: float = 0.0  # in the log-likelihood of all votes, over scores that say nothing
    resolution: float = 1.0

    @cached_property
    def precision(self) -> np.ndarray:
        """P(truth | answer), with the answer in the rows."""
        return normalize(self.noise * self.shares[:, None])

    @cached_property
    def scores(self) -> np.ndarray | None:
        """The log-likelihood of each item's scores, in the shape of a belief."""
        return None if self.weighed is None else self.weighed.logits(slice(None))

    def lone_belief(self, votes: VoteMatrix) -> np.ndarray:
        """The posterior where there is only one annotator: Bayes's rule, on a few rows at a time."""
        n_items, n_questions, n_answers = votes.shape
        # The table has a row for each response, and then one for each question that has no vote.
        table = np.log(
            np.vstack([self.precision[votes.responses.question, votes.responses.answer], self.shares])
        )
        row = np.tile(len(votes.responses.answer) + np.arange(n_questions), (n_items, 1))
        row[votes.n_votes > 0] = votes.matrix.indices
        if self.weighed is None:
            return softmax(table[row])
        table = table.astype(self.weighed.sources.dtype)
        belief = np.empty(votes.shape)
        for items in blocks(n_items, n_questions * n_answers):
            softmax(self.weighed.logits(items) + table[row[items]], out=belief[items])
        return belief

    def belief(self, votes: VoteMatrix, shares: sparse.csr_array) -> np.ndarray:
        """The mean over an item's `shares` of the posterior that each answer gives alone; 0 without votes."""
        given, each = shares.tocoo(), np.arange(shares.nnz)
        joint = self.precision[given.row % votes.shape[1], given.col]
        if self.scores is not None:
            joint = np.log(joint, out=joint) + self.scores.reshape(-1, votes.n_answers)[given.row]
            care = votes.matrix @ self.care[votes.responses.annotator] / votes.n_votes.ravel().clip(1)
            joint[each, given.col] += care[given.row]
            joint = softmax(joint)
        by_row = sparse.csr_array((given.data, each, shares.indptr), (shares.shape[0], shares.nnz))
        return (by_row @ joint).reshape(votes.shape)


def prior_guessing(votes: VoteMatrix) -> Guessing:
    """Guesses that are drawn by the answers' shares keep those shares, so no class is explained away."""
    noise = priors.GUESS_RATE * votes.voted[..., None] + (1 - priors.GUESS_RATE) * np.eye(votes.n_answers)
    return Guessing(noise, votes.voted, np.zeros(votes.n_annotators))


def fit_guessing(votes: VoteMatrix, scores: np.ndarray, form: NoiseForm) -> Guessing:
    """Without `scores`, nothing tells guesses from the truth, and the result is the prior."""
    if not len(scores) or not votes.n_voted:
        return prior_guessing(votes)
    _, n_questions, n_answers = votes.shape
    n_classifiers = len(scores)
    scores = with_other_tags(votes, scores)
    sample = sample_votes(votes, scores)
    resolution = _resolution(sample.take(scores[:n_classifiers]), sample.weight)
    # The model is only roughly right, so its priors keep some weight however many items there are.
    fraction = sample.weight.sum() / votes.voted_weight.sum()
    slack = (fraction * (1 + votes.n_voted / priors.RELIABLE_ITEMS)) ** -0.5
    source_spread = priors.SOURCE_SPREAD * slack * n_questions**0.25
    link = ScoreTerms.of(sample.take(scores), sample.question, sample.weight, votes.voted, source_spread)

    # Weak scores fit almost any noise. So the less they explain without noise, the less they may claim.
    given = indicator(sample.answer, n_answers).toarray()
    plain, plain_cost = fit_softmax(link.base, link.terms, given, sample.weight)
    chance_cost = -sample.weight @ np.log(votes.voted[sample.question, sample.answer]) + 1e-300
    strength = max(1 - plain_cost / chance_cost, 1e-6) ** (1 / n_questions)
    # A rule always names one answer, and would pass for someone who always guesses.
    is_person = 1 - rule_likeness(votes, 1e-9)[:-1].mean(axis=1)
    by_annotator = indicator(sample.annotator, votes.n_annotators) @ sparse.diags_array(is_person)
    annotators = Term(by_annotator, priors.ANNOTATOR_SPREAD * strength**0.5)

    if n_answers <= 2 or form.is_symmetric:
        affinity = np.ones((n_answers, n_answers))
    else:
        affinity = _affinity(votes, scores, link)
    likelihood = Likelihood(sample, link, votes.voted, form, affinity, resolution)
    levels = noise_levels(votes, form, strength, slack)
    fit = fit_noise(likelihood, levels, annotators, plain)

    by_question = indicator(sample.question, n_questions).T * sample.weight
    shares = normalize(by_question @ fit.truth + votes.voted)
    slopes, offsets = link.link(fit.link)
    weighed = WeighedScores(scores, slopes, offsets - np.log(shares))
    care = -is_person * fit.annotators[:, 0]
    care -= np.average(care[sample.annotator], weights=sample.weight)
    gain = (chance_cost - fit.cost) / fraction
    return Guessing(likelihood.noise(fit.odds), shares, care, weighed, gain, resolution)


def _resolution(scores: np.ndarray, weight: np.ndarray) -> float:
    """Whether the scores come in degrees: near 1 if any source's do, and near 0 if all are always certain.

    A full-grown tree is always certain, so its own errors cannot be told from noise, and none is expected.
    """
    confidence = np.ptp(scores, axis=-1)
    is_below_highest = confidence < confidence.max(axis=1, keepdims=True) * (1 - 1e-6)
    return float(np.max(is_below_highest @ weight) / weight.sum()) + 1e-6


def _affinity(votes: VoteMatrix, scores: np.ndarray, link: ScoreTerms) -> np.ndarray:
    """By answer and truth: how much likelier than usual the answer is where the scores name that truth."""
    standardised = WeighedScores(
        scores, 1 / link.scale[:, None], -np.tensordot(1 / link.scale, link.centre, 1)
    )
    named = np.empty(len(votes.weight), dtype=np.intp)
    for items in blocks(len(named), votes.n_answers):
        named[items] = standardised.logits(items)[:, 0].argmax(axis=1)
    counts = (votes.shares.T * votes.weight @ indicator(named, votes.n_answers)).toarray()
    even = np.tile(counts.sum(axis=0), (votes.n_answers, 1))
    for table in (counts, even):
        np.fill_diagonal(table, 0)
    even *= (total(counts) / (total(even) + 1e-300))[:, None]
    # A single disagreement must not explain itself.
    return counts.clip(1) / even.clip(1)
