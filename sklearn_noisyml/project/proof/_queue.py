"""The order of asking: the rows that the model chooses, with random checks mixed in."""

import numpy as np

# One in so many of the items is a random check. The range of errors_left needs them early on, and later ones
# narrow it less and less.
EARLY_SPACING = 4
LATE_SPACING = 8
N_EARLY = 200


def is_random_place(places: np.ndarray) -> np.ndarray:
    """Which answers, counted from 0, are due to be random checks."""
    spacing = np.where(places < N_EARLY, EARLY_SPACING, LATE_SPACING)
    block, within = np.divmod(places, spacing)
    # The place within each block varies, so that a reviewer cannot tell the random checks from the others.
    return within == (block * np.sqrt(2) % 1 * spacing).astype(int)


def mixed(chosen: list[int], random: list[int], n_asked: int, n: int) -> dict[int, bool]:
    """The next `n` rows of two orders, each with whether it is a random check."""
    orders = {False: iter(chosen), True: iter(random)}
    queue: dict[int, bool] = {}
    for is_due in is_random_place(np.arange(n_asked, n_asked + n)).tolist():
        for is_random in (is_due, not is_due):
            row = next((row for row in orders[is_random] if row not in queue), None)
            if row is not None:
                queue[row] = is_random
                break
    return queue
