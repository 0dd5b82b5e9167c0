"""A kernel on the items' features, in a form that is quick to use again and again."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import safe_sparse_dot

from .._core import Likeness
from .._core import _priors as priors
from .._rows import distinct_rows
from ._neighbours import directions, viewpoint

# The kernel is exact among the landmarks, and is interpolated for the other items (Nyström's method).
_MOST_LANDMARKS = 1000
_FEWEST_LANDMARKS = 100
_MAX_ENTRIES = 30_000_000  # of the basis, which has a column for each landmark
_BLOCK_ROWS = 4096


def fit_likeness(X: Any, weight: np.ndarray) -> Likeness:
    """The cosine between the items, plus a part that is large only for close ones. X is on one scale."""
    n_items = X.shape[0]
    n_landmarks = np.clip(_MAX_ENTRIES // n_items, _FEWEST_LANDMARKS, _MOST_LANDMARKS)
    chosen = distinct_rows(X, weight=weight)[0][:n_landmarks]  # their order is that of their hashes
    center, height = viewpoint(X[chosen])
    landmarks = directions(X[chosen], center, height)

    among = _kernel(landmarks, landmarks) + 1e-4 * np.eye(len(chosen))
    whitening = linalg.inv(linalg.cholesky(among)).astype(np.float32)
    basis = np.empty((n_items, len(chosen)), dtype=np.float32)
    for start in range(0, n_items, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        basis[block] = _kernel(directions(X[block], center, height), landmarks) @ whitening

    is_counted = weight > 0
    basis -= basis[is_counted].mean(axis=0)
    counted = basis[is_counted]
    strengths, axes = np.linalg.eigh(counted.T @ counted)
    # On the mean, an item's likeness to itself is 1. The constant serves items that are all equal.
    scale = strengths.sum() / len(counted) + 1e-6
    return Likeness(basis @ (axes / np.sqrt(scale)), strengths.clip(0) / scale)


def _kernel(items: Any, landmarks: Any) -> np.ndarray:
    if not sparse.issparse(items):
        items = items.astype(np.float32)
        landmarks = landmarks.astype(np.float32)
    cosine = safe_sparse_dot(items, landmarks.T, dense_output=True)
    return cosine + priors.NEARNESS_WEIGHT * np.exp(priors.NEARNESS_DECAY * (cosine - 1))
