"""The score on the true labels, from noisy labels on all items and gold on a random sample."""

import warnings
from collections.abc import Iterable
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc
from scipy.stats import hypergeom
from sklearn.exceptions import UndefinedMetricWarning

from .._sklearn import Interval, StrOptions, validate_params
from .._target import dense_labels, label_matrix, match_ids, match_tags, read_gold, tag_names
from ..votes import Votes
from ..votes._encode import as_classes, listing, more_classes
from ._score_test import normal_quantile, stratified_mean
from ._stratified import YesOrNo, estimate_with_interval

# Each of these is hits / ((1 − ρ) · predicted positives + ρ · true positives), with this ρ.
_RECALL_SHARE = {"precision": 0.0, "recall": 1.0, "f1": 0.5}
_METRICS = {"accuracy"} | {name + average for name in _RECALL_SHARE for average in ("", "_micro", "_macro")}
_FALSE_ALARM = 1e-5  # the chance that a random sample gets the warning
FALSE_SUSPICION = 0.01  # the chance that flawless labels are taken for copies of the gold
_NEEDLESS_CAUTION = 0.2  # the same, where that only widens the interval
_MIN_GOLD_PER_CLASS = 5
CONFIDENCE_LEVEL = {"confidence_level": [Interval(Real, 0, 1, closed="neither")]}


class AuditedScore(NamedTuple):
    """An estimate of a figure on the true labels, and its confidence interval."""

    estimate: float
    low: float
    high: float


@validate_params({"metric": [StrOptions(_METRICS)], **CONFIDENCE_LEVEL}, prefer_skip_nested_validation=True)
def audited_score(
    y_noisy: Any, y_pred: Any, gold: Any, *, metric: str = "accuracy", confidence_level: float = 0.95
) -> AuditedScore:
    """Estimate the score of `y_pred` on the true labels, with a confidence interval.

    The checked labels, or *gold*, show how often the noisy labels are wrong, and the score on all items is
    corrected for that. Nothing is assumed about the errors: good labels narrow the interval, and useless ones
    leave it as wide as the gold alone would. The interval is for the population that the items come from, so
    it does not shrink to a point even when every item has gold.
    ``audited_score(y, y, gold)`` estimates the share of the labels `y` that are right.

    **The gold must be a uniformly random sample, on which the model was not trained.** There is a warning if
    it favours some given or predicted labels, or the items where they differ. Other ways of choosing, such as
    checking the labels that another model doubts, cannot be detected, and bias the result.

    Gold is no evidence for labels that it has shaped. That shows if they match all of it, and agree with the
    other argument more or less often there than elsewhere. If `y_noisy` is such, the gold alone scores
    `y_pred`. If `y_pred` is, the estimate is NaN, with a warning. Where both arguments are the same cleaned
    labels, nothing shows it.

    Parameters
    ----------
    y_noisy : {array-like, sparse matrix, Votes} of shape (n_items,) or (n_items, n_tags)
        The noisy labels: a vector of classes, or a 0/1 matrix of tags with NaN for unknown.
    y_pred : {array-like, sparse matrix} of the same shape
        The predictions.
    gold : array-like of shape (n_items,) or (n_items, n_tags)
        The true label of each checked item, and None or NaN for the others. For tags, pass a set for each
        checked item, or a 0/1 matrix in which the rows of unchecked items are all NaN. A Series may hold
        only the checked items; see :ref:`matching`.
    metric : str, default="accuracy"
        "accuracy", "precision", "recall" or "f1". As in the names of scikit-learn's scorers, the last three
        may end in "_micro" or "_macro". Without an ending they need two classes, and the positive one is
        the one that sorts last, or the higher on an ordinal scale. For tags, accuracy is the share of items
        with all tags right. A macro average needs about five gold items per class or tag, and warns if there
        are fewer. It leaves out any class that appears in none of the labels, predictions and gold.
    confidence_level : float, default=0.95
        The confidence level of the interval.

    Returns
    -------
    named tuple
        ``estimate``, ``low`` and ``high``.

    See Also
    --------
    audited_difference : Whether one model is better than another.
    denoised_f1_score : Needs the noise rates instead of gold.

    References
    ----------
    Angelopoulos, Duchi and Zrnic, "PPI++: Efficient prediction-powered inference", 2023.

    Examples
    --------
    A model that is right on 90% of 3,000 items, test labels of which 10% are wrong, and 300 checks:

    >>> import numpy as np
    >>> from sklearn_noisyml.metrics import audited_score
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.integers(2, size=3000)
    >>> y_pred, y_noisy = truth ^ (rng.random((2, 3000)) < 0.1)
    >>> gold = np.where(rng.permutation(3000) < 300, truth, np.nan)
    >>> print(np.mean(y_pred == y_noisy).round(2), np.round(audited_score(y_noisy, y_pred, gold), 2))
    0.81 [0.89 0.86 0.92]
    """
    y_noisy, y_pred, gold = match_ids(y_noisy=y_noisy, y_pred=y_pred, gold=gold)
    labels = _read(y_noisy, {"y_pred": y_pred}, gold)
    return _audit(labels, metric, confidence_level)


