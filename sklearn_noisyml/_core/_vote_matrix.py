"""Labels and votes as one sparse matrix, and the arithmetic that every step shares.

Each item poses one *question* whose answers are the classes or, for tags, one yes-or-no question per tag. A
*belief* holds the probability of each answer, in the shape (n_items, n_questions, n_answers). A *response* is
one annotator's giving one answer to one question. Only the responses that occur get a column, so nothing
grows with n_annotators × n_answers².
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy import sparse

_BLOCK = 1 << 16  # entries


class Responses(NamedTuple):
    """One entry per column, sorted by annotator, question and answer."""

    annotator: np.ndarray
    question: np.ndarray
    answer: np.ndarray


@dataclass(frozen=True)
class VoteMatrix:
    """The votes, with their gold and weights. One label per item is the case of one annotator."""

    matrix: sparse.csr_array  # a row for each item and question, and a column for each response
    responses: Responses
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
    def n_votes(self) -> np.ndarray:
        """Of shape (n_items, n_questions), as are the next three."""
        return np.diff(self.matrix.indptr).reshape(self.gold.shape)

    @cached_property
    def checked(self) -> np.ndarray:
        """Where a vote meets another vote or gold."""
        return (self.n_votes > 1) | (self.gold >= 0)

    @cached_property
    def informed(self) -> np.ndarray:
        """Where there is a vote or gold."""
        return (self.n_votes > 0) | (self.gold >= 0)

    @cached_property
    def voted_weight(self) -> np.ndarray:
        """The item's weight where there is a vote, and 0 elsewhere."""
        return (self.n_votes > 0) * self.weight[:, None]

    @cached_property
    def n_voted(self) -> float:
        """The total weight of the items that have a vote."""
        return float(self.weight @ self.n_votes.any(axis=1))

    @cached_property
    def shares(self) -> sparse.csr_array:
        """Each answer's share of the votes, with a row for each item and question."""
        return self.weighted_shares(None)

    @cached_property
    def response_counts(self) -> np.ndarray:
        """How often each response was given, where a vote counts as its item's weight."""
        return self.matrix.T @ self.voted_weight.ravel()

    @cached_property
    def voted(self) -> np.ndarray:
        """Each answer's share over all items, by Laplace's rule, in the shape (n_questions, n_answers)."""
        shares, (_, n_questions, n_answers) = self.shares.tocoo(), self.shape
        item, question = np.divmod(shares.row, n_questions)
        counts = np.bincount(
            question * n_answers + shares.col, shares.data * self.weight[item], n_questions * n_answers
        )
        return normalize(counts.reshape(n_questions, n_answers) + 1)

    @cached_property
    def by_answer(self) -> sparse.csr_array:
        """The matrix that adds up rows of responses by question and answer."""
        _, question, answer = self.responses
        return indicator(question * self.n_answers + answer, self.shape[1] * self.n_answers).T.tocsr()

    @cached_property
    def by_annotator(self) -> sparse.csr_array:
        """Likewise by annotator and question, with rows for one more annotator who has not voted."""
        (annotator, question, _), n_questions = self.responses, self.shape[1]
        return indicator(annotator * n_questions + question, (self.n_annotators + 1) * n_questions).T.tocsr()

    def take(self, items: np.ndarray) -> Self:
        rows = (items[:, None] * self.shape[1] + np.arange(self.shape[1])).ravel()
        return replace(self, matrix=self.matrix[rows], gold=self.gold[items], weight=self.weight[items])

    def regroup(self, group: np.ndarray, n_groups: int, value: np.ndarray | None = None) -> sparse.csr_array:
        """The matrix with one column for each `group` of responses, each of which counts as its `value`."""
        column, data = self.matrix.indices, self.matrix.data
        data = data if value is None else data * value[column]
        return sparse.csr_array((data, group[column], self.matrix.indptr), (self.gold.size, n_groups))

    def weighted_shares(self, value: np.ndarray | None) -> sparse.csr_array:
        """Like `shares`, if each response counts as its `value`."""
        shares = self.regroup(self.responses.answer, self.n_answers, value).copy()
        shares.sum_duplicates()
        shares.data /= np.repeat(shares.sum(axis=1), np.diff(shares.indptr))
        return shares

    def count_answers(self, value: np.ndarray | None = None) -> np.ndarray:
        """The votes for each answer, in the shape of a belief, if each response counts as its `value`."""
        return self.regroup(self.responses.answer, self.n_answers, value).toarray().reshape(self.shape)

    def weighted(self, weight: np.ndarray) -> sparse.csr_array:
        """The matrix with each row multiplied by its `weight`, which has shape (n_items, n_questions)."""
        data = self.matrix.data * np.repeat(weight.ravel(), self.n_votes.ravel())
        return sparse.csr_array((data, self.matrix.indices, self.matrix.indptr), self.matrix.shape)

    def count_truths(self, belief: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """How often each response is expected to have met each truth, of shape (n_responses, n_answers)."""
        return self.weighted(weight).T @ belief.reshape(-1, self.n_answers)

    def add_up(self, table: np.ndarray) -> np.ndarray:
        """The sum over each item's votes of a table by response and truth, in the shape of a belief."""
        return (self.matrix @ table).reshape(self.shape)


def make_vote_matrix(
    item: np.ndarray,
    annotator: np.ndarray,
    answer: np.ndarray,
    *,
    n_annotators: int,
    n_answers: int,
    gold: np.ndarray,
    weight: np.ndarray,
    is_ordinal: bool = False,
) -> VoteMatrix:
    """Arrange votes whose `answer` has shape (n_votes, n_questions), and is -1 where it was left out."""
    n_questions = gold.shape[1]
    shape = (n_annotators, n_questions, n_answers)
    index = np.int32 if max(gold.size, math.prod(shape), answer.size) < 2**31 else np.int64
    question, is_given = np.arange(n_questions, dtype=index), answer >= 0
    rows = (item.astype(index)[:, None] * n_questions + question)[is_given]
    keys = (annotator.astype(index)[:, None] * n_questions + question) * n_answers + answer.astype(index)
    keys = keys[is_given]
    occurs = np.zeros(math.prod(shape), dtype=bool)
    occurs[keys] = True
    columns = (np.cumsum(occurs, dtype=index) - 1)[keys]
    responses = Responses(*np.nonzero(occurs.reshape(shape)))
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (gold.size, len(responses.answer)))
    return VoteMatrix(matrix, responses, gold, weight, n_annotators, n_answers, is_ordinal)


