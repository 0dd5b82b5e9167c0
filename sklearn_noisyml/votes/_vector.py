"""One answer per item: what votes look like to code that knows nothing of annotators.

Every item has a vote, and `item` is sorted.
"""

import numpy as np
import pandas as pd
from scipy import sparse


def _count(item: np.ndarray, answer: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(item), dtype=np.int64), (item, answer)), shape=shape)


def majority(item: np.ndarray, answer: np.ndarray, n_items: int, n_classes: int) -> np.ndarray:
    """The position of the class with the most votes and, among those, the first."""
    counts = _count(item, answer, (n_items, n_classes))
    best = np.maximum.reduceat(counts.data * n_classes - counts.indices, counts.indptr[:-1])
    return -best % n_classes


def majority_tags(item: np.ndarray, answer: np.ndarray, n_items: int, tags: np.ndarray) -> np.ndarray:
    """The 0/1 matrix of the tags that more than half gave. `answer` holds rows of `tags`."""
    return (_count(item, answer, (n_items, len(tags))) @ np.where(tags, 1, -1) > 0).astype(np.int64)


def mean(item: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of each item's values."""
    return np.bincount(item, values) / np.bincount(item)


def median(item: np.ndarray, answer: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The position of the median class. Halfway between two classes, it is the one nearer to the mean.

    If the mean is halfway too, a hash of the item's id decides. Any rule on the classes alone would move
    all such items the same way, and a random draw would differ between an item's folds.
    """
    counts = np.bincount(item)
    starts = np.cumsum(counts) - counts
    ranked = answer[np.lexsort((answer, item))]
    middle = (ranked[starts + (counts - 1) // 2] + ranked[starts + counts // 2]) / 2
    lean = np.sign(mean(item, answer) - middle)
    tied = (lean == 0) & (middle % 1 > 0)
    coin = pd.util.hash_array(np.array([str(name) for name in ids[tied]], dtype=object)) % 2
    lean[tied] = np.where(coin, 1, -1)
    return np.rint(middle + lean / 4).astype(np.intp)
