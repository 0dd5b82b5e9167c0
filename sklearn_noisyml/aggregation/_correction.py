"""What gold teaches beyond the model: a small regression of the truth on all that the model saw.

Votes far outnumber gold, so inside EM gold cannot undo an error that fits the votes well. This regression
learns from the gold alone, and is shrunk toward changing nothing. It models the truth *given* the votes and
the scores, so it holds however the gold was picked from them.

It is a conditional logit on the votes' evidence, the prior, the class, and who voted for it. The class terms
are dropped if the gold's mix of classes is not the items'.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, logsumexp

from .._rows import distinct_rows
from .._stored import part
from ._ballots import Ballots, busiest, softmax, summing

_MAX_ANNOTATORS = 50  # the busiest on the gold get a weight of their own
_MAX_CELLS = 400_000  # gold rows times answers: far more than its few coefficients need
_DEVIATIONS = (0.3, 0.5, 0.5, 1, 0.5)  # of the prior: the slopes, the biases, the two traits, each annotator
_SCALES = np.array([0.25, 0.5, 1, 2])  # of those; the fits are averaged by their evidence
_FREE = 20  # a deviation that does not shrink
_BY_CHANCE = 0.001  # the risk that random gold is taken for picked
_MAX_STEPS = 50


class Terms(NamedTuple):
    """The two parts of the model's logits, in the shape of a belief, and the worth of each item's votes."""

    evidence: np.ndarray
    log_prior: np.ndarray
    worth: np.ndarray


@part("gold correction")
@dataclass(frozen=True)
class Correction:
    """logits = slopes[0] · evidence + slopes[1] · log_prior + bias + the weights of each answer's voters."""

    slopes: np.ndarray
    bias: np.ndarray  # (n_answers,)
    weights: np.ndarray  # (n_annotators + 1,)

    def logits(self, ballots: Ballots, terms: Terms) -> np.ndarray:
        logits = self.slopes[0] * terms.evidence
        logits += self.slopes[1] * terms.log_prior + self.bias
        if self.weights.any():
            by_answer = summing(ballots.marks.answer, ballots.n_answers).T
            voters = ballots.matrix @ (by_answer * self.weights[ballots.marks.annotator, None])
            logits += voters.toarray().reshape(ballots.shape) * terms.worth[:, None, None]
        return logits


def no_correction(ballots: Ballots) -> Correction:
    return Correction(np.ones(2), np.zeros(ballots.n_answers), np.zeros(ballots.n_annotators + 1))


