"""Name the slip between two numbers."""

import numpy as np

from ._correction import _kinds_of_error
from ._mixture import ERRORS


def slips(given: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Words such as "10 times too large" where only a power of ten or the sign differs, and otherwise ""."""
    return ERRORS[_kinds_of_error(given, true)]
