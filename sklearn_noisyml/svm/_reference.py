"""The belief about each item's class, whose likeliest is the SVM's reference label."""

from typing import Any

import numpy as np

from ..aggregation._ballots import Ballots, most_likely, vote_shares
from ..aggregation._em import dawid_skene
from ..aggregation._model import fit_consensus
from ._kernels import KernelOnRows
from ._ridge import TunedRidge


def reference_belief(
    method: str, ballots: Ballots, kernel: KernelOnRows, fit_intercept: bool, verbose: bool | int
) -> tuple[np.ndarray, dict[str, Any]]:
    """The belief, of shape (n_items, n_classes), and the fields of `Result` that say what it is worth."""
    weight = ballots.informed_weight[:, 0]
    if method == "dawid_skene":
        return dawid_skene(ballots, verbose=verbose)[0][:, 0], {"is_posterior": False}
    # On one label per item, this is to be the plain SVM.
    if method == "majority" or ballots.n_votes[weight > 0].max() < 2:
        return vote_shares(ballots)[:, 0], {"is_posterior": False}
    # Votes alone follow the annotators whom they trust, who then escape their penalty. The features are a
    # second witness.
    labels = most_likely(fit_consensus(ballots).belief[:, 0])
    ridge = TunedRidge(kernel, labels, weight, np.ones(ballots.n_answers), fit_intercept)
    fit = fit_consensus(ballots, scores=[ridge.held_out_decisions()[:, None]])
    fit.warn_of_gold()
    return fit.belief[:, 0], {"has_features": True, "dependence": fit.model.dependence}
