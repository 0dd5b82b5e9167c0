"""How many labels are wrong."""

import warnings
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import binomtest

from .._result import RatingResult, Result
from .._sklearn import Interval, validate_params
from .._target import match_ids
from ..aggregation._confusions import with_cautious_belief
from ..meta._final_model import final_result
from ..metrics._audit import FALSE_SUSPICION, AuditedScore, chance_if_random, warn_unless_random

_SHAPED = (
    "The labels seem to have been mended with this gold: they match all of it, and the model judges the "
    "other items differently. Such gold is no evidence, so there is no upper limit. Pass the labels as they "
    "were before, or check a new random sample and mark it in sample."
)


@validate_params(
    {"sample": ["array-like", None], "confidence_level": [Interval(Real, 0, 1, closed="neither")]},
    prefer_skip_nested_validation=True,
)
def share_wrong(fitted: Any, *, sample: Any = None, confidence_level: float = 0.95) -> AuditedScore:
    """Estimate the share of items whose given label is wrong.

    An item with tags counts as wrong if any tag is. For votes, the given label is the majority's. A
    number counts as wrong if the checked one differs from it, by however little. Items without a label, or of
    weight 0, are left out.

    **Without a random sample of gold, read the result as "at least** ``low``\\ **".** An error that the model
    has learnt looks like the truth, so the true share is often several times the estimate, and nothing bounds
    it from above. With such a sample, the three figures come from the sample and do not depend on the model
    being right.

    Gold that has been used to mend the labels is no such sample. Where the model can tell, by how differently
    the checked labels fit their items, there is a warning and no upper limit. A
    :class:`~sklearn_noisyml.Project` keeps track of this for certain.

    Parameters
    ----------
    fitted : estimator
        A fitted :class:`~sklearn_noisyml.DenoisedClassifierCV`, :class:`~sklearn_noisyml.LabelDenoiser`,
        :class:`~sklearn_noisyml.DenoisedRegressorCV` or crowd model, or a pipeline or search that ends in
        one.
    sample : array-like of bool of shape (n_items,), default=None
        True for the items that were drawn uniformly at random and then checked. By default all the gold
        counts as random, with a warning if it does not look so. If all of it came from reports or
        suggestions, pass False for every item.
    confidence_level : float, default=0.95
        The confidence level of the interval.

    Returns
    -------
    named tuple
        ``estimate``, ``low`` and ``high``. Without a random sample, ``estimate`` is the model's own, ``low``
        counts the errors that gold has found and those that the model is sure of, and ``high`` is NaN.

    See Also
    --------
    label_error_report : Which labels are wrong.
    sklearn_noisyml.metrics.audited_score : The same interval for a classifier's score.

    Examples
    --------
    A fifth of these simulated labels are wrong:

    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_noisyml import DenoisedClassifierCV, NoisyLabelTransformer
    >>> from sklearn_noisyml.inspection import share_wrong
    >>> X, truth = make_blobs(2000, centers=[(-2, 0), (2, 0)], random_state=0)
    >>> y = NoisyLabelTransformer(0.2, random_state=0).fit_transform(truth)
    >>> model = DenoisedClassifierCV(LogisticRegression(), random_state=0)
    >>> print(np.round(share_wrong(model.fit(X, y)), 2))
    [0.19 0.12  nan]
    >>> gold = np.where(np.arange(2000) < 200, truth, np.nan)
    >>> print(np.round(share_wrong(model.fit(X, y, gold=gold)), 2))
    [0.18 0.14 0.24]
    """
    result = final_result(fitted)
    if isinstance(result, RatingResult):
        raise ValueError(
            "Numbers on an interval scale are not right or wrong, but more or less off. See label_std_, or "
            "label_error_report."
        )
    given = result.given_answers(np.arange(len(result.items)))
    is_labelled = (given >= 0).any(axis=1) & result.counted
    if not is_labelled.any():
        raise ValueError("The fit had only gold and no given label, so there is no share of wrong ones.")
    is_checked = np.asarray(((result.gold >= 0) | (given < 0)).all(axis=1))
    _, sample = match_ids(fitted=pd.Series(is_checked, index=result.items), sample=sample)
    in_sample = _read_sample(sample, is_checked, is_labelled)[is_labelled]
    doubt, margin = (values[is_labelled] for values in _doubts_and_margins(result))
    if in_sample.any() and not is_checked[is_labelled].all():
        rows = np.flatnonzero(in_sample)
        if not doubt[rows].any() and _is_judged_differently(result, is_labelled, rows):
            warnings.warn(_SHAPED, stacklevel=3)
            in_sample[:] = False
        else:
            warn_unless_random(_groups(result, given, is_labelled), rows)
    return _share_from_checks(doubt, margin, is_checked[is_labelled], in_sample, confidence_level)


