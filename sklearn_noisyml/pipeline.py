"""A pipeline that keeps the ids of the rows, and in which a step can corrupt the training labels."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config, pipeline
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.metaestimators import available_if

from ._result import HoldsResult
from ._target import match_fit_params, match_ids, with_ids_of
from .noise import NoisyLabelTransformer
from .svm import MultiLabelerOvASVC
from .votes import Votes

__all__ = ["Pipeline", "make_pipeline"]


def _is_noise(step: Any) -> bool:
    return isinstance(step, NoisyLabelTransformer)


class Pipeline(pipeline.Pipeline):
    """scikit-learn's pipeline, in which a :class:`NoisyLabelTransformer` step acts on y.

    During `fit`, the steps after the noise step get the corrupted labels, and the steps before it get the
    original ones. Methods that do not fit, such as `predict` and `score`, skip the noise step. So a grid
    search trains on corrupted labels and scores on the original ones. Like scikit-learn's pipeline, this one
    fits its steps in place.

    It also matches votes, gold, weights and groups to the rows of X by their ids, before a step such as a
    scaler drops the index of X. See :ref:`matching`.

    Parameters
    ----------
    steps : list of (str, estimator)
        The steps, in order.
    transform_input : list of str, default=None
        As in :class:`sklearn.pipeline.Pipeline`.
    memory : str or joblib.Memory, default=None
        Caches fitted transformers.
    verbose : bool, default=False
        Whether to print the time that each step takes.

    See Also
    --------
    make_pipeline : Names the steps after their classes.
    NoisyLabelClassifier : Corrupts the labels inside scikit-learn's own pipeline.

    References
    ----------
    L. Buitinck et al. (2013). API design for machine learning software: experiences from the scikit-learn
    project. ECML PKDD Workshop on Languages for Data Mining and Machine Learning.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_noisyml import NoisyLabelTransformer, Pipeline
    >>> pipe = Pipeline([("noise", NoisyLabelTransformer(1.0)), ("tree", DecisionTreeClassifier())])
    >>> pipe.fit([[0], [1]], ["no", "yes"]).predict([[0], [1]]).tolist()
    ['yes', 'no']
    """

    steps: list[tuple[str, Any]]

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit the steps in turn, corrupting `y` at each noise step."""
        self._fit_with_noise("fit", X, y, params)
        return self

    @available_if(lambda self: hasattr(self._plain(self.steps), "fit_transform"))
    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit as :meth:`fit` does, and transform `X` with the last step."""
        return self._fit_with_noise("fit_transform", X, y, params)

    @available_if(lambda self: hasattr(self._plain(self.steps), "fit_predict"))
    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit as :meth:`fit` does, and return the last step's `fit_predict`."""
        return self._fit_with_noise("fit_predict", X, y, params)

    @available_if(lambda self: hasattr(self._plain(self.steps), "score"))
    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> float:
        """Transform `X`, and return the last step's score."""
        _, y, sample_weight = match_ids(X=X, y=self._as_read_by_last_step(y), sample_weight=sample_weight)
        return super().score(X, y, sample_weight=sample_weight, **params)

    @property
    def n_features_in_(self) -> int:
        """The number of features seen by the first step that is not a noise step."""
        return self._plain(self.steps).n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the features seen by the first step that is not a noise step."""
        return self._plain(self.steps).feature_names_in_

    def _plain(self, steps: list[tuple[str, Any]]) -> pipeline.Pipeline:
        """scikit-learn's own pipeline of those `steps` that act on X."""
        settings = self.get_params(deep=False)
        settings["steps"] = [(name, step) for name, step in steps if not _is_noise(step)]
        return pipeline.Pipeline(**settings)

    def _as_read_by_last_step(self, y: Any) -> Any:
        """A frame of votes is matched by its ids, which a frame of tags is not."""
        is_table = isinstance(y, pd.DataFrame) and y.shape[1] > 1
        takes_annotators = isinstance(self._final_estimator, MultiLabelerOvASVC)
        has_noise = any(_is_noise(step) for _, step in self.steps)  # which takes no Votes
        if is_table and takes_annotators and not has_noise:
            return Votes(y)
        return y

    def _iter(
        self, with_final: bool = True, filter_passthrough: bool = True
    ) -> Iterator[tuple[int, str, Any]]:
        return (step for step in super()._iter(with_final, filter_passthrough) if not _is_noise(step[2]))

    def _fit_with_noise(self, method: str, X: Any, y: Any, params: dict[str, Any]) -> Any:
        y, params = match_fit_params(X, self._as_read_by_last_step(y), params)
        if isinstance(self._final_estimator, HoldsResult):
            y = with_ids_of(X, y)  # so that its reports can name the items
        cuts = [index for index, (_, step) in enumerate(self.steps) if _is_noise(step)]
        if not cuts:
            return getattr(super(), method)(X, y, **params)
        self._validate_params()
        self._validate_steps()
        if y is None or cuts[-1] == len(self.steps) - 1:
            raise ValueError(
                "A NoisyLabelTransformer step needs y, and a later step that learns from it. Pass y to fit, "
                "and end the pipeline with an estimator."
            )
        self._check_all_used(method, params)
        self.steps = list(self.steps)
        start = 0
        for cut in cuts:
            if start < cut:
                X, params = self._fit_before_noise(start, cut, X, y, params)
            y = self.steps[cut][1].fit_transform(y)
            start = cut + 1
        part = self._plain(self.steps[start:])
        result = getattr(part, method)(X, y, **_used_by(part, method, params))
        self.steps[start:] = part.steps
        return result

    def _fit_before_noise(
        self, start: int, cut: int, X: Any, y: Any, params: dict[str, Any]
    ) -> tuple[Any, dict[str, Any]]:
        """Fit the steps from `start` up to the noise step at `cut`. Returns X and `params` after them."""
        # The closing passthrough makes every step an inner one, which `memory` caches.
        noise_name, _ = self.steps[cut]
        part = self._plain([*self.steps[start:cut], (noise_name, "passthrough")])
        X = part.fit_transform(X, y, **_used_by(part, "fit_transform", params))
        self.steps[start:cut] = part.steps[:-1]
        return X, {key: self._carry(part, key, value) for key, value in params.items()}

    def _check_all_used(self, method: str, params: dict[str, Any]) -> None:
        if get_config()["enable_metadata_routing"]:
            process_routing(self, method, **params)
            return
        unused = params.keys() - _used_by(self._plain(self.steps), method, params).keys()
        if unused:
            raise ValueError(
                f"Pipeline.{method} does not accept {sorted(unused)}. Name the step that takes it, "
                "as in net__sample_weight."
            )

    def _carry(self, part: pipeline.Pipeline, key: str, value: Any) -> Any:
        """Pass a parameter that `transform_input` names through steps that are already fitted."""
        if key not in (self.transform_input or ()):
            return value
        return tuple(map(part.transform, value)) if isinstance(value, tuple) else part.transform(value)

    def __sklearn_tags__(self) -> Tags:
        return self._plain(self.steps).__sklearn_tags__()


