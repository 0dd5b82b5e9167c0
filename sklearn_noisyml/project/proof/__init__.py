"""What to ask next, how many wrong labels are left, and the proof of a target."""

from ._attempt import Attempt
from ._batch import BATCH_ASSUMPTION, BatchErrors, batch_errors
from ._checks import DROP, UNSURE, Answer
from ._count import Count, Labelling, count_errors
from ._review import Review
from ._sample import random_order
from ._standing import Standing, counted, percent
from ._target import PLAN_EVERY

__all__ = [
    "BATCH_ASSUMPTION",
    "DROP",
    "PLAN_EVERY",
    "UNSURE",
    "Answer",
    "Attempt",
    "BatchErrors",
    "Count",
    "Labelling",
    "Review",
    "Standing",
    "batch_errors",
    "count_errors",
    "counted",
    "percent",
    "random_order",
]
