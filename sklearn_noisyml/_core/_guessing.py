"""Evidence, part one: weigh held-out scores against single votes, each of which is the truth or a guess.

The scores' slopes and the odds of a guess are fitted together.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from . import _priors as priors
from ._likelihood import Likelihood, Sample
from ._regression import HEAVY_TAILS, Term, fit_softmax, minimise
from ._scores import ScoreTerms, with_other_tags
from ._tables import rule_likeness
from ._vote_matrix import VoteMatrix, indicator, normalize, softmax, total

_CLEAR_GAIN = 0.02  # of the votes' entropy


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
    care: np.ndarray  # (n_annotators,): the log of the factor by which each guesses less than is usual
    scores: np.ndarray | None = None  # the log-likelihood of each item's scores, in the shape of a belief
    gain: float = 0.0  # in the log-likelihood of all votes, over scores that say nothing
    resolution: float = 1.0

    @cached_property
    def precision(self) -> np.ndarray:
        """P(truth | answer), with the answer in the rows."""
        return normalize(self.noise * self.shares[:, None])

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
    (_, n_questions, n_answers), sample = votes.shape, Sample.of(votes)
    resolution = _resolution(sample.take(scores), sample.weight)
    scores = with_other_tags(votes, scores)
    # The model is only roughly right, so its priors keep some weight however many items there are.
    fraction = sample.weight.sum() / votes.voted_weight.sum()
    slack = (fraction * (1 + votes.n_voted / priors.RELIABLE_ITEMS)) ** -0.5
    spread = priors.SOURCE_SPREAD * slack * n_questions**0.25
    link = ScoreTerms.of(sample.take(scores), sample.question, sample.weight, votes.voted, spread)

    # Weak scores fit almost any noise. So the less they explain without noise, the less they may claim.
    given = indicator(sample.answer, n_answers).toarray()
    plain, loss = fit_softmax(link.base, link.terms, given, sample.weight)
    by_chance = -sample.weight @ np.log(votes.voted[sample.question, sample.answer]) + 1e-300
    explained = max(1 - loss / by_chance, 1e-6) ** (1 / n_questions)
    # A rule always names one answer, and would pass for someone who always guesses.
    is_free = 1 - rule_likeness(votes, 1e-9)[0][:-1].mean(axis=(1, 2))
    by_annotator = indicator(sample.annotator, votes.n_annotators) @ sparse.diags_array(is_free)
    terms = [
        *link.terms,
        *_noise_terms(votes.voted, priors.NOISE_SPREAD * slack * explained, form.is_symmetric),
        Term(by_annotator, priors.NOISE_SPREAD * explained**0.5),
    ]

    usual = votes.voted.min(axis=1, keepdims=True) + 0 * votes.voted if form.is_symmetric else votes.voted
    affinity = 1.0 if n_answers <= 2 or form.is_symmetric else _affinity(votes, scores, link)
    likelihood = Likelihood(sample, link, usual * resolution * form.free, affinity, form.known)
    n_link, rate = len(link.terms), priors.GUESS_RATE / 4
    curvature = [sample.weight[:, None] * softmax(link.base.copy()) / 4] * n_link
    curvature += [rate * usual * sample.weight.sum() / n_questions] * (len(terms) - n_link - 1)
    curvature.append(rate * sample.weight)
    # Noisy labels with sure scores, and right labels with unsure ones, may each be a local optimum. The
    # second is close to the fit without noise, so it is only sought where that could be as good.
    sure = plain[0].copy()
    sure[0] = max(2, 2 * sure[0, 0])
    fits = [minimise(terms, likelihood, curvature, {0: sure, n_link: 2})]
    if fits[0][1] > loss - _CLEAR_GAIN * by_chance:
        fits.append(minimise(terms, likelihood, curvature, dict(enumerate(plain))))
    found, _ = min(fits, key=lambda fit: fit[1])
    cost, _ = likelihood([term.design @ part for term, part in zip(terms, found, strict=True)])

    slopes, offsets = link.link(found[:n_link])
    by_question = indicator(sample.question, n_questions).T * sample.weight
    shares = normalize(by_question @ likelihood.prior + votes.voted)
    logits = np.einsum("mq,miqk->iqk", slopes.astype(scores.dtype), scores)
    logits += (offsets - np.log(shares)).astype(scores.dtype)
    care = -is_free * found[-1][:, 0]
    care -= np.average(care[sample.annotator], weights=sample.weight)
    return Guessing(likelihood.noise(), shares, care, logits, (by_chance - cost) / fraction, resolution)


def _noise_terms(voted: np.ndarray, spread: float, is_symmetric: bool) -> list[Term]:
    """The log-odds of a guess, less those expected: for all, by answer, by the answer's share, and by tag."""
    n_questions, n_answers = voted.shape
    overall, each = Term(np.ones((voted.size, 1)), spread), np.arange(n_questions)
    by_tag = indicator(each.repeat(n_answers) if is_symmetric else each, n_questions)
    own = Term(by_tag, priors.TAG_SPREAD, freedom=HEAVY_TAILS)
    if is_symmetric:
        return [overall, own]
    by_answer, size = Term(np.ones((n_questions, 1)), spread), np.log(voted) - np.log(voted).mean(axis=0)
    return [overall, by_answer] if n_questions == 1 else [overall, by_answer, Term(size.reshape(-1, 1)), own]


def _resolution(scores: np.ndarray, weight: np.ndarray) -> float:
    """The share of the votes on which the finest source is less than as sure as it ever gets.

    A full-grown tree is always certain, so its own errors cannot be told from noise, and none is expected.
    """
    gap = np.ptp(scores, axis=-1)
    return float(np.max((gap < gap.max(axis=1, keepdims=True) * (1 - 1e-6)) @ weight) / weight.sum()) + 1e-6


def _affinity(votes: VoteMatrix, scores: np.ndarray, link: ScoreTerms) -> np.ndarray:
    """By answer and truth: how much likelier than usual the answer is where the scores name that truth."""
    slopes = 1 / link.scale
    mean = np.tensordot(slopes.astype(scores.dtype), scores[:, :, 0], 1)
    mean -= (slopes @ link.centre[:, 0]).astype(scores.dtype)
    counts = (votes.shares.T * votes.weight @ indicator(mean.argmax(axis=1), votes.n_answers)).toarray()
    even = np.tile(counts.sum(axis=0), (votes.n_answers, 1))
    for table in (counts, even):
        np.fill_diagonal(table, 0)
    even *= (total(counts) / (total(even) + 1e-300))[:, None]
    # A single disagreement must not explain itself.
    return counts.clip(1) / even.clip(1)
