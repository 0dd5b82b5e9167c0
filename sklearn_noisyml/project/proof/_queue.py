"""The order of asking: the rows that the model chooses, with random checks mixed in."""

import numpy as np

# One in so many of the items is a random check. The range of errors_left needs them early on, and later ones
# narrow it less and less. The model's corrections leave fewer errors, whose range takes fewer checks.
EARLY_SPACING = 4
_EARLY_SPACING_CORRECTED = 5
_LATE_SPACING = 8
_N_EARLY = 200
_N_ENOUGH = 30  # random checks, without which it is still early, as it is after a change of the labels


def random_places(start: int, n: int, *, n_random: int, apply: bool) -> np.ndarray:
    """Which of the `n` answers that follow the first `start` are due to be random checks."""
    places = np.arange(start, start + n)
    early_spacing = _EARLY_SPACING_CORRECTED if apply else EARLY_SPACING
    n_early = _N_EARLY if n_random >= _N_ENOUGH else start + _N_EARLY
    spacing = np.where(places < n_early, early_spacing, _LATE_SPACING)
    block, within = np.divmod(places, spacing)
    # The place within each block varies, so that a reviewer cannot tell the random checks from the others.
    return within == (block * np.sqrt(2) % 1 * spacing).astype(int)


def mixed(chosen: list[int], random: list[int], places: np.ndarray) -> dict[int, bool]:
    """A row for each of the `places`, from the order that is due, with whether it is a random check."""
    orders = {False: iter(chosen), True: iter(random)}
    queue: dict[int, bool] = {}
    for is_due in places.tolist():
        for is_random in (is_due, not is_due):
            row = next((row for row in orders[is_random] if row not in queue), None)
            if row is not None:
                queue[row] = is_random
                break
    return queue
