"""The belief about each item's class, whose likeliest is the SVM's reference label."""

from typing import Any

import numpy as np

from .._core import VoteMatrix, fit_core, most_likely
from .._core._vote_matrix import majority_belief
from ._kernels import KernelOnRows
from ._ridge import TunedRidge


def reference_belief(
    method: str, matrix: VoteMatrix, kernel: KernelOnRows, fit_intercept: bool, verbose: bool | int
) -> tuple[np.ndarray, dict[str, Any]]:
    """The belief, of shape (n_items, n_classes), and the fields of `Result` that say what it is worth."""
    weight = matrix.weight * matrix.informed[:, 0]
    if method == "dawid_skene":
        return fit_core(matrix, is_cautious=False, verbose=verbose).belief[:, 0], {"is_posterior": False}
    # On one label per item, this is to be the plain SVM.
    if method == "majority" or matrix.n_votes[weight > 0].max() < 2:
        return majority_belief(matrix)[:, 0], {"is_posterior": False}
    # Votes alone follow the annotators whom they trust, who then escape their penalty. The features are a
    # second witness.
    labels = most_likely(fit_core(matrix).belief[:, 0])
    ridge = TunedRidge(kernel, labels, weight, np.ones(matrix.n_answers), fit_intercept)
    fit = fit_core(matrix, [ridge.held_out_decisions()[:, None]])
    fit.warn_of_gold(stacklevel=4)
    return fit.belief[:, 0], {"has_features": True, **fit.facts}
