"""Random numbers that leave NumPy's global generator alone."""

import numpy as np

RandomState = int | np.random.RandomState | None


def make_rng(random_state: RandomState) -> np.random.Generator:
    """A private generator. Unlike in `check_random_state`, None means fresh entropy, not the global state."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31 - 1))
    return np.random.default_rng(random_state)


def draw_seed(rng: np.random.Generator) -> int:
    """A seed that scikit-learn and torch both accept."""
    return int(rng.integers(2**31 - 1))
