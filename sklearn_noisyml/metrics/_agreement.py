"""How far annotators agree beyond chance."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from .._target import as_votes
from ..votes import Votes
from ._disagreement import Disagreement
from ._pairs import count_pairs


def krippendorff_alpha(votes: Votes | ArrayLike) -> float:
    """Krippendorff's alpha: 1 minus the disagreement within items over the disagreement by chance.

    It follows ``votes.scale``: on an ordinal or interval scale, near misses count for less. Any number of
    votes may be missing, and items with fewer than two are left out. For tags, the observed
    and the chance disagreement are each computed for every tag, and then summed.

    Parameters
    ----------
    votes : Votes or array-like of shape (n_items, n_annotators)
        The votes, with None or NaN for a missing one. The values of a plain table are taken as unordered
        classes; for ratings, pass ``Votes(table, scale="ordinal")``.

    Returns
    -------
    float
        1 is perfect agreement and 0 is chance. NaN, with a warning, if no item has two votes or all votes
        are the same.

    See Also
    --------
    agreement_report : This and other statistics, with confidence intervals.
    pairwise_agreement : Who agrees with whom.

    References
    ----------
    Krippendorff, *Content Analysis: An Introduction to Its Methodology*, 2nd edition, 2004.

    Examples
    --------
    >>> from sklearn_noisyml import Votes
    >>> from sklearn_noisyml.metrics import krippendorff_alpha
    >>> stars = [[1, 2, None], [3, 3, 3], [5, 4, 5], [None, 2, 2]]
    >>> round(krippendorff_alpha(stars), 2), round(krippendorff_alpha(Votes(stars, scale="ordinal")), 2)
    (0.53, 0.93)
    """
    votes = as_votes(votes)
    return Disagreement(votes).krippendorff_alpha().value() if can_agree(votes) else np.nan


def fleiss_kappa(votes: Votes | ArrayLike) -> float:
    """Fleiss's kappa: the agreement of two votes on one item, rescaled so that chance is 0.

    Items may have different numbers of votes. Each item with at least two counts once, both in the
    agreement and in the shares of the classes. The order of ordinal classes is ignored. For tags, the
    observed and the chance disagreement are summed over the tags.

    Parameters
    ----------
    votes : Votes or array-like of shape (n_items, n_annotators)
        The votes, not a table of counts.

    Returns
    -------
    float
        1 is perfect agreement. NaN, with a warning, if no item has two votes or all votes are the same.

    See Also
    --------
    agreement_report : This and other statistics, with confidence intervals.
    krippendorff_alpha : Also for ordered classes and numbers.

    References
    ----------
    Fleiss, "Measuring nominal scale agreement among many raters", Psychological Bulletin 76, 1971.

    Examples
    --------
    >>> from sklearn_noisyml.metrics import fleiss_kappa
    >>> round(fleiss_kappa([["cat", "cat", "cat"], ["dog", "dog", "cat"], ["dog", "dog", "dog"]]), 2)
    0.55
    """
    votes = categorical_votes(votes, "fleiss_kappa")
    return Disagreement(votes, is_weighted=False).fleiss_kappa().value() if can_agree(votes) else np.nan


def pairwise_agreement(votes: Votes | ArrayLike) -> pd.DataFrame:
    """The agreement and Cohen's kappa of each pair of annotators, on the items that both have judged.

    The order of ordinal classes is ignored. For tags, ``agreement`` is the share of equal decisions about
    single tags, and ``kappa`` computes the chance agreement for each tag separately.

    Parameters
    ----------
    votes : Votes or array-like of shape (n_items, n_annotators)
        The votes.

    Returns
    -------
    DataFrame of shape (n_pairs, 5)
        One row per pair who share items, in the order of ``votes.annotators``, with the columns ``first``,
        ``second``, ``n_items``, ``agreement`` and ``kappa``. Kappa is NaN for a pair who both gave one and
        the same answer throughout, and says little where ``n_items`` is small. If no pair has a kappa,
        there is a warning.

    See Also
    --------
    krippendorff_alpha : One figure for all annotators.

    References
    ----------
    Cohen, "A coefficient of agreement for nominal scales", Educational and Psychological Measurement 20,
    1960.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_noisyml.metrics import pairwise_agreement
    >>> pairwise_agreement(pd.DataFrame({"ann": [0, 0, 1, 1], "bo": [0, 1, 1, 1], "cy": [None, 0, 1, None]}))
      first second  n_items  agreement  kappa
    0   ann     bo        4       0.75    0.5
    1   ann     cy        2       1.00    1.0
    2    bo     cy        2       0.50    0.0
    """
    votes = categorical_votes(votes, "pairwise_agreement")
    is_defined = can_agree(votes)
    (item, annotator, answer), observed, expected = votes.codes, np.zeros(1), np.zeros(1)
    for label in answer.T:  # the class, or each tag
        first, second, n_items, agreed, by_chance = count_pairs(item, annotator, label)
        observed, expected = observed + (n_items - agreed), expected + (n_items - by_chance)
    if is_defined and not expected.any():
        _warn("each pair of annotators gave one and the same answer throughout")
    return pd.DataFrame(
        {
            "first": votes.annotators[first],
            "second": votes.annotators[second],
            "n_items": n_items,
            "agreement": 1 - observed / (n_items * answer.shape[1]),
            "kappa": 1 - observed / np.where(expected > 0, expected, np.nan),
        }
    )


def categorical_votes(votes: Any, name: str, instead: str = "krippendorff_alpha") -> Votes:
    votes = as_votes(votes)
    if votes.scale == "interval":
        raise ValueError(
            f"{name} counts equal answers, but these votes are numbers on an interval scale. "
            f"Use {instead}, which weighs their distances."
        )
    return votes


def _warn(reason: str, stacklevel: int = 3) -> None:
    warnings.warn(f"Agreement beyond chance is undefined: {reason}.", UndefinedMetricWarning, stacklevel)


def can_agree(votes: Votes) -> bool:
    """Whether there are votes to compare that could differ. If not, warn why."""
    item, annotator, answer = votes.codes
    compared = answer[np.bincount(item)[item] > 1]
    if annotator.min() == annotator.max():
        reason = "all votes come from a single annotator"
    elif not len(compared):
        reason = "the annotators do not overlap, as no item has two votes"
    elif (compared == compared[0]).all():
        reason = "the votes are unanimous for one answer, so chance would agree as well"
    else:
        return True
    _warn(reason, stacklevel=4)
    return False
