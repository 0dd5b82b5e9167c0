"""The multi-labeler support vector machine."""

from ._classifier import MultiLabelerOvASVC

__all__ = ["MultiLabelerOvASVC"]
