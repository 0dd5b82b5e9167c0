"""Votes as the arrays that the crowd models work on, and the arithmetic that all of them share.

Each item poses one *question* whose answers are the classes or, for multi-label votes, one yes-or-no
question per tag. A belief has shape (n_items, n_questions, n_answers). A *mark* is one annotator's giving
one answer to one question. Only the marks that occur are kept, so nothing grows with
n_annotators × n_answers².
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

_BLOCK = 1 << 16  # entries normalised at once, so that they stay in the processor's cache


class Marks(NamedTuple):
    """Sorted by annotator, question and answer."""

    annotator: np.ndarray
    question: np.ndarray
    answer: np.ndarray


@dataclass(frozen=True)
class Ballots:
    """Votes in the form that the steps of EM multiply by."""

    matrix: sparse.csr_array  # row (item, question) counts its votes' marks
    marks: Marks
    n_votes: np.ndarray  # (n_items,)
    gold: np.ndarray  # (n_items, n_questions): the true answer, or -1
    weight: np.ndarray  # (n_items,)
    n_annotators: int
    n_answers: int
    is_ordinal: bool = False

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of a belief."""
        return len(self.gold), self.gold.shape[1], self.n_answers

    @cached_property
    def checked(self) -> np.ndarray:
        """Where a vote meets another vote or gold, of shape (n_items, n_questions)."""
        return (self.n_votes[:, None] > 1) | (self.gold >= 0)

    @cached_property
    def informed(self) -> np.ndarray:
        """Where there is a vote or gold, of shape (n_items, n_questions)."""
        return (self.n_votes[:, None] > 0) | (self.gold >= 0)

    @cached_property
    def informed_weight(self) -> np.ndarray:
        return self.informed * self.weight[:, None]

    @cached_property
    def by_question(self) -> sparse.csr_array:
        """Sums rows of marks into one row for each annotator and question."""
        n_questions = self.gold.shape[1]
        return summing(
            self.marks.annotator * n_questions + self.marks.question, self.n_annotators * n_questions
        )


def make_ballots(
    item: np.ndarray,
    annotator: np.ndarray,
    answer: np.ndarray,
    *,
    n_annotators: int,
    n_answers: int,
    gold: np.ndarray,
    weight: np.ndarray,
    is_ordinal: bool = False,
) -> Ballots:
    """Arrange votes, whose `answer` has shape (n_votes, n_questions), as a sparse matrix."""
    n_items, n_questions = gold.shape
    shape = (n_annotators, n_questions, n_answers)
    index = np.int32 if max(gold.size, math.prod(shape), answer.size) < 2**31 else np.int64
    question = np.arange(n_questions, dtype=index)
    rows = item.astype(index)[:, None] * n_questions + question
    columns = (annotator.astype(index)[:, None] * n_questions + question) * n_answers + answer.astype(index)
    occurs = np.zeros(math.prod(shape), dtype=bool)
    occurs[columns] = True
    columns = (np.cumsum(occurs, dtype=index) - 1)[columns]
    marks = Marks(*np.nonzero(occurs.reshape(shape)))
    matrix = sparse.csr_array(
        (np.ones(answer.size), (rows.ravel(), columns.ravel())), shape=(gold.size, len(marks.answer))
    )
    n_votes = np.bincount(item, minlength=n_items)
    return Ballots(matrix, marks, n_votes, gold, weight, n_annotators, n_answers, is_ordinal)


def summing(group: np.ndarray, n_groups: int) -> sparse.csr_array:
    """The matrix that adds up the rows of each group."""
    return sparse.csc_array(
        (np.ones(len(group)), group, np.arange(len(group) + 1)), (n_groups, len(group))
    ).tocsr()


def busiest(n_votes: np.ndarray, n_most: int) -> np.ndarray:
    """At most `n_most` of those with the most votes. A tie at the limit is left out, in any order."""
    return np.flatnonzero(n_votes > (np.sort(n_votes)[-n_most - 1] if len(n_votes) > n_most else 0))


def panels(related: Sequence[np.ndarray], n_annotators: int) -> np.ndarray:
    """For each annotator and one more, the number of their group of related annotators, or 0."""
    panel = np.zeros(n_annotators + 1, dtype=np.intp)
    for number, group in enumerate(related, start=1):
        panel[group] = number
    return panel


def total(values: np.ndarray) -> np.ndarray:
    """The sum over the last axis. Where that is short, a product with ones is several times faster."""
    return (values.reshape(-1, values.shape[-1]) @ np.ones(values.shape[-1])).reshape(values.shape[:-1])


def normalize(counts: np.ndarray) -> np.ndarray:
    return counts / total(counts)[..., None]


def softmax(logits: np.ndarray) -> np.ndarray:
    """Turn `logits` into probabilities. It may overwrite them."""
    flat = logits.reshape(-1, logits.shape[-1])
    step = max(1, _BLOCK // flat.shape[1])
    for start in range(0, len(flat), step):
        block = flat[start : start + step].T.copy()  # NumPy is slow along a short last axis
        block -= block.max(axis=0)
        np.exp(block, out=block)
        block /= block.sum(axis=0)
        flat[start : start + step] = block.T
    return flat.reshape(logits.shape)


def impose_gold(belief: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Make `belief` certain, in place, where there is gold."""
    if gold.max() >= 0:
        known = np.nonzero(gold >= 0)
        belief[known] = 0
        belief[(*known, gold[known])] = 1
    return belief


def most_likely(belief: np.ndarray) -> np.ndarray:
    """The likeliest answers. A tie goes to the first, and rounding does not break it."""
    best = reduce(np.maximum, np.moveaxis(belief, -1, 0))
    return (belief >= best[..., None] - 1e-10).argmax(axis=-1)


def weighted_sum(weight: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """The sum of a belief over the items, in shape (n_questions, n_answers)."""
    return (weight.T[:, None] @ belief.swapaxes(0, 1))[:, 0]


def class_shares(ballots: Ballots, belief: np.ndarray) -> np.ndarray:
    """How common each answer is, by Laplace's rule of succession, in shape (n_questions, n_answers)."""
    return normalize(weighted_sum(ballots.informed_weight, belief) + 1)


def answer_counts(ballots: Ballots) -> np.ndarray:
    """The number of votes for each answer, in the shape of a belief."""
    matrix = ballots.matrix
    by_answer = (
        matrix.data,
        ballots.marks.answer.astype(matrix.indices.dtype)[matrix.indices],
        matrix.indptr,
    )
    return sparse.csr_array(by_answer, (matrix.shape[0], ballots.n_answers)).toarray().reshape(ballots.shape)


def vote_shares(ballots: Ballots) -> np.ndarray:
    """Each answer's share of an item's votes, or of all items' where it has none."""
    belief = answer_counts(ballots)
    belief /= np.maximum(ballots.n_votes, 1)[:, None, None]
    impose_gold(belief, ballots.gold)
    items, questions = np.nonzero(~ballots.informed)
    belief[items, questions] = class_shares(ballots, belief)[questions]
    return belief


def count_marks(ballots: Ballots, belief: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """How often each mark is expected to have met each truth, of shape (n_marks, n_answers)."""
    weighted = belief if (weight == 1).all() else belief * weight[..., None]
    return ballots.matrix.T @ weighted.reshape(-1, ballots.n_answers)
