"""Private dataclasses as plain data, under names that stay when the code moves."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

_PARTS: dict[str, type] = {}
_NAMES: dict[type, str] = {}
_Class = TypeVar("_Class", bound=type)


def part(name: str) -> Callable[[_Class], _Class]:
    """Let an estimator hold this dataclass. It is stored as a dict of its fields, under `name`, for good."""

    def register(cls: _Class) -> _Class:
        _PARTS[name], _NAMES[cls] = cls, name
        return cls

    return register


def pack(value: Any) -> Any:
    if type(value) in _NAMES:
        packed = {field.name: pack(getattr(value, field.name)) for field in fields(value)}
        return {"__part__": _NAMES[type(value)], **packed}
    return [pack(entry) for entry in value] if type(value) is list else value


def unpack(value: Any) -> Any:
    if type(value) is dict and "__part__" in value:
        arguments = {name: unpack(entry) for name, entry in value.items() if name != "__part__"}
        return _PARTS[value["__part__"]](**arguments)
    return [unpack(entry) for entry in value] if type(value) is list else value
