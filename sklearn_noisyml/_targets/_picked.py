"""Signs that the gold was picked by its own value, as when only the corrections were written down.

Gold that was picked by the labels and the scores is safe to learn from. This kind is not.
"""

import warnings
from typing import Any

import numpy as np

ONLY_CORRECTIONS = (
    "Far fewer labels are confirmed by the gold than expected, as if it held only corrections, so it "
    "corrects no other rows."
)


def is_absent(found: Any, expected: Any, share: float = 0) -> Any:
    """Whether at most `share` of an expected count was found, which chance does not explain."""
    return (expected > 5) & (found <= share * expected)


def holds_only_corrections(n_confirmed: float, expected: float, *, is_binary: bool) -> bool:
    """Whether the gold confirms hardly any of the labels that a fit without it expects to be right.

    With two classes half is too few: to learn from that would turn the other labels round.
    """
    is_reversed = is_binary and n_confirmed < min(expected / 2, expected - 3 * np.sqrt(expected))
    return bool(is_reversed or is_absent(n_confirmed, expected, share=0.1))


def warn_of_picked_gold(problem: str, stacklevel: int) -> None:
    warnings.warn(
        f"{problem} Pass every label that was checked, whatever was found.", stacklevel=stacklevel + 1
    )
