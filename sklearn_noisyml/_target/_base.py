"""What the targets of classes, tags and numbers have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..votes import Votes


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    """All that a fit is told about its items beside their features, checked and in the order of the rows."""

    given: Any  # one label for each item, in the form that the subclass names, or the `Votes` on them
    items: np.ndarray  # the caller's ids
    weight: np.ndarray
    groups: Any = None

    def __len__(self) -> int:
        return len(self.items)

    @property
    def votes(self) -> Votes:
        assert isinstance(self.given, Votes)
        return self.given

    @abstractmethod
    def usable_weight(self) -> np.ndarray:
        """The weights, with 0 for items without a label or gold. Enough must be left to learn from."""

    @abstractmethod
    def given_rows(self) -> np.ndarray:
        """The given labels as numbers, with one entry or row for each item, and NaN where unknown."""

    @abstractmethod
    def for_splitter(self) -> np.ndarray:
        """The labels without gaps, as scikit-learn's splitters take them."""
