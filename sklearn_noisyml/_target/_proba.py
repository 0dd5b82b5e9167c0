"""Held-out probabilities that the caller made elsewhere."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from ..votes._encode import listing

_ROUNDING = 0.005  # per entry: probabilities are often saved with two decimals


def read_proba(proba: Any, classes: np.ndarray, n_items: int, *, is_tags: bool) -> np.ndarray:
    """Check `proba`, and give it one column for each of `classes`. It may be the caller's own array."""
    if is_tags and isinstance(proba, list) and all(np.ndim(part) == 2 for part in proba):
        proba = np.column_stack(
            [np.asarray(part)[:, -1] for part in proba]
        )  # as multi-output classifiers give it
    try:
        values = proba.toarray() if sparse.issparse(proba) else np.asarray(proba)
        values = values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"proba must be a table of numbers, with no ids, text or gaps: {error}") from error
    is_second_class = values.ndim == 1 and len(classes) == 2 and not is_tags
    if values.ndim == 1 and (is_second_class or len(classes) == 1):
        values = values[:, None]
    elif hasattr(proba, "columns"):
        values = values[:, _column_order(list(proba.columns), classes, is_tags)]
    if values.shape != (n_items, 1 if is_second_class else len(classes)):
        raise ValueError(
            f"proba must have shape {(n_items, len(classes))}: one row per item, and one column for each of "
            f"{listing(classes)}, in that order. Its shape is {np.shape(proba)}."
        )
    if not (values.min() >= 0 and values.max() <= 1 + 1e-6):
        row, column = np.argwhere(~((values >= 0) & (values <= 1 + 1e-6)))[0]
        if np.isnan(values[row, column]):
            raise ValueError(
                f"proba holds NaN at row {row}. Score every item, or drop the rows without scores."
            )
        raise ValueError(
            f"proba holds {values[row, column]:g} at row {row}, outside [0, 1]. Pass probabilities: apply "
            f"{'a sigmoid' if is_tags else 'a softmax'} to logits, and divide percentages by 100."
        )
    if is_second_class:
        return np.hstack([1 - values, values])
    if (
        not is_tags
        and (gap := np.abs(values.sum(axis=1) - 1)).max() > min(_ROUNDING * len(classes), 0.2) + 1e-6
    ):
        raise ValueError(
            f"Each row of proba must sum to 1, but row {gap.argmax()} sums to "
            f"{values[gap.argmax()].sum():g}. Divide the rows by their sums or, if the columns are tags, "
            "pass the labels as a 0/1 matrix."
        )
    return values


def _column_order(columns: list[Any], classes: np.ndarray, is_tags: bool) -> list[int] | slice:
    """Where each class stands among a frame's columns, whose names a file may have turned into text."""
    if is_tags and classes.tolist() == list(range(len(classes))) and set(columns) != set(classes.tolist()):
        return slice(None)  # the tags have no names to compare
    position = {name: index for index, column in enumerate(columns) for name in (str(column), column)}
    order = [position.get(label, position.get(str(label), -1)) for label in classes.tolist()]
    if sorted(order) != list(range(len(columns))):
        raise ValueError(
            f"The columns of proba, {listing(columns)}, do not match the {'tags' if is_tags else 'classes'} "
            f"{listing(classes)}. Rename them, or pass an array whose columns stand in that order."
        )
    return order


def warn_if_memorised(proba: np.ndarray, given: np.ndarray, *, is_tags: bool) -> None:
    """Warn if `proba` repeats the answers `given`, which are -1 where unknown, as no held-out model would."""
    known = given >= 0
    agrees = (proba > 0.5) == given if is_tags else proba.argmax(axis=1)[:, None] == given
    rows = (agrees | ~known).all(axis=1)[known.any(axis=1)]
    if len(rows) >= 30 and rows.mean() >= 0.99:
        warnings.warn(
            f"proba agrees with {rows.mean():.1%} of the labels, as if the model had predicted its own "
            "training rows. If so, it cannot reveal wrong labels: pass held-out probabilities, such as those "
            "of cross_val_predict(model, X, y, method='predict_proba').",
            stacklevel=4,
        )


def warn_if_misordered(proba: np.ndarray, given: np.ndarray, classes: np.ndarray) -> None:
    """Warn if the classes `given`, which are -1 where unknown, fit another order of columns far better."""
    known = given >= 0
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (proba.argmax(axis=1)[known], given[known]), 1)
    columns, order = linear_sum_assignment(counts, maximize=True)
    best, now, n_known = counts[columns, order].sum(), counts.trace(), known.sum()
    if best > max(n_known / 2, now + 3 * np.sqrt(n_known)):
        warnings.warn(
            f"The columns of proba are read as the classes {listing(classes)}, and then agree with "
            f"{now / n_known:.0%} of the labels. In the order {listing(classes[order])} they would agree "
            f"with {best / n_known:.0%}. Pass a DataFrame whose columns are named as their classes.",
            stacklevel=4,
        )
