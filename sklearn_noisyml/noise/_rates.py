"""The three rate arguments, which mean the same wherever they appear."""

from typing import Any

import numpy as np
import pandas as pd

from .._target import are_names, order_by_name

RATE_NAMES = ("noise_rate", "false_positive_rate", "false_negative_rate")


def per_label(rate: Any, name: str, n_labels: int, tags: Any = None) -> np.ndarray:
    """Check a rate that is one number or one per label, and return one per label.

    A Series is read by its index if the `tags` have names.
    """
    if isinstance(rate, pd.Series) and are_names(rate.index) and are_names(tags):
        rate = rate.iloc[order_by_name(rate.index, tags, f"The names of {name}")]
    try:
        rates = np.array(rate, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number or one number per label; got {rate!r}.") from error
    if rates.shape not in ((), (n_labels,)):
        raise ValueError(
            f"{name} has shape {rates.shape}, but y has {n_labels} label column(s). "
            "Pass one number, or a sequence of one rate per label; a vector of classes is one column."
        )
    if not np.all((rates >= 0) & (rates <= 1)):
        raise ValueError(f"{name} must lie in [0, 1]; got {rate!r}. Write 30% as 0.3.")
    return np.broadcast_to(rates, n_labels).copy()


def flip_rates(
    noise_rate: Any, false_positive_rate: Any, false_negative_rate: Any, n_labels: int, tags: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each label's false positive and false negative rate. The one-sided rates override `noise_rate`."""
    both = per_label(0.0 if noise_rate is None else noise_rate, "noise_rate", n_labels, tags)
    fp, fn = (
        both.copy() if rate is None else per_label(rate, name, n_labels, tags)
        for rate, name in zip((false_positive_rate, false_negative_rate), RATE_NAMES[1:], strict=True)
    )
    return fp, fn


def invertible_rates(
    noise_rate: Any,
    false_positive_rate: Any,
    false_negative_rate: Any,
    n_outputs: int,
    *,
    multiclass: bool,
    tags: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Rates of noise that can be undone, for each column of a 0/1 or one-hot target."""
    if multiclass:
        refuse_one_sided(false_positive_rate, false_negative_rate)
        fn = np.repeat(flip_rates(noise_rate, None, None, 1)[1], n_outputs)
        fp = fn / (n_outputs - 1)
    else:
        fp, fn = flip_rates(noise_rate, false_positive_rate, false_negative_rate, n_outputs, tags)
    if np.any(fp + fn >= 1):
        worst = int(np.argmax(fp + fn))
        raise ValueError(
            f"false_positive_rate + false_negative_rate must be below 1; got {fp[worst]:g} + {fn[worst]:g} "
            f"for label {worst}. When they sum to 1, the labels say nothing about the truth. Lower the "
            "rates; noise_rate must be below 0.5, or below 1 - 1/n_classes for a vector of classes."
        )
    return fp, fn


def refuse_one_sided(false_positive_rate: Any, false_negative_rate: Any) -> None:
    """Raise if a one-sided rate was given for a target that has no positive and negative side."""
    if false_positive_rate is not None or false_negative_rate is not None:
        raise ValueError(
            "false_positive_rate and false_negative_rate need a 0/1 matrix or exactly two classes. "
            "For more classes pass noise_rate, or transition_matrix if that is an argument here."
        )


def even_transitions(noise_rate: float, n_classes: int) -> np.ndarray:
    """The transition matrix of errors that are spread evenly over the other classes."""
    matrix = np.full((n_classes, n_classes), noise_rate / (n_classes - 1))
    np.fill_diagonal(matrix, 1 - noise_rate)
    return matrix


def binary_transitions(fp: float, fn: float) -> np.ndarray:
    """The transition matrix of two classes, of which the second is the positive one."""
    return np.array([[1 - fp, fp], [fn, 1 - fn]])


def check_transitions(transition_matrix: Any, classes: Any) -> np.ndarray:
    """Check a matrix of P(given class | true class), and give it a row and a column for each of `classes`.

    A frame is read by its names. If only its rows or only its columns have names, those hold for both.
    """
    matrix = np.array(transition_matrix, dtype=np.float64)
    n_classes = len(classes)
    names = _names_of_axes(transition_matrix)
    if names is not None and matrix.shape[0] == matrix.shape[1]:
        rows = order_by_name(names[0], classes, "The rows of transition_matrix")
        columns = order_by_name(names[1], classes, "The columns of transition_matrix")
        matrix = matrix[np.ix_(rows, columns)]
    if matrix.shape != (n_classes, n_classes):
        raise ValueError(
            f"transition_matrix has shape {matrix.shape}, but the labels hold {n_classes} classes. "
            "Give it one row and one column per class, in sorted order."
        )
    if not (np.all(matrix >= 0) and np.allclose(matrix.sum(axis=1), 1, atol=1e-6)):
        raise ValueError(
            "Each row of transition_matrix holds the probabilities of one true class, so it must be "
            f"non-negative and sum to 1; the rows sum to {matrix.sum(axis=1)}."
        )
    return matrix / matrix.sum(axis=1, keepdims=True)


def _names_of_axes(matrix: Any) -> tuple[Any, Any] | None:
    """What a frame calls its rows and its columns; None if it only numbers them, or is no frame."""
    if not hasattr(matrix, "columns"):
        return None
    columns = matrix.columns
    rows = getattr(matrix, "index", columns)  # polars has no index
    if not (are_names(rows) or are_names(columns)):
        return None
    # The classes may be 0 to n - 1 themselves, and stand in that order on one axis only.
    if set(map(str, rows)) == set(map(str, columns)):
        return rows, columns
    return (rows if are_names(rows) else columns, columns if are_names(columns) else rows)


def one_sided_rates(matrix: np.ndarray, prevalence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's false positive and false negative rate against the rest."""
    kept = np.diag(matrix)
    return np.maximum(prevalence @ matrix - prevalence * kept, 0) / (1 - prevalence + 1e-12), 1 - kept
