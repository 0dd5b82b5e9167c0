"""Simulated annotators."""

from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_random_state

from .._sklearn import Interval, validate_params
from ..votes import Votes


@validate_params(
    {
        "y": ["array-like", "sparse matrix"],
        "error_rates": ["array-like"],
        "votes_per_item": [Interval(Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def make_votes(
    y: ArrayLike,
    *,
    error_rates: ArrayLike,
    votes_per_item: int | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> Votes:
    """Simulate annotators who each err at a rate of their own.

    A wrong vote is drawn evenly from the other classes. For a 0/1 matrix, each tag flips on its own.

    Parameters
    ----------
    y : array-like of shape (n_items,) or (n_items, n_tags)
        The true classes, or a 0/1 matrix of the true tags. A pandas index gives the item ids, and the
        columns name the tags.
    error_rates : array-like of shape (n_annotators,)
        Each annotator's chance of a wrong vote, in [0, 1]. The index of a Series names the annotators.
    votes_per_item : int, default=None
        How many annotators, drawn at random, see each item. By default all do.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same votes in every call.

    Returns
    -------
    Votes
        The simulated votes, with the annotators in the order of `error_rates`.

    Examples
    --------
    >>> from sklearn_noisyml.datasets import make_votes
    >>> make_votes(["cat", "dog"] * 50, error_rates=[0.1, 0.1, 0.4], votes_per_item=2, random_state=0)
    <Votes: 200 votes on 100 items by 3 annotators, 2 classes>
    """
    rates = np.asarray(error_rates, dtype=float)
    if rates.ndim != 1 or not len(rates) or not ((rates >= 0) & (rates <= 1)).all():
        raise ValueError(f"error_rates must hold one rate in [0, 1] an annotator, but is {error_rates!r}.")
    n_each = len(rates) if votes_per_item is None else votes_per_item
    if n_each > len(rates):
        raise ValueError(
            f"votes_per_item={n_each} needs as many annotators, but error_rates lists {len(rates)}."
        )
    rng = np.random.RandomState() if random_state is None else check_random_state(random_state)
    truth = _read_truth(y)

    item = np.repeat(np.arange(len(truth)), n_each)
    annotator = _assign(len(truth), len(rates), n_each, rng).ravel()
    label, tags, n_classes = truth._label[item], truth._tags, len(truth.classes)
    if tags is None:
        wrong = rng.random_sample(len(item)) < rates[annotator]
        label[wrong] = (label[wrong] + rng.randint(1, n_classes, size=wrong.sum())) % n_classes
    else:
        flips = rng.random_sample((len(item), n_classes)) < rates[annotator, None]
        tags, label = np.unique(tags[label] ^ flips, axis=0, return_inverse=True)
    names = error_rates.index if isinstance(error_rates, pd.Series) else range(len(rates))
    return truth._replace(
        annotators=np.array(names), _item=item, _annotator=annotator, _label=label.ravel(), _tags=tags
    )


def _read_truth(y: ArrayLike) -> Votes:
    """The votes of one annotator who never errs."""
    if np.ndim(y) == 2:
        matrix = pd.DataFrame(sparse.csr_array(y).toarray() if sparse.issparse(y) else y)
        if not matrix.isin([0, 1]).all(axis=None):
            raise ValueError("A two-dimensional y must be a 0/1 matrix of tags. Pass classes as a vector.")
        tags, label = np.unique(matrix.to_numpy(dtype=bool), axis=0, return_inverse=True)
        rows = Votes(pd.Series(0, index=matrix.index))
        return rows._replace(classes=matrix.columns.to_numpy(copy=True), _label=label.ravel(), _tags=tags)
    truth = Votes(np.asarray(y) if isinstance(y, Votes) else y)
    if not truth.answered.all():
        raise ValueError("y has missing entries. Simulated annotators need the true class of every item.")
    if truth._tags is None and len(truth.classes) < 2:
        raise ValueError("y has only one class, so no vote can be wrong. Pass at least two classes.")
    return truth


def _assign(n_items: int, n_annotators: int, n_each: int, rng: np.random.RandomState) -> np.ndarray:
    """Draw `n_each` different annotators for each item, by Floyd's method, in sorted order."""
    if n_each == n_annotators:
        return np.tile(np.arange(n_annotators), (n_items, 1))
    chosen = np.empty((n_each, n_items), dtype=np.intp)
    for position, last in enumerate(range(n_annotators - n_each, n_annotators)):
        draw = rng.randint(last + 1, size=n_items)
        chosen[position] = np.where((chosen[:position] == draw).any(axis=0), last, draw)
    return np.sort(chosen.T, axis=1)
