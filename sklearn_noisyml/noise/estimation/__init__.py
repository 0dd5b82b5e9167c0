"""Estimate the noise from held-out scores, as plain functions."""

from ._curve import RateForm
from ._estimate import Estimate, Noise, estimate_noise, known_noise
from ._flips import best_f1_threshold
from ._transitions import Transitions

__all__ = [
    "Estimate",
    "Noise",
    "RateForm",
    "Transitions",
    "best_f1_threshold",
    "estimate_noise",
    "known_noise",
]
