"""Let a class be stored under a public module's name, though it stands in a private file."""

import sys
from typing import Any, Self


class _PublicName(str):
    """A class's `__module__`, which reads as the public module but is looked up as the private one.

    pickle and skops write the text of `__module__` into a stored model, where a private name would keep the
    code from ever moving. inspect, doctest and typing use it as a key of `sys.modules`, to find the source.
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


def publish(module: str, under: str | None = None) -> None:
    """Let the classes that `module` exports be stored under its name, not that of the file they stand in.

    `under` names another module that exports them, to store them under that one.
    """
    exports = vars(sys.modules[module])
    for name in exports["__all__"]:
        value = exports.get(name)
        if not isinstance(value, type) or "._" not in value.__module__:
            continue
        # Since Python 3.13, inspect needs the class's first line, which setting the module discards.
        first_line = vars(value).get("__firstlineno__")
        value.__module__ = _PublicName(under or module, value.__module__)
        if first_line is not None:
            setattr(value, "__firstlineno__", first_line)  # noqa: B010
