"""Estimate how often 0/1 labels are flipped, and which, from held-out scores.

Each label's curve (`_curve`) takes its held-out scores and a soft maximum of the other tags' scores. "auto"
compares equal rates, missing tags, free rates and one common floor by Laplace's approximation of the marginal
likelihood, and asks more evidence of all but the first. The chance of an error is Bayes's rule on the curve,
with a term for what the row's other given tags say.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from ..._stored import part
from ._curve import Curve, curve_logits, fit_curve
from ._likelihood import TAIL, RateForm

# The log-evidence that a form must gain before it is believed. A curve never fits exactly, and a missing
# upper plateau is easily imagined where few items are surely positive.
_DOUBT = {"symmetric": 0.0, "missing": 1.0, "asymmetric": 3.0, "unlike": 3.0, "floor": 5.0}
_MAX_LINKED_LABELS = 2000  # the labels' covariance is quadratic in their number


@part("flips")
@dataclass(frozen=True)
class Flips:
    """The rates, and the map from scores to the clean labels' logits."""

    fp: np.ndarray
    fn: np.ndarray
    coef: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    support: float  # the log-evidence for these rates over none at all
    tail: float = TAIL

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """From scores of shape (n_sources, n_samples, n_labels) to (n_samples, n_labels)."""
        return curve_logits(self.coef, _features(scores, self.center, self.scale), self.tail).T


def estimate_flips(
    scores: np.ndarray, given: np.ndarray, weight: np.ndarray, noise: str | RateForm
) -> tuple[Flips, np.ndarray]:
    """Fit the noise model. Also returns each entry's logit of truly being 1, given the rest of its row.

    `scores` has shape (n_sources, n_samples, n_labels), and `given` holds NaN where a label is unknown.
    """
    center = np.average(scores, axis=1, weights=weight)
    spread = np.average((scores - center[:, None]) ** 2, axis=1, weights=weight).mean(axis=1)
    scale = np.sqrt(np.where(spread > 1e-18, spread, 1))
    features = _features(scores, center, scale)
    seen = np.nan_to_num(given.T).astype(np.float64, order="C")
    weights = np.ascontiguousarray(~np.isnan(given.T) * weight)

    # A label that never varies says nothing about slopes or rates, and would only distort the pooled ones.
    varies = (seen * weights).any(axis=1) & ((1 - seen) * weights).any(axis=1)
    varies |= not varies.any()
    fp, fn = np.zeros((2, len(seen)))
    if isinstance(noise, RateForm):
        fp, fn = (own if known is None else known.copy() for own, known in ((fp, noise.fp), (fn, noise.fn)))
        noise = noise.of_labels(varies)
    curve, hinted, support = _fit_labels(features[varies], seen[varies], weights[varies], noise)
    coef = np.empty(features.shape[:2])
    coef[varies], fp[varies], fn[varies] = curve.coef, curve.fp, curve.fn
    slopes = curve.coef[:, : len(scores)].mean(axis=0)
    for label in np.flatnonzero(~varies):
        coef[label] = _borrowed_coef(slopes, features[label], seen[label], weights[label])
    logits = curve_logits(coef, features)
    logits[varies] = hinted
    return Flips(fp, fn, coef, center, scale, support), logits.T


def flips_link(scores: np.ndarray, belief: np.ndarray, weight: np.ndarray) -> Flips:
    """The curve without noise, fitted to the probabilities of the true labels."""
    return estimate_flips(scores, belief, weight, RateForm(*np.zeros((2, belief.shape[1]))))[0]


def _fit_labels(
    features: np.ndarray, seen: np.ndarray, weights: np.ndarray, noise: str | RateForm
) -> tuple[Curve, np.ndarray, float]:
    """The best curve, the logits that also heed a row's other labels, and the curve's support."""
    zero = np.zeros(len(seen))
    plain = fit_curve(features, seen, weights, RateForm(zero, zero), np.zeros(features.shape[1]))
    curve = _best_curve(features, seen, weights, plain.coef.mean(axis=0), _forms(noise, zero))
    logits = curve_logits(curve.coef, features)
    if 1 < len(seen) <= _MAX_LINKED_LABELS and (curve.fp + curve.fn).any():
        # The rates stay as they are: with the hint, a rare exception to a close link would pass for noise.
        surprise = posterior(logits.T, seen.T, curve.fp, curve.fn).T - expit(logits)
        linked = np.concatenate([features, _hint_from_other_labels(surprise, weights)[:, None]], axis=1)
        start = np.append(curve.coef.mean(axis=0), 0)
        logits = curve_logits(
            fit_curve(linked, seen, weights, RateForm(curve.fp, curve.fn), start).coef, linked
        )
    return curve, logits, curve.evidence - plain.evidence


