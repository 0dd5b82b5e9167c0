"""Corrupt the labels, then fit a classifier on them."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._fit import fit_context
from .._sklearn import HasMethods
from .._target import match_fit_params
from .._tensors import from_tensor


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class NoisyLabelClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Fit a classifier on corrupted labels.

    It does for scikit-learn's own pipeline what a noise step does in :class:`~sklearn_noisyml.Pipeline`.

    Parameters
    ----------
    estimator : classifier
        The classifier to fit.
    noise : NoisyLabelTransformer
        The transformer that corrupts y in `fit`. `score` uses y as it is given.

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy of `estimator`.
    noise_ : NoisyLabelTransformer
        The fitted copy of `noise`.

    See Also
    --------
    NoisyLabelTransformer : The kinds of noise.
    sklearn_noisyml.model_selection.robustness_curve : Scores at a range of noise rates.

    References
    ----------
    B. Frénay and M. Verleysen (2014). Classification in the presence of label noise: a survey. IEEE
    Transactions on Neural Networks and Learning Systems 25(5).

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_noisyml import NoisyLabelClassifier, NoisyLabelTransformer
    >>> model = NoisyLabelClassifier(DecisionTreeClassifier(), NoisyLabelTransformer(1.0))
    >>> model.fit([[0], [1]], [0, 1]).predict([[0], [1]])
    array([1, 0])
    """

    _parameter_constraints: dict = {
        "estimator": [HasMethods(["fit", "predict"])],
        "noise": [HasMethods("fit_transform")],
    }

    def __init__(self, estimator: Any, noise: Any) -> None:
        self.estimator = estimator
        self.noise = noise

    @fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Corrupt `y` and fit the classifier.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            The labels.
        **params : dict
            Passed to the classifier's `fit`, such as `sample_weight`.

        Returns
        -------
        self : object
        """
        if y is None:
            raise ValueError("NoisyLabelClassifier requires y to be passed, but the target y is None.")
        y, params = match_fit_params(X, y, params)
        params = self._route("fit", params)
        self.noise_ = clone(self.noise)
        self.estimator_ = clone(self.estimator).fit(X, self.noise_.fit_transform(y), **params)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the classifier's predictions."""
        check_is_fitted(self)
        return self.estimator_.predict(from_tensor(X))

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the classifier's probabilities."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(from_tensor(X))

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the classifier's scores."""
        check_is_fitted(self)
        return self.estimator_.decision_function(from_tensor(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> float:
        """Return the classifier's own score, against `y` as it is given."""
        check_is_fitted(self)
        if sample_weight is not None:
            params["sample_weight"] = sample_weight
        y, params = match_fit_params(X, y, params)
        return self.estimator_.score(from_tensor(X), from_tensor(y), **self._route("score", params))

    def _route(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        if not get_config()["enable_metadata_routing"]:
            return params
        return process_routing(self, method, **params)["estimator"][method]

    @property
    def classes_(self) -> np.ndarray:
        """The classifier's classes."""
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of features that the classifier saw."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the features that the classifier saw."""
        return self.estimator_.feature_names_in_

    def get_metadata_routing(self) -> MetadataRouter:
        """Say that `fit` and `score` hand their metadata to the classifier."""
        mapping = MethodMapping().add(caller="fit", callee="fit").add(caller="score", callee="score")
        router = MetadataRouter(owner=type(self).__name__)
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimator_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = deepcopy(get_tags(self.estimator))
        tags.input_tags = inner.input_tags
        tags.target_tags = inner.target_tags
        tags.classifier_tags = inner.classifier_tags or tags.classifier_tags
        tags.non_deterministic = inner.non_deterministic
        return tags
