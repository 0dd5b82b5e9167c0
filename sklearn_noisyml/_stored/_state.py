"""The stored state of an estimator holds no private class, so that private code is free to move."""

from typing import Any

from sklearn.base import BaseEstimator

from . import _format_1, _format_2, _format_3
from ._parts import pack, unpack

FORMAT = 4


class Stored(BaseEstimator):
    """An estimator whose private attributes are stored as plain data."""

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: pack(value) if name[0] == "_" else value for name, value in state.items()} | {
            "_format": FORMAT
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        stored_as = state.pop("_format", 1)
        if stored_as > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored by a later release of sklearn-noisyml. "
                "Upgrade the package to load it."
            )
        if stored_as == 1:
            _format_1.upgrade(type(self), state)
        if stored_as <= 2:
            _format_2.upgrade(type(self), state)
        if stored_as <= 3:
            _format_3.upgrade(type(self), state)
        super().__setstate__(
            {name: unpack(value) if name[0] == "_" else value for name, value in state.items()}
        )
