"""The score on the true labels, from noisy labels on all items and gold on a random sample."""

import warnings
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc
from sklearn.exceptions import UndefinedMetricWarning

from .._sklearn import Interval, StrOptions, validate_params
from .._targets import check_same_order, dense_labels, label_matrix, read_gold
from ..votes import Votes
from ..votes._encode import as_classes, listing, more_classes
from ._columns import tag_names
from ._stratified import Entries, estimate_with_interval

# Each of these is hits / ((1 − ρ) · predicted positives + ρ · true positives), with this ρ.
_RECALL_SHARE = {"precision": 0.0, "recall": 1.0, "f1": 0.5}
_METRICS = {"accuracy"} | {name + average for name in _RECALL_SHARE for average in ("", "_micro", "_macro")}
_FALSE_ALARM = 1e-5  # the chance that a random sample gets the warning
_MIN_GOLD_PER_CLASS = 5


class AuditedScore(NamedTuple):
    """A score on the true labels, and its confidence interval."""

    estimate: float
    low: float
    high: float


@validate_params(
    {"metric": [StrOptions(_METRICS)], "confidence_level": [Interval(Real, 0, 1, closed="neither")]},
    prefer_skip_nested_validation=True,
)
def audited_score(
    y_noisy: Any, y_pred: Any, gold: Any, *, metric: str = "accuracy", confidence_level: float = 0.95
) -> AuditedScore:
    """Estimate the score of `y_pred` on the true labels, with a confidence interval.

    The gold measures how the noisy labels err, and the noisy labels carry that to all items. Nothing is
    assumed about the errors: good labels narrow the interval, and useless ones leave it as wide as the gold
    alone would. It is an interval for new items like these, so it keeps a width when all have gold.
    ``audited_score(y, y, gold)`` is the share of right labels.

    **The gold must be a uniformly random sample, on which the model was not trained.** There is a warning if
    it favours some given or predicted labels, or the items where they differ. Other selections, such as
    the suspects of another model, cannot be seen, and bias the result.

    Parameters
    ----------
    y_noisy : {array-like, sparse matrix, Votes} of shape (n_items,) or (n_items, n_tags)
        A vector of classes, or a 0/1 matrix with NaN for unknown.
    y_pred : {array-like, sparse matrix} of the same shape
        The predictions.
    gold : array-like of shape (n_items,) or (n_items, n_tags)
        The true labels, None or NaN where unchecked. For tags, whole rows of a 0/1 matrix, or one set per
        item.
    metric : str, default="accuracy"
        As scikit-learn's scorers are named: "accuracy", or "precision", "recall" or "f1", each alone or with
        "_micro" or "_macro". Alone they need two classes, of which the greater, or the higher on an ordinal
        scale, is the positive. For tags, accuracy is the share of items with all tags right. A macro average
        needs about five gold items per class or tag, and warns if there are fewer. It cannot count a class
        that none of the three shows.
    confidence_level : float, default=0.95
        The share of samples whose interval is to hold the true score.

    Returns
    -------
    named tuple
        ``estimate``, ``low`` and ``high``.

    See Also
    --------
    denoised_f1_score : Needs no gold, but the noise rates.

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
    check_same_order(y_noisy=y_noisy, y_pred=y_pred, gold=gold)
    given, predicted, truth, classes = _read(y_noisy, y_pred, gold)
    sample = _sampled_rows(truth)
    groups = {
        "items where y_noisy and y_pred differ": (given != predicted).any(axis=1, keepdims=True),
        "items with one of the labels in y_noisy": given,
        "items with one of the labels in y_pred": predicted,
    }
    warn_unless_random(groups, sample)
    name, _, average = metric.partition("_")
    if name == "accuracy" or (classes is not None and average == "micro"):  # for classes they are equal
        name, entries = "precision", _claims_to_be_right(given, predicted, sample, truth[sample])
    else:
        entries = _as_entries(given, predicted, sample, truth[sample], classes, metric)
    if average == "macro":
        _warn_of_rare_classes(entries)
    found = estimate_with_interval(
        entries, _RECALL_SHARE[name], confidence_level, is_macro=average == "macro"
    )
    if found is None:
        warnings.warn(
            f"{metric} is undefined, as there are no {'true' if name == 'recall' else 'predicted'} "
            "positives. The estimate is 0, and the interval is 0 to 1.",
            UndefinedMetricWarning,
            stacklevel=3,
        )
    return AuditedScore(*(found or (0.0, 0.0, 1.0)))


def _read(y_noisy: Any, y_pred: Any, gold: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, Any]:
    """The three as matrices of tags, with None for the classes, or as columns of positions in the classes."""
    if (scale := y_noisy.scale if isinstance(y_noisy, Votes) else "nominal") == "interval":
        raise ValueError("An audit scores classes or tags, not numbers. For ratings, use scale='ordinal'.")
    given, predicted = dense_labels(y_noisy), dense_labels(y_pred)
    if given.ndim not in (1, 2) or not given.size:
        raise ValueError(f"y_noisy must be a vector of classes or a 0/1 matrix, but has shape {given.shape}.")
    if predicted.shape != given.shape and not predicted.size == given.size == len(given):
        raise ValueError(f"y_noisy has shape {given.shape}, but y_pred has {predicted.shape}.")
    if pd.isna(predicted).any():
        raise ValueError("y_pred has missing values. Only gold may leave items out.")
    if given.ndim == 2 and (given.shape[1] > 1 or isinstance(y_noisy, Votes)):
        tags = np.array(tag_names(y_noisy, y_pred) or range(given.shape[1]))
        given, predicted = label_matrix(given, name="y_noisy"), label_matrix(predicted, name="y_pred")
        return given == 1, predicted == 1, read_gold(gold, tags, len(given), is_tags=True)[1], None
    if pd.isna(given).any():
        raise ValueError("y_noisy has missing values. Only gold may leave items out: drop those items.")
    codes, seen = zip(*(pd.factorize(y.ravel()) for y in (given, predicted)), strict=True)
    try:
        classes = np.unique(as_classes([*seen[0], *seen[1]], scale))
    except ValueError as error:
        raise ValueError(
            f"y_noisy and y_pred must hold classes of one kind, not probabilities, but hold "
            f"{listing(seen[0])} and {listing(seen[1])}."
        ) from error
    if scale == "ordinal":  # of two classes, the one that is higher on the scale is the positive
        classes = more_classes(y_noisy.classes, classes, scale)
    classes, truth = read_gold(gold, classes, len(given), is_tags=False, scale=scale)
    position = {label: index for index, label in enumerate(classes.tolist())}
    given, predicted = (
        np.array([position[label] for label in labels.tolist()])[code, None]
        for code, labels in zip(codes, seen, strict=True)
    )
    return given, predicted, truth, classes


def _sampled_rows(truth: np.ndarray) -> np.ndarray:
    is_whole, is_touched = (truth >= 0).all(axis=1), (truth >= 0).any(axis=1)
    if not is_touched.any():
        raise ValueError(
            "An audit needs gold, but no item has any. Check the labels of a random sample, say 200 items, "
            "and pass them as gold, with None or NaN for the others."
        )
    if (is_partial := is_touched & ~is_whole).any():
        raise ValueError(
            f"gold knows only some tags of row {listing(np.flatnonzero(is_partial))}. An audit needs every "
            "tag of a sampled item: write 0 for the absent ones."
        )
    return np.flatnonzero(is_whole)


def warn_unless_random(groups: dict[str, np.ndarray], sample: np.ndarray) -> None:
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
                f"The gold does not look like a random sample: {group} are {drawn[worst] / len(sample):.0%} "
                f"of it, but {shares[worst]:.0%} of all. The estimate and interval may be far off. Draw the "
                "items of an audit at random, not from a report of suspects.",
                stacklevel=4,
            )
            return


def _warn_of_rare_classes(entries: Entries) -> None:
    sizes = np.maximum(entries.given.sum(axis=0), entries.predicted.sum(axis=0))
    expected = sizes * len(entries.sample) / len(entries.given)
    if (
        len(entries.sample) < len(entries.given)
        and (is_rare := (sizes > 0) & (expected < _MIN_GOLD_PER_CLASS)).any()
    ):
        warnings.warn(
            f"The gold is too small to hold {_MIN_GOLD_PER_CLASS} items each of {is_rare.sum()} of the "
            f"{len(sizes)} classes or tags, so the interval of a macro average may miss more often than it "
            "should. Check more items, or take the micro average.",
            stacklevel=4,
        )


def _claims_to_be_right(
    given: np.ndarray, predicted: np.ndarray, sample: np.ndarray, truth: np.ndarray
) -> Entries:
    """Accuracy is the precision of the claim that each prediction is right."""
    agrees = (given == predicted).all(axis=1, keepdims=True)
    return Entries(
        agrees, np.ones_like(agrees), sample, (truth == predicted[sample]).all(axis=1, keepdims=True)
    )


def _as_entries(
    given: np.ndarray, predicted: np.ndarray, sample: np.ndarray, truth: np.ndarray, classes: Any, metric: str
) -> Entries:
    """Turn the labels into the yes-or-no entries that `metric` counts."""
    if classes is None:
        if "_" not in metric and given.shape[1] > 1:
            raise ValueError(
                f"metric={metric!r} is for two classes. For tags, use '{metric}_micro' or '{metric}_macro'."
            )
        return Entries(given, predicted, sample, truth == 1)
    if metric.endswith("_macro"):
        columns = np.arange(len(classes))
    elif len(classes) == 2 or classes.tolist() in ([0], [1]):
        columns = np.array([1 if len(classes) == 2 or classes[0] == 0 else 0])
    else:
        raise ValueError(
            f"metric={metric!r} is for two classes, but the classes are {listing(classes)}. "
            f"Use '{metric}_micro' or '{metric}_macro'."
        )
    return Entries(given == columns, predicted == columns, sample, truth == columns, is_classes=True)
