"""The rows that are held out together, because they would vouch for each other's labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ._formats import filled_cells

MIN_GROUPS = 10  # to fill the folds of a cross-validation
_LARGEST_SHARE = 0.3


def group_codes(column: pd.Series) -> np.ndarray:
    """A number for each value. A row with an empty cell is a group of its own."""
    cells = filled_cells(column)
    return np.where(cells.filled, cells.codes, len(cells.texts) + np.arange(len(column)))


def joined_groups(groupings: Sequence[np.ndarray]) -> np.ndarray:
    """The smallest groups that divide no group of any of the groupings."""
    n_rows = len(groupings[0])
    firsts = []
    for codes in groupings:
        _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        firsts.append(first[inverse])
    rows = np.tile(np.arange(n_rows), len(groupings))
    links = sparse.coo_array((np.ones(len(rows)), (rows, np.concatenate(firsts))), shape=(n_rows, n_rows))
    return connected_components(sparse.csr_matrix(links), directed=False)[1].astype(np.int64)


def can_be_held_out(groups: np.ndarray) -> bool:
    """Whether there are enough groups, and enough rows are left to learn from without the largest."""
    sizes = np.unique(groups, return_counts=True)[1]
    return len(sizes) >= MIN_GROUPS and sizes.max() <= _LARGEST_SHARE * len(groups)
