"""The multi-labeler support vector machine."""

from .._stored import publish as _publish
from ._classifier import MultiLabelerOvASVC

__all__ = ["MultiLabelerOvASVC"]

_publish(__name__, under="sklearn_noisyml")
