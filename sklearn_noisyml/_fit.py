"""What surrounds every `fit`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from ._sklearn import _fit_context

_Fit = TypeVar("_Fit", bound=Callable[..., Any])


def fit_context(*, prefer_skip_nested_validation: bool) -> Callable[[_Fit], _Fit]:
    """Check the parameters first. If the fit fails or is interrupted, leave the estimator as it was."""

    def decorate(fit: _Fit) -> _Fit:
        checked = _fit_context(prefer_skip_nested_validation=prefer_skip_nested_validation)(fit)

        @wraps(fit)
        def whole_or_nothing(self: Any, *args: Any, **kwargs: Any) -> Any:
            before = dict(vars(self))
            try:
                return checked(self, *args, **kwargs)
            except BaseException:
                vars(self).clear()
                vars(self).update(before)
                raise

        return cast(_Fit, whole_or_nothing)

    return decorate
