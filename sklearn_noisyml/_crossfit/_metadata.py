"""Hand weights and further fit parameters to a user's classifier."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from .._sklearn import own_requests
from ._nesting import last_step, parts

Params = dict[str, Any]


def _is_routing() -> bool:
    return get_config()["enable_metadata_routing"]


def make_router(wrapper: Any) -> MetadataRouter:
    """The routing of a wrapper with the parameters `estimator` and `cv`."""
    router = MetadataRouter(owner=type(wrapper).__name__).add_self_request(wrapper)
    router.add(splitter=wrapper.cv if hasattr(wrapper.cv, "split") else None, method_mapping=_to("split"))
    estimator = None if wrapper.estimator is None else _ask_for_weights(clone(wrapper.estimator))
    return router.add(estimator=estimator, method_mapping=_to("fit"))


def _to(method: str) -> MethodMapping:
    return MethodMapping().add(caller="fit", callee=method)


def route_fit(wrapper: Any, groups: Any, params: Params) -> tuple[Params, Params]:
    """What the wrapper's estimator gets, beside the weights, and what its splitter gets."""
    if params and (wrapper.estimator is None or isinstance(wrapper.estimator, FrozenEstimator)):
        raise TypeError(f"A default or frozen estimator takes no fit parameters, but got {sorted(params)}.")
    grouped = {} if groups is None else {"groups": groups}
    if not _is_routing():
        return params, grouped
    routed = process_routing(wrapper, "fit", **params, **grouped)
    return dict(routed["estimator"]["fit"]), {**routed["splitter"]["split"], **grouped}


def _ask_for_weights(estimator: Any) -> Any:
    """Where the user has not said who gets the weights, the classifiers and regressors do."""
    with config_context(enable_metadata_routing=True):
        for part in parts(estimator):
            for method in ("fit", "score") if isinstance(part, BaseEstimator) else ():
                if own_requests(part, method).get("sample_weight", False) is None:
                    getattr(part, f"set_{method}_request")(
                        sample_weight=is_classifier(part) or is_regressor(part)
                    )
    return estimator


def declares_weights(estimator: Any) -> bool:
    """Whether the last step names `sample_weight`, and no earlier one changes the rows on the way."""
    resamples = any(hasattr(part, "fit_resample") for part in parts(estimator))
    return has_fit_parameter(last_step(estimator)[1], "sample_weight") and not resamples


def takes_weights(estimator: Any) -> bool:
    """Whether it declares weights, or only passes its fit parameters on to classifiers that take them."""
    last = last_step(estimator)[1]
    if declares_weights(estimator) or declares_weights(last):
        return declares_weights(estimator)
    members = [member for _, member, *_ in getattr(last, "estimators", [])] or [
        getattr(last, "estimator", None)
    ]
    members = [member for member in members if hasattr(member, "fit")]
    return bool(members) and all(map(takes_weights, members))


@contextmanager
def weighted(estimator: Any, weight: np.ndarray | None, params: Params) -> Iterator[Params]:
    """Give the fit parameters by which `weight` reaches the classifier, which is ours to change."""
    if weight is None:
        yield params
        return
    prefix, last = last_step(estimator)
    # A wrapper such as OneVsRestClassifier takes weights only by routing.
    needs_routing = hasattr(last, "estimator") and not has_fit_parameter(last, "sample_weight")
    routed = _is_routing() or (needs_routing and not params)
    with config_context(enable_metadata_routing=routed):
        if routed and has_fit_parameter(estimator, "sample_weight") and not params:
            # Some that name the weights, such as AdaBoostClassifier, refuse them by routing.
            wanted = not isinstance(estimator, BaseEstimator) or own_requests(estimator, "fit").get(
                "sample_weight"
            ) in (None, True)
            with config_context(enable_metadata_routing=False):
                yield {"sample_weight": weight} if wanted else {}
        elif routed:
            wanted = get_routing_for_object(_ask_for_weights(estimator)).consumes("fit", ["sample_weight"])
            yield {"sample_weight": weight, **params} if wanted else params
        else:
            name = f"{prefix}sample_weight"
            yield {**params, name: weight * np.asarray(params.get(name, 1))}
