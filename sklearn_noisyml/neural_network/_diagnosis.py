"""Warnings about fits that run, but will not serve. Needs no torch."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from .._sklearn import row_norms
from .._target import dense_labels

N_ROWS = 2000  # enough to judge by
_LARGE, _LOPSIDED = 100, 1000  # a column's root mean square, and that over the median column's
_COLLAPSED = 0.4  # predicted tags, as a share of the given ones that flips do not explain


def warn_if_unscaled(X: Any, names: np.ndarray | None) -> None:
    """Warn if one column of a table would drown the others, or saturate the network from the start."""
    columns = X.T.astype(np.float64)
    size = row_norms(columns.tocsr() if sparse.issparse(X) else columns) / np.sqrt(X.shape[0])
    if not size.any():
        return
    largest, usual = size.argmax(), np.median(size[size > 0])
    if size[largest] > min(_LARGE, _LOPSIDED * usual):
        warnings.warn(
            f"Feature {(range(len(size)) if names is None else names)[largest]!r} is on a scale of "
            f"{size[largest]:.3g}, and the median feature on a scale of {usual:.3g}. The network needs all "
            "features on a scale near 1. Use StandardScaler, or MaxAbsScaler if they are sparse.",
            stacklevel=4,
        )


def warn_if_collapsed(loss: str, labels: Any, logits: np.ndarray) -> None:
    """Warn if the net predicts far fewer tags than it was given."""
    labels = dense_labels(labels)
    given, predicted, known = np.sum(labels == 1), np.sum(logits > 0), ~np.isnan(labels)
    # Flips put tags on the lowest scores too. Predicting none of those is right.
    flipped = np.mean(labels[known][logits[known] <= np.median(logits[known])]) * known.sum()
    if predicted < max(_COLLAPSED * (given - flipped), 0.01 * given):
        warnings.warn(
            f"With loss={loss!r} the network has collapsed to predicting hardly any positives: {predicted}, "
            f"on training rows whose labels hold {given}. That happens when positives are rare, or when "
            "annotators often left them out. Use loss='corrected', or DenoisedClassifierCV.",
            stacklevel=4,
        )
