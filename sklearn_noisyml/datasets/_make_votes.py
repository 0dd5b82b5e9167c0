"""Simulated annotators."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, special
from sklearn.utils import check_random_state

from .._sklearn import Interval, StrOptions, validate_params
from ..votes import Votes
from ..votes._encode import SCALES
from ..votes._votes import Codes, from_codes


@validate_params(
    {
        "y": ["array-like", "sparse matrix"],
        "error_rates": ["array-like"],
        "votes_per_item": [Interval(Integral, 1, None, closed="left"), None],
        "scale": [StrOptions(set(SCALES))],
        "bias": ["array-like", None],
        "classes": ["array-like", None],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def make_votes(
    y: ArrayLike,
    *,
    error_rates: ArrayLike,
    votes_per_item: int | None = None,
    scale: str = "nominal",
    bias: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> Votes:
    """Simulate the votes of annotators who each have their own error rate.

    A wrong vote is drawn uniformly from the other classes. For a 0/1 matrix, each tag flips independently.
    A rating is the truth plus the annotator's bias plus normal noise. On an ordinal scale, bias and noise
    are measured in steps from one class to the next, and the sum is rounded to the nearest class.

    Parameters
    ----------
    y : array-like of shape (n_items,) or (n_items, n_tags)
        The true classes or numbers, or a 0/1 matrix of the true tags. A pandas index gives the item ids,
        and the columns name the tags.
    error_rates : array-like of shape (n_annotators,)
        Each annotator's chance of a wrong vote, in [0, 1]. The index of a Series names the annotators.
        On an ordinal scale, bias comes on top, and the chance is halved for the two outer classes. On an
        interval scale, it is the standard deviation of the noise, in the units of `y`.
    votes_per_item : int, default=None
        How many annotators, drawn at random, see each item. By default all do.
    scale : {"nominal", "ordinal", "interval"}, default="nominal"
        Whether `y` holds plain classes, ordered classes or numbers. See :class:`~sklearn_noisyml.Votes`.
    bias : array-like of shape (n_annotators,), default=None
        How much too high each annotator rates, on an ordinal or interval scale. By default 0.
    classes : array-like of shape (n_classes,), default=None
        All classes, if `y` lacks some. On an ordinal scale, from lowest to highest.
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
    >>> make_votes([1, 2, 3, 4, 5] * 20, error_rates=[0.3, 0.3], bias=[0, 1], scale="ordinal", random_state=0)
    <Votes: 200 votes on 100 items by 2 annotators, 5 ordered classes>
    """
    rates, shifts = _read_annotators(error_rates, bias, scale)
    n_each = len(rates) if votes_per_item is None else votes_per_item
    if n_each > len(rates):
        raise ValueError(
            f"votes_per_item={n_each} needs as many annotators, but error_rates lists {len(rates)}."
        )
    rng = np.random.RandomState() if random_state is None else check_random_state(random_state)
    truth, items, classes, is_tags = _read_truth(y, scale, classes)

    item = np.repeat(np.arange(len(items)), n_each)
    annotator = _assign(len(items), len(rates), n_each, rng).ravel()
    answer, rate, shift = truth[item], rates[annotator, None], shifts[annotator, None]
    if is_tags:
        answer = answer ^ (rng.random_sample(answer.shape) < rate)
    elif scale == "nominal":
        wrong = rng.random_sample(answer.shape) < rate
        answer[wrong] = (answer[wrong] + rng.randint(1, len(classes), size=wrong.sum())) % len(classes)
    elif scale == "ordinal":
        # The noise exceeds half a step with the chance `rate`.
        deviation = 0.5 / np.maximum(special.ndtri(1 - rate / 2), 1e-12)
        answer = np.rint(rng.normal(answer + shift, deviation)).clip(0, len(classes) - 1).astype(np.intp)
    else:
        classes, answer = np.unique(rng.normal(classes[answer] + shift, rate), return_inverse=True)
    names = np.array(error_rates.index if isinstance(error_rates, pd.Series) else range(len(rates)))
    codes = Codes(item, annotator, answer)
    return from_codes(codes, items=items, annotators=names, classes=classes, scale=scale, is_tags=is_tags)


def _read_annotators(error_rates: Any, bias: Any, scale: str) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's error rate and bias."""
    rates = np.asarray(error_rates, dtype=float)
    limit, what = (
        (np.finfo(float).max, "standard deviation") if scale == "interval" else (1, "rate in [0, 1]")
    )
    if rates.ndim != 1 or not len(rates) or not ((rates >= 0) & (rates <= limit)).all():
        raise ValueError(f"error_rates must hold one {what} per annotator, but is {error_rates!r}.")
    if bias is None:
        return rates, np.zeros(len(rates))
    if scale == "nominal":
        raise ValueError("Classes without order have no bias. Pass scale='ordinal' or scale='interval'.")
    if isinstance(bias, pd.Series) and isinstance(error_rates, pd.Series):
        bias = bias.reindex(error_rates.index)
    shifts = np.asarray(bias, dtype=float)
    if shifts.shape != rates.shape or not np.isfinite(shifts).all():
        raise ValueError(f"bias must hold one number for each of the {len(rates)} annotators, not {bias!r}.")
    return rates, shifts


def _read_truth(y: Any, scale: str, classes: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """The true answers as in `Votes.codes`, the item ids, the classes, and whether they are tags."""
    if np.ndim(y) == 2:
        matrix = pd.DataFrame(sparse.csr_array(y).toarray() if sparse.issparse(y) else y)
        if not matrix.isin([0, 1]).all(axis=None) or scale != "nominal" or classes is not None:
            raise ValueError(
                "A two-dimensional y must be a 0/1 matrix of tags, which takes neither scale nor classes. "
                "Pass classes and ratings as a vector."
            )
        return (
            matrix.to_numpy(bool),
            matrix.index.to_numpy(copy=True),
            matrix.columns.to_numpy(copy=True),
            True,
        )
    truth = Votes(np.asarray(y) if isinstance(y, Votes) else y, scale=scale, classes=classes)
    if not truth.answered.all():
        raise ValueError("y has missing entries. Simulated annotators need the true class of every item.")
    if truth.ndim == 1 and scale != "interval" and len(truth.classes) < 2:
        raise ValueError("y has only one class, so no vote can be wrong. Pass at least two classes.")
    return truth.codes.answer, truth.items, truth.classes, truth.ndim == 2


def _assign(n_items: int, n_annotators: int, n_each: int, rng: np.random.RandomState) -> np.ndarray:
    """Draw `n_each` different annotators for each item, by Floyd's method, in sorted order."""
    if n_each == n_annotators:
        return np.tile(np.arange(n_annotators), (n_items, 1))
    chosen = np.empty((n_each, n_items), dtype=np.intp)
    for position, last in enumerate(range(n_annotators - n_each, n_annotators)):
        draw = rng.randint(last + 1, size=n_items)
        chosen[position] = np.where((chosen[:position] == draw).any(axis=0), last, draw)
    return np.sort(chosen.T, axis=1)