@validate_params({"metric": [StrOptions(_METRICS)], **CONFIDENCE_LEVEL}, prefer_skip_nested_validation=True)
def audited_difference(
    y_noisy: Any,
    pred_a: Any,
    pred_b: Any,
    gold: Any,
    *,
    metric: str = "accuracy",
    confidence_level: float = 0.95,
) -> AuditedScore:
    """Estimate the true score of `pred_a` minus that of `pred_b`, with a confidence interval.

    If the interval lies above 0, A is better than B. The comparison is paired: both models are judged on the
    same items, so it can tell them apart even where their two intervals from :func:`audited_score` overlap.
    It stays valid if the noisy labels favour one model, as a language model may favour its own answers.

    **The gold must be a uniformly random sample, on which neither model was trained.**

    Parameters
    ----------
    y_noisy : {array-like, sparse matrix, Votes} of shape (n_items,) or (n_items, n_tags)
        The noisy labels: a vector of classes, or a 0/1 matrix of tags with NaN for unknown.
    pred_a, pred_b : {array-like, sparse matrix} of the same shape
        The predictions of the two models.
    gold : array-like of shape (n_items,) or (n_items, n_tags)
        The true label of each checked item, and None or NaN for the others. For tags, pass a set for each
        checked item, or a 0/1 matrix in which the rows of unchecked items are all NaN. A Series may hold
        only the checked items; see :ref:`matching`.
    metric : str, default="accuracy"
        Any metric of :func:`audited_score`.
    confidence_level : float, default=0.95
        The confidence level of the interval.

    Returns
    -------
    named tuple
        ``estimate``, ``low`` and ``high``, each between -1 and 1.

    See Also
    --------
    audited_score : The true score of one model.

    Examples
    --------
    A is right on 90% of the items. B repeats the labels, of which 80% are right, so on them it looks perfect:

    >>> import numpy as np
    >>> from sklearn_noisyml.metrics import audited_difference
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.integers(2, size=3000)
    >>> pred_a, y_noisy = truth ^ (rng.random((2, 3000)) < [[0.1], [0.2]])
    >>> gold = np.where(rng.permutation(3000) < 300, truth, np.nan)
    >>> print(np.round(audited_difference(y_noisy, pred_a, y_noisy, gold), 2))
    [0.12 0.06 0.17]
    """
    y_noisy, pred_a, pred_b, gold = match_ids(y_noisy=y_noisy, pred_a=pred_a, pred_b=pred_b, gold=gold)
    labels = _read(y_noisy, {"pred_a": pred_a, "pred_b": pred_b}, gold)
    return _audit(labels, metric, confidence_level)


class _Audit(NamedTuple):
    """Boolean matrices of tags, where `classes` is None, or else columns of positions in the classes."""

    given: np.ndarray
    predictions: dict[str, np.ndarray]  # by the argument's name; the score of a second one is subtracted
    sample: np.ndarray  # positions of rows
    truth: np.ndarray  # of those rows
    classes: Any


def _audit(labels: _Audit, metric: str, confidence_level: float) -> AuditedScore:
    lowest = 1.0 - len(labels.predictions)
    for argument, predicted in labels.predictions.items():
        if _holds_gold(predicted, [labels.given], labels, FALSE_SUSPICION):
            warnings.warn(
                f"{argument} seems to have been made with the gold: it matches all of it, and differs from "
                "y_noisy at another rate there than on the other items. Such gold is no evidence, so the "
                "estimate is NaN. Check another random sample, or fit the model without this one.",
                stacklevel=4,
            )
            return AuditedScore(np.nan, lowest, 1.0)
    if _holds_gold(labels.given, labels.predictions.values(), labels, _NEEDLESS_CAUTION):
        # Labels that the gold has mended say nothing about the others. The gold alone still scores the model.
        labels = labels._replace(given=next(iter(labels.predictions.values())))
    warn_unless_random(_groups(labels), labels.sample, stacklevel=5)

    name, _, average = metric.partition("_")
    if name == "accuracy" or (labels.classes is not None and average == "micro"):  # then they are equal
        return _accuracy(labels, confidence_level)
    entries = _as_entries(labels, metric)
    if average == "macro":
        _warn_of_rare_classes(entries)
    found = estimate_with_interval(
        entries, _RECALL_SHARE[name], confidence_level, is_macro=average == "macro"
    )
    if found is None:
        warnings.warn(
            f"{metric} is undefined, as there are no {'true' if name == 'recall' else 'predicted'} "
            f"positives. The estimate is 0, and the interval is {lowest:g} to 1.",
            UndefinedMetricWarning,
            stacklevel=4,
        )
    return AuditedScore(*(found or (0.0, lowest, 1.0)))


