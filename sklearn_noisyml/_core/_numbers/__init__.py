"""The core's three steps for one number per item (doc/math/)."""

from ._correction import correct_by_gold, slips
from ._mixture import ERRORS, NumberBelief, Predictions, fit_mixture
from ._patterns import excuse_patterns
from ._scale import Scale, first_scale

__all__ = [
    "ERRORS",
    "NumberBelief",
    "Predictions",
    "Scale",
    "correct_by_gold",
    "excuse_patterns",
    "first_scale",
    "fit_mixture",
    "slips",
]
