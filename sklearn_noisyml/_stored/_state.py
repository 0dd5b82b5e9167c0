"""The stored state of an estimator holds no private class, so that private code is free to move."""

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from sklearn.base import BaseEstimator

from . import _format_1

FORMAT = 2
_PARTS: dict[str, type] = {}
_NAMES: dict[type, str] = {}
_Class = TypeVar("_Class", bound=type)


def part(name: str) -> Callable[[_Class], _Class]:
    """Let an estimator hold this dataclass. It is stored as a dict of its fields, under `name`, for good."""

    def register(cls: _Class) -> _Class:
        _PARTS[name], _NAMES[cls] = cls, name
        return cls

    return register


def publish(module: str) -> None:
    """Let the classes that `module` exports be stored under its name, not that of the file they stand in."""
    for value in map(vars(sys.modules[module]).get, sys.modules[module].__all__):
        if isinstance(value, type) and "._" in value.__module__:
            value.__module__ = module


def _pack(value: Any) -> Any:
    if type(value) in _NAMES:
        packed = {field.name: _pack(getattr(value, field.name)) for field in fields(value)}
        return {"__part__": _NAMES[type(value)], **packed}
    return [_pack(entry) for entry in value] if type(value) is list else value


def _unpack(value: Any) -> Any:
    if type(value) is dict and "__part__" in value:
        arguments = {name: _unpack(entry) for name, entry in value.items() if name != "__part__"}
        return _PARTS[value["__part__"]](**arguments)
    return [_unpack(entry) for entry in value] if type(value) is list else value


class Stored(BaseEstimator):
    """An estimator whose private attributes are stored as plain data."""

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: _pack(value) if name[0] == "_" else value for name, value in state.items()} | {
            "_format": FORMAT
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        stored_as = state.pop("_format", 1)
        if stored_as > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored by a later release of sklearn-noisyml. Upgrade it."
            )
        if stored_as == 1:
            _format_1.upgrade(type(self), state)
        super().__setstate__(
            {name: _unpack(value) if name[0] == "_" else value for name, value in state.items()}
        )
