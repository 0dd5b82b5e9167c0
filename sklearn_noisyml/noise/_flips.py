"""The name under which the first release stored this class."""

from .estimation._flips import Flips

__all__ = ["Flips"]