def indicator(group: np.ndarray, n_groups: int) -> sparse.csr_array:
    """The matrix that has a 1 in each row, in the column of its group."""
    return sparse.csr_array((np.ones(len(group)), group, np.arange(len(group) + 1)), (len(group), n_groups))


def total(values: np.ndarray) -> np.ndarray:
    """The sum over the last axis. Where that is short, a product with ones is several times faster."""
    flat = values.reshape(-1, values.shape[-1])
    return (flat @ np.ones(values.shape[-1], flat.dtype)).reshape(values.shape[:-1])


def normalize(counts: np.ndarray) -> np.ndarray:
    return counts / total(counts)[..., None]


def blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """A table's rows, in runs that stay in the processor's cache."""
    step = max(1, _BLOCK // n_columns)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def softmax(logits: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Turn `logits` into probabilities, in place or into `out`. Either way `logits` is overwritten."""
    flat = logits.reshape(-1, logits.shape[-1])
    result = flat if out is None else out.reshape(flat.shape)
    # NumPy is slow along a short last axis.
    order: Literal["F", "C"] = "F" if flat.shape[1] ** 2 < _BLOCK else "C"
    for rows in blocks(*flat.shape):
        block = np.asarray(flat[rows], order=order)
        block -= block.max(axis=1, keepdims=True)
        block = np.exp(block, out=block).astype(result.dtype, copy=False)
        np.multiply(block, 1 / total(block)[:, None], out=result[rows])
    return result.reshape(logits.shape)


def impose_gold(belief: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Make `belief` certain, in place, where there is gold."""
    known = np.nonzero(gold >= 0)
    belief[known] = 0
    belief[(*known, gold[known])] = 1
    return belief


def most_likely(belief: np.ndarray) -> np.ndarray:
    """The likeliest answers. A tie goes to the first, and rounding does not break it."""
    best = np.take_along_axis(belief, belief.argmax(axis=-1)[..., None], axis=-1)
    return (belief >= best - 1e-10).argmax(axis=-1)


def weighted_sum(weight: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """The sum of a belief over the items, in the shape (n_questions, n_answers)."""
    return (weight.T[:, None] @ belief.swapaxes(0, 1))[:, 0]


def class_shares(weight: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """How common each answer is, by Laplace's rule of succession, in the shape (n_questions, n_answers)."""
    return normalize(weighted_sum(weight, belief) + 1)


def median_logits(counts: np.ndarray, extra: float) -> np.ndarray:
    """Logits that peak at the median of ordered answers, with `extra` votes on each side of every step."""
    # Each step up the scale is a vote of its own, between the answers below it and the others.
    below = np.cumsum(counts, axis=-1) - counts
    above = np.cumsum(counts[..., ::-1], axis=-1)[..., ::-1]
    return np.cumsum(np.log((above + extra) / (below + extra)), axis=-1)


def majority_belief(votes: VoteMatrix) -> np.ndarray:
    """The gold, or else each answer's share of an item's votes, or of all items' where it has none."""
    belief = impose_gold(votes.shares.toarray().reshape(votes.shape), votes.gold)
    items, questions = np.nonzero(~votes.informed)
    belief[items, questions] = class_shares(votes.informed * votes.weight[:, None], belief)[questions]
    return belief
