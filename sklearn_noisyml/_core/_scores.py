"""Prepare classifiers' held-out scores, of shape (n_sources, n_items, n_questions, n_answers)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from . import _priors as priors
from ._regression import Term
from ._vote_matrix import VoteMatrix, indicator, total

_TAGS_AT_ONCE = 500  # the cost of relating tags to each other grows with the cube of their number


@dataclass(frozen=True)
class ScoreTerms:
    """The terms of a softmax regression on standardised scores, and the way back to their own units."""

    terms: list[Term]
    base: np.ndarray  # (n_rows, n_answers): the logits of the answers' shares
    levels: np.ndarray  # (2, n_questions, n_answers): those logits, and the answers' mean scores
    centre: np.ndarray  # (n_sources, n_questions, n_answers)
    scale: np.ndarray  # (n_sources,)

    @classmethod
    def of(
        cls, scores: np.ndarray, question: np.ndarray, weight: np.ndarray, shares: np.ndarray, spread: float
    ) -> Self:
        """`scores` has shape (n_sources, n_rows, n_answers), and each row belongs to one `question`.

        The sources share a slope, from which each may depart by `spread`, and each tag a little.
        """
        (n_sources, n_rows, n_answers), n_questions = scores.shape, len(shares)
        by_question = indicator(question, n_questions)
        scores, centre, scale = standardize(scores, by_question, weight)
        size = np.log(shares) - np.log(shares).mean(axis=1, keepdims=True)
        mean, levels = scores.mean(axis=0), np.array([size, (centre / scale[:, None, None]).mean(axis=0)])
        own = scores - mean if n_sources > 1 else scores[:0]
        features = np.concatenate([mean[None], levels[:, question], own]).reshape(3 + len(own), -1)
        spreads = np.repeat([priors.SLOPE_SPREAD, 1, spread], [1, 2, len(own)])
        terms = [
            Term(features.T, spreads, lowest=np.repeat([0, -np.inf], [1, 2 + len(own)])),
            Term(by_question, min(1, np.sqrt(weight.sum() / shares.size / priors.OFFSET_ITEMS))),
        ]
        if n_questions > 1:
            by_tag = indicator(question.repeat(n_answers), n_questions)
            by_tag.data = mean.ravel()
            terms += [Term(np.ones((n_rows, 1))), Term(by_tag, spread / np.sqrt(n_questions))]
        return cls(terms, size[question], levels, centre, scale)

    @property
    def tag_offsets(self) -> tuple[int, ...]:
        """The positions of the terms that set the tags' true shares. Classes have none."""
        return (1, 2) if self.levels.shape[1] > 1 else ()

    def link(self, coefficients: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The slope of each source for each question, and the offset of each question and answer."""
        (slope, by_level, own), offsets, *of_tags = np.split(coefficients[0], [1, 3]), *coefficients[1:]
        shared, by_tag = of_tags or (0, np.zeros((1, 1)))
        own = own if len(own) else 0 * slope
        slopes = (own + (slope - own.sum() + by_tag.T) / len(own)) / self.scale[:, None]
        offsets = offsets + shared + self.levels[0] + np.tensordot(by_level[:, 0], self.levels, 1)
        return slopes, offsets - np.einsum("mq,mqk->qk", slopes, self.centre)


def standardize(
    scores: np.ndarray, by_question: sparse.csr_array, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre each row and each question's columns, and give each source a spread of 1.

    `scores` has shape (n_sources, n_rows, n_answers). The centres and scales are returned too.
    """
    # A score's last bits depend on its row's place in a batch. Without them, equal input gives equal fits.
    scores = scores.astype(np.float32).astype(np.float64)
    scores -= total(scores)[..., None] / scores.shape[-1]
    summing = by_question.T * weight
    centre = np.array([summing @ source for source in scores]) / (summing.sum(axis=1)[:, None] + 1e-300)
    scores -= centre[:, by_question.indices]
    scale = np.sqrt(total(scores**2) @ weight / scores.shape[-1] / (weight.sum() + 1e-300))
    scale[scale < 1e-9] = np.inf
    return scores / scale[:, None, None], centre, scale


def standardized(scores: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Likewise for sources in the shape of a belief, with a weight for each item and question."""
    n_sources, n_items, n_questions, n_answers = scores.shape
    if not n_sources:
        return scores
    by_question = indicator(np.tile(np.arange(n_questions), n_items), n_questions)
    flat = scores.reshape(n_sources, -1, n_answers)
    return standardize(flat, by_question, weight.ravel())[0].reshape(scores.shape)


def with_other_tags(votes: VoteMatrix, scores: np.ndarray) -> np.ndarray:
    """Add a source that predicts each tag from all tags' scores and the votes on the item's other tags."""
    if votes.shape[1] == 1:
        return scores
    voted = (votes.shares @ [0.0, 1.0]).reshape(votes.gold.shape)
    voted = np.stack([0 * voted, np.where(votes.n_votes > 0, voted, votes.voted[:, 1])], axis=-1)
    given, scored = (
        standardized(part, votes.voted_weight)[..., 1].mean(axis=0) for part in (voted[None], scores)
    )
    source = np.zeros(votes.shape, scores.dtype)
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
