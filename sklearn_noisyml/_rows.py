"""Merge equal rows, so that a fit depends on neither their order nor how weights are spelled."""

from typing import Any

import numpy as np
from scipy import sparse

_BLOCK = 1 << 16  # entries hashed at once: bounds the temporary arrays


def _mix(bits: np.ndarray) -> np.ndarray:
    """Scramble 64-bit words in place, with the constants of SplitMix64. Zero stays zero."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def _entry_hashes(values: np.ndarray, salt: np.ndarray) -> np.ndarray:
    # Adding 0.0 turns -0.0 into 0.0. A zero hashes to zero, so dense and sparse copies agree.
    return _mix(_mix((values.astype(np.float64) + 0.0).view(np.uint64)) * salt)


def row_hashes(table: Any) -> np.ndarray:
    n_rows, n_columns = table.shape
    salt = _mix(np.arange(1, n_columns + 1, dtype=np.uint64)) | np.uint64(1)
    hashes = np.empty(n_rows, dtype=np.uint64)
    step = max(1, _BLOCK * n_rows // max(table.size, 1))  # a sparse matrix's size counts stored entries
    for start in range(0, n_rows, step):
        block = table[start : start + step]
        if sparse.issparse(block):
            totals = np.zeros(block.nnz + 1, dtype=np.uint64)
            np.cumsum(_entry_hashes(block.data, salt[block.indices]), out=totals[1:])
            hashes[start : start + step] = np.diff(totals[block.indptr])
        else:
            hashes[start : start + step] = _entry_hashes(block, salt).sum(axis=1)
    return hashes


def distinct_rows(*tables: Any, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pick one of each kind of row, in an order that the contents alone decide.

    `tables` are numeric 2-D arrays or CSR matrices that stand side by side. Rows of weight zero are
    dropped. Returns the positions of the picked rows, and the total weight of each one's copies.
    """
    keys = np.zeros(len(weight), dtype=np.uint64)
    for table in tables:
        keys = _mix(keys + np.uint64(1)) + row_hashes(table)
    kept = np.flatnonzero(weight)
    _, first, kind = np.unique(keys[kept], return_index=True, return_inverse=True)
    return kept[first], np.bincount(kind, weights=weight[kept])


def as_counts(weight: np.ndarray) -> np.ndarray:
    """Weights that can be set against a prior: whole numbers count repeats, others get a mean of 1."""
    return weight if np.all(weight % 1 == 0) else (weight / weight[weight > 0].mean()).round(12)
