"""Look inside searches and pipelines."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from ..meta._noisy_label import NoisyLabelClassifier


def final_model(fitted: Any) -> Any:
    """The fitted model itself, or the one at the end of searches and pipelines."""
    check_is_fitted(fitted)
    if hasattr(fitted, "best_estimator_"):
        return final_model(fitted.best_estimator_)
    if hasattr(fitted, "steps"):
        return final_model(fitted.steps[-1][1])
    return final_model(fitted.estimator_) if isinstance(fitted, NoisyLabelClassifier) else fitted
