"""Every file that a project writes for its user, and the one path by which they reach the folder."""

from ._batch import write_batch
from ._cleaned import cleaned_frame
from ._results import result_files
from ._review_sheet import items_to_check
from ._tables import duplicates_frame, labels_frame
from ._writing import write_results

__all__ = [
    "cleaned_frame",
    "duplicates_frame",
    "items_to_check",
    "labels_frame",
    "result_files",
    "write_batch",
    "write_results",
]
