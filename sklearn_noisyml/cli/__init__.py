"""The command ``sklearn-noisyml``, and the first step of the models that it stores."""

from typing import TYPE_CHECKING, Any

from ._main import main

if TYPE_CHECKING:
    from ..project import TableParser

__all__ = ["TableParser", "main"]


def __getattr__(name: str) -> Any:
    # It is imported only for a stored model, so that --help need not wait for scikit-learn.
    if name == "TableParser":
        from ..project import TableParser

        return TableParser
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
