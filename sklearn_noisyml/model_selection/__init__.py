"""Compare models under noise."""

from ._robustness_curve import robustness_curve

__all__ = ["robustness_curve"]
