"""Why labels are wrong: who made them, which classes are alike, and which items fit no class."""

from ._classes import class_shares, similar_classes
from ._neighbours import similar_rows, typical_rows
from ._outliers import outlier_scores, outlier_scores_of_batch
from ._people import errors_by_source, reviewer_agreement

__all__ = [
    "class_shares",
    "errors_by_source",
    "outlier_scores",
    "outlier_scores_of_batch",
    "reviewer_agreement",
    "similar_classes",
    "similar_rows",
    "typical_rows",
]
