"""Every import of a private scikit-learn name, so that an upgrade has one file to mend."""

from typing import Any

from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import _safe_indexing
from sklearn.utils._param_validation import HasMethods, Interval, Options, StrOptions, validate_params
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import _check_method_params, _check_sample_weight, _num_samples

__all__ = [
    "BaseSearchCV",
    "HasMethods",
    "Interval",
    "Options",
    "StrOptions",
    "_check_method_params",
    "_check_sample_weight",
    "_num_samples",
    "_safe_indexing",
    "own_requests",
    "row_norms",
    "transformers",
    "validate_params",
]


def own_requests(estimator: Any, method: str) -> dict[str, Any]:
    """The metadata that `method` of the estimator itself takes, each with its request; None if unset."""
    return getattr(estimator._get_metadata_request(), method).requests


def transformers(pipeline: Any) -> list[Any]:
    """The steps that X passes before the last. Those that change labels or rows are not among them."""
    return [step for _, _, step in pipeline._iter(with_final=False)]
