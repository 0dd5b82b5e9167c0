"""Mend features whose scales would drown each other or saturate a network. Needs no torch."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._sklearn import row_norms
from ._words import is_mostly_zeros

_LARGE = 100  # a column's root mean square
_LOPSIDED = 1000  # that over the median column's


class FeatureScaling(NamedTuple):
    """Each feature becomes (feature − centre) × factor."""

    centres: np.ndarray
    factors: np.ndarray

    def apply(self, X: Any) -> Any:
        """A sparse X stays sparse unless it is to be centred."""
        if not sparse.issparse(X):
            return (X - self.centres) * self.factors
        if self.centres.any():
            return self.apply(X.toarray())
        return sparse.csr_array((X.data * self.factors[X.indices], X.indices, X.indptr), shape=X.shape)


def find_scaling(X: Any) -> FeatureScaling | None:
    """How to bring all columns to a scale of 1, or None if the network can take them as they are."""
    sizes = _root_mean_squares(X)
    if not _is_badly_scaled(sizes):
        return None
    if is_mostly_zeros(X):
        # The zeros stay zeros, and the other entries get a root mean square of 1, as words have.
        centres = np.zeros(X.shape[1])
        filled_shares = np.ravel((X != 0).sum(axis=0)) / X.shape[0]
        spreads = sizes / np.sqrt(np.where(filled_shares > 0, filled_shares, 1))
    else:
        values = (X.toarray() if sparse.issparse(X) else X).astype(np.float64)
        centres = values.mean(axis=0)
        spreads = values.std(axis=0)
    factors = 1 / np.where(spreads > 1e-30, spreads, np.maximum(sizes, 1))
    return FeatureScaling(centres.astype(np.float32), factors.astype(np.float32))


def warn_if_unscaled(X: Any, names: np.ndarray | None) -> None:
    """Warn the user of a module of their own, which gets the features as they are."""
    sizes = _root_mean_squares(X)
    if _is_badly_scaled(sizes):
        largest = int(sizes.argmax())
        name = largest if names is None else names[largest]
        warnings.warn(
            f"Feature {name!r} is on a scale of {sizes[largest]:.3g}, and the median feature on a scale of "
            f"{np.median(sizes[sizes > 0]):.3g}. The module needs all features on a scale near 1. Use "
            "StandardScaler, or MaxAbsScaler if they are sparse.",
            stacklevel=4,
        )


def _root_mean_squares(X: Any) -> np.ndarray:
    columns = X.T.astype(np.float64)
    return row_norms(columns.tocsr() if sparse.issparse(X) else columns) / np.sqrt(X.shape[0])


def _is_badly_scaled(sizes: np.ndarray) -> bool:
    return bool(sizes.any() and sizes.max() > min(_LARGE, _LOPSIDED * np.median(sizes[sizes > 0])))
