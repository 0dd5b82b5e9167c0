"""Prepare classifiers' held-out scores, of shape (n_sources, n_items, n_questions, n_answers)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from . import _priors as priors
from ._regression import Term
from ._vote_matrix import VoteMatrix, indicator, total, weighted_sum

_TAGS_AT_ONCE = 500  # the cost of relating tags to each other grows with the cube of their number


@dataclass(frozen=True)
class ScoreTerms:
    """The terms of a softmax regression on standardised scores, and the way back to their own units."""

    terms: list[Term]
    mean: np.ndarray  # of the standardised sources
    centre: np.ndarray  # (n_sources, n_questions, n_answers)
    scale: np.ndarray  # (n_sources,)
    size: np.ndarray  # (n_questions, n_answers): the logits of the answers' shares

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        weight: np.ndarray,
        shares: np.ndarray,
        slope_spread: float,
        source_spread: float,
    ) -> Self:
        """The sources share a slope, from which each source and each tag may depart. The rest are offsets."""
        n_sources, n_items, n_questions, n_answers = scores.shape
        scores, centre, scale = standardize(scores, weight)
        mean, size = scores.mean(axis=0), np.log(shares) - np.log(shares).mean(axis=1, keepdims=True)
        question = np.tile(np.arange(n_questions), n_items)
        by_tag = indicator(question.repeat(n_answers), n_questions)
        by_tag.data = mean.ravel() * (n_questions > 1)
        terms = [
            Term(mean.reshape(-1, 1), slope_spread, lowest=0, start=2),
            Term((scores - mean).reshape(n_sources, -1).T, source_spread),
            Term(by_tag, priors.TAG_SPREAD),
            Term(np.tile(size.ravel(), n_items)[:, None]),
            Term(np.ones((len(question), 1))),
            Term(indicator(question, n_questions)),
        ]
        return cls(terms, mean, centre, scale, size)

    def link(self, coefficients: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The slope of each source for each question, and the offset of each question and answer."""
        slope, by_source, by_tag, by_size, shared, own = coefficients
        slopes = (by_source + (slope - by_source.sum() + by_tag.T) / len(self.scale)) / self.scale[:, None]
        return slopes, (1 + by_size) * self.size + shared + own - np.einsum("mq,mqk->qk", slopes, self.centre)


def standardize(scores: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre each row and column, and give each source a spread of 1. Also returns the centre and scale."""
    # The last bits of a score depend on its row's place in a batch. Without them, equal input gives equal fits.
    scores = scores.astype(np.float32).astype(np.float64)
    scores -= total(scores)[..., None] / scores.shape[-1]
    centre = np.array([weighted_sum(weight, source) for source in scores])
    centre /= weight.sum(axis=0)[:, None] + 1e-300
    scores -= centre[:, None]
    squares = np.tensordot(total(scores**2), weight, 2) / scores.shape[-1]
    scale = np.sqrt(squares / (weight.sum() + 1e-300))
    scale[scale < 1e-9] = np.inf
    return scores / scale[:, None, None, None], centre, scale


def with_other_tags(votes: VoteMatrix, scores: np.ndarray) -> np.ndarray:
    """Add a source that predicts each tag from all tags' scores and from the votes on the item's other tags."""
    if votes.shape[1] == 1:
        return scores
    voted = (votes.shares @ [0.0, 1.0]).reshape(votes.gold.shape)
    voted = np.stack([0 * voted, np.where(votes.n_votes > 0, voted, votes.voted[:, 1])], axis=-1)
    given, scored = (
        standardize(part, votes.voted_weight)[0][..., 1].mean(axis=0) for part in (voted[None], scores)
    )
    source = np.zeros(votes.shape)
    for start in range(0, votes.shape[1], _TAGS_AT_ONCE):
        tags = slice(start, start + _TAGS_AT_ONCE)
        source[:, tags, 1] = _predict_columns(given[:, tags], scored[:, tags], votes.weight)
    return np.concatenate([scores, source[None]])


def _predict_columns(given: np.ndarray, scored: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Leave-one-out predictions of each column of `given`, by a ridge regression on all other columns."""
    table, n_given = np.hstack([given, scored]), given.shape[1]
    inverse = np.linalg.inv((table.T * weight) @ table + table.shape[1] * np.eye(table.shape[1]))
    product = table @ inverse
    residual = product[:, :n_given] / inverse.diagonal()[:n_given]
    leverage = total(product * table)[:, None] - residual * product[:, :n_given]
    return given - residual / (1 - leverage * np.minimum(weight, 1)[:, None])
