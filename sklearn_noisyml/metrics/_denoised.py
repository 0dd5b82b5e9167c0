"""Estimates of the clean score, from noisy labels.

(given - fp) / (1 - fp - fn) is an unbiased estimate of a true 0/1 label, and the counts behind F1 and the
Hamming loss are linear in the true labels.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import unique_labels

from .._sklearn import StrOptions, _check_sample_weight, validate_params
from .._target import Kind, dense_labels, label_matrix, match_ids, match_tags, tag_names
from ..noise._forms import known_noise
from ..noise._rates import RATE_NAMES


@validate_params(
    {"average": [StrOptions({"auto", "micro", "macro"}), None]}, prefer_skip_nested_validation=True
)
def denoised_f1_score(
    y_noisy: Any,
    y_pred: Any,
    *,
    noise_rate: Any = None,
    false_positive_rate: Any = None,
    false_negative_rate: Any = None,
    transition_matrix: Any = None,
    average: str | None = "auto",
    labels: Any = None,
    sample_weight: Any = None,
) -> float | np.ndarray:
    """Estimate the F1 score that `y_pred` would get on the clean labels.

    The predictions must come from a model that was not trained on these noisy labels. Being an estimate,
    the score may fall a little outside [0, 1]. It is not clipped, because that would bias it, and would give
    different models the same score.

    Parameters
    ----------
    y_noisy : {array-like, sparse matrix} of shape (n_samples, n_labels) or (n_samples,)
        A 0/1 matrix with NaN for unknown, or a vector of classes. Of two classes, the greater is the
        positive.
    y_pred : {array-like, sparse matrix} of the same shape
        The predictions.
    noise_rate : float or array-like of shape (n_labels,), default=None
        The chance that a label is wrong. You must give this, one of the next two rates, or
        `transition_matrix`.
    false_positive_rate : float or array-like of shape (n_labels,), default=None
        The chance that a true 0 is seen as 1; overrides `noise_rate`.
    false_negative_rate : float or array-like of shape (n_labels,), default=None
        The chance that a true 1 is seen as 0; overrides `noise_rate`.
    transition_matrix : array-like of shape (n_classes, n_classes), default=None
        For a vector of classes, instead of the rates: P(given class | true class), one row per true class.
        A frame is read by the names of its rows and columns.
    average : {"auto", "micro", "macro"} or None, default="auto"
        How labels are combined; None gives a score for each. "auto" is the positive class's score for two
        classes, and otherwise "micro".
    labels : array-like, default=None
        All the classes, in case some do not occur in these rows. Only for a vector of classes.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.

    Returns
    -------
    score : float, or ndarray of shape (n_labels,)

    Examples
    --------
    The labels miss half of the true positives. So a model that predicts two positives, of which the labels
    confirm one, is estimated to be perfect:

    >>> from sklearn_noisyml.metrics import denoised_f1_score
    >>> denoised_f1_score([1, 0, 0, 0], [1, 1, 0, 0], false_negative_rate=0.5)
    1.0
    """
    rates = (noise_rate, false_positive_rate, false_negative_rate, transition_matrix)
    truth, predicted, weight, kind = _unbiased(y_noisy, y_pred, rates, labels, sample_weight)
    if average == "auto" and kind == "binary":
        truth, predicted, weight = truth[:, 1:], predicted[:, 1:], weight[:, 1:]
    axis = None if average in ("auto", "micro") else 0
    hits = np.atleast_1d(np.sum(weight * truth * predicted, axis=axis))
    sizes = np.maximum(np.sum(weight * truth, axis=axis), 0) + np.sum(weight * predicted, axis=axis)
    scores = np.divide(2 * hits, sizes, out=np.zeros_like(hits), where=sizes > 0)
    return scores if average is None else float(scores.mean())


def denoised_hamming_loss(
    y_noisy: Any,
    y_pred: Any,
    *,
    noise_rate: Any = None,
    false_positive_rate: Any = None,
    false_negative_rate: Any = None,
    transition_matrix: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
) -> float:
    """Estimate, without bias, the share of `y_pred` that differs from the clean labels.

    The predictions must come from a model that was not trained on these noisy labels. Being an estimate,
    the loss may fall a little outside [0, 1].

    Parameters
    ----------
    y_noisy : {array-like, sparse matrix} of shape (n_samples, n_labels) or (n_samples,)
        A 0/1 matrix with NaN for unknown, or a vector of classes.
    y_pred : {array-like, sparse matrix} of the same shape
        The predictions.
    noise_rate, false_positive_rate, false_negative_rate, transition_matrix : default=None
        As in :func:`denoised_f1_score`.
    labels : array-like, default=None
        All the classes, in case some do not occur in these rows. Only for a vector of classes.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.

    Returns
    -------
    loss : float

    Examples
    --------
    >>> from sklearn_noisyml.metrics import denoised_hamming_loss
    >>> denoised_hamming_loss([1, 1, 1, 0], [1, 1, 1, 1], noise_rate=0.25)
    0.0
    """
    rates = (noise_rate, false_positive_rate, false_negative_rate, transition_matrix)
    truth, predicted, weight, kind = _unbiased(y_noisy, y_pred, rates, labels, sample_weight)
    loss = np.average(truth + predicted - 2 * truth * predicted, weights=weight)
    # A wrong class is wrong in two of the one-hot columns.
    return float(loss if kind == "multilabel" else loss * truth.shape[1] / 2)


def _unbiased(
    y_noisy: Any, y_pred: Any, rates: tuple[Any, ...], labels: Any, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Kind]:
    """The estimated truth, the predictions and the weights as matrices. Classes become one-hot columns."""
    if all(rate is None for rate in rates):
        raise ValueError(
            "Pass noise_rate, or false_positive_rate and false_negative_rate, or transition_matrix. If you "
            "do not know them, DenoisedClassifierCV estimates them."
        )
    y_noisy, y_pred, sample_weight = match_ids(y_noisy=y_noisy, y_pred=y_pred, sample_weight=sample_weight)
    given = dense_labels(y_noisy)
    is_matrix = given.ndim == 2 and (given.shape[1] > 1 or pd.isna(given).any())
    names = tag_names(y_noisy, y_pred) if is_matrix else None
    predicted = dense_labels(match_tags(y_pred, names, "y_pred"))
    check_consistent_length(given, predicted)
    given, predicted = (y.reshape(len(y), -1) for y in (given, predicted))
    if given.shape != predicted.shape:
        raise ValueError(f"y_noisy has shape {given.shape}, but y_pred has {predicted.shape}.")
    kind: Kind = "multilabel"
    if not is_matrix:
        names = _classes(given[:, 0], predicted[:, 0], labels)
        given = given == names
        predicted = predicted == names
        kind = "binary" if len(names) == 2 else "multiclass"
    elif names is None:
        names = np.arange(given.shape[1])
    given, predicted = label_matrix(given, name="y_noisy"), label_matrix(predicted, name="y_pred")
    if np.isnan(predicted).any():
        raise ValueError("y_pred contains NaN. Only y_noisy may hold unknown labels.")
    weight = _check_sample_weight(sample_weight, given, dtype=np.float64)[:, None] * ~np.isnan(given)
    if not weight.any():
        raise ValueError("Every label in y_noisy is NaN or has weight zero, so there is nothing to score.")

    named = dict(zip((*RATE_NAMES, "transition_matrix"), rates, strict=True))
    noise = known_noise(named, kind, names)
    if isinstance(noise, np.ndarray):
        return given @ np.linalg.inv(noise), predicted, weight, kind
    assert noise.fp is not None and noise.fn is not None
    truth = (np.nan_to_num(given) - noise.fp) / (1 - noise.fp - noise.fn)
    if kind == "binary":
        truth[:, 0] = 1 - truth[:, 1]
    return truth, predicted, weight, kind


def _classes(given: np.ndarray, predicted: np.ndarray, labels: Any) -> np.ndarray:
    seen = unique_labels(given, predicted)
    classes = seen if labels is None else np.unique(labels)
    if lacking := np.setdiff1d(seen, classes).tolist():
        raise ValueError(f"labels must name every class, but lacks {lacking}.")
    if set(classes.tolist()) <= {0, 1}:
        return np.arange(2)
    if len(classes) == 1:
        raise ValueError(
            f"These rows hold only the class {classes.tolist()}. Name all the classes in labels."
        )
    return classes
