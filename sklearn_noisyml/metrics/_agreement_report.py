"""The agreement statistics side by side, with confidence intervals."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._random import RandomState, make_rng
from .._sklearn import validate_params
from .._target import as_votes
from ..votes import Votes
from ._agreement import can_agree
from ._audit import CONFIDENCE_LEVEL, AuditedScore
from ._disagreement import Disagreement, Statistic

_STATISTICS = ["agreement", "krippendorff_alpha", "fleiss_kappa", "gwet_ac"]
_N_RESAMPLES = 2000
_BLOCK = 1 << 21  # how many weights are drawn at once


@validate_params({"random_state": ["random_state"], **CONFIDENCE_LEVEL}, prefer_skip_nested_validation=True)
def agreement_report(
    votes: Votes | ArrayLike, *, confidence_level: float = 0.95, random_state: RandomState = None
) -> pd.DataFrame:
    """Four measures of how well annotators agree, each with a confidence interval.

    - ``agreement`` is how often two votes on the same item agree, with no correction for chance.
    - ``krippendorff_alpha`` is :func:`krippendorff_alpha`.
    - ``fleiss_kappa`` is :func:`fleiss_kappa` for plain classes and tags, and its weighted form otherwise.
    - ``gwet_ac`` is Gwet's AC1 for plain classes and tags, and his weighted AC2 otherwise. Where one class
      is far commoner than the rest, alpha and kappa can be low although the annotators nearly always agree.
      AC1 stays high, so report it beside them. It depends on the number of classes, including those that
      got no vote.

    If ``votes.scale`` is "ordinal" or "interval", near misses earn partial credit: by Gwet's ordinal weights
    on an ordinal scale, and by quadratic weights on an interval scale. Alpha uses Krippendorff's own
    distances. Each tag is treated as a yes-or-no question. Votes may be missing. An item with a single vote
    is left out, except that Gwet's coefficient counts it when it estimates how common each class is.

    Parameters
    ----------
    votes : Votes or array-like of shape (n_items, n_annotators)
        The votes, with None or NaN for a missing one. The values of a plain table are taken as unordered
        classes; for ratings, pass ``Votes(table, scale="ordinal")``.
    confidence_level : float, default=0.95
        The confidence level of the intervals.
    random_state : int, RandomState instance or None, default=None
        Seeds the bootstrap, which affects only ``low`` and ``high``.

    Returns
    -------
    DataFrame of shape (4, 3)
        The columns ``estimate``, ``low`` and ``high``. The intervals come from a Bayesian bootstrap of the
        items, so they show how the figures would vary if the same annotators judged other items. An
        undefined statistic is NaN, with a warning: all four if no item has two votes, and alpha and kappa if
        all votes are the same.

    See Also
    --------
    pairwise_agreement : Who agrees with whom.

    References
    ----------
    Gwet, "Computing inter-rater reliability and its variance in the presence of high agreement", British
    Journal of Mathematical and Statistical Psychology 61, 2008.

    Examples
    --------
    Two annotators agree on 92 of 100 messages, of which few are spam:

    >>> from sklearn_noisyml.metrics import agreement_report
    >>> table = [["fine", "fine"]] * 90 + [["spam", "spam"]] * 2 + [["fine", "spam"]] * 8
    >>> agreement_report(table, random_state=0).round(2)  # doctest: +NORMALIZE_WHITESPACE
                        estimate   low  high
    statistic
    agreement               0.92  0.86  0.96
    krippendorff_alpha      0.29 -0.06  0.59
    fleiss_kappa            0.29 -0.07  0.59
    gwet_ac                 0.91  0.83  0.96
    """
    votes = as_votes(votes)
    disagreement = Disagreement(votes)
    names = _STATISTICS if can_agree(votes) else ["agreement", "gwet_ac"]
    report = pd.DataFrame(np.nan, pd.Index(_STATISTICS, name="statistic"), list(AuditedScore._fields))
    if disagreement.is_paired.any():
        statistics = [getattr(disagreement, name)() for name in names]
        resampled = _bootstrap(statistics, max(disagreement.counts.shape), make_rng(random_state))
        low, high = np.quantile(resampled, [0.5 - confidence_level / 2, 0.5 + confidence_level / 2], axis=1)
        estimate = [statistic.value() for statistic in statistics]
        low = np.minimum(np.maximum(low, -1), estimate)
        report.loc[names] = np.column_stack([estimate, low, np.maximum(high, estimate)])
    return report


def _bootstrap(statistics: list[Statistic], size: int, rng: np.random.Generator) -> np.ndarray:
    """Each statistic under random weights of the items, of shape (n_statistics, n_resamples).

    Half an item whose two votes agree and half an item whose two votes differ are added, as in Jeffreys'
    interval for a share. Without them, a few items with perfect agreement would give the interval 1 to 1.
    """
    blocks, is_paired = [], statistics[0].counts_as > 0
    n_blocks = min(_N_RESAMPLES * size // _BLOCK + 1, _N_RESAMPLES)
    for block in np.array_split(np.arange(_N_RESAMPLES), n_blocks):
        weights = rng.standard_exponential((len(block), len(is_paired)))
        agreeing, differing = rng.standard_gamma(0.5, (2, len(block)))
        scale = is_paired.sum() / (weights @ is_paired)  # alpha depends on the number of votes
        weights *= scale[:, None]
        values = []
        for within, counts_as, chance, step in statistics:
            added = scale * counts_as[is_paired].mean()
            total = weights @ (counts_as * within) + added * differing * step
            values.append(
                1 - total / (weights @ counts_as + added * (agreeing + differing)) / chance(weights)
            )
        blocks.append(values)
    return np.hstack(blocks)
