"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or name the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"{purpose} needs {package}, which comes with the extra sklearn-noisyml[{extra}]. "
            f'Run pip install ".[{extra}]" in the checkout, or pip install {package}.'
        ) from error
