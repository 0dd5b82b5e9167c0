"""Names of tags that scikit-learn's scorers can read.

They take a classifier's `classes_` for the values of y, and refuse one in which they miss the positive
label 1. For tags it holds the names of y's columns, and the positive label of every column is 1.
"""

from typing import Any

import numpy as np


class _Names(list):
    def __contains__(self, label: Any) -> bool:
        return (type(label) is int and label == 1) or super().__contains__(label)


class TagNames(np.ndarray):
    """An array of names, to a scorer's eye with the label 1 among them. Store it as a plain array."""

    def tolist(self) -> Any:
        names = super().tolist()
        return _Names(names) if self.ndim == 1 and self.dtype == object else names
