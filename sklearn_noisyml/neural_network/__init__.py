"""A multi-label network with noise-tolerant losses."""

from ._classifier import RobustMultiLabelNet

__all__ = ["RobustMultiLabelNet"]
