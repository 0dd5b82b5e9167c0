"""The several models of one fit as one classifier."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import indexable
from sklearn.utils.metaestimators import available_if

from .._stored import Stored, register_moved_classes
from .._target import read_labels
from ._scorer import Scorer
from ._trainer import Trainer


def _estimator_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(self.estimator, method)


class PerLabelClassifier(ClassifierMixin, Stored):
    """Copies of `estimator` in `estimators_`: one per label that varies, or one for them all."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit a copy on each label that varies."""
        target = read_labels(y, X=X, sample_weight=sample_weight)
        weight = target.usable_weight()
        trainer = Trainer(self.estimator, indexable(X)[0], weight, kind=target.kind, classes=target.classes)
        return self._hold(trainer.fit(target.matrix, np.flatnonzero(weight), seed=0), target.classes)

    def _hold(self, scorer: Scorer, classes: np.ndarray) -> Self:
        self._scorer, self.estimators_, self.classes_ = scorer, scorer.models, classes
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict a 0/1 matrix, or a class for each row."""
        return self._scorer.predict(X, self.classes_)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give the probability of each tag or class."""
        return self._scorer.predict_proba(X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Give the decision value of each tag or class."""
        return self._scorer.decision_function(X)


register_moved_classes(PerLabelClassifier)


def as_classifier(scorer: Scorer, estimator: Any, classes: np.ndarray) -> Any:
    """The one fitted copy of `estimator` if that answers for the whole target, or else all copies as one."""
    is_whole = len(scorer.models) == 1 and (
        scorer.kind != "multilabel" or 1 < len(scorer.columns[0]) == len(scorer.constant)
    )
    return scorer.models[0] if is_whole else PerLabelClassifier(estimator)._hold(scorer, classes)
