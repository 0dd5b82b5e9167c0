"""What to ask next, how many wrong labels are left, and the proof of a target."""

from ._batch import BATCH_ASSUMPTION, BatchErrors, batch_errors
from ._checks import DROP, UNSURE, Answer
from ._review import Review
from ._sample import random_order
from ._standing import Standing, percent
from ._target import Attempt

__all__ = [
    "BATCH_ASSUMPTION",
    "DROP",
    "UNSURE",
    "Answer",
    "Attempt",
    "BatchErrors",
    "Review",
    "Standing",
    "batch_errors",
    "percent",
    "random_order",
]