def _holds_gold(answers: np.ndarray, others: Iterable[np.ndarray], labels: _Audit, level: float) -> bool:
    """Whether `answers` match all the gold, and differ from `others` at another rate where there is none."""
    if not np.array_equal(answers[labels.sample], labels.truth):
        return False
    return any(chance_if_random((answers != other).any(axis=1), labels.sample) < level for other in others)


def chance_if_random(is_member: np.ndarray, sample: np.ndarray) -> float:
    """The chance that a random sample holds as few or as many members of a group as this one does."""
    n_drawn = is_member[sample].sum()
    draws = hypergeom(len(is_member), is_member.sum(), len(sample))
    return float(2 * min(draws.cdf(n_drawn), draws.sf(n_drawn - 1)))


def _accuracy(labels: _Audit, confidence_level: float) -> AuditedScore:
    """The mean of what each item adds, in strata by what it would add if its given label were true."""
    first, *others = labels.predictions.values()

    def added(answers: np.ndarray, rows: Any) -> np.ndarray:
        is_right = [(answers == predicted[rows]).all(axis=1).astype(int) for predicted in (first, *others)]
        return is_right[0] - sum(is_right[1:])

    guess, truth = added(labels.given, slice(None)), added(labels.truth, labels.sample)
    strata, bounds = guess, np.array([0, 1])
    if others:  # the last stratum is that of equal predictions, which add 0 whatever the truth
        strata = np.where((first == others[0]).all(axis=1), 3, guess + 1)
        bounds = np.array([[-1, -1, -1, 0], [1, 1, 1, 0]])
    z = normal_quantile(confidence_level)
    return AuditedScore(*stratified_mean(strata, guess, labels.sample, truth, bounds, z))


def _read(y_noisy: Any, predictions: dict[str, Any], gold: Any) -> _Audit:
    scale = y_noisy.scale if isinstance(y_noisy, Votes) else "nominal"
    if scale == "interval":
        raise ValueError(
            "y_noisy holds numbers on an interval scale, but these metrics compare classes or tags. For "
            "ratings, build the votes with scale='ordinal'. For the mean of numbers, use audited_mean."
        )
    given = dense_labels(y_noisy)
    is_tags = given.ndim == 2 and (given.shape[1] > 1 or isinstance(y_noisy, Votes))
    tags = tag_names(y_noisy, *predictions.values()) if is_tags else None
    arrays = {name: dense_labels(match_tags(y, tags, name)) for name, y in predictions.items()}
    if given.ndim not in (1, 2) or not given.size:
        raise ValueError(f"y_noisy must be a vector of classes or a 0/1 matrix, but has shape {given.shape}.")
    for name, predicted in arrays.items():
        if predicted.shape != given.shape and not predicted.size == given.size == len(given):
            raise ValueError(f"y_noisy has shape {given.shape}, but {name} has {predicted.shape}.")
        if pd.isna(predicted).any():
            raise ValueError(f"{name} has missing values. Only gold may leave items out.")
    arrays, classes = {"y_noisy": given, **arrays}, None
    if is_tags:
        tags = np.arange(given.shape[1]) if tags is None else tags
        arrays = {name: label_matrix(y.reshape(given.shape), name=name) == 1 for name, y in arrays.items()}
        truth = read_gold(gold, tags, len(given), is_tags=True)[1]
    else:
        classes, truth = read_gold(gold, _classes(y_noisy, arrays), len(given), is_tags=False, scale=scale)
        arrays = {name: _positions(y, classes) for name, y in arrays.items()}
    sample = sampled_rows(truth >= 0)
    return _Audit(arrays.pop("y_noisy"), arrays, sample, truth[sample], classes)


def _classes(y_noisy: Any, arrays: dict[str, np.ndarray]) -> np.ndarray:
    if pd.isna(arrays["y_noisy"]).any():
        raise ValueError(
            "y_noisy has missing values. Only gold may leave items out. Fill them with any guess, such as "
            "the commonest class: the gold corrects for wrong guesses."
        )
    scale = y_noisy.scale if isinstance(y_noisy, Votes) else "nominal"
    seen = [pd.unique(y.ravel()) for y in arrays.values()]
    try:
        classes = np.unique(as_classes([label for labels in seen for label in labels], scale))
    except ValueError as error:
        raise ValueError(
            "The labels and the predictions must hold classes of one kind, not probabilities, but "
            + "; ".join(f"{name} holds {listing(labels)}" for name, labels in zip(arrays, seen, strict=True))
            + "."
        ) from error
    # Of two classes, the one that is higher on an ordinal scale is the positive.
    return more_classes(y_noisy.classes, classes, scale) if scale == "ordinal" else classes