def _borrowed_coef(
    slopes: np.ndarray, features: np.ndarray, seen: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The other labels' slopes, and the intercept at which half an exception to this label is expected."""
    coef = np.zeros((1, len(features)))
    coef[0, : len(slopes)] = slopes
    weight = weight if weight.any() else np.full_like(weight, 1e-9)
    expected = (weight @ seen + 0.5) / (weight.sum() + 1)

    def excess(intercept: float) -> float:
        coef[0, len(slopes)] = intercept
        return np.average(expit(curve_logits(coef, features[None])[0]), weights=weight) - expected

    reach = np.abs(slopes @ features[: len(slopes)]).max() + 50
    coef[0, len(slopes)] = brentq(excess, -reach, reach)
    return coef[0]


def posterior(logits: np.ndarray, given: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> np.ndarray:
    """Bayes' rule: the chance of a true 1, from its prior logit and the given label."""
    with np.errstate(divide="ignore"):
        odds = np.where(given == 1, np.log1p(-fn) - np.log(fp), np.log(fn) - np.log1p(-fp))
    return expit(logits + np.where(np.isnan(given), 0, odds))


def _features(scores: np.ndarray, center: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """What each label's curve depends on, of shape (n_labels, n_features, n_samples).

    That is its centred scores and 1. Among several labels it is also its mean score, by which they can share
    an intercept, and a soft maximum of its rivals' scores, which helps where tags exclude each other.
    """
    own = (scores - center[:, None]) / scale[:, None, None]
    features = [*own, np.ones(own.shape[1:])]
    n_labels = scores.shape[2]
    if n_labels > 1:
        level = center[0] - center[0].mean()
        level /= max(scale[0], level.std())
        claim = np.exp(2 * np.clip(own.mean(axis=0) + level, -6, 6))
        rivals = np.log((claim.sum(axis=1, keepdims=True) - claim) / (n_labels - 1)) / 2
        features += [np.broadcast_to(level, rivals.shape), rivals]
    return np.ascontiguousarray(np.array(features).transpose(2, 0, 1))


def _hint_from_other_labels(residual: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What a row's other given labels say about each label, beyond what the scores knew."""
    residual = residual * (weights > 0)
    weighted = residual * weights
    products = weighted @ residual.T
    # A link that chance explains is dropped, and a stronger one is shrunk.
    chance = (weighted * residual) @ (residual**2).T
    trust = np.maximum(0, 1 - 2 * chance / np.maximum(products**2, 1e-30))
    np.fill_diagonal(trust, 0)
    squares = np.diag(products) + 1
    link = trust / squares
    # Each row is left out of the links that judge it.
    hint = (link * products) @ residual - residual * (link @ residual**2)
    hint *= (weights.sum(axis=1) / squares)[:, None]
    return hint / np.sqrt(np.average(hint**2, weights=weights) + 1e-12)


def _forms(noise: str | RateForm, zero: np.ndarray) -> list[tuple[RateForm, float]]:
    if isinstance(noise, RateForm):
        return [(noise, 0.0)]
    forms = {
        "symmetric": RateForm(tied=True),
        "missing": RateForm(fp=zero),
        "asymmetric": RateForm(),
    }
    return [(form, _DOUBT[name]) for name, form in forms.items() if noise in ("auto", name)]


def _best_curve(
    features: np.ndarray,
    seen: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    forms: list[tuple[RateForm, float]],
) -> Curve:
    # Start from the rates that the surest items show: from an arbitrary point the fit may land in a corner.
    logits = start @ features
    logits = logits - _label_mean(logits, weights)[:, None]
    sureness = np.exp(3 * np.clip(logits / np.sqrt(_label_mean(logits**2, weights) + 1e-12)[:, None], -2, 2))
    low, high = (np.median(_label_mean(seen, weights * lean)) for lean in (1 / sureness, sureness))
    fp, fn = np.clip([0.9 * low, 0.9 * (1 - high)], 0.01, [0.4, 0.6])
    # A label that is set less often than the others are set by mistake cannot share their rate, and would
    # drag it down to its own.
    unlike = _label_mean(seen, weights).min() < 0.8 * low
    curves = [
        (
            fit_curve(features, seen, weights, form, np.append(start, form.start(fp, fn)), alike=alike),
            doubt + (0 if alike else _DOUBT["unlike"]),
        )
        for form, doubt in forms
        for alike in ((True, False) if unlike and form.fp is None else (True,))
    ]
    best, doubt = max(curves, key=lambda pair: pair[0].evidence - pair[1])
    for form, more_doubt in forms if len(seen) > 1 and 0.01 < low < 0.4 else ():
        if form.fp is None:
            bar = best.evidence - doubt + more_doubt + _DOUBT["floor"]
            if floored := _on_a_floor(
                partial(fit_curve, features, seen, weights), form, start, low, fn, len(seen), bar
            ):
                best, doubt = floored, more_doubt + _DOUBT["floor"]
    return best


def _on_a_floor(
    fit: Callable[..., Curve],
    form: RateForm,
    start: np.ndarray,
    floor: float,
    fn: float,
    n_labels: int,
    bar: float,
) -> Curve | None:
    """The curve in which all labels have one false positive rate near `floor`, if its evidence clears `bar`.

    Where flips outnumber the true tags, most labels sit on such a floor, and a fit with free rates slides
    off it along a flat ridge.
    """
    best = None
    for rate in floor * np.array([1, 1.05, 1.1, 1.15, 1.2]):
        pinned = RateForm(np.full(n_labels, rate), np.full(n_labels, rate) if form.tied else form.fn)
        if (curve := fit(pinned, np.append(start, pinned.start(rate, fn)))).evidence <= bar:
            break
        best, bar = curve, curve.evidence
    return best


def _label_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (values * weights).sum(axis=1) / (weights.sum(axis=1) + 1e-12)
