"""The true mean, from noisy numbers on all items and gold on a random sample."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.exceptions import UndefinedMetricWarning

from .._sklearn import validate_params
from .._target import gold_entries, match_ids, refuse_minus_one_as_unchecked
from .._tensors import from_tensor
from ..votes import Votes
from ..votes._encode import listing
from ._audit import CONFIDENCE_LEVEL, AuditedScore, sampled_rows, warn_unless_random
from ._score_test import margins, normal_quantile

_GOLD_PER_SLOPE = 10  # the customary least number of rows for each coefficient of a regression


@validate_params(CONFIDENCE_LEVEL, prefer_skip_nested_validation=True)
def audited_mean(y_noisy: Any, gold: Any, *, confidence_level: float = 0.95) -> AuditedScore:
    """Estimate the true mean of numbers or ratings, with a confidence interval.

    The checked values, or *gold*, are regressed on the noisy ones, and the fitted values are averaged over
    all items. The noisy values may be biased, in another unit, or full of typos: good ones narrow the
    interval, and useless ones leave it about as wide as the gold alone would.

    **The gold must be a uniformly random sample of the items.** There is a warning if it favours high or low
    values. With fewer than ten checked values, the estimate is their plain mean. With only one, which says
    nothing about the spread, the interval is the range of all the values.

    Parameters
    ----------
    y_noisy : {array-like, Votes} of shape (n_items,)
        A number for each item, with None or NaN where there is none. Of :class:`~sklearn_noisyml.Votes`,
        each item's mean is taken. Items without a number still count, so draw the sample from them too.
    gold : array-like of shape (n_items,)
        The true values, None or NaN where unchecked. A Series may hold only the checked items; see
        :ref:`matching`.
    confidence_level : float, default=0.95
        The confidence level of the interval. Like any interval for a mean, it misses more often than it
        should if much of the mean comes from a few extreme true values, which the sample is likely to lack.

    Returns
    -------
    named tuple
        ``estimate``, ``low`` and ``high``. The interval is for the population that the items come from, so
        it does not shrink to a point even when every item has gold.

    See Also
    --------
    audited_shares : The true share of each class.

    References
    ----------
    Angelopoulos, Duchi and Zrnic, "PPI++: Efficient prediction-powered inference", 2023.

    Examples
    --------
    The true ratings have a mean of 3, and a simulated judge often gives one star too many:

    >>> import numpy as np
    >>> from sklearn_noisyml.metrics import audited_mean
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.integers(1, 6, size=3000)
    >>> judged = np.minimum(truth + rng.integers(2, size=3000), 5)
    >>> gold = np.where(rng.permutation(3000) < 100, truth, np.nan)
    >>> print(judged.mean().round(2), np.round(audited_mean(judged, gold), 2))
    3.43 [3.03 2.91 3.14]
    """
    y_noisy, gold = match_ids(y_noisy=y_noisy, gold=gold)
    given = _read_given(y_noisy)
    truth = np.full(len(given), np.nan) if gold is None else _read_numbers(gold, "gold", len(given))
    refuse_minus_one_as_unchecked(truth, given)
    sample = sampled_rows(~np.isnan(truth)[:, None])
    rank = pd.Series(given).rank(pct=True).to_numpy()
    groups = {"the lowest quarter of y_noisy": rank <= 0.25, "the highest quarter of y_noisy": rank > 0.75}
    warn_unless_random({f"items in {name}": mask[:, None] for name, mask in groups.items()}, sample)

    lowest, highest = np.nanmin([given, truth]), np.nanmax([given, truth])
    if lowest == highest:
        warnings.warn(
            f"Every value in y_noisy and gold is {lowest:g}, so nothing shows how far off an unchecked one "
            "could be, and the interval has no width. For yes-or-no answers, use audited_shares.",
            UndefinedMetricWarning,
            stacklevel=3,
        )
    if len(sample) == 1 or lowest == highest:
        return AuditedScore(float(truth[sample[0]]), float(lowest), float(highest))
    # A typical error is taken to be as large as that from swapping two items' values.
    unit = _swap_size(truth[sample]) or _swap_size(np.append(given[~np.isnan(given)], truth[sample]))
    centre = truth[sample].mean()
    design = _design(given, rank, sample)
    figures = centre + unit * _regress(design, sample, (truth[sample] - centre) / unit, confidence_level)
    return AuditedScore(*np.clip(figures, lowest, highest).tolist())


def _design(given: np.ndarray, rank: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """A constant, the value, its rank and whether it is missing, as far as the sample can fit their slopes.

    The rank keeps its meaning where typos have made some values huge. Each column is clipped to its range in
    the sample, since the gold says nothing about values beyond that.
    """
    columns = pd.DataFrame({"value": given, "rank": rank, "is_missing": np.isnan(given).astype(float)})
    drawn = columns.iloc[sample]
    varied = columns.columns[drawn.max() > drawn.min()][: len(sample) // _GOLD_PER_SLOPE]
    values, drawn = columns[varied].to_numpy(), drawn[varied].to_numpy()
    values = np.clip(values, np.nanmin(drawn, axis=0), np.nanmax(drawn, axis=0))
    scaled = (values - np.nanmean(drawn, axis=0)) / np.nanstd(drawn, axis=0)
    return np.column_stack([np.ones(len(given)), np.nan_to_num(scaled)])


def _regress(
    design: np.ndarray, sample: np.ndarray, truth: np.ndarray, confidence_level: float
) -> np.ndarray:
    """The mean of the fitted values, and its limits. `truth` is centred, and in units of a typical error."""
    n, inverse = len(sample), np.linalg.pinv(design[sample], 1e-8)
    fitted, leverage = design @ (inverse @ truth), np.einsum("ij,ji->i", design[sample], inverse)
    # What each checked item adds to the error of the estimate, as in the sandwich variance HC2.
    weight = n * design.mean(axis=0) @ inverse
    residuals = weight * (truth - fitted[sample]) / np.sqrt(np.maximum(1 - leverage, 1e-8))
    # With this factor, symmetric residuals give Student's interval.
    z, t = normal_quantile(confidence_level), stdtrit(n - leverage.sum(), 0.5 + confidence_level / 2)
    residuals = (residuals - residuals.mean()) * t / z * np.sqrt(1 + z**2 / n)
    # Good labels have few errors, whose variance a sample tends to understate. So one more is counted, as far
    # as the estimate leans on the labels. An unseen error may also reach the most extreme checked value.
    explained = fitted[sample].var() / (truth.var() or 1)
    variance = fitted.var() / len(fitted) + explained / n**2
    reach = np.minimum([truth.min()], -1), np.maximum([truth.max()], 1)
    below, above = margins(np.zeros(n, dtype=np.intp), residuals, np.ones(1), reach, variance, z)
    return fitted.mean() + np.array([0, -below, above])


def _swap_size(values: np.ndarray) -> float:
    """E[d²] / E[|d|] for the difference d of two of the values. For any mix of 0 and 1 it is 1."""
    n, gaps = len(values), np.diff(np.sort(values))
    below = np.arange(1, n) / n
    return float(values.var() / (gaps @ (below * (1 - below)))) if gaps.any() else 0.0


def _read_given(y_noisy: Any) -> np.ndarray:
    if not isinstance(y_noisy, Votes):
        return _read_numbers(y_noisy, "y_noisy", len(y_noisy))
    if y_noisy.ndim == 2 or y_noisy.classes.dtype == object:
        raise ValueError(
            f"A mean needs numbers, but the votes are for {listing(y_noisy.classes)}. For the share of each "
            "class or tag, use audited_shares."
        )
    item, _, answer = y_noisy.codes
    means = pd.Series(y_noisy.classes[answer[:, 0]], dtype=float).groupby(item).mean()
    return means.reindex(range(len(y_noisy))).to_numpy()


def _read_numbers(values: Any, name: str, n_items: int) -> np.ndarray:
    """One float for each item, which is NaN where the entry is missing or blank."""
    entries, known = gold_entries(from_tensor(values), n_items)
    if entries.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} must hold one number for each item, but has shape {entries.shape}. For noisy values "
            "with one column per annotator, pass Votes(y_noisy, scale='interval')."
        )
    numbers = np.full(n_items, np.nan)
    numbers[known.ravel()] = pd.to_numeric(entries[known], errors="coerce")
    if (is_bad := known.ravel() & ~np.isfinite(numbers)).any():
        raise ValueError(
            f"{name} holds {listing(entries.ravel()[is_bad][:1])} at row {is_bad.argmax()}, but a mean needs "
            "finite numbers. Correct the entry or leave it empty. For classes, use audited_shares."
        )
    return numbers
