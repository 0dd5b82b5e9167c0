"""The name under which the first release stored this class."""

from .estimation import Transitions

__all__ = ["Transitions"]
