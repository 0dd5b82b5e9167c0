"""From `Votes` and results to the ratings that the core works on."""

from dataclasses import replace

import numpy as np

from .._core._ratings import Ratings, fit_ratings
from .._result import RatingResult, Result
from ..votes import Votes


def to_ratings(votes: Votes) -> Ratings:
    item, annotator, answer = votes.codes
    return Ratings(item, annotator, ordinal_values(votes.classes)[answer[:, 0]], len(votes))


def ordinal_values(classes: np.ndarray) -> np.ndarray:
    """Ordered classes as numbers: their own, or else their positions."""
    return (
        classes.astype(np.float64) if classes.dtype.kind in "biuf" else np.arange(len(classes), dtype=float)
    )


def ordinal_moments(classes: np.ndarray, proba: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each item's class."""
    values = ordinal_values(classes)
    mean = proba @ values
    return mean, np.sqrt(np.maximum(proba @ values**2 - mean**2, 0))


def gold_numbers(result: Result) -> np.ndarray:
    assert isinstance(result, RatingResult)
    return np.where(result.gold[:, 0] >= 0, result.estimate, np.nan)


def rating_result(result: Result) -> RatingResult:
    """The result of a fit on an interval scale, with the annotators' errors even if that was a plain mean."""
    assert isinstance(result, RatingResult)
    if result.error is not None:
        return result
    assert result.votes is not None
    fit = fit_ratings(to_ratings(result.votes), gold_numbers(result), len(result.votes.annotators))
    return replace(result, estimate=fit.estimate, std=fit.std, bias=fit.bias, error=fit.error)
