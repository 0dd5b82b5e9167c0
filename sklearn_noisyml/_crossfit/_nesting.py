"""What can be told of a user's classifier, which may be a pipeline, a search, or no scikit-learn class."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from .._random import draw_seed
from .._sklearn import BaseSearchCV

_RESPONSES = ("predict", "predict_proba", "decision_function")


class _Plain(ClassifierMixin, BaseEstimator):
    """Stands for a classifier that has no tags."""


def tags_of(estimator: Any) -> Tags:
    return get_tags(estimator if hasattr(estimator, "__sklearn_tags__") else _Plain())


def check_classifier(estimator: Any) -> None:
    """Its methods alone do not tell: some classifiers gain them only when they are fitted."""
    kind = tags_of(last_step(estimator)[1]).estimator_type
    if kind != "classifier" and (
        kind is not None or not any(hasattr(estimator, name) for name in _RESPONSES)
    ):
        raise ValueError(
            f"The 'estimator' parameter must be a classifier or end in one. Got {estimator!r} instead."
        )


def check_regressor(estimator: Any) -> None:
    last = last_step(estimator)[1]
    is_other = hasattr(last, "__sklearn_tags__") and get_tags(last).estimator_type not in ("regressor", None)
    if is_other or hasattr(last, "transform") > hasattr(last, "predict"):
        raise ValueError(
            f"The 'estimator' parameter must be a regressor or end in one. Got {estimator!r} instead. For "
            "classes, use DenoisedClassifierCV."
        )


def last_step(estimator: Any) -> tuple[str, Any]:
    """The model at the end of pipelines and searches, and the prefix of its fit parameters."""
    if isinstance(estimator, BaseSearchCV):
        return last_step(estimator.estimator)
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        return last_step(estimator.regressor)
    if not isinstance(estimator, Pipeline):
        return "", estimator
    name, step = estimator.steps[-1]
    prefix, last = last_step(step)
    return f"{name}__{prefix}", last


def parts(estimator: Any) -> list[Any]:
    """The estimator and all that are nested in it."""
    nested = estimator.get_params(deep=True).values()
    return [estimator, *(part for part in nested if hasattr(part, "fit") and not isinstance(part, type))]


def settings(estimator: Any, name: str) -> dict[str, Any]:
    """The parameters called `name`, at any depth."""
    return {key: value for key, value in estimator.get_params().items() if key.rpartition("__")[2] == name}


def one_score_per_class(estimator: Any) -> Any:
    """Tell SVMs to give a decision value per class, not per pair of classes. They predict the same."""
    shapes = dict.fromkeys(settings(estimator, "decision_function_shape"), "ovr")
    return estimator.set_params(**shapes) if shapes else estimator


def seeded(estimator: Any, rng: np.random.Generator) -> Any:
    """A copy that neither draws from NumPy's global generator nor differs from run to run."""
    unset = [name for name, value in settings(estimator, "random_state").items() if value is None]
    return one_score_per_class(clone(estimator).set_params(**{name: draw_seed(rng) for name in unset}))
