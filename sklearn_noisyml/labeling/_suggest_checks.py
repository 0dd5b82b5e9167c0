"""Which labels an expert should check next."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._core import _priors as priors
from .._random import RandomState, make_rng
from .._result import NumberResult, RatingResult, Result
from .._sklearn import Interval, validate_params
from ..aggregation._confusions import with_cautious_belief
from ..aggregation._ratings import rating_result
from ..meta._final_model import final_result


@validate_params(
    {"n": [Interval(Integral, 0, None, closed="left")], "random_state": ["random_state"]},
    prefer_skip_nested_validation=True,
)
def suggest_checks(fitted: Any, n: int, *, random_state: RandomState = None) -> pd.DataFrame:
    """Choose the items on which an expert's time is best spent.

    Those are the items whose likeliest label is most likely to be wrong. A label that is surely wrong is not
    among them if the right one is plain, as the model has corrected it already; to list such labels, use
    :func:`~sklearn_noisyml.inspection.label_error_report`. The choice is partly random, so that the checks
    also teach the model about items unlike the most doubtful ones.

    Pass the answers as `gold`, the confirmed labels too, fit again, and repeat. They are not a random sample,
    so do not pass them to :func:`~sklearn_noisyml.metrics.audited_score`.

    Parameters
    ----------
    fitted : estimator
        A fitted :class:`~sklearn_noisyml.DenoisedClassifierCV`, :class:`~sklearn_noisyml.LabelDenoiser`,
        :class:`~sklearn_noisyml.DenoisedRegressorCV` or crowd model, or a pipeline or search that ends in
        one.
    n : int
        The maximum number of items to suggest. Those with gold or of weight 0 are never suggested.
    random_state : int, RandomState instance or None, default=None
        Seeds the choice.

    Returns
    -------
    DataFrame of shape (n_suggested, 4)
        One row per item, best first, with these columns.

        item
            Its id.
        given
            Its label, or what most of its votes say; missing if it has none. Tags are a frozenset.
        suggested
            The likeliest label other than `given`. For votes on an interval scale, the consensus.
        probability
            The probability that `given` is wrong, or that any of its tags is. It is NaN for an item without a
            label, and for ratings.

    See Also
    --------
    suggest_votes : Which items should get one more vote.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_noisyml import DenoisedClassifierCV
    >>> from sklearn_noisyml.labeling import suggest_checks
    >>> X, y = load_iris(return_X_y=True)
    >>> model = DenoisedClassifierCV(LogisticRegression(max_iter=500), random_state=0).fit(X, y)
    >>> todo = suggest_checks(model, 5, random_state=0)
    >>> sorted(set(todo["given"]))  # the first species is never in doubt
    [1, 2]
    """
    result = best_belief(final_result(fitted))
    rows = order_of_checks(result, make_rng(random_state))[:n]
    if isinstance(result, NumberResult | RatingResult):
        given, suggested, probability = _describe_numbers(result, rows)
    else:
        given, suggested, probability = _describe(result, rows)
    return pd.DataFrame(
        {"item": result.items[rows], "given": given, "suggested": suggested, "probability": probability}
    )


def best_belief(result: Result) -> Result:
    """The result, with the belief of `Consensus` where the model's own is too sure of itself."""
    return rating_result(result) if isinstance(result, RatingResult) else with_cautious_belief(result)


def open_items(result: Result) -> np.ndarray:
    """The mask of the items that lack gold, except those that the caller gave no weight."""
    # An item without a label is not counted either, but one would make it count.
    is_blank = False if result.given is None else (result.given < 0).all(axis=1)
    return (result.gold < 0).any(axis=1) & (result.counted | is_blank)


def order_of_checks(result: Result, rng: np.random.Generator) -> np.ndarray:
    """The open items, drawn without replacement (Gumbel's trick), with a power of their risk as their chance.

    Lower powers leave more labels wrong. At higher ones, the checks are too alike to tell of the other items.
    """
    rows = np.flatnonzero(open_items(result))
    keys = priors.CHECK_FOCUS * np.log(result.risk[rows] + 1e-300) + rng.gumbel(size=len(rows))
    return rows[np.argsort(-keys)]


def _describe(result: Result, rows: np.ndarray) -> tuple[Any, Any, np.ndarray]:
    given = result.given_answers(rows)
    is_given, chosen = (
        (given >= 0).any(axis=1),
        replace(result, proba=result.proba[rows], given=given),
    )
    doubt = np.nan_to_num(chosen.doubt)
    probability = np.where(is_given, 1 - np.prod(1 - doubt, axis=1), np.nan)
    position = np.arange(len(rows))
    if not result.is_tags:
        suggested = result.classes[chosen.rival(position, 0 * position, given[:, 0])]
        labels = pd.Series(result.classes[given[:, 0]])
        return (
            labels if is_given.all() else labels.astype(object).where(is_given, None),
            suggested,
            probability,
        )
    likeliest = chosen.proba > 0.5
    # Where that is what was given, the next likeliest set differs in the least sure of the unchecked tags.
    same = np.flatnonzero(is_given & (likeliest == (given == 1)).all(axis=1))
    likeliest[same, (np.abs(chosen.proba - 0.5) + (result.gold[rows] >= 0)).argmin(axis=1)[same]] ^= True
    as_sets = [[frozenset(result.classes[row].tolist()) for row in tags] for tags in (given == 1, likeliest)]
    return (
        pd.Series(as_sets[0], dtype=object).where(is_given, None),
        pd.Series(as_sets[1], dtype=object),
        probability,
    )


def _describe_numbers(result: NumberResult | RatingResult, rows: np.ndarray) -> tuple[Any, Any, np.ndarray]:
    if isinstance(result, NumberResult):
        return result.numbers[rows], result.suggested[rows], result.doubt[rows, 0]
    assert result.votes is not None
    votes, mean = result.votes[rows], np.full(len(rows), np.nan)
    if votes.answered.any():
        mean[votes.answered] = np.asarray(votes[votes.answered])
    return mean, result.estimate[rows], np.full(len(rows), np.nan)
