"""Reports and plots."""

from ._annotator_display import AnnotatorDisplay
from ._annotator_report import annotator_report
from ._consensus_report import consensus_report
from ._duplicate_report import duplicate_report
from ._label_error_report import label_error_report
from ._remaining_errors_display import RemainingErrorsDisplay
from ._robustness_display import RobustnessCurveDisplay
from ._share_wrong import share_wrong

__all__ = [
    "AnnotatorDisplay",
    "RemainingErrorsDisplay",
    "RobustnessCurveDisplay",
    "annotator_report",
    "consensus_report",
    "duplicate_report",
    "label_error_report",
    "share_wrong",
]