def _positions(y: np.ndarray, classes: np.ndarray) -> np.ndarray:
    position = {label: index for index, label in enumerate(classes.tolist())}
    codes, seen = pd.factorize(y.ravel())
    return np.array([position[label] for label in seen.tolist()])[codes, None]


def _groups(labels: _Audit) -> dict[str, np.ndarray]:
    """The kinds of item that a sample which is not random is likely to favour."""
    named = {"y_noisy": labels.given, **labels.predictions}
    return {
        f"items where {one} and {other} differ": (named[one] != named[other]).any(axis=1, keepdims=True)
        for one, other in combinations(named, 2)
    } | {f"items with one particular label in {name}": values for name, values in named.items()}


def sampled_rows(is_known: np.ndarray) -> np.ndarray:
    """The positions of the items with gold, from a mask with one column, or one for each tag."""
    is_whole, is_touched = is_known.all(axis=1), is_known.any(axis=1)
    if not is_touched.any():
        raise ValueError(
            "This estimate needs gold, but no item has any. Check the labels of a random sample, say 200 "
            "items, and pass them as gold, with None or NaN for the others."
        )
    if (is_partial := is_touched & ~is_whole).any():
        raise ValueError(
            f"gold knows only some tags of row {listing(np.flatnonzero(is_partial))}. A checked item needs a "
            "value for every tag: write 0 for the absent ones."
        )
    return np.flatnonzero(is_whole)


def warn_unless_random(groups: dict[str, np.ndarray], sample: np.ndarray, stacklevel: int = 4) -> None:
    """Test each group of items for its share of the gold. It is a column of codes, or columns of masks."""
    for group, labels in groups.items():
        if labels.dtype == bool:
            sizes, drawn = labels.sum(axis=0), labels[sample].sum(axis=0)
        else:
            sizes = np.bincount(labels[:, 0])
            drawn = np.bincount(labels[sample, 0], minlength=len(sizes))
        shares = sizes / len(labels)
        tail = np.minimum(bdtr(drawn, len(sample), shares), bdtrc(drawn - 1, len(sample), shares))
        if tail[worst := tail.argmin()] * 2 * len(tail) * len(groups) < _FALSE_ALARM:
            warnings.warn(
                f"The gold does not look like a random sample: {group} make up "
                f"{drawn[worst] / len(sample):.0%} of the checked items, but {shares[worst]:.0%} of all "
                "items. The estimate and interval may be far off. Choose the items to check at random, not "
                "from a list of labels that look wrong.",
                stacklevel=stacklevel,
            )
            return


def _warn_of_rare_classes(entries: YesOrNo) -> None:
    sizes = np.maximum(entries.given.sum(axis=0), entries.predicted.sum(axis=0))
    expected = sizes * len(entries.sample) / len(entries.given)
    if (
        len(entries.sample) < len(entries.given)
        and (is_rare := (sizes > 0) & (expected < _MIN_GOLD_PER_CLASS)).any()
    ):
        warnings.warn(
            f"The gold is too small: {is_rare.sum()} of the {len(sizes)} classes or tags are likely to have "
            f"fewer than {_MIN_GOLD_PER_CLASS} checked items, so the interval of a macro average may miss "
            "the true score more often than it should. Check more items, or take the micro average.",
            stacklevel=5,
        )


def _as_entries(labels: _Audit, metric: str) -> YesOrNo:
    """Turn the labels into the yes-or-no entries that `metric` counts."""
    classes = labels.classes
    if classes is None:
        if "_" not in metric and labels.given.shape[1] > 1:
            raise ValueError(
                f"metric={metric!r} is for two classes. For tags, use '{metric}_micro' or '{metric}_macro'."
            )
        yes = np.array([1])
    elif metric.endswith("_macro"):
        yes = np.arange(len(classes))
    elif len(classes) == 2 or classes.tolist() in ([0], [1]):
        yes = np.array([1 if len(classes) == 2 or classes[0] == 0 else 0])
    else:
        raise ValueError(
            f"metric={metric!r} is for two classes, but the classes are {listing(classes)}. "
            f"Use '{metric}_micro' or '{metric}_macro'."
        )
    given, truth, first, *others = (
        y == yes for y in (labels.given, labels.truth, *labels.predictions.values())
    )
    return YesOrNo(given, first, labels.sample, truth, classes is not None, *others)
