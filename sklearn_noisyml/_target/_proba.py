"""Held-out probabilities that the caller made elsewhere."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from ..votes import Votes
from ..votes._encode import listing
from ._labels import LabelTarget
from ._names import are_names, name_positions, order_by_name

_ROUNDING = 0.005  # per entry: probabilities are often saved with two decimals
_LARGEST_GAP = 0.2  # between 1 and the sum of a row, however many entries were rounded
_TOLERANCE = 1e-6  # for single precision
_ENOUGH_ROWS = 5000  # to see a plain mistake in; a large table is checked on every few rows


def read_proba(proba: Any, target: LabelTarget) -> np.ndarray:
    """`proba`, whose rows follow the items, with one column for each class or tag of the target.

    It may lack the classes that nobody gave. The result may be the caller's own array.
    """
    if target.is_tags:
        return read_proba_table(proba, target.names, len(target), is_tags=True)
    is_held = _held_classes(proba, target)
    values = read_proba_table(proba, target.names[is_held], len(target), is_tags=False)
    if not is_held.all():
        widened = np.zeros((len(target), len(is_held)))
        widened[:, is_held] = values
        values = widened
    if not _names_its_columns(proba, target.names):
        _refuse_misordered(values, target, is_held)
    return values


def _names_its_columns(proba: Any, classes: np.ndarray) -> bool:
    """The columns 0 to n - 1 of a frame that was made from an array are names only of the same classes."""
    columns = getattr(proba, "columns", None)
    if isinstance(columns, pd.RangeIndex) and not are_names(columns):
        return bool(np.isin(columns, name_positions(columns, classes)).all())
    return columns is not None


def _held_classes(proba: Any, target: LabelTarget) -> np.ndarray:
    """The mask of the classes for which `proba` must have a column."""
    given = target.votes.codes.answer if isinstance(target.given, Votes) else target.answers
    is_given = np.isin(np.arange(len(target.names)), given)
    if is_given.all():
        return is_given
    if _names_its_columns(proba, target.names):
        return is_given | (name_positions(proba.columns, target.names) >= 0)
    has_all = np.shape(proba)[1:] == is_given.shape or (np.ndim(proba) == 1 and len(is_given) == 2)
    return is_given | has_all


def read_proba_table(proba: Any, classes: np.ndarray, n_items: int, *, is_tags: bool) -> np.ndarray:
    """Check `proba`, and give it one column for each of `classes`. It may be the caller's own array."""
    if is_tags and isinstance(proba, list) and all(np.ndim(part) == 2 for part in proba):
        # Multi-output classifiers give one array for each tag.
        proba = np.column_stack([np.asarray(part)[:, -1] for part in proba])
    try:
        values = proba.toarray() if sparse.issparse(proba) else np.asarray(proba)
        values = values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"proba must be a table of numbers, with no ids, text or gaps: {error}") from error
    is_second_class = values.ndim == 1 and len(classes) == 2 and not is_tags
    if values.ndim == 1 and (is_second_class or len(classes) == 1):
        values = values[:, None]
    elif _names_its_columns(proba, classes):
        values = _in_order(values, list(proba.columns), classes, is_tags)
    if values.shape != (n_items, 1 if is_second_class else len(classes)):
        raise ValueError(
            f"proba must have shape {(n_items, len(classes))}: one row per item, and one column for each of "
            f"{listing(classes)}, in that order. Its shape is {np.shape(proba)}."
        )
    _check_range(values, is_tags)
    if is_second_class:
        return np.hstack([1 - values, values])
    if not is_tags:
        _check_sums(values)
    return values


def _check_range(values: np.ndarray, is_tags: bool) -> None:
    if values.min() >= 0 and values.max() <= 1 + _TOLERANCE:
        return
    is_inside = (values >= 0) & (values <= 1 + _TOLERANCE)
    row, column = np.argwhere(~is_inside)[0]
    if np.isnan(values[row, column]):
        raise ValueError(f"proba holds NaN at row {row}. Score every item, or drop the rows without scores.")
    raise ValueError(
        f"proba holds {values[row, column]:g} at row {row}, outside [0, 1]. Pass probabilities: apply "
        f"{'a sigmoid' if is_tags else 'a softmax'} to logits, and divide percentages by 100."
    )


def _check_sums(values: np.ndarray) -> None:
    sums = values.sum(axis=1)
    worst = np.abs(sums - 1).argmax()
    allowed_gap = min(_ROUNDING * values.shape[1], _LARGEST_GAP) + _TOLERANCE
    if abs(sums[worst] - 1) > allowed_gap:
        raise ValueError(
            f"Each row of proba must sum to 1, but row {worst} sums to {sums[worst]:g}. Divide the rows by "
            "their sums or, if the columns are tags, pass the labels as a 0/1 matrix."
        )


def _in_order(values: np.ndarray, columns: list[Any], classes: np.ndarray, is_tags: bool) -> np.ndarray:
    """A frame's values, with the columns in the order of the classes."""
    if is_tags and not are_names(classes) and set(columns) != set(classes.tolist()):
        return values  # the tags have no names to compare
    return values[:, order_by_name(columns, classes, "The columns of proba")]


def _refuse_misordered(proba: np.ndarray, target: LabelTarget, is_held: np.ndarray) -> None:
    """Refuse columns without names if the labels say that they stand in another order than the classes."""
    rows = _some_of(np.flatnonzero(target.answers[:, 0] >= 0))
    classes = target.names[is_held]
    proba = proba[rows] if is_held.all() else proba[np.ix_(rows, is_held)]
    given = (np.cumsum(is_held) - 1)[target.answers[rows, 0]]

    # The order in which the columns would agree with the most labels must be far better than their own.
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (proba.argmax(axis=1), given), 1)
    columns, order = linear_sum_assignment(counts, maximize=True)
    by_chance = counts.trace() + 3 * np.sqrt(len(given))
    if counts[columns, order].sum() <= max(len(given) / 2, by_chance):
        # scikit-learn sorts its columns, and an ordinal scale may not be sorted. That takes less evidence.
        order = np.argsort(classes)
        rows = np.arange(len(given))
        as_they_stand = proba[rows, given].mean()
        if_sorted = proba[rows, np.argsort(order)[given]].mean()
        if if_sorted <= as_they_stand:
            return
    raise ValueError(
        f"The columns of proba have no names. Read as the classes {listing(classes)}, they agree with "
        f"{counts.trace() / len(given):.0%} of the labels. In the order {listing(classes[order])} they would "
        f"agree with {counts[columns, order].sum() / len(given):.0%}. Pass a DataFrame whose columns are "
        "named after their classes."
    )


def warn_if_memorised(proba: np.ndarray, given: np.ndarray, *, is_tags: bool) -> None:
    """Warn if `proba` repeats the answers `given`, which are -1 where unknown, as no held-out model would."""
    labelled = _some_of(np.flatnonzero((given >= 0).any(axis=1)))
    predicted = proba[labelled] > 0.5 if is_tags else proba[labelled].argmax(axis=1)[:, None]
    rows = ((predicted == given[labelled]) | (given[labelled] < 0)).all(axis=1)
    if len(rows) >= 30 and rows.mean() >= 0.99:
        warnings.warn(
            f"proba agrees with {rows.mean():.1%} of the labels, as if the model had predicted its own "
            "training rows. If so, it cannot reveal wrong labels: pass held-out probabilities, such as those "
            "of cross_val_predict(model, X, y, method='predict_proba').",
            stacklevel=4,
        )


def _some_of(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, len(rows) // _ENOUGH_ROWS)]
