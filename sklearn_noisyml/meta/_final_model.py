"""Look inside searches, pipelines and threshold tuners."""

from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from .._result import Result, result_of
from ._noisy_label import NoisyLabelClassifier


def final_model(fitted: Any) -> Any:
    """The fitted model itself, or the one inside what only passes the fit on to it."""
    if isinstance(fitted, FrozenEstimator):
        return final_model(fitted.estimator)
    if isinstance(fitted, FixedThresholdClassifier):  # it may hold a fitted model without a fit of its own
        return final_model(getattr(fitted, "estimator_", fitted.estimator))
    check_is_fitted(fitted)
    if hasattr(fitted, "best_estimator_"):
        return final_model(fitted.best_estimator_)
    if hasattr(fitted, "cv_results_") and not hasattr(fitted, "estimator_"):
        raise ValueError(f"This {type(fitted).__name__} kept no model. Fit it with refit=True.")
    if hasattr(fitted, "steps"):
        return final_model(fitted.steps[-1][1])
    if isinstance(fitted, CalibratedClassifierCV) and len(fitted.calibrated_classifiers_) == 1:
        return final_model(fitted.calibrated_classifiers_[0].estimator)
    is_wrapper = isinstance(fitted, NoisyLabelClassifier | TunedThresholdClassifierCV)
    return final_model(fitted.estimator_) if is_wrapper else fitted


def final_result(fitted: Any) -> Result:
    """What the final model found out about its training labels."""
    model = final_model(fitted)
    if (result := result_of(model)) is None:
        raise ValueError(
            f"{type(model).__name__} does not estimate label errors. Wrap it in DenoisedClassifierCV, for "
            "numbers in DenoisedRegressorCV, or for votes in CrowdClassifier."
        )
    return result
