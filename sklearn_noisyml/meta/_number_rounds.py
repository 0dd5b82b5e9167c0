"""Predict the numbers out of fold, leave out the wrong ones, and predict again."""

from functools import partial
from typing import Any

import numpy as np

from .._core._numbers import (
    NumberBelief,
    Predictions,
    Scale,
    correct_by_gold,
    excuse_patterns,
    first_scale,
    fit_mixture,
)
from .._crossfit import Fitter, Folding, Regressors, fit_regressors, fit_smoother, fit_tree, make_folds
from .._sklearn import _safe_indexing
from .._target import NumberTarget

_FEWEST = 2  # apparent errors of one kind, that can form a pattern
_LARGEST_EXPONENT = 300  # keeps the square of a prediction finite
_GOLD_FOLDS = 10
_MAX_GOLD_ROWS = 2000  # that a model of the gold alone learns from in each fold


def estimate_numbers(fitter: Fitter, numbers: NumberTarget, folding: Folding) -> NumberBelief:
    """The belief about each item, corrected by the gold, though not yet replaced by it where there is any."""
    weight = fitter.weight
    is_checked = numbers.is_checked
    target = np.where(is_checked, numbers.gold, numbers.given)
    observed = np.where(np.isnan(numbers.given), numbers.gold, numbers.given)
    scale = first_scale(observed, weight)
    is_point = (target == scale.point)[:, None]
    predict = partial(_predict, fitter, folding, is_point)

    # Gross errors would spoil the first models, so these learn from numbers whose extremes are drawn in.
    lowest, highest = scale.bulk
    drawn_in = scale.size * np.arcsinh(target / scale.size)
    smoothed = scale.forward(target.clip(lowest, highest))[:, None]
    model, first = predict(drawn_in, smoothed, weight > 0, scale, "Round 1 of 2")
    exponent = (first.value[:, 0] / scale.size).clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)
    first.value[:, 0] = scale.size * np.sinh(exponent)
    trust = ((observed >= lowest) & (observed <= highest)) | (observed == scale.point)
    belief, scale = fit_mixture(observed, first, scale, weight, trust.astype(float))

    # The second models learn only from the numbers that the first found right.
    trust = (belief.proba[:, 0] >= 0.5) | _is_learnt(belief, first.value[:, 0], scale)
    smoothed = np.column_stack([scale.forward(target), _log_distance(belief, weight * trust)])
    _, second = predict(target, smoothed, trust | is_checked, scale, "Round 2 of 2")
    both = second._replace(value=np.hstack([second.value, first.value[:, :1]]))
    belief, _ = fit_mixture(observed, both, scale, weight, trust.astype(float))

    features = model.features(fitter.X)  # the second round may know no feature that only its errors have
    belief = _without_patterns(belief, features, weight, folding)
    return learn_from_checked_numbers(belief, numbers.gold, features, weight, warn=True)


def learn_from_checked_numbers(
    belief: NumberBelief, gold: np.ndarray, features: Any, weight: np.ndarray, *, warn: bool
) -> NumberBelief:
    """Correct `belief` by the `gold`, which is NaN where unknown. `features` are numbers, or None."""
    if np.isnan(gold).all():
        return belief
    opinions = _gold_opinions(features, gold, belief, weight)
    return correct_by_gold(
        belief, np.where(np.isnan(belief.given), np.nan, gold), opinions, weight, warn=warn
    )


def _predict(
    fitter: Fitter,
    folding: Folding,
    is_point: np.ndarray,
    target: np.ndarray,
    smoothed: np.ndarray,
    is_kept: np.ndarray,
    scale: Scale,
    name: str,
) -> tuple[Regressors, Predictions]:
    """One fold's models, and all held-out predictions. `smoothed` is the scaled number, and any distance."""
    parts = [np.where(is_point, np.nan, smoothed)]
    if is_point.any():
        parts.append(is_point.astype(float))
    models, scores = folding.run(partial(fit_regressors, fitter, target, parts, is_kept), fitter.X, name)
    if np.isnan(scores).any():  # X holds no numbers to smooth over
        return models[0], Predictions(scores[:, :1], scores[:, :0], scores[:, :0])
    own, number, distance, point = np.split(scores, [1, 3, 2 + smoothed.shape[1]], axis=1)
    return models[0], Predictions(np.hstack([own, scale.backward(number)]), distance, 4 * point - 2)


def _is_learnt(belief: NumberBelief, predicted: np.ndarray, scale: Scale) -> np.ndarray:
    """Whether the regressor sides with the given number, as for a rare kind of item that only it has learnt.

    If such items were left out, no later round could tell that they are right.
    """
    # A huge error lifts all predictions, so that the scale alone would take it for such an item.
    numbers = np.array([belief.given, belief.alternative(), predicted])
    return _is_nearer_to_given(*numbers) & _is_nearer_to_given(*scale.forward(numbers))


def _is_nearer_to_given(given: np.ndarray, alternative: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.abs(given - predicted) < np.abs(alternative - predicted)


def _log_distance(belief: NumberBelief, weight: np.ndarray) -> np.ndarray:
    """Each distance over the usual one, drawn in so that neither a hit nor an outlier counts for much."""
    usual = np.average(belief.distance, weights=weight + 1e-300) + 1e-12
    return np.log((1 + belief.distance / usual) / 2)


def _without_patterns(
    belief: NumberBelief, features: Any, weight: np.ndarray, folding: Folding
) -> NumberBelief:
    """Predict the apparent errors out of fold, and excuse those that the features foretell."""
    weight = weight * (belief.given != 0)  # no slip changes a zero, and the features may foretell the zeros
    errors = 1 + np.flatnonzero(weight @ belief.proba[:, 1:] >= _FEWEST)
    if features is None or len(errors) == 0 or not all(weight[train].any() for train, _ in folding.folds):
        return belief
    fit = partial(fit_tree, features, belief.proba[:, errors], weight)
    return excuse_patterns(belief, errors, folding.run(fit, features, "Patterns")[1], weight)


def _gold_opinions(features: Any, gold: np.ndarray, belief: NumberBelief, weight: np.ndarray) -> np.ndarray:
    """What smoothers of the gold alone, and of its distance from the predictions, say of each item."""
    unit = np.median(belief.std[weight > 0]) or 1.0
    targets = np.column_stack([gold, gold - belief.mean]) / unit
    found = None if features is None else _gold_alone(features, targets, weight)
    return np.empty((len(gold), 0)) if found is None else unit * found + np.outer(belief.mean, [0, 1])


def _gold_alone(X: Any, gold: np.ndarray, weight: np.ndarray) -> np.ndarray | None:
    """Every row's scores by a smoother of the gold; on the gold rows, by one that did not see them."""
    rows = np.flatnonzero(~np.isnan(gold).all(axis=1) & (weight > 0))
    if len(rows) < _GOLD_FOLDS:
        return None
    known = _safe_indexing(X, rows)
    fit = partial(fit_smoother, known, gold[rows], weight[rows], quick=True)
    order = np.random.default_rng(0).permutation(len(rows))
    folds = [
        (train[:_MAX_GOLD_ROWS], test)
        for train, test in make_folds(_GOLD_FOLDS, known, None, weight[rows], order)
    ]
    scores = fit(np.arange(len(rows)), 0).scores(X)
    scores[rows] = Folding(folds, seed=0).run(fit, known, "Gold")[1]
    return scores
