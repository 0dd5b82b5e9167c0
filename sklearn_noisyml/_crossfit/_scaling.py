"""Put numeric features on one scale, for the models that measure distances."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._rows import distinct_rows
from .._stored import part

_MAX_ROWS = 4000  # more would not move a median


@part("scaling")
@dataclass(frozen=True)
class Scaling:
    """asinh((X - center) / scale), which also draws in far tails. A missing value stands at the centre."""

    center: np.ndarray | None  # None for sparse features, which are only divided
    scale: np.ndarray

    def transform(self, X: Any) -> Any:
        if self.center is None:
            return _finite(X) @ sparse.diags_array((1 / self.scale).astype(np.float32), format="csr")
        X = X.toarray() if sparse.issparse(X) else X
        scaled = np.arcsinh(((X - self.center) / self.scale).astype(np.float32))
        return np.nan_to_num(scaled, copy=False, posinf=0, neginf=0)


def fit_scaling(X: Any, weight: np.ndarray) -> Scaling:
    """Measure the columns on the distinct rows that have weight."""
    if sparse.issparse(X):
        top = abs(_finite(X[weight > 0])).max(axis=0).toarray().ravel()
        # Only columns of outlying size shrink: the others may carry weights, as those of TF-IDF do.
        return Scaling(None, np.maximum(top / (10 * np.median(top[top > 0]) if top.any() else 1), 1))
    X = X[distinct_rows(X, weight=weight)[0][:_MAX_ROWS]].astype(np.float64)
    X[~np.isfinite(X)] = np.nan
    X[:, np.isnan(X).all(axis=0)] = 0
    center = np.nanmedian(X, axis=0) if np.isnan(X).any() else np.median(X, axis=0)
    # The mean distance of the values that are off the centre: a rare value is not blown up.
    distance = np.nan_to_num(np.abs(X - center))
    n_off = np.count_nonzero(distance, axis=0)
    return Scaling(center, np.where(n_off, distance.sum(axis=0) / np.maximum(n_off, 1), np.inf))


def _finite(X: Any) -> Any:
    X = sparse.csr_array(X, dtype=np.float32, copy=True)
    X.data[~np.isfinite(X.data)] = 0
    return X