def _doubts_and_margins(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """For each item, the chance that its label is wrong, and by how much another answer is likelier."""
    result = replace(with_cautious_belief(result), given=result.given_answers(np.arange(len(result.items))))
    margin = np.nan_to_num(result.belief.max(axis=-1) - 1 + result.doubt).round(10).max(axis=1)
    return 1 - np.prod(1 - np.nan_to_num(result.doubt), axis=1), margin


def _share_from_checks(
    doubt: np.ndarray,
    margin: np.ndarray,
    is_checked: np.ndarray,
    in_sample: np.ndarray,
    confidence_level: float,
) -> AuditedScore:
    """The share of wrong labels, from one entry per labelled item. A checked item's `doubt` is 0 or 1."""
    if is_checked.all():
        return AuditedScore(*[float(doubt.mean())] * 3)
    n_found = doubt[is_checked].sum()
    if not in_sample.any():
        n_sure = errors_beyond_doubt(margin[~is_checked], confidence_level)
        return AuditedScore(float(doubt.mean()), float((n_found + n_sure) / len(doubt)), np.nan)
    is_wrong = doubt[in_sample] > 0.5
    limits = binomtest(int(is_wrong.sum()), len(is_wrong)).proportion_ci(confidence_level, "wilson")
    figures = np.array([is_wrong.mean(), *limits])
    # The checks outside the sample leave no estimate, but they do rule out some shares.
    possible = np.array([n_found, n_found + np.count_nonzero(~is_checked)]) / len(doubt)
    return AuditedScore(*figures.clip(*possible).tolist())


def _read_sample(sample: Any, is_checked: np.ndarray, is_labelled: np.ndarray) -> np.ndarray:
    if sample is None:
        return is_checked
    sample = np.asarray(sample)
    if sample.shape != is_checked.shape or not np.isin(sample, [0, 1]).all():
        raise ValueError(
            f"sample must hold True or False for each of the {len(is_checked):,} items, but has shape "
            f"{sample.shape} and type {sample.dtype}. For a list of positions, pass "
            "np.isin(np.arange(n_items), positions)."
        )
    if (is_open := sample.astype(bool) & is_labelled & ~is_checked).any():
        raise ValueError(
            f"sample marks row {is_open.argmax()}, which had no gold in the fit, or not for all its tags. "
            "Check every item of the sample, and fit again with that gold."
        )
    return sample.astype(bool)


def errors_beyond_doubt(margin: np.ndarray, confidence_level: float) -> float:
    """How many labels the model expects to put right, less what chance could explain.

    A few changed labels prove nothing, as every classifier is sure and wrong now and then.
    """
    return max(margin.sum() - ndtri(0.5 + confidence_level / 2) * np.sqrt(np.count_nonzero(margin)), 0)


def _is_judged_differently(result: Result, kept: np.ndarray, sample: np.ndarray) -> bool:
    """Whether the sample has too few of the most doubtful labels, or too many.

    It has too few if only its own errors were mended, and too many if a model has overwritten the others.
    """
    if result.suspicion is None:
        return False
    suspicion = result.suspicion[kept]
    bars = np.quantile(suspicion, [0.8, 0.93, 0.98])
    return min(chance_if_random(suspicion > bar, sample) for bar in bars) < FALSE_SUSPICION / len(bars)


def _groups(result: Result, given: np.ndarray, kept: np.ndarray) -> dict[str, np.ndarray]:
    """The kinds of item that a sample which is not random is likely to favour."""
    groups = {"items with one of the given labels": given[kept] == 1 if result.is_tags else given[kept]}
    if result.suspicion is not None:
        suspicion = result.suspicion[kept, None]
        groups["the items that the model doubted most"] = suspicion > np.quantile(suspicion, 0.75)
    return groups
