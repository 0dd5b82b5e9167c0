"""The true share of each class or tag, from noisy labels on all items and gold on a random sample."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._sklearn import validate_params
from .._target import gold_entries, gold_labels, match_ids, read_gold, read_proba_table
from .._tensors import from_tensor
from ..votes import Votes
from ..votes._encode import as_classes, listing, tags_in
from ..votes._votes import with_classes
from ._audit import CONFIDENCE_LEVEL, AuditedScore, sampled_rows, warn_unless_random
from ._disagreement import answer_counts
from ._score_test import normal_quantile, stratified_mean


class _Guesses(NamedTuple):
    names: np.ndarray  # the classes or tags
    guesses: Iterator[np.ndarray]  # for each of them, every item's probability or share of votes, or NaN
    truth: np.ndarray  # as read_gold gives it
    is_tags: bool


@validate_params(CONFIDENCE_LEVEL, prefer_skip_nested_validation=True)
def audited_shares(y_noisy: Any, gold: Any, *, confidence_level: float = 0.95) -> pd.DataFrame:
    """Estimate the true share of each class or tag, with confidence intervals.

    Counting noisy labels, such as a language model's, gives biased shares. The checked labels, or *gold*,
    measure that bias, and the counts are corrected for it. Nothing is assumed about the errors: good labels
    narrow the intervals, and useless ones leave them about as wide as the gold alone would.

    **The gold must be a uniformly random sample of the items.** There is a warning if it favours some labels.

    Parameters
    ----------
    y_noisy : {array-like, DataFrame, sparse matrix, Votes} of shape (n_items,) or (n_items, n_classes)
        The noisy labels, in one of these forms. Items without a label or vote still count, so they too must
        have a chance of being checked.

        - A class, or a set of tags, for each item, with None or NaN where there is none.
        - :class:`~sklearn_noisyml.Votes` on classes, ordered classes or tags.
        - A frame of probabilities whose columns are named after the classes. The columns of an array are
          the classes 0, 1, 2 and so on.
        - A matrix with one column for each tag, of 0 and 1 or of probabilities. `gold` must then hold tags.
    gold : array-like of shape (n_items,) or (n_items, n_tags)
        The true label of each checked item, and None or NaN for the others. For tags, pass a set for each
        checked item, or a 0/1 matrix in which the rows of unchecked items are all NaN. A Series may hold
        only the checked items; see :ref:`matching`.
    confidence_level : float, default=0.95
        The confidence level of each interval on its own, not of all of them together.

    Returns
    -------
    DataFrame of shape (n_classes, 3)
        The columns ``estimate``, ``low`` and ``high``, indexed by the classes or tags, including any that
        appear only in the gold. The estimates of classes sum to 1. The intervals are for the population that
        the items come from, so they do not shrink to a point even when every item has gold. A class that
        appears in neither the labels nor the gold gets a row only if you name it, with
        ``Votes(y_noisy, classes=...)``.

    See Also
    --------
    audited_mean : The true mean of numbers or ratings.
    audited_difference : Whether one model is better than another.

    Examples
    --------
    A fifth of 3,000 messages are spam, but simulated labels miss a third of those. 200 items are checked:

    >>> import numpy as np
    >>> from sklearn_noisyml.metrics import audited_shares
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.choice(["fine", "spam"], 3000, p=[0.8, 0.2])
    >>> y_noisy = np.where(rng.random(3000) < 1 / 3, "fine", truth)
    >>> gold = np.where(rng.permutation(3000) < 200, truth, None)
    >>> audited_shares(y_noisy, gold).round(2)  # doctest: +NORMALIZE_WHITESPACE
           estimate   low  high
    class
    fine        0.8  0.75  0.83
    spam        0.2  0.17  0.25
    """
    y_noisy, gold = match_ids(y_noisy=y_noisy, gold=gold)
    labels = _read(from_tensor(y_noisy), from_tensor(gold))
    sample, z = sampled_rows(labels.truth >= 0), normal_quantile(confidence_level)
    truth = labels.truth[sample] == (1 if labels.is_tags else np.arange(len(labels.names)))
    figures, groups = [], {}
    for name, guess, is_true in zip(labels.names.tolist(), labels.guesses, truth.T, strict=True):
        groups[f"items labelled {name!r}"] = guess[:, None] > 0.5
        filled = np.nan_to_num(guess, nan=is_true.mean())
        figures.append(stratified_mean(_strata(guess), filled, sample, is_true, np.array([0, 1]), z))
    warn_unless_random(groups, sample)
    estimate, low, high = np.transpose(figures)
    if not labels.is_tags:
        estimate /= estimate.sum()
    columns = (estimate, np.minimum(low, estimate), np.maximum(high, estimate))
    index = pd.Index(labels.names, name="tag" if labels.is_tags else "class")
    return pd.DataFrame(dict(zip(AuditedScore._fields, columns, strict=True)), index=index)


def _strata(guess: np.ndarray) -> np.ndarray:
    """Split the guesses at their mean, and each part again. Items without one are a stratum of their own."""
    known = guess[~np.isnan(guess)]
    parts = np.zeros(len(known), dtype=np.intp)
    for _ in range(2):
        means = np.bincount(parts, known) / np.maximum(np.bincount(parts), 1)
        parts = 2 * parts + (known > means[parts])
    strata = np.full(len(guess), 4)
    strata[~np.isnan(guess)] = parts
    return strata


def _read(y_noisy: Any, gold: Any) -> _Guesses:
    if isinstance(y_noisy, Votes):
        return _read_votes(y_noisy, gold)
    shape = y_noisy.shape if hasattr(y_noisy, "shape") else np.asarray(y_noisy, dtype=object).shape
    is_vector = len(shape) < 2 or (shape[1] == 1 and not _holds_tags(gold, shape[0]))
    if not is_vector:
        return _read_table(y_noisy, gold)
    values = pd.Series(np.asarray(y_noisy, dtype=object).ravel()).infer_objects()
    if values.dtype.kind == "f" and (values % 1 > 0).any():
        raise ValueError(
            "y_noisy holds numbers with decimals, which are not classes. Pass probabilities as a DataFrame "
            "with one column for each class. For the mean of numbers, use audited_mean."
        )
    is_list = isinstance(y_noisy, list | tuple) and len(shape) == 1  # perhaps of lists of tags
    return _read_votes(Votes(pd.Series(y_noisy, dtype=object) if is_list else y_noisy), gold)


def _holds_tags(gold: Any, n_items: int) -> bool:
    entries, known = gold_entries(gold, n_items)
    return entries.shape[1] >= 2 if entries.ndim == 2 else not all(map(np.isscalar, entries[known]))


def _read_votes(votes: Votes, gold: Any) -> _Guesses:
    if votes.scale == "interval":
        raise ValueError(
            "y_noisy holds numbers on an interval scale, which has no classes. Use audited_mean, or build "
            "the votes with scale='ordinal' for the share of each rating."
        )
    is_tags = votes.ndim == 2
    if is_tags and gold is not None:
        entries, known = gold_labels(gold, votes.classes, len(votes))
        votes = with_classes(votes, tags_in(entries[known])) if entries.ndim == 1 else votes
    names, truth = read_gold(gold, votes.classes, len(votes), is_tags=is_tags, scale=votes.scale)
    counts, n_votes = answer_counts(with_classes(votes, names))
    counts, n_votes = counts.tocsc(), np.where(n_votes > 0, n_votes, np.nan)
    guesses = (counts[:, [column]].toarray()[:, 0] / n_votes for column in range(len(names)))
    return _Guesses(names, guesses, truth, is_tags)


def _read_table(table: Any, gold: Any) -> _Guesses:
    """Probabilities by class, or a matrix of tags. Only the gold can tell which."""
    frame = pd.DataFrame(table.toarray() if sparse.issparse(table) else np.asarray(table))
    columns = as_classes(getattr(table, "columns", frame.columns))
    is_tags = gold is None or _holds_tags(gold, len(frame))
    is_known = frame.notna().to_numpy()
    try:
        filled = frame.where(is_known, 1 / len(columns)).to_numpy()
        proba = np.where(is_known, read_proba_table(filled, columns, len(frame), is_tags=is_tags), np.nan)
    except ValueError as error:
        raise ValueError(
            "y_noisy is a table, so it must hold the probability of each class or, if gold holds tags, of "
            "each tag. For one column per annotator, pass Votes(y_noisy), and for lists of tags, pass sets. "
            f"Read as probabilities: {error}"
        ) from error
    names, truth = read_gold(gold, columns, len(frame), is_tags=is_tags)
    if len(names) > len(columns) and columns.tolist() == list(range(len(columns))):
        raise ValueError(
            f"gold holds {listing(np.setdiff1d(names, columns))}, but the columns of y_noisy are the classes "
            f"0 to {len(columns) - 1}. Pass a DataFrame whose columns are named after the classes."
        )
    by_name = dict(zip(columns.tolist(), proba.T, strict=True))
    return _Guesses(
        names, (by_name.get(name, np.zeros(len(frame))) for name in names.tolist()), truth, is_tags
    )
