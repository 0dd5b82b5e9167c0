"""Estimate the noise from held-out scores, as plain functions."""

from ._estimate import Estimate, Noise, estimate_noise, known_noise
from ._gold import learn_from_gold
from ._likelihood import RateForm
from ._link import fit_link
from ._thresholds import best_f1_threshold, best_f1_thresholds
from ._transitions import Transitions

__all__ = [
    "Estimate",
    "Noise",
    "RateForm",
    "Transitions",
    "best_f1_threshold",
    "best_f1_thresholds",
    "estimate_noise",
    "fit_link",
    "known_noise",
    "learn_from_gold",
]
