"""Sample weights."""

from typing import Any

import numpy as np

from .._sklearn import _check_sample_weight


def read_weight(sample_weight: Any, n_items: int) -> np.ndarray:
    """One weight per item. It may be the caller's own array."""
    weight = _check_sample_weight(sample_weight, np.empty((n_items, 0)), dtype=np.float64)
    if (weight < 0).any():
        raise ValueError("Negative values in sample_weight: weights must not be negative.")
    return weight
