"""What each two annotators did on the items that they share."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


class Pairs(NamedTuple):
    """One entry per pair who share items, sorted."""

    first: np.ndarray
    second: np.ndarray
    n_items: np.ndarray
    agreed: np.ndarray
    by_chance: np.ndarray  # how often they would agree, given how often each gave each answer


def count_pairs(item: np.ndarray, annotator: np.ndarray, label: np.ndarray) -> Pairs:
    """From one entry per vote, sorted by item and then by annotator."""
    n_votes = np.bincount(item)
    is_full = len(n_votes) * (annotator.max() + 1) <= n_votes @ (n_votes - 1) // 2
    return (_from_table if is_full else _from_meetings)(item, annotator, label.astype(np.int64))


def _from_meetings(item: np.ndarray, annotator: np.ndarray, label: np.ndarray) -> Pairs:
    """List every two votes on one item, and sort them by their annotators."""
    n_annotators, n_answers = annotator.max() + 1, label.max() + 1
    if int(n_annotators * n_answers) ** 2 >= 2**63:
        raise ValueError("There are too many distinct annotators and labels. Check the columns.")
    # A meeting is packed into one number, which sorts several times faster than an argsort.
    as_first = annotator * n_annotators * n_answers**2 + label * n_answers
    as_second = annotator * n_answers**2 + label
    vote, later = np.arange(len(item)), np.cumsum(np.bincount(item))[item] - np.arange(len(item)) - 1
    meetings = [np.empty(0, dtype=np.int64)]
    for lag in range(1, later.max() + 1):
        vote = vote[later[vote] >= lag]
        meetings.append(as_first[vote] + as_second[vote + lag])
    pair, answers = np.divmod(np.sort(np.concatenate(meetings)), n_answers**2)
    one, other = np.divmod(answers, n_answers)
    starts = np.flatnonzero(np.diff(pair, prepend=-1))
    bounds, shape = np.append(starts, len(pair)), (len(starts), n_answers)
    ones, others = (sparse.csr_array((np.ones(len(pair)), said, bounds), shape) for said in (one, other))
    n_items, agreed = np.diff(bounds), np.add.reduceat(one == other, starts, dtype=np.int64)
    first, second = np.divmod(pair[starts], n_annotators)
    return Pairs(first, second, n_items, agreed, (ones * others) @ np.ones(n_answers) / n_items)


def _from_table(item: np.ndarray, annotator: np.ndarray, label: np.ndarray) -> Pairs:
    """Where most annotators judge most items, their table is smaller than the list of meetings."""
    table = np.full((item.max() + 1, annotator.max() + 1), -1, dtype=np.int32)
    table[item, annotator] = label
    voted = (table >= 0).astype(float)
    shared = voted.T @ voted
    agreed, products = np.zeros((2, *shared.shape))
    for answer in np.unique(label):
        rows = np.unique(item[label == answer])
        said = (table[rows] == answer).astype(float)
        margin = said.T @ voted[rows]
        agreed += said.T @ said
        products += margin * margin.T
    pairs = np.nonzero(np.triu(shared, k=1))
    return Pairs(
        pairs[0], pairs[1], shared[pairs].astype(np.int64), agreed[pairs], products[pairs] / shared[pairs]
    )
