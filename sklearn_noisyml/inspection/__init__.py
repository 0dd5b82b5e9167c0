"""Reports and plots."""

from ._annotator_display import AnnotatorDisplay
from ._annotator_report import annotator_report
from ._label_error_report import label_error_report
from ._robustness_display import RobustnessCurveDisplay

__all__ = ["AnnotatorDisplay", "RobustnessCurveDisplay", "annotator_report", "label_error_report"]
