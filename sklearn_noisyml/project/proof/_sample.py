"""The random checks: the order in which they are drawn, and from which rows each one was drawn."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ._checks import Checks

# What an answer of unknown origin adds to the sign that the random order was followed. Some of them meet it
# by chance, but a long run of them is an older sheet that someone has gone on with.
_IF_UNKNOWN = 0.25


def random_order(keys: Iterable[str], given: Iterable[Any], seed: int = 0) -> np.ndarray:
    """All rows in a random order, which is the same for the same items and labels, however they are sorted.

    Any change of the labels gives a new order. Earlier answers may have shaped the new labels, as they do in
    a cleaned table. In the new order their rows are as rare as any others, so they cannot pass for a sample.
    """
    lines = [f"{key}\t{_text(label)}" for key, label in zip(keys, given, strict=True)]
    by_key = np.array(sorted(range(len(lines)), key=lines.__getitem__), dtype=int)
    digest = hashlib.sha256(ascii([seed, sorted(lines)]).encode()).digest()
    return _shuffled(by_key, int.from_bytes(digest[:4], "big"))


def _text(label: Any) -> str:
    """A spelling that does not depend on whether the table came from a file or a frame."""
    if isinstance(label, frozenset):
        return str(sorted(map(_text, label)))
    text = str(label).removesuffix(".0")
    return text.title() if text.lower() in ("true", "false") else text


def _shuffled(rows: np.ndarray, seed: int) -> np.ndarray:
    # A saved review needs the same order for ever, and numpy promises that only of its older generator.
    return np.random.RandomState(seed).permutation(rows)


def reach(gain: np.ndarray) -> int:
    """How far an order has been followed, where `gain` is 1 for an answered row and -1 for an open one.

    It goes as far as most rows are answered. So a skipped row does not end the sample, but stays in it, and a
    stray answer far down the order does not prolong it.
    """
    total = np.cumsum(np.append(0, gain))
    return int(np.argmax(total)) if total.max() >= 1 else 0


@dataclass(frozen=True)
class RandomChecks:
    """Random checks, each drawn uniformly from its *pool*: the rows not yet drawn or chosen at that time."""

    order: np.ndarray  # all rows of the first pool, at random
    rows: np.ndarray  # in the order of drawing; some may have been skipped
    n_pools: np.ndarray  # for each row of the table, in how many of the pools it was

    def in_pools(self, values: np.ndarray) -> np.ndarray:
        """For each draw, the sum of `values` over its pool."""
        leaving = np.bincount(self.n_pools, weights=values, minlength=len(self.rows) + 1)
        return np.cumsum(leaving[::-1])[::-1][1:]


def samples_of(order: np.ndarray, checks: Checks, later_pools: Sequence[np.ndarray]) -> list[RandomChecks]:
    """One sample in `order` from the start, and one in a fresh order from each of the `later_pools`.

    An answer belongs to the last sample whose first pool held its row.
    """
    pools = [checks.is_open | checks.is_answered, *later_pools, np.zeros(len(order), dtype=bool)]
    orders = [order, *(_shuffled(order, seed) for seed in range(len(later_pools)))]
    return [
        _sample_of(rows[pool[rows]], checks, counts=pool & ~next_pool)
        for rows, (pool, next_pool) in zip(orders, pairwise(pools), strict=True)
    ]


def _sample_of(order: np.ndarray, checks: Checks, counts: np.ndarray) -> RandomChecks:
    """The draws from the rows of `order`, going by the answers to the rows where `counts` is true."""
    is_chosen = counts & checks.is_chosen
    may_be_drawn = counts & checks.is_answered & ~is_chosen
    gain = np.select([is_chosen, may_be_drawn & checks.is_random, may_be_drawn], [0, 1, _IF_UNKNOWN], -1)
    passed = order[: reach(gain[order])]

    # Tabs and sheets are not always answered in order. So the k-th draw takes the time of the k-th answer.
    turns = np.sort(checks.turn[passed[may_be_drawn[passed]]])
    drawn_at = turns[np.cumsum(may_be_drawn[passed]) - may_be_drawn[passed]]
    # Only a chosen row leaves the pool early. Any other answered row is a draw when the order reaches it.
    was_gone = is_chosen[passed] & (checks.turn[passed] < drawn_at)
    rows = passed[~was_gone]

    n_pools = np.zeros(len(counts), dtype=int)
    n_pools[order] = len(rows)
    chosen = order[is_chosen[order]]
    n_pools[chosen] = np.searchsorted(drawn_at[~was_gone], checks.turn[chosen])
    n_pools[rows] = np.arange(1, len(rows) + 1)
    return RandomChecks(order, rows, n_pools)
