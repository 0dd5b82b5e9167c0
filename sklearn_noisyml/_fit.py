"""What surrounds every `fit`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from sklearn import config_context, get_config

from ._tensors import from_tensor

_Fit = TypeVar("_Fit", bound=Callable[..., Any])


def fit_context(*, prefer_skip_nested_validation: bool) -> Callable[[_Fit], _Fit]:
    """Check the parameters, and read tensors as arrays. If the fit fails, leave the estimator as it was."""

    def decorate(fit: _Fit) -> _Fit:
        @wraps(fit)
        def whole_or_nothing(self: Any, *args: Any, **kwargs: Any) -> Any:
            before, skips = dict(vars(self)), get_config()["skip_parameter_validation"]
            if not skips:
                self._validate_params()
            try:
                with config_context(skip_parameter_validation=skips or prefer_skip_nested_validation):
                    named = {name: from_tensor(value) for name, value in kwargs.items()}
                    return fit(self, *map(from_tensor, args), **named)
            except BaseException:
                vars(self).clear()
                vars(self).update(before)
                raise

        return cast(_Fit, whole_or_nothing)

    return decorate
