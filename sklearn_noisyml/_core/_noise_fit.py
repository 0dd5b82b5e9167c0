"""Fit the scores' slopes and the odds of a guess together, and average over the levels of the noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from ._likelihood import Likelihood
from ._noise_prior import NoiseLevel
from ._regression import Term, log_narrowing, minimise


@dataclass(frozen=True)
class NoiseFit:
    """The best coefficients under one level of the noise, and what they imply."""

    link: list[np.ndarray]  # the coefficients of the scores' terms
    annotators: np.ndarray  # (n_annotators, 1): the log of the factor by which each guesses more than usual
    odds: np.ndarray  # (n_questions, n_answers): of guessing each answer
    truth: np.ndarray  # (n_rows, n_answers): the probabilities of the true answers, by the scores alone
    cost: float  # the negative log-likelihood of the votes
    log_evidence: float  # the log of their likelihood, averaged over the prior of the scores' terms


def fit_noise(
    likelihood: Likelihood, levels: Sequence[NoiseLevel], annotators: Term, plain: list[np.ndarray]
) -> NoiseFit:
    """The fit at the mean of the levels' noise, each of which counts by its posterior probability.

    `plain` holds the coefficients of the scores' terms in a fit without noise.
    """
    fit = partial(_fit_level, likelihood, annotators)
    fits = [fit(levels[0], plain)]
    if len(levels) == 1:
        return fits[0]
    for level in levels[1:-1]:
        fits.append(fit(level, fits[-1].link))
    # Sure scores and much noise may be an optimum of their own, which small steps would never reach.
    fits.append(fit(levels[-1], _sure_and_noisy(fits[-1].link)))

    chances = softmax([level.log_prior + one.log_evidence for level, one in zip(levels, fits, strict=True)])
    log_odds = np.tensordot(chances, np.log([one.odds for one in fits]), 1)
    start = [np.tensordot(chances, parts, 1) for parts in zip(*(one.link for one in fits), strict=True)]
    return fit(NoiseLevel(np.exp(log_odds), []), start)


def _fit_level(
    likelihood: Likelihood, annotators: Term, level: NoiseLevel, start: list[np.ndarray]
) -> NoiseFit:
    link_terms = likelihood.link.terms
    n_link = len(link_terms)
    terms = [*link_terms, *level.terms, annotators]
    found, penalised_cost = minimise(
        terms,
        partial(likelihood, level),
        likelihood.curvature(level.odds, len(level.terms)),
        dict(enumerate(start)),
    )
    values = [term.design @ coefficients for term, coefficients in zip(terms, found, strict=True)]
    odds = level.fitted_odds(values[n_link:-1])
    cost, gradients = likelihood(level, values)
    log_evidence = -penalised_cost
    for position, term in enumerate(link_terms):
        if position in likelihood.link.tag_offsets:
            # The level's own prior has judged the tags' shares already, and more exactly.
            log_evidence += np.sum((found[position] / term.spread) ** 2) / 2
        else:
            # Noise flattens the likelihood, so that a wider range of slopes fits the votes.
            log_evidence -= log_narrowing(term, gradients[position], likelihood.sample.weight)
    return NoiseFit(found[:n_link], found[-1], odds, likelihood.truth, cost, log_evidence)


def _sure_and_noisy(link: list[np.ndarray]) -> list[np.ndarray]:
    """A start with twice the common slope of the scores, or 2, and with more noise than its level expects."""
    slopes = link[0].copy()
    slopes[0] = max(2, 2 * slopes[0, 0])
    return [slopes, *link[1:], np.ones((1, 1))]
