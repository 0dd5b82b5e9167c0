"""Let a class be stored under a public module's name, though it stands in a private file."""

import sys
from collections.abc import Callable
from typing import Any, Self, TypeVar

_Class = TypeVar("_Class", bound=type)


class _PublicName(str):
    """A class's `__module__`, which reads as the public module but is looked up as the private one.

    pickle and skops write the text of `__module__` into a stored model, where a private name would keep the
    code from ever moving. inspect, doctest and typing use it as a key of `sys.modules`, to find the source.
    None of them has a hook for this, so the one attribute has to serve both.
    """

    home: str

    def __new__(cls, public: str, home: str) -> Self:
        name = super().__new__(cls, public)
        name.home = home
        return name

    def __hash__(self) -> int:
        return hash(self.home)

    def __eq__(self, other: object) -> bool:
        return other in (str(self), self.home)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def stored_under(module: str) -> Callable[[_Class], _Class]:
    """Let a class be stored under the name of this public module, which must export it."""

    def rename(cls: _Class) -> _Class:
        # Since Python 3.13, inspect needs the class's first line, which setting the module discards.
        first_line = vars(cls).get("__firstlineno__")
        cls.__module__ = _PublicName(module, cls.__module__)
        if first_line is not None:
            setattr(cls, "__firstlineno__", first_line)  # noqa: B010
        return cls

    return rename


def publish(module: str, under: str | None = None) -> None:
    """Let the classes that `module` exports be stored under its name, not that of the file they stand in.

    `under` names another module that exports them, to store them under that one.
    """
    exports = vars(sys.modules[module])
    for name in exports["__all__"]:
        value = exports.get(name)
        if isinstance(value, type) and "._" in value.__module__:
            stored_under(under or module)(value)
