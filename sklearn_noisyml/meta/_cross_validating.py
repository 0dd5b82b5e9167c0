"""The base of the wrappers that judge each label by models that were not trained on its row."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Generic, TypeVar

import numpy as np
from sklearn.base import MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted

from .._copies import find_copies
from .._crossfit import Folding, check_features, make_folds, make_router, route_fit, tags_of
from .._result import HoldsResult
from .._sklearn import HasMethods, Interval
from .._stored import Stored
from .._target import Target

_Target = TypeVar("_Target", bound=Target)


@dataclass(frozen=True)
class FitInput(Generic[_Target]):
    """The arguments of a fit, checked and with their rows in one order."""

    X: Any
    target: _Target
    estimator_params: dict[str, Any]
    splitter_params: dict[str, Any]


class CrossValidating(MetaEstimatorMixin, HoldsResult, Stored):
    """Reads a fit's arguments, makes the folds, and passes on the wrapped estimator's metadata and tags.

    A subclass says how its target is read, and which estimator stands in for None.
    """

    estimator: Any
    cv: Any
    n_jobs: int | None
    verbose: bool

    _default_dtype: type = np.float64  # in which the default estimator works
    _parameter_constraints: dict = {
        "estimator": [HasMethods("fit"), None],
        "cv": [Interval(Integral, 2, None, closed="left"), HasMethods("split"), HasMethods("__iter__"), None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
    }
    __metadata_request__fit = {"gold": True, "groups": True}

    def _default_estimator(self) -> Any:
        raise NotImplementedError

    def _read_target(self, y: Any, **arguments: Any) -> Target:
        """`arguments` are X, gold, sample_weight and groups, as the caller passed them."""
        raise NotImplementedError

    def _estimator_or_default(self) -> Any:
        return self._default_estimator() if self.estimator is None else self.estimator

    @property
    def _is_frozen(self) -> bool:
        """A frozen estimator was trained on other rows, so it needs no folds."""
        return isinstance(self.estimator, FrozenEstimator)

    def _read_input(
        self, X: Any, y: Any, sample_weight: Any, gold: Any, groups: Any, params: dict[str, Any]
    ) -> FitInput:
        features = check_features(self, X, reset=True, dtype=self._default_dtype)
        target = self._read_target(y, X=X, gold=gold, sample_weight=sample_weight, groups=groups)
        estimator_params, splitter_params = route_fit(self, target.groups, params)
        return FitInput(features, target, estimator_params, splitter_params)

    def _read_new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return check_features(self, X, reset=False, dtype=self._default_dtype)

    def _make_folding(
        self, data: FitInput, weight: np.ndarray, order: np.ndarray, seed: int, strata: Any = None
    ) -> Folding:
        """Folds that hold the copies of a row out together.

        An integer `cv` deals the rows out in `order`. A splitter gets `strata`, by default the labels.
        """
        strata = data.target.for_splitter() if strata is None else strata
        copies = find_copies(data.X, data.target.given_rows())
        folds = make_folds(self.cv, data.X, strata, weight, order, copies=copies, **data.splitter_params)
        return Folding(folds, seed, self.n_jobs, self.verbose)

    def get_metadata_routing(self) -> MetadataRouter:
        """Say that `fit` hands its metadata to the estimator and the splitter."""
        return make_router(self)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_result")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = tags_of(self._estimator_or_default()).input_tags
        return tags
