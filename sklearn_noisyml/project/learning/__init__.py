"""What the labels, the features and the reviewer's answers say about each item's true label.

`fit_baseline` is the one slow step, and never sees an answer. `Learner` adds the answers to its result.
"""

from ._data import Data
from ._findings import BatchScores, Findings
from ._learner import MIN_ROWS, Learner, fit_baseline

__all__ = ["MIN_ROWS", "BatchScores", "Data", "Findings", "Learner", "fit_baseline"]
