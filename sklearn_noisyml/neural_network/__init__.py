"""A multi-label network with noise-tolerant losses."""

from .._stored import publish as _publish
from ._classifier import RobustMultiLabelNet

__all__ = ["RobustMultiLabelNet"]

_publish(__name__, under="sklearn_noisyml")