def _used_by(part: pipeline.Pipeline, method: str, params: dict[str, Any]) -> dict[str, Any]:
    if get_config()["enable_metadata_routing"]:
        keys = get_routing_for_object(part).consumes(method, params)
    else:
        keys = {key for key in params if "__" in key and key.partition("__")[0] in part.named_steps}
    return {key: params[key] for key in keys}


def make_pipeline(
    *steps: Any, memory: Any = None, transform_input: list[str] | None = None, verbose: bool = False
) -> Pipeline:
    """Make a :class:`Pipeline` whose steps are named after their classes.

    Parameters
    ----------
    *steps : estimators
        The steps, in order.
    memory : str or joblib.Memory, default=None
        Caches fitted transformers.
    transform_input : list of str, default=None
        As in :class:`sklearn.pipeline.Pipeline`.
    verbose : bool, default=False
        Whether to print the time that each step takes.

    Returns
    -------
    pipeline : Pipeline

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from sklearn_noisyml import NoisyLabelTransformer, make_pipeline
    >>> list(make_pipeline(NoisyLabelTransformer(), SVC()).named_steps)
    ['noisylabeltransformer', 'svc']
    """
    named = pipeline.make_pipeline(*steps).steps
    return Pipeline(named, memory=memory, transform_input=transform_input, verbose=verbose)
