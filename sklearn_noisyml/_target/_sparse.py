"""Facts about a tag matrix that may be sparse, found without making it dense."""

from typing import Any

import numpy as np
from scipy import sparse


def tidy_csr(matrix: Any, dtype: Any = None) -> sparse.csr_array:
    """A copy in which each entry that is not 0 is stored once."""
    tidy = sparse.csr_array(matrix, dtype=dtype, copy=True)
    tidy.sum_duplicates()
    tidy.eliminate_zeros()
    return tidy


def count_unknown(matrix: Any, axis: int) -> np.ndarray:
    """The number of NaN in each column (axis 0) or row (axis 1) of an array or a CSR array."""
    return (matrix != matrix).sum(axis=axis)


def rarest_tags(matrix: Any) -> np.ndarray:
    """For each row, its rarest tag's rank from the rarest of all; for a row without tags, their number."""
    rows, tags = (matrix == 1).nonzero()
    n_rows, n_tags = matrix.shape
    rank = np.argsort(np.argsort(np.bincount(tags, minlength=n_tags), kind="stable"))
    rarest = np.full(n_rows, n_tags)
    np.minimum.at(rarest, rows, rank[tags])
    return rarest