def fit_correction(ballots: Ballots, terms: Terms, own_evidence: Callable[..., np.ndarray]) -> Correction:
    """`own_evidence(ballots, rows)` is what gold rows owe to having taught the model, as no other row has."""
    gold, n_answers = ballots.gold.ravel(), ballots.n_answers
    counted = ballots.informed_weight.ravel()
    # Gold of a class that nobody votes for only shows that the model cannot know it.
    is_voted = np.bincount(ballots.marks.answer, ballots.matrix.T @ counted, n_answers) > 0
    rows = np.flatnonzero((gold >= 0) & is_voted[gold] & (counted > 0))
    if not len(rows):
        return no_correction(ballots)
    item, question = np.divmod(rows, ballots.shape[1])
    evidence = terms.evidence[item, question]
    log_prior = np.broadcast_to(terms.log_prior, ballots.shape)[item, question]
    tables = (ballots.matrix[rows], gold[rows, None], log_prior.round(4))
    kept, weight = distinct_rows(*tables, weight=ballots.weight[item])
    kept, weight = kept[: _MAX_CELLS // n_answers], weight[: _MAX_CELLS // n_answers]
    owed = own_evidence(ballots, rows[kept]) * terms.worth[item[kept], None]
    parts = np.stack([evidence[kept] - owed, log_prior[kept]], axis=-1)
    parts -= parts.mean(axis=1, keepdims=True)
    voters, busy = _voters(ballots, rows[kept], weight, terms.worth[item[kept]])
    classes = summing(np.tile(np.arange(n_answers), len(kept)), n_answers).T
    design = sparse.csr_array(sparse.hstack([sparse.csr_array(parts.reshape(-1, 2)), classes, voters]))
    deviation = np.repeat(_DEVIATIONS, [2, n_answers, 1, 1, len(busy)])
    if is_picked := _is_picked_by_class(ballots, terms, rows):
        deviation[2 : 2 + n_answers] = _FREE

    coefficients = _fit_with_signs(design, parts, gold[rows[kept]], weight, deviation)
    slopes, bias, shared, own = np.split(coefficients, [2, 2 + n_answers, 4 + n_answers])
    weights = _traits(ballots) @ shared
    weights[busy] += own
    return Correction(slopes, bias * (not is_picked), weights)


def _is_picked_by_class(ballots: Ballots, terms: Terms, rows: np.ndarray) -> bool:
    """Whether the model expects another mix of classes in `rows` than in all, by Pearson's test.

    Gold may hold one class only, or as many of each. As in a case-control study, that leaves every
    coefficient valid but the biases, which then tell of the picking alone.
    """
    belief = softmax(terms.evidence + terms.log_prior).reshape(-1, ballots.n_answers)
    weight = ballots.informed_weight.ravel()
    found, expected = weight[rows] @ belief[rows], weight @ belief * weight[rows].sum() / weight.sum()
    statistic = np.sum((found - expected) ** 2 / (expected + 0.5))
    return bool(chdtrc(ballots.n_answers - 1, statistic) < _BY_CHANCE)


def _traits(ballots: Ballots) -> np.ndarray:
    """For each annotator and one more, a 1 and the share of the items that they left out.

    Models and rules vote on everything, and people on a part. This lets each kind learn from all its gold.
    """
    by_mark = ballots.matrix.T @ ballots.informed_weight.ravel()
    n_votes = np.bincount(ballots.marks.annotator, by_mark, ballots.n_annotators + 1)
    return np.column_stack([np.ones(len(n_votes)), 1 - n_votes / ballots.informed_weight.sum()])


def _voters(
    ballots: Ballots, rows: np.ndarray, weight: np.ndarray, worth: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """For each row and answer, the votes of everyone and then of each of the busiest, and who those are."""
    votes = ballots.matrix[rows].tocoo()
    annotator, answer = ballots.marks.annotator[votes.col], ballots.marks.answer[votes.col]
    busy = busiest(np.bincount(annotator, weight[votes.row], ballots.n_annotators), _MAX_ANNOTATORS)
    shape = (len(rows) * ballots.n_answers, ballots.n_annotators)
    voters = sparse.csr_array((worth[votes.row], (votes.row * ballots.n_answers + answer, annotator)), shape)
    return sparse.hstack([sparse.csr_array(voters @ _traits(ballots)[:-1]), voters[:, busy]]), busy


def _fit_with_signs(
    design: sparse.csr_array, parts: np.ndarray, truth: np.ndarray, weight: np.ndarray, deviation: np.ndarray
) -> np.ndarray:
    """The coefficients, of which the first two are the slopes of `parts`. A negative slope is fixed at 0."""
    is_used = np.ones(len(deviation), dtype=bool)
    while True:
        fits = [
            _regress(design, parts @ is_used[:2], truth, weight, scale * deviation * is_used)
            for scale in _SCALES
        ]
        coefficients = softmax(np.array([fit[1] for fit in fits])) @ np.array([fit[0] for fit in fits])
        coefficients[:2] += is_used[:2]
        if coefficients[:2].min() >= 0:
            return coefficients
        is_used[coefficients[:2].argmin()] = False


def _regress(
    design: sparse.csr_array, offset: np.ndarray, truth: np.ndarray, weight: np.ndarray, deviation: np.ndarray
) -> tuple[np.ndarray, float]:
    """A conditional logit under a normal prior, by Newton's method. Returns it and Laplace's log-evidence."""
    design = sparse.csr_array(design * deviation)  # so that the prior is a standard normal
    n_rows, n_answers = offset.shape
    to_row, each = summing(np.repeat(np.arange(n_rows), n_answers), n_rows), np.arange(n_rows)

    def evaluate(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offset + (design @ coefficients).reshape(offset.shape)
        logits -= logsumexp(logits, axis=1, keepdims=True)
        return weight @ logits[each, truth] - coefficients @ coefficients / 2, np.exp(logits)

    coefficients = np.zeros(len(deviation))
    objective, proba = evaluate(coefficients)
    for _ in range(_MAX_STEPS):
        expected = design * (proba * np.sqrt(weight)[:, None]).reshape(-1, 1)
        means = to_row @ expected
        squares = design.T @ (expected * np.repeat(np.sqrt(weight), n_answers)[:, None])
        curvature = (squares - means.T @ means).toarray() + np.eye(len(deviation))
        proba[each, truth] -= 1
        gradient = -(design.T @ (proba * weight[:, None]).ravel()) - coefficients
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-10:
            break
        while (trial := evaluate(coefficients + step))[0] < objective - 1e-9:
            step /= 2
        coefficients, (objective, proba) = coefficients + step, trial
    return coefficients * deviation, objective - np.linalg.slogdet(curvature)[1] / 2
