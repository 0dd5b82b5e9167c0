"""A warning about a fit that has run, but will not serve. Needs no torch."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ._data import WeightedRows, dense_rows

_COLLAPSED = 0.4  # predicted tags, as a share of the given ones that flips do not explain


def warn_if_collapsed(
    loss: str, logits_of: Callable[[Any], np.ndarray], sample: WeightedRows, held_out: WeightedRows | None
) -> None:
    """Warn if the net predicts far fewer tags than it was given."""
    labels, logits = _known_entries(sample, logits_of)
    n_given = np.sum(labels == 1)
    n_predicted = np.sum(logits > 0)
    unseen = (labels, logits) if held_out is None else _known_entries(held_out, logits_of)
    n_flipped = _flip_rate(*unseen) * len(labels)
    if n_predicted < max(_COLLAPSED * (n_given - n_flipped), 0.01 * n_given):
        warnings.warn(
            f"With loss={loss!r} the network has collapsed to predicting hardly any positives: "
            f"{n_predicted}, on training rows whose labels hold {n_given}. That happens when the features "
            "say little, or when annotators often left tags out. Use loss='corrected', or "
            "DenoisedClassifierCV.",
            stacklevel=4,
        )


def _known_entries(
    sample: WeightedRows, logits_of: Callable[[Any], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The known labels of enough rows to judge by, and their logits."""
    rows = sample.some_rows
    labels = dense_rows(sample.Y, rows)
    is_known = ~np.isnan(labels)
    return labels[is_known], logits_of(sample.X[rows])[is_known]


def _flip_rate(labels: np.ndarray, logits: np.ndarray) -> float:
    """The share of ones on the lower half of the scores, where predicting none is right.

    On the rows that a net has learnt by heart, this comes out too low.
    """
    return float(labels[logits <= np.median(logits)].mean())
