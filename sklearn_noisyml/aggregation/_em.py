"""The model of Dawid and Skene (1979), fitted by EM."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._progress import progress
from ._ballots import (
    Ballots,
    class_shares,
    count_marks,
    impose_gold,
    normalize,
    softmax,
    vote_shares,
)
from ._confusions import Confusions, shrink_confusions
from ._rules import find_rules, mark_chances, no_rules
from ._shares import IdentifiedShares, checked_share, trust_in_shares
from ._start import gold_contradicts_everybody, starting_belief, without_gold

MAX_ITER = 1000
TOL = 1e-4


def dawid_skene(
    ballots: Ballots,
    *,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    verbose: bool | int = False,
    warn: bool = True,
    as_format_1: bool = False,
) -> tuple[np.ndarray, Confusions, int]:
    """Returns the belief, the confusion matrices and the number of iterations.

    `as_format_1` fits as the first release did, for the reports of the models that it stored.
    """
    gold, rules = ballots.gold, no_rules(ballots)
    if as_format_1:
        belief = vote_shares(ballots)
    else:
        ballots = without_gold(ballots) if gold_contradicts_everybody(ballots) else ballots
        belief, rules = starting_belief(ballots), find_rules(ballots)
    evidence = ballots.checked * ballots.weight[:, None]
    trust = trust_in_shares(ballots, checked_share(ballots))
    threshold = tol * (ballots.n_votes @ evidence).sum()
    counts, voted = count_marks(ballots, belief, evidence), class_shares(ballots, belief)
    identified = IdentifiedShares(ballots, rules)
    for n_iter in progress(range(1, max_iter + 1), verbose=verbose, description="Dawid-Skene"):
        confusions = shrink_confusions(ballots, counts, leans=not as_format_1)
        believed = class_shares(ballots, belief)
        shares = believed if as_format_1 else identified.of(belief)
        rules = rules.given(ballots, believed)
        if as_format_1 and len(shares) == 1:
            shares = normalize(shares**0.7 * voted**0.3)
        logits = ballots.matrix @ np.log(mark_chances(ballots.marks, confusions, rules))
        logits = logits.reshape(ballots.shape)
        logits += trust * np.log(shares)
        belief = impose_gold(softmax(logits), ballots.gold)
        previous, counts = counts, count_marks(ballots, belief, evidence)
        if np.abs(counts - previous).sum() <= threshold:
            return impose_gold(belief, gold), confusions, n_iter
    if warn:
        warnings.warn(
            f"Dawid-Skene did not converge in {max_iter} iterations. Raise max_iter or tol of DawidSkene.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return impose_gold(belief, gold), confusions, max_iter
